"""What the ledger knows of a dedup entry. Readers see it only through the coverage and health views."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from datetime import datetime

from dvflow.errors import DvflowError
from dvflow.model.dedup import Dedup
from dvflow.model.relation import Relation
from dvflow.render.dedup import DedupSql
from dvflow.runtime import foundation
from dvflow.runtime.session import Session


@dataclass(frozen=True)
class State:
    """Every row committed before `as_of` has been seen. `frontier` is the latest arrival time among them.

    `declared_seam` is the manifest's, which tells an edit of it from a seam that a command moved. `raw_rows` is the
    size of the raw table at the last refresh; on Snowflake, `rows_seen` counts only the rows before the seam.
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


def read(session: Session, entry: Dedup) -> State | None:
    listed = ", ".join(field.name for field in fields(State))
    found = session.ledger.rows(f"SELECT {listed} FROM {{dedups}} WHERE name = {{name}}", name=entry.name)
    return State(*found[0]) if found else None


def read_if_deployed(session: Session, entry: Dedup) -> State | None:
    is_there = session.address.exists and foundation.has_ledger(session, foundation.catalog(session))
    return read(session, entry) if is_there else None


def write(session: Session, state: State) -> None:
    session.ledger.execute("DELETE FROM {dedups} WHERE name = {name}", name=state.name)
    session.ledger.insert("dedups", asdict(state))


def lock(session: Session, entry: Dedup) -> Relation:
    return session.vault.settings.schemas.ledger.relation(f"dedup_{entry.name}")


def shape(session: Session, entry: Dedup, seam: datetime | None) -> DedupSql:
    columns = session.engine.columns(entry.table)
    if not columns:
        raise DvflowError(
            f"Dedup '{entry.name}' reads {entry.table}, which does not exist or may not be read",
            f"Create it, or correct 'table'. If {entry.view} is still a V1 table, run `dvflow cutover`.",
        )
    return DedupSql(session.dialect, session.vault.settings, entry, tuple(columns), seam)
