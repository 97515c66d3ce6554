"""The S&P 500 example as an Airflow DAG. It loads into $DVFLOW_DB, or else examples/sp500.duckdb."""

from pathlib import Path

from dvflow import Project
from dvflow.airflow import VaultDag

project = Project.load(Path(__file__).resolve().parents[1] / "examples" / "sp500.yaml")

dag = VaultDag(dag_id="sp500", project=project, schedule="@daily")
