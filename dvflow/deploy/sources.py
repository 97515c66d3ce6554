"""Deploys all the units of one source together, as one revision. It is safe to repeat."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from dvflow.deploy.change import Change, Handlers, locked_tables, plan_change
from dvflow.deploy.definition import definition_of, merged, source_fingerprint
from dvflow.deploy.foundation import has_ledger, look_up, survey, survey_again
from dvflow.deploy.judgement import UnsafeEditError
from dvflow.deploy.logic import logic_of
from dvflow.deploy.ownership import refuse_foreign_ledger
from dvflow.deploy.personal import follow_personal_columns
from dvflow.deploy.rollback import refuse_older_manifest
from dvflow.engines.snowflake import masking
from dvflow.handler import SqlContext
from dvflow.ledger.deployments import Deployment, redeployed_meanwhile
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.session import Session, Survey
from dvflow.sqlgen.ddl import View
from dvflow.version import __version__

_log = logging.getLogger("dvflow.ledger")


@dataclass(frozen=True)
class SourceDeployer:
    """The deployer of one source.

    Attributes:
        handlers: Those of all the source's units, in the order of the plan.
        shared_views: Looks at the warehouse, and gives those of some views that other sources have a part in too.
    """

    session: Session
    model: SourceModel
    handlers: Handlers
    shared_views: Callable[[set[Relation]], list[View]]

    def current(self) -> Deployment | None:
        """The source's deployment, if its tables and views are as the manifest describes them."""
        deployment = self._intact()
        return deployment if deployment and deployment.fingerprint == source_fingerprint(self.model) else None

    def recorded(self) -> Deployment | None:
        """As `current`, if the ledger has the vault's name and the source's logic too. Then nothing is to deploy."""
        deployment = self.current()
        if deployment is None or deployment.definition.vault is None:
            return None
        return deployment if deployment.definition.logic == logic_of(self.model) else None

    def refuse_older_manifest(self) -> None:
        if deployment := survey(self.session).deployments.get(self.model.source.name):
            refuse_older_manifest(self.session, self.model, deployment)

    def readable(self) -> Deployment | None:
        """As `current`, but the same manifest as another release of dvflow deployed it will do too."""
        deployment = self._intact()
        if deployment is None or deployment.definition.dvflow_version == __version__:
            return self.current()
        is_same_manifest = merged(deployment.definition, definition_of(self.model), 0) == deployment.definition
        return deployment if is_same_manifest else None

    def plan(self) -> Change:
        if last := self.current():  # no table or view changes
            vault = self.session.vault
            definition = replace(last.definition, logic=logic_of(self.model), vault=vault.name, copy=vault.copy)
            return Change(Deployment(last.revision + 1, last.fingerprint, definition))
        return plan_change(self.session, self.model, self.handlers, survey(self.session))

    def deploy(self, *, may_roll_back: bool = False) -> Deployment:
        """Only with `may_roll_back` does it deploy a manifest that looks older than the deployed one."""
        try:
            return self._deploy(may_roll_back)
        except UnsafeEditError:
            if self.session.dialect.capabilities.transactional_ddl or not has_ledger(self.session):
                raise
        # There, DDL takes no lock. So a rebuild for this very edit may be under way, and is waited for.
        with self.session.engine.recording_objects():
            pass
        return self._deploy(may_roll_back)

    def _deploy(self, may_roll_back: bool) -> Deployment:
        engine, targets = self.session.engine, locked_tables(self.handlers)
        try:
            with engine.changing_objects(*targets):
                # Another run may have deployed while this one waited for the lock.
                found = survey_again(self.session)
                look_up(self.session, found, self._objects(found.deployments.get(self.model.source.name)))
                if deployment := self.recorded():
                    return deployment
                change = self.plan()
                if not may_roll_back:
                    self.refuse_older_manifest()
                if change.retyped_tables and not (engine.dialect.capabilities.transactional_ddl or engine.held):
                    # A row that another run wrote while a column is copied would lose its value.
                    with engine.holding(names.deployment_lock(self.model.settings), *targets):
                        return self._deploy(may_roll_back)
                if change.retyped_tables:  # the copy of a masked column would be all NULL
                    masking.refuse_masked_role(engine)
                self._change_objects(change, found)
                follow_personal_columns(self.session, self.model, found.deployments.get(self.model.source.name))
                for statement in change.native_objects:
                    engine.execute(statement)
                for handler in self.handlers:
                    handler.deploy_on_inputs(self.session)
                touched = self._touched_views(change)
                written = self._replace_shared_views(touched, written=[])
                with engine.recording_objects(*targets):
                    self._record(change, found)
                # Where DDL cannot be done under a lock, another source may have been deployed meanwhile.
                written = self._replace_shared_views(touched, written)
        except BaseException:
            self.session.survey = None
            raise
        self._note(change, written)
        _log.info("Deployed revision %d of source %s", change.deployment.revision, self.model.source.name)
        return change.deployment

    def _change_objects(self, change: Change, found: Survey) -> None:
        engine = self.session.engine
        for statement in change.renames:
            engine.execute(statement)
        with engine.keeping_views(found.views):
            for table in change.retyped_tables:
                engine.clear_views_on(table)
            for statement in change.tables:
                if statement in change.drops:
                    engine.clear_views_on(change.drops[statement])
                engine.execute(statement)
            engine.replace_views(change.views)

    def _touched_views(self, change: Change) -> set[Relation]:
        previous = survey(self.session).deployments.get(self.model.source.name)
        return {*change.deployment.definition.views, *(previous.definition.views if previous else ())}

    def _replace_shared_views(self, touched: set[Relation], written: list[View]) -> list[View]:
        """Puts back the other sources, which this one's own statements leave out, until a new look finds no change."""
        while (wanted := self.shared_views(touched)) != written:
            self.session.engine.replace_views([(view.relation, view.create(self.session.dialect)) for view in wanted])
            written = wanted
        return written

    def _intact(self) -> Deployment | None:
        """The source's last deployment, if none of its tables and views is missing."""
        found = survey(self.session)
        deployment = found.deployments.get(self.model.source.name)
        if deployment is None:
            return None
        return deployment if all(relation in found.catalog for relation in self._objects(deployment)) else None

    def _objects(self, deployment: Deployment | None) -> list[Relation]:
        """The source's tables, and the views of that deployment."""
        context = SqlContext(self.session.dialect, self.model.settings)
        tables = [table.relation for handler in self.handlers for table in handler.tables(context)]
        return [*tables, *(deployment.definition.views if deployment else ())]

    def _note(self, change: Change, shared_views: list[View]) -> None:
        """Adds a finished deploy to the session's survey, so that the next source needs no new one."""
        found = self.session.survey
        if found is None or found.format_version is None:
            self.session.survey = None
            return
        found.deployments[self.model.source.name] = change.deployment
        for relation in change.dropped_views:
            found.catalog.note(relation, exists=False)
        for relation in (*self._objects(change.deployment), *(view.relation for view in shared_views)):
            found.catalog.note(relation, exists=True)

    def _record(self, change: Change, found: Survey) -> None:
        ledger, name, deployment = self.session.ledger, self.model.source.name, change.deployment
        # Where DDL cannot be done under a lock, another deploy may have come first.
        if not self.session.dialect.capabilities.transactional_ddl:
            changed = ledger.deployments.changed_since(found.deployments)
            latest = found.deployments | changed
            if changed:
                refuse_foreign_ledger(self.session, latest)
            if (first := latest.get(name)) and first.revision >= deployment.revision:
                if not first.is_same_as(deployment):
                    raise redeployed_meanwhile(name)
                return
        for statement in change.first_rows:
            self.session.engine.execute(statement)
        if change.restarted_loaders:
            ledger.loads.restart(change.restarted_loaders)
        ledger.format.record()
        if deployment.revision > 1:
            for handler in self.handlers:
                handler.after_redeploy(self.session)
        ledger.deployments.add(name, deployment)
