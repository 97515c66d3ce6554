"""On an engine without transactions: takes away what a landing left when it failed before its last statement."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.session import Session

_KINDS_WITH_SEVERAL_STATEMENTS = ("file", "table", "resubmission", "confirmation", "dismissal")


def repair(session: Session, model: SourceModel) -> None:
    """Call it under the writer's lease. A delivery is finished once its arrival, or its settlements, are recorded."""
    if session.dialect.capabilities.transactions:
        return
    ledger, source = session.ledger, model.source.name
    deliveries, arrivals = ledger.deliveries.of(source), ledger.arrivals(source)
    finished = ledger.settlements.delivery_ids(source) | {arrival.delivery_id for arrival in arrivals.landed}
    unfinished = [
        delivery.delivery_id
        for delivery in deliveries
        if delivery.kind in _KINDS_WITH_SEVERAL_STATEMENTS and delivery.delivery_id not in finished
    ]
    first_unfinished = min(unfinished, default=deliveries[-1].delivery_id + 1 if deliveries else 1)
    for table in (names.landing(model), names.rejected_rows(model)):
        _delete_if_any(session, table, f"dv_delivery_id >= {first_unfinished}")
    ledger.deliveries.remove_from(source, first_unfinished)
    if model.source.table:
        _delete_if_any(session, names.seen_rows(model), f"dv_arrival_id > {arrivals.last_id}")


@contextmanager
def landing_transaction(session: Session, model: SourceModel) -> Iterator[None]:
    """The transaction around any change to a source's deliveries."""
    with session.engine.transaction(names.landing(model)):
        repair(session, model)
        yield


def _delete_if_any(session: Session, table: Relation, condition: str) -> None:
    if session.engine.count_rows(table, condition):
        session.engine.execute(f"DELETE FROM {session.dialect.relation(table)} WHERE {condition}")
