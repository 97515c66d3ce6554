"""Refreshes a mart of snapshots, rewriting only the keys and times that have changed."""

from __future__ import annotations

from datetime import datetime

from dvflow.errors import DvflowError
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.refreshes import MartState
from dvflow.marts.mart_sql import SNAPSHOT, SNAPSHOTS, TOUCHED, MartSql
from dvflow.model import names
from dvflow.model.columns import TIMESTAMP, Column
from dvflow.model.marts import Cadence, Mart
from dvflow.plan.derive import loaders
from dvflow.session import Session

MAX_SNAPSHOTS = 100_000
_ROWS_PER_INSERT = 1000


def create_work_tables(session: Session) -> None:
    key_type = session.vault.settings.hash.type
    session.engine.create_temporary(TOUCHED, [Column("dv_key", key_type), Column("dv_since", TIMESTAMP)])
    session.engine.create_temporary(SNAPSHOTS, [Column(SNAPSHOT, TIMESTAMP)])


def rewrite(session: Session, sql: MartSql, before: MartState, delivered_to: datetime | None) -> tuple[datetime, int]:
    """Inside the mart's transaction. Returns the time of the last snapshot, and the number of rows written."""
    engine, dialect, cadence = session.engine, sql.dialect, sql.cadence
    assert cadence is not None
    newest = max(filter(None, (engine.value(sql.newest_change()), delivered_to, cadence.start)))
    times = _snapshot_times(sql.mart, cadence, newest)
    for start in range(0, len(times), _ROWS_PER_INSERT):
        tuples = ", ".join(f"({dialect.literal(time)})" for time in times[start : start + _ROWS_PER_INSERT])
        engine.execute(f"INSERT INTO {dialect.temporary(SNAPSHOTS)} VALUES {tuples}")
    last_snapshot = times[-1]
    if before.written_to:
        engine.execute(sql.note_touched(before.input_versions or {}))
        engine.execute(sql.delete_touched(last_snapshot))
        if before.written_to > last_snapshot:  # the newest delivery has been retracted
            table = dialect.relation(sql.mart.relation)
            engine.execute(f"DELETE FROM {table} WHERE {SNAPSHOT} > {dialect.literal(last_snapshot)}")
    return last_snapshot, engine.execute(sql.insert(before.written_to or datetime.min))


def newest_delivered(session: Session, mart: Mart) -> datetime | None:
    """The newest applied timestamp that the mart's links and satellites have loaded, whether or not it changed them."""
    loaded: set[tuple[str, Delivery]] = set()
    for model in session.vault.source_models.values():
        for unit in loaders(model):
            if unit.kind != "hub" and unit.relation in mart.inputs:
                consumed = not_retracted(list(session.ledger.loads.consumed(unit)))
                loaded.update((unit.source, delivery) for delivery in consumed if delivery.rows_accepted)
    newest = datetime.min
    for source, delivery in sorted(loaded, key=lambda pair: pair[1].applied_to or datetime.min, reverse=True):
        if delivery.applied_to is None or delivery.applied_to <= newest:
            break
        newest = max(newest, _newest_accepted(session, source, delivery) or datetime.min)
    return newest if newest > datetime.min else None


def _newest_accepted(session: Session, source: str, delivery: Delivery) -> datetime | None:
    """The span in the ledger may be that of a trapped row, which counts for nothing here."""
    is_all_accepted = delivery.origin_id == delivery.delivery_id and not delivery.rows_trapped
    if is_all_accepted or delivery.applied_from == delivery.applied_to:
        return delivery.applied_to
    landing = session.dialect.relation(names.landing(session.vault.source_models[source]))
    newest: datetime | None = session.engine.value(
        f"SELECT MAX(dv_applied_timestamp) FROM {landing}"
        f" WHERE dv_delivery_id = {delivery.delivery_id} AND NOT dv_is_trapped"
    )
    return newest


def _snapshot_times(mart: Mart, cadence: Cadence, newest: datetime) -> list[datetime]:
    """Every snapshot up to the first that shows the time `newest`."""
    times: list[datetime] = []
    for number in range(MAX_SNAPSHOTS):
        times.append(cadence.snapshot(number))
        if times[-1] >= newest:
            return times
    raise DvflowError(
        f"{mart.relation} would have more than {MAX_SNAPSHOTS:,} snapshots",
        "Start later or space them wider, and look for a row that is dated far ahead.",
    )
