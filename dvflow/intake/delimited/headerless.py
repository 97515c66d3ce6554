"""The layout of a file without a header, whose columns come in the manifest's order."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from contextlib import suppress

from dvflow.errors import HeldError
from dvflow.intake.delimited.records import is_blank, without_trailing_blanks
from dvflow.intake.delimited.syntax import OTHER_DELIMITER, Syntax
from dvflow.intake.header import declared_columns, required_columns
from dvflow.model.source import Source

Rows = list[list[str]]


def names_in_order(source: Source) -> tuple[str, ...]:
    return tuple(column.name for column in source.columns if column.is_delivered)


def least_width(source: Source) -> int:
    """How many values a row must have. Optional and deprecated columns at its end may be left out."""
    required = {column.name for column in required_columns(source)}
    return max((place for place, name in enumerate(names_in_order(source), 1) if name in required), default=1)


def choose_syntax(lines: list[str], syntaxes: Sequence[Syntax], source: Source) -> Syntax:
    """Return the syntax under which the first lines have the declared number of values."""
    width, least = len(names_in_order(source)), least_width(source)
    samples = {syntax: _sample(lines, syntax) for syntax in syntaxes}

    def fitting_rows(syntax: Syntax) -> int:
        return sum(max(least, 2) <= len(row) and len(without_trailing_blanks(row)) <= width for row in samples[syntax])

    def cell_count(syntax: Syntax) -> int:
        return sum(map(len, samples[syntax]))

    best = max(syntaxes, key=lambda syntax: (fitting_rows(syntax), cell_count(syntax)))
    if width == 1:
        best = syntaxes[0]
    elif rivals := [other for other in syntaxes if other != best and fitting_rows(other) == fitting_rows(best) > 0]:
        raise HeldError(
            f"The values could be separated by {best.delimiter!r} or by {rivals[0].delimiter!r}",
            "Set 'read: {delimiter: …}' on the source.",
        )
    if samples[best]:
        _refuse_header(samples[best][0], source)
        _refuse_other_width(samples[best], least, width)
    return best


def _sample(lines: list[str], syntax: Syntax) -> Rows:
    rows = []
    with suppress(csv.Error):  # reading the whole file will say what is wrong
        for cells in syntax.rows(lines, strict=False):
            if not is_blank(cells):
                rows.append(cells)
    return rows


def _refuse_header(first_row: list[str], source: Source) -> None:
    named = set(declared_columns(first_row, source)) - {None}
    if len(named) >= min(2, len(names_in_order(source))) and 2 * len(named) > len(without_trailing_blanks(first_row)):
        raise HeldError(
            "The first row names the columns, but the source says that its files have no header",
            "Remove 'read: {header: false}' from the source, or the header from the file.",
        )


def _refuse_other_width(rows: Rows, least: int, width: int) -> None:
    """Without a header, nothing says which column is new or missing, so any value could be in the wrong place."""
    widest = max(map(len, rows))
    narrowest = min(len(without_trailing_blanks(row)) for row in rows)
    if widest < least or narrowest > width:
        count = widest if widest < least else narrowest
        noun = "column" if count == 1 else "columns"
        raise HeldError(
            f"The file has no header and {count} {noun}, but the source declares {width}",
            f"With 'read: {{header: false}}', declare every column of the file, in its order. {OTHER_DELIMITER}",
        )
