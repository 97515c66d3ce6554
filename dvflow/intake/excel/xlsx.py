"""Reads the cells of an .xlsx or .xlsm file as a stream, by ECMA-376.

openpyxl's own reader drops escapes, merged cells and rows that are out of order, and cannot open a Strict workbook.
python-calamine gives no number formats, takes an uncalculated formula for an empty cell, and holds a sheet in memory.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from dvflow.errors import HeldError
from dvflow.intake.excel.workbook import (
    GENERAL,
    MAX_UNPACKED_BYTES,
    SAVE_AGAIN,
    Area,
    DateSystem,
    ErrorValue,
    IsoMoment,
    NumberFormat,
    Row,
    Sheet,
    Value,
    cell_name,
    other_format_error,
)
from dvflow.intake.excel.xml_stream import elements, local_name

# These parts of a workbook stay in memory: the texts that its cells share, and its styles, names and lists of parts.
MAX_TEXTS_BYTES = 256 * 2**20
MAX_SETTINGS_BYTES = 64 * 2**20
MAX_ROWS = 10_000_000  # Excel stops at 1,048,576, but other writers do not
_TRUE = ("1", "true")
_FALSE = ("0", "false")


class XlsxWorkbook:
    def __init__(self, archive: ZipFile) -> None:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _too_large_error("The workbook", f"{MAX_UNPACKED_BYTES // 2**30} GiB")
        self._archive = archive
        # The names of parts ignore case, and some writers use backslashes.
        self._members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}
        self.sheets: list[Sheet] = []
        self.date_system = DateSystem.FROM_1900
        self._sheet_parts: dict[str, str] = {}
        self._asks_to_be_calculated = False
        self._texts: list[str] = []
        self._formats: list[NumberFormat] = []
        main_part = self._main_part()
        related = self._related(main_part)
        self._read_settings(main_part, related)
        for kind, part in related.values():
            if kind == "sharedStrings" and part in self._members:
                items = self._kept(part, 1, "texts", MAX_TEXTS_BYTES)
                self._texts = [_text(item) for _, item in items if local_name(item.tag) == "si"]
            elif kind == "styles" and part in self._members:
                self._read_formats(part)

    @classmethod
    def open(cls, path: Path) -> XlsxWorkbook:
        archive = ZipFile(path)
        try:
            return cls(archive)
        except BaseException:
            archive.close()
            raise

    def close(self) -> None:
        self._archive.close()

    def read(self, sheet: str) -> Iterator[Row | Area]:
        formulas = _Formulas()
        number = 0
        # The size that a sheet states is never read, since writers get it wrong.
        with self._archive.open(self._members[self._sheet_parts[sheet]]) as stream:
            for _, element in elements(stream, 2):
                name = local_name(element.tag)
                if name == "row":
                    number = _row_number(element, number)
                    if cells := self._cells(element, number, formulas):
                        yield Row(number, cells, element.get("hidden") in _TRUE)
                    while formulas.without_value:
                        yield formulas.without_value.pop(0)
                elif name == "col" and element.get("hidden") in _TRUE:
                    columns = range(int(element.attrib["min"]) - 1, int(element.attrib["max"]))
                    yield Area("hidden", range(1, MAX_ROWS + 1), columns)
                elif name == "mergeCell":
                    left, top, right, bottom = range_boundaries(element.attrib["ref"])
                    yield Area("merged", range(top or 1, (bottom or MAX_ROWS) + 1), range((left or 1) - 1, right or 1))
        # XlsxWriter stores 0 for every formula, and leaves it to the next program to calculate them.
        if self._asks_to_be_calculated and formulas.are_all_zero:
            for column, rows in formulas.rows_by_column.items():
                yield Area("uncalculated", rows, range(column, column + 1))

    def _cells(self, row: Element, number: int, formulas: _Formulas) -> dict[int, tuple[Value, NumberFormat]]:
        namespace = row.tag.removesuffix("row")
        cell_tag, value_tag, formula_tag, inline_tag = (namespace + name for name in ("c", "v", "f", "is"))
        cells: dict[int, tuple[Value, NumberFormat]] = {}
        column = -1
        for cell in row.findall(cell_tag):
            reference, kind, stored = cell.get("r"), cell.get("t"), cell.findtext(value_tag)
            column = column_index_from_string(reference.rstrip("0123456789")) - 1 if reference else column + 1
            value: Value
            if kind == "inlineStr" and (inline := cell.find(inline_tag)) is not None:
                value = stored = _text(inline)
            else:
                value = self._value(kind, stored) if stored else ""
            if cell.find(formula_tag) is not None:
                formulas.add(number, column, stored if stored or kind in ("str", "inlineStr") else None)
            if value != "":
                if column in cells:
                    raise HeldError(f"The sheet has two values for cell {cell_name(number, column)}", SAVE_AGAIN)
                style = int(cell.get("s") or 0)
                cells[column] = value, self._formats[style] if 0 <= style < len(self._formats) else GENERAL
        return cells

    def _value(self, kind: str | None, stored: str) -> Value:
        match kind:
            case None | "n":
                # Some writers store more digits of a whole number than a float has.
                return int(stored) if stored.lstrip("-").isdigit() else float(stored)
            case "s" if int(stored) >= 0:
                return self._texts[int(stored)]
            case "str" | "inlineStr":
                return unescape(stored)
            case "b" if stored.lower() in _TRUE + _FALSE:
                return stored.lower() in _TRUE
            case "e":
                return ErrorValue(stored)
            case "d":
                return IsoMoment(stored)
        raise ValueError("A cell's value is not of a known type")

    def _main_part(self) -> str:
        if "mimetype" in self._members and "content.xml" in self._members:
            raise other_format_error("an OpenDocument file, such as .ods")
        parts = [part for kind, part in self._related("").values() if kind == "officeDocument"]
        if parts and parts[0].endswith(".bin"):
            raise other_format_error("a binary Excel workbook (.xlsb)")
        if not parts and "xl/workbook.xml" not in self._members:
            raise HeldError(
                "The file is a zip archive, and not an Excel workbook",
                "Have its files delivered unpacked or with gzip, or narrow the source's 'files' pattern.",
            )
        return parts[0] if parts else "xl/workbook.xml"

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that `part` refers to, by the id of the reference."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        related = {}
        for _, link in self._kept(listing, 1) if listing in self._members else ():
            target = posixpath.join("/", folder, unquote(link.attrib["Target"]).replace("\\", "/").lower())
            related[link.attrib["Id"]] = posixpath.basename(link.attrib["Type"]), posixpath.normpath(target).lstrip("/")
        return related

    def _read_settings(self, main_part: str, related: dict[str, tuple[str, str]]) -> None:
        has_sheets = False
        for _, element in self._kept(main_part, 2):
            name = local_name(element.tag)
            settings = {local_name(key): value for key, value in element.attrib.items()}
            if name == "sheet":
                has_sheets = True
                kind, part = related[settings["id"]] if settings.get("id") else ("macro", "")
                if kind == "worksheet":
                    sheet = Sheet(unescape(settings["name"]), settings.get("state", "visible") == "visible")
                    self.sheets.append(sheet)
                    self._sheet_parts[sheet.name] = part
            elif name == "workbookPr" and settings.get("date1904") in _TRUE:
                self.date_system = DateSystem.FROM_1904
            elif name == "fileVersion" and settings.get("appName") == "Calc":  # it comes before workbookPr
                self.date_system = DateSystem.FROM_1899
            elif name == "calcPr":
                self._asks_to_be_calculated = settings.get("fullCalcOnLoad") in _TRUE
        if not has_sheets:
            raise other_format_error("an Office document without sheets, such as .docx")

    def _read_formats(self, part: str) -> None:
        codes: dict[int, str] = {}
        format_ids: list[int] = []
        for parent, element in self._kept(part, 2):
            match local_name(parent.tag), local_name(element.tag):
                case "numFmts", "numFmt":
                    codes[int(element.attrib["numFmtId"])] = element.get("formatCode", "")
                case "cellXfs", "xf":
                    format_ids.append(int(element.get("numFmtId", 0)))
        by_id = {format_id: NumberFormat.of(format_id, codes.get(format_id)) for format_id in set(format_ids)}
        self._formats = [by_id[format_id] for format_id in format_ids]

    def _kept(
        self, part: str, depth: int, what: str = "styles or names", limit: int = MAX_SETTINGS_BYTES
    ) -> Iterator[tuple[Element, Element]]:
        member = self._members[part]
        if member.file_size > limit:
            raise _too_large_error(f"The workbook's table of {what}", f"{limit // 2**20} MiB")
        with self._archive.open(member) as stream:
            yield from elements(stream, depth)


class _Formulas:
    """What a sheet's formulas show of whether they were ever calculated."""

    def __init__(self) -> None:
        self.without_value: list[Area] = []
        self.are_all_zero = True
        self.rows_by_column: dict[int, range] = {}

    def add(self, row: int, column: int, stored: str | None) -> None:
        if stored is None:
            self.without_value.append(Area("uncalculated", range(row, row + 1), range(column, column + 1)))
        elif stored != "0":
            self.are_all_zero = False
        else:
            first_row = self.rows_by_column[column].start if column in self.rows_by_column else row
            self.rows_by_column[column] = range(first_row, row + 1)


def _row_number(row: Element, previous: int) -> int:
    number = int(float(row.get("r", previous + 1)))
    if number <= previous:
        raise HeldError(f"The sheet's rows are out of order: row {number} comes after row {previous}", SAVE_AGAIN)
    if number > MAX_ROWS:
        raise HeldError(f"The sheet has more than {MAX_ROWS:,} rows", "Deliver it as CSV.")
    return number


def _text(item: Element) -> str:
    """Join the runs of a text, but for those that only say how to pronounce it."""
    text = ""
    for child in item:
        name = local_name(child.tag)
        if name == "t":
            text += unescape(child.text or "")
        elif name == "r":
            text += unescape(child.findtext(child.tag.removesuffix("r") + "t", ""))
    return text


def _too_large_error(subject: str, limit: str) -> HeldError:
    return HeldError(f"{subject} unpacks to more than {limit}", "Deliver it as CSV.")
