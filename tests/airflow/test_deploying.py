"""Airflow's parts on different machines, storage credentials, views without a worker, and units side by side."""

import base64
import io
import json
import shutil
import threading
import zipfile

import pytest

from dvflow import Project
from dvflow.engines.base import Engine
from dvflow.errors import UsageError
from tests.support import bank
from tests.support.airflow_runs import first_event, watcher_of
from tests.support.guarded_storage import PASSWORD, guarded_customers
from tests.support.lab import CUSTOMERS, Lab

pytestmark = pytest.mark.xdist_group("airflow")


def as_stored(trigger):
    """The trigger that the triggerer makes from Airflow's database."""
    return type(trigger)(**json.loads(json.dumps(trigger.serialize()[1])))


def test_the_triggerer_needs_none_of_the_manifests_files(duck, tmp_path_factory):
    from airflow.sdk import Context

    from dvflow.airflow import ErrorMartSensor

    bundle = Lab(tmp_path_factory.mktemp("bundle"), "duckdb", duck.db)
    manifest = CUSTOMERS.replace("customers/*", f"{duck.directory}/customers/*")
    bundle.write("model/vault.yaml", manifest + "include: [../shared/*.yaml]\ntemplates: sql")
    bundle.write("model/sql/macros/own.sql", "{# An override that nothing includes. #}")
    bundle.write("shared/marts.yaml", "marts: [{name: people, sql: people.sql, materialize: table}]")
    bundle.write("shared/people.sql", "SELECT name FROM vault.vc_sat_profile")
    project = Project.load(bundle.directory / "model" / "vault.yaml")
    project.run(duck.db)
    watcher = as_stored(watcher_of(duck.manifest(CUSTOMERS), project=project))
    sensor = ErrorMartSensor(task_id="s", project=project, db=duck.db, source="customers", deferrable=True)
    sensor.poke, sensor.defer = lambda context: False, lambda trigger, **_: trigger
    waiting = as_stored(sensor.execute(Context()))
    moved = shutil.move(bundle.directory, duck.directory / "worker")

    assert (first_event(watcher), first_event(waiting)) == (None, None)
    duck.deliver(1, "a,Ann", ",keyless")
    assert first_event(watcher) == {"source": "customers"}
    assert Project.load(moved / "model" / "vault.yaml").run(duck.db).exit_code == 0
    assert first_event(watcher) is None
    assert first_event(waiting) == {"answer": {"open_rejects": 1, "record_ids": ["d1r3"]}}


def test_files_beside_the_manifest_are_found_in_the_triggerers_own_dags_folder(duck, monkeypatch):
    from dvflow.airflow.triggers import ProbeTrigger

    processor = Lab(duck.directory / "processor" / "shop", "duckdb", duck.db).manifest(CUSTOMERS)
    processor.run()
    monkeypatch.setenv("AIRFLOW__CORE__DAGS_FOLDER", str(duck.directory / "processor"))
    watcher = as_stored(watcher_of(processor))
    assert first_event(watcher) is None
    processor.deliver(1, "a,Ann")
    shutil.move(duck.directory / "processor", duck.directory / "triggerer")

    stored = {name: watcher.serialize()[1][name] for name in ("manifest", "packed", "db", "conn_id", "poll_seconds")}
    blind = ProbeTrigger(question={"probe": "stream", "source": "customers", "unit": None}, **stored)
    assert "The triggerer cannot see" in first_event(blind)["error"]
    monkeypatch.setenv("AIRFLOW__CORE__DAGS_FOLDER", str(duck.directory / "triggerer"))
    assert first_event(watcher) == {"source": "customers"}


def test_no_secret_of_the_manifest_is_stored_with_a_trigger(duck, monkeypatch):
    def stored_with(url):
        watcher = watcher_of(duck.manifest(CUSTOMERS + f"alerts: [{{name: team, url: '{url}'}}]"))
        assert first_event(watcher) == {"source": "customers"}
        return watcher.serialize()[1]["packed"]["archive"]

    monkeypatch.setenv("HOOK", "json://127.0.0.1/hush")
    assert stored_with("json://127.0.0.1/hush") is None
    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(stored_with("${HOOK}"))))
    assert [b"hush" in archive.read(name) for name in archive.namelist()] == [False]


