"""JSON documents and JSON Lines, streamed. A number keeps its digits."""

from __future__ import annotations

import codecs
import csv
import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from dvflow.engines.raw import RawRows
from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, select_rows
from dvflow.intake.delimited.encoding import as_utf8
from dvflow.intake.delimited.reader import scan
from dvflow.intake.delimited.records import MAX_FIELD_CHARACTERS, MAX_ROW_CHARACTERS
from dvflow.intake.header import MAX_COLUMNS, columns_by_key, match_header
from dvflow.model.columns import JSON, TEXT, ColumnType, header_key
from dvflow.model.source import Source

MAX_DEPTH = 64
_MAX_PLAIN_EXPONENT = 40


def _noting_repeats(repeated: list[str]) -> type[dict[str, Any]]:
    """Notes and does not raise: the parser's C code would lose the exception."""

    class Object(dict[str, Any]):
        def __setitem__(self, key: str, value: Any) -> None:
            if key in self:
                repeated.append(key)
            super().__setitem__(key, value)

    return Object


def read_json(path: Path, source: Source, scratch: Path) -> FileContents:
    path, warnings = as_utf8(path, scratch / "utf8.json", source.reading.encoding)
    ragged, target = scratch / "ragged.csv", scratch / "records.csv"
    positions = _write_ragged(path, source, source.reading.records, ragged)
    header = tuple(positions) or tuple(column.name for column in source.columns)
    match = match_header(header, source)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    with ragged.open(encoding="utf-8", newline="") as rows, target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        write(range(len(header) + 1))
        for row in csv.reader(rows):
            write(row + [""] * (len(header) + 1 - len(row)))
    query = select_rows(
        source,
        scan(target, ["number", *(f"c{position}" for position in range(len(header)))], ",", "\n"),
        declared={name: f"file.c{position}" for name, position in match.positions.items()},
        unmapped={key: f"file.c{position}" for key, position in match.unmapped.items()},
        row_number="CAST(file.number AS BIGINT)",
    )
    return FileContents(RawRows(query), header, match.new_columns, warnings)


def _write_ragged(path: Path, source: Source, records_path: str | None, target: Path) -> dict[str, int]:
    """Each record's number and values, as wide as the keys seen so far. Returns each key's position."""
    positions: dict[str, int] = {}
    declared, types = columns_by_key(source), {}
    with target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output).writerow
        for number, record in enumerate(records(path, records_path), 1):
            if "$" in declared:  # the whole record is a column, so nothing in it is unmapped
                record = {key: value for key, value in record.items() if header_key(key) in declared} | {"$": record}
            for key in (key for key in record if key not in positions):
                positions[key] = len(positions)
                column = declared.get(header_key(key))
                types[key] = column.type if column and not column.protection else TEXT
            if len(positions) > MAX_COLUMNS:
                match_header(tuple(positions), source)
            cells = [_cell(record.get(key), types[key]) for key in positions]
            _refuse_unstorable(cells, number)
            write([number, *cells])
    return positions


def records(path: Path, records_path: str | None) -> Iterator[dict[str, Any]]:
    with path.open("rb") as stream:
        start = stream.read(4096)
        stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
        is_array = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
        prefix = f"{records_path}.item" if records_path else "item" if is_array else ""
        number = 0
        repeated: list[str] = []
        parsed = ijson.items(stream, prefix, multiple_values=True, map_type=_noting_repeats(repeated))
        try:
            for number, record in enumerate(parsed, 1):
                if repeated:
                    raise HeldError(
                        f"An object has the key {repeated[0][:60]!r} twice", "Have it delivered with each key once."
                    )
                if not isinstance(record, dict):
                    raise HeldError(f"Record {number} is not a JSON object", "Deliver one object for each row.")
                yield record
        except (ijson.JSONError, ValueError, ArithmeticError, SystemError) as error:
            raise HeldError(
                f"The JSON is cut off or malformed after record {number}", "Have it delivered again as valid JSON."
            ) from error
        if records_path and not number:
            stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            if (records_path, "start_array", None) not in ijson.parse(stream, multiple_values=True):
                raise HeldError(f"The document has no array at '{records_path}'", "Correct 'read: {records: …}'.")


def _cell(value: Any, type: ColumnType) -> str:
    if isinstance(value, Decimal) and type.is_numeric:
        return _dumped(value, 0).replace(".", NATIVE_POINT)
    if isinstance(value, str) and (type != JSON or value.lstrip().startswith(("{", "[")) or not value):
        return value
    return "" if value is None else _dumped(value, 0)


def _dumped(value: Any, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise HeldError(f"A value is nested more than {MAX_DEPTH} deep", "Deliver it flatter.")
    if isinstance(value, dict):
        return "{" + ",".join(f"{_dumped(key, 0)}:{_dumped(item, depth + 1)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_dumped(item, depth + 1) for item in value) + "]"
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) < _MAX_PLAIN_EXPONENT else str(value)
    return json.dumps(value, ensure_ascii=False)


def _refuse_unstorable(cells: list[str], number: int) -> None:
    whole = "".join(cells)
    if len(whole) > MAX_FIELD_CHARACTERS and (
        len(whole) > MAX_ROW_CHARACTERS or max(map(len, cells)) > MAX_FIELD_CHARACTERS
    ):
        limits = f"{MAX_FIELD_CHARACTERS:,} characters for a value, or {MAX_ROW_CHARACTERS:,} for a row"
        raise HeldError(
            f"Record {number} is beyond the limit of {limits}",
            "If the rows are inside it, set 'read: {records: PATH}'.",
        )
    if "\0" in whole:
        raise HeldError(f"Record {number} holds a NUL character, which no engine stores", "Have it delivered without.")
