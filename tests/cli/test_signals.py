"""A signal stops a load in the middle of a statement, and the next run finishes the work."""

import signal
import subprocess
import sys
import threading

import pytest

from dvflow.engines.local import local_duckdb
from tests.support.lab import CUSTOMERS

ENDLESS = {
    "duckdb": "SELECT SUM(HASH(range)) FROM range(1000000000000000)",
    "postgres": "SELECT pg_sleep(1000000)",
}
# After the satellite's insert, and inside its transaction, this sends a statement that would not end by itself.
STUCK_COMMAND = """
import os, signal, sys, threading
from dvflow.cli import main
from dvflow.engines.base import Engine

run, (name, endless, *arguments) = Engine.run, sys.argv[1:]
def get_stuck(engine, sql):
    reply = run(engine, sql)
    if 'INSERT INTO "vault"."sat_profile"' in sql and "GHOST" not in sql:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.Signals[name])).start()
        run(engine, endless)
    return reply
Engine.run = get_stuck
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
sys.exit(main(arguments))
"""


class HostStopped(BaseException):
    pass


@pytest.fixture
def host_handler():
    """A handler such as an orchestrator installs, which raises an exception of its own."""

    def stop(*_):
        raise HostStopped

    previous = signal.signal(signal.SIGTERM, stop)
    yield stop
    signal.signal(signal.SIGTERM, previous)


def terminate_soon():
    threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize(("name", "jobs"), [("SIGTERM", "1"), ("SIGINT", "2")])
def test_a_signal_stops_a_load(lab, name, jobs):
    lab.manifest(CUSTOMERS).deliver(1, "a,Ann")
    command = [sys.executable, "-c", STUCK_COMMAND, name, ENDLESS[lab.engine], "run", lab.path, "--db", lab.db]
    stopped = subprocess.run([*command, "--jobs", jobs], capture_output=True, text=True, timeout=120)
    assert stopped.returncode == 130, stopped.stderr
    assert stopped.stderr.splitlines()[-1].startswith("Interrupted.")
    assert "Traceback" not in stopped.stderr
    assert (lab.count("vault.hub_customer"), lab.history()) == (1, {})
    assert lab.run().rows_inserted == 1
    assert lab.history() == {"A": [(1, "Ann")]}
    lab.assert_sound()


def test_the_hosts_own_exception_leaves_a_statement(duck, host_handler):
    with duck.connection() as engine:
        with pytest.raises(HostStopped):
            terminate_soon()
            engine.rows(ENDLESS["duckdb"])
        assert engine.value("SELECT 1") == 1


def test_a_signal_stops_the_reading_of_a_file(host_handler):
    with pytest.raises(HostStopped), local_duckdb() as connection:
        terminate_soon()
        connection.execute(ENDLESS["duckdb"]).fetchall()


def test_the_hosts_handlers_stay_in_place(duck, host_handler):
    def handlers():
        return signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)

    before, during = handlers(), set()
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run(on_result=lambda _: during.add(handlers()))
    duck.cli("status")
    assert during == {before} == {handlers()}
