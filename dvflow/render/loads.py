"""The statements of hub, link and satellite loaders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.entities import HubFeed, LinkFeed
from dvflow.model.relation import Relation
from dvflow.plan.derive import loader_id
from dvflow.plan.units import HubUnit, LinkUnit, LoaderUnit, SatelliteUnit, SourceUnit
from dvflow.plan.window import Window
from dvflow.render import rules, staging
from dvflow.render.layout import Layout
from dvflow.render.peer_recipes import recipe_for
from dvflow.render.recipe import Recipe
from dvflow.render.stored import StoredColumn
from dvflow.render.tables import vault_table
from dvflow.render.templates import render
from dvflow.render.timeline import Mapped, Timeline


@dataclass(frozen=True)
class Stamp:
    """What one transaction writes on its rows, each as SQL: a literal, or a variable in a script."""

    load_id: str = ":load_id"
    load_timestamp: str = ":load_timestamp"
    run_id: str = ":run_id"
    jira_id: str = ":jira_id"
    user_id: str = ":user_id"


@dataclass(frozen=True)
class Previous:
    id: int
    distinct_keys: frozenset[str]


@dataclass(frozen=True)
class InOrder:
    """Deliveries that come after all that a loader has consumed.

    `applied` is their applied timestamp, if they have only one. No key named in `distinct_keys` is told twice for one
    time. `is_small` says that they touch few of the stored keys, and `is_first` (only with `applied`) that there are none.
    `previous` is the delivery whose rows are their keys' newest state: a row that it has too needs no hashing.
    """

    ids: list[int]
    applied: datetime | None
    distinct_keys: frozenset[str]
    is_small: bool
    is_first: bool = False
    previous: Previous | None = None


def follows(unit: SourceUnit) -> str | None:
    """The unit that must consume a delivery first. Effectivity finds a stored relationship's driver in the link."""
    if isinstance(unit, SatelliteUnit) and unit.satellite.drivers:
        return loader_id(unit.model, unit.satellite.feed.parent)
    return None


def claim(dialect: Dialect, unit: SourceUnit, load_number: str, window: Window | None = None) -> str:
    context = {"unit": unit, "load_number": load_number, "window": window, "follows": follows(unit)}
    return render("load/claim", dialect, unit.model.settings, **context)


def new_rows(dialect: Dialect, unit: LoaderUnit, mapped: Mapped, *, is_audit: bool = False) -> str:
    """What the unit's next load inserts. In an audit: what its past loads should have inserted, and is not there."""
    settings = unit.model.settings
    if isinstance(unit, SatelliteUnit):
        timeline = Timeline(dialect, unit.model, unit.satellite, mapped, is_audit)
        observations = staging.secondary_staging(timeline) if is_audit and timeline.secondary else None
        return render("load/satellite", dialect, settings, t=timeline, observations=observations)
    return render("load/keys", dialect, settings, unit=unit, feeds=_feeds(dialect, unit), is_audit=is_audit)


def new_rows_in_order(dialect: Dialect, unit: LoaderUnit, mapped: Mapped, batch: InOrder) -> str | None:
    """The same rows as `new_rows`, for less. None if the unit has no cheaper way to them."""
    query = partial(render, dialect=dialect, settings=unit.model.settings, batch=batch)
    if isinstance(unit, SatelliteUnit):
        timeline = Timeline(dialect, unit.model, unit.satellite, mapped)
        if timeline.secondary:
            return None
        is_distinct = rules.key_name(unit.satellite.feed, unit.satellite.child_key) in batch.distinct_keys
        previous = _comparable(timeline, batch) if is_distinct else None
        return query("load/satellite_in_order", t=timeline, is_distinct=is_distinct, previous=previous)
    if batch.applied is None or unit.model.source.record_source_column:
        return None
    deciding: tuple[HubFeed | LinkFeed, ...] = (
        unit.feeds if isinstance(unit, HubUnit) else (unit.feed, *unit.feed.participants)
    )
    is_single = len(deciding) == 1 if isinstance(unit, HubUnit) else not unit.feed.unravelled
    is_distinct = is_single and any(rules.key_name(feed) in batch.distinct_keys for feed in deciding)
    if not is_distinct and unit.model.settings.hash.recipe != "dvflow":
        return None  # different keys may hash alike, and DISTINCT would keep both
    own = unit.feeds if isinstance(unit, HubUnit) else (unit.feed,)
    is_plain = not (unit.model.settings.templates or any(feed.unravelled for feed in own))
    return query(
        "load/keys_in_order",
        unit=unit,
        feeds=_feeds(dialect, unit),
        is_distinct=is_distinct,
        key_columns=[feed.key_columns for feed in own],
        previous=batch.previous if is_plain else None,
        has_repeats=is_plain and isinstance(unit, HubUnit) and not is_distinct,
    )


