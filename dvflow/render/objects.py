"""Every warehouse object that dvflow creates, with the statement that creates it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from dvflow.dialects import Dialect
from dvflow.model import names, unicode14
from dvflow.model.columns import Column
from dvflow.model.entities import Satellite
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings, SourceModel
from dvflow.plan.derive import consumers, loaders
from dvflow.render import business, loads, staging, tables
from dvflow.render.family import family_tables
from dvflow.render.layout import Layout
from dvflow.render.ledger_tables import ledger_tables
from dvflow.render.rules import UNKNOWN_KEY
from dvflow.render.stored import StoredColumn
from dvflow.render.tables import Table
from dvflow.render.templates import render
from dvflow.render.timeline import END_OF_TIME, Mapped, Timeline

ColumnsOf = Callable[[Relation], list[StoredColumn]]
GHOST_TIME = datetime(1900, 1, 1)


@dataclass(frozen=True)
class View:
    relation: Relation
    query: str

    def create(self, dialect: Dialect) -> str:
        return f"CREATE OR REPLACE VIEW {dialect.relation(self.relation)}{dialect.view_options} AS\n{self.query}"


def schemas(settings: Settings) -> list[Schema]:
    named = settings.schemas
    used = (named.ledger, named.landing, named.staging, named.extended_staging, named.vault, named.errors)
    others = (table.relation.schema for table in settings.named_tables)
    return list(dict.fromkeys(schema for schema in (*used, *others) if schema))


def create_schema(dialect: Dialect, schema: Schema) -> str:
    return dialect.create_schema(schema)


def create_functions(dialect: Dialect, settings: Settings) -> Iterator[str]:
    capitals = unicode14.capitals()
    for name in dialect.own_functions:
        if name != "sha1" or settings.hash.algorithm == "sha1":
            context = {"capitals": capitals, "capitals_json": json.dumps(capitals, ensure_ascii=False)}
            yield render(f"deploy/{name}", dialect, settings, **context)


def create_table(dialect: Dialect, settings: Settings, table: Table) -> str:
    return render("deploy/table", dialect, settings, table=table)


def create_indexes(dialect: Dialect, table: Table) -> Iterator[str]:
    for columns in table.indexes if dialect.capabilities.indexes else ():
        name = dialect.quote(f"ix_{table.relation.name}_{'_'.join(columns)}")
        keys = (
            f"({dialect.from_hex(dialect.quote(one))})" if one in table.hex_columns else dialect.quote(one)
            for one in columns
        )
        yield f"CREATE INDEX IF NOT EXISTS {name} ON {dialect.relation(table.relation)} ({', '.join(keys)})"


def create_lock_tables(dialect: Dialect, settings: Settings, targets: Iterable[Relation]) -> Iterator[str]:
    for target in targets if dialect.capabilities.lock_tables else ():
        yield render("deploy/lock_table", dialect, settings, target=target, lock=names.lock_table(settings, target))


def flow_targets(model: SourceModel) -> list[Relation]:
    """The tables that have a writer lock. That of landing also covers the source's rejects and ledger entries."""
    return [names.landing(model)] * (not model.source.rule) + [unit.relation for unit in consumers(model)]


def ledger_statements(
    dialect: Dialect, settings: Settings, exists: Callable[[Relation | Schema], bool]
) -> Iterator[str]:
    """Creates what every source relies on. The functions are replaced, since an upgrade may have changed them."""
    yield from (create_schema(dialect, schema) for schema in schemas(settings) if not exists(schema))
    for table in ledger_tables(settings.schemas.ledger).values():
        if not exists(table.relation):
            yield create_table(dialect, settings, table)
            yield from create_indexes(dialect, table)
    if not exists((trace := load_process_view(dialect, settings)).relation):
        yield from create_lock_tables(dialect, settings, [settings.schemas.ledger.relation("deployments")])
        yield trace.create(dialect)
    yield from create_functions(dialect, settings)


def add_column(dialect: Dialect, table: Table, column: Column) -> str:
    definition = f"{dialect.quote(column.name)} {dialect.type(column.type)}"
    return f"ALTER TABLE {dialect.relation(table.relation)} {dialect.adding_column} {definition}"


def insert_ghosts(dialect: Dialect, model: SourceModel) -> Iterator[str]:
    """A table with other names has its ghost in its view."""
    for satellite in (one for one in model.satellites if not model.settings.named(one.table)):
        context = {"table": tables.vault_table(model, satellite), "values": _ghost(dialect, model, satellite)}
        yield render("deploy/ghost", dialect, model.settings, **context)


