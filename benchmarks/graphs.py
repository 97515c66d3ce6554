"""What is timed in a process of its own, in the peers' environment. Each prints its seconds and its size.

Usage: python -m benchmarks.graphs NAME DIRECTORY
"""

import gc
import json
import runpy
import sys
import time
from pathlib import Path

name, directory = sys.argv[1], Path(sys.argv[2])


def as_the_dag_processor():
    """It has loaded Airflow and frozen the heap before it reads a DAG file."""
    from airflow.sdk import DAG, BaseOperator

    DAG("loads_the_timetables")
    gc.freeze()
    return time.perf_counter(), DAG, BaseOperator


def bare_airflow():
    started, DAG, BaseOperator = as_the_dag_processor()
    with DAG("bare") as dag:
        tasks = {}
        for id, upstream in json.loads((directory / "edges.json").read_text()).items():
            tasks[id] = BaseOperator(task_id=id)
            tasks[id].set_upstream([tasks[other] for other in upstream])
    return started, len(dag.tasks)


def dvflow_airflow():
    started, *_ = as_the_dag_processor()
    from dvflow import Project
    from dvflow.airflow import VaultDag

    return started, len(VaultDag("vault", project=Project.load(directory / "vault.yaml"), fail_on_held=False).tasks)


def cosmos():
    started, *_ = as_the_dag_processor()
    from benchmarks.cosmos_dag import cosmos_dag

    return started, len(cosmos_dag(directory).tasks)


def dvflow_dagster():
    started = time.perf_counter()
    from dvflow import Project
    from dvflow.dagster import vault_definitions

    definitions = vault_definitions(Project.load(directory / "vault.yaml"))
    return started, len(definitions.resolve_asset_graph().materializable_asset_keys)


def dagster_dbt():
    started = time.perf_counter()
    import dagster as dg
    from dagster_dbt import DbtCliResource, dbt_assets

    @dbt_assets(manifest=directory / "dbt/target/manifest.json")
    def models(context, dbt: DbtCliResource):
        yield from dbt.cli(["run"], context=context).stream()

    dbt = DbtCliResource(directory / "dbt", dbt_executable=Path(sys.executable).with_name("dbt"))
    definitions = dg.Definitions([models], jobs=[dg.define_asset_job("load")], resources={"dbt": dbt})
    return started, len(definitions.resolve_asset_graph().materializable_asset_keys)


def idle_tasks():
    """Runs the DAG that $BENCH_DAG names. Its seconds are those that Airflow records for its tasks."""
    run = runpy.run_path(str(directory / "airflow/dags/idle.py"))["dag"].test()
    assert run.state == "success"
    durations = [task.duration for task in run.get_task_instances() if task.task_id != "warm_up"]
    return time.perf_counter() - sum(durations), len(durations)


started, size = globals()[name]()
print(json.dumps({"seconds": time.perf_counter() - started, "size": size}))
