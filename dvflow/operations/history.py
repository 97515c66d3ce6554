"""One business key's timeline across the satellites of its hub and of its links."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from dvflow.engines.connection import Row
from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.model import names, unicode14
from dvflow.model.entities import Hub, HubFeed, LinkFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations.check import readable_deployment
from dvflow.plan.personal_data import personal_tables
from dvflow.session import Session
from dvflow.sqlgen.narrowing import history_where, is_among

MASK = "***"
_KEYS_PER_QUERY = 5000

ShownKeys = dict[bytes, str]
"""By hash key: the business keys, as they are shown."""


@dataclass(frozen=True)
class Version:
    """One state of a satellite, and the time for which it held.

    Attributes:
        of: The hub's key or the link's keys, with any collision code.
        changed: The names of the values that differ from the version before.
        delivery: The path of the delivery that brought it, or its kind if it has no path.
    """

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
    """Returns every version that concerns the key, oldest first. Without `with_pii`, personal values are masked."""
    hubs = {hub.name: hub for hub in vault.hubs}
    if hub_name not in hubs:
        _refuse_reference(vault, hub_name)
        raise UsageError(f"Unknown hub '{hub_name}'", did_you_mean(hub_name, hubs))
    hub = hubs[hub_name]
    if len(key) != len(hub.business_key):
        raise UsageError(f"The key of {hub.table} is ({', '.join(hub.business_key)})", "Give one value for each part.")
    models = [model for model in vault.all_models if readable_deployment(session, model)]
    if not any(feed.hub == hub for model in models for feed in model.hub_feeds):
        raise DvflowError(f"{hub.table} is not deployed as the manifest describes it", "Run `dvflow run` first.")
    own_keys = _hub_keys(session, hub, key)
    if not own_keys:
        raise DvflowError(f"{hub.table} has no key {', '.join(key)}", "Check its spelling, and that it has loaded.")
    personal = set() if with_pii else personal_tables(vault)
    keys_by_parent = {hub.table: own_keys}
    versions: list[Version] = []
    for model in models:
        for satellite in model.satellites:
            feed = satellite.feed
            if any(participant.hub == hub for participant in _participants(satellite)):
                if isinstance(feed, LinkFeed) and feed.link.table not in keys_by_parent:
                    keys_by_parent[feed.link.table] = _link_keys(session, feed, hub, own_keys)
                versions += _versions(session, model, satellite, keys_by_parent[feed.parent.table], personal)
    return sorted(versions, key=lambda version: (version.applied, version.satellite, version.of))


def _refuse_reference(vault: Vault, name: str) -> None:
    for satellite in vault.satellites:
        if satellite.is_reference and name in (satellite.feed.parent.name, satellite.table):
            view = names.history_view(vault.settings.schemas.vault.relation(satellite.table))
            raise UsageError(f"'{name}' is a reference table, and has no hub", f"Select the code's rows from {view}.")


def _hub_keys(session: Session, hub: Hub, key: Sequence[str]) -> ShownKeys:
    """Finds the key under every collision code."""
    columns = ", ".join(map(session.dialect.quote, (hub.hashkey, "dv_collisioncode", *hub.business_key)))
    query = f"SELECT {columns} FROM {_table(session, hub.table)} WHERE {_has_key(session, hub, key)}"
    return {bytes(hashkey): _shown_key(parts, [code]) for hashkey, code, *parts in session.engine.rows(query)}


def _link_keys(session: Session, feed: LinkFeed, hub: Hub, hub_keys: ShownKeys) -> ShownKeys:
    """Finds the link's rows that have one of the hub's keys, in any role."""
    dialect, quote = session.dialect, session.dialect.quote
    joins = []
    key_parts = []
    collision_codes = []
    conditions = []
    for position, participant in enumerate(feed.participants):
        alias, reference = f"h{position}", f"l.{quote(participant.link_column)}"
        hub_table = _table(session, participant.hub.table)
        joins.append(f"LEFT JOIN {hub_table} {alias} ON {alias}.{quote(participant.hub.hashkey)} = {reference}")
        key_parts += [f"{alias}.{quote(column)}" for column in participant.hub.business_key]
        collision_codes.append(f"{alias}.dv_collisioncode")
        if participant.hub == hub:
            conditions.append(is_among(dialect, reference, hub_keys))
    rows = session.engine.rows(
        f"SELECT l.{quote(feed.link.hashkey)}, {', '.join([*key_parts, *collision_codes])}"
        f" FROM {_table(session, feed.link.table)} l {' '.join(joins)} WHERE {' OR '.join(conditions)}"
    )
    return {bytes(hashkey): _shown_key(rest[: len(key_parts)], rest[len(key_parts) :]) for hashkey, *rest in rows}


def _history_rows(session: Session, model: SourceModel, satellite: Satellite, hashkeys: list[bytes]) -> Iterator[Row]:
    """Yields the satellite's rows for those keys, timeline by timeline, in the layout that `_versions` reads."""
    dialect, quote = session.dialect, session.dialect.quote
    interval = ["dv_applied_timestamp", "dv_applied_timestamp_end", "dv_currentflag", "dv_delivery_id"]
    selected = ", ".join(map(quote, [*satellite.key, *interval, *_value_columns(satellite)]))
    order = ", ".join(map(quote, [*satellite.key, "dv_applied_timestamp", *(one.name for one in satellite.sequence)]))
    for start in range(0, len(hashkeys), _KEYS_PER_QUERY):
        condition = is_among(dialect, quote(satellite.hashkey), hashkeys[start : start + _KEYS_PER_QUERY])
        rows = history_where(dialect, model.settings, satellite, condition)
        yield from session.engine.rows(f"SELECT {selected} FROM {rows} h ORDER BY {order}")


