"""Airflow's assets for a vault's tables, and for the arrival of new data."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetWatcher

from dvflow.airflow.connections import Warehouse
from dvflow.errors import UsageError, did_you_mean
from dvflow.plan.lineage import updated_by
from dvflow.project import Project


def table_asset(project: Project, table: str) -> Asset:
    """Return the asset that is updated whenever a table has changed, so that other DAGs can be scheduled on it.

    Args:
        project: The vault that has the table.
        table: The table, as `schema.table`. This is the `target` of a unit, or a view that people read, such as
            `vault.vc_sat_profile` or `errors.err_customers`.

    Returns:
        The same `Asset` that the table's tasks have as their outlet.

    Raises:
        DvflowError: If no unit updates that table or view.
    """
    targets = {str(relation) for relation in updated_by(project.units)}
    if table not in targets:
        raise UsageError(f"The vault has no table or view {table}", did_you_mean(table, targets))
    return asset_of(project, table)


def asset_of(project: Project, table: str) -> Asset:
    """Make a table's asset. It names no connection, so it is the same in every environment and at every granularity."""
    path = quote(table.replace(".", "/"))
    return Asset(name=f"{project.name}.{table}", uri=f"dvflow://{project.name.lower()}/{path}")


def arrival_asset(
    project: Project, source: str, warehouse: Warehouse, dag_id: str | None, **trigger_kwargs: Any
) -> Asset:
    """Make the asset that a watcher updates whenever the source has work for a run.

    Airflow keeps one set of watchers for an asset, so with `dag_id` it is that DAG's own.
    """
    from dvflow.airflow.packing import pack
    from dvflow.airflow.triggers import ArrivalTrigger

    connections = warehouse.for_trigger(source)
    if connections is None:
        raise UsageError("A watcher's arguments are stored with the DAG, and db= holds a password", "Use conn_id=.")
    trigger = ArrivalTrigger(
        manifest=str(project.path), packed=pack(project), source=source, **trigger_kwargs, **connections
    )
    path = ["arrivals", source, dag_id] if dag_id else ["arrivals", source]
    name = ".".join([project.name, *path])
    uri = f"dvflow://{project.name.lower()}/{quote('/'.join(path))}"
    return Asset(name=name, uri=uri, watchers=[AssetWatcher(name=name, trigger=trigger)])
