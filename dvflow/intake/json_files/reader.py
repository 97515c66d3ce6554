"""Rewrites the records of a JSON file as a CSV file with a column for each key, and returns a query over that."""

from __future__ import annotations

import csv
import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from dvflow.errors import HeldError
from dvflow.intake.contents import FileContents, select_rows
from dvflow.intake.delimited.reader import scan
from dvflow.intake.delimited.records import MAX_ROW_CHARACTERS
from dvflow.intake.expansion import refuse_expansion
from dvflow.intake.header import MAX_COLUMNS, columns_by_key
from dvflow.intake.json_files.records import Records, open_records
from dvflow.intake.json_files.rows import RowMaker
from dvflow.intake.json_files.stream import EXACT, ROUGH
from dvflow.intake.json_files.values import UnfitValueError
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.text_files import as_utf8
from dvflow.model.columns import header_key
from dvflow.model.source import Source

_WHOLE_RECORD = "$"
_BYTES_BESIDE_KEY = len('"":null,')


def read_json(path: Path, source: Source, scratch: Path) -> FileContents:
    """The file is parsed twice, since the header is known only after the last record."""
    path = as_utf8(path, scratch / "utf8.json", source.reading.encoding)
    with _open(path, source, ROUGH) as records:
        keys = _all_keys(_narrowed(records, source))
    # Every row lands with every key, however few of them its record has.
    refuse_expansion(records.number * sum(len(key) + _BYTES_BESIDE_KEY for key in keys), path.stat().st_size)
    try:
        maker = RowMaker(keys or [column.name for column in source.columns], source)
    except HeldError as error:
        if inner := _path_to_suggest(path, source):
            raise HeldError(error.cause, f"If the rows are at '{inner}', set 'read: {{records: {inner}}}'.") from None
        raise
    cells = [f"c{position}" for position in range(len(maker.header))]
    target = scratch / "records.csv"
    with _open(path, source, EXACT) as records, target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        write([*cells, "number"])
        for record in _narrowed(records, source):
            write([*maker.cells(record), records.number])
    query = select_rows(
        source,
        scan(target, [*cells, "number"], ",", "\n"),
        declared={name: f"file.{cells[position]}" for name, position in maker.match.positions.items()},
        unmapped={key: f"file.{cells[position]}" for key, position in maker.match.unmapped.items()},
        row_number="CAST(file.number AS BIGINT)",
    )
    rows = RawRows(query, has_unreadable=maker.has_unreadable)
    return FileContents(rows, maker.header, maker.match.new_columns, tuple(_warnings(records, maker, source)))


def _open(path: Path, source: Source, decoder: json.JSONDecoder) -> AbstractContextManager[Records]:
    return open_records(path, source.reading.records, decoder, has_tombstones=bool(source.deleted_when))


def _narrowed(records: Records, source: Source) -> Iterable[dict[str, Any]]:
    """If the whole record is a column, nothing in it is unmapped."""
    declared = columns_by_key(source)
    if _WHOLE_RECORD not in declared:
        return records
    return (
        {key: value for key, value in record.items() if header_key(key) in declared} | {_WHOLE_RECORD: record}
        for record in records
    )


def _all_keys(records: Iterable[dict[str, Any]]) -> Sequence[str]:
    keys: dict[str, None] = {}
    for record in records:
        if record.keys() <= keys.keys():
            continue
        keys |= dict.fromkeys(record)
        if len(keys) > MAX_COLUMNS or sum(map(len, keys)) > MAX_ROW_CHARACTERS:
            raise UnfitValueError(
                f"takes the file's keys beyond the limit of {MAX_COLUMNS:,} columns, "
                f"or of {MAX_ROW_CHARACTERS:,} characters for their names",
                "Deliver one object for each row, with the names of its columns as the keys.",
            )
    return list(keys)


def _path_to_suggest(path: Path, source: Source) -> str | None:
    """Look in the first record for an array of objects that have more of the declared columns than the record has."""
    if source.reading.records:
        return None
    declared = columns_by_key(source).keys()
    with _open(path, source, ROUGH) as records:
        first = next(iter(records), {})
    in_record = len(declared & map(header_key, first))
    waiting = deque(first.items())
    while waiting:
        key_path, value = waiting.popleft()
        if not all(map(str.isidentifier, key_path.split("."))):  # such a key may be data, which no message quotes
            continue
        if isinstance(value, dict):
            waiting.extend((f"{key_path}.{key}", inner) for key, inner in value.items())
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            in_array = len(declared & map(header_key, value[0]))
            if in_array > in_record:
                return key_path
    return None


def _warnings(records: Records, maker: RowMaker, source: Source) -> Iterator[str]:
    if records.documents_without_array:
        yield (
            f"{records.documents_without_array} of its {records.documents} documents had no array at "
            f"'{source.reading.records}', and so gave no rows"
        )
    if maker.escaped_columns:
        yield (
            f"The new column {maker.escaped_columns[0]!r} has a NUL or half of a surrogate pair, which no engine "
            r"stores. Each is kept as its escape, such as \u0000"
        )
