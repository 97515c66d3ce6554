"""Badges and sources."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from pathlib import Path

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import Columns
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.settings import parse_schema
from dvflow.manifest.sections import AppliedColumnSpec, SourceSpec
from dvflow.model.columns import Column
from dvflow.model.source import Badge, Check, FileOrigin, Source, TableOrigin


@dataclass(frozen=True)
class DeclaredSource:
    source: Source
    columns: Columns
    spec: SourceSpec


Sources = Registry[DeclaredSource]


def resolve_sources(manifest: Manifest, report: Report) -> Sources:
    badges = _badges(manifest, report)
    sources = Sources("source", report, manifest.doubts("sources"))
    for spec in (spec for file in manifest.files for spec in file.sources):
        columns = Columns(spec, report)
        source = Source(
            name=spec.name,
            badge=badges.referred_to(spec, "badge") or Badge(spec.badge),
            origin=_origin(spec, manifest.root.directory, report),
            columns=columns.values(),
            delivery=spec.delivery,
            applied_column=_applied_column(spec, columns, report),
            order_by=_order_by(spec, columns, report),
            checks=_checks(spec, columns, report),
            description=spec.description,
        )
        if namesake := sources.get(spec.name):
            # A reference may mean either of the two.
            for column in source.columns:
                namesake.columns.admit(column.name, column, columns.place(column.name))
        sources.declare(spec.name, DeclaredSource(source, columns, spec), spec.at("name"))
    return sources


def _badges(manifest: Manifest, report: Report) -> Registry[Badge]:
    badges = Registry[Badge]("badge", report, manifest.doubts("badges"))
    for spec in (spec for file in manifest.files for spec in file.badges):
        badge = Badge(spec.badge, spec.description, spec.bkcc_value, spec.tenant_id_value)
        badges.declare(spec.badge, badge, spec.at("badge"))
    return badges


def _origin(spec: SourceSpec, root: Path, report: Report) -> FileOrigin | TableOrigin:
    if spec.files and spec.table:
        report.add(spec.at("table"), "A source cannot have both 'files' and 'table'", "Remove one of them.")
    elif spec.lacks("files") and spec.lacks("table"):
        report.add(spec.at(), "A source needs 'files' or 'table'", "Add files: data/*.csv, or table: schema.table.")
    elif spec.table:
        _check_table_keys(spec, report)
        schema, _, name = spec.table.rpartition(".")
        return TableOrigin(parse_schema(schema).relation(name), spec.landing, spec.mode, spec.complete_when)
    elif spec.files:
        _refuse_table_keys(spec, report)
        return FileOrigin(_from_root(spec.files, spec.at().directory, root))
    return FileOrigin("")


def _from_root(pattern: str, directory: Path, root: Path) -> str:
    if Path(pattern).is_absolute():
        return Path(os.path.normpath(pattern)).as_posix()
    return Path(os.path.normpath(Path(glob.escape(os.path.relpath(directory, root)), pattern))).as_posix()


def _refuse_table_keys(spec: SourceSpec, report: Report) -> None:
    reasons = {
        "mode": "files already load once each",
        "landing": "each file is a delivery, and all are kept",
        "complete_when": "a file is complete as it stands",
    }
    for key, reason in reasons.items():
        # Spelling out a default says nothing untrue of files.
        if getattr(spec, key) != SourceSpec.model_fields[key].default and not spec.doubts(key):
            shown = key if key == "complete_when" else f"{key}: {getattr(spec, key)}"
            report.add(spec.at(key), f"'{shown}' is only for a table source", f"Remove it: {reason}.")


def _check_table_keys(spec: SourceSpec, report: Report) -> None:
    if spec.mode == "kappa" and spec.landing == "overwrite":
        report.add(
            spec.at("mode"),
            "'mode: kappa' cannot read a table with 'landing: overwrite', whose rows do not last",
            "Use mode: batch, or fill the table by appending and use landing: append_only.",
        )
    if spec.applied_timestamp == "filename":
        message = "A table has no file name to take the applied timestamp from"
        report.add(spec.at("applied_timestamp"), message, "Write applied_timestamp: {column: NAME}.")
    fits = spec.delivery == "full" and spec.landing == "append_only"
    if spec.complete_when and not fits and not spec.doubts("delivery", "landing"):
        message = "'complete_when' is for snapshots that are appended to a table"
        report.add(spec.at("complete_when"), message, "Use delivery: full and landing: append_only, or remove it.")


def _applied_column(spec: SourceSpec, columns: Columns, report: Report) -> Column | None:
    applied = spec.applied_timestamp
    if not isinstance(applied, AppliedColumnSpec):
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


def _checks(spec: SourceSpec, columns: Columns, report: Report) -> tuple[Check, ...]:
    checks = Registry[Check]("check code", report)
    for check in spec.checks:
        checks.declare(check.code, Check(check.code, check.rule, check.reason), check.at("code"))
    return checks.values()
