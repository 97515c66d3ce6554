"""A project's units as a DAG, or as a group in one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseNotifier, Param, TaskGroup

from dvflow.airflow.assets import arrival_asset
from dvflow.airflow.context import PARAMS, SWITCHES, channel_names, former_channel_names
from dvflow.airflow.storage import StorageConnections
from dvflow.airflow.tasks import Granularity, OperatorArgs, TaskBuilder
from dvflow.errors import UsageError
from dvflow.plan.selection import Selectors
from dvflow.project import Database, Project


class VaultDag(DAG):
    """A DAG that loads a project. Making it opens no connection.

    Args:
        dag_id: The DAG's id.
        project: The vault to load.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`. It is looked up when a task runs.
        select: The units to run, as for `Project.plan`.
        exclude: The units to leave out.
        granularity: A task for each "unit", for each "source", or one for the whole "vault".
        operator_args: Arguments for tasks, such as a pool, retries or callbacks. Its keys are "all", "sensor" and, at
            unit granularity, the kinds of unit: `{"hub": {"pool": "small"}}`.
        notifiers: Airflow notifiers, which are given each alert as `{{ alert }}`.
        sensors: With False, no sensor tasks are added.
        fail_on_held: With False, the task that fails the run while a delivery is held is left out.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
        jobs: How many units a task may run at once. DuckDB and Databricks run one at a time.
        storage_conn_id: The Airflow connection with the credentials for remote files, or one for each source's name.
        watch: Run whenever a source has new data, instead of on a schedule.
        watch_seconds: How often each source is asked for new data.
        **dag_kwargs: The arguments of Airflow's `DAG`, such as `schedule`. `catchup` defaults to False, `tags` to
            `{"dvflow"}`, and with `watch`, `max_active_runs` to 1.

    Raises:
        DvflowError: If a selector, the granularity or a key of `operator_args` is wrong, or if both `db` and `conn_id`
            are given. With `watch`, also if there is a `schedule`, no source is selected, or `db` holds a password.
    """

    def __init__(
        self,
        dag_id: str,
        *,
        project: Project,
        db: Database = None,
        conn_id: str | None = None,
        select: Selectors = None,
        exclude: Selectors = None,
        granularity: Granularity = "unit",
        operator_args: OperatorArgs | None = None,
        notifiers: Sequence[BaseNotifier] = (),
        sensors: bool = True,
        fail_on_held: bool = True,
        ddl: bool = True,
        jobs: int = 1,
        storage_conn_id: StorageConnections = None,
        watch: bool = False,
        watch_seconds: float = 60,
        **dag_kwargs: Any,
    ) -> None:
        builder = TaskBuilder(
            project=project,
            db=db,
            conn_id=conn_id,
            select=select,
            exclude=exclude,
            granularity=granularity,
            operator_args=operator_args or {},
            notifiers=notifiers,
            sensors=sensors,
            fail_on_held=fail_on_held,
            ddl=ddl,
            jobs=jobs,
            storage_conn_id=storage_conn_id,
        )
        if watch:
            if dag_kwargs.get("schedule"):
                raise UsageError(
                    "Both watch= and schedule= are given", "Keep one, or make a DAG for each: they may overlap."
                )
            dag_kwargs["schedule"] = _any_arrival(dag_id, builder, watch_seconds)
            dag_kwargs.setdefault("max_active_runs", 1)
        dag_kwargs.setdefault("catchup", False)
        dag_kwargs.setdefault("tags", {"dvflow"})
        super().__init__(dag_id, **dag_kwargs)
        with self:
            builder.build(self.task_group)
        # The params come last, since each task takes a deep copy of those that its DAG has by then.
        for name, description in PARAMS.items():
            if name not in self.params:
                self.params[name] = Param(None, type=["null", "string"], description=description)
        for name, description in SWITCHES.items():
            if name not in self.params:
                self.params[name] = Param(False, type="boolean", description=description)


class VaultTaskGroup(TaskGroup):
    """The tasks that load a project, inside a DAG of your own.

    A task after the group still runs when an idle source was skipped. It does not run when a task of the group
    failed, or when the whole group was skipped.

    Args:
        group_id: The group's id. It defaults to the project's name.
        project: The vault to load.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`. It is looked up when a task runs.
        select: The units to run, as for `Project.plan`.
        exclude: The units to leave out.
        granularity: A task for each "unit", for each "source", or one for the whole "vault".
        operator_args: Arguments for tasks, such as a pool, retries or callbacks. Its keys are "all", "sensor" and, at
            unit granularity, the kinds of unit: `{"hub": {"pool": "small"}}`.
        notifiers: Airflow notifiers, which are given each alert as `{{ alert }}`.
        sensors: With False, no sensor tasks are added.
        fail_on_held: With False, the task that fails the run while a delivery is held is left out.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
        jobs: How many units a task may run at once. DuckDB and Databricks run one at a time.
        storage_conn_id: The Airflow connection with the credentials for remote files, or one for each source's name.
        **group_kwargs: The arguments of Airflow's `TaskGroup`, such as `default_args`.

    Raises:
        DvflowError: If a selector, the granularity or a key of `operator_args` is wrong, or if both `db` and `conn_id`
            are given.
    """

    def __init__(
        self,
        group_id: str = "",
        *,
        project: Project,
        db: Database = None,
        conn_id: str | None = None,
        select: Selectors = None,
        exclude: Selectors = None,
        granularity: Granularity = "unit",
        operator_args: OperatorArgs | None = None,
        notifiers: Sequence[BaseNotifier] = (),
        sensors: bool = True,
        fail_on_held: bool = True,
        ddl: bool = True,
        jobs: int = 1,
        storage_conn_id: StorageConnections = None,
        **group_kwargs: Any,
    ) -> None:
        builder = TaskBuilder(
            project=project,
            db=db,
            conn_id=conn_id,
            select=select,
            exclude=exclude,
            granularity=granularity,
            operator_args=operator_args or {},
            notifiers=notifiers,
            sensors=sensors,
            fail_on_held=fail_on_held,
            ddl=ddl,
            jobs=jobs,
            storage_conn_id=storage_conn_id,
        )
        super().__init__(group_id=group_id or project.name, **group_kwargs)
        with self:
            builder.build(self)
            roots = list(self.get_roots())
            leaves = list(self.get_leaves())
            # What follows a group waits for its leaves, and "done" becomes the only one. Through "start" it is skipped
            # with the whole group, while "loaded" keeps one idle source from skipping it.
            start = EmptyOperator(task_id="start")
            loaded = EmptyOperator(task_id="loaded", trigger_rule="none_failed")
            start.set_downstream(roots)
            loaded.set_upstream(leaves)
            EmptyOperator(task_id="done").set_upstream([start, loaded])


def _any_arrival(dag_id: str, builder: TaskBuilder, poll_seconds: float) -> Any:
    """Return the asset condition that is met when any of the selected sources has work."""
    sources = [unit.source for unit in builder.units if unit.kind == "landing"]
    if not sources:
        raise UsageError("The selection has no source to watch", "Select a landing unit.")
    trigger_kwargs = {
        "poll_seconds": poll_seconds,
        "select": builder.select,
        "exclude": builder.exclude,
        "channels": channel_names(builder.notifiers),
        "former_channels": former_channel_names(builder.notifiers),
    }
    # DAGs that set none of these watch for the same thing, and may share their watchers.
    connections = (builder.db, builder.conn_id, builder.storage_conn_id)
    owner = dag_id if any((*connections, builder.select, builder.exclude, builder.notifiers)) else None
    assets = [arrival_asset(builder.project, source, builder.warehouse, owner, **trigger_kwargs) for source in sources]
    return reduce(or_, assets)
