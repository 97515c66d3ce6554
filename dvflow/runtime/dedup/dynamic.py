"""V2 and V3 on Snowflake: a dynamic table, and beside it a frozen table for what arrived before the seam."""

from __future__ import annotations

from dataclasses import replace

from dvflow.errors import DvflowError
from dvflow.model.relation import Relation
from dvflow.render.dedup import DedupSql
from dvflow.render.objects import View
from dvflow.runtime import dynamic_tables
from dvflow.runtime.dedup.state import State
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session


def create(session: Session, x: DedupSql) -> int:
    """Returns the number of rows before the seam."""
    frozen = freeze(session, x) if x.seam else 0
    _create_live(session, x, x.entry.initialize)
    for side in x.entry.sides if x.entry.version == "v3" else ():
        losers = f"SELECT {x.listed(x.identity)} FROM {session.dialect.relation(x.entry.part('seen', side))} WHERE dv_rank > 1"
        session.engine.execute(View(x.entry.part("dup", side), losers).create(session.dialect))
    return frozen


def freeze(session: Session, x: DedupSql) -> int:
    """Counted first, so that a row which commits meanwhile is found missing next time."""
    count = _rows_before_seam(session, x)
    table = session.dialect.relation(_table(x, 0))
    session.engine.execute(f"CREATE OR REPLACE TABLE {table} COPY GRANTS AS\n{x.sql('side', position=0)}")
    return count


def move_seam(session: Session, x: DedupSql, before: State) -> int:
    """The side that grows is rebuilt first, so that no row is on neither."""
    assert x.seam is not None
    if before.seam and x.seam < before.seam:
        _create_live(session, x, "on_create")
        return freeze(session, x)
    frozen = freeze(session, x)
    _create_live(session, x, "on_create")
    return frozen


def refresh(session: Session, x: DedupSql, before: State, result: UnitResult) -> State:
    live = _table(x, -1)
    frozen = before.rows_seen
    if x.seam and _rows_before_seam(session, x) != frozen:
        if not session.options.ddl:
            raise DvflowError(f"Rows arrived in {x.entry.table} before its seam", "Run once without --no-ddl.")
        frozen = freeze(session, x)
    found = dynamic_tables.refresh(session, live)
    if found.mode != "INCREMENTAL" or found.state not in ("RUNNING", "ACTIVE"):
        raise DvflowError(
            f"The dynamic table {live} is {found.state}, with the refresh mode {found.mode}",
            "It must be running and INCREMENTAL. Resume it, or drop it so that the next run creates it again.",
        )
    if before.refreshes and found.action not in ("INCREMENTAL", "NO_DATA"):  # the first one reads everything
        result.warnings.append(
            f"The refresh of {live} was {found.action}: something upstream was replaced or rewritten"
        )
    if found.action != "NO_DATA" or not before.refreshes:
        result.count(0, 0, 0)
    # Scheduled refreshes change the table too, so this is always the snapshot's own time.
    seen = replace(
        before, as_of=found.data_timestamp, covered_to=found.data_timestamp, finished_at=found.data_timestamp
    )
    return replace(seen, rows_seen=frozen, refreshes=before.refreshes + 1, refresh_mode=found.mode, state=found.state)


def _table(x: DedupSql, position: int) -> Relation:
    return x.entry.part("dedup" if x.entry.version == "v2" else "seen", x.entry.sides[position])


def _create_live(session: Session, x: DedupSql, initialize: str) -> None:
    query = x.sql("side", position=1)
    dynamic_tables.create(
        session, _table(x, -1), query, "dedup_refresh", lag=x.entry.lag, mode="INCREMENTAL", initialize=initialize
    )


def _rows_before_seam(session: Session, x: DedupSql) -> int:
    return int(
        session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(x.entry.table)} WHERE {x.on_side(0, '')}")
    )
