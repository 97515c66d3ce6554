"""What is worth an alert. It is worked out afresh each time, so that an alert which was not delivered is never lost."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from dvflow.engines.connection import Row
from dvflow.engines.snowflake import streams
from dvflow.landing import review
from dvflow.landing.drift import ColumnChange, changes_between, source_drift
from dvflow.model import names
from dvflow.model.alerting import AlertKind
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import active_loaders
from dvflow.session import Session

IDS_SHOWN = 50
_IDS_IN_TEXT = 3
_LONGEST_PATH = 50
_LONGEST_NAME = 40
_LONGEST_LIST = 70
_STALE_WARNING = timedelta(days=3)
_VIEWS_PER_QUERY = 500  # DuckDB nests a union, and allows a depth of 1,000


class NextStep(NamedTuple):
    """The dvflow command that helps, and the words that lead up to it."""

    purpose: str
    command: str


_RECOVER = NextStep("Restore any lost rows that you can. Then, to go on", "recover")


@dataclass(frozen=True)
class Notice:
    """One finding.

    Attributes:
        key: Tells it from others of its kind. The ledger stores it, so it holds codes and names, and no wording.
        text: The finding in words.
        stays_open: Whether it lasts until someone acts, and so is worth a reminder.
        record_ids: The ids of the first rejects that it is about.
        count: How many findings it stands for, such as the open rejects of one delivery.
        summary: What an alert shows in place of `text`, where that has advice of its own.
        next_step: What helps, if that is not the same for all notices of its kind.
    """

    key: str
    text: str
    stays_open: bool = True
    record_ids: tuple[str, ...] = ()
    count: int = 1
    summary: str = ""
    next_step: NextStep | None = None


def shortened(text: str, longest: int) -> str:
    """The text on one line. If it is too long it loses its middle, since a path's end says the most."""
    line = "".join(character if character.isprintable() else " " for character in text)
    if len(line) <= longest:
        return line
    head = longest // 3
    return f"{line[:head]}…{line[head + 1 - longest :]}"


class _OpenReject(NamedTuple):
    delivery_id: int
    path: str
    reject_id: str
    code: str
    open_in_delivery: int


def notices(session: Session, model: SourceModel, kind: AlertKind) -> list[Notice]:
    return list(_FINDERS[kind](session, model))


def notices_of_many(
    session: Session, models: Sequence[SourceModel], now: datetime
) -> dict[str, dict[AlertKind, list[Notice]]]:
    """By source, its notices, in a few statements for all. It leaves out a source that only `notices` can speak for.

    The sources are of files or pushed data, and have no hold. The notices serve only to tell whether any is due.
    """
    overview, sources = session.ledger.overview, [model.source.name for model in models]
    totals, headers = overview.totals(sources), overview.header_changes(sources)
    deployed_at = overview.first_deployed(sources)
    found: dict[str, dict[AlertKind, list[Notice]]] = {}
    trapping = []
    for model in models:
        source, total = model.source, totals[model.source.name]
        has_review_limit = source.review and source.review.alert_above is not None
        if not (has_review_limit or total.has_trapped_most):
            found[source.name] = {
                "rejects": [],
                "drift": [_of_change(change) for change in changes_between(model, headers[source.name])],
                "overdue": list(_of_silence(model, total.last_landed_at or deployed_at[source.name], now)),
            }
            if total.has_trapped or source.revisits_rows:
                trapping.append(model)
    for name, delivery_id in _deliveries_with_open_rejects(session, trapping):
        found[name]["rejects"].append(Notice(str(delivery_id), ""))
    return found


def _deliveries_with_open_rejects(session: Session, models: Sequence[SourceModel]) -> Iterator[Row]:
    dialect = session.dialect
    queries = [
        f"SELECT DISTINCT {dialect.literal(model.source.name)} AS source, dv_delivery_id"
        f" FROM {dialect.relation(names.open_rejects(model))}"
        for model in models
    ]
    for start in range(0, len(queries), _VIEWS_PER_QUERY):
        yield from session.engine.rows(" UNION ALL ".join(queries[start : start + _VIEWS_PER_QUERY]))


def _rejects(session: Session, model: SourceModel) -> Iterator[Notice]:
    rows = session.engine.rows(
        "SELECT dv_delivery_id, dv_path, dv_reject_id, error_code, dv_count"
        " FROM (SELECT dv_delivery_id, dv_path, dv_reject_id, error_code,"
        " COUNT(*) OVER (PARTITION BY dv_delivery_id) AS dv_count,"
        " ROW_NUMBER() OVER (PARTITION BY dv_delivery_id ORDER BY dv_row_number) AS dv_rank"
        f" FROM {session.dialect.relation(names.open_rejects(model))}) ranked"
        f" WHERE dv_rank <= {IDS_SHOWN} ORDER BY dv_delivery_id, dv_rank"
    )
    for delivery_id, group in groupby(map(_OpenReject._make, rows), lambda reject: reject.delivery_id):
        kept = list(group)
        total, path = kept[0].open_in_delivery, shortened(kept[0].path or "", _LONGEST_PATH)
        items = [f"{reject.reject_id} ({shortened(reject.code, _LONGEST_NAME)})" for reject in kept[:_IDS_IN_TEXT]]
        while len(items) > 1 and len(", ".join(items)) > _LONGEST_LIST:
            items.pop()
        if total > len(items):
            items.append("…")
        ids = tuple(reject.reject_id for reject in kept)
        yield Notice(str(delivery_id), f"{total:,} in {path}: {', '.join(items)}", record_ids=ids, count=total)


