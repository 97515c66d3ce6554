"""The verdicts on keys that were extracted from documents, and that no hub knew."""

from __future__ import annotations

from collections.abc import Sequence

from dvflow.landing.rejects import refuse_unknown
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.session import Session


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
