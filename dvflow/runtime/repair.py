"""On an engine without transactions: takes away what a landing left when it failed before its last statement."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.runtime.session import Session


def repair(session: Session, model: SourceModel) -> None:
    """Under the writer's lease. A delivery counts once its arrival, or its settlements, are recorded."""
    if session.dialect.capabilities.transactions:
        return
    ledger, source, relation = session.ledger, model.source.name, session.dialect.relation
    deliveries = ledger.deliveries(source)
    arrivals = ledger.arrivals(source)
    settled = {
        id
        for (id,) in ledger.rows(
            "SELECT DISTINCT delivery_id FROM {settlements} WHERE source = {source}", source=source
        )
    }
    finished = settled | {arrival.delivery_id for arrival in arrivals}
    kinds = ("file", "table", "resubmission", "confirmation", "dismissal")
    first_unfinished = min(
        (one.delivery_id for one in deliveries if one.kind in kinds and one.delivery_id not in finished),
        default=len(deliveries) + 1,
    )
    leftovers = [
        (relation(table), f"dv_delivery_id >= {first_unfinished}")
        for table in (names.landing(model), names.rejected_rows(model))
    ]
    own = ledger.sql("source = {source} AND delivery_id >= {id}", source=source, id=first_unfinished)
    leftovers += [(ledger.sql("{snapshots}"), own), (ledger.sql("{deliveries}"), own)]
    if model.source.table:
        leftovers.append(
            (relation(names.seen_rows(model)), f"dv_arrival_id > {arrivals[-1].arrival_id if arrivals else 0}")
        )
    for table, condition in leftovers:
        if session.engine.value(f"SELECT COUNT(*) FROM {table} WHERE {condition}"):
            session.engine.execute(f"DELETE FROM {table} WHERE {condition}")


@contextmanager
def landing_transaction(session: Session, model: SourceModel) -> Iterator[None]:
    """Around any change to a source's deliveries."""
    with session.engine.transaction(names.landing(model)):
        repair(session, model)
        yield
