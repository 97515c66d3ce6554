"""Turns the rows waiting in a session's raw table into a delivery."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from dvflow.errors import BadValueError, HeldError
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.render.landing import VERDICT_COLUMNS, VERDICTS, Label, PendingRows
from dvflow.runtime import evidence
from dvflow.runtime.deploy import changed_under_us, ensure_deployed
from dvflow.runtime.ledger import Delivery
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session

T = TypeVar("T")
_ROWS_WORTH_ANALYSING = 10_000


class _MissingRowsError(Exception):
    def __init__(self, missing: list[Delivery]) -> None:
        self.missing = missing


def under_landing_lock(session: Session, model: SourceModel, work: Callable[[], T]) -> T:
    """Runs `work`, which may call `land`, in one transaction. It is repeated if it comes upon an unknown gap."""
    engine = session.engine
    while True:
        engine.create_temporary(VERDICTS, VERDICT_COLUMNS)
        try:
            with landing_transaction(session, model):
                return work()
        except _MissingRowsError as error:
            with landing_transaction(session, model):
                evidence.note_missing(session, model, error.missing)


def land(session: Session, intake: PendingRows, label: Label, load_id: str) -> Delivery | None:
    """None if there are no rows. Raises `HeldError`, after which the transaction must be rolled back."""
    engine, ledger, model = session.engine, session.ledger, intake.model
    source = model.source.name
    ((last_id, newest, gap_end, revision, moment),) = ledger.rows(
        "SELECT MAX(delivery_id), MAX(applied_to), (SELECT MAX(applied_to) FROM {gaps} WHERE source = {source}),"
        " (SELECT MAX(revision) FROM {deployments} WHERE source = {source}),"
        f" {engine.dialect.clock} FROM {{deliveries}} WHERE source = {{source}}",
        source=source,
    )
    if revision != ensure_deployed(session, model).revision:
        raise changed_under_us(model)
    engine.expect_bulk()
    delivery_id = str((last_id or 0) + 1)
    distinct = [] if intake.amends else [one.name for one in intake.conflicts if not engine.value(intake.repeats(one))]
    verdicts = _judge(session, model, intake.judging(delivery_id, label, distinct))
    for statement in intake.landing(
        delivery_id, label, session.stamp(load_id, moment), distinct, has_verdicts=bool(verdicts)
    ):
        engine.execute(statement)
    if verdicts:
        engine.execute(f"DELETE FROM {intake.verdicts}")
    delivery = next(
        (one for one in ledger.deliveries(source, load_id=load_id) if one.delivery_id > (last_id or 0)), None
    )
    if delivery is None:
        return None
    if delivery.rows_read > _ROWS_WORTH_ANALYSING:
        engine.analyze(f"{engine.dialect.relation(names.landing(model))} (dv_delivery_id, dv_is_trapped)")
    if not intake.amends or label.kind == "replay":
        _hold_beyond_thresholds(session, model, delivery)
    if delivery.applied_from and any(delivery.applied_from <= end for end in (newest, gap_end) if end):
        _hold_without_evidence(session, model, delivery)
    return delivery


def count_landed(session: Session, model: SourceModel, load_id: str, result: UnitResult) -> None:
    """From the ledger, which also knows of a commit whose answer was lost."""
    landed = session.retrying(lambda: session.ledger.deliveries(model.source.name, load_id=load_id))
    for delivery in landed:
        result.count(1, delivery.rows_read, delivery.rows_accepted, delivery.rows_trapped)


def _judge(session: Session, model: SourceModel, statements: Iterable[str]) -> int:
    try:
        return sum(map(session.engine.execute, statements))
    except BadValueError:
        if not (codes := [check.code for check in model.source.checks if check.kind == "rule"]):
            raise
        # The engine's own message quotes the value, which may be personal.
        raise HeldError(
            f"The rule of the check {' or '.join(codes)} cannot be computed for one of its rows",
            "Guard its casts and divisions with CASE, so that it is false for such a row, which is then trapped.",
        ) from None


def _hold_without_evidence(session: Session, model: SourceModel, late: Delivery) -> None:
    assert late.applied_from is not None
    gap = session.ledger.gap(model.source.name)
    if (until := evidence.closed_until(model, gap)) and late.applied_from <= until:
        raise evidence.too_late(model, late.applied_from, until)
    earlier = [one for one in session.ledger.deliveries(model.source.name) if one.delivery_id < late.delivery_id]
    needed = evidence.needed_from(earlier, late.applied_from, gap) if model.satellites else []
    if missing := evidence.missing_from_landing(session, model, needed):
        raise _MissingRowsError(missing)


def _hold_beyond_thresholds(session: Session, model: SourceModel, delivery: Delivery) -> None:
    limits, trapped = model.source.thresholds, delivery.rows_trapped
    is_many = limits.trapped_rows is not None and trapped > limits.trapped_rows
    is_much = limits.trapped_share is not None and trapped > limits.trapped_share * delivery.rows_read
    if is_many or is_much:
        rejects = session.dialect.relation(names.rejected_rows(model))
        codes = session.engine.rows(
            f"SELECT error_code, COUNT(*), MIN(dv_row_number) FROM {rejects}"
            f" WHERE dv_delivery_id = {delivery.delivery_id} GROUP BY error_code ORDER BY error_code"
        )
        listed = ", ".join(f"{count} {code} from row {first} on" for code, count, first in codes)
        raise HeldError(
            f"{trapped} of its {delivery.rows_read} rows would be trapped ({listed}), more than 'hold_when' allows",
            "Have it corrected, raise the limit, or dismiss it.",
        )
    if limits.lost_keys_share is not None and delivery.kind != "replay":
        query = PendingRows(session.dialect, model).lost_keys(delivery.delivery_id)
        for table, had, lost in session.engine.rows(query):
            if lost > limits.lost_keys_share * had:
                raise HeldError(
                    f"It lacks {lost} of the {had} keys of {table} in the snapshot before it, more than 'hold_when' allows",
                    "Have it delivered whole. If the keys are really gone, raise the limit for one run.",
                )
