"""Builds the new tables beside the old ones, with the same code that loads any vault."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from dvflow.deploy.change import views_in_order
from dvflow.deploy.column_edits import renamed_columns, with_new_names
from dvflow.deploy.definition import OUTDATED, definition_of, merged
from dvflow.deploy.edits import left_behind
from dvflow.deploy.foundation import survey
from dvflow.engines import Engine
from dvflow.engines.snowflake import maskable, masking
from dvflow.handler import Handler, SqlContext
from dvflow.landing.relanding import Relanding
from dvflow.ledger.deployments import UNFINISHED, Definition, Deployment
from dvflow.marts.sql_objects import mart_view
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.units import ConsumerUnit, LandingUnit, SourceUnit, SqlMartUnit, StagingUnit, Unit
from dvflow.progress import each
from dvflow.rebuild.plan import RebuildPlan
from dvflow.runner.handlers import handler_for, source_handlers
from dvflow.session import Session, UnitResult
from dvflow.sqlgen import ddl
from dvflow.sqlgen.tables import Table

T = TypeVar("T")


class _DraftSession(Session):
    """It never connects again, since a new connection would hold no lock, and would write to the real tables."""

    def __init__(self, live: Session) -> None:
        super().__init__(live.vault, live.address, live.options)
        self._drafting_engine = live.engine
        self.survey = survey(live)

    @property
    def engine(self) -> Engine:
        return self._drafting_engine

    def retrying(self, work: Callable[[], T]) -> T:
        return work()


@dataclass
class Drafts:
    """The drafts of one rebuild. The session must hold the locks of all that the plan reads and replaces."""

    session: Session
    plan: RebuildPlan

    @cached_property
    def deployments(self) -> dict[str, Deployment]:
        """Each source's revision once the drafts are swapped in."""
        deployments = {}
        for model in self.plan.models:
            last = survey(self.session).deployments[model.source.name]
            definition = self._definition(model, last.definition)
            is_same = definition == last.definition and model.source.name not in self.plan.edited
            deployments[model.source.name] = last if is_same else Deployment(last.revision + 1, UNFINISHED, definition)
        return deployments

    @cached_property
    def tables(self) -> dict[Table, Relation]:
        """Each table that is made anew, with its draft."""
        by_relation = {}
        for unit in self.plan.units:
            for table in handler_for(unit).tables(self._context(unit)):
                is_kept = isinstance(unit, LandingUnit) and table.relation == names.seen_rows(unit.model)
                if not is_kept:
                    by_relation[table.relation] = table
        return {table: self._draft_of(relation) for relation, table in by_relation.items()}

    @cached_property
    def ledger(self) -> dict[Relation, Relation]:
        return {table: self._draft_of(table) for table in self.session.ledger.drafts.tables}

    def build(self, observe: Callable[[UnitResult], None]) -> None:
        """Starts from nothing, whatever an earlier try has left."""
        session, engine, settings = self.session, self.session.engine, self.session.vault.settings
        relandings = {
            model.source.name: Relanding.of(session, model, survey(session).deployments[model.source.name].definition)
            for model in self.plan.models
            if model.source.name in self.plan.relanded
        }
        views = [view.relation for view in self._all_views()]
        drafts = {table.relation: draft for table, draft in self.tables.items()} | self.ledger
        drafts |= {view: self._draft_of(view) for view in views}
        self.discard()
        engine.execute(session.dialect.create_schema(names.draft_schema(settings)))
        session.ledger.drafts.create(self.ledger)
        drafting = _DraftSession(session)
        drafting.deployed = self.deployments
        with engine.drafting(drafts):
            self._create_objects(drafting)
            drafted = [unit for unit in self.plan.units if self._is_drafted(unit)]
            for unit in each("unit", drafted, lambda unit: unit.id):
                handler, result = handler_for(unit), UnitResult.of(unit)
                engine.label(unit.id, unit.kind, session.options.run_id)
                if isinstance(unit, LandingUnit):
                    relandings[unit.source].run(drafting, result)
                elif isinstance(unit, ConsumerUnit):
                    handler.run(drafting, result)
                elif unit.is_derived:
                    handler.deploy(drafting)
                    handler.run(drafting, result)
                observe(result)

    def mask(self) -> None:
        """Masks the personal columns of the tables that are made anew, or while drafting those of their drafts."""
        tables = {table.relation for table in self.tables}
        columns = [one for one in maskable.of_vault(self.session.vault) if one.is_personal and one.table in tables]
        if columns:
            masking.follow(self.session.engine, columns)

    def discard(self) -> None:
        schema = self.session.dialect.schema(names.draft_schema(self.session.vault.settings))
        self.session.engine.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")

    def _create_objects(self, drafting: Session) -> None:
        engine, settings = drafting.engine, drafting.vault.settings
        loaders = [unit for unit in self.plan.units if isinstance(unit, ConsumerUnit)]
        with engine.changing_objects():
            for table in self.tables:
                for statement in ddl.create_indexed_table(engine.dialect, settings, table):
                    engine.execute(statement)
            self.mask()
            for view in self._all_views():
                engine.execute(view.create(engine.dialect))
            with engine.recording_objects():
                for unit in loaders:
                    for statement in handler_for(unit).first_rows(self._context(unit)):
                        engine.execute(statement)
                for unit in loaders:
                    if unit.is_retired and unit.waits_for == f"retired:{unit.id}":
                        drafting.ledger.drafts.set_aside(unit.id, unit.waits_for)
                drafting.ledger.drafts.forget_loads([unit.id for unit in self.plan.units if self._is_drafted(unit)])
                for name, deployment in self.deployments.items():
                    if deployment.fingerprint == UNFINISHED:
                        drafting.ledger.deployments.add(name, deployment)

    def _is_drafted(self, unit: Unit) -> bool:
        """A dynamic table and an SQL mart are not. They follow once the drafts are swapped in."""
        return isinstance(unit, SourceUnit) or any(table.relation == unit.relation for table in self.tables)

    def _all_views(self) -> Iterator[ddl.View]:
        """A view stands for each SQL mart that a rule reads, even for a table."""
        for defined in self.plan.definitions:
            if isinstance(defined, SqlMartUnit):
                yield mart_view(self.session.dialect, defined.mart)
            else:
                yield from self._views(defined)

    def _views(self, model: SourceModel) -> list[ddl.View]:
        """The views of the source's units in the plan, and the staging that they read."""
        planned = {unit.id for unit in self.plan.units}
        reads = {parent for unit in self.plan.units if unit.source == model.source.name for parent in unit.depends_on}
        handlers: list[Handler[Any]] = []
        for handler in source_handlers(model):
            unit = handler.unit
            is_staging = isinstance(unit, StagingUnit | LandingUnit) or unit.kind == "secondary_staging"
            if unit.id in planned or (is_staging and (unit.kind != "secondary_staging" or unit.id in reads)):
                handlers.append(handler)
        return views_in_order(handlers, self._context(handlers[0].unit))

    def _context(self, unit: Unit) -> SqlContext:
        engine, settings = self.session.engine, self.session.vault.settings
        if not isinstance(unit, SourceUnit):
            return SqlContext(engine.dialect, settings)
        return SqlContext(engine.dialect, settings, self.deployments[unit.source].definition.mapped)

    def _draft_of(self, relation: Relation) -> Relation:
        return names.draft_schema(self.session.vault.settings).relation(f"{relation.schema.name}_{relation.name}")

    def _definition(self, model: SourceModel, last: Definition) -> Definition:
        """What is made anew has no past of its own: it is as if it had been declared from the first delivery on."""
        name, wanted = model.source.name, definition_of(model)
        old = with_new_names(last, renamed_columns(model.source, last))
        remade = {unit.relation.name for unit in self.plan.units if unit.source == name}
        definition = merged(
            replace(
                old, payloads=_without(old.payloads, remade), attributes_from=_without(old.attributes_from, remade)
            ),
            wanted,
            self.session.ledger.deliveries.last_id(name) + 1,
        )
        definition = replace(definition, native=last.native)  # the deploy that follows the swap changes those objects
        if name in self.plan.relanded or model.source.rule:
            definition = replace(
                definition,
                satellites_from=dict.fromkeys(definition.satellites_from, 1),
                columns_from=dict.fromkeys(definition.columns_from, 1),
                aliases_from=dict.fromkeys(definition.aliases_from, 1),
                narrower_types=dict(_still_narrower(model, definition)),
            )
        fixed = dict(definition.fixed)
        if remade.issuperset(wanted.tables):
            for table in left_behind(old, wanted):
                fixed[table] = fixed.get(table, {}) | {OUTDATED: True}
        vault = self.session.vault
        return replace(
            definition, fixed=fixed, vault=vault.name, copy=vault.copy, views=old.views, view_digests=old.view_digests
        )


def _without(by_table: dict[str, T], tables: set[str]) -> dict[str, T]:
    return {table: value for table, value in by_table.items() if table not in tables}


def _still_narrower(model: SourceModel, definition: Definition) -> Iterator[tuple[str, list[str]]]:
    """Landing has 5.50 where 5.5 was delivered. So a column that has become text goes on hashing both alike."""
    for column in model.source.columns:
        earlier = definition.narrower_types.get(column.name, [])
        if column.type.name == "text" and earlier and not model.source.rule:
            yield column.name, earlier[-1:]
