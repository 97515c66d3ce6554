"""Opens a workbook, chooses its sheet, and finds the header in it."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dvflow.errors import HeldError, did_you_mean
from dvflow.intake.contents import FileContents
from dvflow.intake.delimited import read_delimited
from dvflow.intake.delimited.headerless import names_in_order
from dvflow.intake.delimited.layout import Layout, find_layout
from dvflow.intake.delimited.syntax import OTHER_DELIMITER
from dvflow.intake.excel.sheet_csv import SheetWriter, top_rows, write_lines
from dvflow.intake.excel.workbook import SAVE_AGAIN, Workbook
from dvflow.intake.excel.xls import XlsWorkbook
from dvflow.intake.excel.xlsx import XlsxWorkbook
from dvflow.intake.header import MAX_COLUMNS, declared_columns, required_columns
from dvflow.model.source import FileOrigin, Source

_NAME_THE_SHEET = "Set 'read: {sheet: NAME}' on the source."


class _Fit(NamedTuple):
    """How well a sheet suits a source. The better of two is the greater."""

    is_match: bool
    columns_named: int
    has_rows: bool


def read_excel(path: Path, source: Source, scratch: Path) -> FileContents:
    assert isinstance(source.origin, FileOrigin)
    # These settings describe the source's text files, and not the one that is written here.
    reading = replace(source.reading, encoding="utf-8", delimiter=",", quote='"', escape=None)
    csv_source = replace(source, origin=replace(source.origin, reading=reading))
    target = scratch / "sheet.csv"
    with _opened(path, source.reading.encoding) as workbook:
        sheet, passed_over = _choose_sheet(workbook, source)
        top = top_rows(workbook, sheet)
        writer = SheetWriter(workbook, source, _layout(workbook, sheet, top, csv_source, target))
        writer.write(sheet, top, target)
    contents = read_delimited(target, csv_source, scratch)
    rows = replace(contents.rows, has_unreadable=writer.has_unreadable)
    warnings = contents.warnings + writer.notes.warnings()
    if passed_over:
        warnings += (f"Read the sheet {sheet!r}, and left out {_listed(passed_over)}. 'read: {{sheet: …}}' can say so",)
    return replace(contents, rows=rows, warnings=warnings)


def visible_sheets(path: Path) -> list[str]:
    """Return the names of an unpacked workbook's visible sheets, in their order and without charts.

    `read_excel` reads each of them for a source that names it in `read.sheet`.
    """
    with _opened(path) as workbook:
        return _visible(workbook)


def first_rows(path: Path, sheet: str) -> list[list[str]]:
    """Return as text the rows of a sheet among which its header may be. An empty row has no cells."""
    with _opened(path) as workbook:
        return top_rows(workbook, sheet)


@contextmanager
def _opened(path: Path, encoding: str | None = None) -> Iterator[Workbook]:
    with path.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    try:
        workbook: Workbook = XlsxWorkbook.open(path) if is_zip else XlsWorkbook(path, encoding)
        with closing(workbook):
            yield workbook
    except (HeldError, MemoryError):
        raise
    except Exception as error:  # on a damaged file, the parsers raise errors of every kind
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # that is a seek before the start
            raise
        raise HeldError("The Excel workbook is cut off or damaged", SAVE_AGAIN) from error


def _visible(workbook: Workbook) -> list[str]:
    return [sheet.name for sheet in workbook.sheets if sheet.is_visible]


def _choose_sheet(workbook: Workbook, source: Source) -> tuple[str, list[str]]:
    """Return the sheet that the source names, or else the visible one with its columns, or else the closest one.

    With it come the other visible sheets that have rows, unless the source names one.
    """
    names, wanted = [sheet.name for sheet in workbook.sheets], source.reading.sheet
    if not names:
        raise HeldError("The workbook has no sheet of cells", "Have it delivered again.")
    if wanted is not None:
        if wanted not in names:
            raise HeldError(f"The workbook has no sheet of cells named '{wanted}'", did_you_mean(wanted, names))
        return wanted, []
    visible = _visible(workbook)
    if not visible:
        raise HeldError(f"The workbook's sheets are all hidden: {_listed(names)}", _NAME_THE_SHEET)
    if len(visible) == 1:
        return visible[0], []
    fits = {name: _fit(top_rows(workbook, name), source) for name in visible}
    matching = [name for name in visible if fits[name].is_match]
    if len(matching) > 1:
        what = "the declared columns" if source.reading.header else "rows"
        raise HeldError(f"The sheets {_listed(matching)} all have {what}", _NAME_THE_SHEET)
    best = max(visible, key=fits.__getitem__)
    return best, [name for name in visible if name != best and fits[name].has_rows]


def _fit(rows: list[list[str]], source: Source) -> _Fit:
    if not source.reading.header:
        return _Fit(bool(rows), 0, bool(rows))
    required = set(required_columns(source))
    named = [set(declared_columns(row[: MAX_COLUMNS + 1], source)) - {None} for row in rows]
    is_match = any(columns and columns >= required for columns in named)
    return _Fit(is_match, max(map(len, named), default=0), bool(rows))


def _layout(workbook: Workbook, sheet: str, top: list[list[str]], source: Source, target: Path) -> Layout:
    if not source.reading.header:  # a sheet does not store the empty cells at the end of a row
        width = len(names_in_order(source))
        top = [row + [""] * (width - len(row)) for row in top]
    write_lines(top, target)
    try:
        return find_layout(target, source)
    except HeldError as error:
        remedy = error.remedy.replace(f" {OTHER_DELIMITER}", "")
        others = [other for other in workbook.sheets if other.name != sheet]
        if others and source.reading.sheet is None:
            names = ", ".join(repr(other.name) + ("" if other.is_visible else " (hidden)") for other in others)
            remedy += f" To read another sheet, name it in 'read: {{sheet: NAME}}': {names}."
        raise HeldError(f"In the sheet {sheet!r}, {error.cause[0].lower()}{error.cause[1:]}", remedy) from None


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
