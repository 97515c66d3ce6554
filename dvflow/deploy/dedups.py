"""Records which vault deployed a dedup entry, and with what key, as revisions beside those of the sources."""

from __future__ import annotations

from dvflow.deploy.foundation import survey
from dvflow.deploy.leftovers import STOPPED
from dvflow.deploy.logic import dedup_logic
from dvflow.deploy.native_facts import dedup_facts, no_longer_wanted
from dvflow.deploy.ownership import dedup_subject, foreign_object, refuse_foreign_ledger
from dvflow.deploy.rollback import refuse_older_definition
from dvflow.engines.snowflake import dynamic_tables
from dvflow.ledger.deployments import Definition, Deployment
from dvflow.model.dedup import Dedup
from dvflow.model.fingerprints import fingerprint
from dvflow.session import Session


def refuse_foreign_dedup(session: Session, entry: Dedup) -> None:
    """Raises if the entry's objects exist, although this ledger has no record of making them."""
    if dedup_subject(entry) in survey(session).deployments:
        return
    if entry.coverage not in session.engine.catalog([entry.table.schema]):
        return
    # A deploy writes the entry's state before it makes that view, so the ledger is asked last.
    if not survey(session, afresh=True).format_version or not session.ledger.dedups.read(entry.name):
        raise foreign_object(session, entry.coverage)


def refuse_older_dedup(session: Session, entry: Dedup) -> None:
    subject = dedup_subject(entry)
    if deployment := survey(session).deployments.get(subject):
        wanted = _definition(session, entry)
        refuse_older_definition(session, subject, f"Dedup '{entry.name}'", wanted, deployment.definition)


def record_dedup(session: Session, entry: Dedup) -> None:
    """Adds a revision, unless the last one says the same. A run without DDL may not write that table."""
    subject, definition = dedup_subject(entry), _definition(session, entry)
    digest = fingerprint(definition.logic, definition.native) if definition.native else fingerprint(definition.logic)
    last = survey(session).deployments.get(subject)
    if not session.options.ddl or (last and last.fingerprint == digest):
        return
    session.survey = None
    if last:  # after an edit of the version, the seam or the table, the old dynamic table would go on refreshing
        for table in no_longer_wanted(last.definition.native, definition.native, "dynamic_tables"):
            # In another schema, the old consumer view still reads it.
            stop = dynamic_tables.drop if table.schema == entry.table.schema else dynamic_tables.suspend
            stop(session.engine, table)
        if last.fingerprint == STOPPED and definition.native:
            dynamic_tables.resume(session.engine, entry.live_table)
    with session.engine.changing_objects(), session.engine.recording_objects():
        deployments = session.ledger.deployments.latest()
        refuse_foreign_ledger(session, deployments)
        last = deployments.get(subject)
        if last is None or last.fingerprint != digest:
            session.ledger.deployments.add(subject, Deployment(last.revision + 1 if last else 1, digest, definition))


def _definition(session: Session, entry: Dedup) -> Definition:
    native = dedup_facts(entry) if session.dialect.capabilities.dynamic_tables else {}
    return Definition(logic=dedup_logic(entry), vault=session.vault.name, copy=session.vault.copy, native=native)
