"""Sends statements on the ledger's tables, with their names and values quoted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from dvflow.engines.base import Engine
from dvflow.engines.connection import Row
from dvflow.model.names import LEDGER_TABLES
from dvflow.sqlgen.dialect import Value

_ROWS_PER_INSERT = 1000
Parameter = Value | Iterable[Value]


@dataclass(frozen=True)
class Queries:
    """In a statement, `{deliveries}` stands for that ledger table, and any other `{name}` for a value or a list."""

    get_engine: Callable[[], Engine]  # a session has another engine after each transient failure
    run_id: str
    user_id: str

    @property
    def engine(self) -> Engine:
        return self.get_engine()

    def sql(self, statement: str, /, **values: Parameter) -> str:
        dialect, schema = self.engine.dialect, self.engine.settings.schemas.ledger
        parts = {name: dialect.relation(schema.relation(name)) for name in LEDGER_TABLES if f"{{{name}}}" in statement}
        for name, value in values.items():
            if isinstance(value, Iterable) and not isinstance(value, str):
                parts[name] = ", ".join(map(dialect.literal, value)) or "NULL"
            else:
                parts[name] = dialect.literal(value)
        return statement.format(**parts)

    def rows(self, statement: str, /, **values: Parameter) -> list[Row]:
        return self.engine.rows(self.sql(statement, **values))

    def value(self, statement: str, /, **values: Parameter) -> Any:
        return self.engine.value(self.sql(statement, **values))

    def execute(self, statement: str, /, **values: Parameter) -> int:
        return self.engine.execute(self.sql(statement, **values))

    def insert(self, table: str, /, *rows: Mapping[str, Any]) -> None:
        """Inserts rows that all have the same columns."""
        literal, target = self.engine.dialect.literal, self.sql(f"{{{table}}}")
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            batch = rows[start : start + _ROWS_PER_INSERT]
            tuples = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in batch)
            self.engine.execute(f"INSERT INTO {target} ({', '.join(rows[0])}) VALUES {tuples}")

    def insert_computed(self, table: str, /, values: Mapping[str, Any], expressions: Mapping[str, str]) -> None:
        """Inserts one row, of which some columns are given as SQL."""
        self.engine.execute(self._inserting(table, values, expressions, None))

    def insert_last(self, table: str, /, values: Mapping[str, Any], expressions: Mapping[str, str]) -> None:
        """As `insert_computed`, for the last write of a transaction."""
        self.engine.execute_last(partial(self._inserting, table, values, expressions))

    def _inserting(
        self, table: str, values: Mapping[str, Any], expressions: Mapping[str, str], only_if: str | None
    ) -> str:
        row = {**{name: self.engine.dialect.literal(value) for name, value in values.items()}, **expressions}
        target, where = self.sql(f"{{{table}}}"), f" WHERE {only_if}" if only_if else ""
        return f"INSERT INTO {target} ({', '.join(row)}) SELECT {', '.join(row.values())}{where}"


def columns_of(record: type, prefix: str = "") -> str:
    """The select list for a dataclass whose fields are named after a table's columns."""
    return ", ".join(prefix + field.name for field in fields(record))


class LedgerPart:
    """The operations on one of the ledger's tables."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
