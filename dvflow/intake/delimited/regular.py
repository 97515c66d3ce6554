"""Decides whether DuckDB may read a file as it is.

Only a narrow form passes, on which CSV readers cannot differ: the header comes first, every row has exactly its
width, quotes surround whole values, all lines end alike, and no row is blank, huge or another header.
"""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from dvflow.intake.delimited.layout import Layout
from dvflow.intake.delimited.records import DELIMITERS, MAX_FIELD_CHARACTERS
from dvflow.intake.delimited.repeats import RepeatedHeaders

# Two chunks are within the limit on a value, so no row that passes can break it.
_CHUNK_BYTES = MAX_FIELD_CHARACTERS // 2


def regular_line_end(path: Path, layout: Layout) -> str | None:
    """Return the line end of a regular file, or None for any other. The file must be valid UTF-8."""
    if layout.lines_above or layout.is_spaced or layout.delimiter not in DELIMITERS:
        return None
    repeats = RepeatedHeaders(layout)
    with path.open("rb") as stream:
        header = stream.readline(_CHUNK_BYTES)
        # When it skips the header, DuckDB overlooks a quote that follows a byte-order mark.
        if header.startswith(codecs.BOM_UTF8) and set(layout.header[0]) & {'"', "\r", "\n", layout.delimiter}:
            return None
        header = header.removeprefix(codecs.BOM_UTF8)
        line_end = b"\r\n" if header.endswith(b"\r\n") else b"\n"
        grammar = _Grammar(layout.delimiter.encode(), len(layout.header), line_end)
        if not header.endswith(b"\n") or grammar.regular_length(header) != len(header):
            return None
        leftover = b""
        while chunk := leftover + stream.read(_CHUNK_BYTES):
            is_last = len(chunk) == len(leftover)
            if is_last:
                chunk += line_end
            # What follows the regular rows is either a row that the next chunk completes, or an irregular one.
            leftover = chunk[grammar.regular_length(chunk) :]
            is_irregular = (leftover and is_last) or len(leftover) >= _CHUNK_BYTES
            if is_irregular or repeats.may_be_in(chunk):
                return None
    return line_end.decode()


class _Grammar:
    """Recognises the regular rows of a file with a given delimiter, width and line end."""

    def __init__(self, delimiter: bytes, width: int, line_end: bytes) -> None:
        separator = re.escape(delimiter)
        value = rb'(?:"[^"]*+(?:""[^"]*+)*+"|[^"\r\n%b]*+)' % separator
        blank = rb'(?:[ \t\x1a"%b]|\xef\xbb\xbf)*+[\r\n]' % separator
        row = rb"%b(?:%b%b){%d}+%b" % (value, separator, value, width - 1, line_end)
        self._rows = re.compile(rb"(?:(?!%b)%b)*+" % (blank, row))
        self._blank_row = re.compile(rb"\n" + blank)
        self._line_end = line_end
        self._row_without_values = delimiter * (width - 1) + line_end
        self._value_bytes = bytes(set(range(256)) - set(delimiter + b"\r\n"))

    def regular_length(self, chunk: bytes) -> int:
        """Return how many bytes at the start of `chunk` are whole, regular rows."""
        lines = chunk[: chunk.rfind(b"\n") + 1]
        # Without quotes it is enough, and several times faster, to compare the delimiters and line ends.
        if (
            b'"' not in lines
            and lines.translate(None, self._value_bytes) == self._row_without_values * lines.count(self._line_end)
            and not self._blank_row.search(b"\n" + lines)
        ):
            return len(lines)
        rows = self._rows.match(lines)
        return rows.end() if rows else 0
