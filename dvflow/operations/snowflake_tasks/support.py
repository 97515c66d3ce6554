"""Which sources a task can serve."""

from __future__ import annotations

from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders

TRIGGERED = "triggered"


def why_no_tasks(model: SourceModel, schedule: str, *, is_connected: bool) -> str | None:
    """A sentence that says why the source gets no tasks, or None if it gets them."""
    source = model.source
    unsupported = {
        "'retired'": source.is_retired,
        "'pushed'": source.is_pushed,
        "'files'": not source.table,
        "a dedup view for its table": source.dedup,
        "'persistent_staging', whose procedures are written apart": source.family,
        "'complete_when'": source.complete_when,
        "'landing: upsert'": source.is_upserted,
        "'cursor'": source.cursor,
        "'applied_timestamp: read'": source.table and not source.applied_column,
        "an 'unchanged_marker'": source.marked_columns,
        "'hold_when'": any(limit is not None for limit in vars(source.thresholds).values()),
        "'review', which must wait for other sources": source.review,
        "a tokenised column": any(column.protection == "token" for column in source.columns),
        "'retention'": model.settings.retention.landing is not None,
        "an 'ingest' without 'method: pipe'": source.ingest and source.ingest.method != "pipe",
    }
    if feature := next((feature for feature, is_used in unsupported.items() if is_used), None):
        return f"Source '{source.name}' has {feature}, which a task cannot serve."
    if schedule == TRIGGERED and not source.is_kappa:
        return f"No stream can trigger source '{source.name}', so --tasks needs a schedule, such as '15 MINUTES'."
    if not is_connected and any(model.settings.named(unit.entity.table) for unit in loaders(model)):
        return f"Source '{source.name}' fills one of 'tables', whose columns only --db can tell."
    return None
