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
    too_long,
    without_trailing_blanks,
)
from dvflow.intake.header import MAX_COLUMNS, HeaderMatch, columns_by_key, match_header, required_columns
from dvflow.model.columns import header_key
from dvflow.model.source import Source

MAX_HEADER_LINE = 100
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n]|\\t)"?[,;\t| ]*[\r\n]*', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """`is_spaced` says that a space follows each delimiter, as in `id, name`, and is no part of a value."""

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
    matched: frozenset[str]
    width: int


def find_layout(path: Path, source: Source) -> Layout:
    lines = _first_lines(path)
    delimiters: Sequence[str] = source.reading.delimiter or DELIMITERS
    if lines and (stated := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiters = [stated[1].replace("\\t", "\t")]
        lines[0] = "\n"
    best = _best_candidate(lines, delimiters, source)
    is_spaced = _is_spaced(without_trailing_blanks(_cells(lines[best.lines_above :], best.delimiter)))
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
            if not (line := stream.readline(MAX_ROW_CHARACTERS + 1)):
                break
            lines.append(line)
            size += len(line)
    if lines and len(lines[0]) > MAX_ROW_CHARACTERS:
        raise too_long("The row", 1, MAX_ROW_CHARACTERS)
    return lines


def _best_candidate(lines: list[str], delimiters: Sequence[str], source: Source) -> _Candidate:
    """The first line that is plainly the header, or else the nearest thing, whose faults are then reported."""
    required = {column.name for column in required_columns(source)}
    # One matching word may be a title, where more could match.
    convincing = min(2, sum(not column.deprecated for column in source.columns))
    seen = []
    for candidate in _candidates(lines, delimiters, source):
        if candidate.matched >= required and len(candidate.matched) >= convincing:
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
    """Each line that is not blank, under the delimiter that suits it best."""
    declared = columns_by_key(source)
    for index, line in enumerate(lines):
        readings = []
        for delimiter in delimiters:
            cells = _cells(lines[index:], delimiter)
            keys = {header_key(cell) for cell in cells[: MAX_COLUMNS + 1]}
            matched = frozenset(declared[key].name for key in keys if key in declared)
            readings.append((len(matched), len(cells), _Candidate(index, delimiter, matched, _count_filled(cells))))
        candidate = max(readings, key=lambda reading: reading[:2])[2]
        if candidate.width or line.count('"') % 2:
            yield candidate


def _cells(lines: list[str], delimiter: str) -> list[str]:
    """The first row, read leniently: a title need not be valid CSV."""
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
    titles = 0
    for number, line in enumerate(lines[: header.lines_above], 1):
        filled = _count_filled(_cells([line], header.delimiter))
        if filled > max(2, header.width * 3 // 4):
            raise HeldError(
                f"Line {number} is above the header on line {header.lines_above + 1}, but is as wide as a row of data",
                "Remove it if it is a title, or move the header to the top.",
            )
        titles += filled > 0
    if not titles:
        return ()
    return (f"Left out {titles} title line{'s' * (titles > 1)} above the header on line {header.lines_above + 1}",)
