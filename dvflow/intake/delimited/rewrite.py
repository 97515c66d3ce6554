"""Rewrites an irregular file, row by row, as a regular one."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass, field
from pathlib import Path

from dvflow.errors import HeldError
from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import is_blank, open_text, without_trailing_blanks
from dvflow.intake.delimited.repeats import RepeatedHeaders
from dvflow.intake.delimited.syntax import DELIMITERS

_LINES_SHOWN = 5
_CODE_FENCE = "```"


@dataclass
class _Tally:
    """Counts the rows that have one kind of flaw, and remembers the lines of the first few."""

    count: int = 0
    first_lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= _LINES_SHOWN:
            self.first_lines.append(line)

    def warnings(self, singular: str, plural: str) -> tuple[str, ...]:
        if self.count == 0:
            return ()
        lines = ", ".join(map(str, self.first_lines))
        if self.count == 1:
            return (f"1 {singular} (line {lines})",)
        if self.count > _LINES_SHOWN:
            lines += f", and {self.count - _LINES_SHOWN:,} more"
        return (f"{self.count} {plural} (lines {lines})",)


def rewrite(path: Path, layout: Layout, target: Path) -> tuple[str, ...]:
    """Write each row's number, its cells and its surplus to `target`, under a header. Return the warnings."""
    width = layout.width
    repeats = RepeatedHeaders(layout)
    short_rows = _Tally()
    repeated_headers = _Tally()
    with open_text(path) as stream, target.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        write(range(width + 2))
        records = layout.records(stream)
        rows = enumerate(records, layout.lines_above + 1)
        if layout.has_header:
            next(rows)
        for number, cells in rows:
            if is_blank(cells):
                continue
            if layout.lines_above and cells == [_CODE_FENCE]:
                continue  # the title warning covers the fence that it closes
            if repeats.is_repeat(cells, records.line):
                repeated_headers.add(records.line)
            elif len(cells) == width:
                write([number, *cells, ""])
            elif len(cells) > width:
                surplus = _as_csv(without_trailing_blanks(cells[width:]))
                write([number, *cells[:width], surplus])
            else:
                _refuse_other_delimiter(cells, layout, records.line)
                if len(cells) < layout.least_width:
                    if not records.has_line_end and not short_rows.count:
                        raise _cut_off_error(records.line)
                    short_rows.add(records.line)
                padding = [""] * (width - len(cells))
                write([number, *cells, *padding, ""])
    too_short = f"shorter than {'the header' if layout.has_header else 'the declared columns'}; the rest is NULL"
    return (
        *short_rows.warnings(f"row is {too_short}", f"rows are {too_short}"),
        *repeated_headers.warnings("repeat of the header was left out", "repeats of the header were left out"),
    )


def _as_csv(cells: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def _refuse_other_delimiter(cells: list[str], layout: Layout, line: int) -> None:
    """Hold the file if a whole row is in one cell, which would otherwise load as a key with nothing else."""
    if len(cells) > 1:
        return
    for delimiter in DELIMITERS:
        if cells[0].count(delimiter) == layout.width - 1:
            raise HeldError(
                f"Line {line} is one value that looks like a whole row, separated by {delimiter!r}",
                f"Separate its values by {layout.syntax.delimiter!r}, with no quotes around the whole row.",
            )


def _cut_off_error(line: int) -> HeldError:
    return HeldError(
        f"The file looks cut off: only its last row, on line {line}, is short, and it has no line end",
        "Have it delivered again. If the row is complete, end it with a line break.",
    )
