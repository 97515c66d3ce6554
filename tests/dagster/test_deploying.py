"""Locks, parallel units, termination and storage credentials."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import dagster as dg
import psycopg
import pytest

from dvflow import DvflowError
from dvflow.dagster import VaultResource, vault_assets, vault_definitions
from tests.support.dagster_runs import failed_checks, follow_sensor, materialize, materialized, tick, with_web
from tests.support.guarded_storage import PASSWORD, guarded_customers
from tests.support.lab import CUSTOMERS
from tests.support.locks import held_by_another_program

WAITING = "pg_stat_activity WHERE datname = CURRENT_DATABASE() AND wait_event_type = 'Lock'"


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr("dvflow.operations.workspace._SENSOR_LOCK_WAIT", timedelta(milliseconds=50))


@contextmanager
def locked(lab, tables, mode="SHARE"):
    with psycopg.connect(lab.db) as connection:
        connection.execute(f"LOCK TABLE {tables} IN {mode} MODE")
        yield


def until_waiting(lab, count):
    deadline = time.monotonic() + 120
    while lab.count(WAITING) != count:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.engines("duckdb", "postgres")
def test_every_sensor_skips_with_the_reason_while_another_program_holds_a_lock(lab, instance, short_wait):
    lab.manifest(CUSTOMERS).deliver(1, ",keyless")
    lab.run()
    definitions = vault_definitions(lab.project, lab.db)
    cursor = tick(definitions, "shop_error_marts", instance).cursor
    with held_by_another_program(lab):
        ticks = {sensor.name: tick(definitions, sensor.name, instance, cursor) for sensor in definitions.sensors}
    assert ["holds a lock" in result.skip_message for result in ticks.values()] == [True] * 3
    assert not tick(definitions, "shop_error_marts", instance, ticks["shop_error_marts"].cursor or cursor).asset_events


@pytest.mark.engines("postgres")
def test_a_locked_table_does_not_hide_the_work_of_another_source(lab, instance, short_wait):
    with_web(lab).edit("files: customers/*", "table: public.customers")
    lab.edit("    applied_timestamp: filename", "    applied_timestamp: read")
    lab.sql("CREATE TABLE public.customers (id TEXT, name TEXT)")
    lab.cli("deploy")
    with locked(lab, "public.customers", "ACCESS EXCLUSIVE"):
        (request,) = tick(vault_definitions(lab.project, lab.db), "shop_new_data", instance).run_requests
    assert request.tags["dvflow/watched"] == "shop.land_web"


@pytest.mark.engines("postgres")
def test_two_units_run_at_once_and_a_blocking_check_still_stops_what_follows_it(lab):
    with_web(lab).cli("deploy")
    lab.deliver(1, "a,Ann,1", header="id,name,new")
    lab.sql("CREATE FUNCTION gate() RETURNS TRIGGER LANGUAGE plpgsql AS 'BEGIN PERFORM FROM gate; RETURN NULL; END'")
    lab.sql("CREATE TABLE gate ()")
    for table in ("customers", "web"):
        lab.sql(f"CREATE TRIGGER gate AFTER INSERT ON landing.{table} EXECUTE FUNCTION gate()")
    with ThreadPoolExecutor(1) as pool, locked(lab, "gate", "ACCESS EXCLUSIVE"):
        run = pool.submit(materialize, lab, vault_assets(lab.project, jobs=2, blocking=["drift"]))
        until_waiting(lab, 2)
    assert (run.result().success, failed_checks(run.result())) == (False, {"drift"})
    order = materialized(run.result())
    assert order.index("web") < order.index("stg_crm_web") < order.index("hub_customer")
    assert (lab.rows("SELECT customer_id FROM vault.hub_customer"), lab.history()) == ([("W",)], {})


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_terminated_step_cancels_its_query_and_keeps_its_retry(lab, jobs):
    def terminate_while_it_waits():
        until_waiting(lab, 1)
        ((waiting,),) = lab.rows(f"SELECT pid FROM {WAITING}")
        os.kill(os.getpid(), signal.SIGTERM)
        # The lock is still held, so only a cancellation can end the statement.
        deadline = time.monotonic() + 120
        while (is_running := lab.count(f"{WAITING} AND pid = {waiting}")) and time.monotonic() < deadline:
            time.sleep(0.05)
        blocker.rollback()
        return is_running

    lab.manifest(CUSTOMERS).cli("deploy")
    lab.deliver(1, "a,Ann")
    assets = vault_assets(lab.project, jobs=jobs, retry_policy=dg.RetryPolicy(max_retries=1))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with psycopg.connect(lab.db) as blocker, ThreadPoolExecutor(1) as pool:
        blocker.execute("LOCK TABLE vault.sat_profile IN SHARE MODE")
        was_left_running = pool.submit(terminate_while_it_waits)
        result = materialize(lab, assets)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    retries = [event for event in result.all_events if event.is_step_up_for_retry]
    assert (was_left_running.result(), len(retries), result.success) == (0, 1, True)
    assert (materialized(result).count("hub_customer"), lab.history()) == (1, {"A": [(1, "Ann")]})


def test_runs_and_sensors_take_the_storages_credentials_from_the_resource(duck, instance, monkeypatch):
    guarded_customers(duck).cli("deploy")
    options = {"customers": {"password": dg.EnvVar("STORAGE_PASSWORD"), "more": {"port": 21, "anon": False}}}
    definitions = vault_definitions(duck.project, duck.db, storage_options=options, sensor_seconds=0)
    with pytest.raises(Exception, match="STORAGE_PASSWORD, which is not set"):
        follow_sensor(definitions, instance)
    monkeypatch.setenv("STORAGE_PASSWORD", PASSWORD)
    assert follow_sensor(definitions, instance) == []  # a storage that refused it would count as work
    duck.deliver(1, "a,Ann")
    assert (follow_sensor(definitions, instance), duck.history()) == ([True], {"A": [(1, "Ann")]})
    monkeypatch.setenv("STORAGE_PASSWORD", "not-" + PASSWORD)
    assert follow_sensor(definitions, instance) == [False]
    shown = [definitions.resources["vault"], definitions.resolve_job_def("shop_load").get_job_snapshot()]
    shown += [(run, instance.all_logs(run.run_id)) for run in instance.get_runs()]
    assert ("STORAGE_PASSWORD" in repr(shown), PASSWORD in repr(shown)) == (True, False)


def test_wrong_settings_are_refused_when_the_definitions_are_made(duck):
    project = guarded_customers(duck).project
    with pytest.raises(DvflowError, match="would show the storage option 'password'") as refusal:
        VaultResource(storage_options={"customers": {"password": PASSWORD}})
    assert PASSWORD not in str(refusal.value)
    for header in ("X-Api-Key", "apikey", "Cookie"):
        with pytest.raises(DvflowError, match=f"would show the storage option '{header}'"):
            VaultResource(storage_options={"customers": {"headers": {header: PASSWORD}}})
    with pytest.raises(DvflowError, match="'endpoint_url' belongs to no source"):
        VaultResource(storage_options={"endpoint_url": "x"})
    with pytest.raises(DvflowError, match="Did you mean 'customers'"):
        vault_definitions(project, storage_options={"customer": {}})
    with pytest.raises(DvflowError, match="'jobs' is 0"):
        vault_definitions(project, jobs=0)
