"""Whether the landing rows that a late delivery must be compared with are still there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime

from dvflow.errors import HeldError
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.gaps import Gap
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.session import Session
from dvflow.sqlgen.templates import render


def history_targets(model: SourceModel) -> list[str]:
    """The ids of the source's units that keep a history. Hubs and links keep none, so they need no landing rows."""
    satellites = [satellite.table for satellite in model.active_satellites]
    return [*satellites, names.persistent_staging(model).name] if model.source.family else satellites


def missing_from_landing(
    session: Session,
    model: SourceModel,
    deliveries: list[Delivery],
    recounted_ids: Iterable[int] = (),
    counted: Mapping[int, int] | None = None,
) -> list[Delivery]:
    """Those of `deliveries` that no longer have all their rows. No earlier count is trusted for `recounted_ids`.

    `counted` has the rows of the deliveries that this very transaction has counted already.
    """
    counted = counted or {}
    expected = [delivery for delivery in deliveries if delivery.rows_read != counted.get(delivery.delivery_id, 0)]
    if not expected:
        return []
    found_whole = _found_whole(session, model, "each")
    found_whole.difference_update(recounted_ids)
    uncounted = [delivery for delivery in expected if delivery.delivery_id not in found_whole]
    if not uncounted:
        return []
    ids = ", ".join(str(delivery.delivery_id) for delivery in uncounted)
    rows = session.engine.rows(
        f"SELECT dv_delivery_id, COUNT(*) FROM {session.dialect.relation(names.landing(model))}"
        f" WHERE dv_delivery_id IN ({ids}) GROUP BY dv_delivery_id"
    )
    counts: dict[int, int] = dict(rows)
    missing = [delivery for delivery in uncounted if counts.get(delivery.delivery_id, 0) != delivery.rows_read]
    if not missing:
        found_whole.update(counts)
    return missing


def is_whole(session: Session, model: SourceModel, last_id: int, gap: Gap | None) -> bool:
    """Whether each delivery up to `last_id` has all its rows, unless it is retracted or behind the gap."""
    found_whole = _found_whole(session, model, "up to")
    if last_id not in found_whole:
        query = render("load/incomplete", session.dialect, model.settings, flow=model, last_id=last_id, gap=gap)
        if session.engine.rows(query):
            return False
        found_whole.add(last_id)
    return True


def _found_whole(session: Session, model: SourceModel, question: str) -> set[int]:
    """The ids that this run need not count again, since the engine knows of no deletion after it last did.

    The engine may learn of one a few seconds late, so no count is kept from one run to the next.
    """
    mark = session.engine.deletions_mark(names.landing(model))
    return session.found_whole.setdefault((model.source.name, question, mark), set()) if mark else set()


def needed_from(deliveries: list[Delivery], since: datetime, gap: Gap | None) -> list[Delivery]:
    """The deliveries that a change at `since` is compared with, but for those known to be gone."""
    return [
        delivery
        for delivery in not_retracted(deliveries)
        if delivery.applied_to and delivery.applied_to >= since and not (gap and gap.covers(delivery))
    ]


def unfinished_deliveries(session: Session, model: SourceModel) -> set[int]:
    """The ids of the deliveries that some unit of the source has yet to consume."""
    pending = session.ledger.loads.unconsumed(model.source.name, [unit.id for unit in consumers(model)])
    return set().union(*pending.values())


def record_missing(session: Session, model: SourceModel, missing: list[Delivery]) -> None:
    """Records rows that someone deleted as a gap, as if retention had removed them."""
    source = model.source.name
    unfinished = unfinished_deliveries(session, model)
    up_to = max(past.applied_to for past in (*missing, session.ledger.gaps.of(source)) if past and past.applied_to)
    for delivery in session.ledger.deliveries.of(source):
        is_waiting = delivery.delivery_id in unfinished and delivery.applied_from and delivery.applied_from <= up_to
        if is_waiting or model.source.is_change_feed:
            raise HeldError(
                f"Rows of delivery {missing[0].delivery_id} are missing from {names.landing(model)}, and loads still"
                " need them",
                "Restore them, or retract that delivery.",
            )
    record_gap(session, model, up_to, "rows were found missing from landing")


def record_gap(
    session: Session, model: SourceModel, applied_to: datetime, reason: str, *, can_recall: bool = True
) -> None:
    """`can_recall` False says that not even a tracking satellite knows what was delivered in the gap."""
    source = model.source.name
    recalling = [
        satellite.table for satellite in model.active_satellites if can_recall and model.recalled_from(satellite)
    ]
    gap = Gap(applied_to, session.ledger.deliveries.last_id(source), frozenset(recalling))
    session.ledger.gaps.add(source, gap, reason)


def closed_until(model: SourceModel, gap: Gap | None) -> datetime | None:
    """The applied time up to which some target could not place a new row. None if all could."""
    if gap is None:
        return None
    all_recall = all(
        model.recalled_from(satellite) and satellite.table in gap.recalled_by for satellite in model.active_satellites
    )
    return None if all_recall and not (model.source.family or model.source.is_change_feed) else gap.applied_to
