"""Keeps a sensor's tick short when it meets locks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import dagster as dg

from dvflow.errors import LockedError

T = TypeVar("T")
# One locked table must not hide the other sources. A lock on the ledger or on a DuckDB file would hold up each in turn.
_MOST_LOCKS = 3


class Locks:
    """The locks that one tick has met. `reason` tells of the first."""

    def __init__(self, context: dg.SensorEvaluationContext) -> None:
        self.reason: str | None = None
        self._log = context.log
        self._count = 0

    def while_few(self, sources: Iterable[T]) -> Iterator[T]:
        for source in sources:
            if self._count < _MOST_LOCKS:
                yield source

    @contextmanager
    def skipping(self, source: str) -> Iterator[None]:
        """End the block if it meets a lock. The next tick looks at the source again."""
        try:
            yield
        except LockedError as error:
            reason = f"'{source}' is left for the next tick. {error.cause}"
            self._log.info("%s", reason)
            self.reason = self.reason or reason
            self._count += 1
