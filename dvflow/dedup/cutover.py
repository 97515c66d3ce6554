"""Switches a dedup entry from V1's flags to V2 or V3, and back.

Consumers read the old result until the new one has proved to be the same.
"""

from __future__ import annotations

from dataclasses import replace

from dvflow.dedup import deployment, dynamic, refresh, tables
from dvflow.dedup.dedup_sql import DedupSql, dedup_sql_for
from dvflow.deploy import foundation
from dvflow.errors import DvflowError, UsageError
from dvflow.ledger.dedups import DedupState
from dvflow.model import names
from dvflow.model.dedup import FINISHED_AT, ID, Dedup
from dvflow.session import Session, UnitResult


def cut_over(session: Session, entry: Dedup) -> None:
    """Replaces V1 by the V2 or V3 that `entry` describes.

    A V1 table that has the view's name is renamed to the entry's 'table', and its readers are moved to the view.
    """
    foundation.ensure_ledger(session)
    engine = session.engine
    lock = names.dedup_lock(session.vault.settings, entry)
    before = session.ledger.dedups.read(entry.name)
    if entry.version == "v1" or (before and before.version != "v1"):
        raise UsageError(f"Dedup '{entry.name}' has no V1 to leave", "Set its version to v2 or v3 while it runs as v1.")
    needs_renaming = not engine.columns(entry.table)
    flagged_table = entry.view if needs_renaming else entry.table
    old = dedup_sql_for(session, replace(entry, version="v1", seam=None, table=flagged_table), None)
    engine.create_lock_tables([lock])
    refresh.flag_all(session, old, _unreported(), is_recorded=False)
    # The trial is built beside V1, on the table under the name that it has now.
    trial = replace(old, entry=replace(entry, table=flagged_table), seam=entry.seam)
    _build_trial(session, trial)
    _refuse_difference(session, old, trial)
    with engine.changing_objects(lock):
        readers = []
        if needs_renaming:
            readers = engine.readers(entry.view)
            engine.execute(session.dialect.rename_table(entry.view, entry.table))
        new = replace(old, entry=entry, seam=entry.seam)
        deployment.build(session, new, None)
        _fill(session, new)
        deployment.publish(session, new)
        for role in readers:
            engine.execute(session.dialect.grant("SELECT", "VIEW", entry.view, role))
            engine.execute(session.dialect.revoke_reading(entry.table, role))


def undo(session: Session, entry: Dedup) -> None:
    """Goes back to V1. If `entry` has the view's own name as its table, `<name>_raw` is renamed back too."""
    foundation.ensure_ledger(session)
    engine, dialect = session.engine, session.dialect
    lock = names.dedup_lock(session.vault.settings, entry)
    before = session.ledger.dedups.read(entry.name)
    if entry.version != "v1" or before is None or before.version == "v1":
        raise UsageError(f"Dedup '{entry.name}' has no cutover to undo", "Restore its v1 entry in the manifest first.")
    raw_table = entry.table if entry.has_view else entry.table.sibling(f"{entry.name}_raw")
    before_renaming = dedup_sql_for(session, replace(entry, table=raw_table), None)
    refresh.flag_all(session, before_renaming, _unreported(), is_recorded=False)
    with engine.changing_objects(lock):
        if not entry.has_view:
            readers = engine.readers(entry.view, "VIEW")
            with engine.keeping_views(()):
                engine.clear_views_on(entry.view)
                engine.execute(f"DROP VIEW {dialect.relation(entry.view)}")
                engine.execute(dialect.rename_table(raw_table, entry.table))
            for role in readers:
                engine.execute(dialect.grant("SELECT", "TABLE", entry.table, role))
        restored = replace(before_renaming, entry=entry)
        deployment.publish(session, restored)
        with engine.recording_objects(lock):
            now = engine.now()
            session.ledger.dedups.write(
                DedupState(entry.name, "v1", restored.fingerprint, as_of=now, covered_to=now, finished_at=now)
            )
        if dialect.capabilities.dynamic_tables:
            _drop_dynamic_tables(session, entry)


def _drop_dynamic_tables(session: Session, entry: Dedup) -> None:
    """Drops those of V2 and V3, which V1's updates of the raw table would keep refreshing."""
    for kind in ("dedup", "seen"):
        for side in ("", "_live"):
            session.engine.execute(f"DROP DYNAMIC TABLE IF EXISTS {session.dialect.relation(entry.part(kind, side))}")


def _build_trial(session: Session, sql: DedupSql) -> None:
    """Creates and fills the internal tables, without a view or an entry in the ledger."""
    with session.engine.changing_objects(sql.lock):
        if session.dialect.capabilities.dynamic_tables:
            dynamic.create(session, replace(sql, entry=replace(sql.entry, initialize="on_create")))
        else:
            tables.create(session, sql)
            tables.prepare(session, sql)
            tables.refresh(session, sql, DedupState(sql.entry.name, sql.entry.version, ""))


def _fill(session: Session, sql: DedupSql) -> None:
    before = session.ledger.dedups.read(sql.entry.name)
    assert before is not None
    if session.dialect.capabilities.dynamic_tables:
        after = dynamic.refresh(session, sql, before, _unreported())
    else:
        tables.prepare(session, sql)
        after = tables.refresh(session, sql, before)
    with session.engine.recording_objects(sql.lock):
        session.ledger.dedups.write(after)


def _refuse_difference(session: Session, old: DedupSql, new: DedupSql) -> None:
    """Raises unless the new version shows exactly the rows that V1 shows."""
    old_ids = f"SELECT {old.ref(ID)} FROM ({old.render('flagged')}) r"
    new_ids = f"SELECT {old.ref(ID)} FROM ({new.render('survivors')}) r"
    raw_table = session.dialect.relation(old.entry.table)
    # One statement, so that all three counts see the same rows.
    ((lost, gained, unfinished),) = session.engine.rows(
        f"SELECT (SELECT COUNT(*) FROM ({old_ids} EXCEPT {new_ids}) e),"
        f" (SELECT COUNT(*) FROM ({new_ids} EXCEPT {old_ids}) e),"
        f" (SELECT COUNT(*) FROM {raw_table} WHERE {old.ref(FINISHED_AT)} IS NULL)"
    )
    if not lost and not gained:
        return
    if unfinished:
        remedy = "Rows arrived meanwhile: pause the loader, and run again."
    else:
        remedy = "Check the entry's 'key' and 'ranking'."
    raise DvflowError(
        f"{new.entry.version} would hide {lost} rows that V1 shows and show {gained} that it hides,"
        " so nothing was switched",
        remedy,
    )


def _unreported() -> UnitResult:
    """Returns a result for counts that nobody reads, since a cutover is not a unit."""
    return UnitResult("", "", "")
