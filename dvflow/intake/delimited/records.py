"""Splits text into lines and cells, within the limits on size."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from dvflow.errors import HeldError
from dvflow.intake.delimited.syntax import Syntax
from dvflow.intake.header import MAX_COLUMNS

MAX_FIELD_CHARACTERS = 1_000_000
MAX_ROW_CHARACTERS = 2_000_000
# The limits count the values. As a row is written, each character may be escaped, and each value quoted and delimited.
MAX_WRITTEN_CHARACTERS = 2 * MAX_ROW_CHARACTERS + 5 * MAX_COLUMNS

# Decoding takes the byte order mark off a file's start. Joining files leaves those of the others inside it.
INNER_MARK = "\ufeff"
PADDING = f" \t{INNER_MARK}\x1a"  # Ctrl-Z ends a DOS file


def open_text(path: Path) -> TextIO:
    # This limit applies to the whole process, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_WRITTEN_CHARACTERS))
    return path.open(encoding="utf-8", newline="")


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip(PADDING)


def without_trailing_blanks(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip(PADDING):
        end -= 1
    return cells[:end]


class Records:
    """Iterates over the rows of a file after its first `skip` lines.

    `line` is the line on which the latest row starts, and `written` has that row's lines as they are in the file.
    With `drops_marks`, an `INNER_MARK` before a row is no part of it.
    """

    def __init__(self, stream: TextIO, syntax: Syntax, skip: int, *, drops_marks: bool = False) -> None:
        for _ in range(skip):
            stream.readline()
        self.line = skip + 1
        self.written: list[str] = []
        self._stream = stream
        self._syntax = syntax
        self._drops_marks = drops_marks
        self._written_size = 0
        self._is_exhausted = False

    @property
    def has_line_end(self) -> bool:
        return self.written[-1].endswith(("\r", "\n"))

    def __iter__(self) -> Iterator[list[str]]:
        try:
            for cells in self._syntax.rows(self._lines(), strict=True):
                if self._written_size > MAX_FIELD_CHARACTERS:
                    self._refuse_long_values(cells)
                yield cells
                self.line += len(self.written)
                self.written = []
                self._written_size = 0
        except csv.Error as error:
            raise self._quote_error() from error

    def _lines(self) -> Iterator[str]:
        while text := self._stream.readline(MAX_WRITTEN_CHARACTERS + 1):
            self._written_size += len(text)
            if self._written_size > MAX_WRITTEN_CHARACTERS:
                raise too_long_error("The row", self.line, MAX_ROW_CHARACTERS)
            if self._drops_marks and not self.written:
                text = text.lstrip(INNER_MARK)
            self.written.append(text)
            yield text
        self._is_exhausted = True

    def _refuse_long_values(self, cells: list[str]) -> None:
        if sum(map(len, cells)) > MAX_ROW_CHARACTERS:
            raise too_long_error("The row", self.line, MAX_ROW_CHARACTERS)
        if max(map(len, cells)) > MAX_FIELD_CHARACTERS:
            raise too_long_error("A value in the row", self.line, MAX_FIELD_CHARACTERS)

    def _quote_error(self) -> HeldError:
        quote, escape = self._syntax.quote, self._syntax.escape
        if self._is_exhausted and escape and self.written[-1].rstrip("\r\n").endswith(escape):
            return HeldError("The file ends with an escape character, so it may be cut off", "Have it delivered again.")
        if not escape and any(f"\\{quote}" in text for text in self.written):
            setting = (
                "If a backslash escapes the quotes inside its values, set 'read: {escape: \"\\\\\"}' on the source."
            )
        else:
            setting = "If the file does not put quotes around values, set 'read: {quote: none}' on the source."
        if self._is_exhausted:
            return HeldError(
                f"A quote in the row on line {self.line} is never closed",
                f"{setting} If the file is cut off, have it delivered again.",
            )
        return HeldError(
            f"The row on line {self.line} has text after a closing quote, so it is unclear where the value ends",
            f"{setting} Otherwise put quotes around the whole value, and write each quote inside it twice.",
        )


def too_long_error(subject: str, line: int, limit: int) -> HeldError:
    return HeldError(
        f"{subject} on line {line} is longer than the limit of {limit:,} characters",
        "Look for a quote that is never closed, and set 'read: {quote: none}' if the file does not quote its values. "
        "Deliver values that are really so long as Parquet.",
    )
