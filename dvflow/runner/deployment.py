"""Deploys a unit, after whatever it reads."""

from __future__ import annotations

from typing import Any

from dvflow.deploy import foundation
from dvflow.deploy.sources import SourceDeployer
from dvflow.handler import Handler
from dvflow.ledger.deployments import Deployment
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import derive_units, source_units
from dvflow.plan.units import SourceUnit, Unit
from dvflow.runner.handlers import handler_for, source_handlers
from dvflow.session import Session


def source_deployer(session: Session, model: SourceModel) -> SourceDeployer:
    return SourceDeployer(session, model, source_handlers(model))


def deploy_unit(session: Session, unit: Unit) -> Handler[Any]:
    """Deploys the unit unless it is up to date, and returns its handler, ready to run."""
    handler = handler_for(unit)
    if isinstance(unit, SourceUnit):
        deploy_source(session, unit.model)
    else:
        session.retrying(lambda: _deploy_alone(session, handler))
    return handler


def deploy_source(session: Session, model: SourceModel) -> None:
    """Deploys a source or a rule unless it is up to date. Whatever writes to a source's tables calls this first."""
    name = model.source.name
    if name not in session.deployed:
        session.deployed[name] = session.retrying(lambda: _deploy_source(session, model))


def _deploy_source(session: Session, model: SourceModel) -> Deployment:
    foundation.migrate(session)
    deployer = source_deployer(session, model)
    if deployment := deployer.current():
        return deployment
    session.require_ddl(f"Source '{model.source.name}'")
    for unit in source_units(model):
        _deploy_inputs(session, unit)
    return deployer.deploy()


def _deploy_alone(session: Session, handler: Handler[Any]) -> None:
    foundation.migrate(session)
    if not handler.is_deployed(session):
        _deploy_inputs(session, handler.unit)
        foundation.ensure_ledger(session)
        handler.deploy(session)


def _deploy_inputs(session: Session, unit: Unit) -> None:
    """A view can only be made over what exists, and the run's selection may have left that out."""
    if not unit.is_derived:
        return
    whole_plan = {other.id: other for other in derive_units(session.vault)}
    for parent_id in whole_plan[unit.id].depends_on:
        deploy_unit(session, whole_plan[parent_id])
