"""Reads JSON documents and JSON Lines as a stream, and keeps every digit of their numbers."""

from __future__ import annotations

import codecs
import csv
import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, select_rows
from dvflow.intake.delimited.reader import scan
from dvflow.intake.delimited.records import MAX_FIELD_CHARACTERS, MAX_ROW_CHARACTERS
from dvflow.intake.header import MAX_COLUMNS, columns_by_key, match_header
from dvflow.intake.json_limits import LimitedJson
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.text_files import as_utf8
from dvflow.model.columns import JSON, TEXT, ColumnType, header_key
from dvflow.model.source import Source

MAX_DEPTH = 64
_MAX_PLAIN_EXPONENT = 40
_encode = json.JSONEncoder(ensure_ascii=False).encode  # json.dumps would make an encoder for each value
_MAX_RECORD_BYTES = 8 * MAX_ROW_CHARACTERS  # an escaped character takes six


def read_json(path: Path, source: Source, scratch: Path) -> FileContents:
    """Rewrite the records as a CSV file with a column for each key, and return a query over that file."""
    path = as_utf8(path, scratch / "utf8.json", source.reading.encoding)
    # The header is known only after the last record, so the rows are written first and padded afterwards.
    ragged = scratch / "ragged.csv"
    padded = scratch / "records.csv"
    keys = _write_ragged(path, source, ragged)
    header = keys or tuple(column.name for column in source.columns)
    match = match_header(header, source)
    _pad_rows(ragged, padded, len(header) + 1)
    cells = [f"c{position}" for position in range(len(header))]
    query = select_rows(
        source,
        scan(padded, ["number", *cells], ",", "\n"),
        declared={name: f"file.{cells[position]}" for name, position in match.positions.items()},
        unmapped={key: f"file.{cells[position]}" for key, position in match.unmapped.items()},
        row_number="CAST(file.number AS BIGINT)",
    )
    return FileContents(RawRows(query), header, match.new_columns, warnings=())


def _write_ragged(path: Path, source: Source, target: Path) -> tuple[str, ...]:
    """Write each record's number and a value for each key seen so far. Return all the keys, in that order."""
    declared = columns_by_key(source)
    types: dict[str, ColumnType] = {}
    with target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output).writerow
        found = records(path, source.reading.records, _MAX_RECORD_BYTES, has_tombstones=bool(source.deleted_when))
        for number, record in enumerate(found, 1):
            if "$" in declared:  # the whole record is a column, so nothing in it is unmapped
                record = {key: value for key, value in record.items() if header_key(key) in declared} | {"$": record}
            for key in record:
                if key not in types:
                    column = declared.get(header_key(key))
                    types[key] = column.type if column and not column.protection else TEXT
            if len(types) > MAX_COLUMNS:
                match_header(tuple(types), source)  # raises the error for too many columns
            cells = [cell_text(record.get(key), column_type) for key, column_type in types.items()]
            _refuse_unstorable(cells, number)
            write([number, *cells])
    return tuple(types)


def _pad_rows(ragged: Path, target: Path, width: int) -> None:
    """Copy the rows at their full width, below a header line for `scan` to skip."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    with ragged.open(encoding="utf-8", newline="") as rows, target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        write(range(width))
        for row in csv.reader(rows):
            write(row + [""] * (width - len(row)))


def records(
    path: Path, records_path: str | None, max_record_bytes: int | None = None, *, has_tombstones: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield the objects in the array at `records_path`, or else those at the top level or in a top-level array.

    A tombstone is the null that Kafka feeds send after a deletion. It becomes a row without values.
    """
    with path.open("rb") as stream:
        start = stream.read(4096)
        text_offset = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
        stream.seek(text_offset)
        if records_path:
            prefix = f"{records_path}.item"
        elif start[text_offset:].lstrip().startswith(b"["):
            prefix = "item"
        else:
            prefix = ""
        number = 0
        repeated_keys: list[str] = []
        # What stands beside the array at `records_path` is passed over, and may be of any size.
        limited = LimitedJson(stream, None if records_path else max_record_bytes)
        parsed = ijson.items(limited, prefix, multiple_values=True, map_type=_dict_noting_repeats(repeated_keys))
        try:
            for number, record in enumerate(parsed, 1):
                if repeated_keys:
                    raise HeldError(
                        f"An object has the key {repeated_keys[0][:60]!r} twice",
                        "Have the file delivered with each key once.",
                    )
                if record is None and has_tombstones:
                    record = {}
                if not isinstance(record, dict):
                    raise HeldError(f"Record {number} is not a JSON object", "Deliver one object for each row.")
                limited.end_record()
                yield record
        except (ijson.JSONError, ValueError, ArithmeticError, SystemError) as error:
            raise HeldError(
                f"The JSON is cut off or malformed after record {number}", "Have it delivered again as valid JSON."
            ) from error
        if records_path and not number:
            stream.seek(text_offset)
            if (records_path, "start_array", None) not in ijson.parse(stream, multiple_values=True):
                raise HeldError(f"The document has no array at '{records_path}'", "Correct 'read: {records: …}'.")


def _dict_noting_repeats(repeated_keys: list[str]) -> type[dict[str, Any]]:
    """Return a dict class that adds to `repeated_keys` each key that is set twice.

    The class cannot raise the error itself, because the parser's C code would lose the exception.
    """

    class Object(dict[str, Any]):
        def __setitem__(self, key: str, value: Any) -> None:
            if key in self:
                repeated_keys.append(key)
            super().__setitem__(key, value)

    return Object


def cell_text(value: Any, column_type: ColumnType) -> str:
    """Return the text of a value in the CSV file, where an empty text stands for NULL."""
    if value is None:
        return ""
    if isinstance(value, Decimal) and column_type.is_numeric:
        return as_json(value).replace(".", NATIVE_POINT)
    # In a JSON column, a string gets its quotes back, unless it is empty or holds an object or an array.
    if isinstance(value, str) and (column_type != JSON or value.lstrip().startswith(("{", "[")) or not value):
        return value
    return as_json(value)


def as_json(value: Any, depth: int = 0) -> str:
    """Write a value as compact JSON. `json.dumps` alone cannot write a `Decimal` as a number."""
    if depth > MAX_DEPTH:
        raise HeldError(f"A value is nested more than {MAX_DEPTH} deep", "Deliver it with less nesting.")
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(item, depth + 1)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(as_json(item, depth + 1) for item in value) + "]"
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) < _MAX_PLAIN_EXPONENT else str(value)
    return str(value) if type(value) is int else _encode(value)


def _refuse_unstorable(cells: list[str], number: int) -> None:
    row_text = "".join(cells)
    # Most rows are too short to break either limit, and their values need not be measured.
    if len(row_text) > MAX_FIELD_CHARACTERS and (
        len(row_text) > MAX_ROW_CHARACTERS or max(map(len, cells)) > MAX_FIELD_CHARACTERS
    ):
        limits = f"{MAX_FIELD_CHARACTERS:,} characters for a value, or {MAX_ROW_CHARACTERS:,} for a row"
        raise HeldError(
            f"Record {number} is beyond the limit of {limits}",
            "If the rows are inside it, set 'read: {records: PATH}'.",
        )
    if "\0" in row_text:
        raise HeldError(
            f"Record {number} holds a NUL character, which no engine stores", "Have the file delivered without it."
        )
