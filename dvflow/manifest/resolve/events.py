"""The columns that a source takes from inside a json column: those that it names, and those of an activity stream."""

from __future__ import annotations

from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.resolve.columns import Columns
from dvflow.manifest.sections.business import ActivityStreamSpec
from dvflow.manifest.sections.sources import SourceSpec
from dvflow.manifest.values import parse_path
from dvflow.model.business import MAX_ACTIVITY_ID
from dvflow.model.columns import JSON, TEXT, Column
from dvflow.model.source import Check


def check_path_columns(columns: Columns, report: Report) -> None:
    """Report each column whose `path` does not start at a json column that it may be taken from."""
    for column in columns.values():
        if column.path:
            _require_json(columns, column.path[0], columns.place(column.name), report)


def add_event_columns(manifest: Manifest, source: SourceSpec, columns: Columns, report: Report) -> list[Check]:
    """Add the columns that the source's activity stream needs, if it has one. Return the checks of its events."""
    streams = [spec for file in manifest.files for spec in file.activity_streams if spec.source == source.name]
    if not streams:
        return []
    stream, *extras = streams
    for extra in extras:
        report.add(extra.at("source"), f"Source {quote(source.name)} already has an activity stream", "Keep one.")
    if stream.has_mistake_in("payload", "event_id", "event_code"):
        return []
    _require_json(columns, stream.payload, stream.at("payload"), report)
    event = Column("dv_object", JSON, optional=True, path=(stream.payload,))
    code = Column("dv_event_code", TEXT, optional=True, path=(stream.payload, *parse_path(stream.event_code)))
    event_id = Column("dv_event_id", TEXT, optional=True, path=(stream.payload, *parse_path(stream.event_id)))
    for column in (event, code, event_id):
        columns.admit(column.name, column, stream.at())
    _fall_back_on_anonymous_id(manifest, stream, columns, report)
    too_long = f"The event's id is longer than {MAX_ACTIVITY_ID} characters"
    checks = [
        Check("E_EVENT", "The event has no code", "not_null", (code,)),
        Check("E_EVENT", "The event has no id", "not_null", (event_id,)),
        Check("E_EVENT", too_long, "rule", arguments=(f"LENGTH(dv_event_id) <= {MAX_ACTIVITY_ID}",)),
    ]
    for activity in stream.activities:
        if activity.revenue:
            reason = f"The revenue of {activity.name} is not a decimal(18,2)"
            arguments = (activity.code, *parse_path(activity.revenue))
            checks.append(Check("E_EVENT", reason, "revenue", (code, event), arguments))
    return checks


def _fall_back_on_anonymous_id(
    manifest: Manifest, stream: ActivityStreamSpec, columns: Columns, report: Report
) -> None:
    """Let the event's anonymous id stand in for the entity's key in a row that has none."""
    if not stream.anonymous_id:
        return
    fallback = (stream.payload, *parse_path(stream.anonymous_id))
    hub_sources = [spec for file in manifest.files for spec in file.hub_sources]
    for spec in hub_sources:
        if spec.hub != stream.entity or spec.source != stream.source or spec.role or not spec.bk_column:
            continue
        key = columns.get(spec.bk_column[0])
        if key and key.type == TEXT:
            columns.replace(key.name, replace(key, fallback=fallback))
        elif key:
            message = f"An anonymous id cannot stand in for the {key.type} {key.name}"
            report.add(stream.at("anonymous_id"), message, "Make it text.")


def _require_json(columns: Columns, name: str, place: Place, report: Report) -> None:
    column = columns.get(name)
    if column is None or column.type != JSON or column.path or column.pii or column.unchanged_marker:
        known = [other.name for other in columns.values() if other.type == JSON]
        message = f"{quote(name)} is not a delivered json column without pii or a marker"
        report.add(place, message, did_you_mean(name, known))
