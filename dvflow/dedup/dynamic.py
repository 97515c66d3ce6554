"""V2 and V3 on Snowflake: a dynamic table, and beside it a frozen table for what arrived before the seam."""

from __future__ import annotations

from dataclasses import replace

from dvflow.dedup.dedup_sql import DedupSql
from dvflow.engines.snowflake import dynamic_tables
from dvflow.errors import DvflowError
from dvflow.ledger.dedups import DedupState
from dvflow.model.relation import Relation
from dvflow.session import Session, UnitResult
from dvflow.sqlgen.ddl import View


def create(session: Session, sql: DedupSql) -> int:
    """Returns the number of rows before the seam."""
    frozen = freeze(session, sql) if sql.seam else 0
    _create_live(session, sql, sql.entry.initialize)
    for side in sql.entry.sides if sql.entry.version == "v3" else ():
        losers = f"SELECT {sql.listed(sql.identity)} FROM {session.dialect.relation(sql.entry.part('seen', side))} WHERE dv_rank > 1"
        session.engine.execute(View(sql.entry.part("dup", side), losers).create(session.dialect))
    return frozen


def freeze(session: Session, sql: DedupSql) -> int:
    """Counted first, so that a row which commits meanwhile is found missing next time."""
    count = _rows_before_seam(session, sql)
    table = session.dialect.relation(_table(sql, 0))
    session.engine.execute(f"CREATE OR REPLACE TABLE {table} COPY GRANTS AS\n{sql.render('side', position=0)}")
    return count


def move_seam(session: Session, sql: DedupSql, before: DedupState) -> int:
    """The side that grows is rebuilt first, so that no row is on neither."""
    assert sql.seam is not None
    if before.seam and sql.seam < before.seam:
        _create_live(session, sql, "on_create")
        return freeze(session, sql)
    frozen = freeze(session, sql)
    _create_live(session, sql, "on_create")
    return frozen


def refresh(session: Session, sql: DedupSql, before: DedupState, result: UnitResult) -> DedupState:
    live = _table(sql, -1)
    frozen = before.rows_seen
    if sql.seam and _rows_before_seam(session, sql) != frozen:
        if not session.options.ddl:
            raise DvflowError(f"Rows arrived in {sql.entry.table} before its seam", "Run once without --no-ddl.")
        frozen = freeze(session, sql)
    found = dynamic_tables.refresh(session.engine, live)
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


def _table(sql: DedupSql, position: int) -> Relation:
    return sql.entry.part("dedup" if sql.entry.version == "v2" else "seen", sql.entry.sides[position])


def _create_live(session: Session, sql: DedupSql, initialize: str) -> None:
    query = sql.render("side", position=1)
    dynamic_tables.create(
        session.engine,
        _table(sql, -1),
        query,
        "dedup_refresh",
        lag=sql.entry.lag,
        mode="INCREMENTAL",
        initialize=initialize,
    )


def _rows_before_seam(session: Session, sql: DedupSql) -> int:
    return int(
        session.engine.value(
            f"SELECT COUNT(*) FROM {session.dialect.relation(sql.entry.table)} WHERE {sql.on_side(0, '')}"
        )
    )
