"""The part of an `Engine` that asks what the database has. Nothing here writes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence

from dvflow.engines.catalog import Catalog
from dvflow.engines.connection import Connection, Row
from dvflow.model.catalogue import Comments
from dvflow.model.relation import Relation, Schema
from dvflow.sqlgen.stored import StoredColumn


class Introspection(Connection):
    """A connection that can tell which objects exist, what they look like, and whether their rows have changed."""

    def catalog(self, schemas: Iterable[Schema]) -> Catalog:
        relations = []
        schemas = list(schemas)
        for database in dict.fromkeys(schema.database for schema in schemas):
            wanted = (self.dialect.fold(schema.name).lower() for schema in schemas if schema.database == database)
            relations += self.rows(self._catalog_query(database, ", ".join(map(self.dialect.literal, wanted))))
        return Catalog(self.dialect, relations)

    def first_catalog(self, schemas: Sequence[Schema]) -> Catalog:
        """`catalog` for the look with which every run starts, where an engine may have a cheaper way."""
        return self.catalog(schemas)

    def catalog_of(self, relations: Sequence[Relation]) -> Catalog:
        """A catalog that can tell whether these relations exist. It may know of no others."""
        return self.catalog(dict.fromkeys(relation.schema for relation in relations))

    def is_view(self, relation: Relation) -> bool:
        schema, name = (self.dialect.fold(part).lower() for part in (relation.schema.name, relation.name))
        database = relation.schema.database if self.dialect.capabilities.databases else None
        views = f"{self.dialect.quote(database)}.information_schema.views" if database else "information_schema.views"
        where = (
            f"LOWER(table_schema) = {self.dialect.literal(schema)} AND LOWER(table_name) = {self.dialect.literal(name)}"
        )
        return bool(self.rows(f"SELECT 1 FROM {views} WHERE {where}"))

    def view_query(self, view: Relation) -> str | None:
        """The query of a view, on an engine whose dialect has a `restated_view`."""
        return None

    def has_view(self, view: Relation, statement: str) -> bool:
        """Whether a view that the ledger records as made by `statement` still is."""
        return True

    def comments(self, relations: Sequence[Relation]) -> dict[Relation, Comments]:
        """For each of them that exists: its comment and that of every column, which is empty where there is none."""
        return self._details(relations, self._comments_query)

    def constraints(self, tables: Sequence[Relation]) -> dict[Relation, dict[str, str]]:
        """For each of them that exists: the type of each constraint, by its name. Only for `unenforced_keys`."""
        return self._details(tables, self._constraints_query)

    def readers(self, relation: Relation, kind: str = "TABLE") -> list[str]:
        """The roles, other than its owner, that were granted SELECT on it."""
        return []

    def has_future_table_grants(self, schema: Schema, role: str) -> bool:
        """Whether `role` will be granted access to tables that are created in the schema later."""
        return False

    def refuse_other_databases(self, schemas: Iterable[Schema]) -> None:
        """Raises a `UsageError` if one of the schemas names a database that this connection cannot reach."""

    def count_rows(self, table: Relation, condition: str = "") -> int:
        where = f" WHERE {condition}" if condition else ""
        return int(self.value(f"SELECT COUNT(*) FROM {self.dialect.relation(table)}{where}"))

    def is_empty(self, table: Relation, *, has_ghost: bool) -> bool:
        without_ghost = " WHERE dv_sid <> 0" if has_ghost else ""
        return not self.rows(f"SELECT 1 FROM {self.dialect.relation(table)}{without_ghost} LIMIT 1")

    def table_signature(self, table: Relation, columns: Sequence[StoredColumn], only_rows: str | None = None) -> str:
        """A short text that changes with the table's columns or rows. `only_rows` is a condition on it, as `t`."""
        quote = self.dialect.quote_exactly
        hashed = [self.dialect.hash_input(quote(column.name), column.type, column.native) for column in columns]
        rows = self.dialect.relation(table)
        if only_rows:
            rows = f"(SELECT * FROM {rows} t WHERE {only_rows})"
        (totals,) = self.rows(self.dialect.table_signature(rows, hashed))
        return ":".join(map(str, (*totals, len(columns))))

    def change_token(self, table: Relation) -> str | None:
        """A text that differs after any change to the table's rows, and costs no scan. None if there is no such."""
        return None

    def deletions_mark(self, table: Relation) -> Row | None:
        """A value that changes within seconds when rows leave the table. None where counting them is cheap anyway."""
        return None

    def _details(
        self, relations: Sequence[Relation], query: Callable[[str, str], str]
    ) -> dict[Relation, dict[str, str]]:
        """Asks each database once. `query` yields a schema, a table, a name and a text.

        It is given the path of the information schema, and a condition on table_schema and table_name.
        """
        dialect = self.dialect
        details: dict[Relation, dict[str, str]] = {}
        for database in dict.fromkeys(relation.schema.database for relation in relations):
            wanted = {
                (dialect.fold(relation.schema.name).lower(), dialect.fold(relation.name).lower()): relation
                for relation in relations
                if relation.schema.database == database
            }
            schemas, tables = (", ".join(map(dialect.literal, sorted(set(part)))) for part in zip(*wanted, strict=True))
            condition = f"LOWER(table_schema) IN ({schemas}) AND LOWER(table_name) IN ({tables})"
            path = f"{dialect.quote(database)}.information_schema" if database else "information_schema"
            for schema, table, name, text in self.rows(query(path, condition)):
                if relation := wanted.get((schema.lower(), table.lower())):
                    details.setdefault(relation, {})[name] = text or ""
        return details

    def _comments_query(self, path: str, condition: str) -> str:
        return (
            f"SELECT table_schema, table_name, '', comment FROM {path}.tables WHERE {condition}"
            f" UNION ALL SELECT table_schema, table_name, column_name, comment FROM {path}.columns WHERE {condition}"
        )

    def _constraints_query(self, path: str, condition: str) -> str:
        # The first part shows the tables that have no constraint.
        return (
            f"SELECT table_schema, table_name, '', '' FROM {path}.tables WHERE {condition}"
            " UNION ALL SELECT table_schema, table_name, constraint_name, constraint_type"
            f" FROM {path}.table_constraints WHERE {condition}"
        )

    @abstractmethod
    def columns(self, relation: Relation) -> list[StoredColumn]:
        """The columns of a table or view, in order. The list is empty if there is no such relation."""

    @abstractmethod
    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        """A query for the schema and name of each table and view. `lower_case_schemas` is an SQL list of literals."""
