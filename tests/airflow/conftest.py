import itertools
import os
import runpy
import shutil
from pathlib import Path

import pytest

from tests.support.airflow_3_1 import dags_stored_before_a_test_run

HEAD = """
from datetime import timedelta
from airflow.sdk import DAG, BaseNotifier, task
from dvflow import Project
from dvflow.airflow import *
project, db, dag_id = Project.load({path!r}), {db!r}, {dag_id!r}
"""
_numbers = itertools.count()


@pytest.fixture(scope="session")
def dags():
    from airflow.utils.db import upgradedb

    upgradedb()
    folder = Path(os.environ["AIRFLOW_HOME"], "dags")
    folder.mkdir(exist_ok=True)
    with dags_stored_before_a_test_run():
        yield folder


@pytest.fixture
def load_dag(dags):
    def load(lab, source):
        # Python would take the last DAG's bytecode for this one's, if both have the same size and second.
        shutil.rmtree(dags / "__pycache__", ignore_errors=True)
        (path := dags / "under_test.py").write_text(
            HEAD.format(path=str(lab.path), db=lab.db, dag_id=f"d{next(_numbers)}") + source
        )
        return runpy.run_path(str(path))["dag"]

    return load
