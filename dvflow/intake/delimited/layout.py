"""Finds the header and the delimiter, by looking for the declared columns. `dvflow init` declares none."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from dvflow.errors import HeldError
from dvflow.intake.delimited import headerless
from dvflow.intake.delimited.records import (
    MAX_ROW_CHARACTERS,
    MAX_WRITTEN_CHARACTERS,
    PADDING,
    Records,
    open_text,
    too_long_error,
    without_trailing_blanks,
)
from dvflow.intake.delimited.syntax import DELIMITERS, OTHER_DELIMITER, Syntax
from dvflow.intake.delimited.undeclared import table_start
from dvflow.intake.header import MAX_COLUMNS, HeaderMatch, declared_columns, match_header, required_columns
from dvflow.model.source import Source

MAX_LINES_ABOVE = 100
MAX_HEADER_LINE = MAX_LINES_ABOVE + 1
# Excel's way to state the delimiter, on a first line such as `sep=;`.
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n]|\\t)"?[,;\t| ]*[\r\n]*', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a file's header is, and how its values are written.

    For a file without a header, `header` has the declared names. A row of less than `least_width` values is short.
    """

    syntax: Syntax
    lines_above: int
    has_header: bool
    header: tuple[str, ...]
    least_width: int
    match: HeaderMatch
    warnings: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.header)

    def records(self, stream: TextIO) -> Records:
        """In joined files, a mark goes away with the repeated header. Without one, it would stay in a row's key."""
        return Records(stream, self.syntax, self.lines_above, drops_marks=not self.has_header)


@dataclass(frozen=True)
class _Candidate:
    """One line, taken as the header under one delimiter."""

    lines_above: int
    syntax: Syntax
    matched: frozenset[str]  # the names of the declared columns that it has
    cell_count: int
    filled_count: int


def find_layout(path: Path, source: Source) -> Layout:
    reading = source.reading
    lines = _first_lines(path)
    delimiters: Sequence[str] = reading.delimiter or DELIMITERS
    separator_line = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    if separator_line:
        delimiters = [separator_line[1].replace("\\t", "\t")]
        lines[0] = "\n"
    syntaxes = [Syntax.of(reading, delimiter) for delimiter in delimiters]
    if reading.header:
        return _with_header(path, lines, syntaxes, source)
    if source.columns:
        syntax = headerless.choose_syntax(lines, syntaxes, source)
        names = headerless.names_in_order(source)
        match = HeaderMatch({name: position for position, name in enumerate(names)}, unmapped={})
    else:
        start = table_start(lines, syntaxes, has_titles=False)
        syntax, names = start.syntax, tuple(f"column_{place + 1}" for place in range(max(start.greatest_width, 1)))
        match = match_header(names, source)
    return Layout(syntax, 1 if separator_line else 0, False, names, headerless.least_width(source), match)


def _with_header(path: Path, lines: list[str], syntaxes: Sequence[Syntax], source: Source) -> Layout:
    best = _best_candidate(lines, syntaxes, source)
    header_cells = without_trailing_blanks(_first_row(lines[best.lines_above :], best.syntax))
    syntax = replace(best.syntax, is_spaced=_is_spaced(header_cells))
    with open_text(path) as stream:
        header = tuple(without_trailing_blanks(next(iter(Records(stream, syntax, best.lines_above)))))
    try:
        match = match_header(header, source)
    except HeldError as error:
        if best.matched or len(header) > MAX_COLUMNS:
            raise
        raise HeldError(error.cause, f"{_no_header_remedy(len(lines))} {error.remedy}") from None
    if source.reading.quote is None and all(re.fullmatch("'.+'", name.strip()) for name in header):
        raise HeldError(
            "The header's names are in single quotes, which would stay in the values",
            """Set 'read: {quote: "'"}' on the source.""",
        )
    return Layout(syntax, best.lines_above, True, header, len(header), match, _title_warnings(lines, best))


