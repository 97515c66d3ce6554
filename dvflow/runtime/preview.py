"""What a backfill would take, without writing anything."""

from __future__ import annotations

from collections.abc import Sequence

from dvflow.errors import HeldError
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.plan.units import LandingUnit, LoaderUnit, Unit
from dvflow.runtime import deploy
from dvflow.runtime.land_files import source_files
from dvflow.runtime.session import Session
from dvflow.runtime.status import source_status


def preview(session: Session, units: Sequence[Unit]) -> dict[str, list[str]]:
    """By unit, the deliveries' paths. A file whose times are in a column is listed until it has landed."""
    work: dict[str, list[str]] = {}
    landing: dict[str, list[str]] = {}
    for unit in units:
        if isinstance(unit, LandingUnit):
            work[unit.id] = landing[unit.source] = _to_land(session, unit.model)
        elif isinstance(unit, LoaderUnit):
            work[unit.id] = _to_load(session, unit) + landing.get(unit.source, [])
    return work


def _to_land(session: Session, model: SourceModel) -> list[str]:
    window, waiting = session.options.window, source_status(session, model).not_landed
    if model.source.table or window is None:
        return waiting
    chosen = []
    for file in (file for file in source_files(session, model) if file.name in set(waiting)):
        try:
            applied = applied_timestamp(file, model.source)
        except HeldError:
            continue
        chosen += [file.name] if applied is None or applied in window else []
    return chosen


def _to_load(session: Session, unit: LoaderUnit) -> list[str]:
    window = session.options.window
    if window is None or not (session.address.exists and deploy.latest(session, unit.model)):
        return []
    dialect = session.dialect
    inside = f"dv_applied_timestamp >= {dialect.literal(window.start)} AND dv_applied_timestamp < {dialect.literal(window.end)}"
    rows = session.engine.rows(
        f"SELECT DISTINCT dv_origin_id FROM {dialect.relation(names.landing(unit.model))} WHERE {inside}"
    )
    deliveries = session.ledger.deliveries(unit.source)
    origins = {origin for (origin,) in rows} | {
        d.origin_id for d in deliveries if d.applied_from and d.applied_from in window
    }
    pending = session.ledger.unconsumed(unit.source, [unit.id]).get(unit.id, set())
    return [one.path or one.kind for one in deliveries if one.delivery_id in pending and one.origin_id in origins]
