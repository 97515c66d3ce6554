"""Verdicts on keys that were extracted from documents, and that no hub knew."""

from __future__ import annotations

from collections.abc import Sequence

from dvflow.errors import HeldError, UsageError
from dvflow.model import names
from dvflow.model.columns import INTEGER, TEXT, Column
from dvflow.model.vault import SourceModel
from dvflow.render.landing import Label
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.landing import count_landed
from dvflow.runtime.rejects import CORRECTED, refuse_unknown, resubmit_uploaded
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session, new_load_id


def verdict_counts(session: Session, model: SourceModel) -> dict[str, int]:
    view = session.dialect.relation(names.exceptions(model))
    return dict(session.engine.rows(f"SELECT dv_verdict, COUNT(*) FROM {view} GROUP BY dv_verdict"))


def false_positive_rate(counts: dict[str, int]) -> float | None:
    """The share of the reviewed rows whose key was wrong. None before the first verdict."""
    wrong = counts.get("discarded", 0) + counts.get("corrected", 0)
    return wrong / judged if (judged := wrong + counts.get("confirmed", 0)) else None


def require_open(session: Session, model: SourceModel, ids: Sequence[str]) -> None:
    view = session.dialect.relation(names.exceptions(model))
    waiting = session.engine.rows(f"SELECT dv_reject_id FROM {view} WHERE dv_verdict = 'open'")
    refuse_unknown(model.source.name, set(ids) - {id for (id,) in waiting})


def confirm(session: Session, model: SourceModel, ids: Sequence[str]) -> UnitResult:
    """The rows land as they were delivered, at their own time."""
    ensure_deployed(session, model)
    require_open(session, model, ids)
    result, load_id = UnitResult("", "", ""), new_load_id()
    texts = ["dv_reject_id", "dv_surplus", *(column.name for column in model.source.columns)]

    def attempt() -> None:
        engine, dialect = session.engine, session.dialect
        engine.create_temporary(CORRECTED, [*(Column(name, TEXT) for name in texts), Column("dv_row_number", INTEGER)])
        with engine.transaction():
            engine.execute(
                f"INSERT INTO {dialect.temporary(CORRECTED)} SELECT {', '.join(map(dialect.quote, texts))},"
                f" {dialect.row_counter} FROM {dialect.relation(names.open_rejects(model))}"
                f" WHERE dv_reject_id IN ({', '.join(map(dialect.literal, ids))})"
            )
        resubmit_uploaded(session, model, Label("confirmation", "review"), load_id, result)

    try:
        session.retrying(attempt)
    except HeldError as error:
        raise UsageError(f"These rows cannot be confirmed. {error.cause}", "Discard them.") from None
    count_landed(session, model, load_id, result)
    return result
