"""One business key's timeline across the satellites of its hub and of its links."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.model import names, unicode14
from dvflow.model.entities import Hub, HubFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations.check import readable_deployment
from dvflow.operations.personal_data import personal_tables
from dvflow.session import Session

MASK = "***"


@dataclass(frozen=True)
class Version:
    """`of` is the hub's key or the link's keys, with any collision code. `changed` names the values that differ from the version before."""

    applied: datetime
    until: datetime | None
    satellite: str
    of: str
    values: dict[str, object]
    changed: tuple[str, ...]
    delivery: str | None

    def holds_at(self, moment: datetime) -> bool:
        return self.applied <= moment and (self.until is None or moment < self.until)


def history(session: Session, vault: Vault, hub_name: str, key: Sequence[str], *, with_pii: bool) -> list[Version]:
    hubs = {hub.name: hub for hub in vault.hubs}
    if hub_name not in hubs:
        raise UsageError(f"Unknown hub '{hub_name}'", did_you_mean(hub_name, hubs))
    hub = hubs[hub_name]
    if len(key) != len(hub.business_key):
        raise UsageError(f"The key of {hub.table} is ({', '.join(hub.business_key)})", "Give one value for each part.")
    models = [model for model in vault.all_models if readable_deployment(session, model)]
    if not any(feed.hub == hub for model in models for feed in model.hub_feeds):
        raise DvflowError(f"{hub.table} is not deployed as the manifest describes it", "Run `dvflow run` first.")
    if not session.engine.value(f"SELECT COUNT(*) FROM {_table(session, hub.table)} h WHERE {_is(session, hub, key)}"):
        raise DvflowError(f"{hub.table} has no key {', '.join(key)}", "Check its spelling, and that it has loaded.")
    personal = set() if with_pii else personal_tables(vault)
    versions = [
        version
        for model in models
        for satellite in model.satellites
        for version in _versions(session, model, satellite, hub, key, personal)
    ]
    return sorted(versions, key=lambda one: (one.applied, one.satellite, one.of))


def _computed_columns(satellite: Satellite) -> list[str]:
    """The columns that dvflow fills and that are part of a version. The numbers of a set's rows are not."""
    if satellite.kind.tracks_satellites:
        return ["dv_record_target"]
    return [] if satellite.kind.holds_sets else [column.name for column in satellite.kind.state_columns]


def _table(session: Session, name: str) -> str:
    return session.dialect.relation(session.engine.settings.schemas.vault.relation(name))


def _is(session: Session, hub: Hub, key: Sequence[str], alias: str = "h") -> str:
    """As given, or as the standard treatment would store it."""
    quote, literal = session.dialect.quote, session.dialect.literal
    return " AND ".join(
        f"{alias}.{quote(column)} IN ({literal(part)}, {literal(unicode14.upper(part.strip(' ')))})"
        for column, part in zip(hub.business_key, key, strict=True)
    )


def _versions(
    session: Session, model: SourceModel, satellite: Satellite, hub: Hub, key: Sequence[str], personal: set[Relation]
) -> Iterator[Version]:
    feed, quote = satellite.feed, session.dialect.quote
    participants = (feed,) if isinstance(feed, HubFeed) else feed.participants
    wanted = [f"({_is(session, hub, key, f'h{n}')})" for n, one in enumerate(participants) if one.hub == hub]
    if not wanted:
        return
    hashkey, joins = quote(satellite.hashkey), []
    if not isinstance(feed, HubFeed):
        joins.append(f"JOIN {_table(session, feed.link.table)} l ON l.{hashkey} = s.{hashkey}")
    for n, one in enumerate(participants):
        held_in = f"s.{hashkey}" if isinstance(feed, HubFeed) else f"l.{quote(one.link_column)}"
        joins.append(f"LEFT JOIN {_table(session, one.hub.table)} h{n} ON h{n}.{quote(one.hub.hashkey)} = {held_in}")
    keys = [f"h{n}.{quote(column)}" for n, one in enumerate(participants) for column in one.hub.business_key]
    codes = [f"h{n}.dv_collisioncode" for n in range(len(participants))]
    columns = [*(column.name for column in satellite.payload), *_computed_columns(satellite)]
    timeline = [f"s.{quote(column)}" for column in satellite.key]
    listed = ["s.dv_applied_timestamp", "s.dv_applied_timestamp_end", "s.dv_currentflag", "s.dv_delivery_id"]
    listed += [*keys, *codes, *(f"s.{quote(column)}" for column in columns), *timeline]
    order = [*timeline, listed[0], *(f"s.{quote(column.name)}" for column in satellite.sequence)]
    view = session.dialect.relation(names.history_view(names.vault_table(model, satellite)))
    rows = session.engine.rows(
        f"SELECT {', '.join(listed)} FROM {view} s {' '.join(joins)} WHERE {' OR '.join(wanted)} ORDER BY {', '.join(order)}"
    )
    paths = {one.delivery_id: one.path or one.kind for one in session.ledger.deliveries.of(model.source.name)}
    is_personal = names.vault_table(model, satellite) in personal
    hidden = {column.name for column in satellite.payload if is_personal and (column.pii or model.source.rule)}
    for _, own in groupby(rows, lambda row: row[-len(timeline) :]):
        before: dict[str, Any] = {}
        for applied, until, is_current, delivery_id, *rest in own:
            values = dict(zip(columns, rest[len(keys) + len(codes) :], strict=False))
            named = [code for code in dict.fromkeys(rest[len(keys) :][: len(codes)]) if code not in (None, "default")]
            is_whole = not before or satellite.kind.holds_sets
            yield Version(
                applied,
                None if is_current else until,
                satellite.table,
                ", ".join(map(str, rest[: len(keys)])) + "".join(f" ({code})" for code in named),
                {name: MASK if name in hidden else value for name, value in values.items()},
                tuple(name for name in columns if is_whole or values[name] != before[name]),
                paths.get(delivery_id),
            )
            before = values
