"""Finds the headers of a file for which no columns are declared yet."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvflow.engines.local import local_duckdb
from dvflow.errors import DvflowError, HeldError
from dvflow.intake.delimited import read_delimited
from dvflow.intake.delimited.layout import MAX_HEADER_LINE
from dvflow.intake.delimited.records import open_text
from dvflow.intake.delimited.syntax import DELIMITERS
from dvflow.intake.formats import empty_error, read_empty, reader_for
from dvflow.intake.json_files import read_json
from dvflow.intake.json_files.records import open_records
from dvflow.intake.parquet import read_parquet
from dvflow.intake.reading import unpacked
from dvflow.intake.text_files import as_utf8
from dvflow.model.source import Reading

_RECORDS_SAMPLED = 10_000
_WRAPPER_KEYS = ("data", "results", "records", "rows", "value")


def headers(path: Path) -> tuple[list[str], str | None]:
    """Return a file's headers, and the key that holds the rows if the file is a JSON document that wraps them."""
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        plain = unpacked(path, Path(scratch))
        reader = reader_for(plain, path.name, Reading())
        if reader is read_empty:
            raise empty_error()
        if reader in (read_json, read_delimited):
            plain = as_utf8(plain, Path(scratch, "utf8"))
        try:
            if reader is read_json:
                return _json_headers(plain)
            if reader is read_parquet:
                return _parquet_headers(plain), None
            if reader is read_delimited:
                return _delimited_headers(plain), None
            return _workbook_headers(plain), None
        except DvflowError:
            raise
        except Exception as error:  # each format's parser has errors of its own
            raise HeldError("The file is cut off or malformed", "Try a complete file.") from error


def _json_headers(path: Path) -> tuple[list[str], str | None]:
    with open_records(path) as records:
        sample = list(islice(records, _RECORDS_SAMPLED))
    wrapper_key = _wrapper_key(sample[0]) if len(sample) == 1 else None
    rows = sample[0][wrapper_key] if wrapper_key else sample
    return list(dict.fromkeys(chain.from_iterable(rows))), wrapper_key


def _wrapper_key(document: dict[str, Any]) -> str | None:
    """Return the key under which a document holds its rows, or None if the document is itself a row."""
    for key, value in document.items():
        holds_rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        # A single order with a list of its lines is a row, so a list of objects is not proof enough.
        is_wrapper = key.lower() in _WRAPPER_KEYS or len(document) == 1
        if holds_rows and is_wrapper and "." not in key:
            return key
    return None


def _parquet_headers(path: Path) -> list[str]:
    with local_duckdb() as connection:
        query = "DESCRIBE FROM read_parquet(?, hive_partitioning = false)"
        return [name for name, *_ in connection.execute(query, [str(path)]).fetchall()]


def _workbook_headers(path: Path) -> list[str]:
    # Imported here to keep openpyxl off the start-up path.
    from dvflow.intake.excel import first_rows, visible_sheets

    sheets = visible_sheets(path)
    return _header_among(first_rows(path, sheets[0])) if sheets else []


def _delimited_headers(path: Path) -> list[str]:
    """Try each delimiter, and return the header with the most columns."""
    with open_text(path) as stream:
        lines = [line for line in islice(stream, MAX_HEADER_LINE) if not line.lower().lstrip('"').startswith("sep=")]
    candidates = [_header_among(csv.reader(lines, delimiter=delimiter)) for delimiter in DELIMITERS]
    return max(candidates, key=len)


def _header_among(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return the filled cells of the first row that is as full as most rows are. Titles above it are narrower."""
    stripped_rows = []
    widths: Counter[int] = Counter()
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells):
            stripped_rows.append(cells)
            widths[len(cells) - cells.count("")] += 1
    common_width = max(widths, key=lambda width: (widths[width], width), default=0)
    for cells in stripped_rows:
        filled = [cell for cell in cells if cell]
        # pandas leaves the header of its index column empty.
        lacks_only_the_index = len(filled) == common_width - 1 and cells == ["", *filled]
        if len(filled) >= common_width or lacks_only_the_index:
            return filled
    return []
