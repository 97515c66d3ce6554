"""Lets the tests that were written for today's Airflow run on Airflow 3.1, in `make test-lowest`."""

from contextlib import contextmanager
from importlib.metadata import version
from unittest import mock

import pytest

needs_rescheduling = pytest.mark.skipif(
    version("apache-airflow") == "3.1.0", reason="Its dag.test() fails on the second look of any rescheduled sensor"
)
needs_retry_after_a_kill = pytest.mark.skipif(
    version("apache-airflow") == "3.1.0", reason="It does not retry a task whose process was killed"
)


@contextmanager
def dags_stored_before_a_test_run():
    """In Airflow 3.1, `dag.test()` refuses a DAG that is not in the database. Later releases store it themselves."""
    if not version("apache-airflow").startswith("3.1."):
        yield
        return
    from airflow.dag_processing.bundles.manager import DagBundlesManager
    from airflow.models.dagbag import DagBag, sync_bag_to_db
    from airflow.sdk import DAG

    test = DAG.test

    def store_and_test(dag, *args, **kwargs):
        bundles = DagBundlesManager()
        bundles.sync_bundles_to_db()
        for bundle in bundles.get_all_dag_bundles():
            sync_bag_to_db(DagBag(bundle.path), bundle.name, bundle.version)
        return test(dag, *args, **kwargs)

    with mock.patch.object(DAG, "test", store_and_test):
        yield
