"""DAGs in real Airflow, through dag.test()."""

import itertools
import json
import os
import runpy
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from dvflow import Project
from dvflow.engines.base import Engine
from dvflow.errors import TransientError, UsageError
from dvflow.landing.alerts import send_alerts
from dvflow.model.alerting import Channel
from dvflow.plan.units import Unit
from dvflow.session import RunOptions
from tests.support import bank, feeds, orders, sp500
from tests.support.airflow_3_1 import needs_rescheduling
from tests.support.airflow_runs import first_event, states, watcher_of
from tests.support.lab import CUSTOMERS, ROOT, day
from tests.support.pushed import PUSHED

pytestmark = pytest.mark.xdist_group("airflow")


def instance(run, task_id):
    return run.get_task_instance(task_id)


def test_the_example_dag_with_and_without_a_logical_date(dags, duck, monkeypatch):
    monkeypatch.setenv("DVFLOW_DB", duck.db)
    (path := dags / "under_test.py").write_text(
        (ROOT / "dags" / "sp500.py").read_text().replace("__file__", repr(str(ROOT / "dags" / "sp500.py")))
    )
    dag = runpy.run_path(str(path))["dag"]
    assert {type(task).__name__ for task in dag.tasks} >= {
        "HubOperator",
        "LinkOperator",
        "SatelliteOperator",
        "SecondaryStagingOperator",
    }
    first = dag.test(logical_date=None)
    assert set(states(first).values()) == {"success"}
    sp500.assert_loaded(duck)
    assert duck.rows("SELECT DISTINCT dv_task_id FROM vault.hub_company") == [(first.run_id,)]
    loads = duck.count("dvflow.loads")
    assert dag.test(logical_date=datetime(2024, 1, 1, tzinfo=UTC)).state == "success"
    assert duck.count("dvflow.loads") == loads


@pytest.mark.engines("postgres")
def test_the_bank_through_a_connection_with_its_sensors_wired(load_dag, lab, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_WAREHOUSE", lab.db)
    dag = load_dag(
        bank.install(lab),
        "dag = VaultDag(dag_id, project=project, conn_id='warehouse', operator_args={'hub': {'priority_weight': 7}})",
    )
    assert dag.get_task("coverage_payments").upstream_task_ids == {"dedup_payments"}
    assert dag.get_task("land_payments").upstream_task_ids == {"drift_payments"}
    assert dag.get_task("hub_account__events").priority_weight == 7
    run = dag.test()
    assert {task: state for task, state in states(run).items() if state != "success"} == {"rejects_events": "skipped"}
    bank.assert_loaded(lab)


@pytest.mark.parametrize("granularity", ["source", "vault"])
def test_a_coarser_task_group_gives_the_same_rows_and_assets(load_dag, duck, granularity):
    dag = load_dag(
        bank.install(duck),
        f"""
with DAG(dag_id) as dag:
    task(lambda: None, task_id="before")() >> VaultTaskGroup("dv", project=project, db=db, granularity="{granularity}")
""",
    )
    from dvflow.airflow import VaultDag, table_asset

    def uris(one):
        return {asset.uri for task in one.tasks for asset in task.outlets}

    assert uris(dag) == uris(VaultDag("fine", project=duck.project))
    assert table_asset(duck.project, "vault.hub_account").uri == "dvflow://bank/vault/hub_account"
    assert all(task_id.startswith("dv.") for task_id in set(dag.task_ids) - {"before"})
    assert dag.test().state == "success"
    bank.assert_loaded(duck)


def test_an_empty_stream_skips_its_source_and_a_breaking_change_stops_only_it(load_dag, duck):
    source = "  - {name: customers, badge: erp, files: customers/*, applied_timestamp: filename, columns: {id: text}}\n"
    duck.manifest(
        orders.ORDERS.replace("hubs:", source + "hubs:").replace(
            "order_no}]", "order_no}, {hub: order, source: customers, bk_column: id}]"
        )
    )
    duck.edit(
        "satellites:", "pits: [{name: o, parent: order, satellites: order_status, start: 2024-01-01}]\nsatellites:"
    )
    orders.create(duck)
    orders.add(duck, ("o1", "new", 1))
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db)")
    assert set(states(dag.test()).values()) == {"success"}
    duck.deliver(1, "o2", header="id")
    second = states(dag.test())
    assert (second["sat_order_status"], second["pit_o"]) == ("skipped", "success")
    assert duck.count("marts.pit_o") == 2
    duck.sql("ALTER TABLE raw.orders DROP COLUMN status")
    third = states(dag.test())
    assert (third["drift_orders"], third["hub_order__customers"]) == ("failed", "success")
    assert "lacks the column" in duck.cli("status").out


