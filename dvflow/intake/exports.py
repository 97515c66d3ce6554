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

from dvflow.errors import UsageError
from dvflow.intake.contents import identifier
from dvflow.intake.files import find_files
from dvflow.model.columns import INTEGER, TEXT, Column
from dvflow.model.source import FileOrigin, Source

LEADING = ("dv_reject_id", "error_code", "error_reason", "dv_applied_timestamp", "dv_path")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{1,4})?")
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


@contextmanager
def read_export(path: Path, source: Source) -> Iterator[tuple[list[Column], str]]:
    """The columns and the DuckDB query of a corrected export."""
    from dvflow.intake.reading import read_file

    found = find_files(path.parent, glob.escape(path.name))
    if not found:
        raise UsageError(
            f"There is no file {path}", "Export the rejects with `dvflow rejects --export`, and correct them."
        )
    own = [Column(column.name, TEXT) for column in source.columns]
    extra = [Column(name, TEXT, optional=name != "dv_reject_id") for name in (*LEADING, "dv_surplus_")]
    as_text = replace(source, columns=(*own, *extra), origin=FileOrigin(""), applied_column=None)
    with read_file(found[0], as_text) as contents:
        values = {column.name: identifier(column.name) for column in (*own, extra[0])} | {"dv_surplus": "dv_surplus_"}
        unguarded = (f"regexp_replace({value}, '^''', '') AS {identifier(name)}" for name, value in values.items())
        too_long = (
            "error('Line ' || dv_row_number || ' has more values than the header: put quotes around text with commas')"
        )
        number = f"CASE WHEN file.dv_surplus IS NULL THEN dv_row_number ELSE {too_long} END AS dv_row_number"
        columns = [*(Column(name, TEXT) for name in values), Column("dv_row_number", INTEGER)]
        yield columns, f"SELECT {', '.join(unguarded)}, {number} FROM ({contents.rows.query}) file"


def _guarded(text: str, is_text: bool) -> str:
    if _PLAIN_NUMBER.fullmatch(text) and not (is_text and "." in text):
        return text
    is_fragile = _CHANGED_IN_TEXT.fullmatch(text) if is_text else _CHANGED_ANYWHERE.search(text)
    return f"'{text}" if is_fragile or _FORMULA.match(text) else text