def _comparable(timeline: Timeline, batch: InOrder) -> Previous | None:
    """The previous delivery, if equal values in it mean an equal state of this satellite."""
    satellite, previous = timeline.satellite, batch.previous
    # An overridden template may hash other columns than those that would be compared.
    if previous is None or satellite.feed.unravelled or timeline.model.settings.templates:
        return None
    mapped_from = max(timeline.mapped.attributes.get(satellite.table, {}).values(), default=0)
    is_distinct = rules.key_name(satellite.feed, satellite.child_key) in previous.distinct_keys
    return previous if is_distinct and min(previous.id, *batch.ids) >= mapped_from else None


def _feeds(dialect: Dialect, unit: HubUnit | LinkUnit) -> list[tuple[Relation, dict[str, str]]]:
    if isinstance(unit, LinkUnit):
        return [(names.staged(unit.model, unit.feed), _link_values(dialect, unit.feed))]
    recipe = recipe_for(dialect, unit.model.settings.hash)
    return [(names.staged(unit.model, feed), _hub_values(recipe, feed)) for feed in unit.feeds]


def insert(
    dialect: Dialect,
    unit: LoaderUnit,
    rows: str,
    stamp: Stamp,
    *,
    numbered: Sequence[int] = (),
    found: Sequence[StoredColumn] = (),
) -> str:
    """If the rows keep their numbers in the deliveries `numbered`, dv_sid counts by those.

    It then has gaps, but the engine need not line the rows up.

    `found` are the columns of a table with other names.
    """
    table = names.stored_table(unit.model, unit.entity)
    ordinal = _position(dialect, unit, numbered) if numbered else dialect.row_counter
    supplied = {
        "dv_load_timestamp": stamp.load_timestamp,
        "dv_task_id": stamp.run_id,
        "dv_jira_id": stamp.jira_id,
        "dv_user_id": stamp.user_id,
        "dv_sid": f"(SELECT COALESCE(MAX(dv_sid), 0) FROM {dialect.relation(table)}) + {ordinal}",
    }
    if isinstance(unit, SatelliteUnit):
        supplied["dv_tenant_id"] = dialect.literal(unit.satellite.feed.tenant)
    own = {
        name: supplied.get(name) or dialect.quote(name) for name in vault_table(unit.model, unit.entity).column_names
    }
    if layout := Layout.of(dialect, unit.model, unit.entity, found):
        values = dict(pair for name, value in own.items() for pair in layout.written(name, value))
    else:
        values = {dialect.quote(name): value for name, value in own.items()}
    return render("load/insert", dialect, unit.model.settings, table=table, values=values, new_rows=rows)


def _position(dialect: Dialect, unit: LoaderUnit, ids: Sequence[int]) -> str:
    if len(ids) == 1:
        return "dv_row_number"
    rows = f"{dialect.relation(names.landing(unit.model))} WHERE dv_delivery_id IN ({', '.join(map(str, ids))})"
    return f"dv_row_number + (dv_delivery_id - {min(ids)}) * (SELECT MAX(dv_row_number) FROM {rows})"


def record(
    dialect: Dialect,
    unit: SourceUnit,
    load_number: str,
    stamp: Stamp,
    inserted: str,
    query_id: str | None = None,
    now: str = "",
) -> str:
    context = {"unit": unit, "load_number": load_number, "stamp": stamp, "inserted": inserted, "query_id": query_id}
    return render("load/record", dialect, unit.model.settings, now=now, **context)


def unscreened(dialect: Dialect, unit: SatelliteUnit, first_screened: int) -> Iterator[tuple[str, str]]:
    """Each reason for which the satellite traps a row, with a query for such a row in older deliveries."""
    recipe = recipe_for(dialect, unit.model.settings.hash)
    query = partial(render, "load/unscreened", dialect, unit.model.settings, unit=unit, first_screened=first_screened)
    for rule in rules.null_key_rules(recipe, [unit.satellite]):
        yield rule.reason, query(rule=rule, conflict=None)
    for conflict in rules.conflicts(recipe, [unit.satellite]):
        yield conflict.reason, query(conflict=conflict)


def _hub_values(recipe: Recipe, feed: HubFeed) -> dict[str, str]:
    dialect = recipe.dialect
    parts = {name: dialect.quote(feed.staged_key_part(index)) for index, name in enumerate(feed.hub.business_key)}
    return {
        feed.hub.hashkey: dialect.quote(feed.staged_hashkey),
        **parts,
        "dv_collisioncode": recipe.code(feed.collision_code, feed.code_column),
        "dv_tenant_id": recipe.code(feed.tenant, feed.tenant_column),
    }


def _link_values(dialect: Dialect, feed: LinkFeed) -> dict[str, str]:
    return {
        feed.link.hashkey: dialect.quote(feed.staged_hashkey),
        **{participant.link_column: dialect.quote(participant.staged_hashkey) for participant in feed.participants},
        **{name: dialect.quote(feed.staged_key_part(index)) for index, name in enumerate(feed.link.identity)},
        "dv_tenant_id": dialect.literal(feed.tenant),
    }
