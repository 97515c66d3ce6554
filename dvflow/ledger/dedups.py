"""The table `dedups`: how far each dedup entry has got. Readers see it through the coverage and health views."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from datetime import datetime

from dvflow.ledger.queries import LedgerPart, columns_of


@dataclass(frozen=True)
class DedupState:
    """One entry's row.

    Attributes:
        fingerprint: That of the objects that are deployed. It is empty while they are being built.
        declared_seam: The manifest's seam, which tells an edit of it from a seam that a command has moved.
        seam: The seam in force.
        as_of: Every row that was committed before this time has been seen.
        covered_to: The consumer view shows the rows that arrived up to this time.
        frontier: The latest arrival time among the rows seen.
        rows_seen: How many rows have been seen. On Snowflake, only those before the seam count.
        raw_rows: The size of the raw table at the last refresh.
        refresh_mode: With `state`, what Snowflake reports of its dynamic table.
    """

    name: str
    version: str
    fingerprint: str
    declared_seam: datetime | None = None
    seam: datetime | None = None
    as_of: datetime | None = None
    covered_to: datetime | None = None
    frontier: datetime | None = None
    finished_at: datetime | None = None
    rows_seen: int = 0
    raw_rows: int = 0
    refreshes: int = 0
    refresh_mode: str | None = None
    state: str | None = None


class Dedups(LedgerPart):
    def read(self, name: str) -> DedupState | None:
        rows = self._queries.rows(f"SELECT {columns_of(DedupState)} FROM {{dedups}} WHERE name = {{name}}", name=name)
        return DedupState(*rows[0]) if rows else None

    def write(self, state: DedupState) -> None:
        self._queries.execute("DELETE FROM {dedups} WHERE name = {name}", name=state.name)
        self._queries.insert("dedups", asdict(state))

    def set_fingerprint(self, name: str, fingerprint: str) -> None:
        statement = "UPDATE {dedups} SET fingerprint = {fingerprint} WHERE name = {name}"
        self._queries.execute(statement, fingerprint=fingerprint, name=name)
