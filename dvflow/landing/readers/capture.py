"""The query that reads a table which something else fills."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dvflow.intake.header import match_header
from dvflow.landing.pending_rows import PendingRows, raw_columns
from dvflow.model.columns import BOOLEAN, FLOAT, INTEGER, TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.relation import Relation
from dvflow.model.vault import HashSettings, SourceModel
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.protection import protected
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import FINGERPRINT, nullable
from dvflow.sqlgen.templates import render

TOKENS = "dv_tokens"
TOKEN_COLUMNS = (Column("dv_digest", ColumnType("hash", 32)), Column("dv_token", TEXT))


@dataclass(frozen=True)
class Capture:
    """The SQL that copies a table's new rows to the session's raw table.

    Attributes:
        declared: The table's columns, by the manifest's names for them.
        unmapped: Its other columns, by their own names.
        synonyms: Further columns that are aliases of a declared one.
        ignored: The columns that the manifest ignores.
        only_rows: A condition on the table `t`. The rows that do not meet it are neither read nor taken for lost.
        reads_changes: Whether it reads a standard stream, whose rows are the differences themselves.
        checksum: SQL for each row's dv_checksum. Rows that have one get a fingerprint only if they are compared.
        file: SQL for each row's dv_file, which says from which version of which staged file it came.
    """

    dialect: Dialect
    model: SourceModel
    declared: Mapping[str, StoredColumn]
    unmapped: Mapping[str, StoredColumn]
    synonyms: Mapping[str, Sequence[StoredColumn]] = field(default_factory=dict)
    ignored: Sequence[StoredColumn] = ()
    only_rows: str | None = None
    reads_changes: bool = False
    checksum: str | None = None
    file: str | None = None

    @classmethod
    def of(cls, dialect: Dialect, model: SourceModel, columns: Sequence[StoredColumn]) -> Capture:
        """For a table with these columns. Raises `HeldError` if a required one is missing."""
        match = match_header([column.name for column in columns], model.source)
        return cls(
            dialect,
            model,
            declared={name: columns[position] for name, position in match.positions.items()},
            unmapped={name: columns[position] for name, position in match.unmapped.items()},
            synonyms={name: [columns[index] for index in positions] for name, positions in match.synonyms.items()},
            ignored=[columns[position] for position in match.ignored],
            file=_file_version(dialect, columns) if model.source.ingest else None,
        )

    @cached_property
    def typed(self) -> frozenset[str]:
        """The columns that need no parsing."""
        typed = set()
        for column in self.model.source.columns:
            stored = self.declared.get(column.name)
            needs_text = column.type == TEXT or column.protection or column.name in self.synonyms
            if stored and stored.type == column.type and not needs_text:
                typed.add(column.name)
        return frozenset(typed)

    @property
    def _plain(self) -> frozenset[str]:
        """The columns of exact numbers that are stored as other exact numbers, whose text never has an exponent."""
        plain = set()
        for column in self.model.source.columns:
            stored = self.declared.get(column.name)
            types = {column.type.name, stored and stored.type and stored.type.name}
            if types <= {"integer", "decimal"} and column.name not in self.synonyms:
                plain.add(column.name)
        return frozenset(plain)

    @property
    def columns(self) -> Sequence[Column]:
        """The raw table's columns. The last three of an upserted table's are filled after the read."""
        if self.model.source.dedup and self.model.source.is_overwritten:  # `ChangedRows` fills it
            return (*self._captured_columns, *nullable(dv_is_companion=BOOLEAN))
        if not self.model.source.is_upserted:
            return self._captured_columns
        return (*self._captured_columns, *nullable(dv_row_key=TEXT, dv_is_repeated=BOOLEAN, dv_read_time=TIMESTAMP))

    @property
    def _captured_columns(self) -> Sequence[Column]:
        columns = (
            *raw_columns(self.model.source, self.typed),
            *nullable(dv_fingerprint=FINGERPRINT, dv_change=INTEGER),
            *(nullable(dv_file=TEXT) if self.file else ()),
        )
        return (*columns, *nullable(dv_checksum=INTEGER)) if self.checksum else columns

    def with_checksum(self) -> Capture:
        """Gives the rows a checksum of the same values as their fingerprint, if the engine has one."""
        texts = self._named_texts({})
        if len(dict(texts)) < len(texts):  # two columns whose names differ only in case
            return self
        return replace(self, checksum=self.dialect.row_checksum(dict(texts)))

    def pending_rows(self) -> PendingRows:
        condition = "dv_row_number IS NOT NULL" if self.model.source.is_overwritten else "dv_change = 1"
        return PendingRows(self.dialect, self.model, self.typed, condition, plain=self._plain)

    def insert(self, table: Relation, *, is_all_new: bool) -> str:
        """Fills the raw table from `table`, or from a stream on it."""
        dialect, tokens = self.dialect, self.dialect.temporary(TOKENS)
        values = {column.name: dialect.quote(column.name) for column in self._captured_columns}
        for column in self.model.source.protected_columns:
            values[column.name] = protected(dialect, f"c.{values[column.name]}", column, tokens)
        listed, rows = ", ".join(map(dialect.quote, values)), self._rows(table, is_all_new)
        return (
            f"INSERT INTO {self.pending_rows().raw} ({listed})\nSELECT {', '.join(values.values())} FROM (\n{rows}\n) c"
        )

    def values_to_tokenise(self, table: Relation, column: Column, *, is_all_new: bool) -> str:
        """A query for the values of the rows that will land. An old row's value may have been erased on purpose."""
        value, rows = self.dialect.trim(self.dialect.quote(column.name)), self._rows(table, is_all_new)
        return f"SELECT DISTINCT {value} FROM (\n{rows}\n) c WHERE {self.pending_rows().condition}"

    def count_differences(self, condition: str) -> str:
        """A query that counts the rows that meet the condition, of those that a read of the table would give."""
        assert self.model.source.table is not None
        return f"SELECT COUNT(*) FROM (\n{self._rows(self.model.source.table, False)}\n) c WHERE {condition}"

    def renaming(self, earlier_names: Mapping[str, str], arrival_id: int) -> str:
        """Makes the rows that were seen when these columns had other names count as seen under their new ones.

        An empty name says that the column was not there.
        """
        return self._moving_seen_rows(self._row_text(earlier_names), arrival_id)

    def taking_over(self, earlier: Capture, arrival_id: int) -> str:
        """Makes the rows that another capture has seen count as seen by this one."""
        return self._moving_seen_rows(earlier._row_text({}), arrival_id)

    def _moving_seen_rows(self, old_text: str, arrival_id: int) -> str:
        texts = {"old_text": old_text, "new_text": self._row_text({})}
        return render(
            "landing/rename", self.dialect, self.model.settings, flow=self.model, arrival_id=arrival_id, **texts
        )

    def _rows(self, table: Relation, is_all_new: bool) -> str:
        values = {column.name: self._value(column) for column in self.model.source.columns}
        context = {"flow": self.model, "table": table, "values": values | {"dv_unmapped": self._unmapped()}}
        return render(
            "landing/capture",
            self.dialect,
            self.model.settings,
            is_all_new=is_all_new,
            only_rows=self.only_rows,
            reads_changes=self.reads_changes,
            row_text=self._row_text({}),
            checksum=self.checksum,
            file=self.file,
            **context,
        )

    def remember(self, arrival_id: int | str) -> str:
        """Notes which rows have been seen, and forgets those that are gone. A script gives the id as SQL."""
        return render(
            "landing/remember",
            self.dialect,
            self.model.settings,
            flow=self.model,
            raw=self.pending_rows().raw,
            arrival_id=arrival_id,
        )

    def forget(self, arrival_id: int) -> str:
        return render("landing/forget", self.dialect, self.model.settings, flow=self.model, arrival_id=arrival_id)

    def _value(self, column: Column) -> str:
        stored = self.declared.get(column.name)
        if stored is None:
            return self.dialect.cast("NULL", TEXT)
        if column.name not in self.typed:
            spellings = (stored, *self.synonyms.get(column.name, ()))
            texts = [self._text(spelling, column.type) for spelling in spellings]
            return f"COALESCE({', '.join(texts)})" if len(texts) > 1 else texts[0]
        value = stored.value(self.dialect, "t")
        is_local = column.type == TIMESTAMP and not stored.is_zoned
        return self.dialect.from_zone(value, self.model.source.timezone) if is_local else value

    def _text(self, stored: StoredColumn, wanted: ColumnType) -> str:
        """A float is spelled as an exact number if only noise, beyond its 15th digit, tells the two apart.

        A type with more than 15 decimals has room for those digits, and keeps them.
        """
        dialect, text = self.dialect, stored.text(self.dialect, "t")
        if stored.type != FLOAT or wanted.name not in ("integer", "decimal"):
            return text
        value, wide = stored.value(dialect, "t"), ColumnType("decimal", 38, min(wanted.scale, 15))
        exact = dialect.cast(f"CASE WHEN ABS({value}) < 1e{15 - wide.scale} THEN {value} END", wide)
        tolerance = f"ABS({value})" if wide.scale == wanted.scale else "0"
        is_noise = f"ABS({dialect.cast(exact, FLOAT)} - {value}) * 2e15 <= {tolerance}"
        return f"CASE WHEN {is_noise} THEN {dialect.decimal_text(exact, wide)} ELSE {text} END"

    def _unmapped(self) -> str:
        texts = {name: stored.text(self.dialect, "t") for name, stored in self.unmapped.items()}
        if not texts:
            return self.dialect.cast("NULL", TEXT)
        has_any = " OR ".join(f"{text} IS NOT NULL" for text in texts.values())
        return f"CASE WHEN {has_any} THEN {self.dialect.json_object(texts)} END"

    def _row_text(self, other_names: Mapping[str, str]) -> str:
        """The text whose digest is a row's fingerprint. If it changed, every old row would land again.

        It names the columns that have a value, so that an added column changes nothing. In an appended table, an
        ignored column still tells one row from another.
        """
        parts = []
        for folded_name, text in self._named_texts(other_names):
            name = self.dialect.literal(f"{folded_name}=")
            parts.append(f"COALESCE({name} || REPLACE({text}, '|', '|_') || '||', '')")
        return " || ".join(parts)

    def _named_texts(self, other_names: Mapping[str, str]) -> list[tuple[str, str]]:
        texts = []
        synonyms = [column for columns in self.synonyms.values() for column in columns]
        columns = [*self.declared.values(), *self.unmapped.values(), *synonyms]
        if self.model.source.is_appended:
            columns += self.ignored
        columns = [stored for stored in columns if other_names.get(stored.name) != ""]
        named = [(other_names.get(stored.name, stored.name).casefold(), stored) for stored in columns]
        for folded_name, stored in sorted(named, key=lambda pair: pair[0]):
            text = stored.text(self.dialect, "t")
            if stored.type == FLOAT:
                text = Recipe(self.dialect, HashSettings()).text(stored.value(self.dialect, "t"), FLOAT)
            texts.append((folded_name, text))
        return texts


def _file_version(dialect: Dialect, columns: Sequence[StoredColumn]) -> str | None:
    """SQL for `<time>|<name>` of a row's staged file. An external table has no time."""
    by_name = {column.name.casefold(): column for column in columns}
    if "file_name" not in by_name:
        return None
    modified = by_name.get("file_last_modified")
    time = f"COALESCE({modified.text(dialect, 't')}, '')" if modified else "''"
    return f"{time} || '|' || {by_name['file_name'].text(dialect, 't')}"
