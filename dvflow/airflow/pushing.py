"""Hands an upstream task's data to a pushed source."""

from __future__ import annotations

from typing import Any

from airflow.sdk import get_current_context

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import retry_only_if_transient
from dvflow.plan.window import Moment
from dvflow.project import Database, Project, workspace_of


def deliver(
    project: Project,
    source: str,
    data: Any,
    *,
    applied_timestamp: Moment | None = None,
    db: Database = None,
    conn_id: str | None = None,
    ddl: bool = True,
) -> dict[str, Any]:
    """Do what `Project.deliver` does, inside a task: under its run's id, and through a connection if there is one.

    Args:
        project: The vault that has the source.
        source: The name of a source that has `pushed: true`.
        data: A pandas or Polars frame, an Arrow table, or a list of dicts.
        applied_timestamp: When the data was true, as for `Project.deliver`.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        ddl: With False, nothing is created or altered, and a source that is not deployed fails.

    Returns:
        The fields of the landing unit's result, as a dict that the task may return to XCom.

    Raises:
        AirflowFailException: If the delivery is held or the arguments are wrong, which no retry would mend.
    """
    # Parsing a DAG delivers nothing, and so needs none of these.
    from dvflow.operations.announcing import start_following
    from dvflow.operations.pushing import push
    from dvflow.session import RunOptions

    options = RunOptions(run_id=get_current_context()["run_id"], ddl=ddl)
    workspace = workspace_of(project)
    with retry_only_if_transient(), workspace.session(Warehouse(db, conn_id).address(), options) as session:
        model = workspace.source_model(source)
        if model.source.is_pushed:  # Or the first landing task would take this data for what was there before Airflow.
            own_units = [unit for unit in project.units if unit.source == model.source.name]
            start_following(session, [unit for unit in own_units if unit.kind == "landing" or unit.is_only_a_view])
        return push(session, model, data, applied_timestamp).to_dict()
