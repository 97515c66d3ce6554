"""The writer lock of an engine whose only lock is that of an UPDATE. Each statement must change exactly one row."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect

_PING_SECONDS = 60


@contextmanager
def kept_busy(ping: Callable[[], None]) -> Iterator[None]:
    """Calls `ping` every minute, since the server rolls back a transaction that idles in another's way for five."""
    is_done = threading.Event()

    def keep_pinging() -> None:
        with suppress(DvflowError):  # the next commit finds out
            while not is_done.wait(_PING_SECONDS):
                ping()

    thread = threading.Thread(target=keep_pinging, name="dvflow-lock", daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


@dataclass(frozen=True)
class TableLock:
    """The statements that lock one target. `holder` is SQL for a value that no other transaction uses."""

    dialect: Dialect
    settings: Settings
    target: Relation
    holder: str

    @property
    def _table(self) -> str:
        return self.dialect.relation(names.lock_table(self.settings, self.target))

    def take(self) -> str:
        """The UPDATE that waits for the lock, and holds it until the transaction ends."""
        return f"UPDATE {self._table} SET turn = turn + 1, holder = {self.holder}"

    def take_turn(self) -> str:
        """The INSERT that logs this turn. It adds no row if the previous holder's commit is not yet visible."""
        turns = self.dialect.relation(self.settings.schemas.ledger.relation("turns"))
        target = self.dialect.literal(str(self.target))
        return (
            f"INSERT INTO {turns} (target, turn) SELECT {target}, turn FROM {self._table}"
            f" WHERE turn - 1 = (SELECT COALESCE(MAX(turn), 0) FROM {turns} WHERE target = {target})"
        )

    def held_condition(self) -> str:
        return f"EXISTS ({self.is_held()})"

    def is_held(self) -> str:
        """A query that returns a row while the lock is held.

        The server rolls back a transaction that idles in another's way, and the query then returns none.
        """
        return f"SELECT 1 FROM {self._table} WHERE holder = {self.holder}"
