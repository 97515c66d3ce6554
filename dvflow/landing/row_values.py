"""The SQL that reads each value of a raw row as its declared type."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from dvflow.landing.computed import Computed
from dvflow.landing.erased_values import ErasedValues
from dvflow.model.columns import DATE, JSON, TEXT, TIMESTAMP, Column
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.null_words import unless_null_word
from dvflow.sqlgen.parsing import parsed, parsed_plainly, with_quoted_numbers
from dvflow.sqlgen.tables import zone_columns
from dvflow.sqlgen.unreadable import FLAWS, is_marked


@dataclass(frozen=True)
class RowValues:
    """The values of the rows in a raw table. `PendingRows` adds the rules that judge those rows, and lands them.

    Attributes:
        typed: The columns that already have their declared type, and need no parsing.
        movable: The key and time columns that may hold another column's value in a row with too many values.
        zoned: SQL for dv_zoned, if the raw table's timestamps are no longer as they were delivered.
        erased: The values that are not stored, since their keys were erased. `without_erased` finds them.
        first_judged: For rows that land again, SQL for the dv_is_filtered and dv_row_kind that they had.
        unreadable: The columns in which a reader has marked a value. `with_unreadable` finds them.
        plain: The columns of numbers whose texts are known to be so plain that the shorter parser reads them all.
    """

    dialect: Dialect
    model: SourceModel
    typed: frozenset[str] = frozenset()
    _: KW_ONLY
    movable: frozenset[str] = frozenset()
    zoned: str | None = None
    erased: ErasedValues | None = None
    first_judged: Mapping[str, str] = field(default_factory=dict)
    unreadable: frozenset[str] = frozenset()
    plain: frozenset[str] = frozenset()

    @property
    def source(self) -> Source:
        return self.model.source

    @property
    def zoned_timestamps(self) -> str | None:
        """SQL for dv_zoned, if landing has that column."""
        if not zone_columns(self.source):
            return None
        if self.zoned:
            return self.zoned
        entries = [self.dialect.cast("''", TEXT)]
        for column in self.source.columns:
            if column.type == TIMESTAMP and column.is_delivered and self.is_parsed(column):
                names_zone = self.dialect.matches(self.given(column), ".*:[0-9][0-9.]* ?[-+UZ].*")
                entries.append(f"CASE WHEN {names_zone} THEN {self.dialect.literal(f'[{column.name}]')} ELSE '' END")
        return " || ".join(entries)

    @cached_property
    def computed(self) -> list[tuple[str, str]]:
        steps = Computed(self.dialect, self.source, self._is_misread, self._is_marker).steps()
        return [(name, self._as_first_judged(name, value)) for name, value in steps]

    def is_parsed(self, column: Column) -> bool:
        if column.type == TEXT or column.expression:
            return False
        return column.name not in self.typed or bool(column.path)

    def given(self, column: Column, row: str | None = None) -> str:
        """The column's value in a raw row. `row` is its alias, in a query that has other rows beside it."""
        name = self.dialect.quote(column.name)
        value, row = f"{row}.{name}" if row else name, row or "dv_raw_row"
        if column.path:
            value = self._inside(column.path, row, keeps_digits=self._reads_numbers(column))
        if column.path and self.erased:  # a row that lands again has this value, and no longer its document
            is_gone = f"{row}.{self.dialect.quote(column.path[0])} IS NULL"
            value = f"CASE WHEN {is_gone} THEN {self.as_delivered(row, column)} ELSE {value} END"
        if column.fallback:
            return f"COALESCE(NULLIF({self.dialect.trim(value)}, ''), {self._inside(column.fallback, row)})"
        return value

    def _reads_numbers(self, column: Column) -> bool:
        return column.type.is_numeric or (column.type in (DATE, TIMESTAMP) and bool(self.source.reading.epoch))

    def _inside(self, path: tuple[str, ...], row: str, *, keeps_digits: bool = False) -> str:
        # Qualified, since the typed column of the same name stands beside it.
        document = f"{row}.{self.dialect.quote(path[0])}"
        if not path[1:]:
            return document
        readable = with_quoted_numbers(self.dialect, document) if keeps_digits else document
        valid = f"CASE WHEN {self.dialect.is_json(document)} THEN {readable} END"
        text = self.dialect.json_text(self.dialect.json_value(valid), path[1:])
        return unless_null_word(self.dialect, text, self.source.reading.null_values)

    @cached_property
    def extracted(self) -> dict[Column, str]:
        """A name for each number that is taken from inside a document, since parsing it repeats its text many times."""
        columns = [column for column in self.source.columns if column.path and self._reads_numbers(column)]
        return {column: f"dv_inside_{self._positions[column.name]}" for column in columns}

    def value(self, column: Column, given: str | None = None) -> str:
        """The column's value in its declared type, or NULL if it cannot be read as that.

        `given` is SQL for its text, in a query that has already worked that out.
        """
        value = self._typed(column, given or self.given(column))
        if column.name in self.unreadable:
            value = f"CASE WHEN NOT {is_marked(self.given(column))} THEN {value} END"
        return f"CASE WHEN dv_surplus IS NULL THEN {value} END" if column.name in self.movable else value

    def flaw(self, column: Column) -> str:
        """The position in `FLAWS` of the mark that the column's value has, or NULL."""
        cases = (f"WHEN {flaw.is_in(self.given(column))} THEN {number}" for number, flaw in enumerate(FLAWS))
        return f"CASE {' '.join(cases)} END"

    def _typed(self, column: Column, raw: str) -> str:
        if self.is_parsed(column):
            if column.name in self.plain:
                return parsed_plainly(self.dialect, raw, column.type)
            epoch = self.source.reading.epoch if column.path else None  # in any other column, the reader has seen to it
            return parsed(self.dialect, raw, column.type, self.source.timezone, epoch)
        # These recipes hash a table's blank value apart from a NULL one.
        keeps_blanks = self.model.settings.hash.recipe in ("dvos", "datavault4dbt") and self.source.table
        if column.type == TEXT and not keeps_blanks:
            return f"CASE WHEN {self.dialect.is_filled(raw)} THEN {raw} END"
        return raw

    def as_delivered(self, alias: str, column: Column) -> str:
        """The column's value as the text that the error mart keeps."""
        raw = f"{alias}.{self.dialect.quote(column.name)}"
        if column.name not in self.typed:
            return raw
        text = self.dialect.readable_text(raw, column.type)
        return f"{text} || 'Z'" if column.type == TIMESTAMP and self.source.timezone != "UTC" else text

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.source.columns)}

    def _is_misread(self, column: Column) -> str | None:
        if not self.is_parsed(column):
            return f"dv_flaw_{self._positions[column.name]} IS NOT NULL" if column.name in self.unreadable else None
        is_unparsed = f"dv_given_{self._positions[column.name]} AND {self.dialect.quote(column.name)} IS NULL"
        return f"{is_unparsed} AND NOT {self._is_marker(column)}" if column.unchanged_marker else is_unparsed

    def _is_marker(self, column: Column) -> str:
        if self.is_parsed(column):
            return f"dv_marked_{self._positions[column.name]}"
        return self.holds_marker(column, self.dialect.quote(column.name))

    def holds_marker(self, column: Column, text: str) -> str:
        """A marker may come as a JSON string, in quotes."""
        markers = [column.unchanged_marker]
        if column.type == JSON:
            markers.append(json.dumps(column.unchanged_marker))
        return f"{self.dialect.trim(text)} IN ({', '.join(map(self.dialect.literal, markers))})"

    def _as_first_judged(self, name: str, value: str) -> str:
        """A row that lands again is not filtered or deleted just because its values were erased."""
        source = self.source
        conditions = {"dv_is_filtered": [source.where], "dv_row_kind": [source.deleted_when, source.truncated_when]}
        reads = [column for condition in conditions.get(name, ()) if condition for column in condition.reads]
        is_erased = self.erased and self.erased.lacks_any(reads)
        if not (is_erased and name in self.first_judged):
            return value
        return f"CASE WHEN {is_erased} THEN {self.first_judged[name]} ELSE {value} END"
