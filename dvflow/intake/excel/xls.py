"""Reads the cells of an .xls file, with xlrd, since python-calamine gives no number formats and no hidden rows."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xlrd
from xlrd.compdoc import CompDoc

from dvflow.errors import HeldError
from dvflow.intake.excel.workbook import (
    GENERAL,
    SAVE_AGAIN,
    Area,
    DateSystem,
    ErrorValue,
    NumberFormat,
    Row,
    Sheet,
    Value,
    other_format_error,
)

_FIRST_UNICODE_VERSION = 80  # Excel 97


class XlsWorkbook:
    def __init__(self, path: Path, encoding: str | None) -> None:
        content = path.read_bytes()
        _check_container(content)
        self._book = _open(content)
        if self._book.biff_version < _FIRST_UNICODE_VERSION and self._book.codepage is None:  # xlrd would guess
            self._book = _open(content, encoding or "utf-8")
        states = zip(self._book.sheet_names(), self._book._sheet_visibility, strict=True)  # which loads no sheet
        self.sheets = [Sheet(name, is_visible=state == 0) for name, state in states]
        self.date_system = DateSystem.FROM_1904 if self._book.datemode else DateSystem.FROM_1900
        codes = {format_id: found.format_str for format_id, found in self._book.format_map.items()}
        by_id = {format_id: NumberFormat.of(format_id, code) for format_id, code in codes.items()}
        self._formats = {style.xf_index: by_id.get(style.format_key, GENERAL) for style in self._book.xf_list}

    def close(self) -> None:
        self._book.release_resources()

    def read(self, sheet: str) -> Iterator[Row | Area]:
        try:
            found = self._book.sheet_by_name(sheet)
        except UnicodeError as error:
            raise _undecodable_error() from error
        for index in range(found.nrows):
            cells = {}
            for column, (kind, stored) in enumerate(zip(found.row_types(index), found.row_values(index), strict=True)):
                if stored != "":
                    cells[column] = _value(kind, stored), self._formats.get(found.cell_xf_index(index, column), GENERAL)
            if cells:
                yield Row(index + 1, cells, index in found.rowinfo_map and bool(found.rowinfo_map[index].hidden))
        for column, settings in found.colinfo_map.items():
            if settings.hidden:
                yield Area("hidden", range(1, found.nrows + 1), range(column, column + 1))
        for top, bottom, left, right in found.merged_cells:
            yield Area("merged", range(top + 1, bottom + 1), range(left, right))


def _value(kind: int, stored: Any) -> Value:
    if kind == xlrd.XL_CELL_ERROR:
        return ErrorValue(xlrd.error_text_from_code.get(stored, "#ERROR!"))
    if kind == xlrd.XL_CELL_BOOLEAN:
        return bool(stored)
    return stored if isinstance(stored, str) else float(stored)


def _open(content: bytes, encoding: str | None = None) -> Any:
    try:
        return xlrd.open_workbook(
            file_contents=content,
            logfile=io.StringIO(),
            encoding_override=encoding,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
    except UnicodeError as error:
        raise _undecodable_error() from error
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise _encrypted_error() from error
        raise


def _check_container(content: bytes) -> None:
    """Other documents, and encrypted .xlsx files, come in the same kind of container as an .xls file."""
    container = CompDoc(content, logfile=io.StringIO())
    streams = {entry.name.lower(): entry for entry in container.dirlist}
    if "encryptedpackage" in streams:
        raise _encrypted_error()
    if not streams.keys() & {"workbook", "book"}:
        raise other_format_error("an Office document without sheets, such as .doc")
    # In a damaged file, the sectors of a small stream may form a ring, which xlrd would follow until memory runs out.
    for entry in container.dirlist:
        if entry.name.lower() in ("workbook", "book") and entry.tot_size < container.min_size_std_stream:
            sector, seen = entry.first_SID, set()
            while sector >= 0:
                if sector in seen:
                    raise ValueError("The sectors of a stream form a ring")
                seen.add(sector)
                sector = container.SSAT[sector]


def _encrypted_error() -> HeldError:
    return HeldError(
        "The workbook is encrypted", "Have it delivered without a password, and without a label that encrypts it."
    )


def _undecodable_error() -> HeldError:
    return HeldError(
        "A text in the workbook cannot be decoded",
        f"If it is older than Excel 97 and names no code page, set 'read: {{encoding: …}}' on the source. {SAVE_AGAIN}",
    )
