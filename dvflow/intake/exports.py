"""The CSV file in which rejects go to a person and come back.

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

LEADING = ("dv_reject_id", "error_code", "error_reason", "dv_applied_timestamp", "dv_path")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{1,4})?")
_FRACTION = re.compile(r"[+-]?\d*\.\d*([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*[-=+@'＝＋－＠]|[\t\r\n]")
_CHANGED_IN_TEXT = re.compile(r"\s*[$€£(]?[\d.,][\d\s.,:/%)eE+-]*|true|false|\d+[- ][a-z]{3,9}|[a-z]{3,9}[- ]\d+", re.I)
_CHANGED_ANYWHERE = re.compile(r"\d:\d|[\d.,]{12}")


def write_csv(path: Path, header: Sequence[Column], rows: Iterable[Sequence[object]]) -> int:
    """Returns the number of rows. The byte-order mark tells Excel that the file is UTF-8."""
    count = 0
    try:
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
    return [*(Column(name, TEXT) for name in LEADING), *source.columns, Column("dv_surplus", TEXT)]


def exported_values(source: Source, values: Iterable[str | None]) -> Iterator[str | None]:
    """A number is stored with a point, and goes out with the mark by which it will be read back."""
    has_commas = source.reading.decimal_mark == ","
    for column, value in zip(source.columns, values, strict=True):
        is_fraction = has_commas and column.type.is_numeric and value and _FRACTION.fullmatch(value)
        yield value.replace(".", ",") if value and is_fraction else value


@contextmanager
def read_export(path: Path, source: Source, token_store: Path | str | None) -> Iterator[tuple[list[Column], str]]:
    """The columns and the DuckDB query of a corrected export."""
    found = find_files(path.parent, glob.escape(path.name))
    if not found:
        raise UsageError(
            f"There is no file {path}", "Export the rejects with `dvflow rejects --export`, and correct them."
        )
    own = [Column(one.name, one.type if one.type.is_numeric and not one.protection else TEXT) for one in source.columns]
    extra = [Column(name, TEXT, optional=name != "dv_reject_id") for name in (*LEADING, "dv_surplus_")]
    plain = replace(source, columns=(*own, *extra), origin=FileOrigin(""), applied_column=None)
    with read_file(found[0], plain, is_respelled=False) as contents:
        with local_duckdb() as connection:
            too_long = f"SELECT min(dv_row_number) FROM ({contents.rows.query}) WHERE dv_surplus IS NOT NULL"
            if line := connection.execute(too_long).fetchall()[0][0]:
                raise HeldError(
                    f"Row {line} has more values than the header", "Put quotes around text that has commas."
                )
        unguarded = {
            one.name: f"regexp_replace(CAST({identifier(one.name)} AS VARCHAR), '^''', '')" for one in (*own, *extra)
        }
        # A spreadsheet may have saved the numbers and dates in its own way.
        rows = respelled(replace(contents, rows=replacing(contents.rows, unguarded)), source, is_export=True).rows
        with protected_rows(rows, source, token_store) as rows:
            texts = [column.name for column in (*own, extra[0])]
            columns = [*(Column(name, TEXT) for name in (*texts, "dv_surplus")), Column("dv_row_number", INTEGER)]
            listed = ", ".join(map(identifier, texts))
            yield columns, f"SELECT {listed}, dv_surplus_ AS dv_surplus, dv_row_number FROM ({rows.query})"


def _guarded(text: str, is_text: bool) -> str:
    if _PLAIN_NUMBER.fullmatch(text) and not (is_text and "." in text):
        return text
    is_fragile = _CHANGED_IN_TEXT.fullmatch(text) if is_text else _CHANGED_ANYWHERE.search(text)
    return f"'{text}" if is_fragile or _FORMULA.match(text) else text
