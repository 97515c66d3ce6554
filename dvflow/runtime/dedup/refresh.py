"""The work of a dedup unit: deploy what is missing, and bring the view up to date."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from dvflow.errors import DvflowError, UsageError
from dvflow.model.dedup import FINISHED_AT, Dedup
from dvflow.render import objects
from dvflow.render import streams as stream_sql
from dvflow.render.dedup import DedupSql, health_view, internal_relations, key_and_ranking
from dvflow.runtime import foundation, streams
from dvflow.runtime.dedup import dynamic, state, tables
from dvflow.runtime.dedup.state import State
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session


def refresh(session: Session, entry: Dedup, result: UnitResult) -> None:
    session.retrying(lambda: bring_up_to_date(session, deployed(session, entry), result))


def move_seam(session: Session, entry: Dedup, seam: datetime) -> None:
    if entry.seam is None:
        raise UsageError(f"Dedup '{entry.name}' has no seam", "Give it one in the manifest first.")
    session.retrying(lambda: _move(session, replace(deployed(session, entry), seam=seam)))


def deployed(session: Session, entry: Dedup) -> DedupSql:
    foundation.ensure_ledger(session)
    before = state.read(session, entry)
    if before and (before.version == "v1") != (entry.version == "v1"):
        undo = " --undo" * (entry.version == "v1")
        raise DvflowError(
            f"Dedup '{entry.name}' runs as {before.version}, and the manifest says {entry.version}",
            f"Run `dvflow cutover --name {entry.name}{undo}`, or restore the manifest.",
        )
    flagged_by = before.fingerprint.partition(" ")[2] if before and entry.version == "v1" else ""
    if flagged_by not in ("", key_and_ranking(entry)) and _has_flags(session, entry):
        raise DvflowError(
            f"The rows of {entry.table} were flagged by the {flagged_by}, and the manifest now says otherwise",
            f"Restore the manifest, or set {FINISHED_AT} to NULL in every row, and all will be flagged again.",
        )
    x = state.shape(session, entry, before.seam if before and before.seam and entry.seam else entry.seam)
    found = session.engine.catalog([entry.table.schema])
    wanted = [entry.view, entry.coverage, *internal_relations(session.dialect, entry)]
    if before is None or before.fingerprint != x.fingerprint or not all(relation in found for relation in wanted):
        foundation.require_ddl(session, f"Dedup '{entry.name}'")
        with session.engine.changing_objects(state.lock(session, entry)):
            if state.read(session, entry) == before or not session.dialect.capabilities.transactional_ddl:
                build(session, x, before)
                publish(session, x)
    if before and before.seam and entry.seam and before.declared_seam != entry.seam:
        x = replace(x, seam=entry.seam)
        _move(session, x)
    return x


def build(session: Session, x: DedupSql, before: State | None) -> None:
    """Inside `changing_objects`: all but the consumer view. What it leaves has no coverage, and so shows no row."""
    engine, entry, lock = session.engine, x.entry, state.lock(session, x.entry)
    for statement in objects.create_lock_tables(session.dialect, x.settings, [lock]):
        engine.execute(statement)
    fresh = State(entry.name, entry.version, "", before.declared_seam if before and before.seam else entry.seam, x.seam)
    with engine.recording_objects(lock):
        state.write(session, fresh)
    if entry.version != "v1" and session.dialect.capabilities.dynamic_tables:
        fresh = replace(fresh, rows_seen=dynamic.create(session, x))
    elif entry.version != "v1":
        tables.create(session, x)
    views = (x.coverage_view(), health_view(session.dialect, x.settings))
    engine.replace_views([(view.relation, view.create(session.dialect)) for view in views])
    with engine.recording_objects(lock):
        state.write(session, fresh)


def publish(session: Session, x: DedupSql) -> None:
    """Inside `changing_objects`: the consumer view, which keeps its grants."""
    if x.entry.has_view:
        view = x.consumer_view()
        session.engine.replace_views([(view.relation, view.create(session.dialect))])
    with session.engine.recording_objects(state.lock(session, x.entry)):
        session.ledger.execute(
            "UPDATE {dedups} SET fingerprint = {mark} WHERE name = {name}", mark=x.fingerprint, name=x.entry.name
        )


def bring_up_to_date(session: Session, x: DedupSql, result: UnitResult) -> None:
    lock = state.lock(session, x.entry)
    if x.entry.version == "v1":
        flag_all(session, x, result)
    elif session.dialect.capabilities.dynamic_tables:
        rows = _raw_rows(session, x)
        after = replace(dynamic.refresh(session, x, _current(session, x), result), raw_rows=rows)
        with session.engine.transaction(lock):
            now = _current(session, x)
            if now.seam == after.seam and (now.as_of or datetime.min) <= (after.as_of or datetime.min):
                state.write(session, after)
    else:
        tables.prepare(session, x)
        with session.engine.transaction(lock):
            before = _current(session, x)
            after = tables.refresh(session, replace(x, seam=before.seam), before)
            state.write(session, replace(after, raw_rows=after.rows_seen))
        if after.refreshes != before.refreshes:
            result.count(0, added := max(after.rows_seen - before.rows_seen, 0), added)


def flag_all(session: Session, x: DedupSql, result: UnitResult, *, is_recorded: bool = True) -> None:
    """V1: batch after batch, each in its own transaction, until no row is unfinished."""
    consume = _legacy_stream(session, x.entry) if is_recorded else None
    added, rows = x.entry.batch_rows, _raw_rows(session, x)
    while added == x.entry.batch_rows:
        tables.prepare(session, x)
        with session.engine.transaction(state.lock(session, x.entry)):
            started = session.engine.now()
            if consume:
                session.engine.execute(consume)
            added = tables.flag_batch(session, x, started)
            if is_recorded:
                before = _current(session, x)
                after = replace(before, rows_seen=before.rows_seen + added, refreshes=before.refreshes + bool(added))
                caught_up = replace(after, as_of=started, covered_to=started, finished_at=started, raw_rows=rows)
                state.write(session, after if added == x.entry.batch_rows else caught_up)
        if added:
            result.count(1, added, added)


def _legacy_stream(session: Session, entry: Dedup) -> str | None:
    """An installation's DEDUP_<TABLE> stream is only a signal. It is consumed, or else reset, so that it never goes stale."""
    if not session.dialect.capabilities.streams:
        return None
    stream = entry.table.sibling(f"dedup_{entry.table.name}")
    if (found := streams.state(session, stream)) is None or (found.is_stale and not session.options.ddl):
        return None
    if found.is_stale:
        session.engine.execute(stream_sql.reset(session.dialect, session.vault.settings, stream, entry.table))
    turns = session.ledger.sql("{turns}")
    return f"INSERT INTO {turns} (target, turn) SELECT '', 0 FROM {session.dialect.relation(stream)} WHERE 0 = 1"


def _has_flags(session: Session, entry: Dedup) -> bool:
    finished = state.shape(session, entry, None).ref(FINISHED_AT)
    return bool(session.engine.value(f"SELECT COUNT({finished}) FROM {session.dialect.relation(entry.table)}"))


def _raw_rows(session: Session, x: DedupSql) -> int:
    return int(session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(x.entry.table)}"))


def _current(session: Session, x: DedupSql) -> State:
    found = state.read(session, x.entry)
    if found is None or found.fingerprint not in (x.fingerprint, ""):
        raise DvflowError(f"Another run changed dedup '{x.entry.name}' during this one", "Run again.")
    return found


def _move(session: Session, x: DedupSql) -> None:
    is_dynamic = session.dialect.capabilities.dynamic_tables
    frozen = dynamic.move_seam(session, x, _current(session, x)) if is_dynamic else 0
    with session.engine.transaction(state.lock(session, x.entry)):
        moved = replace(_current(session, x), seam=x.seam, declared_seam=x.entry.seam)
        if is_dynamic:
            moved = replace(moved, rows_seen=frozen, refreshes=0)
        else:
            tables.move_seam(session, x)
        state.write(session, moved)
