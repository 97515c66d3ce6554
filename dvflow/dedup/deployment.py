"""Creates a dedup entry's tables and views, and builds them again when its definition changes."""

from __future__ import annotations

import json
import logging
from dataclasses import replace
from datetime import datetime

from dvflow.dedup import dynamic, refresh, tables
from dvflow.dedup.dedup_sql import DedupSql, dedup_sql_for, health_view, internal_relations, key_and_ranking
from dvflow.deploy import foundation
from dvflow.errors import DvflowError, UsageError
from dvflow.ledger.dedups import DedupState
from dvflow.ledger.migrations import format_1
from dvflow.ledger.migrations.v2_fixed_codes import upgraded_dedup_fingerprint
from dvflow.model.dedup import FINISHED_AT, Dedup
from dvflow.session import Session

_log = logging.getLogger("dvflow.ledger")


def ensure_deployed(session: Session, entry: Dedup) -> DedupSql:
    """Deploys what is missing or has changed, and returns the entry's SQL with the seam that is then in force."""
    foundation.ensure_ledger(session)
    before = session.ledger.dedups.read(entry.name)
    if before:
        _refuse_unsafe_edits(session, entry, before)
    seam_in_force = before.seam if before and entry.seam else None
    sql = dedup_sql_for(session, entry, seam_in_force or entry.seam)
    if before and before.fingerprint != sql.fingerprint and _is_unchanged_since_format_1(sql, before):
        with session.engine.transaction(sql.lock):
            session.ledger.dedups.set_fingerprint(entry.name, sql.fingerprint)
        before = replace(before, fingerprint=sql.fingerprint)
    catalog = session.engine.catalog([entry.table.schema])
    relations = [entry.view, entry.coverage, *internal_relations(session.dialect, entry)]
    is_complete = all(relation in catalog for relation in relations)
    if before is None or before.fingerprint != sql.fingerprint or not is_complete:
        _build_again(session, sql, before)
    if before and seam_in_force and before.declared_seam != entry.seam:  # the manifest's seam has been edited
        sql = replace(sql, seam=entry.seam)
        refresh.apply_seam(session, sql)
    return sql


def move_seam(session: Session, entry: Dedup, seam: datetime) -> None:
    if entry.seam is None:
        raise UsageError(f"Dedup '{entry.name}' has no seam", "Give it one in the manifest first.")
    session.retrying(lambda: refresh.apply_seam(session, replace(ensure_deployed(session, entry), seam=seam)))


def build(session: Session, sql: DedupSql, before: DedupState | None) -> None:
    """Creates everything but the consumer view. Call it inside `changing_objects`.

    The entry is left without coverage, so it shows no row until it is refreshed.
    """
    engine, entry, lock = session.engine, sql.entry, sql.lock
    engine.create_lock_tables([lock])
    declared_seam = before.declared_seam if before and before.seam else entry.seam
    fresh = DedupState(entry.name, entry.version, fingerprint="", declared_seam=declared_seam, seam=sql.seam)
    with engine.recording_objects(lock):
        session.ledger.dedups.write(fresh)
    if entry.version != "v1" and session.dialect.capabilities.dynamic_tables:
        fresh = replace(fresh, rows_seen=dynamic.create(session, sql))
    elif entry.version != "v1":
        tables.create(session, sql)
    views = (sql.coverage_view(), health_view(session.dialect, sql.settings))
    engine.replace_views([(view.relation, view.create(session.dialect)) for view in views])
    with engine.recording_objects(lock):
        session.ledger.dedups.write(fresh)


def publish(session: Session, sql: DedupSql) -> None:
    """Replaces the consumer view, keeping its grants, and records the fingerprint. Call it in `changing_objects`."""
    if sql.entry.has_view:
        view = sql.consumer_view()
        session.engine.replace_views([(view.relation, view.create(session.dialect))])
    with session.engine.recording_objects(sql.lock):
        session.ledger.dedups.set_fingerprint(sql.entry.name, sql.fingerprint)


def _build_again(session: Session, sql: DedupSql, before: DedupState | None) -> None:
    name = sql.entry.name
    session.require_ddl(f"Dedup '{name}'")
    with session.engine.changing_objects(sql.lock):
        # Where DDL is done under the lock, another run may have built it while this one waited.
        if session.dialect.capabilities.transactional_ddl and session.ledger.dedups.read(name) != before:
            return
        build(session, sql, before)
        publish(session, sql)
    _log.info("Deployed dedup %s", name)


def is_edited(session: Session, entry: Dedup) -> bool:
    """Whether `ensure_deployed` would change the entry's objects. It raises for the same edits."""
    before = session.ledger.dedups.read(entry.name)
    if before is None:
        return True
    before = replace(before, fingerprint=upgraded_dedup_fingerprint(before.fingerprint))  # `diff` does not migrate
    _refuse_unsafe_edits(session, entry, before)
    sql = dedup_sql_for(session, entry, (before.seam or entry.seam) if entry.seam else None)
    is_same = before.fingerprint == sql.fingerprint or _is_unchanged_since_format_1(sql, before)
    return not is_same or before.declared_seam != entry.seam


def _refuse_unsafe_edits(session: Session, entry: Dedup, before: DedupState) -> None:
    if (before.version == "v1") != (entry.version == "v1"):
        command = f"dvflow cutover --name {entry.name}"
        if entry.version == "v1":
            command += " --undo"
        raise DvflowError(
            f"Dedup '{entry.name}' runs as {before.version}, and the manifest says {entry.version}",
            f"Run `{command}`, or restore the manifest.",
        )
    _, _, flagged_by = before.fingerprint.partition(" ")
    if entry.version == "v1" and flagged_by and flagged_by != key_and_ranking(entry) and _has_flags(session, entry):
        stored = json.loads(flagged_by)
        raise DvflowError(
            f"The rows of {entry.table} were flagged by the key [{stored['key']}] and ranking [{stored['ranking']}],"
            " and the manifest now says otherwise",
            f"Restore the manifest, or set {FINISHED_AT} to NULL in every row, and all will be flagged again.",
        )


def _has_flags(session: Session, entry: Dedup) -> bool:
    finished = dedup_sql_for(session, entry, None).ref(FINISHED_AT)
    return bool(session.engine.count_rows(entry.table, f"{finished} IS NOT NULL"))


def _is_unchanged_since_format_1(sql: DedupSql, before: DedupState) -> bool:
    digest = format_1.dedup_digest(
        sql.settings, sql.entry, sql.stored, is_dynamic=sql.dialect.capabilities.dynamic_tables
    )
    stored_digest, _, _ = before.fingerprint.partition(" ")
    return digest == stored_digest
