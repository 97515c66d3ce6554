"""Lists, dismisses and resubmits trapped rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from dvflow.errors import HeldError, UsageError
from dvflow.model import names
from dvflow.model.columns import INTEGER, TIMESTAMP
from dvflow.model.vault import SourceModel
from dvflow.render.landing import RAW, Label, PendingRows, placing_columns, raw_columns
from dvflow.render.protection import WITHHELD
from dvflow.render.rules import RowRule, repeat_rules
from dvflow.render.tables import nullable
from dvflow.render.templates import render
from dvflow.runtime import evidence
from dvflow.runtime.completions import settle_completions
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.landing import count_landed, land, under_landing_lock
from dvflow.runtime.masking import refuse_masked_role
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.replay import replay_amended
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session, new_load_id

CORRECTED = "dv_corrected"
_PAGE_ROWS = 50_000
_CARRIED = nullable(dv_origin=INTEGER, dv_original_time=TIMESTAMP)


@dataclass(frozen=True)
class Reject:
    """`values` are the source's columns, as they were delivered."""

    id: str
    code: str
    reason: str
    applied_timestamp: datetime | None
    path: str | None
    row_number: int
    surplus: str | None
    values: dict[str, str | None]


def open_rejects(session: Session, model: SourceModel, *, with_pii: bool = False) -> Iterator[Reject]:
    """In the order of landing, a page at a time."""
    personal = set() if with_pii else {column.name for column in model.source.columns if column.pii}
    dialect, columns = session.dialect, [column.name for column in model.source.columns]
    delivery, row = 0, 0
    while True:
        page = session.engine.rows(
            "SELECT dv_delivery_id, dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_path, dv_row_number,"
            f" dv_surplus, {', '.join(map(dialect.quote, columns))} FROM {dialect.relation(names.open_rejects(model))}"
            f" WHERE dv_delivery_id > {delivery} OR (dv_delivery_id = {delivery} AND dv_row_number > {row})"
            f" ORDER BY dv_delivery_id, dv_row_number LIMIT {_PAGE_ROWS}"
        )
        for found in page:
            delivery, id, code, reason, applied, path, row, surplus, *values = found
            # In a row with too many values, a personal one may have slid into any column.
            hidden = columns if surplus and personal else personal
            shown = {
                name: value and (WITHHELD if name in hidden else value)
                for name, value in zip(columns, values, strict=True)
            }
            yield Reject(id, code, reason, applied, path, row, surplus and (WITHHELD if personal else surplus), shown)
        if len(page) < _PAGE_ROWS:
            return


def count_open(session: Session, model: SourceModel) -> int:
    return int(session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(names.open_rejects(model))}"))


def dismiss_rejects(session: Session, model: SourceModel, ids: Sequence[str] | None, reason: str) -> int:
    """None dismisses all that are open. Their deliveries then count as if they had never held those rows."""
    ensure_deployed(session, model)
    source, load_id = model.source.name, new_load_id()
    view = session.dialect.relation(names.open_rejects(model))
    chosen = session.ledger.sql("dv_reject_id IN ({ids})", ids=ids) if ids is not None else "TRUE"

    def commit() -> int:
        ledger = session.ledger
        with landing_transaction(session, model):
            if not ledger.deliveries(source, load_id=load_id):
                still_open = session.engine.rows(f"SELECT dv_reject_id, dv_origin_id FROM {view} WHERE {chosen}")
                refuse_unknown(source, set(ids or ()) - {id for id, _ in still_open})
                for origin in sorted({origin for _, origin in still_open}):
                    span = _span(session, model, origin)
                    event = ledger.add_event(source, "dismissal", load_id, origin_id=origin, span=span, reason=reason)
                    _settle(session, model, event, f"dv_origin_id = {origin} AND {chosen}")
            events = [event.delivery_id for event in ledger.deliveries(source, load_id=load_id)]
            query = "SELECT COUNT(*) FROM {settlements} WHERE source = {source} AND delivery_id IN ({events})"
            return int(ledger.value(query, source=source, events=events))

    return session.retrying(commit)


def resubmit(session: Session, model: SourceModel, path: Path) -> UnitResult:
    """Lands the corrected rows of an exported file, all or none. One that fails a check again is a new reject."""
    from dvflow.intake.exports import read_export

    ensure_deployed(session, model)
    result, load_id = UnitResult(f"land_{model.source.name}", "landing", str(names.landing(model))), new_load_id()

    def attempt() -> None:
        with read_export(path, model.source, session.vault.token_store) as (columns, query):
            session.engine.upload(CORRECTED, columns, query)
        resubmit_uploaded(session, model, Label("resubmission", path.name), load_id, result)

    try:
        session.retrying(attempt)
    except HeldError as error:
        raise UsageError(f"{path} cannot be resubmitted. {error.cause}", error.remedy) from None
    count_landed(session, model, load_id, result)
    return result


