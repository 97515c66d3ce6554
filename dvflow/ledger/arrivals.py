"""The table `arrivals`: what became of each file, or each read of a table."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Literal

from dvflow.ledger.queries import Queries, columns_of

STAGED = "@"
"""How the path of a file on a stage starts. It is `copied` once its rows are in the source's table."""


@dataclass(frozen=True)
class Arrival:
    """The outcome of one look at a file or a table.

    `signature` tells cheaply whether it has changed since. For a held file, `delivery_id` is the id that is reserved
    for it, so that it will rank by when it was first seen. For a table, `digest` has the read's notes, as JSON.
    """

    path: str
    status: Literal["landed", "duplicate", "empty", "held", "dismissed", "gone", "stopped", "copied"]
    signature: str | None = None
    digest: str | None = None
    applied_timestamp: datetime | None = None
    delivery_id: int | None = None
    reason: str | None = None
    held_under: str | None = None  # the digest of the manifest under which it was held
    arrival_id: int = 0


class Arrivals:
    """One source's arrivals, as of the last `refresh`.

    Attributes:
        latest: The newest arrival of each path.
        settled: The newest arrival of each path that is no hold, so that undoing a bad edit is no new delivery.
        landed: Every arrival that became a delivery.
        last_id: The greatest arrival id, or 0.
    """

    def __init__(self, queries: Queries, source: str, manifest_digest: str, known: Sequence[Arrival] = ()) -> None:
        """With `known`, the newest of each path and status, it reads nothing, and `landed` lacks the older ones."""
        self.latest: dict[str, Arrival] = {}
        self.settled: dict[str, Arrival] = {}
        self.landed: list[Arrival] = []
        self.last_id = 0
        self._queries = queries
        self._source = source
        self._manifest_digest = manifest_digest
        if known:
            self._note(known)
        else:
            self.refresh()

    @property
    def held(self) -> list[Arrival]:
        return [arrival for arrival in self.latest.values() if arrival.status == "held"]

    def last_reserved_id(self, but_for: Collection[str] = ()) -> int:
        """The greatest id that a held file has reserved, leaving out the paths in `but_for`."""
        return max((held.delivery_id or 0 for held in self.held if held.path not in but_for), default=0)

    def refresh(self) -> None:
        """Reads what was recorded since. Call it under the landing table's lock before deciding anything."""
        rows = self._queries.rows(
            f"SELECT {columns_of(Arrival)} FROM {{arrivals}}"
            " WHERE source = {source} AND arrival_id > {after} ORDER BY arrival_id",
            source=self._source,
            after=self.last_id,
        )
        self._note(Arrival(*row) for row in rows)

    def _note(self, arrivals: Iterable[Arrival]) -> None:
        for arrival in arrivals:
            self.latest[arrival.path] = arrival
            if arrival.status not in ("held", "gone", "stopped", "copied"):
                self.settled[arrival.path] = arrival
            if arrival.status == "landed":
                self.landed.append(arrival)
            self.last_id = arrival.arrival_id

    def record(self, *arrivals: Arrival) -> None:
        """Stores those that differ from the latest of their path. Call it once in a transaction, after `refresh`.

        This object learns of them only at the next `refresh`, since the transaction may yet be rolled back.
        """
        changed: list[Arrival] = []
        for arrival in arrivals:
            held_under = self._manifest_digest if arrival.status == "held" else None
            new, last = replace(arrival, held_under=held_under, arrival_id=0), self.latest.get(arrival.path)
            if last is None or replace(last, arrival_id=0) != new:
                changed.append(replace(new, arrival_id=self.last_id + len(changed) + 1))
        shared: dict[str, object] = {"source": self._source, "run_id": self._queries.run_id}
        if len(changed) == 1:  # which usually ends its transaction
            clock = self._queries.engine.dialect.clock
            self._queries.insert_last("arrivals", asdict(changed[0]) | shared, {"seen_at": clock})
        elif changed:
            shared["seen_at"] = self._queries.engine.now()
            self._queries.insert("arrivals", *(asdict(arrival) | shared for arrival in changed))


def prune_arrivals(queries: Queries, source: str, before: datetime) -> None:
    queries.execute(
        "DELETE FROM {arrivals} WHERE source = {source} AND seen_at < {before} AND status IN ('held', 'empty')"
        " AND arrival_id NOT IN (SELECT MAX(arrival_id) FROM {arrivals} WHERE source = {source} GROUP BY path, status)",
        source=source,
        before=before,
    )
