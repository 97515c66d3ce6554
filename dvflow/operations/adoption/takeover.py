"""Makes surveyed tables dvflow's.

Every step is safe to repeat, and no load starts before a table has its last column.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dvflow.deploy import foundation
from dvflow.errors import UsageError
from dvflow.landing.readers import reader_for
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model.entities import Satellite
from dvflow.model.vault import SourceModel
from dvflow.operations.adoption.existing import Existing
from dvflow.operations.adoption.survey import Surveyed
from dvflow.plan.derive import loaders
from dvflow.progress import each
from dvflow.runner.deployment import deploy_source
from dvflow.session import Session, new_load_id
from dvflow.sqlgen import ddl
from dvflow.sqlgen.layout import MARKER

_REASON = "loaded before adoption"


def take_over(session: Session, surveyed: Sequence[tuple[Existing, Surveyed]]) -> list[str]:
    """Adopts the tables and their sources, and returns a note on each source whose history was adopted."""
    _refuse_change_feeds(session, {findings.table for _, findings in surveyed if findings.status == "foreign"})
    foundation.ensure_ledger(session)
    for existing, findings in each("taking over table", surveyed, lambda pair: pair[1].table):
        if findings.status == "foreign":
            _take_table(session, existing, findings.newest)
    session.survey = None  # it is from before those tables were altered
    adopted = {findings.table for _, findings in surveyed if findings.status != "new"}
    notes = []
    for model in session.vault.source_models.values():
        if any(unit.entity.table in adopted for unit in loaders(model)):
            note = _take_source(session, model)
            if note:
                notes.append(note)
    return notes


def _refuse_change_feeds(session: Session, tables: set[str]) -> None:
    for model in session.vault.source_models.values():
        if model.source.is_change_feed and any(satellite.table in tables for satellite in model.satellites):
            raise UsageError(
                f"Source '{model.source.name}' has a 'key', and an adopted satellite does not say which of its rows"
                " were there",
                "Give that source new satellites. Its hubs and links can be adopted.",
            )


def _take_table(session: Session, existing: Existing, newest: datetime | None) -> None:
    engine, layout = session.engine, existing.layout
    additions = {
        column.name: ddl.add_column(session.dialect, layout.table, column) for column in existing.missing_columns()
    }
    add_marker = additions.pop(MARKER)
    with engine.changing_objects():
        for statement in additions.values():
            engine.execute(statement)
    if isinstance(layout.entity, Satellite):
        widened = Existing(replace(layout, found=engine.columns(layout.named.relation)))
        with engine.transaction():
            last_sid = int(engine.value(f"SELECT MAX(dv_sid) FROM {existing.table}") or 0)
            engine.execute(widened.number_rows(last_sid))
            if newest:
                landing_history.record_gap(session, layout.model, newest, _REASON, can_recall=False)
    with engine.changing_objects():
        engine.execute(add_marker)


def _take_source(session: Session, model: SourceModel) -> str | None:
    """Deploys the source, and skips the data that the adopted history already holds. Returns a note on that."""
    deploy_source(session, model)
    ledger = session.ledger
    name = model.source.name
    if ledger.deliveries.last_id(name):
        return None
    note = None
    if gap := ledger.gaps.of(name):
        reader = reader_for(session, model)
        skipped = reader.skip_until(gap.applied_to, _REASON)
        note = (
            f"Source {name} goes on after {gap.applied_to}."
            f" {skipped:,} {reader.unit_of_count} from before count as loaded."
        )
        if model.source.timezone != "UTC":
            note += f" The stored times are taken as UTC, and new ones are converted from {model.source.timezone}."
    # With an entry in the ledger, edits that would change hashes are refused.
    with landing_transaction(session, model):
        ledger.deliveries.add_event(name, "adoption", new_load_id(), reason=_REASON)
    return note
