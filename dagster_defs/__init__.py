"""The S&P 500 example as Dagster assets. It loads into $DVFLOW_DB, or else examples/sp500.duckdb."""

from pathlib import Path

from dvflow import Project
from dvflow.dagster import vault_definitions

project = Project.load(Path(__file__).resolve().parents[1] / "examples" / "sp500.yaml")

defs = vault_definitions(project, schedule="0 6 * * *")
