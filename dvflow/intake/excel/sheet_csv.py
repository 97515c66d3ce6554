"""Writes a sheet as a CSV file in which each row has its own number."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from dvflow.errors import HeldError
from dvflow.intake.delimited.headerless import least_width
from dvflow.intake.delimited.layout import MAX_HEADER_LINE, Layout
from dvflow.intake.delimited.records import MAX_FIELD_CHARACTERS, MAX_ROW_CHARACTERS
from dvflow.intake.excel.notes import Note, Notes
from dvflow.intake.excel.values import CellReader
from dvflow.intake.excel.workbook import MAX_UNPACKED_BYTES, SAVE_AGAIN, Area, Row, Workbook, cell_name
from dvflow.model.source import Source


def top_rows(workbook: Workbook, sheet: str) -> list[list[str]]:
    """Return as text the rows among which a header may be. An empty row has no cells."""
    reader = CellReader(workbook.date_system)
    rows: list[list[str]] = []
    for row in workbook.read(sheet):
        if isinstance(row, Area):
            continue
        if row.number > MAX_HEADER_LINE:
            return rows + [[]] * (MAX_HEADER_LINE - len(rows))
        texts = [""] * (max(row.cells) + 1)
        for column, cell in row.cells.items():
            texts[column] = reader.text(*cell)
        _measured(texts, row.number)
        rows += [[]] * (row.number - len(rows) - 1)
        rows.append(texts)
    return rows


def write_lines(rows: Sequence[Sequence[str]], target: Path) -> None:
    """Write each row on one line, since a header is sought by its line."""
    with target.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows([re.sub("[\r\n]", " ", text) for text in row] for row in rows)


class SheetWriter:
    """Writes the rows below the header, whose place `layout` gives, and notes what a person may not expect in them."""

    def __init__(self, workbook: Workbook, source: Source, layout: Layout) -> None:
        self.notes = Notes()
        self._workbook, self._source, self._layout = workbook, source, layout
        self._first_row = layout.lines_above + layout.has_header + 1
        self._declared = sorted(layout.match.positions.values())
        self._row = self._column = self._widest = 0
        self._undeclared_reader = CellReader(workbook.date_system)
        self._readers = [self._undeclared_reader] * layout.width
        for column in source.columns:
            if (position := layout.match.positions.get(column.name)) is not None:
                self._readers[position] = CellReader(workbook.date_system, column, self._note)

    @property
    def has_unreadable(self) -> bool:
        return any(reader.has_unreadable for reader in self._readers)

    def write(self, sheet: str, top: Sequence[Sequence[str]], target: Path) -> None:
        write_lines(top[: self._layout.lines_above], target)
        self._row = self._first_row - 1
        size = 0
        with target.open("a", encoding="utf-8", newline="") as output:
            write_row = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
            if self._layout.has_header:
                write_row(top[self._layout.lines_above])
            for item in self._workbook.read(sheet):
                if isinstance(item, Area):
                    self._note_area(item)
                elif item.number >= self._first_row:
                    output.write("\n" * (item.number - self._row - 1))
                    texts = self._texts(item)
                    size += _measured(texts, item.number) + len(texts)
                    if size > MAX_UNPACKED_BYTES:  # cells can share one long text
                        limit = f"{MAX_UNPACKED_BYTES // 2**30} GiB"
                        raise HeldError(f"The sheet's values come to more than {limit}", "Deliver it as CSV.")
                    write_row(texts)
        if not self._layout.has_header and 0 < self._widest < least_width(self._source):
            raise HeldError(
                f"The sheet has no header and no value beyond column {self._widest}, "
                f"but the source declares {self._layout.width} columns",
                "With 'read: {header: false}', declare every column of the sheet, in its order. "
                "If the last ones may be empty, set 'optional: true' on them.",
            )

    def _texts(self, row: Row) -> list[str]:
        self._row = row.number
        readers, width = self._readers, self._layout.width
        texts = [""] * width
        for column, (value, shown_as) in row.cells.items():
            self._column = column
            if column < width:
                texts[column] = readers[column].text(value, shown_as)
            else:  # without the empty cells between, of which there may be thousands
                texts.append(self._undeclared_reader.text(value, shown_as))
        self._widest = max(self._widest, max(row.cells) + 1)
        if row.is_hidden:
            self.notes.add(Note.HIDDEN_ROW, row.number, 0)
        return texts

    def _note(self, note: Note) -> None:
        self.notes.add(note, self._row, self._column)

    def _note_area(self, area: Area) -> None:
        if area.rows.stop <= self._first_row:
            return
        row = max(area.rows.start, self._first_row)
        declared = [column for column in self._declared if column in area.columns]
        if area.kind == "uncalculated":
            if declared:
                cell = cell_name(row, declared[0])
                raise HeldError(f"The formula in cell {cell} has never been calculated", SAVE_AGAIN)
            if area.columns.start not in self._layout.match.ignored:
                self.notes.add(Note.UNCALCULATED, row, area.columns.start)
        elif area.kind == "hidden":
            for column in declared:
                self.notes.add(Note.HIDDEN_COLUMN, row, column)
        elif declared:
            self.notes.add(Note.MERGED, row, declared[0])


def _measured(texts: Sequence[str], number: int) -> int:
    """Return the number of characters in a row, which must be within the limits."""
    size = sum(map(len, texts))
    if size > MAX_FIELD_CHARACTERS and (size > MAX_ROW_CHARACTERS or max(map(len, texts)) > MAX_FIELD_CHARACTERS):
        limits = f"{MAX_FIELD_CHARACTERS:,} characters for a value, or {MAX_ROW_CHARACTERS:,} for a row"
        raise HeldError(f"Row {number} is beyond the limit of {limits}", "Deliver values that are so long as Parquet.")
    return size
