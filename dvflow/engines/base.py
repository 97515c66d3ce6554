"""`Engine`, the base class of every driver: a connection that can also change objects and take uploads."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from dvflow.engines.introspection import Introspection
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.relation import Relation, Schema
from dvflow.sqlgen.ddl import create_lock_tables
from dvflow.sqlgen.tables import temporary_table


class Engine(Introspection):
    """One database, as the rest of dvflow sees it.

    A driver subclasses this, connects in `__init__`, and implements what is abstract here, in `Introspection` and in
    `Connection`.

    Attributes:
        sql_marts: The vault's SQL marts. A view among them never stands in the way of a change to what it reads.
    """

    sql_marts: Sequence[Relation] = ()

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

    def clear_views_on(self, table: Relation) -> None:
        """Inside `keeping_views`: lets the table's columns be dropped or retyped."""

    def drop_to_replace(self, relation: Relation, kind: str) -> None:
        """Inside `keeping_views`: drops a TABLE or a VIEW. What then takes its name gets its grants and its views."""
        self.execute(f"DROP {kind} {self.dialect.relation(relation)}")

    def replace_views(self, views: Sequence[tuple[Relation, str]]) -> None:
        """Runs each view's CREATE OR REPLACE, in order."""
        for _, statement in views:
            self.execute(statement)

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

    @abstractmethod
    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        """Makes the rows of a DuckDB query over local files the temporary relation `name`.

        `is_columnar` says that running the query again is cheaper than keeping its rows.
        """

    def require_room_in_rows(self, table: Relation, column_count: int, condition: str) -> None:
        """Raises `TooLargeError` if a row that meets `condition` leaves no room for a satellite's hashes and metadata.

        Most engines limit only the size of a value, and have nothing to check.
        """

    def analyze(self, *tables: str) -> None:
        """Updates the planner's statistics. It is called after tables have grown by much, and before they are read."""

    def expect_bulk(self) -> None:
        """Tells the planner that the rest of the transaction joins whole deliveries, whatever its estimates say."""

    def expect_lookups(self) -> None:
        """Tells the planner that the rest of the transaction wants few rows of each table, and can name their keys."""

    @contextmanager
    def within_memory(self, budget: str) -> Iterator[None]:
        """Makes an engine that runs in this process spill to disk when it needs more memory than `budget`."""
        yield
