"""The keys that say what a source's rows mean: which count, which are deletions, and which are about the same row."""

from __future__ import annotations

from dataclasses import replace

from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import UNKNOWN_TYPE, Columns
from dvflow.manifest.sections.sources import SourceSpec
from dvflow.model.source import Source


def with_change_keys(source: Source, spec: SourceSpec, columns: Columns, report: Report) -> Source:
    source = replace(
        source,
        key=columns.keys(spec, "key"),
        previous_key=columns.keys(spec, "previous_key"),
        where=columns.row_sql(spec, "where"),
        deleted_when=columns.row_sql(spec, "deleted_when"),
        truncated_when=columns.row_sql(spec, "truncated_when"),
        ignore=spec.ignore,
    )
    _check_key(source, spec, report)
    _check_previous_key(source, spec, report)
    _check_markers(source, spec, report)
    return source


def _check_key(source: Source, spec: SourceSpec, report: Report) -> None:
    about_changes = {f"'{key}'": spec.at(key) for key in ("truncated_when", "previous_key") if getattr(spec, key)}
    for column in source.marked_columns:
        about_changes["'unchanged_marker'"] = spec.at("columns", column.name, "unchanged_marker")
    needing_key = dict(about_changes)
    if spec.deleted_when:
        needing_key["'deleted_when'"] = spec.at("deleted_when")
    if source.is_upserted:
        needing_key["'landing: upsert'"] = spec.at("landing")
    if spec.lacks("key"):
        for what, place in needing_key.items():
            report.add(place, f"{what} needs 'key'", "List the columns that identify a row, like key: [id].")
    elif source.is_full or source.is_upserted:
        for what, place in about_changes.items():
            holds = "an upserted table" if source.is_upserted else "a full delivery"
            report.add(place, f"{what} is for a feed of changes, and {holds} has whole rows", "Remove it.")
    if source.is_full and spec.deleted_when and spec.order_by:
        message = "A full delivery has one row for each key, so 'order_by' cannot rank a deletion in it"
        report.add(spec.at("order_by"), message, "Remove it, or use delivery: delta for a change feed.")
    if source.family and source.key:
        message = "A source with 'key' cannot have 'persistent_staging'"
        report.add(spec.at("persistent_staging"), message, "Remove it: landing already keeps every change.")


def _check_previous_key(source: Source, spec: SourceSpec, report: Report) -> None:
    are_known = len(source.key) == len(spec.key) and len(source.previous_key) == len(spec.previous_key)
    old_types, types = ([column.type for column in key] for key in (source.previous_key, source.key))
    if are_known and types and old_types and old_types != types and UNKNOWN_TYPE not in (*types, *old_types):
        message = "'previous_key' does not match 'key'"
        report.add(spec.at("previous_key"), message, "List one column of the same type for each column of the key.")
    for old, new in zip(source.previous_key, source.key, strict=False):
        if are_known and old.protection != new.protection:
            message = f"{quote(old.name)} holds values of {quote(new.name)}, but is not protected in the same way"
            report.add(spec.at("previous_key"), message, "Give both the same 'tokenise' or 'obfuscate'.")


def _check_markers(source: Source, spec: SourceSpec, report: Report) -> None:
    placing = (*source.key, *source.previous_key, *source.order_by, source.applied_column, source.record_source_column)
    for column in source.marked_columns:
        remedy = "Remove 'unchanged_marker'."
        if column in placing:
            message = f"{quote(column.name)} says what a row is about or when, so every row must state it"
        elif any(column.name in (*other.path[:1], *other.fallback[:1]) for other in source.columns if other != column):
            message = f"Another column has a path into {quote(column.name)}, and would find nothing in its marker"
        elif column.protection:
            message = f"The values of {quote(column.name)} are replaced before dvflow could see a marker in them"
            remedy = "Have the tool send every value and remove 'unchanged_marker', or use 'pii: true' instead."
        elif column.expression and column.type.name != "text":
            message = f"The expression of the {column.type} column {quote(column.name)} cannot yield a marker"
        else:
            continue
        report.add(spec.at("columns", column.name, "unchanged_marker"), message, remedy)
