"""Reconciliation as a task."""

import pytest

from tests.support.airflow_runs import states
from tests.support.lab import CUSTOMERS

pytestmark = pytest.mark.xdist_group("airflow")

DAG = """
with DAG(dag_id, default_args=dict(project=project, db=db, retries=1, retry_delay=timedelta())) as dag:
    VaultCheckOperator(task_id="all")
    VaultCheckOperator(task_id="landing", select="kind:landing")
"""


def test_a_finding_fails_the_task_that_checks_its_table_without_a_retry(load_dag, duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run()
    duck.sql("DELETE FROM vault.hub_customer")
    run = load_dag(duck, DAG).test()
    assert states(run) == {"all": "failed", "landing": "success"}
    task = run.get_task_instance("all")
    findings = task.xcom_pull(task_ids="all", key="findings")
    assert task.try_number == 1
    assert findings == [vars(finding) for finding in duck.project.check(duck.db)] != []
