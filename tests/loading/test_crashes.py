"""Faults, kills and races: nothing lost, nothing doubled, no lock left stuck."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import psycopg
import pytest

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError, TransientError
from tests.support import orders
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS

KILLED_RUN = """
import os, signal, sys
from dvflow import Project
from dvflow.engines.base import Engine

run, (manifest, db, fatal) = Engine.run, sys.argv[1:]
def die_after(engine, sql):
    reply = run(engine, sql)
    if sql.replace('"', "").startswith(fatal):
        os.kill(os.getpid(), signal.SIGKILL)
    return reply
Engine.run = die_after
Project.load(manifest).run(db)
"""


@pytest.fixture
def faults(monkeypatch):
    """`faults(decide)`: decide(sql) gives None, or when ("before", "after") and what to raise."""
    real = Engine.run

    def install(decide):
        def run(engine, sql):
            when, error = (decide(sql) if sql != "ROLLBACK" else None) or (None, None)
            if when == "before":
                raise error
            reply = real(engine, sql)
            if when == "after":
                raise error
            return reply

        monkeypatch.setattr(Engine, "run", run)

    return install


def shape(sql):
    """Tells the statements of a run apart, whatever ids and times they hold."""
    return "".join(part for part in sql.split("'")[::2] if not part.isdigit()).translate(dict.fromkeys(range(48, 58)))


@pytest.mark.parametrize("source", ["files", "kappa"])
@pytest.mark.slow_when(engine=["snowflake"], source=["files"])
def test_a_transient_fault_at_every_statement_and_after_every_commit(lab, faults, source):
    if source == "kappa":
        orders.create(lab.manifest(orders.ORDERS))
        orders.add(lab, ("o1", "A", 1), ("o1", "B", 2), (None, "keyless", 2))
    else:
        lab.manifest(CUSTOMERS).deliver(1, "o1,A")
        lab.deliver(2, "o1,B", ",keyless")
    lab.edit("retries: {", "retries: {attempts: 200, ")
    lab.cli("deploy")
    failed, recent = set(), []

    def once_each(sql):
        # A commit is known by the statements that lead up to it.
        key = (*recent[-3:], sql) if sql == "COMMIT" else shape(sql)
        recent.append(shape(sql))
        for when in ("before", "after") if sql == "COMMIT" else ("after",):
            if (key, when) not in failed:
                failed.add((key, when))
                return when, TransientError("The connection was lost")
        return None

    faults(once_each)
    result = lab.run()
    faults(lambda sql: None)
    assert len(failed) > 25
    assert [(unit.rows_inserted, unit.rows_trapped) for unit in result.units] == [(2, 1), (0, 0), (1, 0), (2, 0)]
    table, column, hub = (
        ("sat_order_status", "status", "order") if source == "kappa" else ("sat_profile", "name", "customer")
    )
    assert lab.history(table, column, hub) == {"O1": [(1, "A"), (2, "B")]}
    assert lab.count(f"vault.{table}") == 3
    lab.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_a_run_that_dies_at_any_statement_is_finished_by_the_next(lab, faults):
    lab.manifest(FULL_CUSTOMERS)
    lab.deliver(1, "a,A", "b,A")
    lab.deliver(3, "a,A")
    lab.deliver(2, "a,B", "b,A")
    died = set()

    def die_once_at_each(sql):
        if shape(sql) not in died and not sql.startswith(("CREATE", "SELECT")):
            died.add(shape(sql))
            return "after", KeyboardInterrupt()
        return None

    faults(die_once_at_each)
    for _ in range(100):
        try:
            lab.run()
            break
        except KeyboardInterrupt:
            pass
    faults(lambda sql: None)
    assert len(died) > 15
    assert lab.history() == {"A": [(1, "A"), (2, "B"), (3, "A")], "B": [(1, "A")]}
    assert lab.history("sat_status", "dv_status")["B"] == [(1, "I"), (3, "D")]
    lab.assert_sound()


@pytest.mark.parametrize(("error", "tries"), [(DvflowError("Broken"), 1), (TransientError("Busy"), 5)])
def test_only_transient_errors_are_retried_and_a_failure_blocks_only_dependants(duck, faults, error, tries):
    duck.manifest(FULL_CUSTOMERS).deliver(1, "a,A")
    duck.cli("deploy")
    count = itertools.count()
    faults(lambda sql: sql.startswith('INSERT INTO "vault"."sat_profile"') and next(count) >= 0 and ("after", error))
    outcome = {unit.id: unit.status for unit in duck.run(expect=1).units}
    assert next(count) == tries
    assert (outcome["sat_profile"], outcome["sat_status"]) == ("failed", "loaded")
    assert duck.count("vault.sat_profile") == 1


@pytest.mark.engines("duckdb", "postgres")
def test_real_kills(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,A")
    lab.deliver(2, "a,B")
    fatal = [
        "CREATE OR REPLACE VIEW",
        "INSERT INTO landing",
        "COMMIT",
        "INSERT INTO vault.hub",
        "INSERT INTO vault.sat",
    ]
    for statement in fatal:
        process = subprocess.run([sys.executable, "-c", KILLED_RUN, lab.path, lab.db, statement], check=False)
        assert process.returncode == -signal.SIGKILL, statement
    lab.run()
    assert lab.history() == {"A": [(1, "A"), (2, "B")]}
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_three_racing_processes(lab):
    lab.manifest(FULL_CUSTOMERS.replace("first_wait: 1ms, max_wait: 2ms", "attempts: 10, first_wait: 50ms"))
    for number in range(1, 5):
        lab.deliver(number, *(f"k{key},v{number * (key % 2)}" for key in range(300)))
    if lab.engine == "snowflake":
        lab.cli("deploy")  # the fake's DDL does not tolerate a race
    commands = [["run", "--jobs", "2"], ["run"], ["backfill", "--from", "2024-01-03", "--to", "2024-01-05"]]
    racers = [
        subprocess.Popen([sys.executable, "-m", "dvflow", *command, lab.path, "--db", lab.db], stdout=subprocess.PIPE)
        for command in commands
    ]
    outputs = [racer.communicate()[0] for racer in racers]
    assert [racer.returncode for racer in racers] == [0, 0, 0], outputs
    assert (lab.count("vault.hub_customer"), lab.count("landing.customers")) == (300, 1200)
    assert lab.count("vault.vh_sat_profile") == 150 + 150 * 4
    lab.assert_sound()


def test_a_run_waits_for_another_program_to_close_the_file(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,A")
    with duckdb.connect(duck.db):
        command = [sys.executable, "-m", "dvflow", "run", duck.path, "--db", duck.db]
        waiter = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ)
        assert "Waiting" in waiter.stderr.readline()
    waiter.communicate()
    assert waiter.returncode == 0
    assert duck.count("vault.hub_customer") == 1


@pytest.mark.engines("postgres")
def test_a_killed_backend_is_retried(lab, faults):
    lab.manifest(CUSTOMERS).deliver(1, "a,A")
    killed = []

    def kill_before_the_ledger_entry(sql):
        if 'INSERT INTO "dvflow"."loads"' in sql and not killed:
            with psycopg.connect(lab.db, autocommit=True) as admin:
                others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
                killed.extend(admin.execute(f"SELECT pg_terminate_backend(pid, 5000) {others}").fetchall())

    faults(kill_before_the_ledger_entry)
    assert lab.run().rows_inserted == 3
    assert killed
    lab.assert_sound()


@pytest.mark.engines("duckdb", "postgres")
def test_cancelling_a_session_stops_its_statement(lab):
    lab.manifest(CUSTOMERS)
    endless = "SELECT pg_sleep(60)" if lab.engine == "postgres" else "SELECT SUM(HASH(range)) FROM range(100000000000)"
    with lab.workspace.session(lab.db) as session, ThreadPoolExecutor(1) as pool:
        running = pool.submit(session.engine.rows, endless)
        while not running.done():
            threading.Event().wait(0.1)
            session.cancel()
        with pytest.raises(DvflowError, match="cancel"):
            running.result()
