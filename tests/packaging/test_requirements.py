"""What dvflow's requirements admit. `make test-lowest` shows that it also works at their lower bounds."""

import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.lab import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

# The oldest and the newest version that the constraints files of Airflow 3.1.5 to 3.3.1 pin for Python 3.12.
# They pin no DuckDB. Connector 3.17.2 is the pin of Airflow 3.0.6, which stands for the first releases of 3.1.
AIRFLOW_PINS = {
    "apache-airflow": ("3.1.0", "3.3.1"),
    "apprise": ("1.9.6", "1.12.0"),
    "filelock": ("3.20.0", "3.32.2"),
    "fsspec": ("2025.12.0", "2026.7.0"),
    "jinja2": ("3.1.6",),
    "openpyxl": ("3.1.5",),
    "psycopg": ("3.3.4",),
    "pydantic": ("2.12.5", "2.13.4"),
    "pyspark-client": ("4.0.3", "4.2.0"),
    "pyyaml": ("6.0.3",),
    "rich": ("13.9.4", "14.3.4"),
    "snowflake-connector-python": ("3.17.2", "4.7.2"),
    "sqlglot": ("30.12.0", "30.15.0"),
    "tenacity": ("9.1.2", "9.1.4"),
    "tzdata": ("2025.2", "2026.3"),
}


def requirements():
    """Return the requirements of dvflow and of the extras that users install, by name."""
    lines = list(PROJECT["dependencies"])
    for extra, extra_lines in PROJECT["optional-dependencies"].items():
        if extra != "dev":
            lines += extra_lines
    return {requirement.name: requirement for requirement in map(Requirement, lines)}


@pytest.mark.parametrize("name", AIRFLOW_PINS)
def test_what_airflow_s_constraints_pin_is_admitted(name):
    admitted = requirements()[name].specifier
    assert [version for version in AIRFLOW_PINS[name] if version not in admitted] == []


def test_every_requirement_has_a_lower_bound_for_make_test_lowest_to_install():
    for name, requirement in requirements().items():
        assert ">=" in [clause.operator for clause in requirement.specifier], name


@pytest.mark.parametrize(("name", "version"), [("duckdb", "2.0.0"), ("snowflake-connector-python", "3.17.1")])
def test_a_release_with_a_known_fault_is_not_admitted(name, version):
    assert version not in requirements()[name].specifier


def test_windows_gets_a_time_zone_database_without_any_extra():
    (tzdata,) = [one for one in map(Requirement, PROJECT["dependencies"]) if one.name == "tzdata"]
    assert tzdata.marker.evaluate({"sys_platform": "win32"})
