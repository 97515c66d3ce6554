"""Finds the header of a file for which no columns are declared yet, by the shape of its first lines."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from operator import length_hint
from typing import NamedTuple

from dvflow.intake.delimited.records import is_blank, without_trailing_blanks
from dvflow.intake.delimited.syntax import Syntax


class TableStart(NamedTuple):
    """Where a table starts under one syntax. `rows_alike` have as many cells as its first row, which is counted too."""

    syntax: Syntax
    lines_above: int
    rows_alike: int
    first_width: int
    greatest_width: int


def table_start(lines: list[str], syntaxes: Sequence[Syntax], *, has_titles: bool = True) -> TableStart:
    """Choose the syntax under which the most lines look like one table."""
    starts = [_start_under(syntax, lines, has_titles) for syntax in syntaxes]
    return max(starts, key=lambda start: (start.first_width > 1, start.rows_alike, start.first_width))


def _start_under(syntax: Syntax, lines: list[str], has_titles: bool) -> TableStart:
    rows = _rows_by_line(lines, syntax)
    widths = [len(without_trailing_blanks(cells)) for cells in rows.values()]
    usual_width = _usual_width(widths)
    for lines_above, cells in rows.items():
        if not (has_titles and _is_title(cells, usual_width)):
            rows_alike = sum(len(other) == len(cells) for other in rows.values())
            return TableStart(syntax, lines_above, rows_alike, len(without_trailing_blanks(cells)), max(widths))
    return TableStart(syntax, min(rows, default=0), 0, 0, max(widths, default=0))


def _rows_by_line(lines: list[str], syntax: Syntax) -> dict[int, list[str]]:
    """Return the rows that are not blank, each under the number of lines above it."""
    rows = {}
    remaining = iter(lines)
    lines_above = 0
    with suppress(csv.Error):  # reading the whole file will say what is wrong
        for cells in syntax.rows(remaining, strict=False):
            if not is_blank(cells):
                rows[lines_above] = cells
            lines_above = len(lines) - length_hint(remaining)
    return rows


def _usual_width(widths: list[int]) -> int:
    """Return the greatest width that many rows have. Titles are narrower, and a row with surplus values is rare."""
    counts = Counter(width for width in widths if width > 1)
    frequent = [width for width, count in counts.items() if count >= max(2, len(widths) / 4)]
    if frequent:
        return max(frequent)
    return max(counts, key=counts.__getitem__) if 2 * counts.total() > len(widths) else 1


def _is_title(cells: list[str], usual_width: int) -> bool:
    filled = sum(not is_blank([cell]) for cell in cells)
    if len(without_trailing_blanks(cells)) < usual_width:
        return filled <= max(2, usual_width // 2)
    # A title may stand in the last column, and a header may have blanks.
    return 2 * filled < usual_width
