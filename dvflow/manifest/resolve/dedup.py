"""Dedup entries."""

from __future__ import annotations

import re
from datetime import timedelta

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.settings import default_database, given, parse_relation
from dvflow.manifest.sections.dedup import DedupSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.model.dedup import ID, INGESTED_AT, Dedup
from dvflow.model.relation import Relation


def resolve_dedups(manifest: Manifest, report: Report) -> tuple[Dedup, ...]:
    entries = Registry[Dedup]("dedup entry", report)
    database = default_database(manifest)
    specs = [spec for file in manifest.files for spec in file.dedup]
    for spec in specs:
        if spec.has_mistake_in("name", "table", "key"):
            continue
        settings = given(spec)
        settings["table"] = parse_relation(spec.table, database)
        settings["ranking"] = _ranking(spec)
        settings["reader_tables"] = _reader_tables(spec, database, report)
        del settings["tags"], settings["owners"]
        entry = Dedup(**settings, labels=labels_of(spec))
        _check(spec, entry, report)
        for other in entries.values():
            if str(other.table).casefold() == str(entry.table).casefold() and "v1" in (entry.version, other.version):
                message = f"v1 rewrites {entry.table}, so {quote(entry.name)} cannot run beside {quote(other.name)}"
                report.add(spec.at("version"), message, "Keep one entry, and switch with `dvflow cutover`.")
        entries.declare(entry.name, entry, spec.at("name"))
    return entries.values()


def _ranking(spec: DedupSpec) -> tuple[tuple[str, bool], ...]:
    """Pair each ranking column with whether its greatest value wins. The arrival time and the id break any tie."""
    ranking: dict[str, bool] = {}
    for term in (*spec.ranking, INGESTED_AT, ID):
        match = re.fullmatch(r"(?i)(.*?)(?: +(asc|desc))?", term)
        assert match is not None
        name, direction = match.groups(default="desc")
        if name.startswith("_"):
            name = name.lower()
        ranking.setdefault(name, direction.lower() == "desc")
    return tuple(ranking.items())


def _reader_tables(spec: DedupSpec, database: str | None, report: Report) -> tuple[Relation, ...]:
    tables = []
    for position, name in enumerate(spec.reader_tables):
        place = spec.at("reader_tables", position)
        if "*" in name or re.search(r"(?i)\b(future|all)\b", name) or "." not in name:
            message = f"{quote(name)} is not one table, and a grant on future tables would expose raw rows"
            report.add(place, message, "Name each table as schema.table.")
        elif name.casefold() == spec.table.casefold() or re.search(rf"(?i)\.{spec.name}_(dedup|dup|seen)", name):
            report.add(place, f"{quote(name)} would show duplicates to readers", "Remove it: they read the view.")
        else:
            tables.append(parse_relation(name, database))
    return tuple(tables)


def _check(spec: DedupSpec, entry: Dedup, report: Report) -> None:
    if entry.version == "v1" and entry.seam:
        report.add(spec.at("seam"), "v1 has no seam", "Remove it, or use v2 or v3.")
    if entry.version != "v1" and not entry.has_view:
        report.add(spec.at("table"), "The raw table has the view's name", f"Call the table {entry.name}_raw.")
    if entry.lag < timedelta(minutes=1):
        report.add(spec.at("lag"), "Snowflake's shortest lag is a minute", "Write 1m or more.")
