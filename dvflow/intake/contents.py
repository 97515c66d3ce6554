"""What a format's reader returns, and the SQL that all readers share."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dvflow.engines.raw import RawRows
from dvflow.model.source import Source
from dvflow.sqlgen.stored import StoredColumn

NULL_TEXT = "CAST(NULL AS VARCHAR)"
# A reader writes it for the point of a number that its format stores as one, so that no spelling applies. It is a
# noncharacter, and reaches only the numeric columns, from which `respelled` takes it again.
NATIVE_POINT = "\ufdd0"


@dataclass(frozen=True)
class FileContents:
    rows: RawRows
    header: tuple[str, ...]
    new_columns: tuple[str, ...]
    warnings: tuple[str, ...]
    types: tuple[str, ...] = ()  # of the header's columns, in a format that has types
    suggests_decimal_comma: bool = False

    @property
    def columns(self) -> tuple[StoredColumn, ...]:
        return tuple(map(StoredColumn, self.header, self.types or [""] * len(self.header)))


def select_rows(
    source: Source,
    relation: str,
    *,
    declared: Mapping[str, str],
    unmapped: Mapping[str, str],
    row_number: str,
    surplus: str = NULL_TEXT,
) -> str:
    """The query of a `RawRows`, from SQL expressions over `relation`: by declared name, and by JSON key."""
    outputs = {column.name: declared.get(column.name, NULL_TEXT) for column in source.columns}
    outputs |= {"dv_row_number": row_number, "dv_unmapped": _json_object(unmapped), "dv_surplus": surplus}
    columns = ", ".join(f"{expression} AS {identifier(name)}" for name, expression in outputs.items())
    return f"SELECT {columns} FROM {relation}"


def replacing(rows: RawRows, values: Mapping[str, str]) -> RawRows:
    """The rows with other expressions for some of their columns. Those may call the rows `dv_file`."""
    listed = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    return replace(rows, query=f"SELECT * REPLACE ({listed}) FROM ({rows.query}) dv_file") if values else rows


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB's readers take every path as a glob."""
    return literal(glob.escape(path.absolute().as_posix()))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _json_object(values: Mapping[str, str]) -> str:
    if not values:
        return NULL_TEXT
    pairs = ", ".join(f"{literal(key)}, {value}" for key, value in values.items())
    return (
        f"CASE WHEN coalesce({', '.join(values.values())}) IS NOT NULL THEN CAST(json_object({pairs}) AS VARCHAR) END"
    )
