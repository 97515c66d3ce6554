"""Makes surveyed tables dvflow's. Every step is safe to repeat, and no load starts before the last column is there."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from dvflow.errors import HeldError
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model.entities import Satellite
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.render import objects
from dvflow.render.adoption import Existing
from dvflow.render.layout import MARKER
from dvflow.runtime import evidence, foundation
from dvflow.runtime.adoption.survey import Surveyed
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.land_files import source_files
from dvflow.runtime.land_tables import skip_rows_until
from dvflow.runtime.ledger import Arrival
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.session import Session, new_load_id

_REASON = "loaded before adoption"


def take_over(session: Session, surveyed: Sequence[tuple[Existing, Surveyed]]) -> list[str]:
    """Returns a note on each source whose history was adopted."""
    foundation.ensure_ledger(session)
    for existing, found in surveyed:
        if found.status == "foreign":
            _take_table(session, existing, found.newest)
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
        column.name: objects.add_column(session.dialect, layout.table, column) for column in existing.missing_columns()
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
                evidence.record_gap(session, layout.model, newest, _REASON, can_recall=False)
    with engine.changing_objects():
        engine.execute(marking)


def _take_source(session: Session, model: SourceModel) -> str | None:
    ensure_deployed(session, model)
    ledger, name = session.ledger, model.source.name
    if ledger.last_delivery_id(name):
        return None
    note = None
    if gap := ledger.gap(name):
        skip = skip_rows_until if model.source.table else _skip_files_until
        count, what = skip(session, model, gap.applied_to, _REASON), "rows" if model.source.table else "files"
        note = f"Source {name} goes on after {gap.applied_to}. {count:,} {what} from before count as loaded."
        if model.source.timezone != "UTC":
            note += f" Its stored times are taken as UTC, and new ones are converted from {model.source.timezone}."
    # With an entry in the ledger, edits that would change hashes are refused.
    with landing_transaction(session, model):
        ledger.add_event(name, "adoption", new_load_id(), reason=_REASON)
    return note


def _skip_files_until(session: Session, model: SourceModel, until: datetime, reason: str) -> int:
    old = []
    for file in source_files(session, model):
        with suppress(HeldError):  # the first run reports it
            if (applied := applied_timestamp(file, model.source)) and applied <= until:
                old.append(Arrival(file.name, "dismissed", file.signature, file.digest(), applied, reason=reason))
    with landing_transaction(session, model):
        Arrivals(session, model.source.name).record(*old)
    return len(old)
