"""From V1's flags to V2 or V3, and back. Consumers read the old result until the new one has proved the same."""

from __future__ import annotations

from dataclasses import replace

from dvflow.errors import DvflowError, UsageError
from dvflow.model.dedup import FINISHED_AT, ID, Dedup
from dvflow.model.relation import Relation
from dvflow.render import objects
from dvflow.render.dedup import DedupSql
from dvflow.runtime import foundation
from dvflow.runtime.dedup import dynamic, refresh, state, tables
from dvflow.runtime.dedup.state import State
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session


def cut_over(session: Session, entry: Dedup) -> None:
    """`entry` is the new one. A V1 table that has the view's name is renamed to the entry's 'table'."""
    foundation.ensure_ledger(session)
    engine, lock = session.engine, state.lock(session, entry)
    before = state.read(session, entry)
    if entry.version == "v1" or (before and before.version != "v1"):
        raise UsageError(f"Dedup '{entry.name}' has no V1 to leave", "Set its version to v2 or v3 while it runs as v1.")
    is_renamed = not engine.columns(entry.table)
    flagged = entry.view if is_renamed else entry.table
    old = state.shape(session, replace(entry, version="v1", seam=None, table=flagged), None)
    for statement in objects.create_lock_tables(session.dialect, old.settings, [lock]):
        engine.execute(statement)
    refresh.flag_all(session, old, UnitResult("", "", ""), is_recorded=False)
    # Built beside V1, on the table under the name that it has now.
    _refuse_difference(
        session, old, _build_beside(session, replace(old, entry=replace(entry, table=flagged), seam=entry.seam))
    )
    with engine.changing_objects(lock):
        readers = engine.readers(entry.view) if is_renamed else []
        if is_renamed:
            _rename(session, entry.view, entry.table)
        new = replace(old, entry=entry, seam=entry.seam)
        refresh.build(session, new, None)
        _fill(session, new)
        refresh.publish(session, new)
        for role in readers:
            engine.execute(session.dialect.grant("SELECT", "VIEW", entry.view, role))
            engine.execute(session.dialect.revoke_reading(entry.table, role))


def undo(session: Session, entry: Dedup) -> None:
    """Back to V1. If `entry` says v1 with the view's own name as its table, `<name>_raw` is renamed back too."""
    foundation.ensure_ledger(session)
    engine, before = session.engine, state.read(session, entry)
    if entry.version != "v1" or before is None or before.version == "v1":
        raise UsageError(f"Dedup '{entry.name}' has no cutover to undo", "Restore its v1 entry in the manifest first.")
    raw = entry.table if entry.has_view else entry.table.sibling(f"{entry.name}_raw")
    old = state.shape(session, replace(entry, table=raw), None)
    refreshed = [entry.part(kind, side) for kind in ("dedup", "seen") for side in ("", "_live")]
    refresh.flag_all(session, old, UnitResult("", "", ""), is_recorded=False)
    with engine.changing_objects(state.lock(session, entry)):
        if not entry.has_view:
            readers = engine.readers(entry.view)
            engine.execute(f"DROP VIEW {session.dialect.relation(entry.view)}")
            _rename(session, raw, entry.table)
            for role in readers:
                engine.execute(session.dialect.grant("SELECT", "TABLE", entry.table, role))
        old = replace(old, entry=entry)
        refresh.publish(session, old)
        with engine.recording_objects(state.lock(session, entry)):
            now = engine.now()
            state.write(session, State(entry.name, "v1", old.fingerprint, as_of=now, covered_to=now, finished_at=now))
        for table in refreshed if session.dialect.capabilities.dynamic_tables else ():
            engine.execute(f"DROP DYNAMIC TABLE IF EXISTS {session.dialect.relation(table)}")  # V1 would make it churn


def _build_beside(session: Session, x: DedupSql) -> DedupSql:
    with session.engine.changing_objects(state.lock(session, x.entry)):
        if session.dialect.capabilities.dynamic_tables:
            dynamic.create(session, replace(x, entry=replace(x.entry, initialize="on_create")))
        else:
            tables.create(session, x)
            tables.prepare(session, x)
            tables.refresh(session, x, State(x.entry.name, x.entry.version, ""))
    return x


def _fill(session: Session, x: DedupSql) -> None:
    before = state.read(session, x.entry)
    assert before is not None
    if session.dialect.capabilities.dynamic_tables:
        after = dynamic.refresh(session, x, before, UnitResult("", "", ""))
    else:
        tables.prepare(session, x)
        after = tables.refresh(session, x, before)
    with session.engine.recording_objects(state.lock(session, x.entry)):
        state.write(session, after)


def _refuse_difference(session: Session, old: DedupSql, new: DedupSql) -> None:
    ids = [f"SELECT {old.ref(ID)} FROM ({query}) r" for query in (old.sql("flagged"), new.sql("survivors"))]
    unfinished = (
        f"SELECT COUNT(*) FROM {session.dialect.relation(old.entry.table)} WHERE {old.ref(FINISHED_AT)} IS NULL"
    )
    only = (f"(SELECT COUNT(*) FROM ({a} EXCEPT {b}) e)" for a, b in (ids, reversed(ids)))
    ((lost, gained, arrived),) = session.engine.rows(f"SELECT {', '.join(only)}, ({unfinished})")
    if lost or gained:
        raise DvflowError(
            f"{new.entry.version} would hide {lost} rows that V1 shows and show {gained} that it hides, so nothing was switched",
            "Rows arrived meanwhile: pause the loader, and run again."
            if arrived
            else "Check the entry's 'key' and 'ranking'.",
        )


def _rename(session: Session, table: Relation, to: Relation) -> None:
    session.engine.execute(session.dialect.rename_table(table, to))
