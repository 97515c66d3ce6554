"""The tables `outcomes` and `failing`, and the view that shows them together with deliveries and loads.

`outcomes` has what no other table records: each failure, and each refresh of a dedup entry. `failing` has a row for
each unit that has not succeeded since it failed. Every run reads that small table, however many failures there were.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from dvflow.ledger.queries import LedgerPart, columns_of
from dvflow.ledger.stopwatch import WorkTimes
from dvflow.ledger.tables import load_history_query
from dvflow.plan.units import Unit


@dataclass
class Outstanding:
    """What a run has to tidy up: the ids of the `failing` units, and whether retention has outcomes to remove."""

    failing: set[str] = field(default_factory=set)
    has_expired: bool = False


@dataclass(frozen=True)
class Failure:
    """A unit's last failure.

    Attributes:
        failing_since: The first of the failures that no success has followed. None once the unit has succeeded.
    """

    unit_id: str
    run_id: str
    failed_at: datetime
    error: str
    failing_since: datetime | None


@dataclass(frozen=True)
class Load:
    """A piece of work that was committed. Some have no record of their duration or of their rows."""

    unit_id: str
    finished_at: datetime
    seconds: float | None
    rows_read: int | None
    rows_inserted: int | None


class Outcomes(LedgerPart):
    def record_failure(self, unit: Unit, seconds: float, error: str) -> None:
        now = self._queries.engine.now()
        row = {"unit_id": unit.id, "target": unit.target, "run_id": self._queries.run_id, "status": "failed"}
        times = {"started_at": now - timedelta(seconds=seconds), "finished_at": now}
        self._queries.insert("outcomes", {**row, **times, "error": error})
        if not self._queries.value("SELECT COUNT(*) FROM {failing} WHERE unit_id = {id}", id=unit.id):
            self._queries.insert("failing", {"unit_id": unit.id, "failing_since": now})

    def record_refresh(self, unit_id: str, target: str, times: WorkTimes, deliveries: int, rows: int | None) -> None:
        """Records a refresh of a dedup entry. `rows` is None where they are not counted."""
        row = {"unit_id": unit_id, "target": target, "run_id": self._queries.run_id, "status": "loaded"}
        self._queries.insert_computed("outcomes", {**row, "deliveries": deliveries, "rows_read": rows}, times._asdict())

    def record_success(self, unit: Unit) -> None:
        """The unit's failures are no longer current."""
        self._queries.execute("DELETE FROM {failing} WHERE unit_id = {id}", id=unit.id)

    def prune(self, before: datetime) -> None:
        self._queries.execute("DELETE FROM {outcomes} WHERE finished_at < {before}", before=before)

    def last_failures(self) -> list[Failure]:
        """The last failure of each unit that has one, the newest first."""
        rows = self._queries.rows(
            "SELECT o.unit_id, o.run_id, o.finished_at, o.error, f.failing_since FROM {outcomes} o"
            " JOIN (SELECT unit_id, MAX(finished_at) AS finished_at FROM {outcomes} WHERE status = 'failed'"
            " GROUP BY unit_id) l ON l.unit_id = o.unit_id AND l.finished_at = o.finished_at"
            " LEFT JOIN (SELECT unit_id, MIN(failing_since) AS failing_since FROM {failing} GROUP BY unit_id) f"
            " ON f.unit_id = o.unit_id WHERE o.status = 'failed' ORDER BY o.finished_at DESC, o.unit_id"
        )
        return list({row[0]: Failure(*row) for row in rows}.values())

    def last_loads(self) -> list[Load]:
        """The last committed work of each unit."""
        engine = self._queries.engine
        rows = engine.rows(
            f"SELECT {columns_of(Load)} FROM (SELECT h.*,"
            " ROW_NUMBER() OVER (PARTITION BY unit_id ORDER BY finished_at DESC) AS dv_rank"
            f" FROM ({load_history_query(engine.dialect, engine.settings)}) h WHERE status = 'loaded') r"
            " WHERE dv_rank = 1"
        )
        return [Load(*row) for row in rows]
