"""Splits text into lines and cells, within the limits on size."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from dvflow.errors import HeldError

MAX_FIELD_CHARACTERS = 1_000_000
MAX_ROW_CHARACTERS = 2_000_000
DELIMITERS = (",", ";", "\t", "|")

# A stray byte-order mark is left by joining files, and Ctrl-Z ends a DOS file.
PADDING = " \t\ufeff\x1a"


def open_text(path: Path) -> TextIO:
    # This limit applies to the whole process, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    return path.open(encoding="utf-8-sig", newline="")


def without_trailing_blanks(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip(PADDING):
        end -= 1
    return cells[:end]


class Records:
    """Iterates over the rows of a file after its first `skip` lines.

    `line` is the line on which the latest row starts, and `has_line_end` says whether that row ends in a line break.
    """

    def __init__(self, stream: TextIO, delimiter: str, skip: int, *, is_spaced: bool = False) -> None:
        for _ in range(skip):
            stream.readline()
        self.line = skip + 1
        self.has_line_end = True
        self._stream = stream
        self._delimiter = delimiter
        self._is_spaced = is_spaced
        self._row_size = 0
        self._is_exhausted = False

    def __iter__(self) -> Iterator[list[str]]:
        first_line = self.line
        reader = csv.reader(self._lines(), delimiter=self._delimiter, skipinitialspace=self._is_spaced, strict=True)
        try:
            for cells in reader:
                if self._row_size > MAX_FIELD_CHARACTERS and max(map(len, cells)) > MAX_FIELD_CHARACTERS:
                    raise too_long_error("A value in the row", self.line, MAX_FIELD_CHARACTERS)
                yield cells
                self.line = first_line + reader.line_num
                self._row_size = 0
        except csv.Error as error:
            raise self._quote_error() from error

    def _lines(self) -> Iterator[str]:
        while text := self._stream.readline(MAX_ROW_CHARACTERS + 1):
            self._row_size += len(text)
            if self._row_size > MAX_ROW_CHARACTERS:
                raise too_long_error("The row", self.line, MAX_ROW_CHARACTERS)
            self.has_line_end = text[-1] in "\r\n"
            yield text
        self._is_exhausted = True

    def _quote_error(self) -> HeldError:
        if self._is_exhausted:
            return HeldError(
                f"A quote in the row on line {self.line} is never closed, so the file may be cut off",
                "Close the quote, or have the file delivered again.",
            )
        return HeldError(
            f"The row on line {self.line} has text after a closing quote, so it is unclear where the value ends",
            'Put quotes around the whole value, and write each quote inside it twice: "a ""b"" c".',
        )


def too_long_error(subject: str, line: int, limit: int) -> HeldError:
    return HeldError(
        f"{subject} on line {line} is longer than the limit of {limit:,} characters",
        "Look for a quote that is never closed, or deliver such values as Parquet.",
    )
