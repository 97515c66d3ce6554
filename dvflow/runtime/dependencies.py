"""Deploys what a rule reads. A view can only be made over what exists, and a selection may have left that out."""

from __future__ import annotations

from dvflow.model.vault import SourceModel
from dvflow.runtime import deploy, marts
from dvflow.runtime.dedup import refresh
from dvflow.runtime.session import Session


def deploy_what_rule_reads(session: Session, model: SourceModel) -> None:
    rule = model.source.rule
    assert rule is not None
    marts.deploy_inputs(session, rule.inputs)
    for other in (other for other in session.vault.rules if other.source.name in rule.rules):
        deploy.ensure_deployed(session, other)
    for entry in (entry for entry in session.vault.dedups if entry.view in rule.outside):
        refresh.deployed(session, entry)
