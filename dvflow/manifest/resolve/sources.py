"""Badges and sources."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dvflow.manifest.conditions import condition_mistake
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.changes import with_change_keys
from dvflow.manifest.resolve.checks import resolve_checks
from dvflow.manifest.resolve.columns import Columns
from dvflow.manifest.resolve.events import add_event_columns, check_path_columns
from dvflow.manifest.resolve.family import resolve_family
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.settings import default_database, given, parse_relation
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.sources import FromColumnSpec, SourceSpec
from dvflow.model.columns import Column
from dvflow.model.dedup import Dedup
from dvflow.model.source import (
    Badge,
    Cursor,
    FileOrigin,
    Ingest,
    PushedOrigin,
    Reading,
    Review,
    Source,
    TableOrigin,
    Thresholds,
)


@dataclass(frozen=True)
class DeclaredSource:
    """A source, with the spec and the column registry that later steps need to check references to it."""

    source: Source
    columns: Columns
    spec: SourceSpec


Sources = Registry[DeclaredSource]


def resolve_sources(manifest: Manifest, dedups: tuple[Dedup, ...], report: Report) -> Sources:
    badges = _badges(manifest, report)
    sources = Sources("source", report, manifest.is_partial("sources"))
    specs = [spec for file in manifest.files for spec in file.sources]
    for spec in specs:
        columns = Columns(spec, report)
        check_path_columns(columns, report)
        event_checks = add_event_columns(manifest, spec, columns, report)
        source = Source(
            name=spec.name,
            badge=badges.referred_to(spec, "badge") or Badge(spec.badge),
            origin=_origin(spec, manifest, dedups, report),
            columns=columns.values(),
            delivery=spec.delivery,
            applied_column=_applied_column(spec, columns, report),
            order_by=_order_by(spec, columns, report),
            checks=(*event_checks, *resolve_checks(spec, columns, report)),
            description=spec.description,
            labels=labels_of(spec),
            is_retired=spec.retired,
            timezone=spec.timezone or "UTC",
            thresholds=_thresholds(spec, report),
            family=resolve_family(spec, columns, report),
            expect_every=spec.expect_every,
            record_source_column=_record_source(spec, columns, report),
            review=Review(spec.review.hubs, spec.review.alert_above) if spec.review else None,
        )
        source = with_change_keys(source, spec, columns, report)
        if namesake := sources.get(spec.name):
            # The clash is reported below. A reference may mean either source, so it may name the columns of both.
            for column in source.columns:
                namesake.columns.admit(column.name, column, columns.place(column.name))
        sources.declare(spec.name, DeclaredSource(source, columns, spec), spec.at("name"))
    return sources


def _badges(manifest: Manifest, report: Report) -> Registry[Badge]:
    badges = Registry[Badge]("badge", report, manifest.is_partial("badges"))
    specs = [spec for file in manifest.files for spec in file.badges]
    for spec in specs:
        badge = Badge(spec.badge, spec.description, spec.bkcc_value, spec.tenant_id_value)
        badges.declare(spec.badge, badge, spec.at("badge"))
    return badges


def _origin(
    spec: SourceSpec, manifest: Manifest, dedups: tuple[Dedup, ...], report: Report
) -> FileOrigin | TableOrigin:
    if spec.pushed:
        _check_pushed_keys(spec, report)
        return PushedOrigin(reading=Reading(**given(spec.read)))
    if spec.lacks("applied_timestamp") and spec.lacks("pushed"):
        remedy = f"Add it. {SourceSpec.model_fields['applied_timestamp'].description}"
        report.add(spec.at(), "Missing key 'applied_timestamp' in a source", remedy)
    if spec.files and spec.table:
        report.add(spec.at("table"), "A source cannot have both 'files' and 'table'", "Remove one of them.")
    elif spec.lacks("files") and spec.lacks("table") and spec.lacks("pushed"):
        remedy = "Add files: data/*.csv, or table: schema.table. If a program hands over its data, add pushed: true."
        report.add(spec.at(), "A source needs 'files' or 'table'", remedy)
    elif spec.table:
        _check_table_keys(spec, report)
        database = default_database(manifest)
        table = parse_relation(spec.table, database)
        ingest = _ingest(spec, database, report)
        cursor = Cursor(spec.cursor.column, spec.cursor.lookback) if spec.cursor else None
        if entry := _dedup_with_view(spec.table, dedups):
            _check_dedup_source(spec, entry, report)
            # A row leaves a dedup view when a better one comes, so the view is not appended to.
            landing: Literal["overwrite", "upsert"] = "upsert" if spec.landing == "upsert" else "overwrite"
            return TableOrigin(table, landing, dedup=entry.name, cursor=cursor)
        return TableOrigin(table, spec.landing, spec.mode, spec.complete_when, ingest, cursor=cursor)
    elif spec.files:
        _refuse_table_keys(spec, report)
        _check_delimiter(spec, report)
        return FileOrigin(
            pattern=_from_root(spec.files, spec.at().directory, manifest.root.directory),
            reading=Reading(**given(spec.read)),
            marker=spec.marker,
            settle=spec.settle,
            has_parts=spec.parts,
            dated_by="modified" if spec.applied_timestamp == "modified" else "filename",
        )
    return FileOrigin("")  # a placeholder, since a mistake has been reported


def _dedup_with_view(table: str, dedups: tuple[Dedup, ...]) -> Dedup | None:
    schema_and_name = table.casefold().split(".")[-2:]
    return next((entry for entry in dedups if str(entry.view).casefold().split(".") == schema_and_name), None)


def _check_dedup_source(spec: SourceSpec, entry: Dedup, report: Report) -> None:
    says_append_only = spec.gives("landing") and spec.landing == "append_only"
    if says_append_only or spec.mode == "kappa" or spec.ingest or spec.complete_when:
        message = f"{entry.view} is a dedup view, whose rows are replaced and not appended"
        report.add(spec.at("table"), message, "Leave out 'mode', 'landing', 'ingest' and 'complete_when'.")
    if not entry.has_view:
        remedy = "Give the dedup entry another name than its table's, and read that view."
        report.add(spec.at("table"), f"{entry.view} still holds its flagged duplicates", remedy)


def _from_root(pattern: str, directory: Path, root: Path) -> str:
    """Rewrite a pattern that is relative to an included file's `directory` so that it starts at the vault's `root`."""
    if "://" in pattern:
        return pattern
    if Path(pattern).is_absolute():
        return Path(os.path.normpath(pattern)).as_posix()
    prefix = glob.escape(os.path.relpath(directory, root))
    return Path(os.path.normpath(Path(prefix, pattern))).as_posix()


def _refuse_table_keys(spec: SourceSpec, report: Report) -> None:
    reasons = {
        "mode": "files already load once each",
        "landing": "each file is a delivery, and all are kept",
        "complete_when": "a file is complete as it stands",
        "ingest": "dvflow uploads these files itself",
        "cursor": "files already load once each",
    }
    for key, reason in reasons.items():
        # Spelling out a default says nothing untrue of files.
        if getattr(spec, key) != SourceSpec.model_fields[key].default and not spec.has_mistake_in(key):
            shown = key if key in ("complete_when", "ingest", "cursor") else f"{key}: {getattr(spec, key)}"
            report.add(spec.at(key), f"'{shown}' is only for a table source", f"Remove it: {reason}.")
    if spec.applied_timestamp == "read":
        message = "'applied_timestamp: read' is only for a table source"
        report.add(spec.at("applied_timestamp"), message, "Write filename, modified or {column: NAME}.")


def _check_delimiter(spec: SourceSpec, report: Report) -> None:
    for key in ("quote", "escape"):
        if spec.read and spec.read.delimiter and getattr(spec.read, key) == spec.read.delimiter:
            message = f"{quote(spec.read.delimiter)} cannot be both the delimiter and '{key}'"
            report.add(spec.read.at(key), message, "Correct one of them.")


def _check_pushed_keys(spec: SourceSpec, report: Report) -> None:
    for key in ("files", "table"):
        if getattr(spec, key):
            report.add(spec.at(key), f"A source cannot have both 'pushed' and '{key}'", "Remove one of them.")
    for key in ("mode", "landing", "complete_when", "ingest", "cursor", "parts", "marker", "settle"):
        if getattr(spec, key) != SourceSpec.model_fields[key].default and not spec.has_mistake_in(key):
            remedy = "Remove it: each call of deliver is one whole delivery."
            report.add(spec.at(key), f"'{key}' is not for a pushed source", remedy)
    for key in ("encoding", "delimiter", "quote", "escape", "header", "sheet", "records"):
        if spec.read and spec.read.gives(key):
            report.add(spec.read.at(key), f"'{key}' is only for a source of files", "Remove it.")
    if spec.applied_timestamp in ("filename", "modified"):
        message = "A pushed source has no file to take the applied timestamp from"
        remedy = "Remove it and give the time to deliver, or write applied_timestamp: {column: NAME}."
        report.add(spec.at("applied_timestamp"), message, remedy)


def _check_table_keys(spec: SourceSpec, report: Report) -> None:
    if spec.mode == "kappa" and spec.landing != "append_only":
        report.add(
            spec.at("mode"),
            f"'mode: kappa' cannot read a table with 'landing: {spec.landing}', whose rows do not last",
            "Use mode: batch, or fill the table by appending and use landing: append_only.",
        )
    for key in ("read", "parts", "marker", "settle"):
        if spec.gives(key):
            report.add(spec.at(key), f"'{key}' is only for a source of files", "Remove it.")
    if spec.complete_when and (mistake := condition_mistake(spec.complete_when, spec.columns, is_aggregate=True)):
        report.add(spec.at("complete_when"), mistake.message, mistake.suggestion)
    if spec.applied_timestamp in ("filename", "modified"):
        message = "A table has no file to take the applied timestamp from"
        report.add(spec.at("applied_timestamp"), message, "Write applied_timestamp: {column: NAME}, or read.")
    appends_snapshots = spec.delivery == "full" and spec.landing == "append_only"
    if appends_snapshots and spec.applied_timestamp == "read" and not spec.has_mistake_in("landing"):
        message = "The rows that one read of an appended table finds are no whole snapshot"
        remedy = "Say how the table is filled, with landing: upsert or overwrite, or take the time from a column."
        report.add(spec.at("applied_timestamp"), message, remedy)
    if spec.cursor and spec.landing == "overwrite":
        message = "An overwritten table is read whole, so it cannot have a 'cursor'"
        report.add(spec.at("cursor"), message, "Remove it, or use landing: upsert.")
    if spec.complete_when and not appends_snapshots and not spec.has_mistake_in("delivery", "landing"):
        message = "'complete_when' is for snapshots that are appended to a table"
        report.add(spec.at("complete_when"), message, "Use delivery: full and landing: append_only, or remove it.")


def _applied_column(spec: SourceSpec, columns: Columns, report: Report) -> Column | None:
    applied = spec.applied_timestamp
    if not isinstance(applied, FromColumnSpec):
        return None
    column = columns.referred_to(applied, "column")
    if column and column.type.name not in ("date", "timestamp"):
        message = f"The applied timestamp cannot come from the {column.type} column {quote(column.name)}"
        report.add(applied.at("column"), message, "Declare it as date or timestamp, or use another column.")
    return column


def _order_by(spec: SourceSpec, columns: Columns, report: Report) -> tuple[Column, ...]:
    order_by = columns.listed(spec, "order_by")
    for column in order_by:
        if column.type.name == "json":
            message = f"The json column {quote(column.name)} has no order"
            report.add(spec.at("order_by"), message, "Use a number, a timestamp or text.")
    return order_by


def _record_source(spec: SourceSpec, columns: Columns, report: Report) -> Column | None:
    column = columns.referred_to(spec.record_source, "column") if spec.record_source else None
    if column and (column.type.name != "text" or column.pii):
        report.add(spec.at("record_source"), f"{quote(column.name)} cannot be a record source", "Use plain text.")
    return column


def _thresholds(spec: SourceSpec, report: Report) -> Thresholds:
    limits = Thresholds(**given(spec.hold_when))
    if limits.lost_keys_share is None or spec.has_mistake_in("delivery", "files", "landing"):
        return limits
    arrives_whole = spec.delivery == "full" and (spec.files or spec.pushed or spec.landing != "append_only")
    if not arrives_whole:
        message = "'lost_keys_share' is for full deliveries that arrive whole"
        report.add(spec.at("hold_when"), message, "Use it with delivery: full, but not on an appended table.")
    return limits


def _ingest(spec: SourceSpec, database: str | None, report: Report) -> Ingest | None:
    if (ingest := spec.ingest) is None:
        return None
    if ingest.method == "external_table" and spec.mode == "kappa":
        message = "An external table cannot carry an append-only stream"
        report.add(ingest.at("method"), message, "Use method: pipe or copy, or mode: batch.")
    if ingest.method == "external_table" and (ingest.format == "csv" or ingest.infer_schema):
        message = "An external table takes its declared columns by name, from a format that has names"
        report.add(ingest.at("method"), message, "Use method: copy or pipe for CSV, and for 'infer_schema'.")
    if ingest.method != "external_table" and spec.landing != "append_only":
        report.add(spec.at("landing"), f"'method: {ingest.method}' only appends", "Use landing: append_only.")
    settings = given(ingest)
    settings["stage"] = parse_relation(ingest.stage, database)
    return Ingest(**settings)
