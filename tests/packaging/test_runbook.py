"""The runbook has a remedy for each thing that dvflow can report. Every list is taken from the code."""

import ast
import inspect
import re
import textwrap
from typing import get_args

import pytest

from dvflow import cli
from dvflow.model.alerting import AlertKind
from dvflow.session import RunResult
from tests.support.lab import ROOT

RUNBOOK = (ROOT / "docs/runbook.md").read_text()


def found_in(files, pattern):
    return {name for path in ROOT.glob(files) for name in re.findall(pattern, path.read_text())}


def alert_kinds():
    return set(get_args(AlertKind))


def returned_numbers(function):
    """The whole numbers in a function's return statements, also where a constant of its module stands for one."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    values = []
    for statement in ast.walk(tree):
        for node in ast.walk(statement) if isinstance(statement, ast.Return) else ():
            if isinstance(node, ast.Constant):
                values.append(node.value)
            elif isinstance(node, ast.Name):
                values.append(function.__globals__.get(node.id))
    return {value for value in values if isinstance(value, int)}


def exit_statuses():
    return returned_numbers(cli.main) | returned_numbers(RunResult.exit_code.fget)


def error_codes():
    quoted = r"""["'](E_[A-Z_]+)["']"""
    # A check of a column makes its code from the name of its test, except that min and max share E_RANGE.
    tests = found_in("dvflow/manifest/resolve/checks.py", r'(?m)^ +"(\w+)": f?"') - {"min", "max"}
    assert "not_null" in tests
    return found_in("dvflow/**/*.py", quoted) | found_in("sql/**/*.sql", quoted) | {f"E_{t.upper()}" for t in tests}


def findings():
    return found_in("dvflow/**/*.py", r'(?:CheckQuery|self\.check)\(\s*"(\w+)"')


def airflow_sensors():
    return found_in("dvflow/airflow/sensors.py", r"class (\w+)\(VaultSensor\)")


def dagster_checks():
    return found_in("dvflow/dagster/specs.py", r'(?m)^    "(\w+)": "')


@pytest.mark.parametrize(
    ("heading", "listed", "one_of_them"),
    [
        ("Alerts", alert_kinds, "held"),
        ("Exit statuses", exit_statuses, 130),
        ("Error codes of rejects", error_codes, "E_TYPE"),
        ("Findings of reconciliation", findings, "orphans"),
        ("Sensors and asset checks", airflow_sensors, "ErrorMartSensor"),
        ("Sensors and asset checks", dagster_checks, "freshness"),
    ],
)
def test_the_runbook_leaves_nothing_out(heading, listed, one_of_them):
    section = RUNBOOK.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    names = listed()
    assert one_of_them in names, "The code has changed, so that this test no longer finds the list"
    assert [name for name in names if f"`{name}`" not in section] == []
