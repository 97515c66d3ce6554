"""One open connection: statements, transactions, the writer lock and the catalog."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, ClassVar

from dvflow.engines.address import Address
from dvflow.engines.catalog import Catalog
from dvflow.errors import DvflowError, LockedError
from dvflow.model import names
from dvflow.model.catalogue import Comments
from dvflow.model.columns import Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings
from dvflow.sqlgen.ddl import create_lock_tables
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import temporary_table

Row = tuple[Any, ...]
_log = logging.getLogger("dvflow.sql")


@dataclass(frozen=True)
class Reply:
    """What a statement returned: its `rows`, the `count` of rows that it wrote, and the `names` of its columns."""

    rows: list[Row]
    count: int = 0
    names: tuple[str, ...] = ()

    @property
    def records(self) -> list[dict[str, Any]]:
        """Each row as a dictionary, whose keys are the columns' names in lower case."""
        return [dict(zip(map(str.lower, self.names), row, strict=True)) for row in self.rows]


def in_lock_order(targets: Iterable[Relation]) -> list[Relation]:
    """One order for all writers, so that no two wait for each other."""
    return sorted(set(targets), key=str)


class Engine(ABC):
    """A connection to one database. A driver subclasses this, connects in `__init__` and implements what is abstract.

    Every error of the driver leaves as a `DvflowError`. After a `TransientError`, close the engine and open another.

    Attributes:
        dialect_type: The class of the engine's dialect.
        begin: The statement that starts a transaction.
        excludes_others: Whether no other connection can change the database while this one is open.
        lock_wait: How long it waits for a lock.
        query_id: The server's id for the last statement, on an engine that has such ids.
        held: The targets of `holding`, while that lasts.
        sql_marts: The vault's SQL marts. A view among them never stands in the way of a change to what it reads.
    """

    dialect_type: ClassVar[type[Dialect]]
    begin: ClassVar[str] = "BEGIN"
    excludes_others: ClassVar[bool] = False

    def __init__(self, address: Address, settings: Settings) -> None:
        self.address = address
        self.settings = settings
        self.dialect = self.dialect_type(settings.schemas.ledger)
        self.lock_wait = min(address.lock_wait or settings.timeouts.lock, settings.timeouts.lock)
        self.query_id: str | None = None
        self.held: frozenset[Relation] = frozenset()
        self.sql_marts: Sequence[Relation] = ()
        self._is_in_transaction = False

    def run(self, sql: str) -> Reply:
        _log.debug("%s", sql)
        with self.classified():
            return self._send(sql)

    def execute(self, sql: str) -> int:
        """Runs a statement and returns the number of rows that it wrote."""
        return self.run(sql).count

    def rows(self, sql: str) -> list[Row]:
        return self.run(sql).rows

    def value(self, sql: str) -> Any:
        """Runs a query and returns the first column of its first row, or None if it has no rows."""
        rows = self.rows(sql)
        return rows[0][0] if rows else None

    @contextmanager
    def reading_ahead(self, queries: Sequence[str]) -> Iterator[None]:
        """Says that the block will ask these queries, none of which may rely on the order of its rows.

        An engine that charges for each statement sends them as one. It then answers each once from that reply, until
        the block ends or writes. Any other query is sent as usual, so a wrong guess costs only a statement.
        """
        yield

    def execute_last(self, statement: Callable[[str | None], str]) -> None:
        """Runs the INSERT, of at least one row, that ends a transaction's work.

        An engine that must check its lock before COMMIT gives `statement` a condition to add, and so needs no query.
        """
        self.execute(statement(None))

    def now(self) -> datetime:
        moment: datetime = self.value(f"SELECT {self.dialect.clock}")
        return moment

    @contextmanager
    def transaction(self, *targets: Relation) -> Iterator[None]:
        """Commits at the end of the block, as the only writer of `targets`. Any error rolls everything back.

        Inside another transaction, it only takes its locks.
        """
        ordered = in_lock_order(set(targets) - self.held)
        if self._is_in_transaction:
            self._lock(ordered)
            yield
            return
        try:
            self._is_in_transaction = True
            self.run(self.begin)
            self._lock(ordered)
            yield
            self._commit(ordered)
        except BaseException:
            with suppress(DvflowError):
                self.run("ROLLBACK")
            raise
        finally:
            self._is_in_transaction = False

    @contextmanager
    def holding(self, *targets: Relation) -> Iterator[None]:
        """Keeps all other writers away from `targets` for the whole block, which may commit and use DDL."""
        with self._long_lock(in_lock_order(targets)):
            self.held = frozenset(targets)
            try:
                yield
            finally:
                self.held = frozenset()

    @contextmanager
    def drafting(self, drafts: Mapping[Relation, Relation]) -> Iterator[None]:
        """Inside the block, every statement that would name one of these relations names its draft."""
        dialect, self.dialect = self.dialect, replace(self.dialect, drafts=drafts)
        try:
            yield
        finally:
            self.dialect = dialect

    @contextmanager
    def keeping_views(self, own: Iterable[Relation]) -> Iterator[None]:
        """Wraps DDL in a transaction. Any view that had to make way for it is there again at the end.

        One of dvflow's `own` may stay away if it no longer fits, since its next deploy makes it again.
        """
        yield

    def clear_views_on(self, table: Relation) -> None:  # noqa: B027 - most engines bind no view to a table
        """Inside `keeping_views`: lets the table's columns be dropped or retyped."""

    def drop_to_replace(self, relation: Relation, kind: str) -> None:
        """Inside `keeping_views`: drops a TABLE or a VIEW. What then takes its name gets its grants and its views."""
        self.execute(f"DROP {kind} {self.dialect.relation(relation)}")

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

    @contextmanager
    def changing_objects(self, *targets: Relation) -> Iterator[None]:
        """Wraps DDL, under the deployment lock where the engine allows that.

        Only some engines can roll DDL back, so the statements must be safe to repeat.
        """
        with self.transaction(names.deployment_lock(self.settings), *targets):
            yield

    @contextmanager
    def recording_objects(self, *targets: Relation) -> Iterator[None]:
        """Wraps the writes that record a change, inside `changing_objects`.

        An engine whose DDL commits by itself starts its transaction here instead.
        """
        yield

    def refuse_other_databases(self, schemas: Iterable[Schema]) -> None:  # noqa: B027 - most engines reach them all
        """Raises a `UsageError` if one of the schemas names a database that this connection cannot reach."""

    def require_room_in_rows(self, table: Relation, column_count: int, condition: str) -> None:  # noqa: B027
        """Raises `TooLargeError` if a row that meets `condition` leaves no room for a satellite's hashes and metadata.

        Most engines limit only the size of a value, and have nothing to check.
        """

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

    def comments(self, relations: Sequence[Relation]) -> dict[Relation, Comments]:
        """For each of them that exists: its comment and that of every column, which is empty where there is none."""
        return self._details(relations, self._comments_query)

    def constraints(self, tables: Sequence[Relation]) -> dict[Relation, dict[str, str]]:
        """For each of them that exists: the type of each constraint, by its name. Only for `unenforced_keys`."""
        return self._details(tables, self._constraints_query)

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

    def count_rows(self, table: Relation, condition: str = "") -> int:
        where = f" WHERE {condition}" if condition else ""
        return int(self.value(f"SELECT COUNT(*) FROM {self.dialect.relation(table)}{where}"))

    def is_empty(self, table: Relation, *, has_ghost: bool) -> bool:
        without_ghost = " WHERE dv_sid <> 0" if has_ghost else ""
        return not self.rows(f"SELECT 1 FROM {self.dialect.relation(table)}{without_ghost} LIMIT 1")

    def create_schema(self, schema: Schema) -> None:
        """Creates it if it is missing. It looks first, since even IF NOT EXISTS needs the privilege to create."""
        if schema not in self.catalog([schema]):
            self.execute(self.dialect.create_schema(schema))

    def missing_locks(self, targets: Sequence[Relation]) -> list[Relation]:
        """Those of the targets that need a lock table, and have none."""
        if not (targets and self.dialect.capabilities.lock_tables):
            return []
        tables = {target: names.lock_table(self.settings, target) for target in targets}
        existing = self.catalog_of(list(tables.values()))
        return [target for target, table in tables.items() if table not in existing]

    def create_lock_tables(self, targets: Sequence[Relation]) -> None:
        for statement in create_lock_tables(self.dialect, self.settings, self.missing_locks(targets)):
            self.execute(statement)

    def create_temporary(self, name: str, columns: Sequence[Column]) -> None:
        """Creates an empty table that only this connection sees. It must not be called inside a transaction."""
        self.execute(temporary_table(self.dialect, name, columns))

    def keep_rows(self, query: str, column_count: int, version: str, *, has_join: bool) -> str | None:
        """Returns a temporary table with the query's rows, or None if the engine cannot make one in a transaction.

        The table is kept until the next call for another query or `version`.
        """
        return None

    def replace_views(self, views: Sequence[tuple[Relation, str]]) -> None:
        """Runs each view's CREATE OR REPLACE, in order."""
        for _, statement in views:
            self.execute(statement)

    def analyze(self, *tables: str) -> None:  # noqa: B027 - most engines keep their own statistics
        """Updates the planner's statistics. It is called after tables have grown by much, and before they are read."""

    def expect_bulk(self) -> None:  # noqa: B027 - most planners need no telling
        """Tells the planner that the rest of the transaction joins whole deliveries, whatever its estimates say."""

    def expect_lookups(self) -> None:  # noqa: B027 - most engines have no indexes
        """Tells the planner that the rest of the transaction wants few rows of each table, and can name their keys."""

    def deletions_mark(self, table: Relation) -> Row | None:
        """A value that changes within seconds when rows leave the table. None where counting them is cheap anyway."""
        return None

    @contextmanager
    def within_memory(self, budget: str) -> Iterator[None]:
        """Makes an engine that runs in this process spill to disk when it needs more memory than `budget`."""
        yield

    def readers(self, relation: Relation, kind: str = "TABLE") -> list[str]:
        """The roles, other than its owner, that were granted SELECT on it."""
        return []

    def has_future_table_grants(self, schema: Schema, role: str) -> bool:
        """Whether `role` will be granted access to tables that are created in the schema later."""
        return False

    def label(self, unit_id: str, kind: str, run_id: str) -> None:  # noqa: B027 - not every engine has a place for it
        """Tells the server which unit and run the next statements belong to."""

    @contextmanager
    def classified(self) -> Iterator[None]:
        """Turns the driver's errors inside the block into `DvflowError`s that hold no secrets."""
        try:
            yield
        except DvflowError:
            raise
        except Exception as error:
            known = self._classify(error)
            if known is None:
                raise
            # Not chained: the driver's own message may hold a secret.
            raise type(known)(self.address.redact(known.cause), known.remedy) from None

    def lock_timed_out(self) -> LockedError:
        if self.address.lock_wait:
            return LockedError(f"A load or another program holds a lock in {self.address}")
        return LockedError(
            f"Another writer has held its lock in {self.address} for more than {self.settings.timeouts.lock}",
            "Let it finish or stop it, or raise 'timeouts: {lock: …}' in the manifest.",
        )

    @contextmanager
    def _long_lock(self, targets: Sequence[Relation]) -> Iterator[None]:
        """By default nothing, which serves an engine that `excludes_others`."""
        yield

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

    def _commit(self, targets: Sequence[Relation]) -> None:
        self.run("COMMIT")

    @abstractmethod
    def columns(self, relation: Relation) -> list[StoredColumn]:
        """The columns of a table or view, in order. The list is empty if there is no such relation."""

    @abstractmethod
    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        """Makes the rows of a DuckDB query over local files the temporary relation `name`.

        `is_columnar` says that running the query again is cheaper than keeping its rows.
        """

    @abstractmethod
    def cancel(self) -> None:
        """Stops the running statement. Called from another thread or a signal handler."""

    @abstractmethod
    def close(self) -> None:
        """Closes the connection, and releases any lock that it holds."""

    @abstractmethod
    def _send(self, sql: str) -> Reply:
        """Runs one statement through the driver, and lets the driver's errors pass."""

    @abstractmethod
    def _lock(self, targets: Sequence[Relation]) -> None:
        """Waits until no other transaction writes to `targets`. The lock ends with the transaction."""

    @abstractmethod
    def _classify(self, error: Exception) -> DvflowError | None:
        """The `DvflowError` that stands for an error of the driver, or None for any other error.

        It is a `TransientError` if another attempt may succeed, a `TooLargeError` if a row or a value is over a
        limit of the engine, and a `BadValueError` if a value is at fault in another way.
        """

    @abstractmethod
    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        """A query for the schema and name of each table and view. `lower_case_schemas` is an SQL list of literals."""
