"""What dvflow works out from a row's delivered values, before any check: its computed columns, and its kind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from dvflow.model.columns import TEXT, Column, RowSql
from dvflow.model.source import Source
from dvflow.sqlgen import change_sql
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class Computed:
    """An expression is computed only for the rows that need it, since it might fail on a filtered row or a deletion.

    Attributes:
        is_misread: For a delivered column, SQL that holds if its value is not of its type. None if any value is.
        is_marker: For a column with an `unchanged_marker`, SQL that holds if that is its value.
    """

    dialect: Dialect
    source: Source
    is_misread: Callable[[Column], str | None]
    is_marker: Callable[[Column], str]

    def steps(self) -> Iterator[tuple[str, str]]:
        """The name and the SQL of each further column of a typed row. Each may read those before it."""
        source = self.source
        if not source.has_row_kinds:
            yield from self._expressions(source.columns, "TRUE")
            return
        for_filter = source.with_inputs(source.where.reads if source.where else ())
        for_deletions = source.with_inputs(change_sql.stated_by_deletions(source))
        yield from self._expressions(for_filter, "TRUE")
        yield "dv_is_filtered", self._is_filtered()
        unfiltered = [column for column in for_deletions if column not in for_filter]
        yield from self._expressions(unfiltered, "NOT dv_is_filtered")
        yield "dv_row_kind", self._row_kind()
        others = [column for column in source.columns if column not in for_deletions]
        yield from self._expressions(others, change_sql.IS_ORDINARY)
        if source.marked_columns:
            yield "dv_unchanged", " || ".join(map(self._unchanged_entry, source.marked_columns))

    def _unchanged_entry(self, column: Column) -> str:
        entry = change_sql.unchanged_entry(self.dialect, column)
        return f"CASE WHEN {self.is_marker(column)} THEN {entry} ELSE '' END"

    def _expressions(self, columns: Iterable[Column], condition: str) -> Iterator[tuple[str, str]]:
        for column in columns:
            if column.expression:
                value = change_sql.expression_value(self.dialect, column)
                yield column.name, f"CASE WHEN {condition} AND {self._is_readable(column.expression)} THEN {value} END"

    def _is_filtered(self) -> str:
        where = self.source.where
        if where is None:
            return "FALSE"
        return f"CASE WHEN {self._is_readable(where)} THEN NOT COALESCE({where}, FALSE) ELSE FALSE END"

    def _row_kind(self) -> str:
        cases = ["WHEN dv_is_filtered THEN 'filtered'"]
        for kind, condition in (("truncation", self.source.truncated_when), ("deletion", self.source.deleted_when)):
            if condition:
                cases += [f"WHEN NOT ({self._is_readable(condition)}) THEN NULL", f"WHEN {condition} THEN '{kind}'"]
        return self.dialect.cast(f"CASE {' '.join(cases)} END", TEXT)

    def _is_readable(self, sql: RowSql) -> str:
        """If not, the row is trapped, and nothing may be concluded from the NULL that stands for the bad value."""
        faults = filter(None, map(self.is_misread, self.source.with_inputs(sql.reads)))
        return " AND ".join(["dv_surplus IS NULL", *(f"NOT COALESCE({fault}, FALSE)" for fault in faults)])
