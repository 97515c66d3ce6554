"""Under Airflow's scheduler, API server, DAG processor and triggerer."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from tests.support.airflow_3_1 import needs_retry_after_a_kill
from tests.support.airflow_services import AirflowServices
from tests.support.lab import Lab, day
from tests.support.services import MANIFEST, an_eventful_week, assert_each_thing_happened_once

SHOP_DAGS = """
from datetime import datetime
from dvflow import Project
from dvflow.airflow import VaultDag  # an airflow DAG

shared = dict(project=Project.load({path!r}), conn_id="shop", default_args=dict(retries=2, retry_delay=1))
watched = VaultDag("watched", watch=True, watch_seconds=2, is_paused_upon_creation=False, **shared)
daily = VaultDag("daily", schedule="@daily", start_date=datetime(2024, 1, 1), granularity="source", **shared)
"""
BANK = """
name: bank
badges: [{badge: core}]
dedup: [{name: payments, table: raw.payments_raw, key: [payment], version: v3, tags: [finance]}]
sources:
  - name: changes
    badge: core
    tags: [crm]
    table: raw.changes
    mode: kappa
    key: [id]
    deleted_when: "op = 'd'"
    applied_timestamp: {column: at}
    columns: {id: text, name: text, op: text, at: timestamp}
  - name: payments
    badge: core
    tags: [finance]
    table: raw.payments
    applied_timestamp: {column: at}
    columns: {payment: integer, id: text, at: timestamp}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: changes, bk_column: id}, {hub: customer, source: payments, bk_column: id}]
satellites: [{name: profile, parent: customer, source: changes, attributes: [name]}]
"""
HUB = "bank.vault.hub_customer"
BANK_DAGS = """
from pathlib import Path
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from dvflow import Project
from dvflow.airflow import VaultDag, table_asset

project = Project.load(Path(__file__).with_name("vault.yaml"))
shared = dict(project=project, conn_id="bank", granularity="source", fail_on_held=False, is_paused_upon_creation=False)
crm = VaultDag("crm", select="tag:crm", watch=True, watch_seconds=2, **shared)
finance = VaultDag("finance", select="tag:finance", **shared)
with DAG("reader", schedule=table_asset(project, "vault.hub_customer"), is_paused_upon_creation=False):
    EmptyOperator(task_id="read")
"""


@contextmanager
def statsd():
    """Yields the settings for Airflow, and the list of dvflow's metrics that have arrived."""

    def listen():
        while (packet := server.recv(65536).decode()) != "end":
            heard.extend(line for line in packet.splitlines() if ".dvflow." in line)

    with socket.socket(type=socket.SOCK_DGRAM) as server, ThreadPoolExecutor(1) as pool:
        server.bind(("127.0.0.1", 0))
        heard, address = [], server.getsockname()
        pool.submit(listen)
        settings = {"STATSD_ON": "true", "STATSD_HOST": address[0], "STATSD_PORT": str(address[1])}
        try:
            yield {f"AIRFLOW__METRICS__{name}": value for name, value in settings.items()}, heard
        finally:
            server.sendto(b"end", address)


@pytest.mark.slow
@pytest.mark.engines("postgres")
@needs_retry_after_a_kill
def test_a_week_with_a_killed_worker_and_a_backfill(lab, new_lab, hook):
    lab.write("bundle/shop.py", SHOP_DAGS.format(path=str(lab.manifest(MANIFEST).path)))
    with AirflowServices(lab, hook, new_lab().db, AIRFLOW_CONN_SHOP=lab.db) as airflow:
        airflow.start_on(lab.directory / "bundle")
        a_week_in_the_shop(airflow)


