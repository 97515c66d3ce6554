"""Asset checks: each asks one of the probes in `dvflow.operations`."""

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
    """Run one check. `began` is when the run began, which a dedup view must cover, or None outside a run."""
    has_failed, metadata = session.retrying(lambda: _probe(session, table, spec.name, began))
    is_error = spec.blocking or spec.name in ("held_deliveries", "coverage", "reconciliation")
    severity = dg.AssetCheckSeverity.ERROR if is_error else dg.AssetCheckSeverity.WARN
    return dg.AssetCheckResult(
        passed=not has_failed, asset_key=spec.asset_key, check_name=spec.name, severity=severity, metadata=metadata
    )


def _probe(session: Session, table: Table, name: str, began: datetime | None) -> tuple[bool, dict[str, Any]]:
    """Return whether the check fails, and its metadata. Dagster shows lists as JSON, so users' text is never markup."""
    unit = table.units[0]
    if isinstance(unit, DedupUnit):
        coverage = probes.coverage(session, unit.entry, began)
        return not coverage.is_covered, {"coverage": str(coverage)}
    assert isinstance(unit, SourceUnit)
    if name == "open_rejects":
        mart = probes.error_mart(session, unit.model)
        return bool(mart.open_rejects), {"open_rejects": mart.open_rejects, "record_ids": list(mart.record_ids)}
    findings = _findings(session, table, unit, name)
    return bool(findings), {"found": findings}


def _findings(session: Session, table: Table, unit: SourceUnit, name: str) -> list[str]:
    if not probes.is_deployed(session, unit.model):
        return ["Not deployed yet"]
    if name == "reconciliation":
        models = [loader.model for loader in table.units if isinstance(loader, SourceUnit)]
        return [str(finding) for finding in check(session, models, unit.target)]
    if name == "freshness":
        return [notice.text for notice in notices(session, unit.model, "overdue")]
    drift = probes.landed_drift(session, unit.model)
    if name == "held_deliveries":
        return list(drift.held)
    changes = list(drift.new_columns)
    if drift.breaking:
        changes.append(drift.breaking)
    return changes
