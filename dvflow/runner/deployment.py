"""Deploys a unit, after whatever it reads."""

from __future__ import annotations

from functools import partial
from typing import Any

from dvflow.deploy import foundation, leftovers
from dvflow.deploy.dedups import record_dedup, refuse_foreign_dedup, refuse_older_dedup
from dvflow.deploy.definition import source_fingerprint
from dvflow.deploy.sources import SourceDeployer
from dvflow.errors import DvflowError, TransientError
from dvflow.handler import Handler, SqlContext
from dvflow.ledger.deployments import Deployment
from dvflow.model import names
from dvflow.model.entities import HubFeed, LinkFeed
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import derive_units, source_units
from dvflow.plan.units import DedupUnit, SourceUnit, SqlMartUnit, Unit
from dvflow.progress import each
from dvflow.raw_vault.delta_views import key_delta_views
from dvflow.runner.handlers import handler_for, source_handlers
from dvflow.runner.publishing import before_remaking, publish_all, publish_once
from dvflow.session import Session
from dvflow.sqlgen.ddl import View


def source_deployer(session: Session, model: SourceModel) -> SourceDeployer:
    return SourceDeployer(session, model, source_handlers(model), partial(_delta_views, session, model))


def deploy_vault(session: Session) -> list[str]:
    """Deploys every unit on purpose, and returns any warnings. Unlike a run, this may go back to an older manifest.

    An SQL mart that fails holds back only what reads it. Its error is raised when the rest is deployed.
    """
    units = derive_units(session.vault)
    held_back: set[str] = set()
    errors: list[str] = []
    if foundation.has_ledger(session):
        for model in leftovers.retired_sources(session):
            deploy_source(session, model, may_roll_back=True)
        session.retrying(lambda: leftovers.stop_removed(session))
    for unit in each("unit", units, lambda unit: unit.id):
        if held_back.intersection(unit.depends_on):
            held_back.add(unit.id)
            continue
        try:
            handler = deploy_unit(session, unit, may_roll_back=True)
            session.retrying(partial(handler.deploy_on_inputs, session))
        except DvflowError as error:
            if isinstance(error, TransientError) or not isinstance(unit, SqlMartUnit):
                raise
            held_back.add(unit.id)
            errors.append(str(error))
    if not errors:
        return publish_all(session)
    warnings = [warning for unit in units if unit.id not in held_back for warning in publish_once(session, unit)]
    raise DvflowError("\n".join([*errors, *warnings, "All that does not depend on a failed mart is deployed."]))


def stop_leftovers(session: Session) -> list[str]:
    """For a run: stops the pipes and streams of retired sources. Returns a warning for all else that goes on by itself.

    Only `dvflow deploy` stops what has left the manifest, since a run's manifest may be an older one.
    """
    if session.has_sought_leftovers or session.survey is None or not session.dialect.capabilities.streams:
        return []
    session.has_sought_leftovers = True
    warnings = list(leftovers.warnings(session))
    for model in leftovers.retired_sources(session):
        try:
            deploy_source(session, model)
        except DvflowError as error:  # the unit that happens to ask is not at fault
            warnings.append(f"Source '{model.source.name}' is retired, but still has its pipe or streams. {error}")
    return warnings


def deploy_unit(session: Session, unit: Unit, *, may_roll_back: bool = False) -> Handler[Any]:
    """Deploys the unit unless it is up to date, and returns its handler, ready to run."""
    handler = handler_for(unit)
    if isinstance(unit, SourceUnit):
        deploy_source(session, unit.model, may_roll_back=may_roll_back)
    elif isinstance(unit, DedupUnit):
        session.retrying(lambda: _deploy_dedup(session, handler, may_roll_back))
    else:
        session.retrying(lambda: _deploy_alone(session, handler))
    return handler


def deploy_source(session: Session, model: SourceModel, *, may_roll_back: bool = False) -> None:
    """Deploys a source or a rule unless it is up to date. Whatever writes to a source's tables calls this first."""
    name = model.source.name
    if name not in session.deployed:
        session.deployed[name] = session.retrying(lambda: _deploy_source(session, model, may_roll_back))


def _deploy_source(session: Session, model: SourceModel, may_roll_back: bool) -> Deployment:
    foundation.migrate(session)
    deployer = source_deployer(session, model)
    if deployment := deployer.recorded():
        return deployment
    if not session.options.ddl:
        deployer.refuse_older_manifest()
        if deployment := deployer.current():  # an edit of the logic needs no DDL
            return deployment
    session.require_ddl(f"Source '{model.source.name}'")
    for unit in source_units(model):
        _deploy_inputs(session, unit)
    return deployer.deploy(may_roll_back=may_roll_back)


def _deploy_dedup(session: Session, handler: Handler[DedupUnit], may_roll_back: bool) -> None:
    entry = handler.unit.entry
    refuse_foreign_dedup(session, entry)
    if not may_roll_back:
        refuse_older_dedup(session, entry)
    _deploy_alone(session, handler)
    record_dedup(session, entry)


def _deploy_alone(session: Session, handler: Handler[Any]) -> None:
    foundation.migrate(session)
    if not handler.is_deployed(session):
        _deploy_inputs(session, handler.unit)
        foundation.ensure_ledger(session)
        if session.options.ddl:
            before_remaking(session, [handler.unit])
        handler.deploy(session)


def _deploy_inputs(session: Session, unit: Unit) -> None:
    """A view can only be made over what exists, and the run's selection may have left that out."""
    if not unit.is_derived:
        return
    for parent_id in session.whole_plan[unit.id].depends_on:
        deploy_unit(session, session.whole_plan[parent_id])
    for model in session.vault.source_models.values():
        is_unplanned = model.source.is_retired  # no unit deploys its tables, if they are new or the database is
        if is_unplanned and any(retired.relation in unit.inputs for retired in source_units(model)):
            deploy_source(session, model)


def _delta_views(session: Session, deploying: SourceModel, wanted: set[Relation]) -> list[View]:
    """Those of the wanted views that are delta views of hubs and links.

    A source that has yet to be deployed as it is now joins them when it is.
    """
    settings = session.vault.settings
    if not settings.delta_views:
        return []
    wanted_names = {view.name for view in wanted}
    reads: dict[str, list[Relation]] = {}
    for name, model in session.vault.source_models.items():
        feeds: list[HubFeed | LinkFeed] = [*model.hub_feeds, *model.link_feeds]
        if any(names.delta_view(model, feed.parent).name in wanted_names for feed in feeds):
            reads[name] = [names.landing(model), *(names.staged(model, feed) for feed in feeds)]
    found = foundation.survey_again(session)
    foundation.look_up(session, found, [relation for relations in reads.values() for relation in relations])
    deployed = []
    for name, relations in reads.items():
        model, deployment = session.vault.source_models[name], found.deployments.get(name)
        is_current = deployment is not None and deployment.fingerprint == source_fingerprint(model)
        if name == deploying.source.name or (is_current and all(relation in found.catalog for relation in relations)):
            deployed.append(model)
    views = key_delta_views(SqlContext(session.dialect, settings), deployed)
    return [view for view in views if view.relation in wanted]
