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
    lock = sql.lock
    if sql.entry.version == "v1":
        flag_all(session, sql, result)
    elif session.dialect.capabilities.dynamic_tables:
        rows = session.engine.count_rows(sql.entry.table)
        after = replace(dynamic.refresh(session, sql, _current(session, sql), result), raw_rows=rows)
        with session.engine.transaction(lock):
            now = _current(session, sql)
            if now.seam == after.seam and (now.as_of or datetime.min) <= (after.as_of or datetime.min):
                session.ledger.dedups.write(after)
    else:
        tables.prepare(session, sql)
        with session.engine.transaction(lock):
            before = _current(session, sql)
            after = tables.refresh(session, replace(sql, seam=before.seam), before)
            session.ledger.dedups.write(replace(after, raw_rows=after.rows_seen))
        if after.refreshes != before.refreshes:
            result.count(0, added := max(after.rows_seen - before.rows_seen, 0), added)


def flag_all(session: Session, sql: DedupSql, result: UnitResult, *, is_recorded: bool = True) -> None:
    """V1: batch after batch, each in its own transaction, until no row is unfinished."""
    consume = _legacy_stream(session, sql.entry) if is_recorded else None
    added, rows = sql.entry.batch_rows, session.engine.count_rows(sql.entry.table)
    while added == sql.entry.batch_rows:
        tables.prepare(session, sql)
        with session.engine.transaction(sql.lock):
            started = session.engine.now()
            if consume:
                session.engine.execute(consume)
            added = tables.flag_batch(session, sql, started)
            if is_recorded:
                before = _current(session, sql)
                after = replace(before, rows_seen=before.rows_seen + added, refreshes=before.refreshes + bool(added))
                caught_up = replace(after, as_of=started, covered_to=started, finished_at=started, raw_rows=rows)
                session.ledger.dedups.write(after if added == sql.entry.batch_rows else caught_up)
        if added:
            result.count(1, added, added)


def _legacy_stream(session: Session, entry: Dedup) -> str | None:
    """An installation's DEDUP_<TABLE> stream is only a signal. It is consumed, or else reset, so that it never goes stale."""
    if not session.dialect.capabilities.streams:
        return None
    stream = entry.table.sibling(f"dedup_{entry.table.name}")
    if (found := streams.state(session.engine, stream)) is None or (found.is_stale and not session.options.ddl):
        return None
    if found.is_stale:
        streams.reset(session.engine, stream, entry.table)
    return streams.drain(session.dialect, session.vault.settings, stream)


def _current(session: Session, sql: DedupSql) -> DedupState:
    found = session.ledger.dedups.read(sql.entry.name)
    if found is None or found.fingerprint not in (sql.fingerprint, ""):
        raise DvflowError(f"Another run changed dedup '{sql.entry.name}' during this one", "Run again.")
    return found


def apply_seam(session: Session, sql: DedupSql) -> None:
    """Moves the rows between the two sides, so that they meet at the seam of `sql`."""
    is_dynamic = session.dialect.capabilities.dynamic_tables
    frozen = dynamic.move_seam(session, sql, _current(session, sql)) if is_dynamic else 0
    with session.engine.transaction(sql.lock):
        moved = replace(_current(session, sql), seam=sql.seam, declared_seam=sql.entry.seam)
        if is_dynamic:
            moved = replace(moved, rows_seen=frozen, refreshes=0)
        else:
            tables.move_seam(session, sql)
        session.ledger.dedups.write(moved)
