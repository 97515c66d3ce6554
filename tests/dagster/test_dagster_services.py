"""Under Dagster's daemon, with a process for each run."""

import time

import dagster as dg
import pytest

from tests.support import feeds
from tests.support.services import MANIFEST, Services, an_eventful_week, assert_each_thing_happened_once

DEFINITIONS = """
import dagster as dg
from dvflow import Project
from dvflow.dagster import vault_definitions

defs = vault_definitions(
    Project.load("vault.yaml"),
    dg.EnvVar("VAULT"),
    schedule="0 0 1 1 *",
    sensors_running=True,
    sensor_seconds=3,
    partitions_def=dg.DailyPartitionsDefinition(start_date="2024-01-01", end_date="2024-01-10"),
)
"""
FEED_AND_PAYMENTS = """
name: shop
badges: [{badge: erp}]
dedup: [{name: payments, table: raw.payments_raw, key: [line_id]}]
sources:
  - name: lines
    badge: erp
    table: raw.lines
    mode: kappa
    key: [line_id]
    deleted_when: "op = 'd'"
    applied_timestamp: {column: committed_at}
    ignore: [order_no, amount, lsn]
    columns: {op: text, line_id: text, item: text, committed_at: timestamp}
  - name: payments
    badge: erp
    table: raw.payments
    applied_timestamp: {column: at}
    columns: {line_id: text, amount: integer, at: timestamp}
hubs: [{name: line, business_key: line_id}]
hub_sources: [{hub: line, source: lines, bk_column: line_id}, {hub: line, source: payments, bk_column: line_id}]
satellites:
  - {name: line, parent: line, source: lines, attributes: [item]}
  - {name: paid, parent: line, source: payments, attributes: [amount]}
"""
WITH_DEPENDANT = """
import os
import dagster as dg
from dvflow import Project
from dvflow.dagster import vault_definitions

# The error view never has a row.
@dg.asset(
    deps=[["vault", "vc_sat_line"], ["vault", "vc_sat_paid"], ["errors", "err_lines"]],
    automation_condition=dg.AutomationCondition.eager(),
)
def seen():
    import psycopg

    with psycopg.connect(os.environ["VAULT"]) as connection:
        query = "SELECT item, amount FROM vault.vc_sat_line, vault.vc_sat_paid"
        connection.execute(f"INSERT INTO seen (item, amount) {query}")

automation = dg.AutomationConditionSensorDefinition(
    "automation", target=[seen], minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING
)
defs = dg.Definitions.merge(
    vault_definitions(Project.load("vault.yaml"), dg.EnvVar("VAULT"), sensors_running=True, sensor_seconds=3, jobs=2),
    dg.Definitions([seen], sensors=[automation], executor=dg.in_process_executor),
)
"""
INSTANCE = """
telemetry: {enabled: false}
run_coordinator: {module: dagster, class: QueuedRunCoordinator, config: {dequeue_interval_seconds: 1}}
"""


def make_schedule_due(instance):
    """Date its start back, so that it has missed its yearly tick."""
    (state,) = [state for state in instance.all_instigator_state() if state.name == "shop_load_schedule"]
    long_ago = time.time() - 367 * 24 * 3600
    instance.update_instigator_state(state.with_data(state.instigator_data._replace(start_timestamp=long_ago)))


@pytest.mark.engines("postgres")
def test_a_dependant_of_a_change_feed_and_a_dedup_view_runs_exactly_when_they_change(lab, hook):
    def pay(row_id, amount):
        lab.sql(f"INSERT INTO raw.payments_raw VALUES ({row_id}, '2024-01-0{row_id}', 'a', {amount}, '2024-01-01')")

    def automation_ticks():
        (state,) = [state for state in instance.all_instigator_state() if state.name == "automation"]
        return instance.get_ticks(state.instigator_origin_id, state.selector_id)

    def seen_after(loads):
        """What the dependant has seen, once those loads have ended and Dagster has acted on them."""
        succeeded = dg.RunsFilter(job_name="shop_load", statuses=[dg.DagsterRunStatus.SUCCESS])
        services.until(lambda: instance.get_runs_count(succeeded) == loads)
        loaded_at = time.time()
        services.until(lambda: any(tick.timestamp > loaded_at and tick.end_timestamp for tick in automation_ticks()))
        services.until(lambda: all(run.is_success for run in instance.get_runs()))
        return lab.rows("SELECT item, amount FROM public.seen ORDER BY id")

    feeds.create_feed(lab, FEED_AND_PAYMENTS).write("definitions.py", WITH_DEPENDANT)
    lab.sql(
        "CREATE TABLE raw.payments_raw (_id BIGINT, _ingested_at TIMESTAMP, line_id TEXT, amount INT, at TIMESTAMP)",
        "CREATE TABLE public.seen (id SERIAL, item TEXT, amount INT)",
    )
    feeds.append(lab, feeds.event(1, "c", item="pen"))
    pay(1, 10)
    home = lab.write("dagster/dagster.yaml", INSTANCE).parent
    lab.cli("deploy")
    with Services(lab, hook, DAGSTER_HOME=str(home), VAULT=lab.db) as services:
        instance = services.enter_context(dg.DagsterInstance.from_config(str(home)))
        services.start("dagster-daemon", "run", "-f", "definitions.py")
        assert seen_after(loads=2) == [("pen", 10)]

        feeds.append(lab, feeds.event(2, "u", item="pen"))  # it lands, and changes no satellite
        assert seen_after(loads=3) == [("pen", 10)]

        pay(2, 12)
        assert seen_after(loads=4) == [("pen", 10), ("pen", 12)]

        coverage = dg.AssetCheckKey(dg.AssetKey(["raw", "payments"]), "coverage")
        checked = instance.event_log_storage.get_asset_check_execution_history(coverage, limit=9)
        assert [check.status.value for check in checked] == ["SUCCEEDED"] * 2
    assert lab.project.check(lab.db) == []


@pytest.mark.slow
@pytest.mark.engines("postgres")
def test_a_week_under_the_daemon(lab, hook):
    lab.manifest(MANIFEST).write("definitions.py", DEFINITIONS)
    home, code = lab.write("dagster/dagster.yaml", INSTANCE).parent, ("-f", "definitions.py")
    with Services(lab, hook, DAGSTER_HOME=str(home), VAULT=lab.db) as services:
        instance = services.enter_context(dg.DagsterInstance.from_config(str(home)))

        def runs(tag):
            return [run.status.value for run in instance.get_runs(ascending=True) if tag in run.tags]

        services.start("dagster-daemon", "run", *code)
        an_eventful_week(services)
        services.until(lambda: runs("dagster/sensor_name") == ["SUCCESS", "SUCCESS", "FAILURE", "SUCCESS"])

        # A daemon looks at its schedules when it starts, and after that only at each full minute.
        services.stop()
        for sensor in instance.all_instigator_state():
            instance.stop_sensor(sensor.instigator_origin_id, sensor.selector_id, None)
        services.call("dagster", "schedule", "start", "shop_load_schedule", *code)
        make_schedule_due(instance)
        with services.gate_closed():
            services.deliver(9, "a,Anna")
            services.start("dagster-daemon", "run", *code)
            services.until(services.waiting_loads)
            services.deliver(5, "a,Annie")
            services.call(
                "dagster", "job", "backfill", "-j", "shop_load", "--partitions", "2024-01-05", "--noprompt", *code
            )
            services.until(lambda: len(services.waiting_loads()) >= 2)
        services.until(lambda: all("SUCCESS" in runs(tag) for tag in ("dagster/backfill", "dagster/schedule_name")))
        assert_each_thing_happened_once(services)