def test_parameters_a_notifier_a_held_file_and_what_a_task_shows(load_dag, duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,early")
    duck.deliver(2, "a,wanted", ",keyless")
    duck.write("customers/undated.csv", "id,name\n")
    dag = load_dag(
        duck,
        f"""
class Note(BaseNotifier):
    template_fields = ("text",)
    text = "{{{{ alert.kind }}}} in {{{{ dag.dag_id }}}}"
    def notify(self, context):
        print(self.text, file=open({str(duck.directory / "notes")!r}, "a"), flush=True)
dag = VaultDag(dag_id, project=project, db=db, notifiers=[Note()])
""",
    )
    run = dag.test(run_conf={"applied_from": "2024-01-02", "applied_to": "2024-01-03", "jira_id": "DV-7"})
    assert (run.state, states(run)["held_deliveries"], states(run)["sat_profile"]) == ("failed", "failed", "success")
    assert duck.history(column="dv_jira_id") == {"A": [(2, "DV-7")]}
    assert (duck.directory / "notes").read_text().splitlines() == [f"rejects in {dag.dag_id}", f"held in {dag.dag_id}"]
    from airflow.models.renderedtifields import RenderedTaskInstanceFields

    task = instance(run, "sat_profile")
    assert "INSERT INTO" in RenderedTaskInstanceFields.get_templated_fields(task)["sql"]
    assert task.xcom_pull(task_ids="sat_profile")["rows_inserted"] == 1


@pytest.mark.parametrize(("is_transient", "tries"), [(True, 2), (False, 1)])
def test_only_a_transient_failure_uses_a_retry(load_dag, duck, monkeypatch, is_transient, tries):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    dag = load_dag(
        duck, "dag = VaultDag(dag_id, project=project, db=db, default_args={'retries': 1, 'retry_delay': timedelta()})"
    )
    real = Engine.run

    def failing(engine, sql):
        if sql.startswith('INSERT INTO "vault"."hub_'):
            raise TransientError("Busy") if is_transient else UsageError("Broken")
        return real(engine, sql)

    monkeypatch.setattr(Engine, "run", failing)
    task = instance(dag.test(), "hub_customer__customers")
    assert (task.state, task.try_number) == ("failed", tries)


def test_a_manifest_that_changes_during_a_run_is_noticed(load_dag, duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db)")
    duck.edit("name: shop", "name: shop\njira_id: EDITED")
    dag.get_task("sat_profile").project = Project.load(duck.path)
    assert states(dag.test())["sat_profile"] == "failed"
    assert duck.count("vault.vh_sat_profile") == 0


@pytest.mark.parametrize(
    "mode", ["deferrable=True", "mode='poke'", pytest.param("mode='reschedule'", marks=needs_rescheduling)]
)
def test_a_sensor_waits_in_each_mode(load_dag, duck, monkeypatch, mode):
    duck.manifest(CUSTOMERS).deliver(1, ",keyless")
    dag = load_dag(
        duck,
        f"""
with DAG(dag_id) as dag:
    ErrorMartSensor(task_id="s", project=project, db=db, source="customers", poke_interval=0.1, {mode})
""",
    )
    from dvflow.operations import probes

    duck.run()
    looks, real = itertools.count(), probes.error_mart
    monkeypatch.setattr(probes, "error_mart", lambda *given: real(*given) if next(looks) >= 2 else probes.ErrorMart(0))
    task = instance(dag.test(), "s")
    assert task.xcom_pull(task_ids="s") == {"open_rejects": 1, "record_ids": ["d1r2"]}


def test_lineage_killing_and_the_windows_of_backfill_runs(duck):
    from dvflow.airflow import VaultDag
    from dvflow.airflow.context import run_options

    dag = VaultDag("lineage", project=duck.manifest(CUSTOMERS).project, db=duck.db, schedule="0 0 * * 1")
    task = dag.get_task("sat_profile")
    with duck.workspace.session(duck.db) as session:
        task._session = session
        task.on_kill()
        with pytest.raises(Exception, match="cancelled"):
            session.engine.now()
    lineage = task.get_openlineage_facets_on_complete(None)
    assert [one.name for one in (*lineage.inputs, *lineage.outputs)] == [
        "staging.stg_crm_customers",
        "vault.hub_customer",
        "vault.sat_profile",
        "vault.vc_sat_profile",
        "vault.vh_sat_profile",
    ]
    monday = day(1).replace(tzinfo=UTC)
    for run_type, window in (("backfill", (day(1), day(8))), ("scheduled", None)):
        run = SimpleNamespace(run_type=run_type, conf={}, data_interval_start=monday, data_interval_end=monday)
        found = run_options({"dag_run": run, "dag": dag, "run_id": "r"}, (), ddl=True).window
        assert (found and (found.start, found.end)) == window
    with pytest.raises(UsageError, match="conn_id"):
        VaultDag("secret", project=duck.project, db="postgresql://u:pw@127.0.0.1/d", watch=True)


@pytest.mark.engines("snowflake")
@pytest.mark.skipif("DVFLOW_TEST_SNOWFLAKE" in os.environ, reason="Builds the fake's connection")
def test_a_snowflake_connection(load_dag, lab, monkeypatch):
    import tomllib

    fake = tomllib.loads(Path(os.environ["SNOWFLAKE_HOME"], "connections.toml").read_text())["fake"]
    extra = fake | {"database": lab.db.rpartition("=")[2]}
    monkeypatch.setenv(
        "AIRFLOW_CONN_SNOW", json.dumps({"conn_type": "snowflake", "login": "fake", "password": "snow", "extra": extra})
    )
    lab.manifest(CUSTOMERS).deliver(1, "a,x")
    assert (
        load_dag(lab, "dag = VaultDag(dag_id, project=project, conn_id='snow', granularity='vault')").test().state
        == "success"
    )
    assert lab.history() == {"A": [(1, "x")]}


def test_what_follows_a_group_runs_though_a_source_or_a_sensor_skips(load_dag, duck):
    checks = "    checks: [{column: status, not_null: true}]\n    columns:"
    orders.create(duck.manifest(orders.ORDERS.replace("    columns:", checks)))
    dag = load_dag(
        duck,
        """
with DAG(dag_id) as dag:
    VaultTaskGroup("dv", project=project, db=db, granularity="source") >> task(lambda: None, task_id="publish")()
""",
    )
    for skipped in ("dv.rejects_orders", "dv.load_orders"):
        found = states(dag.test())
        assert (found[skipped], found["publish"]) == ("skipped", "success")


def test_what_follows_a_skipped_group_is_skipped(load_dag, duck):
    dag = load_dag(
        duck.manifest(CUSTOMERS),
        """
from dvflow.airflow.compat import AirflowSkipException
def not_ready():
    raise AirflowSkipException
with DAG(dag_id) as dag:
    first = task(not_ready)()
    first >> VaultTaskGroup(project=project, db=db, granularity="vault") >> task(lambda: None, task_id="publish")()
""",
    )
    assert states(dag.test())["publish"] == "skipped"


def test_a_breaking_change_lets_landed_deliveries_load_and_fails_the_run_without_xcom(load_dag, duck):
    orders.create(duck.manifest(orders.ORDERS))
    orders.add(duck, ("o1", "new", 1))
    duck.run(select="kind:landing")
    duck.sql("ALTER TABLE raw.orders DROP COLUMN status")
    arguments = "granularity='source', default_args={'do_xcom_push': False}"
    dag = load_dag(duck, f"dag = VaultDag(dag_id, project=project, db=db, {arguments})")
    assert states(dag.test())["held_deliveries"] == "failed"
    assert orders.statuses(duck) == [(1, "new")]


def test_the_watcher_fires_for_a_mart_left_undone_and_for_an_alert_that_is_due(duck):
    def reason(**arguments):
        return first_event(watcher_of(duck, **arguments))

    duck.manifest(CUSTOMERS + "pits: [{name: c, parent: customer, satellites: profile, start: 2024-01-01}]")
    duck.deliver(1, "a,x", ",keyless")
    duck.run(exclude="kind:pit")
    assert (reason(), reason(exclude="kind:pit")) == ({"source": "customers"}, None)
    duck.run()
    assert (reason(), reason(notifiers=[note("#data")])) == (None, {"source": "customers"})


def note(channel):
    from airflow.sdk import BaseNotifier

    class Note(BaseNotifier):
        def notify(self, context):
            raise NotImplementedError

    notifier = Note()
    notifier.channel, notifier.client = channel, object()
    return notifier


def test_a_notifier_is_known_by_its_settings():
    from dvflow.airflow.context import channel_names

    first, other, again = channel_names([note("#a"), note({"#b"}), note("#a")])
    assert channel_names([note({"#b"}), note("#a")]) == [other, first]
    assert len({first, other, again}) == 3


# The ledger's names for note("#data"). Both are stored in warehouses, so neither may change.
FORMAT_1_CHANNEL = "airflow Note 5fa37070 0"
CHANNEL = "airflow Note d63fa94d 0"


def test_a_notifier_that_was_told_under_its_format_1_name_is_not_told_again(load_dag, duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x", ",keyless")
    notes = duck.directory / "notes"
    dag = load_dag(
        duck,
        f"""
class Note(BaseNotifier):
    def notify(self, context):
        with open({str(notes)!r}, "a") as file:
            print(context["alert"].kind, file=file)
notifier = Note()
notifier.channel = "#data"
dag = VaultDag(dag_id, project=project, db=db, granularity="vault", notifiers=[notifier])
""",
    )

    def alerts_after_a_run():
        assert dag.test().state == "success"
        return notes.read_text().split()

    assert alerts_after_a_run() == ["rejects"]
    assert duck.rows("SELECT channel FROM dvflow.alerts") == [(CHANNEL,)]

    duck.sql(f"UPDATE dvflow.alerts SET channel = '{FORMAT_1_CHANNEL}'")
    assert alerts_after_a_run() == ["rejects"]

    duck.sql("UPDATE dvflow.alerts SET channel = 'another notifier'")
    assert alerts_after_a_run() == ["rejects", "rejects"]


def test_the_watcher_does_not_fire_for_an_alert_that_was_sent_under_a_format_1_name(duck):
    from dvflow.airflow.triggers import ArrivalTrigger

    duck.manifest(CUSTOMERS).deliver(1, "a,x", ",keyless")
    duck.run()
    _, stored = watcher_of(duck, notifiers=[note("#data")]).serialize()
    assert (stored["channels"], stored["former_channels"]) == ([CHANNEL], [FORMAT_1_CHANNEL])
    assert first_event(ArrivalTrigger(**stored)) == {"source": "customers"}

    format_1_channel = Channel(FORMAT_1_CHANNEL, callback=lambda alert: None)
    workspace = duck.workspace
    with workspace.session(duck.db, RunOptions(channels=(format_1_channel,))) as session:
        send_alerts(session, workspace.source_model("customers"))
    assert duck.rows("SELECT channel FROM dvflow.alerts") == [(FORMAT_1_CHANNEL,)]
    assert first_event(ArrivalTrigger(**stored)) is None
    assert first_event(ArrivalTrigger(**stored | {"former_channels": []})) == {"source": "customers"}

    # A trigger that the release stored has the old name under `channels`, and no `former_channels`.
    del stored["former_channels"]
    assert first_event(ArrivalTrigger(**stored | {"channels": [FORMAT_1_CHANNEL]})) is None


@pytest.mark.parametrize("name", ["SchemaDriftSensor", "StreamHasDataSensor", "ErrorMartSensor", "DedupCoverageSensor"])
def test_a_sensor_takes_its_arguments_from_default_args(name):
    from airflow.sdk import DAG

    import dvflow.airflow

    project = Project.load(bank.EXAMPLE / "vault.yaml")
    notifier = note("#data")
    default_args = {
        "project": project,
        "conn_id": "warehouse",
        "deferrable": True,
        "notifiers": [notifier],
        "skip_unless_ready": True,
        "source": "payments",
        "name": "payments",
    }
    sensor_class = getattr(dvflow.airflow, name)
    with DAG("defaults", default_args=default_args):
        plain = sensor_class(task_id="plain")
        overriding = sensor_class(task_id="overriding", conn_id=None, db="other.duckdb", deferrable=False)
    assert (plain.project.path, plain.warehouse.conn_id) == (project.path, "warehouse")
    assert (plain.deferrable, plain.skip_unless_ready) == (True, True)
    assert [given.channel for given in plain.notifiers] == ["#data"]
    assert (overriding.warehouse.db, overriding.deferrable) == ("other.duckdb", False)


def test_a_new_kind_of_unit_gets_the_generic_operator(duck, monkeypatch):
    from dvflow.airflow import VaultDag

    class ExportUnit(Unit):
        kind = layer = source = "export"

    units = duck.manifest(CUSTOMERS).project.units
    export = ExportUnit(id="export", relation=units[-1].relation.schema.relation("export"), depends_on=("sat_profile",))
    monkeypatch.setattr("dvflow.operations.workspace.derive_units", lambda vault: (*units, export))
    dag = VaultDag("exporting", project=duck.project, operator_args={"export": {"retries": 7}})
    task = dag.get_task("export")
    assert (type(task).__name__, task.upstream_task_ids, task.retries) == ("VaultOperator", {"sat_profile"}, 7)


def test_arguments_that_would_be_ignored_are_refused(duck):
    from dvflow.airflow import StreamHasDataSensor, VaultDag

    project = duck.manifest(CUSTOMERS).project
    with pytest.raises(UsageError, match="under 'all'"):
        VaultDag("coarse", project=project, granularity="source", operator_args={"hub": {"pool": "small"}})
    with pytest.raises(UsageError, match="sat_profile"):
        StreamHasDataSensor(task_id="s", project=project, source="customers", unit="sat_profil")


def test_an_upstream_task_hands_over_a_frame_and_its_retry_lands_nothing(load_dag, duck, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_VAULT", json.dumps({"conn_type": "duckdb", "host": duck.db}))
    dag = load_dag(
        duck.manifest(PUSHED),
        """
import pandas as pd
@task(retries=1, retry_delay=timedelta())
def extract(ti):
    frame = pd.DataFrame({"id": [1, None], "name": ["Ann", "keyless"]})
    result = deliver(project, "customers", frame, applied_timestamp="2024-01-01", conn_id="vault")
    assert ti.try_number > 1
    return result
with DAG(dag_id) as dag:
    extract() >> VaultTaskGroup(project=project, conn_id="vault", granularity="source")
""",
    )
    run = dag.test()
    assert (run.state, instance(run, "extract").xcom_pull(task_ids="extract")["deliveries"]) == ("success", 0)
    assert duck.history() == {"1": [(1, "Ann")]}
    assert duck.rows("SELECT run_id, rows_trapped FROM dvflow.deliveries") == [(run.run_id, 1)]
    assert first_event(watcher_of(duck)) is None
    duck.project.deliver("customers", [{"id": 1, "name": "Anna"}], db=duck.db)
    assert first_event(watcher_of(duck)) == {"source": "customers"}


def test_a_change_feed_loads_and_is_skipped_while_nothing_is_new(load_dag, duck):
    cursor = "    cursor: {column: committed_at}\n    order_by:"
    feeds.create_feed(duck, feeds.FEED.replace("    order_by:", cursor))
    feeds.append(duck, feeds.event(1, "c", item="pen"), feeds.event(3, "before", item="pen"), feeds.event(3, "d"))
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db, granularity='source')")
    counts = instance(dag.test(), "load_lines").xcom_pull(task_ids="load_lines")
    assert (counts["rows_filtered"], feeds.presence(duck)) == (1, {"A": [(1, "I"), (3, "D")]})
    feeds.append(duck, feeds.event(2, "u", item="behind the cursor"))
    assert (first_event(watcher_of(duck)), states(dag.test())["load_lines"]) == (None, "skipped")
    assert dag.test(run_conf={"rescan": True}).state == "success"
    assert feeds.items(duck) == {"A": [(1, "pen"), (2, "behind the cursor")]}
    feeds.append(duck, feeds.event(4, "c", item="ink"))
    assert first_event(watcher_of(duck)) == {"source": "lines"}


def test_the_watcher_follows_an_upserted_table_by_its_cursor(load_dag, duck):
    def is_loaded_if_announced():
        return bool(first_event(watcher_of(duck))) and dag.test().state == "success"

    feeds.create_products(duck, feeds.PRODUCTS.replace("    ignore:", "    cursor: {column: _synced_at}\n    ignore:"))
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db, granularity='source')")
    feeds.upsert(duck, "a", 1, 1)
    feeds.upsert(duck, "b", 1, 2)
    assert (is_loaded_if_announced(), is_loaded_if_announced()) == (True, False)
    feeds.upsert(duck, "b", 2, 3)
    assert (is_loaded_if_announced(), is_loaded_if_announced()) == (True, False)
    duck.sql("DELETE FROM raw.products WHERE sku = 'a'")
    assert (is_loaded_if_announced(), is_loaded_if_announced()) == (True, False)
    assert feeds.timeline(duck) == {"A": [(1, 1)], "B": [(2, 1), (3, 2)]}
    assert feeds.statuses(duck) == {"A": [(1, "I"), ("read", "D")], "B": [(2, "I")]}
