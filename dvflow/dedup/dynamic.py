"""V2 and V3 on Snowflake: a dynamic table, and beside it a frozen table for what arrived before the seam."""

from __future__ import annotations

from dataclasses import replace

from dvflow.dedup.dedup_sql import HIST, LIVE, DedupSql
from dvflow.engines.snowflake import dynamic_tables
from dvflow.errors import DvflowError
from dvflow.ledger.dedups import DedupState
from dvflow.model.relation import Relation
from dvflow.session import Session, UnitResult
from dvflow.sqlgen.ddl import View


def create(session: Session, sql: DedupSql) -> int:
    """Creates the tables of both sides, and returns the number of rows before the seam."""
    frozen_rows = _freeze(session, sql) if sql.seam else 0
    _create_live(session, sql, sql.entry.initialize)
    if sql.entry.version == "v3":
        for side in sql.entry.sides:
            ranked = session.dialect.relation(sql.entry.part("seen", side))
            losers = f"SELECT {sql.listed(sql.identity)} FROM {ranked} WHERE dv_rank > 1"
            session.engine.execute(View(sql.entry.part("dup", side), losers).create(session.dialect))
    return frozen_rows


def move_seam(session: Session, sql: DedupSql, before: DedupState) -> int:
    """Rebuilds both sides for the seam of `sql`, and returns the number of rows before it."""
    assert sql.seam is not None
    # The side that grows is rebuilt first, so that every row is on at least one side throughout.
    if before.seam and sql.seam < before.seam:
        _create_live(session, sql, "on_create")
        return _freeze(session, sql)
    frozen_rows = _freeze(session, sql)
    _create_live(session, sql, "on_create")
    return frozen_rows


def refresh(session: Session, sql: DedupSql, before: DedupState, result: UnitResult) -> DedupState:
    """Refreshes the dynamic table, and returns the state to record. The frozen table is rebuilt if it lacks rows."""
    frozen_rows = before.rows_seen
    if sql.seam and _rows_before_seam(session, sql) != frozen_rows:
        if not session.options.ddl:
            raise DvflowError(f"Rows arrived in {sql.entry.table} before its seam", "Run once without --no-ddl.")
        frozen_rows = _freeze(session, sql)
    live = sql.entry.live_table
    outcome = dynamic_tables.refresh(session.engine, live)
    if outcome.mode != "INCREMENTAL" or outcome.state not in ("RUNNING", "ACTIVE"):
        raise DvflowError(
            f"The dynamic table {live} is {outcome.state}, with the refresh mode {outcome.mode}",
            "It must be running and INCREMENTAL. Resume it, or drop it so that the next run creates it again.",
        )
    if before.refreshes and outcome.action not in ("INCREMENTAL", "NO_DATA"):  # the first one reads everything
        result.warnings.append(
            f"The refresh of {live} was {outcome.action}: something upstream was replaced or rewritten"
        )
    if outcome.action != "NO_DATA" or not before.refreshes:
        result.count(deliveries=0, read=0, inserted=0)  # marks the unit as loaded, though its rows are not counted
    # Scheduled refreshes change the table too, so the times are always those of the table's own data.
    return replace(
        before,
        as_of=outcome.data_timestamp,
        covered_to=outcome.data_timestamp,
        finished_at=outcome.data_timestamp,
        rows_seen=frozen_rows,
        refreshes=before.refreshes + 1,
        refresh_mode=outcome.mode,
        state=outcome.state,
    )


def _freeze(session: Session, sql: DedupSql) -> int:
    """Builds the frozen table, and returns the number of raw rows that it covers."""
    # They are counted first, so that the next refresh notices a row which commits meanwhile.
    count = _rows_before_seam(session, sql)
    table = session.dialect.relation(_table(sql, sql.entry.sides[HIST]))
    session.engine.execute(f"CREATE OR REPLACE TABLE {table} COPY GRANTS AS\n{sql.render('side', position=HIST)}")
    return count


def _create_live(session: Session, sql: DedupSql, initialize: str) -> None:
    dynamic_tables.create(
        session.engine,
        sql.entry.live_table,
        sql.render("side", position=LIVE),
        "dedup_refresh",
        lag=sql.entry.lag,
        mode="INCREMENTAL",
        initialize=initialize,
    )


def _table(sql: DedupSql, side: str) -> Relation:
    return sql.entry.part("dedup" if sql.entry.version == "v2" else "seen", side)


def _rows_before_seam(session: Session, sql: DedupSql) -> int:
    return session.engine.count_rows(sql.entry.table, sql.on_side(HIST, ""))