def _ghost(dialect: Dialect, model: SourceModel, satellite: Satellite) -> dict[str, str]:
    table = tables.vault_table(model, satellite)
    by_type = {
        "hash": dialect.binary("00" * model.settings.hash.type.precision),
        "timestamp": dialect.literal(GHOST_TIME),
        "text": "'GHOST'",
        "integer": "0",
        "boolean": "FALSE",
    }
    values = {column.name: by_type[column.type.name] for column in table.columns if not column.optional}
    if satellite.carried:  # an activity stream, whose readers count on these
        values |= {
            "activity": "'GHOST'",
            "activity_id": "'GHOST'",
            "link": "'GHOST'",
            "feature_json": dialect.json_value("'{}'"),
        }
    return values


def load_process_view(dialect: Dialect, settings: Settings) -> View:
    return View(settings.schemas.staging.relation("load_process"), render("deploy/load_process", dialect, settings))


def layouts(dialect: Dialect, model: SourceModel, columns_of: ColumnsOf | None = None) -> dict[str, Layout]:
    """Of the flow's tables that have other names. `columns_of` tells what the warehouse has of them."""
    by_table = {}
    for entity in (unit.entity for unit in loaders(model) if model.settings.named(unit.entity.table)):
        found = columns_of(names.stored_table(model, entity)) if columns_of else []
        if layout := Layout.of(dialect, model, entity, found):
            by_table[entity.table] = layout
    return by_table


def flow_tables(dialect: Dialect, model: SourceModel, columns_of: ColumnsOf | None = None) -> list[Table]:
    own = [] if model.source.rule else [tables.landing_table(model), tables.rejects_table(model)]
    if model.source.table:
        own.append(tables.seen_table(model))
    own += family_tables(model) if model.source.family else []
    named, entities = layouts(dialect, model, columns_of), (unit.entity for unit in loaders(model))
    return own + [
        named[one.table].indexed if one.table in named else tables.vault_table(model, one) for one in entities
    ]


def flow_views(
    dialect: Dialect, model: SourceModel, mapped: Mapped, columns_of: ColumnsOf | None = None
) -> Iterator[View]:
    """Each comes after the views that it reads."""
    settings = model.settings
    if model.source.rule:
        yield View(names.rule_view(model), business.rule_query(dialect, model))
        yield View(names.staging(model), business.rule_staging(dialect, model, mapped))
        yield from (view for satellite in model.satellites for view in _satellite_views(dialect, model, satellite))
        return
    for layout in layouts(dialect, model, columns_of).values():
        ghost = _ghost(dialect, model, layout.entity) if isinstance(layout.entity, Satellite) else None
        yield View(layout.own.relation, render("deploy/named_table", dialect, settings, layout=layout, ghost=ghost))
    yield View(names.reject_history(model), render("deploy/reject_history", dialect, settings, flow=model))
    yield View(names.open_rejects(model), render("deploy/open_rejects", dialect, settings, flow=model))
    yield View(names.staging(model), staging.base_staging(dialect, model, mapped))
    if model.source.review:
        yield View(
            names.exceptions(model), render("deploy/exceptions", dialect, settings, flow=model, code=UNKNOWN_KEY)
        )
    for feed in (feed for feed in model.hub_feeds if feed.array):
        yield View(names.staged(model, feed), staging.unravelled(dialect, model, feed))
    yield View(names.trapped_keys(model), staging.trapped_keys(dialect, model))
    for satellite in model.satellites:
        if secondary := names.secondary_staging(model, satellite):
            yield View(secondary, staging.secondary_staging(Timeline(dialect, model, satellite, mapped)))
        yield from _satellite_views(dialect, model, satellite)
    for unit in loaders(model) if settings.delta_views else ():
        yield View(names.delta_view(model, unit.entity), loads.new_rows(dialect, unit, mapped))


def _satellite_views(dialect: Dialect, model: SourceModel, satellite: Satellite) -> Iterator[View]:
    table = tables.vault_table(model, satellite)
    state = tables.state_columns(satellite)
    history = render(
        "deploy/history_view",
        dialect,
        model.settings,
        satellite=satellite,
        table=table,
        leading_columns=[column for column in table.columns if column not in state],
        state_columns=state,
        end_of_time=END_OF_TIME,
    )
    yield View(names.history_view(table.relation), history)
    yield View(names.current_view(table.relation), render("deploy/current_view", dialect, model.settings, table=table))
