"""The statements that give a stored table the columns of the manifest: new, renamed and widened ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dvflow.engines.snowflake import masking
from dvflow.errors import DvflowError
from dvflow.model.columns import TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.relation import Relation
from dvflow.sqlgen import ddl
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import Table
from dvflow.sqlgen.widening import widened


def has_type(stored: StoredColumn, wanted: ColumnType) -> bool:
    """Whether a column that dvflow made has the type already. Only the types that a widening leads to can differ."""
    if wanted == TEXT:
        return stored.is_text
    if wanted == TIMESTAMP:
        return stored.is_timestamp
    return wanted.name != "decimal" or stored.type == wanted


def loaded_type(stored: StoredColumn) -> ColumnType | None:
    """The type of the values that dvflow has put in a column. An adopted timestamp may have room for more digits."""
    return TIMESTAMP if stored.is_timestamp else stored.type


def successor(column: Column) -> Column:
    """Where DDL commits by itself, a column's new values wait in this one until they are complete."""
    return replace(column, name=f"dv_next_{column.name}", optional=True)


@dataclass
class StoredTable:
    """A table or a view of the warehouse. `columns` follows the statements that its methods have given."""

    dialect: Dialect
    relation: Relation
    columns: list[StoredColumn]

    def find(self, name: str) -> StoredColumn | None:
        wanted = self.dialect.fold(name).casefold()
        return next((column for column in self.columns if column.name.casefold() == wanted), None)

    def settling(self, table: Table, *, are_complete: bool) -> Iterator[str]:
        """Deals with the successors that a rebuild or a killed deploy has left. Complete ones replace their column."""
        for column in table.columns:
            waiting = successor(column).name
            if not self.find(waiting):
                continue
            if self.find(column.name):
                yield self.dropping(column.name if are_complete else waiting)
            if self.find(waiting):
                yield self._renaming(waiting, column.name)

    def renaming(self, name: str, former_names: Sequence[str]) -> Iterator[str]:
        former = next(filter(self.find, reversed(former_names)), None)
        if former and not self.find(name):
            yield self._renaming(former, name)

    def widening(self, column: Column, zone: str) -> Iterator[str]:
        stored, dialect = self.find(column.name), self.dialect
        if stored is None or has_type(stored, column.type):
            return
        name, old = dialect.quote(column.name), loaded_type(stored)
        retype = f"{self._altering} ALTER COLUMN {name} SET DATA TYPE {dialect.type(column.type)}"
        value = widened(dialect, name, old, column.type, zone)
        if old and old.name == column.type.name == "decimal" and old.scale == column.type.scale:
            yield retype
        elif dialect.capabilities.transactional_ddl:
            yield f"{retype} USING {value}"
        else:
            waiting = successor(column)
            yield from self.adding_successor(column)
            yield from ("BEGIN", f"UPDATE {self._name} SET {dialect.quote(waiting.name)} = {value}", "COMMIT")
            yield self.dropping(column.name)
            yield self._renaming(waiting.name, column.name)

    def completing(self, table: Table) -> Iterator[str]:
        """Adds the columns that it lacks."""
        for column in table.columns:
            if self.find(column.name):
                continue
            if not column.optional:
                raise DvflowError(
                    f"{table.relation} exists, but has no column {column.name}, so it is not the table that the"
                    " manifest describes",
                    "Restore the key's name in the manifest, or give this layer another schema under 'schemas'.",
                )
            yield self.adding(column)

    def adding(self, column: Column) -> str:
        self.columns.append(StoredColumn(self.dialect.fold(column.name), self.dialect.type(column.type)))
        return ddl.add_column(self.dialect, Table(self.relation, ()), column)

    def adding_successor(self, column: Column) -> Iterator[str]:
        """It is masked before it gets any value, if the column is."""
        stored, waiting = self.find(column.name), successor(column)
        assert stored is not None
        yield self.adding(waiting)
        yield from masking.carry_over(self.dialect, self.relation, stored, waiting.name, column.type)

    def dropping(self, name: str) -> str:
        self.columns = [column for column in self.columns if column != self.find(name)]
        return f"{self._altering} DROP COLUMN {self.dialect.quote(name)}"

    def allowing_nulls(self, name: str) -> str:
        return f"{self._altering} ALTER COLUMN {self.dialect.quote(name)} DROP NOT NULL"

    def _renaming(self, old: str, new: str) -> str:
        stored = self.find(old)
        self.columns = [replace(one, name=self.dialect.fold(new)) if one == stored else one for one in self.columns]
        return f"{self._altering} RENAME COLUMN {self.dialect.quote(old)} TO {self.dialect.quote(new)}"

    @property
    def _name(self) -> str:
        return self.dialect.relation(self.relation)

    @property
    def _altering(self) -> str:
        return f"ALTER TABLE {self._name}"
