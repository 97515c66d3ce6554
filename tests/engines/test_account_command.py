"""`make test-snowflake`, with the stand-in as the account."""

import os
import subprocess
import sys

import pytest

from tests.support.lab import ROOT

pytestmark = [pytest.mark.engines("snowflake"), pytest.mark.slow]

TESTS = """
def test_loads(lab):
    assert lab.value("SELECT CURRENT_DATABASE()").startswith("DVFLOW_TEST_")

def test_fails(lab):
    raise ValueError(f"The password snow-secret is no good for {lab.value('SELECT CURRENT_DATABASE()')}")

def test_reaches_into_the_stand_in(lab):
    from tests.support import snowflake_shim
    snowflake_shim.account("any")

def test_is_interrupted(lab, servers):
    servers.server("snowflake").new_database()
    raise KeyboardInterrupt
"""


def run(*arguments):
    command = [sys.executable, "-m", "scripts.snowflake_account", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


def test_it_reports_without_secrets_and_drops_what_an_interrupted_test_has_left(lab, account):
    lab.write("conftest.py", "from tests.conftest import *")
    tests, report = lab.write("test_some.py", TESTS), lab.directory / "r.md"
    done = run("--report", report, "fake", tests, "-n", "0")
    text = report.read_text()
    assert (done.returncode, "1 passed, 1 failed, 1 skipped." in text) == (2, True), done.stdout
    assert "ValueError: The password *** is no good for ***\n" in text
    with lab.connection() as engine:
        databases = [row["name"] for row in engine.run("SHOW DATABASES").records]
    assert [name for name in databases if name.startswith("DVFLOW_TEST_")] == []


def test_a_wrong_connection_stops_it_before_any_test(lab, account):
    done = run("unknown")
    assert (done.returncode, "The connection 'unknown' cannot run the tests" in done.stderr) == (2, True), done.stderr
