"""Turns the rows that wait in a session's raw table into a delivery, whichever reader brought them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from dvflow.errors import BadValueError, HeldError
from dvflow.landing import joint_verdicts
from dvflow.landing.erased_keys import without_erased
from dvflow.landing.pending_rows import VERDICT_COLUMNS, VERDICTS, Label, PendingRows
from dvflow.landing.unchanged_values import fill_unchanged
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.deployments import redeployed_meanwhile
from dvflow.ledger.stopwatch import WorkTimes
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.session import Session, UnitResult
from dvflow.sqlgen.stamp import Stamp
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


def land(
    session: Session, rows: PendingRows, label: Label, load_id: str, *, last_reserved_id: int | None = None
) -> Delivery | None:
    """Checks and lands the rows. Returns None if there are none.

    Raises `HeldError` if the delivery must be held, after which the transaction must be rolled back.
    """
    (delivery,) = land_parts(session, [(rows, label)], load_id, last_reserved_id=last_reserved_id)
    return delivery


def land_parts(
    session: Session, parts: Sequence[tuple[PendingRows, Label]], load_id: str, *, last_reserved_id: int | None = None
) -> list[Delivery | None]:
    """As `land`, for several parts of one delivery. Each gets an id of its own, and all get the same origin.

    A new id is greater than any that was ever reserved, or than `last_reserved_id` if the caller knows a lower one.
    """
    first_rows = parts[0][0]
    model, source, origin_id = first_rows.model, first_rows.source.name, first_rows.origin_id
    position = session.ledger.deliveries.landing_position(source)
    if position.revision != session.deployed[source].revision:
        raise redeployed_meanwhile(source)
    session.engine.expect_bulk()
    if position.erasures:
        with holding_bad_sql(model.source):
            guarded = without_erased(session, [rows for rows, _ in parts])
        parts = [(rows, label) for rows, (_, label) in zip(guarded, parts, strict=True)]
    stamp = session.stamp(load_id, position.now)
    reserved = position.last_reserved_id if last_reserved_id is None else last_reserved_id
    first_id = max(position.last_delivery_id, reserved) + 1
    if origin_id and origin_id > position.last_delivery_id:  # nothing has landed since this id was reserved
        first_id = origin_id
    for delivery_id, (rows, label) in enumerate(parts, first_id):
        with holding_bad_sql(model.source):
            part = replace(rows, origin_id=origin_id or first_id)
            write_rows(session, part, label, delivery_id, stamp, session.ledger.stopwatch.lap)

    def read_back() -> list[Delivery]:
        return [
            new
            for new in session.ledger.deliveries.of(source, load_id=load_id)
            if first_id <= new.delivery_id < first_id + len(parts)
        ]

    landed = read_back()
    if not landed:
        return [None] * len(parts)
    # A row that fits here but not in a satellite would stop that loader for good.
    session.engine.require_room_in_rows(
        names.landing(model), len(model.source.columns), f"dv_delivery_id >= {first_id} AND NOT dv_is_trapped"
    )
    if sum(delivery.rows_read for delivery in landed) > _ROWS_WORTH_ANALYSING:
        session.engine.analyze(f"{session.dialect.relation(names.landing(model))} (dv_delivery_id, dv_is_trapped)")
    start = min((delivery.applied_from for delivery in landed if delivery.applied_from), default=None)
    known_until = max(filter(None, (position.newest_applied, position.gap_end)), default=None)
    is_late = bool(start and known_until and start <= known_until)
    meets_other_rows = model.source.arrives_in_pieces and (is_late or len(landed) > 1)
    if meets_other_rows and joint_verdicts.trap_contradicted(session, model, landed[0], load_id):
        landed = read_back()
    new_rows = f"dv_delivery_id >= {first_id}"
    if fill_unchanged(session, model, new_rows, first_id, load_id):
        landed = read_back()
    if landed[0].is_original or landed[0].kind == "replay":
        _hold_for_trapped_rows(session, model, landed[0])
    if landed[0].is_original and model.source.replaces_snapshots:
        _hold_if_all_filtered(session, model, landed[0])
        _hold_for_lost_keys(session, model, landed[0])
    if start and is_late:
        _hold_without_history(session, model, start, first_id)
    by_id = {delivery.delivery_id: delivery for delivery in landed}
    return [by_id.get(delivery_id) for delivery_id in range(first_id, first_id + len(parts))]


def write_rows(
    session: Session, rows: PendingRows, label: Label, delivery_id: int, stamp: Stamp, times: Callable[[], WorkTimes]
) -> None:
    engine = session.engine
    rows = replace(rows, mapped=session.deployed[rows.source.name].definition.mapped)
    distinct_keys = []
    if not rows.amends:
        distinct_keys = [conflict.name for conflict in rows.conflicts if not engine.value(rows.repeats(conflict))]
    has_verdicts = sum(map(engine.execute, rows.judging(str(delivery_id), label, distinct_keys))) > 0
    for statement in rows.landing(str(delivery_id), label, stamp, times, distinct_keys, has_verdicts=has_verdicts):
        engine.execute(statement)
    if has_verdicts:
        engine.execute(f"DELETE FROM {rows.verdicts}")


def count_landed(
    session: Session, model: SourceModel, load_id: str, result: UnitResult, landed: list[Delivery] | None = None
) -> None:
    """Adds a load's deliveries to `result`, and tells the run's loaders of them.

    Without `landed` it asks the ledger, which knows even the delivery of a commit whose answer was lost.
    """
    source = model.source.name
    if landed is None:
        landed = session.retrying(lambda: session.ledger.deliveries.of(source, load_id=load_id))
    for unit in consumers(model) if landed and session.first_pending else ():
        if unit.id in session.first_pending:  # of any other, an older backlog is not known
            session.first_pending[unit.id] = session.first_pending[unit.id] or landed[0].delivery_id
    for delivery in landed:
        if not delivery.rows_read:  # an event that came with it, such as the release of an earlier row
            continue
        _log.info("Source %s committed delivery %d, with %d rows", source, delivery.delivery_id, delivery.rows_read)
        result.count(1, delivery.rows_read, delivery.rows_accepted, delivery.rows_trapped)
        result.rows_filtered += delivery.rows_filtered


@contextmanager
def holding_bad_sql(source: Source) -> Iterator[None]:
    """Holds a delivery if the SQL in the manifest fails on one of its values."""
    try:
        yield
    except BadValueError:
        suspects = [f"the rule of the check {check.code}" for check in source.checks if check.kind == "rule"]
        suspects += [f"the expression of {column.name}" for column in source.columns if column.expression]
        suspects += [f"'{key}'" for key in ("where", "deleted_when", "truncated_when") if getattr(source, key)]
        if not suspects:
            raise
        subject = " or ".join(suspects)
        # The engine's own message quotes the value, which may be personal.
        raise HeldError(
            f"{subject[0].upper()}{subject[1:]} cannot be computed for one of this delivery's rows",
            "Guard its casts and divisions with CASE, and let a check trap such a row.",
        ) from None


def _hold_without_history(session: Session, model: SourceModel, start: datetime, first_id: int) -> None:
    """A late delivery needs the landing rows that follow it."""
    source = model.source.name
    gap = session.ledger.gaps.of(source)
    closed_until = landing_history.closed_until(model, gap)
    if closed_until and start <= closed_until:
        raise HeldError(
            f"This delivery applies at {start}, but the landing rows of '{source}' up to {closed_until} are"
            " gone or were never dvflow's, so what followed it could not be restored",
            "Dismiss it. To accept such deliveries in future, raise 'retention: {landing: …}'.",
        )
    if not landing_history.history_targets(model):
        return
    earlier = [other for other in session.ledger.deliveries.of(source) if other.delivery_id < first_id]
    needed = landing_history.needed_from(earlier, start, gap)
    if missing := landing_history.missing_from_landing(session, model, needed):
        raise _MissingRowsError(missing)


def _hold_for_trapped_rows(session: Session, model: SourceModel, delivery: Delivery) -> None:
    limits = model.source.thresholds
    if limits.trapped_rows is None and limits.trapped_share is None:
        return
    parts = [delivery]
    if model.source.has_parts and delivery.is_original:
        deliveries = session.ledger.deliveries.of(model.source.name)
        parts = [part for part in deliveries if part.is_original and part.origin_id == delivery.origin_id]
    trapped = sum(part.rows_trapped for part in parts)
    rows_read = trapped + sum(part.rows_accepted for part in parts)
    is_too_many = limits.trapped_rows is not None and trapped > limits.trapped_rows
    is_too_large_a_share = limits.trapped_share is not None and trapped > limits.trapped_share * rows_read
    if not (is_too_many or is_too_large_a_share):
        return
    counts = session.engine.rows(
        f"SELECT error_code, COUNT(*), MIN(dv_row_number) FROM {session.dialect.relation(names.rejected_rows(model))}"
        f" WHERE dv_delivery_id IN ({', '.join(str(part.delivery_id) for part in parts)})"
        " GROUP BY error_code ORDER BY error_code"
    )
    causes = ", ".join(f"{count} {code} from row {first_row} on" for code, count, first_row in counts)
    raise HeldError(
        f"This delivery would have {trapped} of its {rows_read} rows trapped ({causes}), which is more than"
        " 'hold_when' allows",
        "Have it corrected, raise the limit, or dismiss it.",
    )


def _hold_if_all_filtered(session: Session, model: SourceModel, delivery: Delivery) -> None:
    if delivery.rows_filtered < delivery.rows_read:
        return
    parts = [part for part in session.ledger.deliveries.of(model.source.name) if part.origin_id == delivery.origin_id]
    if all(part.rows_filtered == part.rows_read for part in parts):
        raise HeldError(
            "'where' leaves none of this full delivery's rows, which would mean that every key is gone",
            "Correct the condition or the delivery, or dismiss it.",
        )


def _hold_for_lost_keys(session: Session, model: SourceModel, delivery: Delivery) -> None:
    allowed_share = model.source.thresholds.lost_keys_share
    if allowed_share is None:
        return
    query = render("landing/lost_keys", session.dialect, model.settings, flow=model, delivery_id=delivery.origin_id)
    for hub, keys_before, keys_lost in session.engine.rows(query):
        if keys_lost > allowed_share * keys_before:
            raise HeldError(
                f"This delivery is missing {keys_lost} of the {keys_before} keys of {hub} that the previous snapshot"
                " contained, which is more than 'hold_when' allows",
                "Have it delivered whole. If the keys are really gone, raise the limit for one run.",
            )
