"""Finds the header and the delimiter, by looking for the declared columns."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dvflow.errors import HeldError
from dvflow.intake.delimited.records import (
    DELIMITERS,
    MAX_ROW_CHARACTERS,
    PADDING,
    Records,
    open_text,
    too_long_error,
    without_trailing_blanks,
)
from dvflow.intake.header import MAX_COLUMNS, HeaderMatch, columns_by_key, match_header, required_columns
from dvflow.model.columns import header_key
from dvflow.model.source import Source

MAX_HEADER_LINE = 100
# Excel's way to state the delimiter, on a first line such as `sep=;`.
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n]|\\t)"?[,;\t| ]*[\r\n]*', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a file's header is, and how its values are separated.

    `is_spaced` says that a space follows each delimiter, as in `id, name`, and is no part of a value.
    """

    delimiter: str
    is_spaced: bool
    lines_above: int
    header: tuple[str, ...]
    match: HeaderMatch
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class _Candidate:
    """One line, taken as the header under one delimiter."""

    lines_above: int
    delimiter: str
    matched: frozenset[str]  # the names of the declared columns that it has
    cell_count: int
    filled_count: int


def find_layout(path: Path, source: Source) -> Layout:
    lines = _first_lines(path)
    delimiters: Sequence[str] = source.reading.delimiter or DELIMITERS
    if lines and (stated := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiters = [stated[1].replace("\\t", "\t")]
        lines[0] = "\n"
    best = _best_candidate(lines, delimiters, source)
    header_cells = _first_row(lines[best.lines_above :], best.delimiter)
    is_spaced = _is_spaced(without_trailing_blanks(header_cells))
    with open_text(path) as stream:
        records = Records(stream, best.delimiter, best.lines_above, is_spaced=is_spaced)
        header = tuple(without_trailing_blanks(next(iter(records))))
    match = match_header(header, source)
    return Layout(best.delimiter, is_spaced, best.lines_above, header, match, _title_warnings(lines, best))


def _first_lines(path: Path) -> list[str]:
    lines: list[str] = []
    size = 0
    with open_text(path) as stream:
        while len(lines) < MAX_HEADER_LINE and size <= MAX_ROW_CHARACTERS:
            line = stream.readline(MAX_ROW_CHARACTERS + 1)
            if not line:
                break
            lines.append(line)
            size += len(line)
    if lines and len(lines[0]) > MAX_ROW_CHARACTERS:
        raise too_long_error("The row", 1, MAX_ROW_CHARACTERS)
    return lines


def _best_candidate(lines: list[str], delimiters: Sequence[str], source: Source) -> _Candidate:
    """Return the first line that is plainly the header, or else the closest one, whose faults are then reported."""
    required = {column.name for column in required_columns(source)}
    # A line with one matching word may be a title, so two must match if the source has that many columns.
    live_columns = [column for column in source.columns if not column.deprecated]
    enough_matches = min(2, len(live_columns))
    seen = []
    for candidate in _candidates(lines, delimiters, source):
        if candidate.matched >= required and len(candidate.matched) >= enough_matches:
            return candidate
        seen.append(candidate)
    if not seen:
        raise HeldError(
            f"The file has no header in its first {MAX_HEADER_LINE} lines, only blanks",
            "Have it delivered again. A file without rows still needs its header.",
        )
    best = max(seen, key=lambda candidate: (candidate.matched >= required, len(candidate.matched)))
    return best if best.matched else seen[0]


def _candidates(lines: list[str], delimiters: Sequence[str], source: Source) -> Iterator[_Candidate]:
    """Yield each line that is not blank, under the delimiter that suits it best."""
    declared = columns_by_key(source)
    for index, line in enumerate(lines):
        readings = []
        for delimiter in delimiters:
            cells = _first_row(lines[index:], delimiter)
            keys = {header_key(cell) for cell in cells[: MAX_COLUMNS + 1]}
            matched = frozenset(declared[key].name for key in keys if key in declared)
            readings.append(_Candidate(index, delimiter, matched, len(cells), _count_filled(cells)))
        best = max(readings, key=lambda reading: (len(reading.matched), reading.cell_count))
        has_open_quote = line.count('"') % 2 == 1
        if best.filled_count or has_open_quote:
            yield best


def _first_row(lines: list[str], delimiter: str) -> list[str]:
    """Split the first row of `lines` leniently, since a title need not be valid CSV."""
    try:
        return next(csv.reader(lines, delimiter=delimiter))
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
        filled = _count_filled(_first_row([line], header.delimiter))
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
