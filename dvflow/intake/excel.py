"""Excel workbooks (.xlsx). One sheet is written out as CSV, and read as any other."""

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

MAX_UNPACKED_BYTES = 8 * 2**30
_SAVE_AGAIN = "Open it in a spreadsheet and save it again as .xlsx, or have it delivered again."


def read_excel(path: Path, source: Source, scratch: Path) -> FileContents:
    assert isinstance(source.origin, FileOrigin)
    reading, target = source.origin.reading, scratch / "sheet.csv"
    try:
        _refuse_bomb(path)
        with warnings.catch_warnings(action="ignore"), path.open("rb") as first, path.open("rb") as second:
            values = openpyxl.load_workbook(first, read_only=True, data_only=True)
            with closing(values), closing(openpyxl.load_workbook(second, read_only=True)) as formulas:
                name = _choose_sheet(values, source, reading.sheet)
                with target.open("w", encoding="utf-8", newline="") as output:
                    csv.writer(output, lineterminator="\n").writerows(_rows(values[name], formulas[name]))
    except (HeldError, OSError):
        raise
    except Exception as error:  # openpyxl raises whatever its parsers do
        raise HeldError(
            "The file is not a readable Excel workbook: it is cut off, or another archive", _SAVE_AGAIN
        ) from error
    plain = replace(source.origin, reading=replace(reading, encoding="utf-8", delimiter=","))
    return _with_points(read_delimited(target, replace(source, origin=plain), scratch), source)


def _with_points(contents: FileContents, source: Source) -> FileContents:
    """Cells are written before the header is known, so the marked points are put back outside numeric columns."""
    others = [one.name for one in source.columns if one.protection or not one.type.is_numeric]
    values = {
        name: f"replace({identifier(name)}, '{NATIVE_POINT}', '.')" for name in (*others, "dv_unmapped", "dv_surplus")
    }
    header, new_columns = (
        tuple(name.replace(NATIVE_POINT, ".") for name in names) for names in (contents.header, contents.new_columns)
    )
    return replace(contents, rows=replacing(contents.rows, values), header=header, new_columns=new_columns)


def _refuse_bomb(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise HeldError(
                f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB", "Deliver it as CSV."
            )


def _choose_sheet(workbook: Any, source: Source, wanted: str | None) -> str:
    names = [sheet.title for sheet in workbook.worksheets]
    if wanted is not None:
        if wanted not in names:
            raise HeldError(f"The workbook has no sheet '{wanted}'", did_you_mean(wanted, names))
        return wanted
    fitting = [sheet.title for sheet in workbook.worksheets if _has_header(sheet, source)]
    if len(fitting) > 1:
        raise HeldError(
            f"The sheets {', '.join(map(repr, fitting))} all have the declared columns",
            "Set 'read: {sheet: NAME}' on the source.",
        )
    return str((fitting or names)[0])


def _has_header(sheet: Any, source: Source) -> bool:
    declared, required = columns_by_key(source), set(required_columns(source))
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(values_only=True), MAX_HEADER_LINE):
        found = {declared[key] for value in row if (key := header_key(str(value))) in declared}
        if found and found >= required:
            return True
    return False


def _rows(values: Any, formulas: Any) -> Iterator[list[str]]:
    # Some writers state a size that is too small, and the rows beyond it would be lost.
    values.reset_dimensions()
    formulas.reset_dimensions()
    width = 0
    for row, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        for cell, formula in zip(row, written, strict=True):
            if formula.data_type == "f" and cell.value is None and cell.data_type not in ("s", "str"):
                raise HeldError(f"The formula in cell {formula.coordinate} has never been calculated", _SAVE_AGAIN)
            if cell.data_type == "e":
                raise HeldError(f"Cell {cell.coordinate} holds the error {cell.value}", "Correct or empty the cell.")
        width = max(width, len(row))
        yield [*map(_text, row), *[""] * (width - len(row))]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A number shown as 007 is a code.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        if value == int(value) and abs(value) < 1e16:
            return str(int(value)).zfill(digits)
        return f"{Decimal(repr(value)):f}".replace(".", NATIVE_POINT)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else value.isoformat() if isinstance(value, date | time) else str(value)