def _no_header_remedy(lines_searched: int) -> str:
    remedy = f"If the file has no header, set 'read: {{header: false}}' on the source. {OTHER_DELIMITER}"
    if lines_searched == MAX_HEADER_LINE:
        remedy += f" At most {MAX_LINES_ABOVE} lines may stand above a header."
    return remedy


def _first_lines(path: Path) -> list[str]:
    lines: list[str] = []
    size = 0
    with open_text(path) as stream:
        while len(lines) < MAX_HEADER_LINE and size <= MAX_WRITTEN_CHARACTERS:
            line = stream.readline(MAX_WRITTEN_CHARACTERS + 1)
            if not line:
                break
            lines.append(line)
            size += len(line)
    if lines and len(lines[0]) > MAX_WRITTEN_CHARACTERS:
        raise too_long_error("The row", 1, MAX_ROW_CHARACTERS)
    return lines


def _best_candidate(lines: list[str], syntaxes: Sequence[Syntax], source: Source) -> _Candidate:
    """Return the first line that is plainly the header, or else the closest one, whose faults are then reported."""
    if not source.columns and (start := table_start(lines, syntaxes)).greatest_width:
        cells = _first_row(lines[start.lines_above :], start.syntax)
        return _Candidate(start.lines_above, start.syntax, frozenset(), len(cells), _count_filled(cells))
    required = {column.name for column in required_columns(source)}
    # A line with one matching word may be a title, so two must match if the source has that many columns.
    live_columns = [column for column in source.columns if not column.deprecated]
    enough_matches = min(2, len(live_columns))
    seen = []
    for candidate in _candidates(lines, syntaxes, source):
        if candidate.matched >= required and len(candidate.matched) >= enough_matches:
            return candidate
        seen.append(candidate)
    if not seen:
        raise HeldError(
            f"The file has no header, only blanks, and at most {MAX_LINES_ABOVE} lines may stand above a header",
            "Have it delivered again. A file without rows still needs its header.",
        )
    best = max(seen, key=lambda candidate: (candidate.matched >= required, len(candidate.matched)))
    return best if best.matched else seen[0]


def _candidates(lines: list[str], syntaxes: Sequence[Syntax], source: Source) -> Iterator[_Candidate]:
    """Yield each line that is not blank, under the delimiter that suits it best."""
    for index, line in enumerate(lines):
        readings = []
        for syntax in syntaxes:
            cells = _first_row(lines[index:], syntax)
            matched = frozenset(column.name for column in declared_columns(cells[: MAX_COLUMNS + 1], source) if column)
            readings.append(_Candidate(index, syntax, matched, len(cells), _count_filled(cells)))
        best = max(readings, key=lambda reading: (len(reading.matched), reading.cell_count))
        has_open_quote = line.count('"') % 2 == 1
        if best.filled_count or has_open_quote:
            yield best


def _first_row(lines: list[str], syntax: Syntax) -> list[str]:
    """Split the first row of `lines` leniently, since a title need not be valid CSV."""
    try:
        return next(syntax.rows(lines, strict=False), [])
    except csv.Error:
        return []


def _is_spaced(header: list[str]) -> bool:
    names = [cell.strip(" ") for cell in header]
    return len(header) > 1 and header == [names[0], *(f" {name}" for name in names[1:])]


def _count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip(PADDING)) for cell in cells)


def _title_warnings(lines: list[str], header: _Candidate) -> tuple[str, ...]:
    """Warn of the titles above the header, and hold the file if one of them could be a row of data."""
    titles = 0
    for number, line in enumerate(lines[: header.lines_above], 1):
        filled = _count_filled(_first_row([line], header.syntax))
        if filled > max(2, header.filled_count * 3 // 4):
            raise HeldError(
                f"Line {number} is above the header on line {header.lines_above + 1}, but is as wide as a row of data",
                "Remove it if it is a title, or move the header to the top.",
            )
        if filled:
            titles += 1
    if not titles:
        return ()
    noun = "lines" if titles > 1 else "line"
    return (f"Left out {titles} title {noun} above the header on line {header.lines_above + 1}",)
