"""Makes surveyed tables dvflow's. Every step is safe to repeat, and no load starts before the last column is there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dvflow.deploy import foundation
from dvflow.landing.readers import reader_for
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model.entities import Satellite
from dvflow.model.vault import SourceModel
from dvflow.operations.adoption.existing import Existing
from dvflow.operations.adoption.survey import Surveyed
from dvflow.plan.derive import loaders
from dvflow.runner.deployment import deploy_source
from dvflow.session import Session, new_load_id
from dvflow.sqlgen import ddl
from dvflow.sqlgen.layout import MARKER

_REASON = "loaded before adoption"


def take_over(session: Session, surveyed: Sequence[tuple[Existing, Surveyed]]) -> list[str]:
    """Returns a note on each source whose history was adopted."""
    foundation.ensure_ledger(session)
    for existing, found in surveyed:
        if found.status == "foreign":
            _take_table(session, existing, found.newest)
    session.survey = None  # it is from before those tables were altered
    adopted = {found.table for _, found in surveyed if found.status != "new"}
    models = [
        model
        for model in session.vault.source_models.values()
        if adopted & {unit.entity.table for unit in loaders(model)}
    ]
    return [note for model in models if (note := _take_source(session, model))]


def _take_table(session: Session, existing: Existing, newest: datetime | None) -> None:
    engine, layout = session.engine, existing.layout
    missing = {
        column.name: ddl.add_column(session.dialect, layout.table, column) for column in existing.missing_columns()
    }
    marking = missing.pop(MARKER)
    with engine.changing_objects():
        for statement in missing.values():
            engine.execute(statement)
    if isinstance(layout.entity, Satellite):
        widened = Existing(replace(layout, found=engine.columns(layout.named.relation)))
        with engine.transaction():
            engine.execute(widened.number(int(engine.value(f"SELECT MAX(dv_sid) FROM {existing.table}") or 0)))
            if newest:
                landing_history.record_gap(session, layout.model, newest, _REASON, can_recall=False)
    with engine.changing_objects():
        engine.execute(marking)


def _take_source(session: Session, model: SourceModel) -> str | None:
    deploy_source(session, model)
    ledger, name = session.ledger, model.source.name
    if ledger.deliveries.last_id(name):
        return None
    note = None
    if gap := ledger.gaps.of(name):
        reader = reader_for(session, model)
        count, what = reader.skip_until(gap.applied_to, _REASON), reader.unit_of_count
        note = f"Source {name} goes on after {gap.applied_to}. {count:,} {what} from before count as loaded."
        if model.source.timezone != "UTC":
            note += f" Its stored times are taken as UTC, and new ones are converted from {model.source.timezone}."
    # With an entry in the ledger, edits that would change hashes are refused.
    with landing_transaction(session, model):
        ledger.deliveries.add_event(name, "adoption", new_load_id(), reason=_REASON)
    return note
