"""The parts of a manifest that decide which rows and values are stored, and that an edit may change freely.

They are recorded only so that an older manifest can be recognised. Each is stored as its fingerprint and a fixed code.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from dvflow.model.dedup import Dedup
from dvflow.model.fingerprints import fingerprint
from dvflow.model.source import FileOrigin, Source, Thresholds
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.templates import directory_digest


def logic_of(model: SourceModel) -> dict[str, str]:
    source, templates = model.source, model.settings.templates
    parts = [*_settings(source), *_guards(source), ("templates", templates and directory_digest(Path(templates)))]
    return {fingerprint(code, facts): code for code, facts in parts}


def dedup_logic(entry: Dedup) -> dict[str, str]:
    """The table is left out, since a cutover renames it and an undo renames it back."""
    return {fingerprint(sorted(entry.key), entry.ranking): "dedup"}


def logic_words(code: str) -> str:
    kind, _, name = code.partition(":")
    words = {
        "check": f"the check {name}",
        "required": f"the column {name} as required",
        "pii": f"the column {name} as personal",
        "path": "paths from which columns are read",
        "rule": "a version of its rule",
        "templates": "a version of the project's templates",
        "thresholds": "a setting of 'hold_when'",
        "dedup": "a key and ranking",
    }
    return words.get(kind, f"a setting of '{kind}'")


def _settings(source: Source) -> Iterator[tuple[str, object]]:
    """These are recorded even at their default, since going back gives wrong values in either direction."""
    origin = source.origin
    if isinstance(origin, FileOrigin):
        read = origin.reading
        layout = [read.encoding, read.delimiter, read.quote, read.escape, read.header, read.sheet, read.records]
        spellings = [read.date_order, read.decimal_mark, sorted(read.null_values), read.first_year, read.epoch]
        yield "read", [*layout, *spellings]
        yield "parts", origin.has_parts
        yield "applied_timestamp", origin.dated_by
    if source.table:
        yield "table", source.table
        yield "complete_when", source.complete_when
    if source.rule:
        yield "rule", source.rule.fingerprint
    if source.family:
        yield "persistent_staging", [source.family.filter, source.family.detect_deletes]
    extracted = [column for column in source.columns if column.path or column.fallback]
    yield "path", {column.name: [column.path, column.fallback] for column in extracted}


def _guards(source: Source) -> Iterator[tuple[str, object]]:
    """These only keep rows, files or readers out, so a run may always put one back that was lifted for a while."""
    for check in source.checks:
        yield f"check:{check.code}", [check.kind, [column.name for column in check.columns], check.arguments]
    for column in source.columns:
        if not (column.optional or column.deprecated):
            yield f"required:{column.name}", None
        if column.pii:  # or an older worker's deploy would take its mask off
            yield f"pii:{column.name}", None
    if source.thresholds != Thresholds():
        yield "thresholds", None
    if source.review:
        yield "review", None
    if isinstance(source.origin, FileOrigin) and source.origin.marker:
        yield "marker", None
