"""Decides whether DuckDB may read a file as it is.

Only a narrow form passes, on which CSV readers cannot differ: no title comes first, all rows have the same
width, quotes surround whole values, all lines end alike, and no row is blank, huge or another header.
A file with a byte order mark inside it does not pass either.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import INNER_MARK, MAX_FIELD_CHARACTERS
from dvflow.intake.delimited.repeats import RepeatedHeaders
from dvflow.intake.delimited.syntax import DELIMITERS

# Two chunks are within the limit on a value, so no row that passes can break it.
_CHUNK_BYTES = MAX_FIELD_CHARACTERS // 2
_ALL_BUT_QUOTES_AND_BREAKS = bytes(set(range(256)) - set(b'"\r\n'))


@dataclass(frozen=True)
class RegularFile:
    line_end: str
    has_multiline_values: bool


def as_regular(path: Path, layout: Layout) -> RegularFile | None:
    """Describe a regular file, or return None for any other. The file must be valid UTF-8."""
    syntax = layout.syntax
    if layout.lines_above or syntax.is_spaced or syntax.escape:
        return None
    if syntax.delimiter not in DELIMITERS or syntax.quote not in ('"', ""):
        return None
    repeats = RepeatedHeaders(layout)
    has_multiline_values = False
    with path.open("rb") as stream:
        first_line = stream.readline(_CHUNK_BYTES)
        line_end = b"\r\n" if first_line.endswith(b"\r\n") else b"\n"
        grammar = _Grammar(syntax.delimiter.encode(), layout.width, line_end, has_quotes=bool(syntax.quote))
        if not first_line.endswith(b"\n") or grammar.regular_length(first_line) != len(first_line):
            return None
        leftover = b""
        while chunk := leftover + stream.read(_CHUNK_BYTES):
            is_last = len(chunk) == len(leftover)
            if is_last:
                chunk += line_end
            # What follows the regular rows is either a row that the next chunk completes, or an irregular one.
            length = grammar.regular_length(chunk)
            leftover = chunk[length:]
            is_irregular = (leftover and is_last) or len(leftover) >= _CHUNK_BYTES
            if is_irregular or repeats.may_be_in(chunk):
                return None
            has_multiline_values = has_multiline_values or _has_open_quote(chunk[:length])
    return RegularFile(line_end.decode(), has_multiline_values)


def _has_open_quote(lines: bytes) -> bool:
    """Whether any line has an odd number of quotes."""
    return b'"' in lines and b'"' in lines.translate(None, _ALL_BUT_QUOTES_AND_BREAKS).replace(b'""', b"")


class _Grammar:
    """Recognises the regular rows of a file with a given delimiter, width and line end."""

    def __init__(self, delimiter: bytes, width: int, line_end: bytes, *, has_quotes: bool) -> None:
        separator = re.escape(delimiter)
        value = rb'(?:"[^"]*+(?:""[^"]*+)*+"|[^"\r\n%b]*+)' % separator if has_quotes else rb"[^\r\n%b]*+" % separator
        blank = rb'[ \t\x1a"%b]*+[\r\n]' % separator
        row = rb"%b(?:%b%b){%d}+%b" % (value, separator, value, width - 1, line_end)
        self._rows = re.compile(rb"(?:(?!%b)%b)*+" % (blank, row))
        self._blank_row = re.compile(rb"\n" + blank)
        self._line_end = line_end
        self._row_without_values = delimiter * (width - 1) + line_end
        self._value_bytes = bytes(set(range(256)) - set(delimiter + b"\r\n"))

    def regular_length(self, chunk: bytes) -> int:
        """Return how many bytes at the start of `chunk` are whole, regular rows."""
        lines = chunk[: chunk.rfind(b"\n") + 1]
        if INNER_MARK.encode() in lines:
            return 0
        # Without quotes it is enough, and several times faster, to compare the delimiters and line ends.
        if (
            b'"' not in lines
            and lines.translate(None, self._value_bytes) == self._row_without_values * lines.count(self._line_end)
            and not self._blank_row.search(b"\n" + lines)
        ):
            return len(lines)
        rows = self._rows.match(lines)
        return rows.end() if rows else 0
