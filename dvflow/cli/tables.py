"""Prints rows as a table where that fits, and otherwise as a list of records. No name or value is ever cut.

rich's own tables pad every line with spaces, and fold or shorten the cells of a table that is too wide.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from dvflow.cli.output import as_written, line_width, paragraph, print_lines, say
from dvflow.cli.text import fill, one_line, pieces, shown, width_of, wrap

_GAP = "  "
_NARROWEST_PROSE = 24
_NARROWEST_FIRST = 16


@dataclass
class _Column:
    name: str
    cells: list[str]
    is_numeric: bool
    is_prose: bool
    width: int

    def aligned(self, text: str) -> str:
        padding = " " * (self.width - width_of(text))
        return padding + text if self.is_numeric else text + padding


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", prose: str = "") -> None:
    """Print the rows, without the columns that are empty in all. The column named `prose` may be wrapped."""
    columns = _columns(header, list(rows), prose)
    width = line_width(sys.stdout)
    paragraph()
    if title:
        say(one_line(title), "bold")
    if columns and _squeeze(columns, width):
        print_lines([_line(columns, [column.name for column in columns])], "bold")
        print_lines([_line(columns, ["-" * column.width for column in columns]), *_table_lines(columns)])
    elif columns:
        print_lines(_record_lines(columns, width))
    paragraph()


def _columns(header: Sequence[str], rows: list[Sequence[object]], prose: str) -> list[_Column]:
    columns = []
    for position, name in enumerate(header):
        values = [row[position] for row in rows]
        heading, *cells = (as_written(one_line(shown(value)), sys.stdout) for value in (name, *values))
        if any(cells):
            is_numeric = any(type(value) in (int, float) for value in values)
            columns.append(_Column(heading, cells, is_numeric, name == prose, max(map(width_of, [heading, *cells]))))
    return columns


def _squeeze(columns: list[_Column], width: int) -> bool:
    """Make the table fit if it stays readable, and return whether it does.

    Prose is wrapped. Or else the first column is narrowed, and its longer cells get a line of their own.
    """
    excess = sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1) - width
    if excess <= 0:
        return True
    for column in columns:
        if column.is_prose:
            piece_widths = [width_of(piece.rstrip()) for cell in column.cells for piece in pieces(cell)]
            if column.width - excess >= max(_NARROWEST_PROSE, *piece_widths):
                column.width -= excess
                return True
    first = columns[0]
    if first.width - excess >= max(_NARROWEST_FIRST, width_of(first.name)):
        first.width -= excess
        return True
    return False


def _line(columns: list[_Column], cells: Sequence[str]) -> str:
    return _GAP.join(column.aligned(cell) for column, cell in zip(columns, cells, strict=True))


def _table_lines(columns: list[_Column]) -> Iterator[str]:
    for first, *others in zip(*(column.cells for column in columns), strict=True):
        has_own_line = width_of(first) > columns[0].width
        if has_own_line:
            yield first
        row = ["" if has_own_line else first, *others]
        wrapped = [wrap(cell, column.width) for column, cell in zip(columns, row, strict=True)]
        for cells in zip_longest(*wrapped, fillvalue=""):
            if any(cells):
                yield _line(columns, cells)


def _record_lines(columns: list[_Column], width: int) -> Iterator[str]:
    """Give each row's first cell a line. The others follow under it, each with its column's name."""
    first, *others = columns
    for position, heading in enumerate(first.cells):
        yield f"{first.name}: {heading}"
        fields, sentences = [], []
        for column in others:
            cell = column.cells[position]
            if cell and column.is_prose:
                sentences += wrap(f"  {column.name}: {cell}", width, hang=2)
            elif cell:
                fields.append(f"{column.name}: {cell}   ")
        if fields:
            yield from fill(fields, width, "  ", "  ")
        yield from sentences
