"""Opens Airflow or Dagster on the example, on 127.0.0.1, with its state in .local/."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def airflow(home: Path) -> list[str]:
    os.environ.update(
        AIRFLOW_HOME=str(home),
        AIRFLOW__CORE__DAGS_FOLDER=str(ROOT / "dags"),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW__CORE__PARALLELISM="2",
        AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS="true",
        AIRFLOW__CORE__EXECUTION_API_SERVER_URL="http://127.0.0.1:8080/execution/",
        AIRFLOW__API__HOST="127.0.0.1",
        AIRFLOW__OPENLINEAGE__DISABLED="true",
    )
    print("Airflow will be at http://127.0.0.1:8080")
    # Not `airflow standalone`: its log servers listen on every interface.
    services = ["dag-processor", "scheduler --skip-serve-logs", "triggerer --skip-serve-logs", "api-server"]
    started = "".join(f"airflow {service} & " for service in services)
    return ["bash", "-c", f"airflow db migrate || exit; trap 'kill $(jobs -p)' EXIT; {started}wait -n"]


def dagster(home: Path) -> list[str]:
    os.environ["DAGSTER_HOME"] = str(home)
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}\n")
    return ["dagster", "dev", "--host", "127.0.0.1", "--python-file", str(ROOT / "dagster_defs" / "__init__.py")]


if __name__ == "__main__":
    (state := ROOT / ".local" / sys.argv[1]).mkdir(parents=True, exist_ok=True)
    command = {"airflow": airflow, "dagster": dagster}[sys.argv[1]](state)
    os.execvp(command[0], command)
