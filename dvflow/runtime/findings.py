"""What is worth an alert, worked out from the ledger each time, so that an undelivered alert is never lost."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dvflow.model import names
from dvflow.model.alerting import AlertKind
from dvflow.model.vault import SourceModel
from dvflow.runtime import review
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.drift import source_drift
from dvflow.runtime.session import Session
from dvflow.runtime.status import stale_streams

IDS_SHOWN = 50


@dataclass(frozen=True)
class Notice:
    """`key` tells a finding from others of its kind. One that `stays` open is worth a reminder."""

    key: str
    text: str
    stays: bool = True
    record_ids: tuple[str, ...] = ()


def notices(session: Session, model: SourceModel, kind: AlertKind) -> list[Notice]:
    return list(_FINDERS[kind](session, model))


def _rejects(session: Session, model: SourceModel) -> Iterator[Notice]:
    found = session.engine.rows(
        "SELECT * FROM (SELECT dv_delivery_id, dv_path, dv_reject_id, dv_row_number, error_code,"
        " COUNT(*) OVER (PARTITION BY dv_delivery_id) AS dv_count,"
        " ROW_NUMBER() OVER (PARTITION BY dv_delivery_id ORDER BY dv_row_number) AS dv_rank"
        f" FROM {session.dialect.relation(names.open_rejects(model))}) ranked"
        f" WHERE dv_rank <= {IDS_SHOWN} ORDER BY dv_delivery_id, dv_rank"
    )
    for delivery_id in dict.fromkeys(row[0] for row in found):
        rows = [row for row in found if row[0] == delivery_id]
        listed = ", ".join(f"{id} (row {number}, {code})" for _, _, id, number, code, _, _ in rows)
        text = f"{rows[0][5]} open in {rows[0][1]}: {listed}{', …' if rows[0][5] > len(rows) else ''}"
        yield Notice(str(delivery_id), text, record_ids=tuple(row[2] for row in rows))


def _held(session: Session, model: SourceModel) -> Iterator[Notice]:
    arrivals = Arrivals(session, model.source.name)
    for held in arrivals.held:
        # A path that has loaded since it was last held is held anew.
        since = settled.arrival_id if (settled := arrivals.settled.get(held.path)) else 0
        key = hashlib.sha256(f"{held.path} {since} {held.digest or held.reason}".encode()).hexdigest()[:32]
        # The cause may quote a header, and a file that lacks one starts with a row of values.
        yield Notice(key, f"{held.path} is held. `dvflow status` gives the cause and the remedy.")


def _drift(session: Session, model: SourceModel) -> Iterator[Notice]:
    for change in source_drift(session, model).changes:
        key = f"{change.delivery_id} {change.change} {change.column} {change.detail}"
        yield Notice(key, f"The column {change}", stays=False)


def _overdue(session: Session, model: SourceModel) -> Iterator[Notice]:
    if (patience := model.source.expect_every) is None:
        return
    last = session.ledger.value(
        "SELECT COALESCE(MAX(landed_at), (SELECT MIN(deployed_at) FROM {deployments} WHERE source = {source}))"
        " FROM {deliveries} WHERE source = {source} AND kind IN ('file', 'table')",
        source=model.source.name,
    )
    if last and session.engine.now() - last > patience:
        yield Notice(
            last.isoformat(), f"Nothing has landed since {last:%Y-%m-%d %H:%M} UTC, and one is due every {patience}"
        )


def _stale(session: Session, model: SourceModel) -> Iterator[Notice]:
    return (Notice(text, text) for text in stale_streams(session, model).values())


def _false_positives(session: Session, model: SourceModel) -> Iterator[Notice]:
    limit = model.source.review.alert_above if model.source.review else None
    counts = review.verdict_counts(session, model) if limit is not None else {}
    rate = review.false_positive_rate(counts)
    if limit is not None and rate is not None and rate > limit:
        text = f"{rate:.0%} of the reviewed keys were wrong, above the limit of {limit:.0%}. Consider retraining."
        yield Notice(f"above {limit}", text)


_FINDERS: dict[AlertKind, Callable[[Session, SourceModel], Iterator[Notice]]] = {
    "rejects": _rejects,
    "held": _held,
    "drift": _drift,
    "overdue": _overdue,
    "stale_stream": _stale,
    "false_positives": _false_positives,
}
