"""Lists and dismisses trapped rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from dvflow.errors import UsageError
from dvflow.ledger.deliveries import Span
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.reject import Reject
from dvflow.model.vault import SourceModel
from dvflow.session import Session, new_load_id
from dvflow.sqlgen.protection import WITHHELD

_PAGE_ROWS = 50_000


def open_rejects(session: Session, model: SourceModel, *, with_pii: bool = False) -> Iterator[Reject]:
    """The rejects that are not settled yet, in the order of landing. They are fetched a page at a time."""
    dialect, columns = session.dialect, [column.name for column in model.source.columns]
    personal = [] if with_pii else [column.name for column in model.source.columns if column.pii]
    if with_pii:
        session.refuse_masked_role()  # a masked value would come back as a correction
    last_delivery, last_row = 0, 0
    while True:
        page = session.engine.rows(
            "SELECT dv_delivery_id, dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_path,"
            f" dv_row_number, dv_surplus, {', '.join(map(dialect.quote, columns))}"
            f" FROM {dialect.relation(names.open_rejects(model))}"
            f" WHERE dv_delivery_id > {last_delivery}"
            f" OR (dv_delivery_id = {last_delivery} AND dv_row_number > {last_row})"
            f" ORDER BY dv_delivery_id, dv_row_number LIMIT {_PAGE_ROWS}"
        )
        for row in page:
            last_delivery, reject_id, code, reason, applied, path, last_row, surplus, *values = row
            delivered = dict(zip(columns, values, strict=True))
            reject = Reject(reject_id, code, reason, applied, path, last_row, surplus, delivered)
            yield _withholding(reject, personal) if personal else reject
        if len(page) < _PAGE_ROWS:
            return


def count_open(session: Session, model: SourceModel) -> int:
    return session.engine.count_rows(names.open_rejects(model))


def dismiss_rejects(session: Session, model: SourceModel, ids: Sequence[str] | None, reason: str) -> int:
    """Dismisses those rejects, or with None all that are open, and returns their number.

    Their deliveries then count as if they had never held those rows.
    """
    source, load_id, view = model.source.name, new_load_id(), names.open_rejects(model)
    is_chosen = "TRUE"
    if ids is not None:
        is_chosen = f"dv_reject_id IN ({', '.join(map(session.dialect.literal, ids)) or 'NULL'})"

    def dismiss() -> None:
        chosen = session.engine.rows(
            f"SELECT dv_reject_id, dv_origin_id FROM {session.dialect.relation(view)} WHERE {is_chosen}"
        )
        refuse_unknown(source, set(ids or ()) - {reject_id for reject_id, _ in chosen})
        for origin_id in sorted({origin_id for _, origin_id in chosen}):
            span = affected_span(session, model, origin_id)
            event_id = session.ledger.deliveries.add_event(
                source, "dismissal", load_id, origin_id=origin_id, span=span, reason=reason
            )
            session.ledger.settlements.add(source, event_id, view, f"dv_origin_id = {origin_id} AND {is_chosen}")

    def commit() -> int:
        with landing_transaction(session, model):
            if not session.ledger.deliveries.of(source, load_id=load_id):  # else an earlier try has committed
                dismiss()
            events = session.ledger.deliveries.of(source, load_id=load_id)
            return session.ledger.settlements.count(source, [event.delivery_id for event in events])

    return session.retrying(commit)


def refuse_unknown(source: str, unknown_ids: set[str]) -> None:
    if unknown_ids:
        raise UsageError(
            f"Source '{source}' has no open reject {', '.join(sorted(unknown_ids)[:5])}",
            f"`dvflow rejects --source {source}` lists those that it has.",
        )


def affected_span(session: Session, model: SourceModel, origin_id: int) -> Span:
    """The time that settling a reject of that delivery can change.

    It is the whole delivery's, since a reject without a timestamp speaks for all of it, but for what a gap has closed.
    """
    start, end = session.ledger.deliveries.span(model.source.name, origin_id)
    if start is None or end is None:
        return start, end
    closed_until = landing_history.closed_until(model, session.ledger.gaps.of(model.source.name))
    if closed_until is None or closed_until < start:
        return start, end
    return (closed_until + timedelta(microseconds=1), end) if end > closed_until else (None, None)


def _withholding(reject: Reject, personal: list[str]) -> Reject:
    # In a row with too many values, a personal one may have slid into any column.
    hidden = reject.values if reject.surplus else personal
    values = {name: WITHHELD if value and name in hidden else value for name, value in reject.values.items()}
    return replace(reject, values=values, surplus=reject.surplus and WITHHELD)
