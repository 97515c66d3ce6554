"""Assets, checks and sensors in real Dagster."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import polars as pl
import pytest

from dvflow.dagster import VaultResource, vault_assets, vault_definitions
from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from dvflow.plan.units import Unit
from dvflow.runner.handlers import HANDLERS
from tests.support import bank, feeds, sp500
from tests.support.dagster_runs import (
    DAILY,
    broken,
    failed_checks,
    follow_schedule,
    follow_sensor,
    launch,
    materialize,
    materialized,
    tick,
    with_web,
)
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS, ROOT, day
from tests.support.pushed import PUSHED


def test_the_example_from_dagsters_command_line(duck):
    command = [sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*", "-m", "dagster_defs"]
    environment = os.environ | {"DVFLOW_DB": duck.db, "DAGSTER_HOME": str(duck.directory)}
    finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr[-3000:]
    sp500.assert_loaded(duck)
    again = materialize(duck, vault_assets(sp500.copy_manifest(duck, sp500.DATA).project))
    assert again.success
    metadata = [event.materialization.metadata for event in again.get_asset_materialization_events()]
    assert {entries["rows_inserted"].value for entries in metadata} == {0}


def test_the_bank_with_its_metadata(duck):
    assets = vault_assets(bank.install(duck).project, blocking=["coverage", "reconciliation"])
    first, second = materialize(duck, assets), materialize(duck, assets)
    assert (first.success, failed_checks(first)) == (True, set())
    bank.assert_loaded(duck)
    hub = assets.specs_by_key[dg.AssetKey(["vault", "hub_account"])]
    assert (hub.group_name, len(hub.deps), "hub" in hub.kinds) == ("raw_vault", 3, True)
    assert len(hub.metadata["dagster/column_lineage"].deps_by_column["account_no"]) == 3
    assert "account_no" in [column.name for column in hub.metadata["dagster/column_schema"].columns]
    before, after = (
        {event.asset_key: event.materialization for event in run.get_asset_materialization_events()}
        for run in (first, second)
    )
    assert (before[hub.key].metadata["dagster/row_count"].value, "INSERT" in before[hub.key].metadata["sql"].value) == (
        3,
        True,
    )
    assert all(before[key].tags["dagster/data_version"] == after[key].tags["dagster/data_version"] for key in before)


def test_a_subset_keeps_its_order_and_a_translator_renames_dependencies(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    assets = vault_assets(
        duck.project, translator=lambda spec, units: spec.replace_attributes(key=spec.key.with_prefix("dv"))
    )
    result = materialize(duck, assets, selection=["dv/landing/customers", "dv/vault/sat_profile"])
    assert materialized(result)[:2] == ["customers", "sat_profile"]
    assert set(materialized(result)[2:]) == {"vc_sat_profile", "vh_sat_profile"}
    assert (duck.count("vault.vh_sat_profile"), duck.count("vault.hub_customer")) == (1, 0)
    assert all(key.path[0] == "dv" for key in assets.dependency_keys)
    checked = materialize(duck, assets, selection=dg.AssetSelection.all_asset_checks())
    assert failed_checks(checked) == {"reconciliation"}


@pytest.mark.parametrize(("blocking", "loaded"), [([], 1), (["open_rejects"], 0)])
def test_a_blocking_check_really_blocks(duck, blocking, loaded):
    duck.manifest(CUSTOMERS).deliver(1, "a,x,1", ",keyless,1", header="id,name,new")
    result = materialize(duck, vault_assets(duck.project, blocking=blocking))
    assert (result.success, failed_checks(result)) == (bool(loaded), {"drift", "open_rejects"})
    assert duck.count("vault.hub_customer") == loaded


def test_re_execution_runs_only_what_is_left_and_a_terminal_error_is_not_retried(duck, monkeypatch):
    duck.manifest(FULL_CUSTOMERS).deliver(1, "a,x")
    assets, real = vault_assets(duck.project, retry_policy=dg.RetryPolicy(max_retries=3)), Engine.run

    def failing(engine, sql):
        if (
            sql.startswith('INSERT INTO "vault"."sat_profile" ("dv_hashkey_hub_customer", "dv_hashdiff"')
            and "new_rows" in sql
        ):
            raise DvflowError("Broken")
        return real(engine, sql)

    job = dg.Definitions(
        [assets], jobs=[dg.define_asset_job("all")], resources={"vault": VaultResource(db=duck.db)}
    ).resolve_job_def("all")
    with dg.instance_for_test() as instance:
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "run", failing)
            first = job.execute_in_process(instance=instance, raise_on_error=False)
        assert not first.success
        assert not [event for event in first.all_events if event.is_step_up_for_retry]
        monkeypatch.setenv("DVFLOW_DB", duck.db)
        duck.write("again.py", AGAIN.format(path=str(duck.path)))
        monkeypatch.syspath_prepend(duck.directory)
        from again import job as rebuilt

        options = dg.ReexecutionOptions(first.run_id)
        with dg.execute_job(dg.reconstructable(rebuilt), instance, reexecution_options=options) as second:
            assert (second.success, materialized(second)) == (True, ["sat_profile", "vc_sat_profile", "vh_sat_profile"])
        duck.deliver(2, "a,x", "b,y")
        with dg.execute_job(dg.reconstructable(rebuilt), instance, reexecution_options=options) as third:
            assert "hub_customer" in materialized(third)
    duck.assert_sound()


AGAIN = """
import dagster as dg
from dvflow import Project
from dvflow.dagster import VaultResource, vault_assets

