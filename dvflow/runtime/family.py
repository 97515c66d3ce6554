"""The statements of a persistent_staging unit, which is a loader like any other: claim, rows, ledger entry."""

from __future__ import annotations

import re

from dvflow.errors import UsageError
from dvflow.plan.units import PersistentStagingUnit
from dvflow.render.family import WORK_TABLES, Projection, work_columns
from dvflow.render.loads import Stamp
from dvflow.runtime.session import Session


def prepare(session: Session, unit: PersistentStagingUnit) -> None:
    """Before the transaction, since it is DDL."""
    for name in WORK_TABLES:
        session.engine.create_temporary(name, work_columns(unit.model))


def statements(session: Session, unit: PersistentStagingUnit, stamp: Stamp, *, is_late: bool) -> list[str]:
    """The last one writes to persistent staging."""
    projection = Projection(
        session.dialect, unit.model, session.vault.name, stamp.load_timestamp, stamp.run_id, unit.id, is_late
    )
    parts = [part.strip() for part in re.split(r"(?m)^;$", projection.render("family/load.sql")) if part.strip()]
    if not parts:
        raise UsageError("The override of family/load.sql has no statement", "Remove it, or extend dvflow's own.")
    return parts
