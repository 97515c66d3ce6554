"""What a run of a DAG has left."""

import asyncio
import contextlib
from unittest import mock


def states(run):
    return {task.task_id: str(getattr(task.state, "value", task.state)) for task in run.get_task_instances()}


def events(run):
    """The tables whose assets the run has updated, each as often as it did."""
    from airflow.models.asset import AssetEvent
    from airflow.utils.session import create_session

    with create_session() as session:
        found = session.query(AssetEvent).filter_by(source_dag_id=run.dag_id, source_run_id=run.run_id)
        return sorted(event.asset.name.partition(".")[2] for event in found)


def watcher_of(lab, **arguments):
    from dvflow.airflow import VaultDag

    dag = VaultDag("watching", **{"project": lab.project, "db": lab.db, "watch": True, **arguments})
    return dag.timetable.asset_condition.watchers[0].trigger


def first_event(trigger):
    """Return the payload that the trigger's first poll fires with, or None."""

    async def poll():
        with contextlib.suppress(TimeoutError):
            return (await asyncio.wait_for(anext(trigger.run()), 30)).payload

    # A trigger with nothing to say goes to sleep. Servers in other threads need the real asyncio.sleep.
    with mock.patch("dvflow.airflow.triggers.asyncio", sleep=mock.Mock(side_effect=TimeoutError)):
        return asyncio.run(poll())
