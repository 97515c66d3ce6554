"""Keeps the ledger's word on which snapshots of an appended table are complete."""

from __future__ import annotations

from dvflow.model.vault import SourceModel
from dvflow.render.templates import render
from dvflow.runtime.session import Session


def settle_completions(session: Session, model: SourceModel, load_id: str) -> None:
    """Under the landing lock: records each snapshot that has become complete, or is so no longer."""
    if not (model.source.complete_when or _had_condition(session, model)):
        return
    ledger, source = session.ledger, model.source.name
    for applied, is_complete in session.engine.rows(
        render("landing/completions", session.dialect, model.settings, flow=model)
    ):
        event = ledger.add_event(source, "completion", load_id, span=(applied, applied))
        row = {"source": source, "delivery_id": event, "applied_timestamp": applied, "is_complete": bool(is_complete)}
        ledger.insert("snapshots", row)


def _had_condition(session: Session, model: SourceModel) -> bool:
    """Its snapshots then belong to no delivery, so they neither come nor go with one."""
    if not (model.source.is_full and model.source.is_appended):
        return False
    query = (
        "SELECT COUNT(*) FROM {deliveries} WHERE source = {source} AND (kind = 'completion' OR (kind = 'table'"
        " AND applied_from IS NOT NULL AND delivery_id NOT IN (SELECT delivery_id FROM {snapshots} WHERE source = {source})))"
    )
    return bool(session.ledger.value(query, source=model.source.name))
