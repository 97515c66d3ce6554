"""The statements of hub, link and satellite loaders."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.dialects import Dialect
from dvflow.model.entities import HubFeed, LinkFeed
from dvflow.plan.derive import loader_id
from dvflow.plan.units import HubUnit, LinkUnit, LoaderUnit, SatelliteUnit
from dvflow.plan.window import Window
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


def follows(unit: LoaderUnit) -> str | None:
    """The unit that must consume a delivery first. Effectivity finds a stored relationship's driver in the link."""
    if isinstance(unit, SatelliteUnit) and unit.satellite.drivers:
        return loader_id(unit.flow, unit.satellite.feed.parent)
    return None


def claim(dialect: Dialect, unit: LoaderUnit, load_number: str, window: Window | None = None) -> str:
    context = {"unit": unit, "load_number": load_number, "window": window, "follows": follows(unit)}
    return render("load/claim", dialect, unit.flow.settings, **context)


def new_rows(dialect: Dialect, unit: LoaderUnit, mapped: Mapped) -> str:
    """What the unit's next load inserts."""
    settings = unit.flow.settings
    if isinstance(unit, SatelliteUnit):
        return render("load/satellite", dialect, settings, t=Timeline(dialect, unit.flow, unit.satellite, mapped))
    if isinstance(unit, HubUnit):
        feeds = [_hub_values(dialect, feed) for feed in unit.feeds]
    else:
        feeds = [_link_values(dialect, unit.feed)]
    return render("load/keys", dialect, settings, unit=unit, feeds=feeds)


def insert(dialect: Dialect, unit: LoaderUnit, rows: str, stamp: Stamp) -> str:
    stamped = {
        "dv_load_timestamp": stamp.load_timestamp,
        "dv_task_id": stamp.run_id,
        "dv_jira_id": stamp.jira_id,
        "dv_user_id": stamp.user_id,
    }
    if not isinstance(unit, HubUnit | LinkUnit):
        stamped["dv_tenant_id"] = dialect.literal(unit.satellite.feed.tenant)
    table = vault_table(unit.flow, unit.entity)
    return render("load/insert", dialect, unit.flow.settings, table=table, new_rows=rows, stamped=stamped)


def _hub_values(dialect: Dialect, feed: HubFeed) -> dict[str, str]:
    parts = {name: dialect.quote(feed.staged_key_part(index)) for index, name in enumerate(feed.hub.business_key)}
    return {
        feed.hub.hashkey: dialect.quote(feed.staged_hashkey),
        **parts,
        "dv_collisioncode": dialect.literal(feed.collision_code),
        "dv_tenant_id": dialect.literal(feed.tenant),
    }


def _link_values(dialect: Dialect, feed: LinkFeed) -> dict[str, str]:
    return {
        feed.link.hashkey: dialect.quote(feed.staged_hashkey),
        **{participant.link_column: dialect.quote(participant.staged_hashkey) for participant in feed.participants},
        **{name: dialect.quote(feed.staged_key_part(index)) for index, name in enumerate(feed.link.identity)},
        "dv_tenant_id": dialect.literal(feed.tenant),
    }
