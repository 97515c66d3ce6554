"""Finds the changes that Airflow has yet to hear of.

Only a task that succeeds can update an asset. So a change by a task that failed afterwards, or by a command such as
`dvflow retract`, must wait in the ledger for the next task that does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dvflow.deploy import foundation
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.announcements import Announcement
from dvflow.operations.versions import ledger_versions, unit_versions
from dvflow.plan.lineage import updated_by
from dvflow.plan.units import Unit
from dvflow.session import Session


def start_following(session: Session, units: Sequence[Unit]) -> None:
    """Call it before the units run. What a unit's tables held before its first task is no change."""

    def note_new_units() -> None:
        if not session.options.ddl and (not foundation.has_ledger(session) or foundation.needs_migration(session)):
            return  # the units say what to do about that
        foundation.ensure_ledger(session)
        known = {told.unit_id for told in session.ledger.announcements.of(units)}
        if new_units := [unit for unit in units if unit.id not in known]:
            session.ledger.announcements.replace(_as_they_are(session, new_units))

    session.retrying(note_new_units)


def take_changes(session: Session, units: Sequence[Unit], *, is_retry: bool) -> set[str]:
    """Returns the tables and views that the units have changed since this was last called, as `schema.table`.

    A retry also returns what its own run has taken before, since the try that took it failed, and so told nobody.
    """
    run_id, announcements = session.options.run_id, session.ledger.announcements
    before = {(told.unit_id, told.target): told for told in session.retrying(lambda: announcements.of(units))}
    after, changed = [], []
    for now in session.retrying(lambda: _as_they_are(session, units)):
        told = before.get((now.unit_id, now.target), replace(now, version=None))
        if now.version not in (None, told.version) or (is_retry and told.run_id == run_id):
            told = replace(now, run_id=run_id)
            changed.append(told)
        after.append(told)
    if changed_units := {told.unit_id for told in changed}:
        session.retrying(lambda: announcements.replace([told for told in after if told.unit_id in changed_units]))
    return {told.target for told in changed}


def has_untold_changes(session: Session, units: Sequence[Unit]) -> bool:
    """Whether `take_changes` would return any. For a source's own units it sends only fixed queries of the ledger."""
    try:
        told = {(one.unit_id, one.target): one.version for one in session.ledger.announcements.of(units)}
    except TransientError:
        raise
    except DvflowError:
        return True  # a task migrates the ledger, or says what is wrong with it
    followed_ids = {unit_id for unit_id, _ in told}
    versions = ledger_versions(session, [unit for unit in units if unit.id in followed_ids])
    return any(version.text != told.get((version.unit_id, str(version.relation))) for version in versions)


def _as_they_are(session: Session, units: Sequence[Unit]) -> list[Announcement]:
    versions = {(version.unit_id, version.relation): version.text for version in unit_versions(session, units)}
    return [
        Announcement(unit.id, str(table), versions.get((unit.id, table)))
        for unit in units
        for table in updated_by([unit])
    ]
