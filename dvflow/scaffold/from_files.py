"""Copies a source's files into the project, and reads them into the scratch database as `run` reads them."""

from __future__ import annotations

import posixpath
import shutil
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from dvflow.errors import UsageError
from dvflow.intake.contents import identifier
from dvflow.intake.discovery import FoundTable, sample_source
from dvflow.intake.reading import read_file
from dvflow.model.columns import TEXT, Column, ColumnType
from dvflow.model.source import Reading
from dvflow.scaffold.file_groups import PART_NAME, FileGroup, listed_file, refusing
from dvflow.scaffold.headers import columns_of
from dvflow.scaffold.sample import Sample, Setting, as_cell, stored_type

_ROWS_SAMPLED = 1_000_000
_LEAST_ROWS_OF_A_FILE = 10_000
# The settings that `find_tables` works out, each with its reason.
_REASONS = {
    "records": "The rows lie in this array of the document.",
    "header": "The first row looks like data, so the columns are numbered. Rename them.",
    "escape": "A backslash stands before the quotes inside values.",
    "quote": "The file does not read as CSV with double quotes. If it should, it is damaged.",
}


def sample_files(group: FileGroup, stated: Collection[str], db: DuckDBPyConnection, project: Path) -> Sample:
    """`stated` has the keys of the `read` settings that the user gave."""
    tables = list(group.tables.values())
    formats = {table.format for table in tables}
    header_rows = [table.contents.header for table in tables if table.contents.header]
    columns, doubts = columns_of(header_rows, are_json_keys="json" in formats)
    if not columns:
        path = next(iter(group.tables))
        raise UsageError(f"{path} has no column to declare", "Give a file with a header and some rows.")
    sample = Sample(group.name, db, identifier(f"files {group.name}"), columns, doubts=doubts, formats=formats)
    for column in columns:
        stored = {_stored_type(table, column.headers) for table in tables}
        column.stored = stored.pop() if len(stored) == 1 else None
    places = group.places()
    is_nested = any("/" in place for place in places.values())
    sample.settings["files"] = Setting(f"data/{group.folder}/{'**/*' if is_nested else '*'}")
    if all(PART_NAME.match(path.name) for path in places):
        sample.settings["parts"] = Setting(True, "The files are named like the parts of an export.")
    sample.file_names = [f"data/{group.folder}/{place}" for place in places.values()]
    sample.suggests_decimal_comma = any(table.contents.suggests_decimal_comma for table in tables)
    sample.reading = _note_reading(sample, tables, stated)
    if "encoding" in stated and not sample.reading.encoding and formats & {"delimited", "json"}:
        sample.doubts.append("The stated encoding is left out, since the files can be read without it.")
    db.execute(f"CREATE TABLE {sample.table} (file INTEGER, {', '.join(f'{one.sql} VARCHAR' for one in columns)})")
    deliveries: dict[str, int] = {}
    for path, name in zip(places, sample.file_names, strict=True):
        # The parts in one folder are one delivery, in all of which a key must be unique.
        number = deliveries.setdefault(posixpath.dirname(name) if "parts" in sample.settings else name, len(deliveries))
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        with refusing(path):
            if not (project / name).exists():  # another sheet has not brought it
                shutil.copy2(path, project / name)
            _load(sample, number, project / name)
    if len(columns) == 1 and formats == {"delimited"} and "delimiter" not in stated:
        sample.doubts.append("The files have one column. If they have more, state their delimiter: --read delimiter=^")
    return sample


def _note_reading(sample: Sample, tables: list[FoundTable], stated: Collection[str]) -> Reading:
    """Return the settings that any of the files needs, and propose them."""
    defaults = asdict(Reading())
    needed: dict[str, Any] = {}
    for table in tables:
        needed |= {key: value for key, value in asdict(table.reading).items() if value != defaults[key]}
    for key, value in needed.items():
        written = list(value) if isinstance(value, tuple) else value
        why = "" if key in stated else _REASONS.get(key, "")
        sample.read[key] = Setting("none" if written == "" else written, why, is_guess=bool(why))
    return Reading(**needed)


def _load(sample: Sample, number: int, path: Path) -> None:
    declared = [Column(one.name, TEXT, tuple(one.aliases), "optional" in one.options) for one in sample.columns]
    values = ", ".join(as_cell(identifier(column.name)) for column in declared)
    limit = max(_ROWS_SAMPLED // len(sample.file_names), _LEAST_ROWS_OF_A_FILE)
    with read_file(listed_file(path, path.name), sample_source(sample.reading, declared)) as contents:
        rows = f"FROM ({contents.rows.query} LIMIT {limit})"
        (fitting,) = sample.row(f"INSERT INTO {sample.table} SELECT {number}, {values} {rows} WHERE dv_surplus ISNULL")
        (count,) = sample.row(f"SELECT count(*) {rows}")
    sample.is_partial |= count == limit
    if fitting < count:
        sample.doubts.append(
            f"{count - fitting:,} of the rows in {path.name} have too many values, and will be trapped."
        )


def _stored_type(table: FoundTable, headers: list[str]) -> ColumnType | None:
    return next((stored_type(column) for column in table.contents.columns if column.name in headers), None)
