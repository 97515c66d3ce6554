"""An orchestrator's own processes, and a week in the life of a vault that it loads."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.lab import CUSTOMERS

MANIFEST = CUSTOMERS + "alerts: [{name: team, url: '${HOOK}'}]"
_PATIENCE_SECONDS = 300
# A load stops at the gate with its rows written and not committed.
_GATE = """
CREATE OR REPLACE FUNCTION gate() RETURNS TRIGGER LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
CREATE OR REPLACE TRIGGER gate AFTER INSERT ON vault.sat_profile EXECUTE FUNCTION gate();
"""


class Services(ExitStack):
    def __init__(self, lab, hook, **environment):
        super().__init__()
        self.lab, self.hook = lab, hook
        self._programs = Path(sys.executable).parent
        self._environment = os.environ | environment | {"PATH": f"{self._programs}{os.pathsep}{os.environ['PATH']}"}
        self._started = []
        self._log = self.enter_context((lab.directory / "services.log").open("w"))
        self.callback(self.stop)

    def start(self, program, *arguments, **environment):
        environment = self._environment | environment
        where = {"cwd": self.lab.directory, "env": environment, "stdout": self._log, "stderr": subprocess.STDOUT}
        self._started.append(psutil.Popen([self._programs / program, *map(str, arguments)], **where))

    def call(self, *command, **environment):
        self.start(*command, **environment)
        assert self._started.pop().wait(_PATIENCE_SECONDS) == 0, self._log_tail()

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, self._log_tail()
            assert all(process.poll() is None for process in self._started), self._log_tail()
            time.sleep(0.5)
        return result

    def until_loaded(self, key, *history):
        has_vault = "SELECT TO_REGCLASS('vault.vh_sat_profile')"
        self.until(lambda: self.lab.value(has_vault) and self.lab.history().get(key) == list(history))

    def deliver(self, number, *lines, **options):
        """In one step, so that no run meets half a file."""
        written = self.lab.deliver(number, *lines, source="incoming", **options)
        (self.lab.directory / "customers").mkdir(exist_ok=True)
        written.rename(self.lab.directory / "customers" / written.name)

    @contextmanager
    def gate_closed(self):
        with psycopg.connect(self.lab.db, autocommit=True) as connection:
            connection.execute(_GATE + "SELECT pg_advisory_lock(1)")
            yield

    def waiting_loads(self):
        """The client port of each load of the satellite that waits, at the gate or behind one that does."""
        return self.lab.rows(
            "SELECT client_port FROM pg_stat_activity WHERE datname = CURRENT_DATABASE()"
            " AND wait_event = 'advisory' AND application_name = 'dvflow sat_profile'"
        )

    def kill_waiting_worker(self):
        ((port,),) = self.until(self.waiting_loads)
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                if any(one.laddr.port == port for one in process.net_connections("tcp")):
                    process.kill()
        self.until(lambda: (port,) not in self.waiting_loads())

    def _processes(self):
        found = list(self._started)
        for process in self._started:
            with suppress(psutil.NoSuchProcess):
                found += process.children(recursive=True)
        return found

    def stop(self):
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for process in self._started:
            process.wait()
        self._started = []

    def _log_tail(self):
        return Path(self._log.name).read_text(errors="replace")[-6000:]


def an_eventful_week(services):
    """The orchestrator has to notice each of these by itself."""
    lab = services.lab
    services.deliver(1, "a,Ann")
    services.until_loaded("A", (1, "Ann"))

    services.deliver(2, "a,Anna,x", ",Bob,x", header="id,name,extra")
    services.until_loaded("A", (1, "Ann"), (2, "Anna"))

    lab.cli("rejects", "--export", export := lab.directory / "fix.csv")
    export.write_bytes(export.read_bytes().replace(b",,Bob", b",b,Bob"))
    with services.gate_closed():
        lab.cli("resubmit", export)
        services.kill_waiting_worker()
        assert "B" not in lab.history()
    services.until_loaded("B", (2, "Bob"))


def assert_each_thing_happened_once(services):
    """After the week, and after a backfill of the 5th that overlapped a scheduled load of the 9th."""
    services.until_loaded("A", (1, "Ann"), (2, "Anna"), (5, "Annie"), (9, "Anna"))
    assert services.lab.count("vault.sat_profile WHERE dv_sid > 0") == 5
    alerts = sorted(message["message"].splitlines()[1] for message in services.hook.heard)  # after the totals
    expected = ["1 in customers/2024-01-02.csv", "The column extra was added", "The column extra was removed"]
    assert len(alerts) == len(expected) and all(map(str.startswith, alerts, expected)), alerts
    assert services.lab.project.check(services.lab.db) == []
