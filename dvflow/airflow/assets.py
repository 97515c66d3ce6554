"""Airflow's assets for a vault's tables, and for the arrival of new data."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetWatcher

from dvflow.airflow.connections import Warehouse
from dvflow.errors import UsageError, did_you_mean
from dvflow.project import Project


def table_asset(project: Project, table: str) -> Asset:
    """The asset that is updated with `schema.table`, for other DAGs to be scheduled on."""
    targets = {unit.target for unit in project.units}
    if table not in targets:
        raise UsageError(f"The vault has no table {table}", did_you_mean(table, targets))
    return asset_of(project, table)


def asset_of(project: Project, table: str) -> Asset:
    """It names no connection, so it is the same in every environment and at every granularity."""
    return Asset(
        name=f"{project.name}.{table}", uri=f"dvflow://{project.name.lower()}/{quote(table.replace('.', '/'))}"
    )


def arrival_asset(project: Project, source: str, warehouse: Warehouse, **watching: Any) -> Asset:
    from dvflow.airflow.triggers import ArrivalTrigger

    if (where := warehouse.for_trigger()) is None:
        raise UsageError("A watcher's arguments are stored with the DAG, and db= holds a password", "Use conn_id=.")
    trigger = ArrivalTrigger(manifest=str(project.path), source=source, **watching, **where)
    name = f"{project.name}.arrivals.{source}"
    return Asset(
        name=name,
        uri=f"dvflow://{project.name.lower()}/arrivals/{source}",
        watchers=[AssetWatcher(name=name, trigger=trigger)],
    )