@pytest.mark.parametrize(
    ("alert_url", "files", "is_stored"),
    [
        ("json://dv:hush@${HOST}/", "customers/*", False),
        ("${HOOK:-json://127.0.0.1/hush}", "customers/*", False),
        ("json://${HOST}", "customers/*", True),
        ("${HOOK}", "https://${HOST}/*.csv?sig=hush", False),
        ("${HOOK:-}", "https://127.0.0.1/*.csv?sig=${PASSWORD}", True),
    ],
)
def test_a_variable_elsewhere_in_a_url_does_not_hide_its_secret(duck, monkeypatch, alert_url, files, is_stored):
    for name, value in {"HOOK": "json://127.0.0.1/other", "HOST": "127.0.0.1", "PASSWORD": "other"}.items():
        monkeypatch.setenv(name, value)
    duck.manifest(CUSTOMERS.replace("customers/*", f"'{files}'") + f"alerts: [{{name: team, url: '{alert_url}'}}]")
    assert (watcher_of(duck).serialize()[1]["packed"]["archive"] is not None) == is_stored


def test_a_wait_for_rejects_needs_no_files_and_a_watcher_says_which_folder_it_misses(duck, caplog):
    from airflow.sdk import Context

    from dvflow.airflow import ErrorMartSensor

    bundle = Lab(duck.directory / "bundle", "duckdb", duck.db).manifest(CUSTOMERS)
    bundle.deliver(1, ",keyless")
    bundle.run()
    sensor = ErrorMartSensor(task_id="s", project=bundle.project, db=duck.db, source="customers", deferrable=True)
    sensor.poke, sensor.defer = lambda context: False, lambda trigger, **_: trigger
    waiting = as_stored(sensor.execute(Context()))
    shutil.rmtree(bundle.directory)
    assert first_event(waiting) == {"answer": {"open_rejects": 1, "record_ids": ["d1r2"]}}

    first_event(watcher_of(duck.manifest(CUSTOMERS.replace("customers/*", f"{duck.directory}/unmounted/*"))))
    assert f"The triggerer cannot see {duck.directory}/unmounted" in caplog.text


def test_a_task_and_a_watcher_take_the_storages_password_from_a_connection(load_dag, duck, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DROP", json.dumps({"conn_type": "sftp", "login": "dv", "password": PASSWORD}))
    guarded_customers(duck).deliver(1, "a,Ann")
    dag = load_dag(duck, "dag = VaultDag(dag_id, project=project, db=db, granularity='vault', storage_conn_id='drop')")
    assert (dag.test().state, duck.history()) == ("success", {"A": [(1, "Ann")]})
    watcher = watcher_of(duck, storage_conn_id={"customers": "drop"})
    assert PASSWORD not in str(watcher.serialize())
    assert first_event(watcher) is None
    duck.deliver(2, "a,Anna")
    assert first_event(watcher) == {"source": "customers"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"storage_conn_id": {"customer": "drop"}}, "Did you mean 'customers'"),
        ({"storage_conn_id": "sftp://dv:hush@127.0.0.1"}, "is an address"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_a_wrong_argument_is_refused_while_the_dag_is_parsed(duck, arguments, message):
    from dvflow.airflow import VaultDag

    with pytest.raises(UsageError, match=message):
        VaultDag("wrong", project=guarded_customers(duck).project, **arguments)


def test_a_staging_task_needs_a_worker_only_if_no_other_task_deploys_its_views(load_dag, duck):
    from dvflow.airflow import VaultDag, table_asset

    project = bank.install(duck).project
    dag = VaultDag("views", project=project)
    views = [dag.get_task(unit.id) for unit in project.plan("kind:staging kind:secondary_staging")]
    assert {(task.inherits_from_empty_operator, len(task.outlets)) for task in views} == {(True, 0)}
    staging = project.plan("kind:staging,source:events")[0]
    assert table_asset(project, staging.target) in dag.get_task("land_events").outlets

    dag = load_dag(duck.manifest(CUSTOMERS), "dag = VaultDag(dag_id, project=project, db=db, select='kind:staging')")
    assert (dag.test().state, duck.count("staging.stg_crm_customers")) == ("success", 0)


@pytest.mark.engines("postgres")
def test_with_jobs_two_units_of_one_task_load_at_once(load_dag, lab, monkeypatch):
    def meet_before_loading(engine, sql):
        if sql.startswith('INSERT INTO "vault"."sat_'):
            both.wait()
        return real(engine, sql)

    lab.manifest(CUSTOMERS + "  - {name: names, parent: customer, source: customers, attributes: [name]}\n")
    lab.cli("deploy")
    lab.deliver(1, "a,Ann")
    dag = load_dag(lab, "dag = VaultDag(dag_id, project=project, db=db, granularity='source', jobs=2)")
    real, both = Engine.run, threading.Barrier(2, timeout=60)
    monkeypatch.setattr(Engine, "run", meet_before_loading)
    assert dag.test().state == "success"
    assert lab.history() == lab.history("sat_names") == {"A": [(1, "Ann")]}
