"""Takes JSON apart piece by piece. The standard library parses each value, but has no way to read a stream."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, TextIO

from dvflow.intake.json_files.values import MAX_DEPTH, Number, UnfitValueError, too_deep_error

MAX_RECORD_BYTES = 16_000_000
RECORDS_INSIDE = "If the rows are inside it, set 'read: {records: PATH}'."
_CHUNK_CHARACTERS = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")
# Joining files leaves a byte order mark or a Ctrl-Z between them, and `jq --seq` writes a record separator.
_BETWEEN_DOCUMENTS = re.compile(r"[ \t\r\n\v\f\ufeff\x1a\x1e]*")
_WORDS = ("true", "false", "null", "NaN", "Infinity", "-Infinity")
# What the parser leaves of a number, and stumbles on in an escape, if the text ends too soon.
_NUMBER_TAIL = re.compile(r"(?<=[0-9])(\.|[eE][-+]?)")
_ESCAPE_TAIL = re.compile(r"(?<=\\)u[0-9a-fA-F]{0,4}")
_LONGEST_TAIL = max(map(len, _WORDS))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        # A key that is no plain name may be data, such as an address.
        shown = f"the key {key[:60]!r}" if key.isidentifier() else "a key"
        raise UnfitValueError(f"has an object with {shown} twice", "Have the file delivered with each key once.")
    return members


_integer = lru_cache(maxsize=1024)(Number)  # a long array of small integers then needs no object for each
EXACT = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer, parse_float=Number, parse_constant=Number)
# A quicker decoder, for a caller that looks at no value.
ROUGH = json.JSONDecoder(parse_int=bool, parse_float=bool)


class JsonStream:
    """Holds only the text that is being parsed. After each step of a loop, its user takes or skips one value."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._position = 0
        self._value_start = 0
        # The place in the file at which `_text` starts.
        self._first_line = 1
        self._first_column = 1

    @property
    def line(self) -> int:
        """The line on which the latest value starts."""
        return self._place(self._value_start)[0]

    def peek(self, space: re.Pattern[str] = _SPACE) -> str:
        """Move on to the next character that is no space, and return it. At the end of the file it is empty."""
        while True:
            self._position = space.match(self._text, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def documents(self) -> Iterator[str]:
        """Stop before each value at the top level, and yield its first character."""
        while first := self.peek(_BETWEEN_DOCUMENTS):
            yield first

    def items(self) -> Iterator[None]:
        """Stop before each value of the array that starts here."""
        return self._entries("]")

    def members(self) -> Iterator[str]:
        """Stop before each value of the object that starts here, and yield its key."""
        for _ in self._entries("}"):
            if self.peek() != '"':
                raise self._syntax_error("Expecting property name enclosed in double quotes", self._position)
            key = self.take(ROUGH)
            self._pass(":")
            yield key

    def take(self, decoder: json.JSONDecoder) -> Any:
        """Parse the value that starts here, reading on until it is whole."""
        self.peek()
        while True:
            self._value_start = self._position
            try:
                value, end = decoder.raw_decode(self._text, self._position)
            except RecursionError:
                raise too_deep_error() from None
            except json.JSONDecodeError as error:
                if self._is_unfinished(error.msg, error.pos):
                    self._refuse_too_large(len(self._text))
                    if self._read_more():
                        continue
                raise self._syntax_error(error.msg, error.pos) from None
            self._refuse_too_large(end)
            # A number that ends with the text may have more digits.
            if len(self._text) - end > _LONGEST_TAIL or not self._read_more():
                self._position = end
                return value

    def skip(self, depth: int = 0) -> None:
        """Pass over the value that starts here. An array or an object may be of any size."""
        first = self.peek()
        if first not in ("[", "{"):
            self.take(ROUGH)
            return
        with suppress(json.JSONDecodeError, RecursionError):
            _, self._position = ROUGH.raw_decode(self._text, self._position)
            return
        if depth == MAX_DEPTH:
            raise too_deep_error()
        for _ in self.items() if first == "[" else self.members():
            self.skip(depth + 1)

    def _entries(self, closing: str) -> Iterator[None]:
        self._position += 1
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._pass(",")
                yield
        self._position += 1

    def _pass(self, delimiter: str) -> None:
        if self.peek() != delimiter:
            raise self._syntax_error(f"Expecting '{delimiter}' delimiter", self._position)
        self._position += 1

    def _read_more(self) -> bool:
        """Drop the text that is parsed, and at least double the rest, so that a long value is parsed few times."""
        chunk = self._file.read(max(_CHUNK_CHARACTERS, len(self._text) - self._position))
        if chunk:
            self._first_line, self._first_column = self._place(self._position)
            self._text = self._text[self._position :] + chunk
            self._position = self._value_start = 0
        return bool(chunk)

    def _refuse_too_large(self, end: int) -> None:
        may_be_too_large = 4 * (end - self._position) > MAX_RECORD_BYTES  # a character has up to four bytes
        if may_be_too_large and len(self._text[self._position : end].encode()) > MAX_RECORD_BYTES:
            raise UnfitValueError(
                f"is beyond the limit of {MAX_RECORD_BYTES:,} bytes for one JSON value", RECORDS_INSIDE
            )

    def _is_unfinished(self, message: str, position: int) -> bool:
        """Tell whether more text could mend the parser's error."""
        if message.startswith("Unterminated string") or position >= len(self._text):
            return True
        if message == "Expecting value":
            rest = self._text[position : position + _LONGEST_TAIL + 1]
            return any(word.startswith(rest) for word in _WORDS)
        return bool(_NUMBER_TAIL.fullmatch(self._text, position) or _ESCAPE_TAIL.fullmatch(self._text, position))

    def _syntax_error(self, message: str, position: int) -> UnfitValueError:
        if self._is_unfinished(message, position) and not self._file.read(1):
            return UnfitValueError("is cut off by the end of the file", "Have it delivered again.")
        line, column = self._place(position)
        fault = message[0].lower() + message[1:].removesuffix(" at")
        if self._text.startswith(("//", "/*", "#"), position):
            fault = "JSON has no comments, but one starts"
        elif self._text.startswith(("]", "}"), position) and self._text[:position].rstrip().endswith(","):
            fault = "a trailing comma stands before the bracket"
        return UnfitValueError(
            f"is malformed: {fault} at character {column} of line {line}",
            "Correct it, or have the file delivered again as valid JSON.",
        )

    def _place(self, position: int) -> tuple[int, int]:
        """Return the line and the column, in the file, of a position in the text."""
        line_end = self._text.rfind("\n", 0, position)
        column = position - line_end if line_end >= 0 else self._first_column + position
        return self._first_line + self._text.count("\n", 0, position), column
