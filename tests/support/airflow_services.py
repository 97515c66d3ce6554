"""Airflow's scheduler, API server, DAG processor and triggerer, each of which has the DAGs at a path of its own."""

import shutil
from contextlib import suppress

import httpx
import psycopg

from tests.support.postgres import free_port
from tests.support.services import Services


class AirflowServices(Services):
    """`metadata` is Airflow's own PostgreSQL database. SQLite refuses a writer while another service has the file."""

    def __init__(self, lab, hook, metadata, **environment):
        self._port, self._metadata = free_port(), metadata
        address = f"http://127.0.0.1:{self._port}"
        metadata = metadata.replace("postgresql:", "postgresql+psycopg:") + "?options=-cDateStyle=ISO -cTimeZone=UTC"
        settings = {
            "AIRFLOW_HOME": str(lab.directory / "airflow"),
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": metadata,
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC": metadata,
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__PARALLELISM": "2",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "true",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
            "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.3",
            "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "60",
            "OPENLINEAGE_DISABLED": "true",
        }
        super().__init__(lab, hook, **settings | environment)
        self.api = self.enter_context(httpx.Client(base_url=f"{address}/api/v2", trust_env=False, timeout=60))
        self._token_url = f"{address}/auth/token"

    def start_on(self, bundle):
        """The DAG processor's folder is gone by the time that anything runs, and the triggerer never has one."""
        self.call("airflow", "db", "migrate")
        self.start("airflow", "api-server", "--host", "127.0.0.1", "--port", self._port)
        self.call("airflow", "dag-processor", "--num-runs", 1, AIRFLOW__CORE__DAGS_FOLDER=str(bundle))
        on_workers = shutil.move(bundle, self.lab.directory / "on_workers")
        # A task that starts before the API server does would fail.
        self.api.headers["Authorization"] = f"Bearer {self.until(self._access_token)}"
        self.start("airflow", "scheduler", "--skip-serve-logs", AIRFLOW__CORE__DAGS_FOLDER=str(on_workers))
        self.start("airflow", "triggerer", "--skip-serve-logs")

    def pause(self, dag, *, is_paused=True):
        self.api.patch(f"/dags/{dag}", json={"is_paused": is_paused}).raise_for_status()

    def trigger(self, dag):
        """Return the path of the new run in the API."""
        run = self.api.post(f"/dags/{dag}/dagRuns", json={"logical_date": None}).raise_for_status().json()
        return f"/dags/{dag}/dagRuns/{run['dag_run_id']}"

    def finished(self, run):
        self.until(lambda: self.api.get(run).json()["state"] in ("success", "failed"))
        found = self.api.get(run).json()
        assert found["state"] == "success", self._log_tail()
        return found

    def runs(self, dag):
        return [(run["run_type"], run["state"]) for run in self.api.get(f"/dags/{dag}/dagRuns").json()["dag_runs"]]

    def tasks(self, dag):
        return self.api.get(f"/dags/{dag}/dagRuns/~/taskInstances", params={"limit": 100}).json()["task_instances"]

    def events(self, asset):
        """The `extra` of each of the asset's events. The API fails on them while a run that they started is queued."""
        query = "SELECT e.extra FROM asset_event e JOIN asset a ON a.id = e.asset_id WHERE a.name = %s ORDER BY e.id"
        with psycopg.connect(self._metadata) as connection:
            return [extra for (extra,) in connection.execute(query, [asset])]

    def _access_token(self):
        with suppress(httpx.TransportError):
            return self.api.get(self._token_url).json()["access_token"]
