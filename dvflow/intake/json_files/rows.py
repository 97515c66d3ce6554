"""Turns a JSON record into a row of text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from dvflow.intake.delimited.records import MAX_FIELD_CHARACTERS, MAX_ROW_CHARACTERS
from dvflow.intake.header import declared_columns, header_marks, match_header
from dvflow.intake.json_files.stream import RECORDS_INSIDE
from dvflow.intake.json_files.values import Number, UnfitValueError, cell_text
from dvflow.model.columns import TEXT, Column, ColumnType, header_key, header_spelling
from dvflow.model.source import Source
from dvflow.sqlgen.unreadable import LONE_SURROGATE, NOT_A_NUMBER, NOT_NUMBERS, NUL_CHARACTER

# JSON can spell these with an escape. The parser has joined every whole pair of surrogates into its character.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class RowMaker:
    """Gives each of a file's keys a place in the row. Keys that spell one declared column share its place.

    Attributes:
        header: The name of each place.
        match: Where the declared columns are in the header.
        has_unreadable: A value of a declared column has been marked, so that its row is trapped.
        escaped_columns: The undeclared columns in which a character has been replaced by its escape.
    """

    def __init__(self, keys: Sequence[str], source: Source) -> None:
        names = [_escaped(key) for key in keys]
        header: list[str] = []
        self._columns: list[Column | None] = []
        positions = {}
        first_positions: dict[object, int] = {}
        for key, name, column in zip(keys, names, declared_columns(names, source), strict=True):
            positions[key] = first_positions.setdefault(_meaning(name, column) if column else key, len(header))
            if positions[key] == len(header):
                header.append(name)
                self._columns.append(column)
        self.header = tuple(header)
        self.match = match_header(header, source)
        self.has_unreadable = False
        self.escaped_columns: list[str] = []
        self._places = {
            key: (position, _type_of(self._columns[position]))
            for key, position in positions.items()
            if position not in self.match.ignored
        }
        self._has_shared_places = len(header) < len(keys)
        self._lookalikes = self._find_lookalikes()

    def cells(self, record: dict[str, Any]) -> list[str]:
        if self._has_shared_places:
            self._refuse_two_spellings(record)
        if self._lookalikes:
            self._refuse_lone_lookalike(record)
        cells = [""] * len(self.header)
        for key, value in record.items():
            if value is None or not (place := self._places.get(key)):
                continue
            position, column_type = place
            if type(value) is str and column_type.name != "json":  # most values, which need no call
                cells[position] = value
            elif type(value) is Number and value in NOT_NUMBERS:
                cells[position] = self._not_a_number(value, self._columns[position])
            else:
                cells[position] = cell_text(value, column_type)
        row_text = "".join(cells)
        # Most rows are short and plain, and their values need not be looked at one by one.
        if len(row_text) > MAX_FIELD_CHARACTERS:
            _refuse_too_long(cells)
        if "\0" in row_text or (not row_text.isascii() and _UNSTORABLE.search(row_text)):
            return [self._storable(text, position) for position, text in enumerate(cells)]
        return cells

    def _refuse_two_spellings(self, record: dict[str, Any]) -> None:
        first_keys: dict[int, str] = {}
        for key in filter(self._places.__contains__, record):
            position, _ = self._places[key]
            if (column := self._columns[position]) and first_keys.setdefault(position, key) != key:
                raise UnfitValueError(
                    f"has the keys {first_keys[position][:60]!r} and {key[:60]!r}, "
                    f"which both match the column '{column.name}'",
                    "Remove one of them from the delivery, or from the column's 'aliases'.",
                )

    def _find_lookalikes(self) -> dict[str, int]:
        """Map each undeclared key that differs from a declared one only in punctuation to the place of that one."""
        declared = {_without_punctuation(self.header[position]): position for position in self.match.positions.values()}
        lookalikes = {}
        for key, (position, _) in self._places.items():
            if self._columns[position] is None and _without_punctuation(key) in declared:
                lookalikes[key] = declared[_without_punctuation(key)]
        return lookalikes

    def _refuse_lone_lookalike(self, record: dict[str, Any]) -> None:
        """Beside `email`, `e-mail` is another column. In its stead, it may be the same one, and may be personal."""
        taken = {self._places[key][0] for key in record if key in self._places}
        for key, position in self._lookalikes.items():
            if record.get(key) is not None and position not in taken:
                raise UnfitValueError(
                    f"has the key {key[:60]!r}, where other records have {self.header[position][:60]!r}",
                    "If they mean the same, list both in the column's 'aliases'. If not, declare or ignore the other.",
                )

    def _not_a_number(self, word: str, column: Column | None) -> str:
        """pandas has NaN for a missing text too, which must not become a name or a key. Other types judge the word."""
        if column is None or _type_of(column) != TEXT:
            return word
        self.has_unreadable = True
        return NOT_A_NUMBER.marked(word)

    def _storable(self, text: str, position: int) -> str:
        if not _UNSTORABLE.search(text):
            return text
        if self._columns[position]:
            self.has_unreadable = True
            return (NUL_CHARACTER if "\0" in text else LONE_SURROGATE).marked(_escaped(text))
        if self.header[position] not in self.escaped_columns:
            self.escaped_columns.append(self.header[position])
        return _escaped(text)


def _meaning(name: str, column: Column) -> object:
    """Keys mean the same if they differ only in case and spacing, or if the manifest lists both.

    Others, such as `Margin $` and `Margin %`, may both match a column and yet be different things.
    """
    spelling = header_spelling(name)
    return column if spelling in map(header_spelling, (column.name, *column.aliases)) else (column, spelling)


def _without_punctuation(name: str) -> object:
    return header_key(name), header_marks(name)


def _type_of(column: Column | None) -> ColumnType:
    return column.type if column and not column.protection else TEXT


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\u0000")


def _refuse_too_long(cells: list[str]) -> None:
    if max(map(len, cells)) > MAX_FIELD_CHARACTERS:
        raise UnfitValueError(f"has a value beyond the limit of {MAX_FIELD_CHARACTERS:,} characters", RECORDS_INSIDE)
    if sum(map(len, cells)) > MAX_ROW_CHARACTERS:
        raise UnfitValueError(f"is beyond the limit of {MAX_ROW_CHARACTERS:,} characters for a row", RECORDS_INSIDE)
