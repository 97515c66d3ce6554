"""Takes a delivery back, or goes on after a source's table has lost rows."""

from __future__ import annotations

from dvflow.errors import UsageError
from dvflow.landing import retraction
from dvflow.landing.readers import reader_for
from dvflow.landing.readers.tables import TableReader
from dvflow.ledger.deliveries import Delivery
from dvflow.operations.workspace import Database, Workspace
from dvflow.plan.derive import landing_unit
from dvflow.runner.outcomes import record_success
from dvflow.runner.run import run_units
from dvflow.session import RunResult, UnitResult


def retract(
    workspace: Workspace, db: Database, source: str, id_or_path: int | str, reason: str
) -> tuple[Delivery, RunResult]:
    """Returns the delivery, and the result of the loads that follow from its retraction."""
    if not reason.strip():
        raise UsageError("The reason for a retraction is blank", "Say why, for the ledger.")
    model = workspace.source_model(source)
    with workspace.amending(db, model) as session:
        delivery = retraction.retract(session, model, id_or_path, reason)
        return delivery, run_units(session, workspace.plan(select=f"source:{source}+", exclude="kind:landing"))


def recover(workspace: Workspace, db: Database, source: str) -> RunResult:
    model = workspace.source_model(source)
    if not model.source.is_kappa:
        raise UsageError(f"Source '{source}' has no stream", "Only a source with 'mode: kappa' needs this.")
    result = UnitResult.of(landing_unit(model))
    with workspace.amending(db, model) as session:
        reader = reader_for(session, model)
        assert isinstance(reader, TableReader)
        reader.land(result, "recover")
        record_success(session, landing_unit(model), result)
        return RunResult(session.options.run_id, (result,))
