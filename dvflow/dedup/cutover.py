"""From V1's flags to V2 or V3, and back. Consumers read the old result until the new one has proved the same."""

from __future__ import annotations

from dataclasses import replace

from dvflow.dedup import deployment, dynamic, refresh, tables
from dvflow.dedup.dedup_sql import DedupSql, dedup_sql_for
from dvflow.deploy import foundation
from dvflow.errors import DvflowError, UsageError
from dvflow.ledger.dedups import DedupState
from dvflow.model import names
from dvflow.model.dedup import FINISHED_AT, ID, Dedup
from dvflow.model.relation import Relation
from dvflow.session import Session, UnitResult
from dvflow.sqlgen import ddl


def cut_over(session: Session, entry: Dedup) -> None:
    """`entry` is the new one. A V1 table that has the view's name is renamed to the entry's 'table'."""
    foundation.ensure_ledger(session)
    engine, lock = session.engine, names.dedup_lock(session.vault.settings, entry)
    before = session.ledger.dedups.read(entry.name)
    if entry.version == "v1" or (before and before.version != "v1"):
        raise UsageError(f"Dedup '{entry.name}' has no V1 to leave", "Set its version to v2 or v3 while it runs as v1.")
    is_renamed = not engine.columns(entry.table)
    flagged = entry.view if is_renamed else entry.table
    old = dedup_sql_for(session, replace(entry, version="v1", seam=None, table=flagged), None)
    for statement in ddl.create_lock_tables(session.dialect, old.settings, [lock]):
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
        deployment.build(session, new, None)
        _fill(session, new)
        deployment.publish(session, new)
        for role in readers:
            engine.execute(session.dialect.grant("SELECT", "VIEW", entry.view, role))
            engine.execute(session.dialect.revoke_reading(entry.table, role))


def undo(session: Session, entry: Dedup) -> None:
    """Back to V1. If `entry` says v1 with the view's own name as its table, `<name>_raw` is renamed back too."""
    foundation.ensure_ledger(session)
    engine, before = session.engine, session.ledger.dedups.read(entry.name)
    if entry.version != "v1" or before is None or before.version == "v1":
        raise UsageError(f"Dedup '{entry.name}' has no cutover to undo", "Restore its v1 entry in the manifest first.")
    raw = entry.table if entry.has_view else entry.table.sibling(f"{entry.name}_raw")
    old = dedup_sql_for(session, replace(entry, table=raw), None)
    refreshed = [entry.part(kind, side) for kind in ("dedup", "seen") for side in ("", "_live")]
    refresh.flag_all(session, old, UnitResult("", "", ""), is_recorded=False)
    with engine.changing_objects(names.dedup_lock(session.vault.settings, entry)):
        if not entry.has_view:
            readers = engine.readers(entry.view)
            engine.execute(f"DROP VIEW {session.dialect.relation(entry.view)}")
            _rename(session, raw, entry.table)
            for role in readers:
                engine.execute(session.dialect.grant("SELECT", "TABLE", entry.table, role))
        old = replace(old, entry=entry)
        deployment.publish(session, old)
        with engine.recording_objects(names.dedup_lock(session.vault.settings, entry)):
            now = engine.now()
            session.ledger.dedups.write(
                DedupState(entry.name, "v1", old.fingerprint, as_of=now, covered_to=now, finished_at=now)
            )
        for table in refreshed if session.dialect.capabilities.dynamic_tables else ():
            engine.execute(f"DROP DYNAMIC TABLE IF EXISTS {session.dialect.relation(table)}")  # V1 would make it churn


def _build_beside(session: Session, sql: DedupSql) -> DedupSql:
    with session.engine.changing_objects(sql.lock):
        if session.dialect.capabilities.dynamic_tables:
            dynamic.create(session, replace(sql, entry=replace(sql.entry, initialize="on_create")))
        else:
            tables.create(session, sql)
            tables.prepare(session, sql)
            tables.refresh(session, sql, DedupState(sql.entry.name, sql.entry.version, ""))
    return sql


def _fill(session: Session, sql: DedupSql) -> None:
    before = session.ledger.dedups.read(sql.entry.name)
    assert before is not None
    if session.dialect.capabilities.dynamic_tables:
        after = dynamic.refresh(session, sql, before, UnitResult("", "", ""))
    else:
        tables.prepare(session, sql)
        after = tables.refresh(session, sql, before)
    with session.engine.recording_objects(sql.lock):
        session.ledger.dedups.write(after)


def _refuse_difference(session: Session, old: DedupSql, new: DedupSql) -> None:
    ids = [f"SELECT {old.ref(ID)} FROM ({query}) r" for query in (old.render("flagged"), new.render("survivors"))]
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
