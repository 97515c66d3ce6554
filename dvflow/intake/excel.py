"""Excel workbooks (.xlsx). One sheet is written out as CSV, and then read like any other CSV file."""

from __future__ import annotations

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from dvflow.errors import HeldError, did_you_mean
from dvflow.intake.contents import NATIVE_POINT, FileContents, identifier, replacing
from dvflow.intake.delimited import read_delimited
from dvflow.intake.delimited.layout import MAX_HEADER_LINE
from dvflow.intake.header import columns_by_key, required_columns
from dvflow.model.columns import header_key
from dvflow.model.source import FileOrigin, Source
from dvflow.sqlgen.unreadable import SPREADSHEET_ERROR

MAX_UNPACKED_BYTES = 8 * 2**30
_SAVE_AGAIN = "Open the file in a spreadsheet and save it again as .xlsx, or have it delivered again."


def read_excel(path: Path, source: Source, scratch: Path) -> FileContents:
    assert isinstance(source.origin, FileOrigin)
    reading = source.origin.reading
    target = scratch / "sheet.csv"
    errors: set[str] = set()
    try:
        _refuse_zip_bomb(path)
        # openpyxl gives either a cell's value or its formula, so the workbook is opened once for each.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as value_stream,
            path.open("rb") as formula_stream,
            closing(openpyxl.load_workbook(value_stream, read_only=True, data_only=True)) as values,
            closing(openpyxl.load_workbook(formula_stream, read_only=True)) as formulas,
        ):
            name = _choose_sheet(values, source, reading.sheet)
            with target.open("w", encoding="utf-8", newline="") as output:
                rows = _rows(values[name], formulas[name], reading.null_values, errors)
                csv.writer(output, lineterminator="\n").writerows(rows)
    except (HeldError, OSError):
        raise
    except Exception as error:  # openpyxl raises whatever its parsers do
        raise HeldError(
            "The file is not a readable Excel workbook: it is cut off, or another archive", _SAVE_AGAIN
        ) from error
    csv_origin = replace(source.origin, reading=replace(reading, encoding="utf-8", delimiter=","))
    contents = read_delimited(target, replace(source, origin=csv_origin), scratch)
    if errors:
        unmarked = {name: f"replace({name}, '{SPREADSHEET_ERROR.mark}', '')" for name in ("dv_unmapped", "dv_surplus")}
        contents = replace(contents, rows=replace(replacing(contents.rows, unmarked), has_unreadable=True))
    return _restore_points(contents, source)


def _restore_points(contents: FileContents, source: Source) -> FileContents:
    """Turn `NATIVE_POINT` back into a point everywhere but in the numeric columns.

    The cells are written before the header is known, so every fraction has been marked, whatever its column.
    """
    text_columns = [column.name for column in source.columns if column.protection or not column.type.is_numeric]
    text_columns += ["dv_unmapped", "dv_surplus"]
    expressions = {name: f"replace({identifier(name)}, '{NATIVE_POINT}', '.')" for name in text_columns}
    return replace(
        contents,
        rows=replacing(contents.rows, expressions),
        header=tuple(name.replace(NATIVE_POINT, ".") for name in contents.header),
        new_columns=tuple(name.replace(NATIVE_POINT, ".") for name in contents.new_columns),
    )


def _refuse_zip_bomb(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise HeldError(
                f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB", "Deliver it as CSV."
            )


def _choose_sheet(workbook: Any, source: Source, wanted: str | None) -> str:
    """Return the name of the wanted sheet, or else of the one with the declared columns, or else of the first."""
    names = [sheet.title for sheet in workbook.worksheets]
    if wanted is not None:
        if wanted not in names:
            raise HeldError(f"The workbook has no sheet '{wanted}'", did_you_mean(wanted, names))
        return wanted
    matching = [sheet.title for sheet in workbook.worksheets if _has_header(sheet, source)]
    if len(matching) > 1:
        raise HeldError(
            f"The sheets {', '.join(map(repr, matching))} all have the declared columns",
            "Set 'read: {sheet: NAME}' on the source.",
        )
    return str((matching or names)[0])


def _has_header(sheet: Any, source: Source) -> bool:
    declared = columns_by_key(source)
    required = set(required_columns(source))
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(values_only=True), MAX_HEADER_LINE):
        keys = (header_key(str(value)) for value in row)
        columns = {declared[key] for key in keys if key in declared}
        if columns and columns >= required:
            return True
    return False


def _rows(values: Any, formulas: Any, null_values: tuple[str, ...], errors: set[str]) -> Iterator[list[str]]:
    """Yield the rows of a sheet as text, each padded to the widest row so far."""
    # Some writers state a size that is too small, and the rows beyond it would be lost.
    values.reset_dimensions()
    formulas.reset_dimensions()
    width = 0
    for row, formula_row in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        for cell, formula in zip(row, formula_row, strict=True):
            if formula.data_type == "f" and cell.value is None and cell.data_type not in ("s", "str"):
                raise HeldError(f"The formula in cell {formula.coordinate} has never been calculated", _SAVE_AGAIN)
            if cell.data_type == "e" and cell.value not in null_values:
                errors.add(cell.value)
        width = max(width, len(row))
        padding = [""] * (width - len(row))
        texts = [_text(cell) for cell in row]
        for position, cell in enumerate(row):
            if cell.data_type == "e" and cell.value in errors:
                texts[position] = SPREADSHEET_ERROR.marked(cell.value)
        yield [*texts, *padding]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A number shown as 007 is a code, and keeps its zeros.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        if value == int(value) and abs(value) < 1e16:
            return str(int(value)).zfill(digits)
        return f"{Decimal(repr(value)):f}".replace(".", NATIVE_POINT)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if value is None:
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)
