"""Runs the Snowflake tests on a real account, drops the databases that they made, and writes a report to send back."""

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
import uuid
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from snowflake import connector
from snowflake.connector.config_manager import CONFIG_MANAGER

ROOT = Path(__file__).resolve().parents[1]
_CAUSES_SHOWN = 25
_LONGEST_CAUSE = 300
_QUERY_ID = re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make test-snowflake", description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("snowflake-report.md"))
    parser.add_argument("connection", help="a name in connections.toml")
    parser.add_argument("pytest_arguments", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    name, prefix = arguments.connection, f"DVFLOW_TEST_{uuid.uuid4().hex[:8].upper()}"
    private = _private_values(name)
    try:
        server = _try_account(name, prefix)
    except connector.Error as error:
        print(f"The connection '{name}' cannot run the tests: {_without(private, str(error))}", file=sys.stderr)
        print("It needs a warehouse, and a role that may CREATE DATABASE.", file=sys.stderr)
        return 2
    with TemporaryDirectory() as scratch:
        results = Path(scratch, "results.xml")
        try:
            status = _run_tests(name, prefix, results, arguments.pytest_arguments)
        finally:
            is_clean = _drop_databases(name, prefix)
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    left = "All scratch databases are dropped." if is_clean else f"Drop the databases named {prefix}_… yourself."
    report = "\n".join(["# dvflow on Snowflake", "", server, left, *_outcomes(cases, [*private, prefix]), ""])
    arguments.report.write_text(report, encoding="utf-8")
    print(f"\n{report}\nThis is in {arguments.report}. Read it before you send it.")
    return status or int(not is_clean)


def _try_account(name: str, prefix: str) -> str:
    """Fail now, and not in every test, if the role cannot make a database. Return a sentence with the versions."""
    with connector.connect(connection_name=name) as connection:
        cursor = connection.cursor()
        [(release,)] = cursor.execute("SELECT CURRENT_VERSION()").fetchall()
        cursor.execute(f"CREATE DATABASE {prefix}_TRIAL")
        cursor.execute(f"DROP DATABASE {prefix}_TRIAL")
    packages = ", ".join(f"{package} {version(package)}" for package in ("dvflow", "snowflake-connector-python"))
    return f"Snowflake {release}, {packages}, Python {platform.python_version()}."


def _run_tests(name: str, prefix: str, results: Path, arguments: list[str]) -> int:
    command = [sys.executable, "-m", "pytest", "--engines", "snowflake", "-n", "4", "--dist", "loadgroup", "--tb=short"]
    environment = os.environ | {"DVFLOW_TEST_SNOWFLAKE": name, "DVFLOW_TEST_DATABASE_PREFIX": prefix}
    with subprocess.Popen([*command, f"--junitxml={results}", *arguments], cwd=ROOT, env=environment) as tests:
        # Ctrl-C reaches pytest too. This process must outlive it, to clean up and to report what has run.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: tests.send_signal(signal.SIGINT))
        return tests.wait()


def _drop_databases(name: str, prefix: str) -> bool:
    """Each test drops its own database, unless it was interrupted."""
    try:
        with connector.connect(connection_name=name) as connection:
            cursor = connection.cursor(connector.DictCursor)
            for database in cursor.execute(f"SHOW DATABASES LIKE '{prefix}%'").fetchall():
                if database["name"].startswith(f"{prefix}_"):
                    cursor.execute(f"DROP DATABASE IF EXISTS {database['name']}")
    except connector.Error:
        return False
    return True


def _outcomes(cases: Iterable[ElementTree.Element], private: list[str]) -> list[str]:
    """The totals, and then each distinct cause of failure with the tests that met it."""
    totals = Counter({"passed": 0, "failed": 0, "skipped": 0})
    tests_by_cause: dict[str, list[str]] = {}
    for case in (case for case in cases if case.get("name")):
        if faults := [part for part in case if part.tag in ("failure", "error")]:
            totals["failed"] += 1
            cause = _without(private, " ".join(faults[0].get("message", "").split()))[:_LONGEST_CAUSE]
            tests_by_cause.setdefault(cause, []).append(f"{case.get('classname')}::{case.get('name')}")
        else:
            totals["passed" if case.find("skipped") is None else "skipped"] += 1
    lines = [", ".join(f"{count} {outcome}" for outcome, count in totals.items()) + "."]
    causes = sorted(tests_by_cause.items(), key=lambda item: -len(item[1]))
    for cause, tests in causes[:_CAUSES_SHOWN]:
        others = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
        lines += ["", f"`{tests[0]}`{others}:", "", f"    {cause}"]
    if len(causes) > _CAUSES_SHOWN:
        lines += ["", f"There are {len(causes) - _CAUSES_SHOWN} more causes."]
    return lines


def _private_values(name: str) -> list[str]:
    """The connection's account, user, secrets and so on, none of which belongs in a report."""
    try:
        settings = CONFIG_MANAGER["connections"].get(name, {})
    except connector.Error:
        return []  # connecting will say what is wrong with the file
    return [str(value) for value in settings.values() if isinstance(value, str) and value]


def _without(private: list[str], text: str) -> str:
    for value in sorted(private, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(value)}(_[0-9A-F]{{32}})?(?![^\W_])", "***", text, flags=re.IGNORECASE)
    return _QUERY_ID.sub("***", text)


if __name__ == "__main__":
    sys.exit(main())
