"""Works out the statements that bring one source's objects in line with the manifest. None of them drops a row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from dvflow.deploy import words
from dvflow.deploy.column_edits import renamed_columns, with_new_names
from dvflow.deploy.columns import StoredTable
from dvflow.deploy.definition import definition_of, merged, source_fingerprint
from dvflow.deploy.edits import left_behind, restarted_loaders
from dvflow.deploy.foundation import foundation_statements, look_up
from dvflow.deploy.judgement import UnsafeEditError, judge, unsafe_edit_error
from dvflow.deploy.native import native_statements
from dvflow.deploy.ownership import refuse_foreign_objects
from dvflow.deploy.support import refuse_unsupported_once
from dvflow.errors import DvflowError
from dvflow.handler import Handler, SqlContext
from dvflow.ledger.deployments import UNFINISHED, Definition, Deployment
from dvflow.ledger.format import hashing_facts
from dvflow.model import names
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.session import Session, Survey
from dvflow.sqlgen import ddl
from dvflow.sqlgen.layout import MARKER, Layout
from dvflow.sqlgen.tables import Table

Handlers = Sequence[Handler[Any]]


@dataclass
class Change:
    """One deploy of a source: its statements, in the order of these fields, and what the ledger is then told.

    Attributes:
        retyped_tables: The tables in which a column gets another type.
        altered_tables: Those, and all others whose columns change.
        dropped_views: Their statements are among `tables`.
        drops: What each DROP among `tables` drops.
    """

    deployment: Deployment
    renames: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    views: list[tuple[Relation, str]] = field(default_factory=list)
    native_objects: list[str] = field(default_factory=list)
    first_rows: list[str] = field(default_factory=list)
    restarted_loaders: list[str] = field(default_factory=list)
    retyped_tables: list[Relation] = field(default_factory=list)
    altered_tables: list[Relation] = field(default_factory=list)
    dropped_views: list[Relation] = field(default_factory=list)
    drops: dict[str, Relation] = field(default_factory=dict)

    @property
    def statements(self) -> list[str]:
        views = [statement for _, statement in self.views]
        return [*self.renames, *self.tables, *views, *self.native_objects, *self.first_rows]


def locked_tables(handlers: Handlers) -> list[Relation]:
    return [table for handler in handlers for table in handler.locks()]


def views_in_order(handlers: Handlers, context: SqlContext) -> list[ddl.View]:
    views = [view for handler in handlers for view in handler.views(context)]
    return sorted(views, key=lambda view: not view.stands_for_table)


def first_change(model: SourceModel, handlers: Handlers, context: SqlContext, vault_name: str) -> Change:
    """The deploy into a warehouse that has nothing of the source. It needs no connection."""
    definition = replace(merged(Definition(), definition_of(model), next_delivery=1), vault=vault_name)
    change = _change_with_views(model, handlers, context, definition, revision=1)
    for handler in handlers:
        for table in handler.tables(context):
            change.tables += ddl.create_indexed_table(context.dialect, model.settings, table)
    change.tables += ddl.create_lock_tables(context.dialect, model.settings, locked_tables(handlers))
    return change


def plan_change(session: Session, model: SourceModel, handlers: Handlers, survey: Survey) -> Change:
    """The deploy into the warehouse as `survey` found it. Raises `DvflowError` for an edit that is not safe."""
    dialect, name = session.dialect, model.source.name
    refuse_unsupported_once(session)
    previous = survey.deployments.get(name)
    deployed, wanted = previous.definition if previous else Definition(), definition_of(model)
    last_delivery = session.ledger.deliveries.last_id(name) if previous else 0
    edits = judge(session, model, survey)
    unsafe = [edit for edit in edits if edit.effect != "safe"]
    if any(last_delivery or edit.is_about_other_source for edit in unsafe):
        raise unsafe_edit_error(model, edits)
    _refuse_other_hashing(session, survey)
    # Until its first delivery a source may change in any way. Its empty tables are then made anew.
    starts_afresh = bool(unsafe)
    deployed = with_new_names(deployed, renamed_columns(model.source, deployed))
    definition = merged(Definition() if starts_afresh else deployed, wanted, last_delivery + 1)
    definition = replace(definition, vault=session.vault.name, copy=session.vault.copy)
    context = SqlContext(dialect, model.settings, definition.mapped, cache(session.engine.columns))
    _refuse_unadopted(model, context, survey)

    change = _change_with_views(model, handlers, context, definition, previous.revision + 1 if previous else 1)
    look_up(session, survey, [view for view in change.deployment.definition.views if view not in deployed.views])
    refuse_foreign_objects(session, model, change.deployment.definition.views, survey)
    if dialect.capabilities.streams:
        change.native_objects[:0] = native_statements(session.engine, session.vault, model, previous)
    change.restarted_loaders = restarted_loaders(deployed, wanted)
    change.tables += foundation_statements(dialect, model.settings, survey.catalog.__contains__)
    kept_views = (
        [] if starts_afresh else [*change.deployment.definition.views, *_lasting_views(model, deployed, wanted)]
    )
    kept_names = set(map(dialect.relation, kept_views))  # on PostgreSQL, the same with and without a database
    for view in reversed(deployed.views):
        if view not in survey.catalog:
            continue
        if dialect.relation(view) not in kept_names:
            change.tables.append(f"DROP VIEW IF EXISTS {dialect.relation(view)}")
            change.drops[change.tables[-1]] = view
            change.dropped_views.append(view)
        elif (
            dialect.capabilities.bound_views and definition.former_names and view in change.deployment.definition.views
        ):
            # The views on it can then follow.
            change.renames += _renames(StoredTable(dialect, view, [*context.columns_of(view)]), definition)
    for handler in handlers:
        for table in handler.tables(context):
            found = context.columns_of(table.relation) if table.relation in survey.catalog else ()
            stored = StoredTable(dialect, table.relation, [*found])
            if (
                found
                and starts_afresh
                and session.engine.is_empty(table.relation, has_ghost=bool(stored.find("dv_sid")))
            ):
                change.tables.append(f"DROP TABLE {dialect.relation(table.relation)}")
                change.drops[change.tables[-1]] = table.relation
                found = ()
            if found:
                _alter(change, model, table, stored, survey)
            else:
                change.tables.append(ddl.create_table(dialect, model.settings, table))
                change.altered_tables.append(table.relation)
                if previous:
                    handler.before_creating_again(session, table)
                    change.restarted_loaders += _loaders_into(session, table.relation)
            change.tables += ddl.create_indexes(dialect, table)
    change.tables += ddl.create_lock_tables(
        dialect, model.settings, session.engine.missing_locks(locked_tables(handlers))
    )
    change.views = _outdated_views(session, change, deployed, survey)
    return change


def _change_with_views(
    model: SourceModel, handlers: Handlers, context: SqlContext, definition: Definition, revision: int
) -> Change:
    """All of a change but its tables, since the rest is the same whatever the warehouse holds."""
    views = [(view.relation, view.create(context.dialect)) for view in views_in_order(handlers, context)]
    definition = replace(
        definition,
        views=tuple(relation for relation, _ in views),
        view_digests={str(relation): fingerprint(statement) for relation, statement in views},
    )
    change = Change(Deployment(revision, source_fingerprint(model), definition), views=views)
    for handler in handlers:
        change.native_objects += handler.native_objects(context)
        change.first_rows += handler.first_rows(context)
    return change


def _alter(change: Change, model: SourceModel, table: Table, stored: StoredTable, survey: Survey) -> None:
    definition = change.deployment.definition
    is_rebuilt = any(deployment.fingerprint == UNFINISHED for deployment in survey.deployments.values())
    renames = [*stored.settling(table, are_complete=is_rebuilt), *_renames(stored, definition, table)]
    named = next((named for named in model.settings.named_tables if named.relation == table.relation), None)
    widened = {named.stored_name(name) if named else name for name in definition.narrower_types}
    widenings: list[str] = []
    for column in table.columns:
        if column.name in widened:
            widenings += stored.widening(column, model.source.timezone)
    additions = list(stored.completing(table))
    if (renames or widenings) and not stored.dialect.capabilities.derived:
        raise DvflowError(
            f"On {stored.dialect.name}, a column of {table.relation} can be neither renamed nor widened",
            "Undo the edit, and declare a new column.",
        )
    change.renames += renames
    change.tables += [*widenings, *additions]
    if widenings:
        change.retyped_tables.append(table.relation)
    if renames or widenings or additions:
        change.altered_tables.append(table.relation)


def _renames(stored: StoredTable, definition: Definition, table: Table | None = None) -> list[str]:
    statements: list[str] = []
    for name, former_names in definition.former_names.items():
        if table is None or name in table.column_names:
            free_names = [former for former in former_names if former not in definition.columns_from]
            statements += stored.renaming(name, free_names)
    return statements


def _outdated_views(
    session: Session, change: Change, deployed: Definition, survey: Survey
) -> list[tuple[Relation, str]]:
    """Those that are new or differ, or that read what changes. Replacing any other would wait for its readers."""
    dialect, digests = session.dialect, change.deployment.definition.view_digests
    changing = list(change.altered_tables)
    outdated = []
    for view, statement in change.views:
        is_same = view in survey.catalog and deployed.view_digests.get(str(view)) == digests[str(view)]
        reads_change = any(dialect.quote(other.name) in statement for other in changing)
        if reads_change or not (is_same and session.engine.has_view(view, statement)):
            changing.append(view)
            outdated.append((view, statement))
    return outdated


def _lasting_views(model: SourceModel, deployed: Definition, wanted: Definition) -> list[Relation]:
    """The views of a satellite that has left the manifest stay. A named hub's view may serve other sources too."""
    schema = model.settings.schemas.vault
    views = [schema.relation(named.table) for named in model.settings.named_tables]
    for table in map(schema.relation, left_behind(deployed, wanted)):
        views += [table, names.history_view(table), names.current_view(table)]
    return views


