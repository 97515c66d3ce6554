"""On an engine without transactions: takes away what a landing left when it failed before its last statement."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dvflow.model import names
from dvflow.model.vault import Flow
from dvflow.runtime.session import Session


def repair(session: Session, flow: Flow) -> None:
    """Under the writer's lease. A delivery counts once its arrival, or its settlements, are recorded."""
    if session.dialect.capabilities.transactions:
        return
    ledger, source, relation = session.ledger, flow.source.name, session.dialect.relation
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
        for table in (names.landing(flow), names.rejected_rows(flow))
    ]
    own = ledger.sql("source = {source} AND delivery_id >= {id}", source=source, id=first_unfinished)
    leftovers += [(ledger.sql("{snapshots}"), own), (ledger.sql("{deliveries}"), own)]
    if flow.source.table:
        leftovers.append(
            (relation(names.seen_rows(flow)), f"dv_arrival_id > {arrivals[-1].arrival_id if arrivals else 0}")
        )
    for table, condition in leftovers:
        if session.engine.value(f"SELECT COUNT(*) FROM {table} WHERE {condition}"):
            session.engine.execute(f"DELETE FROM {table} WHERE {condition}")


@contextmanager
def landing_transaction(session: Session, flow: Flow) -> Iterator[None]:
    """Around any change to a source's deliveries."""
    with session.engine.transaction(names.landing(flow)):
        repair(session, flow)
        yield
