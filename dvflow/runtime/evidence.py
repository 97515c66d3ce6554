"""Whether the landing rows that a late delivery must be compared with are still there."""

from __future__ import annotations

import json
from datetime import datetime

from dvflow.errors import HeldError
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.runtime.ledger import Delivery, Gap, not_retracted
from dvflow.runtime.session import Session


def missing_from_landing(session: Session, model: SourceModel, deliveries: list[Delivery]) -> list[Delivery]:
    """Those of `deliveries` that no longer have all their rows."""
    expected = [delivery for delivery in deliveries if delivery.rows_read]
    if not expected:
        return []
    counts: dict[int, int] = dict(
        session.engine.rows(
            f"SELECT dv_delivery_id, COUNT(*) FROM {session.dialect.relation(names.landing(model))}"
            f" WHERE dv_delivery_id IN ({', '.join(str(delivery.delivery_id) for delivery in expected)})"
            " GROUP BY dv_delivery_id"
        )
    )
    return [delivery for delivery in expected if counts.get(delivery.delivery_id, 0) != delivery.rows_read]


def needed_from(deliveries: list[Delivery], since: datetime, gap: Gap | None) -> list[Delivery]:
    """The deliveries that a change at `since` is compared with, but for those known to be gone."""
    later = (one for one in not_retracted(deliveries) if one.applied_to and one.applied_to >= since)
    return [delivery for delivery in later if not (gap and gap.covers(delivery))]


def have_loaded(session: Session, model: SourceModel, deliveries: list[Delivery]) -> bool:
    """Whether any satellite has consumed any of them."""
    query = "SELECT COUNT(*) FROM {consumed} WHERE unit_id IN ({units}) AND delivery_id IN ({ids})"
    units, ids = [satellite.table for satellite in model.satellites], [one.delivery_id for one in deliveries]
    return bool(ids and session.ledger.value(query, units=units, ids=ids))


def note_missing(session: Session, model: SourceModel, missing: list[Delivery]) -> None:
    """Records rows that someone deleted as a gap, as if they had been pruned."""
    pending = session.ledger.unconsumed(model.source.name, [unit.id for unit in consumers(model)])
    waiting = set().union(*pending.values())
    up_to = max(one.applied_to for one in (*missing, session.ledger.gap(model.source.name)) if one and one.applied_to)
    deliveries = session.ledger.deliveries(model.source.name)
    if any(one.delivery_id in waiting and one.applied_from and one.applied_from <= up_to for one in deliveries):
        raise HeldError(
            f"Rows of delivery {missing[0].delivery_id} are missing from {names.landing(model)}, and loads still need them",
            "Restore them, or retract that delivery.",
        )
    record_gap(session, model, up_to, "rows were found missing from landing")


def record_gap(
    session: Session, model: SourceModel, applied_to: datetime, reason: str, *, can_recall: bool = True
) -> None:
    recalling = [satellite.table for satellite in model.satellites if can_recall and model.recalled_from(satellite)]
    ledger = session.ledger
    row = {
        "source": model.source.name,
        "applied_to": applied_to,
        "last_delivery_id": ledger.last_delivery_id(model.source.name),
        "recalled_by": json.dumps(recalling),
        "reason": reason,
        "noted_at": session.engine.now(),
    }
    ledger.insert("gaps", row)


def closed_until(model: SourceModel, gap: Gap | None) -> datetime | None:
    """The applied time up to which some satellite could not place a new row."""
    if gap is None:
        return None
    if not model.source.family and all(
        model.recalled_from(one) and one.table in gap.recalled_by for one in model.satellites
    ):
        return None
    return gap.applied_to


def too_late(model: SourceModel, applied: datetime, until: datetime) -> HeldError:
    return HeldError(
        f"It applies at {applied}, but the landing rows of '{model.source.name}' up to {until} are gone"
        " or were never dvflow's, so what followed it could not be restored",
        "Dismiss it. To accept such deliveries in future, raise 'retention: {landing: …}'.",
    )
