"""The lowest part of an `Engine`: statements, transactions, the writer lock and errors."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from dvflow.engines.address import Address
from dvflow.errors import DvflowError, LockedError
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect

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


class Connection(ABC):
    """An open connection to one database.

    Every error of the driver leaves as a `DvflowError`. After a `TransientError`, close the engine and open another.

    Attributes:
        dialect_type: The class of the engine's dialect.
        begin: The statement that starts a transaction.
        excludes_others: Whether no other connection can change the database while this one is open.
        lock_wait: How long it waits for a lock.
        query_id: The server's id for the last statement, on an engine that has such ids.
        held: The targets of `holding`, while that lasts.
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

    def label(self, unit_id: str, kind: str, run_id: str) -> None:  # noqa: B027 - not every engine has a place for it
        """Tells the server which unit and run the next statements belong to."""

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

    def _commit(self, targets: Sequence[Relation]) -> None:
        self.run("COMMIT")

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
