"""Puts the drafts' rows into the real tables, all in one transaction.

The tables themselves stay, and with them their grants, their indexes and the views that users have made on them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from dvflow.deploy.columns import StoredTable, successor
from dvflow.deploy.foundation import survey
from dvflow.deploy.personal import warn_of_open_columns
from dvflow.engines.snowflake import maskable, masking
from dvflow.ledger.deployments import UNFINISHED
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.units import SqlMartUnit
from dvflow.rebuild.drafts import Drafts
from dvflow.runner.deployment import source_deployer
from dvflow.runner.handlers import handler_for
from dvflow.runner.publishing import before_remaking
from dvflow.session import Session
from dvflow.sqlgen import ddl
from dvflow.sqlgen.tables import Table


@dataclass
class _TableSwap:
    """The statements for one table. Where DDL commits by itself, none of those `before` the swap loses a value."""

    before: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    loses_columns: bool = False


def swap(session: Session, drafts: Drafts) -> dict[str, Relation]:
    """Returns the copy that is kept of each table that was replaced."""
    engine = session.engine
    changed = {name: new for name, new in drafts.deployments.items() if new.fingerprint == UNFINISHED}
    for model in drafts.plan.models:
        warn_of_open_columns(session, model, survey(session).deployments[model.source.name])
    with engine.changing_objects(), engine.keeping_views(list(survey(session).views)):
        copies = dict(_keep_copies(session, drafts))
        swaps = {table: _table_swap(session, table, draft) for table, draft in drafts.tables.items()}
        before_remaking(session, drafts.plan.units, [table.relation for table in swaps if swaps[table].before])
        for table, statements in swaps.items():
            if statements.loses_columns:
                engine.clear_views_on(table.relation)
            for statement in statements.before:
                engine.execute(statement)
        drafts.mask()  # now the real tables, before they get the rows
        with engine.recording_objects():
            for statement in (statement for statements in swaps.values() for statement in statements.rows):
                engine.execute(statement)
            rules = {model.source.name for model in drafts.plan.models if model.source.rule}
            unit_ids = [unit.id for unit in drafts.plan.units]
            session.ledger.drafts.adopt(drafts.ledger, drafts.plan.relanded | rules, unit_ids)
            for name, deployment in changed.items():
                session.ledger.deployments.add(name, deployment)
            session.ledger.format.record()
            for unit in drafts.plan.units:
                handler_for(unit).after_rebuild(session)
        # If a rebuild is killed from here on, the next run deploys the views.
        session.survey = None
        for defined in drafts.plan.definitions:
            if isinstance(defined, SqlMartUnit):
                handler_for(defined).deploy(session)
            else:
                session.deployed[defined.source.name] = source_deployer(session, defined).deploy(may_roll_back=True)
        for statement in (statement for statements in swaps.values() for statement in statements.after):
            engine.execute(statement)
    if drafts.tables:
        engine.analyze(*(engine.dialect.relation(table.relation) for table in drafts.tables))
    return {str(table): copy for table, copy in copies.items()}


def _keep_copies(session: Session, drafts: Drafts) -> Iterator[tuple[Relation, Relation]]:
    engine, dialect = session.engine, session.dialect
    schema, moment = names.kept_schema(session.vault.settings), f"{engine.now():%Y%m%d%H%M%S}"
    engine.create_schema(schema)
    existing = [table.relation for table in drafts.tables if engine.columns(table.relation)]
    while any(engine.columns(names.kept_copy(schema, table, moment)) for table in existing):
        moment = str(int(moment) + 1)
    personal_names = {column.name for column in maskable.of_vault(session.vault) if column.is_personal}
    for table in existing:
        copy = names.kept_copy(schema, table, moment)
        engine.execute(f"CREATE TABLE {dialect.relation(copy)} AS SELECT * FROM {dialect.relation(table)}")
        masking.follow_copy(engine, table, copy, personal_names)
        yield table, copy


def _table_swap(session: Session, table: Table, draft: Relation) -> _TableSwap:
    engine, dialect, result = session.engine, session.dialect, _TableSwap()
    stored = StoredTable(dialect, table.relation, engine.columns(table.relation))
    drafted = StoredTable(dialect, draft, engine.columns(draft))
    targets = {column.name: column.name for column in table.columns}
    if not stored.columns:
        result.before += ddl.create_indexed_table(dialect, session.vault.settings, table)
        stored.columns = drafted.columns
    result.before += stored.settling(table, are_complete=False)
    is_atomic = dialect.capabilities.transactional_ddl
    surplus = [column.name for column in stored.columns if not drafted.find(column.name)]
    for column in table.columns:
        found = stored.find(column.name)
        if found is None:
            result.before.append(stored.adding(column))
        elif found != drafted.find(column.name) and is_atomic:
            result.before += [stored.dropping(column.name), stored.adding(column)]
            result.loses_columns = True
        elif found != drafted.find(column.name):  # the deploy that follows puts the successor in its place
            result.before += [stored.allowing_nulls(column.name), *stored.adding_successor(column)]
            targets[column.name] = successor(column).name
    for name in surplus:
        result.before.append(stored.dropping(name) if is_atomic else stored.allowing_nulls(name))
        result.after += [] if is_atomic else [stored.dropping(name)]
        result.loses_columns = True
    written, read = (", ".join(map(dialect.quote, listed)) for listed in (targets.values(), targets))
    result.rows = [
        f"DELETE FROM {dialect.relation(table.relation)}",
        f"INSERT INTO {dialect.relation(table.relation)} ({written}) SELECT {read} FROM {dialect.relation(draft)}",
    ]
    return result
