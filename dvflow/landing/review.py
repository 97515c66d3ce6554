"""The verdicts on keys that were extracted from documents, and that no hub knew."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dvflow.landing.rejects import refuse_unknown
from dvflow.model import names
from dvflow.model.columns import TEXT, Column
from dvflow.model.vault import SourceModel
from dvflow.session import Session

VERDICT_COLUMNS = (Column("dv_reject_id", TEXT), Column("dv_verdict", TEXT), Column("dv_verdict_reason", TEXT))


class ReviewRow(NamedTuple):
    """A row that was sent for review. Its verdict is "open" until someone gives one."""

    reject_id: str
    verdict: str
    reason: str | None
    values: Sequence[object]  # one for each of the `shown_columns`


def shown_columns(model: SourceModel) -> list[Column]:
    """The source's columns that a reviewer sees: all but the personal ones."""
    return [column for column in model.source.columns if not column.pii]


def review_rows(session: Session, model: SourceModel) -> list[ReviewRow]:
    """Every row of the source that was sent for review, with or without a verdict, in the order of their ids."""
    view = session.dialect.relation(names.exceptions(model))
    columns = ", ".join(session.dialect.quote(column.name) for column in (*VERDICT_COLUMNS, *shown_columns(model)))
    rows = session.engine.rows(f"SELECT {columns} FROM {view} ORDER BY 1")
    return [ReviewRow(reject_id, verdict, reason, values) for reject_id, verdict, reason, *values in rows]


def verdict_counts(session: Session, model: SourceModel) -> dict[str, int]:
    view = session.dialect.relation(names.exceptions(model))
    return dict(session.engine.rows(f"SELECT dv_verdict, COUNT(*) FROM {view} GROUP BY dv_verdict"))


def false_positive_rate(counts: dict[str, int]) -> float | None:
    """The share of the reviewed rows whose key was wrong. None before the first verdict."""
    wrong = counts.get("discarded", 0) + counts.get("corrected", 0)
    reviewed = wrong + counts.get("confirmed", 0)
    return wrong / reviewed if reviewed else None


def require_open(session: Session, model: SourceModel, ids: Sequence[str]) -> None:
    """Raises unless all those rejects wait for a verdict."""
    view = session.dialect.relation(names.exceptions(model))
    waiting = session.engine.rows(f"SELECT dv_reject_id FROM {view} WHERE dv_verdict = 'open'")
    refuse_unknown(model.source.name, set(ids) - {reject_id for (reject_id,) in waiting})