@pytest.mark.engines("postgres")
def test_a_feed_and_a_dedup_view_in_two_dags_and_a_reader_of_their_hub(lab, new_lab):
    bank = Lab(lab.directory / "bundle", "postgres", lab.db).manifest(BANK)
    bank.sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.changes (id TEXT, name TEXT, op TEXT, at TIMESTAMP)",
        "CREATE TABLE raw.payments_raw (_id BIGINT, _ingested_at TIMESTAMP, payment BIGINT, id TEXT, at TIMESTAMP)",
    )
    bank.cli("deploy")
    bank.write("bank.py", BANK_DAGS)
    with (
        statsd() as (settings, metrics),
        AirflowServices(lab, None, new_lab().db, AIRFLOW_CONN_BANK=bank.db, **settings) as airflow,
    ):
        airflow.start_on(bank.directory)
        two_teams_in_the_bank(airflow, bank)
    assert "airflow.dvflow.bank.sat_profile.rows_inserted:1|c" in metrics
    assert any(line.startswith("airflow.dvflow.duration:") for line in metrics)


def a_week_in_the_shop(airflow):
    an_eventful_week(airflow)
    airflow.until(lambda: set(airflow.runs("watched")) == {("asset_triggered", "success")})
    tasks = airflow.tasks("watched")
    assert [task["task_id"] for task in tasks if task["try_number"] > 1] == ["sat_profile"]
    without_worker = {task["task_id"] for task in tasks if task["state"] == "success" and not task["queued_when"]}
    assert without_worker == {"stg_crm_customers"}

    airflow.pause("watched")
    with airflow.gate_closed():
        airflow.deliver(9, "a,Anna")
        airflow.pause("daily", is_paused=False)
        airflow.until(airflow.waiting_loads)
        airflow.deliver(5, "a,Annie")
        airflow.deliver(6, "a,Not in the window")
        window = {"from_date": "2024-01-05T00:00:00Z", "to_date": "2024-01-05T00:00:00Z"}
        airflow.api.post("/backfills", json={"dag_id": "daily", **window}).raise_for_status()
        airflow.until(lambda: len(airflow.waiting_loads()) == 2)
    airflow.until(lambda: sorted(airflow.runs("daily")) == [("backfill", "success"), ("scheduled", "success")])
    assert_each_thing_happened_once(airflow)


def two_teams_in_the_bank(airflow, bank):
    def change(key, name, operation, number):
        bank.sql(f"INSERT INTO raw.changes VALUES ('{key}', '{name}', '{operation}', '{day(number)}')")

    # Both DAGs reach the hub at once, with the same new key.
    waiting = "pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name LIKE 'dvflow hub_customer%'"
    with psycopg.connect(bank.db) as holder:
        holder.execute("LOCK TABLE vault.hub_customer IN EXCLUSIVE MODE")
        change("a", "Ann", "c", 1)
        twice = ", ".join(f"({number}, '{day(number)}', 7, 'a', '{day(1)}')" for number in (1, 2))
        bank.sql(f"INSERT INTO raw.payments_raw VALUES {twice}")
        finance = airflow.trigger("finance")
        airflow.until(lambda: bank.count(f"{waiting} AND datname = CURRENT_DATABASE()") == 2)
    airflow.finished(finance)
    airflow.until(lambda: set(airflow.runs("crm")) == {("asset_triggered", "success")})
    assert {task["task_id"]: task["state"] for task in airflow.tasks("finance")}["coverage_payments"] == "success"
    assert (bank.count("vault.hub_customer"), bank.count("landing.payments")) == (1, 1)
    airflow.until(lambda: airflow.runs("reader") == [("asset_triggered", "success")])

    # The reader follows the hub, which neither an idle run nor the change of a known key changes.
    change("a", "Anna", "u", 2)
    change("a", "Anna", "d", 3)
    airflow.finished(airflow.trigger("finance"))
    airflow.until(lambda: bank.history() == {"A": [(1, "Ann"), (2, "Anna")]})
    airflow.until(lambda: {state for _, state in airflow.runs("crm")} == {"success"})
    assert (airflow.events(HUB), len(airflow.runs("reader"))) == ([{"rows_inserted": 1}], 1)
    change("b", "Bo", "c", 4)
    airflow.until(lambda: airflow.runs("reader") == [("asset_triggered", "success")] * 2)
    assert airflow.events(HUB) == [{"rows_inserted": 1}] * 2
