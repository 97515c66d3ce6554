"""Times each piece of a unit's work for the statement that records it, so that timing costs no statement."""

from __future__ import annotations

import time
from typing import NamedTuple

from dvflow.ledger.queries import LedgerPart, Queries


class WorkTimes(NamedTuple):
    """When a piece of work started and finished, as SQL."""

    started_at: str
    finished_at: str


class Stopwatch(LedgerPart):
    """This process measures the duration, and the engine's clock places it in time."""

    def __init__(self, queries: Queries) -> None:
        super().__init__(queries)
        self.restart()

    def restart(self) -> None:
        self._started = time.perf_counter()

    def lap(self) -> WorkTimes:
        """Ends the piece of work that began at the last `restart` or `lap`. Send its record at once."""
        engine = self._queries.engine
        dialect = engine.dialect
        microseconds = round((time.perf_counter() - self._started) * 1_000_000)
        self.restart()
        now = dialect.clock if dialect.clock_runs_in_transaction else dialect.literal(engine.now())
        return WorkTimes(dialect.add_microseconds(now, str(-microseconds)), now)
