"""What each sensor waits for, as plain data that a worker or the triggerer can ask."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dvflow.errors import DvflowError
from dvflow.operations import Workspace
from dvflow.plan.window import utc

if TYPE_CHECKING:
    from dvflow.session import Session


Question = dict[str, Any]
Answer = dict[str, Any] | None


def ask(session: Session, workspace: Workspace, question: Question) -> Answer:
    """Return the sensor's XCom value, or None while the sensor must go on waiting."""
    askers = {"coverage": _coverage, "stream": _stream, "rejects": _rejects, "drift": _drift}
    return askers[question["probe"]](session, workspace, question)


def _coverage(session: Session, workspace: Workspace, question: Question) -> Answer:
    from dvflow.operations import probes

    up_to = utc(question["up_to"]) if question["up_to"] else None
    coverage = probes.coverage(session, workspace.dedup(question["name"]), up_to)
    return {"as_of": str(coverage.as_of)} if coverage.is_covered else None


def _stream(session: Session, workspace: Workspace, question: Question) -> Answer:
    from dvflow.operations.announcing import has_untold_changes
    from dvflow.operations.waiting import source_waiting

    model = workspace.source_model(question["source"])
    if session.options.rescan and model.source.cursor:  # only the read itself can tell what the cursor has missed
        return {"has_data": True}
    units = [unit for unit in workspace.units if unit.source in (model.source.name, f"dedup_{model.source.dedup}")]
    if question["unit"] is not None:
        units = [unit for unit in units if unit.id == question["unit"]]
    if source_waiting(session, model, units).has_work:
        return {"has_data": True}
    # A task that is skipped gives no asset an event, so a change such as an erasure would wait for the next row.
    gated = [unit for unit in units if unit.id in question.get("gated", ())]
    return {"has_data": False} if gated and has_untold_changes(session, gated) else None


def _rejects(session: Session, workspace: Workspace, question: Question) -> Answer:
    from dvflow.operations import probes

    mart = probes.error_mart(session, workspace.source_model(question["source"]))
    waits_for_rejects = question["until"] == "rejects"
    if bool(mart.open_rejects) != waits_for_rejects:
        return None
    return {"open_rejects": mart.open_rejects, "record_ids": list(mart.record_ids)}


def _drift(session: Session, workspace: Workspace, question: Question) -> Answer:
    from dvflow.operations import probes

    model = workspace.source_model(question["source"])
    drift = probes.schema_drift(session, model)
    if not drift.breaking:
        return {"new_columns": list(drift.new_columns), "held": list(drift.held)}
    if question["is_gate"] and probes.has_other_work(session, model):
        # What has landed may still load, and the landing task records the hold.
        return {"new_columns": [], "held": [str(model.source.table)]}
    if question["on_breaking"] == "fail":
        probes.note_breaking_change(session, model, drift.breaking)
        raise DvflowError(f"Source '{model.source.name}' cannot load. {drift.breaking}")
    return None
