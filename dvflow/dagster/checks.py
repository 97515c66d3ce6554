"""Asset checks: each is one of the runtime's probes."""

from __future__ import annotations

from datetime import datetime
from typing import Any

import dagster as dg

from dvflow.dagster.specs import Table
from dvflow.landing.notices import notices
from dvflow.operations import probes
from dvflow.operations.check import check
from dvflow.plan.units import DedupUnit, SourceUnit
from dvflow.session import Session


def evaluate(session: Session, table: Table, spec: dg.AssetCheckSpec, began: datetime | None) -> dg.AssetCheckResult:
    problem, metadata = session.retrying(lambda: _probe(session, table, spec.name, began))
    is_error = spec.blocking or spec.name in ("held_deliveries", "coverage", "reconciliation")
    severity = dg.AssetCheckSeverity.ERROR if is_error else dg.AssetCheckSeverity.WARN
    return dg.AssetCheckResult(
        passed=not problem, asset_key=spec.asset_key, check_name=spec.name, severity=severity, metadata=metadata
    )


def _probe(session: Session, table: Table, name: str, began: datetime | None) -> tuple[bool, dict[str, Any]]:
    """Whether it fails, and what to show. Lists go as JSON, in which users' text stays text."""
    unit = table.units[0]
    if isinstance(unit, DedupUnit):
        coverage = probes.coverage(session, unit.entry, began)
        return not coverage.is_covered, {"coverage": str(coverage)}
    assert isinstance(unit, SourceUnit)
    if name == "open_rejects":
        mart = probes.error_mart(session, unit.model)
        return bool(mart.open_rejects), {"open_rejects": mart.open_rejects, "record_ids": list(mart.record_ids)}
    if not probes.is_deployed(session, unit.model):
        found = ["Not deployed yet"]
    elif name == "reconciliation":
        models = [one.model for one in table.units if isinstance(one, SourceUnit)]
        found = [str(finding) for finding in check(session, models, unit.target)]
    elif name == "freshness":
        found = [notice.text for notice in notices(session, unit.model, "overdue")]
    else:
        drift = probes.landed_drift(session, unit.model)
        found = list(drift.held) if name == "held_deliveries" else [*drift.new_columns, *filter(None, [drift.breaking])]
    return bool(found), {"found": found}
