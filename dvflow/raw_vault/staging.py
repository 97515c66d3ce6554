"""The staging views, which add hashes to the accepted rows, and turn them into each satellite's observations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from dvflow.handler import DataVersion, Handler, SqlContext, UnitType
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP
from dvflow.model.entities import HubFeed
from dvflow.model.vault import SourceModel
from dvflow.plan.units import SecondaryStagingUnit, StagingUnit
from dvflow.raw_vault.timeline import Timeline, staged_name
from dvflow.session import Session
from dvflow.sqlgen.change_sql import row_key
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.tables import END_OF_TIME
from dvflow.sqlgen.templates import render


class _ViewHandler(Handler[UnitType]):
    """Staging is only views, so the unit has nothing to do once it is deployed."""

    @classmethod
    def data_versions(cls, session: Session, handlers: Sequence[Self]) -> Iterator[DataVersion]:
        changes = session.ledger.overview.last_changes({handler.unit.source for handler in handlers})
        for unit in (handler.unit for handler in handlers):
            if accepted := changes[unit.source].accepted:
                yield DataVersion(unit.id, unit.relation, accepted)


class StagingHandler(_ViewHandler[StagingUnit]):
    def views(self, context: SqlContext) -> Iterator[View]:
        dialect, model = context.dialect, self.unit.model
        base = render("staging/base", dialect, model.settings, flow=model, hashes=staged_hashes(context, model))
        yield View(names.staging(model), base)
        for feed in model.hub_feeds:
            if feed.array:
                yield View(names.staged(model, feed), _unravelled(dialect, model, feed))
        yield View(names.trapped_keys(model), _trapped_keys(dialect, model))


class SecondaryStagingHandler(_ViewHandler[SecondaryStagingUnit]):
    def views(self, context: SqlContext) -> Iterator[View]:
        timeline = Timeline(context.dialect, self.unit.model, self.unit.satellite, context.mapped)
        yield View(self.unit.relation, observations_query(timeline))


def observations_query(timeline: Timeline) -> str:
    """The query of a satellite's secondary staging."""
    template = f"staging/{timeline.satellite.kind.name}"
    return render(template, timeline.dialect, timeline.model.settings, t=timeline, end_of_time=END_OF_TIME)


def staged_hashes(context: SqlContext, model: SourceModel) -> Iterator[tuple[str, str]]:
    """The name and the expression of each key and hashdiff that base staging computes."""
    recipe = recipe_for(context.dialect, model.settings.hash)
    yield from _staged_keys(recipe, model, array=None)
    for feed in model.reference_feeds:
        yield feed.staged_hashkey, recipe.hashkey(feed)
    if model.source.is_change_feed:
        yield "dv_row_key", row_key(context.dialect, model.source.key)
    for satellite in model.satellites:
        payload = context.mapped.operands(context.dialect, satellite)
        if satellite.kind.holds_sets:
            yield staged_name("member", satellite), recipe.diff_input(payload)
        elif satellite.kind.staging_view is None:
            added = context.mapped.added_to(satellite)
            yield staged_name("hashdiff", satellite), recipe.state_hash(satellite.payload, payload, added)
            if satellite.has_child_key:
                # An event with no declared identity is known by its time and content.
                identity = context.mapped.hashed(context.dialect, model.source, satellite.child_key)
                identity = identity or [("dv_applied_timestamp", TIMESTAMP), *payload]
                yield staged_name("childkey", satellite), recipe.hashdiff(identity)


def _staged_keys(recipe: Recipe, model: SourceModel, array: HubFeed | None) -> Iterator[tuple[str, str]]:
    """The hash keys and key parts that depend on the elements of `array`, or with None on no array."""
    for hub_feed in model.hub_feeds:
        if hub_feed.unravelled == array:
            yield hub_feed.staged_hashkey, recipe.hashkey(hub_feed)
            for position, column in enumerate(hub_feed.columns):
                yield hub_feed.staged_key_part(position), recipe.key_part(column, hub_feed.treatment)
    for link_feed in model.link_feeds:
        if link_feed.unravelled == array:
            yield link_feed.staged_hashkey, recipe.hashkey(link_feed)
            for position, column in enumerate(link_feed.identity):
                yield link_feed.staged_key_part(position), recipe.key_part(column)


def _unravelled(dialect: Dialect, model: SourceModel, feed: HubFeed) -> str:
    assert feed.array is not None
    texts = [dialect.cast(f"s.{dialect.quote(column.name)}", TEXT) for column in feed.array.columns]
    elements = dialect.elements(feed.array.kind, texts, feed.array.separator)
    hashes = _staged_keys(recipe_for(dialect, model.settings.hash), model, feed)
    return render("staging/unravelled", dialect, model.settings, flow=model, elements=elements, hashes=hashes)


def _trapped_keys(dialect: Dialect, model: SourceModel) -> str:
    required = [feed for satellite in model.satellites for feed in satellite.required_keys]
    context = {"flow": model, "key_columns": model.key_columns, "required": required}
    return render("staging/trapped_keys", dialect, model.settings, **context)
