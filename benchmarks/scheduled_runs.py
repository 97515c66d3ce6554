"""A whole run of 50 units on PostgreSQL, under Airflow's scheduler and as a Dagster job, against `dvflow run`."""

from datetime import datetime
from functools import partial
from itertools import count

from benchmarks.measuring import Cost, alternate, dvflow, postgres_server, process, report, scratch
from dvflow import Project
from tests.support import breadth
from tests.support.airflow_services import AirflowServices
from tests.support.lab import Lab

SOURCES, UNITS = 10, 50
GRANULARITIES = ("unit", "source", "vault")
DAGS = """
from dvflow import Project
from dvflow.airflow import VaultDag  # an airflow DAG

project = Project.load({path!r})
for name in {granularities!r}:
    globals()[name] = VaultDag(name, project=project, conn_id="vault", granularity=name, is_paused_upon_creation=False)
"""
DEFINITIONS = """
from dvflow import Project
from dvflow.dagster import vault_definitions

defs = vault_definitions(Project.load({path!r}), {db!r})
"""


def _write_project(directory):
    satellites = [
        {"name": f"s{number}_{column}", "parent": f"s{number}", "source": f"s{number}", "attributes": [column]}
        for number in range(SOURCES)
        for column in ("c0", "c1")
    ]
    path = breadth.write_project(directory, SOURCES, satellites=satellites)
    assert len(Project.load(path).units) == UNITS


def fifty_units(rounds):
    with scratch() as directory, postgres_server() as server:
        lab = Lab(directory, "postgres", server.new_database())
        _write_project(directory)
        lab.run()
        lab.write("bundle/vault.py", DAGS.format(path=str(lab.path), granularities=GRANULARITIES))
        lab.write("dagster/dagster.yaml", "telemetry: {enabled: false}")
        definitions = lab.write("definitions.py", DEFINITIONS.format(path=str(lab.path), db=lab.db))
        days = count(2)

        def changed_then_idle(run):
            loads = lab.count("dvflow.loads")
            breadth.write_file(directory, "s0", 2, next(days))
            costs = {"one source changed": Cost(run().seconds), "idle": Cost(run().seconds)}
            assert lab.count("dvflow.loads") == loads + 3
            return costs

        def dagster():
            command = ["-m", "dagster", "job", "execute", "-f", definitions, "-j", "broad_load"]
            return process(*command, env={"DAGSTER_HOME": str(directory / "dagster")})[0]

        def dag_run(dag):
            run = airflow.finished(airflow.trigger(dag))
            start, end = (datetime.fromisoformat(run[name]) for name in ("queued_at", "end_date"))
            return Cost((end - start).total_seconds())

        with AirflowServices(lab, None, server.new_database(), AIRFLOW_CONN_VAULT=lab.db) as airflow:
            airflow.start_on(directory / "bundle")
            runs = {f"Airflow, by {name}": partial(dag_run, name) for name in GRANULARITIES} | {"Dagster": dagster}
            dag_run("vault")  # the first run of each makes its caches
            dagster()
            contenders = [partial(dvflow, lab.path, lab.db), *runs.values()]
            command, *costs = alternate(rounds, *(partial(changed_then_idle, run) for run in contenders))
    for name, cost in zip(runs, costs, strict=True):
        for work in ("idle", "one source changed"):
            report(f"{name}: 50 units, {work}", cost[work], "`dvflow run`", command[work], "")
