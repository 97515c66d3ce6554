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

_BEFORE_ADOPTION = {
    "dv_is_void": "FALSE",
    **dict.fromkeys(("dv_collisioncode", "dv_tenant_id"), "'default'"),
    **dict.fromkeys(("dv_recordsource", "dv_task_id", "dv_jira_id", "dv_user_id"), "'N/A'"),
}


@dataclass(frozen=True)
class Layout:
    """`found` are the stored table's columns. Expressions call that table `t`."""

    dialect: Dialect
    model: SourceModel
    entity: Hub | Link | Satellite
    named: NamedTable
    found: Sequence[StoredColumn] = ()

    @classmethod
    def of(
        cls, dialect: Dialect, model: SourceModel, entity: Hub | Link | Satellite, found: Sequence[StoredColumn] = ()
    ) -> Layout | None:
        """With the columns `found`, and the others as dvflow adds them. None if it has dvflow's own names."""
        if not (named := model.settings.named(entity.table)):
            return None
        there = cls(dialect, model, entity, named, found)
        rest = (column for column in there.table.columns if not there.column(column.name))
        return replace(there, found=(*found, *(StoredColumn(dialect.fold(c.name), dialect.type(c.type)) for c in rest)))

    @cached_property
    def own(self) -> Table:
        return vault_table(self.model, self.entity)

    @cached_property
    def table(self) -> Table:
        is_hex = self.model.settings.hash.recipe == "datavault4dbt"
        columns = (
            replace(one, name=self.named.stored_name(one.name), type=TEXT if is_hex and _is_hash(one) else one.type)
            for one in self.own.columns
        )
        return Table(self.named.relation, tuple(columns))

    def column(self, stored_name: str) -> StoredColumn | None:
        wanted = self.dialect.fold(stored_name).casefold()
        return next((one for one in self.found if one.name.casefold() == wanted), None)

    def places(self, name: str) -> list[StoredColumn]:
        """The columns that hold one of dvflow's. A time that is stored as a date has a timestamp beside it."""
        candidates = dict.fromkeys((*[name] * (name in TIMES), self.named.stored_name(name)))
        return [found for candidate in candidates if (found := self.column(candidate))]

    def read(self, name: str) -> str:
        column, dialect = self._own_column(name), self.dialect
        places = self.places(name) + [
            place for time in TIMES if name in TIMES and time != name for place in self.places(time)
        ]
        values = [self._converted(place, column) for place in places]
        values += [_BEFORE_ADOPTION[name]] if name in _BEFORE_ADOPTION else []
        value = f"COALESCE({', '.join(values)})" if len(values) > 1 else (*values, dialect.cast("NULL", column.type))[0]
        if name == "dv_hashdiff" and self.model.settings.hash.recipe == "datavault4dbt":
            recipe = Recipe(dialect, self.model.settings.hash)
            all_null = f"{value} = {recipe.zero} AND NOT {self.read('dv_is_void')}"
            return f"CASE WHEN {all_null} THEN {recipe.digest(dialect.string(''))} ELSE {value} END"
        return value

    @property
    def is_no_ghost(self) -> str:
        """A condition on a row. Other tools' ghosts have keys of zeros, of f's, or of the character 0."""
        size = self.model.settings.hash.type.precision
        ghosts = [self.dialect.binary(digits * size) for digits in ("00", "ff", "3030")]
        return f"{self.read(self.entity.hashkey)} NOT IN ({', '.join(ghosts)})"

    def written(self, name: str, value: str) -> Iterator[tuple[str, str]]:
        """Each quoted column that stores the value, and what is put in it."""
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
        """`table`, with indexes that serve the view."""
        stored = self.named.stored_name
        indexes = tuple(tuple(map(stored, columns)) for columns in self.own.indexes)
        texts = (one.name for one in self.own.columns if _is_hash(one) and self.places(one.name)[0].is_text)
        return replace(self.table, indexes=indexes, hex_columns=frozenset(map(stored, texts)))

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
