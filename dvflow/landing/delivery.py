"""Turns the rows that wait in a session's raw table into a delivery, whichever reader brought them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from dvflow.errors import BadValueError, HeldError
from dvflow.landing.pending_rows import VERDICT_COLUMNS, VERDICTS, Label, PendingRows
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.deployments import redeployed_meanwhile
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.session import Session, UnitResult
from dvflow.sqlgen.templates import render

T = TypeVar("T")
_ROWS_WORTH_ANALYSING = 10_000
_log = logging.getLogger("dvflow.ledger")


class _MissingRowsError(Exception):
    """Landing lacks rows that no recorded gap accounts for."""

    def __init__(self, missing: list[Delivery]) -> None:
        self.missing = missing


def under_landing_lock(session: Session, model: SourceModel, work: Callable[[], T]) -> T:
    """Runs `work`, which may call `land`, in one transaction. If it finds rows missing, it runs again with that gap."""
    while True:
        session.engine.create_temporary(VERDICTS, VERDICT_COLUMNS)
        try:
            with landing_transaction(session, model):
                return work()
        except _MissingRowsError as error:
            with landing_transaction(session, model):
                landing_history.record_missing(session, model, error.missing)


def land(session: Session, rows: PendingRows, label: Label, load_id: str) -> Delivery | None:
    """Checks and lands the rows. Returns None if there are none.

    Raises `HeldError` if the delivery must be held, after which the transaction must be rolled back.
    """
    engine, model, source = session.engine, rows.model, rows.source.name
    position = session.ledger.deliveries.landing_position(source)
    if position.revision != session.deployed[source].revision:
        raise redeployed_meanwhile(source)
    engine.expect_bulk()
    delivery_id = position.last_delivery_id + 1
    distinct_keys = []
    if not rows.amends:
        distinct_keys = [conflict.name for conflict in rows.conflicts if not engine.value(rows.repeats(conflict))]
    has_verdicts = _judge(session, model, rows.judging(str(delivery_id), label, distinct_keys))
    stamp = session.stamp(load_id, position.now)
    for statement in rows.landing(str(delivery_id), label, stamp, distinct_keys, has_verdicts=has_verdicts):
        engine.execute(statement)
    if has_verdicts:
        engine.execute(f"DELETE FROM {rows.verdicts}")

    landed = session.ledger.deliveries.of(source, load_id=load_id)
    if not landed or landed[-1].delivery_id != delivery_id:
        return None
    delivery = landed[-1]
    if delivery.rows_read > _ROWS_WORTH_ANALYSING:
        engine.analyze(f"{engine.dialect.relation(names.landing(model))} (dv_delivery_id, dv_is_trapped)")
    if delivery.is_original or delivery.kind == "replay":
        _hold_for_trapped_rows(session, model, delivery)
    if delivery.is_original:
        _hold_for_lost_keys(session, model, delivery)
    known_until = max(filter(None, (position.newest_applied, position.gap_end)), default=None)
    if known_until and delivery.applied_from and delivery.applied_from <= known_until:
        _hold_without_history(session, model, delivery)
    return delivery


def count_landed(session: Session, model: SourceModel, load_id: str, result: UnitResult) -> None:
    """Adds a load's deliveries to `result`. The ledger knows them, even that of a commit whose answer was lost."""
    source = model.source.name
    for delivery in session.retrying(lambda: session.ledger.deliveries.of(source, load_id=load_id)):
        _log.info("Source %s committed delivery %d, with %d rows", source, delivery.delivery_id, delivery.rows_read)
        result.count(1, delivery.rows_read, delivery.rows_accepted, delivery.rows_trapped)


def _judge(session: Session, model: SourceModel, statements: Iterable[str]) -> bool:
    """Runs the statements that note verdicts, and returns whether any row is to be trapped."""
    try:
        return sum(map(session.engine.execute, statements)) > 0
    except BadValueError:
        codes = [check.code for check in model.source.checks if check.kind == "rule"]
        if not codes:
            raise
        # The engine's own message quotes the value, which may be personal.
        raise HeldError(
            f"The rule of the check {' or '.join(codes)} cannot be computed for one of this delivery's rows",
            "Guard its casts and divisions with CASE, so that it is false for such a row, which is then trapped.",
        ) from None


def _hold_without_history(session: Session, model: SourceModel, late: Delivery) -> None:
    """A late delivery needs the landing rows that follow it."""
    assert late.applied_from is not None
    source = model.source.name
    gap = session.ledger.gaps.of(source)
    closed_until = landing_history.closed_until(model, gap)
    if closed_until and late.applied_from <= closed_until:
        raise HeldError(
            f"This delivery applies at {late.applied_from}, but the landing rows of '{source}' up to {closed_until} are"
            " gone or were never dvflow's, so what followed it could not be restored",
            "Dismiss it. To accept such deliveries in future, raise 'retention: {landing: …}'.",
        )
    if not model.satellites:
        return
    earlier = [other for other in session.ledger.deliveries.of(source) if other.delivery_id < late.delivery_id]
    needed = landing_history.needed_from(earlier, late.applied_from, gap)
    if missing := landing_history.missing_from_landing(session, model, needed):
        raise _MissingRowsError(missing)


def _hold_for_trapped_rows(session: Session, model: SourceModel, delivery: Delivery) -> None:
    limits, trapped = model.source.thresholds, delivery.rows_trapped
    is_too_many = limits.trapped_rows is not None and trapped > limits.trapped_rows
    is_too_large_a_share = limits.trapped_share is not None and trapped > limits.trapped_share * delivery.rows_read
    if not (is_too_many or is_too_large_a_share):
        return
    counts = session.engine.rows(
        f"SELECT error_code, COUNT(*), MIN(dv_row_number) FROM {session.dialect.relation(names.rejected_rows(model))}"
        f" WHERE dv_delivery_id = {delivery.delivery_id} GROUP BY error_code ORDER BY error_code"
    )
    causes = ", ".join(f"{count} {code} from row {first_row} on" for code, count, first_row in counts)
    raise HeldError(
        f"This delivery would have {trapped} of its {delivery.rows_read} rows trapped ({causes}), which is more than"
        " 'hold_when' allows",
        "Have it corrected, raise the limit, or dismiss it.",
    )


def _hold_for_lost_keys(session: Session, model: SourceModel, delivery: Delivery) -> None:
    allowed_share = model.source.thresholds.lost_keys_share
    if allowed_share is None:
        return
    query = render("landing/lost_keys", session.dialect, model.settings, flow=model, delivery_id=delivery.delivery_id)
    for hub, keys_before, keys_lost in session.engine.rows(query):
        if keys_lost > allowed_share * keys_before:
            raise HeldError(
                f"This delivery is missing {keys_lost} of the {keys_before} keys of {hub} that the previous snapshot"
                " contained, which is more than 'hold_when' allows",
                "Have it delivered whole. If the keys are really gone, raise the limit for one run.",
            )
