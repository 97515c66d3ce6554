"""The columns that a source takes from inside a json column: those that it names, and those of an activity stream."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.resolve.columns import Columns
from dvflow.manifest.sections.sources import SourceSpec
from dvflow.model.business import MAX_ACTIVITY_ID
from dvflow.model.columns import JSON, TEXT, Column
from dvflow.model.source import Check


def add_event_columns(manifest: Manifest, source: SourceSpec, columns: Columns, report: Report) -> Iterator[Check]:
    """Yields the checks that trap a bad event."""
    for column in (column for column in columns.values() if column.path):
        _require_json(columns, column.path[0], columns.place(column.name), report)
    streams = [spec for file in manifest.files for spec in file.activity_streams if spec.source == source.name]
    for extra in streams[1:]:
        report.add(extra.at("source"), f"Source {quote(source.name)} already has an activity stream", "Keep one.")
    for spec in (spec for spec in streams[:1] if not spec.doubts("payload", "event_id", "event_code")):
        _require_json(columns, spec.payload, spec.at("payload"), report)

        def inside(path: str, payload: str = spec.payload) -> tuple[str, ...]:
            return (payload, *path.removeprefix("$.").split("."))

        whole = Column("dv_object", JSON, optional=True, path=(spec.payload,))
        code = Column("dv_event_code", TEXT, optional=True, path=inside(spec.event_code))
        id = Column("dv_event_id", TEXT, optional=True, path=inside(spec.event_id))
        for column in (whole, code, id):
            columns.admit(column.name, column, spec.at())
        yield Check("E_EVENT", "The event has no code", "not_null", (code,))
        yield Check("E_EVENT", "The event has no id", "not_null", (id,))
        yield Check(
            "E_EVENT",
            f"The event's id is longer than {MAX_ACTIVITY_ID} characters",
            "rule",
            (),
            (f"LENGTH(dv_event_id) <= {MAX_ACTIVITY_ID}",),
        )
        for one in (one for one in spec.activities if one.revenue):
            reason = f"The revenue of {one.name} is not a decimal(18,2)"
            yield Check("E_EVENT", reason, "revenue", (code, whole), (one.code, *inside(one.revenue or "")[1:]))
        keys = (
            hub
            for file in manifest.files
            for hub in file.hub_sources
            if (hub.hub, hub.source) == (spec.entity, source.name)
        )
        for key in (
            columns.get(hub.bk_column[0]) for hub in keys if spec.anonymous_id and hub.bk_column and not hub.role
        ):
            if key and key.type == TEXT:
                columns.replace(key.name, replace(key, fallback=inside(spec.anonymous_id or "")))
            elif key:
                report.add(
                    spec.at("anonymous_id"),
                    f"An anonymous id cannot stand in for the {key.type} {key.name}",
                    "Make it text.",
                )


def _require_json(columns: Columns, name: str, place: Place, report: Report) -> None:
    found = columns.get(name)
    if found is None or found.type != JSON or found.path or found.pii:
        known = [column.name for column in columns.values() if column.type == JSON]
        report.add(place, f"{quote(name)} is not a delivered json column without pii", did_you_mean(name, known))
