"""Writes rejects to a CSV file for a person to correct, and reads the corrected file back.

A value that a spreadsheet would run as a formula, or change on saving, gets an apostrophe in front. So does one that
starts with an apostrophe, so reading the file takes exactly one off.
"""

from __future__ import annotations

import csv
import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from dvflow.engines.local import local_duckdb
from dvflow.errors import HeldError, UsageError
from dvflow.intake.contents import identifier, replacing
from dvflow.intake.files import find_files
from dvflow.intake.protection import protected_rows
from dvflow.intake.reading import read_file
from dvflow.intake.spellings import respelled
from dvflow.model.columns import INTEGER, TEXT, Column
from dvflow.model.source import FileOrigin, Source

_REJECT_COLUMNS = ("dv_reject_id", "error_code", "error_reason", "dv_applied_timestamp", "dv_path")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{1,4})?")
_FRACTION = re.compile(r"[+-]?\d*\.\d*([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*[-=+@'＝＋－＠]|[\t\r\n]")
# A spreadsheet turns text that looks like a number, a boolean or a date into one.
_CHANGED_IN_TEXT = re.compile(r"\s*[$€£(]?[\d.,][\d\s.,:/%)eE+-]*|true|false|\d+[- ][a-z]{3,9}|[a-z]{3,9}[- ]\d+", re.I)
# In columns of other types, it reformats times and rounds long numbers.
_CHANGED_ANYWHERE = re.compile(r"\d:\d|[\d.,]{12}")


def write_csv(path: Path, header: Sequence[Column], rows: Iterable[Sequence[object]]) -> int:
    """Write a CSV file that is safe to open in a spreadsheet, and return the number of rows."""
    count = 0
    try:
        # The byte-order mark tells Excel that the file is UTF-8.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(_guarded(column.name, column.type == TEXT) for column in header)
            for row in rows:
                texts = ("" if value is None else str(value) for value in row)
                writer.writerow(_guarded(text, column.type == TEXT) for text, column in zip(texts, header, strict=True))
                count += 1
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}", "Choose another place.") from None
    return count


def export_header(source: Source) -> list[Column]:
    return [*(Column(name, TEXT) for name in _REJECT_COLUMNS), *source.columns, Column("dv_surplus", TEXT)]


def exported_values(source: Source, values: Iterable[str | None]) -> Iterator[str | None]:
    """Yield a row's values, giving its numbers the source's decimal mark, by which they will be read back."""
    has_commas = source.reading.decimal_mark == ","
    for column, value in zip(source.columns, values, strict=True):
        if has_commas and column.type.is_numeric and value and _FRACTION.fullmatch(value):
            yield value.replace(".", ",")
        else:
            yield value


@contextmanager
def read_export(path: Path, source: Source, token_store: Path | str | None) -> Iterator[tuple[list[Column], str]]:
    """Read a corrected export, and yield its columns and a DuckDB query that is valid inside the block."""
    files = find_files(path.parent, glob.escape(path.name))
    if not files:
        raise UsageError(
            f"There is no file {path}", "Export the rejects with `dvflow rejects --export`, and correct them."
        )
    export_source = _export_source(source)
    with read_file(files[0], export_source, is_respelled=False) as contents:
        _refuse_long_rows(contents.rows.query)
        without_apostrophes = {
            column.name: f"regexp_replace(CAST({identifier(column.name)} AS VARCHAR), '^''', '')"
            for column in export_source.columns
        }
        contents = replace(contents, rows=replacing(contents.rows, without_apostrophes))
        # A spreadsheet may have saved the numbers and dates in its own way.
        contents = respelled(contents, source, is_export=True)
        with protected_rows(contents.rows, source, token_store) as rows:
            names = [*(column.name for column in source.columns), "dv_reject_id"]
            columns = [Column(name, TEXT) for name in names]
            columns += [Column("dv_surplus", TEXT), Column("dv_row_number", INTEGER)]
            selected = ", ".join(map(identifier, names))
            yield columns, f"SELECT {selected}, dv_surplus_ AS dv_surplus, dv_row_number FROM ({rows.query})"


def _export_source(source: Source) -> Source:
    """Describe the export of `source` as a source itself, so that it is read like any delivered file."""
    columns = []
    for column in source.columns:
        is_number = column.type.is_numeric and not column.protection
        columns.append(Column(column.name, column.type if is_number else TEXT))
    # Every reader adds a dv_surplus of its own. With the underscore, the name still matches the export's header.
    for name in (*_REJECT_COLUMNS, "dv_surplus_"):
        columns.append(Column(name, TEXT, optional=name != "dv_reject_id"))
    return replace(source, columns=tuple(columns), origin=FileOrigin(""), applied_column=None)


def _refuse_long_rows(query: str) -> None:
    first_long_row = f"SELECT min(dv_row_number) FROM ({query}) WHERE dv_surplus IS NOT NULL"
    with local_duckdb() as connection:
        [(row_number,)] = connection.execute(first_long_row).fetchall()
    if row_number:
        raise HeldError(f"Row {row_number} has more values than the header", "Put quotes around text that has commas.")


def _guarded(text: str, is_text: bool) -> str:
    """Put an apostrophe before a value that a spreadsheet would run or change."""
    if _PLAIN_NUMBER.fullmatch(text) and not (is_text and "." in text):
        return text
    would_change = _CHANGED_IN_TEXT.fullmatch(text) if is_text else _CHANGED_ANYWHERE.search(text)
    if would_change or _FORMULA.match(text):
        return f"'{text}"
    return text
