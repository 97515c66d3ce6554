"""A tick of the sensors that report checks between runs."""

from __future__ import annotations

import time
from collections.abc import Sequence

import dagster as dg

from dvflow.dagster.checks import evaluate
from dvflow.dagster.locks import Locks
from dvflow.dagster.specs import Table
from dvflow.landing.alerts import send_alerts_if_deployed
from dvflow.model.fingerprints import fingerprint
from dvflow.operations.probes import is_deployed
from dvflow.session import Session

_MOST_SECONDS_ON_FAILED_ALERTS = 10


def new_findings(
    context: dg.SensorEvaluationContext, session: Session, tables: Sequence[Table], check_names: Sequence[str]
) -> dg.SensorResult:
    """Send the due alerts of the landing tables' sources, and report the named checks whose results have changed."""
    reported = (context.cursor or "").split()
    found: dict[str, dg.AssetCheckEvaluation] = {}
    locks = Locks(context)
    seconds_on_failed_alerts = 0.0
    for table in locks.while_few(tables):
        model = session.vault.source_models[table.units[0].source]
        with locks.skipping(model.source.name):
            # An alert that meets a lock is only a warning, and a later tick or run sends it.
            if seconds_on_failed_alerts < _MOST_SECONDS_ON_FAILED_ALERTS:
                started = time.monotonic()
                if warnings := send_alerts_if_deployed(session, model):
                    seconds_on_failed_alerts += time.monotonic() - started
                    context.log.warning("%s", " ".join(warnings))
            for spec in table.checks:
                if spec.name in check_names and is_deployed(session, model):
                    result = evaluate(session, table, spec, None)
                    found[_finding_token(spec, result)] = _evaluation(spec, result)
    events = [evaluation for token, evaluation in found.items() if token not in reported]
    # What a lock has hidden from this tick must not be reported again by the next.
    tokens = {*found, *reported} if locks.reason else set(found)
    skip_reason = None if events else locks.reason or "No change"
    return dg.SensorResult(asset_events=events, cursor=" ".join(sorted(tokens)), skip_reason=skip_reason)


def _finding_token(spec: dg.AssetCheckSpec, result: dg.AssetCheckResult) -> str:
    """Stands in a sensor's cursor for what a check has found, so that the same finding is reported once."""
    metadata = {name: value.value for name, value in result.metadata.items()}
    return fingerprint(spec.asset_key.path, spec.name, metadata)[:12]


def _evaluation(spec: dg.AssetCheckSpec, result: dg.AssetCheckResult) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(spec.asset_key, spec.name, result.passed, result.metadata, severity=result.severity)
