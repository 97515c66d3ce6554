"""The table `refreshes`: what each mart was last worked out from."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from datetime import datetime

from dvflow.ledger.queries import LedgerPart
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect

NEWEST_DELIVERY = "newest_delivery"
_NOTES = "notes"


@dataclass(frozen=True)
class MartState:
    """One mart's row.

    Attributes:
        fingerprint: That of the table and the query that are deployed.
        input_versions: By `schema.table`, the newest load of each input that the mart has followed. A mart of snapshots
            also has the newest applied timestamp, under `NEWEST_DELIVERY`. None before the first refresh.
        written_to: The time of the last snapshot that the mart holds.
        notes: What else the next refresh needs to know, so that it need not read all of its inputs.
    """

    fingerprint: str
    input_versions: dict[str, datetime] | None = None
    written_to: datetime | None = None
    notes: dict[str, datetime] = field(default_factory=dict)


def record_first_statement(dialect: Dialect, settings: Settings, name: str, fingerprint: str) -> str:
    """For a script: records a mart, unless it has a row."""
    table, mart = dialect.relation(settings.schemas.ledger.relation("refreshes")), dialect.literal(name)
    return (
        f"INSERT INTO {table} (name, fingerprint) SELECT {mart}, {dialect.literal(fingerprint)}\n"
        f"FROM (SELECT COUNT(*) AS entries FROM {table} WHERE name = {mart}) counted WHERE entries = 0"
    )


class Refreshes(LedgerPart):
    def read(self, name: str) -> MartState | None:
        rows = self._queries.rows(
            "SELECT fingerprint, marks, written_to FROM {refreshes} WHERE name = {name}", name=name
        )
        if not rows:
            return None
        fingerprint, stored_versions, written_to = rows[0]
        if stored_versions is None:
            return MartState(fingerprint, None, written_to)
        versions = json.loads(stored_versions)
        notes = versions.pop(_NOTES, {})
        return MartState(fingerprint, _moments(versions), written_to, _moments(notes))

    def names(self) -> set[str]:
        return {name for (name,) in self._queries.rows("SELECT name FROM {refreshes}")}

    def write(self, name: str, state: MartState) -> None:
        versions = None
        if state.input_versions is not None:
            notes = {_NOTES: state.notes} if state.notes else {}
            versions = json.dumps({**state.input_versions, **notes}, default=datetime.isoformat)
        row = {"name": name, "fingerprint": state.fingerprint, "marks": versions, "written_to": state.written_to}
        self._queries.execute("DELETE FROM {refreshes} WHERE name = {name}", name=name)
        self._queries.insert("refreshes", row)


def _moments(texts: dict[str, str]) -> dict[str, datetime]:
    return {name: datetime.fromisoformat(text) for name, text in texts.items()}
