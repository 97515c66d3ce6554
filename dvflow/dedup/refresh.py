"""Brings the view of a deployed dedup entry up to date with its raw table."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from dvflow.dedup import dynamic, tables
from dvflow.dedup.dedup_sql import DedupSql
from dvflow.engines.snowflake import streams
from dvflow.errors import DvflowError
from dvflow.ledger.dedups import DedupState
from dvflow.model.dedup import Dedup
from dvflow.session import Session, UnitResult


def bring_up_to_date(session: Session, sql: DedupSql, result: UnitResult) -> None:
    if sql.entry.version == "v1":
        flag_all(session, sql, result)
    elif session.dialect.capabilities.dynamic_tables:
        _refresh_dynamic_table(session, sql, result)
    else:
        _refresh_tables(session, sql, result)


def flag_all(session: Session, sql: DedupSql, result: UnitResult, *, is_recorded: bool = True) -> None:
    """Flags V1's rows in batches, each in its own transaction, until no row is unfinished.

    Without `is_recorded`, the ledger and any legacy stream are left alone.
    """
    consume_stream = _legacy_stream_statement(session, sql.entry) if is_recorded else None
    raw_rows = session.engine.count_rows(sql.entry.table)
    is_caught_up = False
    while not is_caught_up:
        tables.prepare(session, sql)
        with session.engine.transaction(sql.lock):
            started = session.engine.now()
            if consume_stream:
                session.engine.execute(consume_stream)
            added = tables.flag_batch(session, sql, started)
            is_caught_up = added != sql.entry.batch_rows
            if is_recorded:
                state = _current_state(session, sql)
                if added:
                    state = replace(state, rows_seen=state.rows_seen + added, refreshes=state.refreshes + 1)
                if is_caught_up:
                    state = replace(state, as_of=started, covered_to=started, finished_at=started, raw_rows=raw_rows)
                session.ledger.dedups.write(state)
                if added:
                    _record(session, result, deliveries=1, rows=added)
        if added:
            result.count(deliveries=1, read=added, inserted=added)


def apply_seam(session: Session, sql: DedupSql) -> None:
    """Moves the rows between the two sides, so that they meet at the seam of `sql`."""
    is_dynamic = session.dialect.capabilities.dynamic_tables
    frozen_rows = dynamic.move_seam(session, sql, _current_state(session, sql)) if is_dynamic else 0
    with session.engine.transaction(sql.lock):
        moved = replace(_current_state(session, sql), seam=sql.seam, declared_seam=sql.entry.seam)
        if is_dynamic:
            moved = replace(moved, rows_seen=frozen_rows, refreshes=0)
        else:
            tables.move_seam(session, sql)
        session.ledger.dedups.write(moved)


def _refresh_dynamic_table(session: Session, sql: DedupSql, result: UnitResult) -> None:
    raw_rows = session.engine.count_rows(sql.entry.table)
    after = dynamic.refresh(session, sql, _current_state(session, sql), result)
    with session.engine.transaction(sql.lock):
        # The refresh ran outside the lock, so another run may have moved the seam or recorded a later refresh.
        recorded = _current_state(session, sql)
        if recorded.seam == after.seam and (recorded.as_of or datetime.min) <= (after.as_of or datetime.min):
            session.ledger.dedups.write(replace(after, raw_rows=raw_rows))
        if result.status == "loaded":
            _record(session, result, deliveries=0, rows=None)


def _refresh_tables(session: Session, sql: DedupSql, result: UnitResult) -> None:
    tables.prepare(session, sql)
    with session.engine.transaction(sql.lock):
        before = _current_state(session, sql)
        after = tables.refresh(session, replace(sql, seam=before.seam), before)
        session.ledger.dedups.write(replace(after, raw_rows=after.rows_seen))
        if after.refreshes == before.refreshes:
            return
        added = max(after.rows_seen - before.rows_seen, 0)
        _record(session, result, deliveries=0, rows=added)
    result.count(deliveries=0, read=added, inserted=added)


def _record(session: Session, result: UnitResult, deliveries: int, rows: int | None) -> None:
    session.ledger.outcomes.record_refresh(result.id, result.target, session.ledger.stopwatch.lap(), deliveries, rows)


def _legacy_stream_statement(session: Session, entry: Dedup) -> str | None:
    """Returns the statement that consumes the DEDUP_<TABLE> stream of an earlier installation, if there is one.

    That stream is only a signal. It is consumed so that it does not go stale, and reset if it already has.
    """
    if not session.dialect.capabilities.streams:
        return None
    stream = entry.table.sibling(f"dedup_{entry.table.name}")
    state = streams.state(session.engine, stream)
    if state is None:
        return None
    if state.is_stale:
        if not session.options.ddl:
            return None
        streams.reset(session.engine, stream, entry.table)
    return streams.drain(session.dialect, session.vault.settings, stream)


def _current_state(session: Session, sql: DedupSql) -> DedupState:
    state = session.ledger.dedups.read(sql.entry.name)
    if state is None or state.fingerprint not in (sql.fingerprint, ""):
        raise DvflowError(f"Another run changed dedup '{sql.entry.name}' during this one", "Run again.")
    return state
