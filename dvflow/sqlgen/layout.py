"""How a table with the user's own names and types is read and written as dvflow's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.storage import NamedTable
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import Table, vault_table

TIMES = ("dv_applied_timestamp", "dv_load_timestamp")
MARKER = "dv_delivery_id"
"""The column that adoption adds last. A table that has it is dvflow's."""

# What the rows that another tool wrote are taken to hold, in the columns that the tool did not fill.
_BEFORE_ADOPTION = {
    "dv_is_void": "FALSE",
    **dict.fromkeys(("dv_collisioncode", "dv_tenant_id"), "'default'"),
    **dict.fromkeys(("dv_recordsource", "dv_task_id", "dv_jira_id", "dv_user_id"), "'N/A'"),
}


@dataclass(frozen=True)
class Layout:
    """Maps the columns of a hub, link or satellite to those of the user's table that stores it.

    `found` holds the stored table's columns. The expressions that read them call that table `t`.
    """

    dialect: Dialect
    model: SourceModel
    entity: Hub | Link | Satellite
    named: NamedTable
    found: Sequence[StoredColumn] = ()

    @classmethod
    def of(
        cls, dialect: Dialect, model: SourceModel, entity: Hub | Link | Satellite, found: Sequence[StoredColumn] = ()
    ) -> Layout | None:
        """The layout with the columns `found`, followed by those that dvflow would add.

        It is None if the entity's table has dvflow's own names.
        """
        if not (named := model.settings.named(entity.table)):
            return None
        existing = cls(dialect, model, entity, named, found)
        added = [
            StoredColumn(dialect.fold(column.name), dialect.type(column.type))
            for column in existing.table.columns
            if not existing.column(column.name)
        ]
        return replace(existing, found=(*found, *added))

    @cached_property
    def own(self) -> Table:
        """The table as it would be with dvflow's own names and types."""
        return vault_table(self.model, self.entity)

    @cached_property
    def table(self) -> Table:
        """The table as dvflow would create it under the user's names."""
        stores_hex = self.model.settings.hash.recipe == "datavault4dbt"
        columns = []
        for column in self.own.columns:
            stored_type = TEXT if stores_hex and _is_hash(column) else column.type
            columns.append(replace(column, name=self.named.stored_name(column.name), type=stored_type))
        return Table(self.named.relation, tuple(columns))

    def column(self, stored_name: str) -> StoredColumn | None:
        wanted = self.dialect.fold(stored_name).casefold()
        return next((column for column in self.found if column.name.casefold() == wanted), None)

    def places(self, name: str) -> list[StoredColumn]:
        """The stored columns that hold dvflow's column `name`. A time stored as a date has a timestamp beside it."""
        candidates = [self.named.stored_name(name)]
        if name in TIMES and name not in candidates:
            candidates.insert(0, name)
        return [column for candidate in candidates if (column := self.column(candidate))]

    def read(self, name: str) -> str:
        """The expression that reads dvflow's column `name` from the stored table."""
        dialect = self.dialect
        column = self._own_column(name)
        places = self.places(name)
        if name in TIMES:  # where a row lacks one of the two times, the other stands in
            other_time = next(time for time in TIMES if time != name)
            places += self.places(other_time)
        values = [self._converted(place, column) for place in places]
        if name in _BEFORE_ADOPTION:
            values.append(_BEFORE_ADOPTION[name])
        if not values:
            values.append(dialect.cast("NULL", column.type))
        value = f"COALESCE({', '.join(values)})" if len(values) > 1 else values[0]
        if name == "dv_hashdiff" and self.model.settings.hash.recipe == "datavault4dbt":
            # That tool gives a payload of NULLs a hashdiff of zeros, which dvflow keeps for void rows.
            recipe = Recipe(dialect, self.model.settings.hash)
            all_null = f"{value} = {recipe.zero} AND NOT {self.read('dv_is_void')}"
            return f"CASE WHEN {all_null} THEN {recipe.digest(dialect.string(''))} ELSE {value} END"
        return value

    @property
    def is_no_ghost(self) -> str:
        """A condition that leaves out ghost rows. Other tools give them keys of zeros, of f's or of the character 0."""
        size = self.model.settings.hash.type.precision
        ghosts = [self.dialect.binary(digits * size) for digits in ("00", "ff", "3030")]
        return f"{self.read(self.entity.hashkey)} NOT IN ({', '.join(ghosts)})"

    def written(self, name: str, value: str) -> Iterator[tuple[str, str]]:
        """Yields each quoted column that stores dvflow's column `name`, with `value` converted for it."""
        column = self._own_column(name)
        for place in self.places(name):
            stored = value
            if _is_hash(column) and place.is_text:
                stored = self.dialect.to_hex(value)
            elif column.type == TEXT and not place.is_text:
                stored = f"CAST({value} AS {place.native})"
            yield self.dialect.quote_exactly(place.name), stored

    @property
    def indexed(self) -> Table:
        """The stored table, with the indexes that serve the view on it."""
        stored_name = self.named.stored_name
        indexes = tuple(tuple(map(stored_name, columns)) for columns in self.own.indexes)
        hashes = [column.name for column in self.own.columns if _is_hash(column)]
        hex_columns = frozenset(stored_name(name) for name in hashes if self.places(name)[0].is_text)
        return replace(self.table, indexes=indexes, hex_columns=hex_columns)

    def _own_column(self, name: str) -> Column:
        return next(column for column in self.own.columns if column.name == name)

    def _converted(self, place: StoredColumn, column: Column) -> str:
        value = place.value(self.dialect, "t")
        if _is_hash(column):
            return self.dialect.from_hex(value) if place.is_text else value
        if column.type == TEXT:
            return place.text(self.dialect, "t")
        return value if place.type == column.type else self.dialect.cast(value, column.type)


def _is_hash(column: Column) -> bool:
    return column.type.name == "hash"
