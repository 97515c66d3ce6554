"""How a file separates, quotes and escapes its values."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dvflow.model.source import Reading

DELIMITERS = (",", ";", "\t", "|")
OTHER_DELIMITER = (
    "If its values are separated by something other than a comma, a semicolon, a tab or a bar, "
    "set 'read: {delimiter: …}'."
)
# PostgreSQL's COPY, ClickHouse and Hive use no quotes, and write these characters as a backslash and a letter.
_CONTROL_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}


@dataclass(frozen=True)
class Syntax:
    """`quote` and `escape` are empty if the file has none.

    `is_spaced` says that a space follows each delimiter, as in `id, name`, and is no part of a value.
    """

    delimiter: str
    quote: str = '"'
    escape: str = ""
    is_spaced: bool = False

    @classmethod
    def of(cls, reading: Reading, delimiter: str) -> Syntax:
        quote = '"' if reading.quote is None else reading.quote
        # A quote that escapes a quote is the usual doubling, which is always understood.
        escape = "" if reading.escape in (None, quote) else str(reading.escape)
        return cls(delimiter, quote, escape)

    def rows(self, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            map(self._with_plain_escapes, lines) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.is_spaced,
            strict=strict,
        )

    def _with_plain_escapes(self, line: str) -> str:
        r"""Keep an escape that escapes nothing. The csv module would read C:\data as C:data, and \N as N."""

        def plain(escaped: re.Match[str]) -> str:
            character = escaped[1]
            if character in (self.delimiter, self.quote, self.escape, "\r", "\n"):
                return escaped[0]
            if self.escape == "\\" and not self.quote and character in _CONTROL_CHARACTERS:
                return self.escape + _CONTROL_CHARACTERS[character]
            return self.escape + escaped[0]

        # After an escaped line break, the csv module takes a missing last line end for a file that is cut off.
        if not line.endswith(("\r", "\n")):
            line += "\n"
        return re.sub(f"{re.escape(self.escape)}(.)", plain, line, flags=re.DOTALL) if self.escape in line else line
