"""Turns landed rows back into what was delivered, as nearly as landing and the error mart can tell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from dvflow.deploy.column_edits import renamed_columns, with_new_names
from dvflow.deploy.columns import StoredTable
from dvflow.intake.header import declared_columns
from dvflow.landing.replay import unmapped_value
from dvflow.ledger.deployments import Definition, Facts
from dvflow.model.columns import DATE, JSON, TEXT, TIMESTAMP, Column, ColumnType, header_key
from dvflow.model.source import Source
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.null_words import unless_null_word
from dvflow.sqlgen.stored import StoredColumn

Header = Mapping[str, str | None]


@dataclass(frozen=True)
class OldRows:
    """The SQL calls the old landing row `l`, and its reject `r`.

    Attributes:
        source: The source as the manifest has it now.
        deployed: The definition under which the rows landed.
    """

    dialect: Dialect
    source: Source
    deployed: Definition
    landing: StoredTable

    @property
    def facts(self) -> Facts:
        return self._renamed.fixed[f"source:{self.source.name}"]

    @property
    def has_other_zone(self) -> bool:
        return bool(self.facts["timezone"] != self.source.timezone)

    @property
    def has_other_times(self) -> bool:
        """Whether the edit changes the rows' applied timestamps."""
        applied_column = self.source.applied_column.name if self.source.applied_column else None
        return self.has_other_zone or self.facts["applied_column"] != applied_column

    def stored(self, name: str) -> str:
        """One of the columns that only some landing tables have."""
        return f"l.{name}" if self.landing.find(name) else self.dialect.cast("NULL", TEXT)

    def name_of(self, column: Column) -> str:
        return self._old_names.get(column.name, column.name)

    def late_headers(self, header: Header, delivery_id: int) -> dict[Column, list[str]]:
        """The columns whose values went to dv_unmapped, since the delivery came before they were declared."""
        known, late = self._renamed, dict[Column, list[str]]()
        for text, column in zip(header, declared_columns(list(header), self.source), strict=True):
            if column is None:
                continue
            firsts = [known.columns_from.get(column.name, delivery_id + 1)]
            if header_key(text) != header_key(column.name):
                firsts.append(known.aliases_from.get(header_key(text), delivery_id + 1))
            if max(firsts) > delivery_id:
                late.setdefault(column, []).append(text.strip())
        return late

    def has_values(self, column: Column) -> bool:
        return column.is_delivered and self._old_type(column) is not None

    def text(self, column: Column, header: Header, rejected: str | None = None) -> str | None:
        """The column's value as text, or None if it had none of its own in landing.

        `rejected` is SQL for its value in a trapped row, if that is not to be taken as it was stored.
        """
        old_type, old_name = self._old_type(column), self.name_of(column)
        if old_type is None or not column.is_delivered:
            return None
        dialect, landed = self.dialect, f"l.{self.dialect.quote(old_name)}"
        rejected = rejected or f"r.{dialect.quote(old_name)}"
        if old_type == TIMESTAMP:
            text = f"COALESCE({self._timestamp_text(landed, column, header)}, {rejected})"
        else:
            text = f"COALESCE({rejected}, {dialect.readable_text(landed, TEXT if old_type == JSON else old_type)})"
        if old_type in (TEXT, JSON) and not column.protection:  # only these are stored as they were delivered
            text = unless_null_word(dialect, text, self.source.reading.null_values, old_type)
        if not (column.unchanged_marker and self.landing.find("dv_unchanged")):
            return text
        was_marked = f"POSITION({dialect.literal(f'[{old_name}]')} IN l.dv_unchanged) > 0"
        return f"CASE WHEN {was_marked} THEN {dialect.literal(column.unchanged_marker)} ELSE {text} END"

    def needs_reading(self, column: Column) -> bool:
        """Whether its landed values have yet to be protected, or to have their spellings read as in a file."""
        facts = self._renamed.fixed.get(f"column:{column.name}", {})
        old_type = self._old_type(column)
        was_epoch = old_type and old_type.is_numeric and column.type in (DATE, TIMESTAMP) and self.source.reading.epoch
        is_newly_typed = bool(was_epoch) or (old_type == TEXT and column.type not in (TEXT, JSON))
        return bool(column.protection and not facts.get("protection")) or (is_newly_typed and not self.source.table)

    def unmapped(self, header: Header, late: Mapping[Column, list[str]]) -> str:
        """dv_unmapped, with the columns that have left the manifest, and less what is now known to be personal."""
        declared = declared_columns(list(header), self.source)
        others = [text.strip() for text, column in zip(header, declared, strict=True) if column is None]
        values = {text: unmapped_value(self.dialect, [text]) for text in others if not self.source.ignores(text)}
        removed = {text: self._removed[header_key(text)] for text in values if header_key(text) in self._removed}
        if not removed and not any(column.pii or column.protection for column in late):
            return "l.dv_unmapped"
        for text, column in removed.items():
            values[text] = f"COALESCE({values[text]}, {self.text(column, header)})"
        if not values:
            return self.dialect.cast("NULL", TEXT)
        has_any = " OR ".join(f"{value} IS NOT NULL" for value in values.values())
        return f"CASE WHEN {has_any} THEN {self.dialect.json_object(values)} END"

    def zoned(self) -> str:
        """dv_zoned, with today's names."""
        zoned = self.stored("dv_zoned")
        for new, old in self._old_names.items():
            zoned = f"REPLACE({zoned}, {self.dialect.literal(f'[{old}]')}, {self.dialect.literal(f'[{new}]')})"
        return zoned

    def states_zone(self, column: Column, header: Header) -> bool | None:
        """What the delivery's own types say of a timestamp column. None if it came as text."""
        for (name, native), declared in zip(header.items(), declared_columns(list(header), self.source), strict=True):
            if declared == column and native and native.upper().startswith(("TIMESTAMP", "DATE")):
                return StoredColumn(name, native).is_zoned
        return None

    def timestamp_columns(self) -> list[Column]:
        return [column for column in self.source.columns if column.is_delivered and self._old_type(column) == TIMESTAMP]

    def _timestamp_text(self, landed: str, column: Column, header: Header) -> str:
        """Landing has it in UTC. If it named no zone, its local time was read in the old one."""
        dialect = self.dialect
        # West of Greenwich, the last second of 9999 falls in a year that no text can state in UTC.
        far_west = dialect.timestamp_text(dialect.add_microseconds(landed, str(-14 * 3600 * 10**6)))
        in_utc = (
            f"CASE WHEN {landed} > {dialect.literal(datetime.max)} THEN {far_west} || '-14:00'"
            f" ELSE {dialect.timestamp_text(landed)} || 'Z' END"
        )
        if (column.type == TIMESTAMP and not self.has_other_zone) or self.states_zone(column, header):
            return in_utc
        local = dialect.timestamp_text(dialect.to_zone(landed, self.facts["timezone"]))
        was_zoned = f"POSITION({dialect.literal(f'[{column.name}]')} IN {self.zoned()}) > 0"
        return f"CASE WHEN {was_zoned} THEN {in_utc} ELSE {local} END"

    def _old_type(self, column: Column) -> ColumnType | None:
        """A column that left the manifest for a while still has its earlier values."""
        type_name = self._renamed.column_types.get(column.name)
        return ColumnType.named(type_name) if type_name and self.landing.find(self.name_of(column)) else None

    @cached_property
    def _removed(self) -> dict[str, Column]:
        """By their headers' keys, the columns that landing has as they were delivered, and the manifest has not."""
        known, removed = self._renamed, dict[str, Column]()
        for name in known.column_types.keys() - {column.name for column in self.source.columns}:
            if self.landing.find(name) and not known.fixed[f"column:{name}"].get("protection"):
                column = Column(name, ColumnType.named(known.column_types[name]))
                removed |= dict.fromkeys(map(header_key, (name, *known.former_names.get(name, ()))), column)
        return removed

    @cached_property
    def _old_names(self) -> dict[str, str]:
        return {new: old for old, new in renamed_columns(self.source, self.deployed).items()}

    @cached_property
    def _renamed(self) -> Definition:
        return with_new_names(self.deployed, renamed_columns(self.source, self.deployed))
