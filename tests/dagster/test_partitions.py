"""Which partitions a run loads, and which it records."""

import dagster as dg
import pytest

from dvflow.dagster import vault_assets, vault_definitions
from tests.support.dagster_runs import DAILY, broken, follow_schedule, follow_sensor, materialize, with_web
from tests.support.lab import CUSTOMERS

PIT = "pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-01}]"


def days(result, name):
    events = result.get_asset_materialization_events()
    return sorted(int(event.partition[-2:]) for event in events if event.asset_key.path[-1] == name)


def test_a_run_of_all_that_is_pending_records_the_days_that_it_covered_and_no_others(duck, instance, monkeypatch):
    duck.manifest(CUSTOMERS + PIT)
    for number in (1, 2, 4):
        duck.deliver(number, f"a,{number}")
    definitions = vault_definitions(duck.project, duck.db, schedule="@daily", partitions_def=DAILY)
    with monkeypatch.context() as patch:
        patch.setattr("dvflow.marts.handler.MartHandler.run", broken)
        first = follow_schedule(definitions, instance)
    assert [days(first, name) for name in ("customers", "hub_customer", "vc_sat_profile")] == [[1, 2, 4]] * 3
    assert (days(first, "pit_c"), days(follow_schedule(definitions, instance), "pit_c")[:3]) == ([], [1, 2, 4])
    assert follow_schedule(definitions, instance).get_asset_materialization_events() == []

    duck.deliver(2, "a,corrected", suffix="_again")
    duck.run()
    duck.deliver(5, "a,5")
    later = follow_schedule(definitions, instance)
    # The hub has not changed, but a dependant of its 5th would wait for it.
    assert [days(later, name) for name in ("sat_profile", "pit_c", "hub_customer")] == [[2, 5], [2, 5], [5]]


def test_a_day_that_is_loaded_before_its_partition_exists_is_recorded_once_it_does(duck, instance):
    def run_until(end):
        partitions = dg.DailyPartitionsDefinition("2024-01-01", end_date=end)
        return follow_schedule(
            vault_definitions(duck.project, duck.db, schedule="@daily", partitions_def=partitions), instance
        )

    duck.manifest(CUSTOMERS).deliver(3, "a,Ann")
    assert [days(run_until(end), "sat_profile") for end in ("2024-01-03", "2024-01-04", "2024-01-05")] == [[2], [3], []]


def test_the_sensor_asks_for_one_run_for_several_days(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.deliver(3, "a,Anna")
    assert follow_sensor(vault_definitions(duck.project, duck.db, partitions_def=DAILY), instance) == [True]
    assert instance.get_materialized_partitions(dg.AssetKey(["vault", "sat_profile"])) == {"2024-01-01", "2024-01-03"}


def test_a_backfill_covers_its_days_with_nothing_to_load_but_not_a_day_that_is_held(duck, instance):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.deliver(3, "a,Anna", header="id,other")
    assets = vault_assets(duck.project, partitions_def=DAILY, fail_on_held=False)
    span = {"dagster/asset_partition_range_start": "2024-01-01", "dagster/asset_partition_range_end": "2024-01-03"}
    runs = [
        materialize(duck, assets, instance=instance, tags=span | more) for more in ({}, {}, {"dagster/backfill": "b"})
    ]
    assert [days(run, "sat_profile") for run in runs] == [[1, 2], [], [1, 2]]


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_a_dated_file_is_in_the_partition_of_its_date_whatever_the_zones(duck, instance, zone):
    with_web(duck).edit("    columns:", "    timezone: Pacific/Auckland\n    columns:")
    duck.edit("{name: web,", "{name: web, timezone: America/Los_Angeles,")
    for number in (2, 3):
        duck.deliver(number, f"c{number},x")
        duck.deliver(number, f"w{number}", header="id", source="web")
    partitions = dg.DailyPartitionsDefinition("2024-01-01", end_date="2024-01-10", timezone=zone)
    definitions = vault_definitions(duck.project, duck.db, schedule="@daily", partitions_def=partitions)
    second = definitions.resolve_job_def("shop_load").execute_in_process(instance=instance, partition_key="2024-01-02")
    assert duck.rows("SELECT customer_id FROM vault.hub_customer ORDER BY 1") == [("C2",), ("W2",)]
    rest = follow_schedule(definitions, instance)
    assert (days(second, "hub_customer"), days(rest, "customers"), days(rest, "web")) == ([2], [3], [1, 3])


def test_a_timestamp_is_in_the_partition_that_it_falls_in(duck):
    duck.manifest(CUSTOMERS).edit("applied_timestamp: filename", "applied_timestamp: {column: at}")
    duck.edit("      id: text", "      id: text\n      at: timestamp")
    duck.deliver(1, "a,Ann,2024-01-01T23:30:00Z", header="id,name,at")
    partitions = dg.DailyPartitionsDefinition("2024-01-01", end_date="2024-01-10", timezone="Europe/Oslo")
    result = materialize(duck, vault_assets(duck.project, partitions_def=partitions), partition_key="2024-01-02")
    assert (days(result, "sat_profile"), duck.history()) == ([2], {"A": [(1, "Ann")]})


def test_a_day_without_a_delivery_is_recorded_if_an_automated_dependant_waits_for_it(duck, instance):
    @dg.asset(
        deps=[["landing", "web"], ["landing", "customers"]],
        partitions_def=DAILY,
        backfill_policy=dg.BackfillPolicy.single_run(),
        automation_condition=dg.AutomationCondition.eager(),
    )
    def joined(): ...

    with_web(duck).deliver(2, "a,Ann")
    own = dg.Definitions([joined], jobs=[dg.define_asset_job("all")])
    definitions = dg.Definitions.merge(vault_definitions(duck.project, duck.db, partitions_def=DAILY), own)
    result = definitions.resolve_job_def("all").execute_in_process(
        instance=instance, partition_key="2024-01-09", tags={"dvflow/all_pending": "true"}
    )
    assert (days(result, "web"), days(result, "customers"), days(result, "sat_profile")) == ([1, 2], [1, 2], [2])
