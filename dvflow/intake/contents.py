"""What a format's reader returns, and the SQL that all readers share."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dvflow.engines.duckdb.dialect import DuckDBDialect
from dvflow.intake.raw_rows import RawRows
from dvflow.model.columns import TEXT, ColumnType
from dvflow.model.relation import Schema
from dvflow.model.source import Source
from dvflow.sqlgen.null_words import unless_null_word
from dvflow.sqlgen.stored import StoredColumn

LOCAL_DIALECT = DuckDBDialect(Schema(""))
NULL_TEXT = "CAST(NULL AS VARCHAR)"
# Parquet, JSON and Excel store numbers as numbers, so the file's decimal mark does not apply to them. Their readers
# write this Unicode noncharacter for the decimal point in numeric columns, and `respelled` turns it back into a point.
NATIVE_POINT = "\ufdd0"
# Any number of this many digits survives being stored as a double. A smaller relative difference is noise.
FLOAT_DIGITS = 15
FLOAT_NOISE = 5e-16


@dataclass(frozen=True)
class FileContents:
    """A file's rows as a query, and what its reader learned about the file."""

    rows: RawRows
    header: tuple[str, ...]
    new_columns: tuple[str, ...]
    warnings: tuple[str, ...]
    types: tuple[str, ...] = ()  # of the header's columns, in a format that has types
    suggests_decimal_comma: bool = False

    @property
    def columns(self) -> tuple[StoredColumn, ...]:
        types = self.types or [""] * len(self.header)
        return tuple(map(StoredColumn, self.header, types))


def select_rows(
    source: Source,
    relation: str,
    *,
    declared: Mapping[str, str],
    unmapped: Mapping[str, str],
    row_number: str,
    surplus: str = NULL_TEXT,
) -> str:
    """Build the query of a `RawRows` from SQL expressions over `relation`.

    `declared` has an expression for each declared column in the file, and `unmapped` one for each key of `dv_unmapped`.
    """
    unmapped = {key: without_null_words(text, source) for key, text in unmapped.items()}
    outputs = {column.name: declared.get(column.name, NULL_TEXT) for column in source.columns}
    outputs |= {"dv_row_number": row_number, "dv_unmapped": _json_object(unmapped), "dv_surplus": surplus}
    columns = ", ".join(f"{expression} AS {identifier(name)}" for name, expression in outputs.items())
    return f"SELECT {columns} FROM {relation}"


def without_null_words(text: str, source: Source, type: ColumnType = TEXT) -> str:
    """Return SQL for a reader's `text`, which is NULL where that is one of the source's `null_values`."""
    words = source.reading.null_values
    as_stored_numbers = [word.replace(".", NATIVE_POINT) for word in words]
    return unless_null_word(LOCAL_DIALECT, text, [*words, *as_stored_numbers], type)


def replacing(rows: RawRows, expressions: Mapping[str, str]) -> RawRows:
    """Replace some columns of `rows` by SQL expressions, which may refer to the original rows as `dv_file`."""
    if not expressions:
        return rows
    replacements = ", ".join(f"{expression} AS {identifier(name)}" for name, expression in expressions.items())
    return replace(rows, query=f"SELECT * REPLACE ({replacements}) FROM ({rows.query}) dv_file")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """Quote a path for DuckDB's readers, which take every path as a glob."""
    return literal(glob.escape(path.absolute().as_posix()))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _json_object(expressions: Mapping[str, str]) -> str:
    """Return SQL for a JSON object as text, which is NULL if all its values are."""
    if not expressions:
        return NULL_TEXT
    values = ", ".join(expressions.values())
    pairs = ", ".join(f"{literal(key)}, {expression}" for key, expression in expressions.items())
    return f"CASE WHEN coalesce({values}) IS NOT NULL THEN CAST(json_object({pairs}) AS VARCHAR) END"
