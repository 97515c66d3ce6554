"""Holds a file in which quotes may be plain text.

In a file that does not quote its values, one value may start with a quote, and a later one end with an inch mark. That
is also valid CSV, in which all the rows between the two are a single value.
"""

from __future__ import annotations

from pathlib import Path

from dvflow.errors import HeldError
from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import open_text


def refuse_stray_quotes(path: Path, layout: Layout) -> None:
    """Raise `HeldError` if quotes join what looks like rows or cells, and nothing shows that they are meant to."""
    doubtful_line = None
    with open_text(path) as stream:
        records = layout.records(stream)
        for cells in records:
            lines = records.written
            if layout.has_header and records.line == layout.lines_above + 1 and lines[0].startswith('"'):
                return  # the header is quoted
            if len(lines) == 1 and (len(cells) >= layout.width or '"' not in lines[0]):
                continue
            if _reads_better_unquoted(lines, cells, layout):
                doubtful_line = doubtful_line or records.line
            elif len(lines) > 1:
                return  # the file does put line breaks inside quotes
    if doubtful_line:
        raise HeldError(
            f"A quote in the row on line {doubtful_line} joins what looks like separate rows or cells into one value",
            "If the file does not put quotes around values, set 'read: {quote: none}' on the source. "
            "If it is really one value, set 'read: {quote: '\"'}'.",
        )


def _reads_better_unquoted(lines: list[str], cells: list[str], layout: Layout) -> bool:
    """Whether most of a row's lines would be whole rows if their quotes were plain text."""
    delimiter = layout.syntax.delimiter
    if layout.width > 1 and not any(delimiter in cell and '"' not in cell for cell in cells):
        return False
    whole_rows = sum(_count_cells(line, layout) == layout.width for line in lines)
    other_lines = sum(bool(line.strip()) for line in lines) - whole_rows
    # A value hardly ever holds a tab, so less proof is needed there.
    return whole_rows >= other_lines if delimiter == "\t" else whole_rows > other_lines


def _count_cells(line: str, layout: Layout) -> int:
    """A comma or a semicolon before a space is taken for the punctuation of a sentence."""
    delimiter = layout.syntax.delimiter
    if delimiter in ",;" and not layout.syntax.is_spaced:
        line = line.replace(f"{delimiter} ", " ")
    return line.count(delimiter) + 1
