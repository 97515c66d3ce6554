"""An asset has an event when its table changed, no sensor waits for a lock, and a stopped task keeps its retries."""

import os
import signal
from datetime import timedelta

import pytest

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError, TransientError
from tests.support import orders
from tests.support.airflow_runs import events, first_event, states, watcher_of
from tests.support.lab import CUSTOMERS
from tests.support.pushed import PUSHED

pytestmark = pytest.mark.xdist_group("airflow")

LANDED = ["landing.customers", "staging.stg_crm_customers"]
HUB = ["vault.hub_customer"]
PROFILE = ["vault.sat_profile", "vault.vc_sat_profile", "vault.vh_sat_profile"]
ERRORS = ["errors.err_customers", "errors.err_customers_history"]
ONE_RETRY = "default_args={'retries': 1, 'retry_delay': timedelta()}"


def interrupt_once(monkeypatch, statement, interruption):
    real, waiting = Engine.run, [interruption]

    def run(engine, sql):
        if waiting and sql.startswith(statement):
            waiting.pop()()
        return real(engine, sql)

    monkeypatch.setattr(Engine, "run", run)


@pytest.mark.parametrize("granularity", ["unit", pytest.param("vault", marks=pytest.mark.slow)])
def test_only_the_tables_that_changed_have_an_event(load_dag, duck, granularity):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    dag = load_dag(duck, f"dag = VaultDag(dag_id, project=project, db=db, granularity='{granularity}')")
    assert events(dag.test()) == LANDED + HUB + PROFILE
    duck.deliver(2, "a,Anna", ",keyless")
    assert events(dag.test()) == ERRORS + LANDED + PROFILE
    duck.deliver(3, "a", header="id")
    held = dag.test()
    assert (held.state, events(held)) == ("failed", [])


def test_a_change_that_no_task_has_told_of_is_told_by_the_next_one_once(load_dag, duck, monkeypatch):
    def fail():
        raise DvflowError("Broken")

    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run()
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db, granularity='vault')")
    duck.deliver(2, "b,Bo")
    interrupt_once(monkeypatch, 'INSERT INTO "vault"."hub_', fail)
    failed = dag.test()
    assert (failed.state, events(failed)) == ("failed", [])
    assert events(dag.test()) == LANDED + HUB + PROFILE
    duck.project.retract("customers", 2, reason="Wrong", db=duck.db)
    assert events(dag.test()) == LANDED + PROFILE
    assert events(dag.test()) == []


def test_what_was_loaded_before_airflow_is_no_change_and_a_users_own_outlet_stays(load_dag, duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run()
    arguments = "granularity='vault', fail_on_held=False, operator_args={'all': {'outlets': [Asset('my.run')]}}"
    dag = load_dag(duck, f"from airflow.sdk import Asset\ndag = VaultDag(dag_id, project=project, db=db, {arguments})")
    assert events(dag.test()) == ["run"]


def test_an_empty_stream_is_not_skipped_while_a_change_is_untold(load_dag, duck):
    orders.create(duck.manifest(orders.ORDERS))
    orders.add(duck, ("o1", "new", 1))
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db, granularity='source', fail_on_held=False)")
    dag.test()
    duck.project.rebuild(duck.db, select="sat_order_status")
    assert events(dag.test()) == [f"vault.{prefix}sat_order_status" for prefix in ("", "vc_", "vh_")]
    assert states(dag.test())["stream_orders"] == "skipped"


def test_the_first_data_that_a_task_hands_over_has_its_events(load_dag, duck):
    source = """
@task
def extract():
    deliver(project, "customers", [{"id": None, "name": "keyless"}, {"id": 1}], applied_timestamp="2024-01-01", db=db)
with DAG(dag_id) as dag:
    extract() >> VaultTaskGroup(project=project, db=db, granularity="vault", fail_on_held=False)
"""
    assert events(load_dag(duck.manifest(PUSHED), source).test()) == ERRORS + LANDED + HUB + PROFILE