def _held(session: Session, model: SourceModel) -> Iterator[Notice]:
    arrivals = session.ledger.arrivals(model.source.name)
    for held in arrivals.held:
        # A path that has loaded since it was last held is held anew.
        settled = arrivals.settled.get(held.path)
        identity = f"{held.path} {settled.arrival_id if settled else 0} {held.digest or ''}"
        # The cause is left out. It may quote a header, and a file that lacks one starts with a row of values.
        yield Notice(hashlib.sha256(identity.encode()).hexdigest()[:32], f"{held.path} is held")


def _drift(session: Session, model: SourceModel) -> Iterator[Notice]:
    return map(_of_change, source_drift(session, model).changes)


def _of_change(change: ColumnChange) -> Notice:
    key = json.dumps([change.delivery_id, change.change, change.column])
    short = replace(change, column=shortened(change.column, _LONGEST_NAME), path=shortened(change.path, _LONGEST_PATH))
    return Notice(key, f"The column {short}", stays_open=False)


def _overdue(session: Session, model: SourceModel) -> Iterator[Notice]:
    if model.source.expect_every is not None and (since := session.ledger.deliveries.silent_since(model.source.name)):
        yield from _of_silence(model, since, session.engine.now())


def _of_silence(model: SourceModel, since: datetime, now: datetime) -> Iterator[Notice]:
    interval = model.source.expect_every
    if interval is not None and now - since > interval:
        text = f"Nothing has landed since {since:%Y-%m-%d %H:%M} UTC, and a delivery is due every {interval}"
        yield Notice(since.isoformat(), text)


def _stale_streams(session: Session, model: SourceModel) -> Iterator[Notice]:
    if model.source.is_kappa:
        arrivals, path = session.ledger.arrivals(model.source.name), str(model.source.table)
        last, settled = arrivals.latest.get(path), arrivals.settled.get(path)
        if last and last.status == "stopped":
            key = json.dumps([path, "stopped", settled.arrival_id if settled else 0])
            summary = f"The source has stopped, since rows that it had read are gone from {path}"
            yield Notice(key, f"The source has stopped. {last.reason}", summary=summary, next_step=_RECOVER)
    if not streams.has_capture_stream(session.dialect, model):
        return
    soon = session.engine.now() + _STALE_WARNING
    loader_streams = [names.stream(model, unit.entity) for unit in active_loaders(model) if model.source.is_kappa]
    for stream in (names.capture_stream(model), *loader_streams):
        state = streams.state(session.engine, stream)
        if stream in loader_streams:
            problem = "gone" if state is None else "stale" if state.is_stale else None
        else:
            problem = streams.capture_problem(session.dialect, model, state)
        if problem:
            text = summary = f"The stream {stream} is {problem}"
            step = None if stream in loader_streams else _RECOVER  # a run renews a loader's stream
            if model.source.is_upserted:
                step = NextStep("Nothing is lost, but runs are slower. To make a new stream", "deploy")
                text += f". Nothing is lost, but runs compare {model.source.table} until `dvflow deploy` can make one."
            # Some upserted tables can never have a stream, which is worth no reminder.
            key = json.dumps([str(stream), problem.replace(" ", "_")])
            yield Notice(key, text, stays_open=model.source.is_kappa, summary=summary, next_step=step)
        elif state and state.stale_after and state.stale_after < soon:
            text = f"The stream {stream} goes stale at {state.stale_after:%Y-%m-%d %H:%M} UTC: run before then"
            yield Notice(json.dumps([str(stream), state.stale_after.isoformat(timespec="minutes")]), text)


def _false_positives(session: Session, model: SourceModel) -> Iterator[Notice]:
    limit = model.source.review.alert_above if model.source.review else None
    if limit is None:
        return
    rate = review.false_positive_rate(review.verdict_counts(session, model))
    if rate is not None and rate > limit:
        text = f"{rate:.0%} of the reviewed keys were wrong, above the limit of {limit:.0%}. Consider retraining."
        yield Notice(str(limit), text)


_FINDERS: dict[AlertKind, Callable[[Session, SourceModel], Iterator[Notice]]] = {
    "rejects": _rejects,
    "held": _held,
    "drift": _drift,
    "overdue": _overdue,
    "stale_stream": _stale_streams,
    "false_positives": _false_positives,
}