def resubmit_uploaded(session: Session, model: SourceModel, label: Label, load_id: str, result: UnitResult) -> None:
    """The session's `CORRECTED` table holds the rows: the source's columns as text, and `dv_reject_id`."""
    engine, dialect, source = session.engine, session.dialect, model.source
    refuse_masked_role(session)
    engine.create_temporary(RAW, (*raw_columns(source, frozenset()), *_CARRIED))
    corrected, raw = dialect.temporary(CORRECTED), dialect.temporary(RAW)

    def commit() -> None:
        if session.ledger.deliveries(source.name, load_id=load_id):
            return
        _check_ids(session, model, result)
        engine.execute(
            render(
                "landing/resubmit", dialect, model.settings, flow=model, corrected=corrected, raw=raw, withheld=WITHHELD
            )
        )
        for (origin,) in engine.rows(f"SELECT DISTINCT dv_origin FROM {raw} ORDER BY dv_origin"):
            delivery = land(
                session,
                replace(_intake(session, model, origin), is_reviewed=label.kind == "confirmation"),
                label,
                load_id,
            )
            assert delivery is not None
            _warn_of_other_times(session, model, delivery.delivery_id, result)
            _widen(session, model, delivery.delivery_id, origin)
            answered = f"dv_reject_id IN (SELECT dv_reject_id FROM {corrected})"
            _settle(session, model, delivery.delivery_id, f"dv_origin_id = {origin} AND {answered}")
        settle_completions(session, model, load_id)

    under_landing_lock(session, model, commit)
    replay_amended(session, model)


def _intake(session: Session, model: SourceModel, origin: int) -> PendingRows:
    accepted = render("landing/accepted", session.dialect, model.settings, flow=model, origin_id=origin)
    further = list(repeat_rules(session.dialect, model, accepted))
    if model.source.is_full:
        # A resubmitted row is no snapshot of its own.
        own = " AND delivery_id = {origin}" if model.source.replaces_snapshots else ""
        query = f"SELECT applied_timestamp FROM {{snapshots}} WHERE source = {{source}}{own}"
        snapshots = session.ledger.sql(query, source=model.source.name, origin=origin)
        condition = f"dv_original_time IS NULL AND dv_applied_timestamp NOT IN ({snapshots})"
        further.append(
            RowRule("E_NO_SNAPSHOT", "The row's delivery has no snapshot at its applied timestamp", condition)
        )
    return PendingRows(
        session.dialect,
        model,
        condition=f"dv_origin = {origin}",
        fixed_applied="dv_original_time",
        carried=("dv_original_time",),
        amends=origin,
        further_rules=tuple(further),
        movable=frozenset(column.name for column in placing_columns(model)),
    )


def _check_ids(session: Session, model: SourceModel, result: UnitResult) -> None:
    dialect = session.dialect
    odd = session.engine.rows(
        f"SELECT c.dv_reject_id, COUNT(*), MAX(h.dv_outcome) FROM {dialect.temporary(CORRECTED)} c"
        f" LEFT JOIN {dialect.relation(names.reject_history(model))} h ON h.dv_reject_id = c.dv_reject_id"
        " GROUP BY c.dv_reject_id HAVING COUNT(*) > 1 OR COALESCE(MAX(h.dv_outcome), '') <> 'open'"
    )
    if any(id is None for id, _, _ in odd):
        raise UsageError(
            "A row has no dv_reject_id", "Only exported rows can be resubmitted: deliver new ones as usual."
        )
    if repeated := sorted(id for id, copies, _ in odd if copies > 1):
        raise UsageError(f"The reject {repeated[0]} is in the file more than once", "Keep one row for each.")
    refuse_unknown(model.source.name, {id for id, _, outcome in odd if outcome is None})
    if odd:
        result.warnings = [f"{len(odd)} of the rows are already settled, and were left out (such as {odd[0][0]})"]


def _warn_of_other_times(session: Session, model: SourceModel, delivery_id: int, result: UnitResult) -> None:
    if (column := model.source.applied_column) and session.engine.value(
        f"SELECT COUNT(*) FROM {session.dialect.relation(names.landing(model))}"
        f" WHERE dv_delivery_id = {delivery_id} AND dv_applied_timestamp <> {PendingRows(session.dialect, model).applied}"
    ):
        warning = f"A row whose {column.name} was changed keeps its applied timestamp. To move it, deliver it again"
        result.warnings += [warning] * (warning not in result.warnings)


def refuse_unknown(source: str, ids: set[str]) -> None:
    if ids:
        raise UsageError(
            f"Source '{source}' has no open reject {', '.join(sorted(ids)[:5])}",
            f"`dvflow rejects --source {source}` lists those that it has.",
        )


def _span(session: Session, model: SourceModel, origin: int) -> tuple[datetime | None, datetime | None]:
    """All the time that a reject may have had a say in: one without a timestamp speaks for its whole delivery."""
    query = "SELECT MIN(applied_from), MAX(applied_to) FROM {deliveries} WHERE source = {source} AND origin_id = {id}"
    ((start, end),) = session.ledger.rows(query, source=model.source.name, id=origin)
    if start and (until := evidence.closed_until(model, session.ledger.gap(model.source.name))) and start <= until:
        return (until + timedelta(microseconds=1), end) if end > until else (None, None)
    return start, end


def _widen(session: Session, model: SourceModel, delivery_id: int, origin: int) -> None:
    start, end = _span(session, model, origin)
    session.ledger.execute(
        "UPDATE {deliveries} SET applied_from = {start}, applied_to = {end} WHERE source = {source} AND delivery_id = {id}",
        start=start,
        end=end,
        source=model.source.name,
        id=delivery_id,
    )


def _settle(session: Session, model: SourceModel, delivery_id: int, condition: str) -> None:
    ledger = session.ledger
    session.engine.execute(
        ledger.sql(
            "INSERT INTO {settlements} (source, reject_id, delivery_id) SELECT {source}", source=model.source.name
        )
        + f", dv_reject_id, {delivery_id} FROM {session.dialect.relation(names.open_rejects(model))} WHERE {condition}"
    )
