"""The queries behind the staging views."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP
from dvflow.model.entities import HubFeed
from dvflow.model.vault import SourceModel
from dvflow.render.peer_recipes import recipe_for
from dvflow.render.recipe import Recipe
from dvflow.render.templates import render
from dvflow.render.timeline import END_OF_TIME, Mapped, Timeline, staged_name


def base_staging(dialect: Dialect, model: SourceModel, mapped: Mapped) -> str:
    computed = hashes(recipe_for(dialect, model.settings.hash), model, mapped)
    return render("staging/base", dialect, model.settings, flow=model, hashes=computed)


def trapped_keys(dialect: Dialect, model: SourceModel) -> str:
    required = [feed for satellite in model.satellites for feed in satellite.required_keys]
    context = {"flow": model, "key_columns": model.key_columns, "required": required}
    return render("staging/trapped_keys", dialect, model.settings, **context)


def secondary_staging(timeline: Timeline) -> str:
    template = f"staging/{timeline.satellite.type}"
    return render(template, timeline.dialect, timeline.model.settings, t=timeline, end_of_time=END_OF_TIME)


def unravelled(dialect: Dialect, model: SourceModel, feed: HubFeed) -> str:
    assert feed.array is not None
    recipe = recipe_for(dialect, model.settings.hash)
    texts = [dialect.cast(f"s.{dialect.quote(column.name)}", TEXT) for column in feed.array.columns]
    elements = dialect.elements(feed.array.kind, texts, feed.array.separator)
    return render(
        "staging/unravelled", dialect, model.settings, flow=model, elements=elements, hashes=_keys(recipe, model, feed)
    )


def _keys(recipe: Recipe, model: SourceModel, array: HubFeed | None) -> Iterator[tuple[str, str]]:
    for hub_feed in (feed for feed in model.hub_feeds if feed.unravelled == array):
        yield hub_feed.staged_hashkey, recipe.hashkey(hub_feed)
        for position, column in enumerate(hub_feed.columns):
            yield hub_feed.staged_key_part(position), recipe.key_part(column, hub_feed.treatment)
    for link_feed in (feed for feed in model.link_feeds if feed.unravelled == array):
        yield link_feed.staged_hashkey, recipe.hashkey(link_feed)
        for position, column in enumerate(link_feed.identity):
            yield link_feed.staged_key_part(position), recipe.key_part(column)


def hashes(recipe: Recipe, model: SourceModel, mapped: Mapped) -> Iterator[tuple[str, str]]:
    yield from _keys(recipe, model, None)
    for satellite in model.satellites:
        payload = mapped.operands(recipe.dialect, satellite)
        if satellite.type == "multi_active":
            yield staged_name("member", satellite), recipe.diff_input(payload)
        elif names.secondary_staging(model, satellite) is None:
            added = mapped.attributes.get(satellite.table, {})
            yield staged_name("hashdiff", satellite), recipe.state_hash(satellite.payload, payload, added)
            if satellite.has_child_key:
                # An event with no declared identity is known by its time and content.
                identity = recipe.operands(satellite.child_key) or [("dv_applied_timestamp", TIMESTAMP), *payload]
                yield staged_name("childkey", satellite), recipe.hashdiff(identity)