def job():
    assets = vault_assets(Project.load({path!r}))
    definitions = dg.Definitions(
        [assets],
        jobs=[dg.define_asset_job("all")],
        resources={{"vault": VaultResource()}},
        executor=dg.in_process_executor,
    )
    return definitions.resolve_job_def("all")
"""


def test_a_late_file_requests_its_partition_and_a_failed_run_is_tried_again(duck, monkeypatch):
    duck.manifest(CUSTOMERS).deliver(5, "a,x")
    definitions = vault_definitions(duck.project, duck.db, partitions_def=DAILY, sensor_seconds=0)
    dg.Definitions.validate_loadable(definitions)
    with dg.DagsterInstance.ephemeral() as instance:
        (request,) = tick(definitions, "shop_new_data", instance).run_requests
        with monkeypatch.context() as patch:
            patch.setattr("dvflow.loading.transaction.ConsumerHandler.run", broken)
            assert not launch(definitions, request, instance).success
        (request,) = tick(definitions, "shop_new_data", instance).run_requests
        assert (request.partition_key, launch(definitions, request, instance).success) == ("2024-01-05", True)
        assert not tick(definitions, "shop_new_data", instance).run_requests
        duck.deliver(2, "a,late", ",keyless")
        (request,) = tick(definitions, "shop_new_data", instance).run_requests
        assert (request.partition_key, launch(definitions, request, instance).success) == ("2024-01-02", True)
        reported = tick(definitions, "shop_error_marts", instance)
        assert [event.passed for event in reported.asset_events] == [False]
        assert not tick(definitions, "shop_error_marts", instance, reported.cursor).asset_events
        assert [event.passed for event in tick(definitions, "shop_drift", instance).asset_events] == [True, True]
    assert duck.history() == {"A": [(2, "late"), (5, "x")]}


def test_two_first_partitions_together_and_a_single_run_backfill(duck):
    duck.manifest(CUSTOMERS)
    for number in range(1, 6):
        duck.deliver(number, f"a,{number}")
    assets = vault_assets(duck.project, partitions_def=DAILY)
    with ThreadPoolExecutor(2) as pool:
        assert all(
            pool.map(lambda key: materialize(duck, assets, partition_key=key).success, ["2024-01-01", "2024-01-02"])
        )
    span = {"dagster/asset_partition_range_start": "2024-01-03", "dagster/asset_partition_range_end": "2024-01-04"}
    assert materialize(duck, assets, tags=span).success
    assert [number for number, _ in duck.history()["A"]] == [1, 2, 3, 4]


def test_a_source_over_a_dedup_view_is_not_asked_for_before_the_view_is_filled(duck, instance):
    definitions = vault_definitions(bank.install(duck).project, duck.db, select="+land_payments")
    asked = [len(tick(definitions, name, instance).run_requests) for name in ("bank_new_data", "bank_coverage")]
    assert asked == [0, 1]


def test_the_coverage_sensor_asks_for_a_refresh_and_what_reads_it(duck):
    definitions = vault_definitions(bank.install(duck).project, duck.db, schedule="0 6 * * *")
    duck.run()
    with dg.DagsterInstance.ephemeral() as instance:
        assert not tick(definitions, "bank_coverage", instance).run_requests
        duck.sql("INSERT INTO raw.payments_raw VALUES (7, '2024-01-01', 'P5', 'A1', 1, '2024-01-01')")
        (request,) = tick(definitions, "bank_coverage", instance).run_requests
    assert {"payments", "sat_bv_balance"} <= {key.path[-1] for key in request.asset_selection}


def test_scheduled_and_sensor_runs_load_what_no_partition_covers(duck):
    duck.manifest(CUSTOMERS).deliver(2, "a,x")
    definitions = vault_definitions(duck.project, duck.db, partitions_def=DAILY, schedule="@daily", sensor_seconds=0)
    with dg.DagsterInstance.ephemeral() as instance:
        assert follow_schedule(definitions, instance).success
        assert duck.history() == {"A": [(2, "x")]}
        duck.write("customers/2023-12-31.csv", "id,name\na,old\n")
        assert [follow_sensor(definitions, instance) for _ in range(2)] == [[True], []]
    assert duck.history() == {"A": [(31, "old"), (2, "x")]}


def test_a_held_file_fails_its_run_once_and_loads_when_the_manifest_is_mended(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x", header="id,full name")
    duck.deliver(2, "b,y")
    with dg.DagsterInstance.ephemeral() as instance:
        definitions = vault_definitions(duck.project, duck.db, sensor_seconds=0)
        assert [follow_sensor(definitions, instance) for _ in range(2)] == [[False], []]
        assert duck.history() == {"B": [(2, "y")]}
        assert materialize(duck, vault_assets(duck.project, fail_on_held=False)).success
        duck.edit("name: text", "name: {type: text, aliases: [full name]}")
        assert follow_sensor(vault_definitions(duck.project, duck.db, sensor_seconds=0), instance) == [True]
    assert duck.history()["A"] == [(1, "x")]


def test_the_sensor_asks_for_a_mart_left_undone_and_for_nothing_outside_its_selection(duck, monkeypatch):
    duck.manifest(FULL_CUSTOMERS + "pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-01}]")
    duck.deliver(2, "a,x")
    definitions = vault_definitions(duck.project, duck.db, exclude="sat_status", sensor_seconds=0)
    with dg.DagsterInstance.ephemeral() as instance:
        with monkeypatch.context() as patch:
            patch.setattr("dvflow.marts.handler.MartHandler.run", broken)
            assert follow_sensor(definitions, instance) == [False]
        assert [follow_sensor(definitions, instance) for _ in range(2)] == [[True], []]
    assert duck.count("marts.pit_c") == 2


def test_a_file_is_asked_for_when_its_marker_is_there(duck):
    duck.manifest(CUSTOMERS.replace("    columns:", "    marker: '{name}.done'\n    columns:")).cli("deploy")
    duck.deliver(1, "a,x")
    definitions = vault_definitions(duck.project, duck.db)
    with dg.DagsterInstance.ephemeral() as instance:
        assert follow_sensor(definitions, instance) == []
        duck.write("customers/2024-01-01.csv.done", "")
        assert follow_sensor(definitions, instance) == [True]


def test_another_sources_run_does_not_load_what_a_check_blocks(duck):
    with_web(duck)
    duck.deliver(1, "a,x,1", header="id,name,new")
    assets = vault_assets(duck.project, blocking=["drift"])
    assert not materialize(duck, assets).success
    assert materialize(duck, assets, selection=["landing/web", "staging/stg_crm_web", "vault/hub_customer"]).success
    assert not materialize(duck, assets, selection=["vault/sat_profile"]).success
    assert (duck.rows("SELECT customer_id FROM vault.hub_customer"), duck.history()) == ([("W",)], {})


def test_a_satellite_waits_for_the_blocking_check_of_a_hub_with_two_sources(duck):
    with_web(duck)
    duck.run()
    duck.sql("INSERT INTO vault.hub_customer FROM vault.hub_customer")
    duck.deliver(1, "a,x")
    assert not materialize(duck, vault_assets(duck.project, blocking=["reconciliation"])).success
    assert duck.count("vault.vh_sat_profile") == 0


def test_the_sensor_asks_for_an_edit_of_the_manifest_and_for_a_rule_that_follows_no_source(duck):
    def follow_edited(old, new):
        duck.edit(old, new)
        definitions = vault_definitions(duck.project, duck.db, sensor_seconds=0)
        return [follow_sensor(definitions, instance) for _ in range(2)]

    duck.manifest(CUSTOMERS + "pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-02}]\n")
    duck.deliver(2, "a,x")
    duck.run()
    duck.sql(
        "CREATE SCHEMA ml", "CREATE TABLE ml.labels AS SELECT 'x' AS label, DATE '2024-01-01' AS dv_applied_timestamp"
    )
    with dg.DagsterInstance.ephemeral() as instance:
        assert follow_edited("start: 2024-01-02", "start: 2024-01-01") == [[True], []]
        assert follow_edited(
            "pits:", "business_hubs: [{name: label, business_key: label, table: ml.labels}]\npits:"
        ) == [[True], []]
        assert follow_edited("pits:", "delta_views: true\npits:") == [[True], []]
    assert (duck.count("marts.pit_c"), duck.count("vault.hub_label")) == (2, 1)


def test_a_new_kind_of_unit_is_an_asset_without_checks(duck, monkeypatch):
    class ExportUnit(Unit):
        kind = layer = source = "export"

        def describe(self, sources):
            return "An export."

    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    units = duck.project.units
    export = ExportUnit(id="export", relation=units[-1].relation.schema.relation("export"), depends_on=("sat_profile",))
    monkeypatch.setattr("dvflow.operations.workspace.derive_units", lambda vault: (*units, export))
    monkeypatch.setitem(HANDLERS, ExportUnit, "dvflow.handler:Handler")
    assets = vault_assets(duck.project)
    result = materialize(duck, assets)
    assert result.success
    assert [dep.asset_key.path[-1] for dep in assets.specs_by_key[dg.AssetKey(["vault", "export"])].deps] == [
        "sat_profile"
    ]
    assert "export" not in {spec.asset_key.path[-1] for spec in assets.check_specs}


def test_an_upstream_asset_hands_over_a_frame(duck):
    project = duck.manifest(PUSHED).project

    @dg.asset
    def extract(vault: VaultResource):
        vault.deliver(project, "customers", pl.DataFrame({"id": ["a"], "name": ["Ann"]}), applied_timestamp=day(1))

    def after_extract(spec, units):
        return spec.merge_attributes(deps=[extract]) if units[0].kind == "landing" else spec

    assets = [extract, vault_assets(project, translator=after_extract)]
    for _ in range(2):
        assert materialized(dg.materialize(assets, resources={"vault": VaultResource(db=duck.db)}))[0] == "extract"
        assert (duck.history(), duck.count("dvflow.deliveries")) == ({"A": [(1, "Ann")]}, 1)

    definitions = vault_definitions(project, duck.db, partitions_def=DAILY, sensor_seconds=0)
    with dg.DagsterInstance.ephemeral() as instance:
        assert follow_sensor(definitions, instance) == []
        project.deliver("customers", [{"id": "a", "name": "Anna"}], applied_timestamp=day(2), db=duck.db)
        (request,) = tick(definitions, "shop_new_data", instance).run_requests
        assert (request.partition_key, launch(definitions, request, instance).success) == ("2024-01-02", True)
        with pytest.raises(DvflowError, match="is held"):
            project.deliver("customers", [{"id": "a"}], db=duck.db)
        assert follow_sensor(definitions, instance) == []
        assert [event.passed for event in tick(definitions, "shop_drift", instance).asset_events] == [True, False]
    assert duck.history() == {"A": [(1, "Ann"), (2, "Anna")]}


def test_the_sensor_follows_a_change_feed_and_the_asset_shows_its_filtered_rows(duck):
    definitions = vault_definitions(feeds.create_feed(duck).project, duck.db, sensor_seconds=0)
    feeds.append(duck, feeds.event(1, "c", item="pen"), feeds.event(2, "before", item="pen"))
    landing = materialize(duck, vault_assets(duck.project)).asset_materializations_for_node("shop_vault")[0]
    assert landing.metadata["rows_filtered"].value == 1
    with dg.DagsterInstance.ephemeral() as instance:
        assert follow_sensor(definitions, instance) == []
        feeds.append(duck, feeds.event(2, "d"))
        assert [follow_sensor(definitions, instance) for _ in range(2)] == [[True], []]
    assert feeds.presence(duck) == {"A": [(1, "I"), (2, "D")]}


@pytest.mark.engines("postgres")
def test_the_sensor_follows_an_upserted_table_by_its_cursor_and_a_tag_asks_for_a_rescan(lab):
    feeds.create_products(lab, feeds.PRODUCTS.replace("    ignore:", "    cursor: {column: _synced_at}\n    ignore:"))
    definitions = vault_definitions(lab.project, lab.db, sensor_seconds=0)
    with dg.DagsterInstance.ephemeral() as instance:

        def two_ticks():
            return [follow_sensor(definitions, instance) for _ in range(2)]

        for sku, number in (("a", 1), ("b", 2), ("c", 5)):
            feeds.upsert(lab, sku, 1, number)
        assert two_ticks() == [[True], []]
        lab.sql("DELETE FROM raw.products WHERE sku = 'a'")
        feeds.upsert(lab, "d", 1, 6)  # so that the table has as many rows as before
        assert two_ticks() == [[True], []]
        lab.sql("DELETE FROM raw.products WHERE sku = 'c'")
        assert two_ticks() == [[True], []]
        feeds.upsert(lab, "b", 2, 3)  # behind the cursor
        assert two_ticks() == [[], []]
    assets = vault_assets(lab.project)
    assert not materialize(lab, assets, tags={"dvflow/rescan": "perhaps"}).success
    assert materialize(lab, assets, tags={"dvflow/rescan": "true"}).success
    assert feeds.timeline(lab)["B"] == [(2, 1), (3, 2)]
    assert {sku for sku, states in feeds.statuses(lab).items() if states[-1] == ("read", "D")} == {"A", "C"}
