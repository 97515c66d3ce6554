"""One open connection: statements, transactions, the writer lock and the catalog."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from dvflow.engines.address import Address
from dvflow.errors import DvflowError, TransientError
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import temporary_table

Row = tuple[Any, ...]
_log = logging.getLogger("dvflow.sql")


@dataclass(frozen=True)
class Reply:
    rows: list[Row]
    count: int = 0
    names: tuple[str, ...] = ()

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(map(str.lower, self.names), row, strict=True)) for row in self.rows]


class Catalog:
    """The tables and views of some schemas, at one moment."""

    def __init__(self, dialect: Dialect, found: Iterable[Row]) -> None:
        self._dialect = dialect
        self._found = {(schema.casefold(), name.casefold()) for schema, name in found}
        self._schemas = {schema for schema, _ in self._found}

    def __contains__(self, item: Relation | Schema) -> bool:
        """An empty schema may count as absent."""
        if isinstance(item, Schema):
            return self._key(item.name) in self._schemas
        return (self._key(item.schema.name), self._key(item.name)) in self._found

    def _key(self, name: str) -> str:
        return self._dialect.fold(name).casefold()


class Engine(ABC):
    """Only `DvflowError` leaves an engine. After a `TransientError`, close it and open another."""

    dialect_type: ClassVar[type[Dialect]]
    begin: ClassVar[str] = "BEGIN"

    def __init__(self, address: Address, settings: Settings) -> None:
        self.address = address
        self.settings = settings
        self.dialect = self.dialect_type(settings.schemas.ledger)
        self.query_id: str | None = None

    def run(self, sql: str) -> Reply:
        _log.debug("%s", sql)
        with self.classified():
            return self._send(sql)

    def execute(self, sql: str) -> int:
        """The number of rows written."""
        return self.run(sql).count

    def rows(self, sql: str) -> list[Row]:
        return self.run(sql).rows

    def value(self, sql: str) -> Any:
        rows = self.rows(sql)
        return rows[0][0] if rows else None

    def now(self) -> datetime:
        moment: datetime = self.value(f"SELECT {self.dialect.clock}")
        return moment

    @contextmanager
    def transaction(self, *targets: Relation) -> Iterator[None]:
        """Commits at the end of the block, as the only writer of `targets`. Any error rolls everything back."""
        ordered = sorted(set(targets), key=str)  # one order for all, so that no two wait for each other
        try:
            self.run(self.begin)
            self._lock(ordered)
            yield
            self._commit(ordered)
        except BaseException:
            with suppress(DvflowError):
                self.run("ROLLBACK")
            raise

    @contextmanager
    def changing_objects(self, *targets: Relation) -> Iterator[None]:
        """Around DDL, which only some engines can roll back. Its statements must be safe to repeat."""
        with self.transaction(names.deployment_lock(self.settings), *targets):
            yield

    @contextmanager
    def recording_objects(self, *targets: Relation) -> Iterator[None]:
        """Inside `changing_objects`, around the rows that record the change."""
        yield

    def catalog(self, schemas: Iterable[Schema]) -> Catalog:
        found = []
        schemas = list(schemas)
        for database in dict.fromkeys(schema.database for schema in schemas):
            wanted = (self.dialect.fold(schema.name).lower() for schema in schemas if schema.database == database)
            found += self.rows(self._catalog_query(database, ", ".join(map(self.dialect.literal, wanted))))
        return Catalog(self.dialect, found)

    def table_signature(self, table: Relation, columns: Sequence[StoredColumn]) -> str:
        """A short text that changes when the table's rows or columns do. It costs a scan of the table."""
        quoted = [self.dialect.quote_exactly(column.name) for column in columns]
        (totals,) = self.rows(self.dialect.table_signature(self.dialect.relation(table), quoted))
        return ":".join(map(str, (*totals, len(columns))))

    def count_rows(self, table: Relation, condition: str = "") -> int:
        where = f" WHERE {condition}" if condition else ""
        return int(self.value(f"SELECT COUNT(*) FROM {self.dialect.relation(table)}{where}"))

    def is_empty(self, table: Relation, *, has_ghost: bool) -> bool:
        without_ghost = " WHERE dv_sid <> 0" if has_ghost else ""
        return not self.rows(f"SELECT 1 FROM {self.dialect.relation(table)}{without_ghost} LIMIT 1")

    def create_temporary(self, name: str, columns: Sequence[Column]) -> None:
        """An empty table that only this connection sees. Never inside a transaction."""
        self.execute(temporary_table(self.dialect, name, columns))

    def replace_views(self, views: Sequence[tuple[Relation, str]]) -> None:
        """Runs each view's CREATE OR REPLACE, in order."""
        for _, statement in views:
            self.execute(statement)

    def analyze(self, *tables: str) -> None:  # noqa: B027 - most engines keep their own statistics
        """Called after tables have grown by much, before they are read."""

    def expect_bulk(self) -> None:  # noqa: B027 - most planners need no telling
        """For the rest of the transaction, the queries join whole deliveries, whatever the estimates say."""

    @contextmanager
    def within_memory(self, budget: str) -> Iterator[None]:
        """For an engine that runs in this process: it spills to disk beyond `budget`."""
        yield

    def readers(self, relation: Relation) -> list[str]:
        """The roles, other than its owner, that were granted SELECT on it."""
        return []

    def has_future_table_grants(self, schema: Schema, role: str) -> bool:
        return False

    def label(self, unit_id: str, kind: str, run_id: str) -> None:  # noqa: B027 - not every engine has a place for it
        """Tells the server whom the next statements are for."""

    @contextmanager
    def classified(self) -> Iterator[None]:
        try:
            yield
        except DvflowError:
            raise
        except Exception as error:
            if (known := self._classify(error)) is None:
                raise
            # Not chained: the driver's own message may hold a secret.
            raise type(known)(self.address.redact(known.cause), known.remedy) from None

    def lock_timed_out(self) -> TransientError:
        return TransientError(
            f"Another writer has held its lock in {self.address} for more than {self.settings.timeouts.lock}",
            "Let it finish or stop it, or raise 'timeouts: {lock: …}' in the manifest.",
        )

    def _commit(self, targets: Sequence[Relation]) -> None:
        self.run("COMMIT")

    @abstractmethod
    def columns(self, relation: Relation) -> list[StoredColumn]:
        """In order. Empty if there is no such table or view."""

    @abstractmethod
    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        """Makes the rows of a DuckDB query over local files the temporary relation `name`."""

    @abstractmethod
    def cancel(self) -> None:
        """Stops the running statement. Called from another thread or a signal handler."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _send(self, sql: str) -> Reply: ...

    @abstractmethod
    def _lock(self, targets: Sequence[Relation]) -> None:
        """Waits until no other transaction writes to `targets`. The lock ends with the transaction."""

    @abstractmethod
    def _classify(self, error: Exception) -> DvflowError | None:
        """None for an error that is not the driver's."""

    @abstractmethod
    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str: ...