def _loaders_into(session: Session, table: Relation) -> list[str]:
    """A table that someone dropped is filled again, from every source."""
    return [
        unit.id
        for model in session.vault.all_models
        for unit in loaders(model)
        if names.stored_table(model, unit.entity) == table
    ]


def _refuse_other_hashing(session: Session, survey: Survey) -> None:
    """For a source that has loaded nothing, in a vault where others have."""
    if not survey.deployments:
        return
    stored, wanted = session.ledger.format.hashing(), hashing_facts(session.vault.settings.hash)
    if stored and stored != wanted and session.ledger.deliveries.exist():
        raise UnsafeEditError(
            f"The vault was loaded with {words.hashing(stored)}, and the manifest now says {words.hashing(wanted)},"
            " so no key would match",
            "Run `dvflow rebuild`, or restore the manifest's 'hash' and 'tenant'.",
        )


def _refuse_unadopted(model: SourceModel, context: SqlContext, survey: Survey) -> None:
    for unit in loaders(model):
        named = model.settings.named(unit.entity.table)
        if named and named.relation in survey.catalog:
            layout = Layout(context.dialect, model, unit.entity, named, context.columns_of(named.relation))
            if not layout.column(MARKER):
                raise DvflowError(f"{named.relation} exists, and dvflow did not make it", "Run `dvflow adopt` first.")