def _versions(
    session: Session, model: SourceModel, satellite: Satellite, keys: ShownKeys, personal: set[Relation]
) -> Iterator[Version]:
    deliveries = session.ledger.deliveries.of(model.source.name)
    paths = {delivery.delivery_id: delivery.path or delivery.kind for delivery in deliveries}
    masked = set()
    if names.vault_table(model, satellite) in personal:
        # A rule may have computed any of its columns from personal data.
        masked = {column.name for column in satellite.payload if column.pii or model.source.rule}
    columns, key_length = _value_columns(satellite), len(satellite.key)
    rows = _history_rows(session, model, satellite, list(keys))
    for (hashkey, *_), timeline in groupby(rows, lambda row: row[:key_length]):
        before: dict[str, Any] = {}
        for row in timeline:
            applied, until, is_current, delivery_id, *rest = row[key_length:]
            values = dict(zip(columns, rest, strict=True))
            is_all_new = not before or satellite.kind.holds_sets
            yield Version(
                applied=applied,
                until=None if is_current else until,
                satellite=satellite.table,
                of=keys[bytes(hashkey)],
                values={name: MASK if name in masked else value for name, value in values.items()},
                changed=tuple(name for name in columns if is_all_new or values[name] != before[name]),
                delivery=paths.get(delivery_id),
            )
            before = values


def _participants(satellite: Satellite) -> Sequence[HubFeed]:
    """Returns the feed of each hub that the satellite describes: its parent's, or those of its link."""
    feed = satellite.feed
    return (feed,) if isinstance(feed, HubFeed) else feed.participants


def _value_columns(satellite: Satellite) -> list[str]:
    """Returns the columns that make up a version: the payload, and any state that dvflow works out."""
    columns = [column.name for column in satellite.payload]
    if satellite.kind.tracks_satellites:
        columns.append("dv_record_target")
    elif not satellite.kind.holds_sets:  # the numbers of a set's rows are no part of a version
        columns += [column.name for column in satellite.kind.state_columns]
    return columns


def _has_key(session: Session, hub: Hub, key: Sequence[str]) -> str:
    """Returns the condition that a hub's row has the key, as given or as the standard treatment would store it."""
    quote, literal = session.dialect.quote, session.dialect.literal
    return " AND ".join(
        f"{quote(column)} IN ({literal(part)}, {literal(unicode14.upper(part.strip(' ')))})"
        for column, part in zip(hub.business_key, key, strict=True)
    )


def _shown_key(key_parts: Sequence[object], collision_codes: Sequence[str | None]) -> str:
    text = ", ".join(map(str, key_parts))
    for code in dict.fromkeys(collision_codes):
        if code not in (None, "default"):
            text += f" ({code})"
    return text


def _table(session: Session, name: str) -> str:
    return session.dialect.relation(session.engine.settings.schemas.vault.relation(name))