def test_a_try_that_dies_at_its_very_end_leaves_its_events_to_the_retry(load_dag, duck, monkeypatch):
    from dvflow.airflow.operators import VaultOperator

    def die(*arguments):
        monkeypatch.undo()
        raise TransientError("The worker is gone")

    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    dag = load_dag(duck, f"dag = VaultDag(dag_id, project=project, db=db, granularity='vault', {ONE_RETRY})")
    monkeypatch.setattr(VaultOperator, "_update_only", die)
    assert events(dag.test()) == LANDED + HUB + PROFILE


def test_a_task_that_gets_sigterm_is_tried_again(load_dag, duck, monkeypatch):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    dag = load_dag(duck, f"dag = VaultDag(dag_id, project=project, db=db, granularity='vault', {ONE_RETRY})")
    interrupt_once(monkeypatch, 'INSERT INTO "vault"."hub_', lambda: os.kill(os.getpid(), signal.SIGTERM))
    run = dag.test()
    assert (run.state, run.get_task_instance("load_shop").try_number) == ("success", 2)
    assert (duck.history(), events(run)) == ({"A": [(1, "Ann")]}, LANDED + HUB + PROFILE)


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr("dvflow.operations.workspace._SENSOR_LOCK_WAIT", timedelta(milliseconds=50))


def test_under_a_lock_a_sensor_says_not_now_and_a_gate_lets_its_source_go_on(duck, short_wait, caplog):
    from types import SimpleNamespace

    from dvflow.airflow import StreamHasDataSensor, VaultDag

    orders.create(duck.manifest(orders.ORDERS))
    duck.run()
    orders.add(duck, ("o1", "new", 1))
    alone = StreamHasDataSensor(task_id="s", project=duck.project, db=duck.db, source="orders", skip_unless_ready=True)
    gate = VaultDag("gated", project=duck.project, db=duck.db).get_task("stream_orders")
    context = {"dag_run": SimpleNamespace(conf={}, run_type="manual"), "run_id": "r"}
    with duck.connection():
        assert (bool(alone.poke(context)), bool(gate.poke(context))) == (False, True)
        assert first_event(watcher_of(duck)) is None
    assert (bool(alone.poke(context)), first_event(watcher_of(duck))) == (True, {"source": "orders"})


def test_a_sensor_that_looks_once_is_not_skipped_for_a_lock(load_dag, duck, short_wait, monkeypatch):
    from dvflow.airflow.sensors import VaultSensor

    def poke_once_under_a_lock(sensor, context):
        monkeypatch.setattr(VaultSensor, "poke", poke)
        with duck.connection():
            return poke(sensor, context)

    duck.manifest(CUSTOMERS).deliver(1, ",keyless")
    duck.run()
    sensor = "ErrorMartSensor(task_id='s', source='customers', skip_unless_ready=True, poke_interval=0.1)"
    dag = load_dag(duck, f"with DAG(dag_id, default_args=dict(project=project, db=db)) as dag:\n    {sensor}")
    poke = VaultSensor.poke
    monkeypatch.setattr(VaultSensor, "poke", poke_once_under_a_lock)
    assert states(dag.test()) == {"s": "success"}


def test_dags_that_watch_for_different_things_have_their_own_watchers(duck):
    from dvflow.airflow import VaultDag

    def watched(dag_id, **arguments):
        asset = VaultDag(dag_id, project=project, watch=True, **arguments).timetable.asset_condition
        return asset.name, asset.uri

    project = duck.manifest(CUSTOMERS).project
    assert watched("plain") == ("shop.arrivals.customers", "dvflow://shop/arrivals/customers")
    assert watched("east", conn_id="east") == ("shop.arrivals.customers.east", "dvflow://shop/arrivals/customers/east")
    others = [watched("west", db="west.duckdb"), watched("hubs", exclude="kind:satellite"), watched("plain")]
    assert len(set(others)) == 3
