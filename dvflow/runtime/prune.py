"""Retention. Whatever is removed is first recorded as a gap, so that what would have needed it is held."""

from __future__ import annotations

from datetime import datetime, timedelta

from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.runtime import evidence
from dvflow.runtime.ledger import Delivery, not_retracted
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session


def prune(session: Session, model: SourceModel, result: UnitResult) -> None:
    retention = model.settings.retention
    if session.options.window:
        return  # a backfill may have more of the past to bring
    if retention.landing is not None:
        session.retrying(lambda: _prune_landing(session, model, retention.landing or timedelta(), result))
    if retention.ledger is not None:
        session.retrying(lambda: _prune_ledger(session, model, retention.ledger or timedelta()))


def _prune_landing(session: Session, model: SourceModel, kept: timedelta, result: UnitResult) -> None:
    if not _expired(session, model, kept):
        return
    with landing_transaction(session, model):
        if not (expired := _expired(session, model, kept)):
            return
        up_to = max(delivery.applied_to for delivery in expired if delivery.applied_to)
        evidence.record_gap(session, model, up_to, "retention")
        listed = ", ".join(str(delivery.delivery_id) for delivery in expired)
        session.engine.execute(
            f"DELETE FROM {session.dialect.relation(names.landing(model))} WHERE dv_delivery_id IN ({listed})"
        )
    result.warnings.append(f"Retention removed the landing rows of {len(expired)} deliveries, up to {up_to}")


def _expired(session: Session, model: SourceModel, kept: timedelta) -> list[Delivery]:
    """Whole deliveries, and none from the time of a pending delivery or an open reject on."""
    ledger, source = session.ledger, model.source.name
    deliveries, gap = ledger.deliveries(source), ledger.gap(source)
    # A mistyped year must not make everything else look old.
    now = session.engine.now()
    newest = max((min(one.applied_to, now) for one in not_retracted(deliveries) if one.applied_to), default=None)
    if newest is None or newest - datetime.min <= kept:
        return []
    candidates = [
        one
        for one in deliveries
        if one.rows_read and one.applied_to and one.applied_to < newest - kept and not (gap and gap.covers(one))
    ]
    if not candidates:
        return []
    unfinished = set().union(*ledger.unconsumed(source, [unit.id for unit in consumers(model)]).values())
    rejects = session.dialect.relation(names.open_rejects(model))
    unfinished |= {origin for (origin,) in session.engine.rows(f"SELECT DISTINCT dv_origin_id FROM {rejects}")}
    starts = [one.applied_from for one in deliveries if one.delivery_id in unfinished and one.applied_from]
    needed_from = min(starts, default=datetime.max)
    if gap and needed_from <= gap.applied_to:
        return []  # gaps add up to one, which would now cover an unfinished delivery that came behind it
    return [one for one in candidates if one.applied_to and one.applied_to < needed_from]


def _prune_ledger(session: Session, model: SourceModel, kept: timedelta) -> None:
    """Only the record of past work goes. Deliveries, offsets and each unit's last loads always stay."""
    ledger, before = session.ledger, session.engine.now() - kept
    with landing_transaction(session, model):
        for unit in consumers(model):
            ledger.execute(
                "DELETE FROM {loads} WHERE unit_id = {unit} AND finished_at < {before}"
                " AND load_number < (SELECT MAX(load_number) FROM {loads} WHERE unit_id = {unit} AND rows_inserted > 0)",
                unit=unit.id,
                before=before,
            )
        ledger.execute(
            "DELETE FROM {arrivals} WHERE source = {source} AND seen_at < {before} AND status IN ('held', 'empty')"
            " AND arrival_id NOT IN (SELECT MAX(arrival_id) FROM {arrivals} WHERE source = {source} GROUP BY path, status)",
            source=model.source.name,
            before=before,
        )
