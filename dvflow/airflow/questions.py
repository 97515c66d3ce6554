"""What each sensor waits for, as plain data that a worker or the triggerer can ask."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dvflow.errors import DvflowError
from dvflow.plan.window import utc
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session


def ask(session: Session, project: Project, question: dict[str, Any]) -> dict[str, Any] | None:
    """None while the sensor must go on waiting. Otherwise its XCom value."""
    from dvflow.operations import probes
    from dvflow.operations.waiting import source_waiting

    if question["probe"] == "coverage":
        up_to = utc(question["up_to"]) if question["up_to"] else None
        found = probes.coverage(session, workspace_of(project).dedup(question["name"]), up_to)
        return {"as_of": str(found.as_of)} if found.is_covered else None
    model = workspace_of(project).source_model(question["source"])
    if question["probe"] == "stream":
        own = [unit for unit in project.units if unit.source in (model.source.name, f"dedup_{model.source.dedup}")]
        units = [unit for unit in own if question["unit"] in (None, unit.id)]
        return {"has_data": True} if source_waiting(session, model, units).has_work else None
    if question["probe"] == "rejects":
        mart = probes.error_mart(session, model)
        is_met = bool(mart.open_rejects) == (question["until"] == "rejects")
        return {"open_rejects": mart.open_rejects, "record_ids": list(mart.record_ids)} if is_met else None
    drift = probes.schema_drift(session, model)
    if drift.breaking and question["is_gate"] and probes.has_other_work(session, model):
        return {"new_columns": [], "held": [str(model.source.table)]}  # the landing task records the hold
    if drift.breaking and question["on_breaking"] == "fail":
        probes.note_breaking_change(session, model, drift.breaking)
        raise DvflowError(f"Source '{model.source.name}' cannot load. {drift.breaking}")
    return None if drift.breaking else {"new_columns": list(drift.new_columns), "held": list(drift.held)}
