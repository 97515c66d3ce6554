"""Turns the state of an asset into Dagster's events."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import dagster as dg

from dvflow.dagster.changes import AssetState
from dvflow.dagster.history import VERSION_TAG
from dvflow.dagster.loaded_partitions import BOOKMARK
from dvflow.dagster.loading import Load
from dvflow.session import Session

Event = dg.MaterializeResult[Any] | dg.AssetMaterialization | dg.AssetCheckResult
_COUNTS = ("rows_read", "rows_inserted", "rows_trapped", "rows_filtered")
# A view loads nothing itself, but a user's code may read these from every event of the step.
_NO_ROWS = dict.fromkeys(_COUNTS, 0)
# Dagster records no materialization for an output with this entry. It has no documented way to yield one without.
# Should the entry lose its meaning, the asset would be materialized with an unchanged data version.
_OUTPUT_ONLY = {"__source_asset_observation__": True}


def load_metadata(session: Session, state: AssetState, load: Load) -> dict[str, Any]:
    """Describe what the step's units did to the asset."""
    units = state.table.units
    if state.relation != units[0].relation:
        return dict(_NO_ROWS)
    results = [load.results[unit.id] for unit in units if unit.id in load.results]
    metadata: dict[str, Any] = {name: sum(getattr(result, name) for result in results) for name in _COUNTS}
    if sql := ";\n\n".join(result.sql for result in results if result.sql):
        fence = "`" * (sql.count("`") + 3)  # longer than any run of backticks in the SQL
        metadata["sql"] = dg.MetadataValue.md(f"{fence}sql\n{sql}\n{fence}")
    if metadata["rows_inserted"]:
        relation = session.dialect.relation(state.relation)
        metadata["dagster/row_count"] = int(session.engine.value(f"SELECT COUNT(*) FROM {relation}"))
    return metadata


def asset_events(
    state: AssetState, metadata: dict[str, Any], output_partitions: set[Any], *, is_needed: bool
) -> Iterator[Event]:
    """Yield the asset's materializations, and its output if a later step needs that.

    An output materializes exactly the `output_partitions`, which are empty if the asset is not selected. All other
    partitions are reported one by one. The last event has the `metadata` and the bookmark.
    """
    if state.loaded.bookmark:
        metadata = metadata | {BOOKMARK: dg.MetadataValue.json(state.loaded.bookmark)}
    has_output = bool(output_partitions) and output_partitions <= state.to_report
    singles = sorted(state.to_report - output_partitions if has_output else state.to_report)
    for partition in singles:
        is_last = not has_output and partition == singles[-1]
        yield dg.AssetMaterialization(
            state.key,
            metadata=metadata if is_last else _NO_ROWS,
            partition=partition,
            tags={VERSION_TAG: state.version},
        )
    if has_output:
        yield dg.MaterializeResult(asset_key=state.key, metadata=metadata, data_version=dg.DataVersion(state.version))
    elif is_needed:
        yield dg.MaterializeResult(asset_key=state.key, metadata=_OUTPUT_ONLY)
