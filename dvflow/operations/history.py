"""One business key's timeline across the satellites of its hub and of its links."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from dvflow.engines.base import Row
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
        raise UsageError(f"Unknown hub '{hub_name}'", did_you_mean(hub_name, hubs))
    hub = hubs[hub_name]
    if len(key) != len(hub.business_key):
        raise UsageError(f"The key of {hub.table} is ({', '.join(hub.business_key)})", "Give one value for each part.")
    models = [model for model in vault.all_models if readable_deployment(session, model)]
    if not any(feed.hub == hub for model in models for feed in model.hub_feeds):
        raise DvflowError(f"{hub.table} is not deployed as the manifest describes it", "Run `dvflow run` first.")
    hub_table = session.engine.settings.schemas.vault.relation(hub.table)
    if not session.engine.count_rows(hub_table, _has_key(session, hub, key)):
        raise DvflowError(f"{hub.table} has no key {', '.join(key)}", "Check its spelling, and that it has loaded.")
    personal = set() if with_pii else personal_tables(vault)
    versions: list[Version] = []
    for model in models:
        for satellite in model.satellites:
            if any(participant.hub == hub for participant in _participants(satellite)):
                rows = session.engine.rows(_history_query(session, model, satellite, hub, key))
                versions += _versions(session, model, satellite, rows, personal)
    return sorted(versions, key=lambda version: (version.applied, version.satellite, version.of))


def _history_query(session: Session, model: SourceModel, satellite: Satellite, hub: Hub, key: Sequence[str]) -> str:
    """Returns the query of the satellite's rows for the key, in the layout that `_versions` reads."""
    feed, quote = satellite.feed, session.dialect.quote
    hashkey = quote(satellite.hashkey)
    joins = []
    if not isinstance(feed, HubFeed):
        joins.append(f"JOIN {_table(session, feed.link.table)} l ON l.{hashkey} = s.{hashkey}")
    key_parts = []
    collision_codes = []
    conditions = []
    for position, participant in enumerate(_participants(satellite)):
        alias = f"h{position}"
        reference = f"s.{hashkey}" if isinstance(feed, HubFeed) else f"l.{quote(participant.link_column)}"
        hub_table = _table(session, participant.hub.table)
        joins.append(f"LEFT JOIN {hub_table} {alias} ON {alias}.{quote(participant.hub.hashkey)} = {reference}")
        key_parts += [f"{alias}.{quote(column)}" for column in participant.hub.business_key]
        collision_codes.append(f"{alias}.dv_collisioncode")
        if participant.hub == hub:
            conditions.append(f"({_has_key(session, hub, key, f'{alias}.')})")
    satellite_key = [f"s.{quote(column)}" for column in satellite.key]
    selected = [
        "s.dv_applied_timestamp",
        "s.dv_applied_timestamp_end",
        "s.dv_currentflag",
        "s.dv_delivery_id",
        *key_parts,
        *collision_codes,
        *(f"s.{quote(column)}" for column in _value_columns(satellite)),
        *satellite_key,
    ]
    order = [*satellite_key, "s.dv_applied_timestamp", *(f"s.{quote(column.name)}" for column in satellite.sequence)]
    view = session.dialect.relation(names.history_view(names.vault_table(model, satellite)))
    return (
        f"SELECT {', '.join(selected)} FROM {view} s {' '.join(joins)}"
        f" WHERE {' OR '.join(conditions)} ORDER BY {', '.join(order)}"
    )


def _versions(
    session: Session, model: SourceModel, satellite: Satellite, rows: list[Row], personal: set[Relation]
) -> Iterator[Version]:
    """Turns the rows of `_history_query` into versions."""
    deliveries = session.ledger.deliveries.of(model.source.name)
    paths = {delivery.delivery_id: delivery.path or delivery.kind for delivery in deliveries}
    masked = set()
    if names.vault_table(model, satellite) in personal:
        # A rule may have computed any of its columns from personal data.
        masked = {column.name for column in satellite.payload if column.pii or model.source.rule}
    columns = _value_columns(satellite)
    participants = _participants(satellite)
    codes_start = sum(len(participant.hub.business_key) for participant in participants)
    values_start = codes_start + len(participants)
    for _, timeline in groupby(rows, lambda row: row[-len(satellite.key) :]):
        before: dict[str, Any] = {}
        for applied, until, is_current, delivery_id, *rest in timeline:
            values = dict(zip(columns, rest[values_start:], strict=False))
            is_all_new = not before or satellite.kind.holds_sets
            yield Version(
                applied=applied,
                until=None if is_current else until,
                satellite=satellite.table,
                of=_shown_key(key_parts=rest[:codes_start], collision_codes=rest[codes_start:values_start]),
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


def _has_key(session: Session, hub: Hub, key: Sequence[str], qualifier: str = "") -> str:
    """Returns the condition that a hub's row has the key, as given or as the standard treatment would store it."""
    quote, literal = session.dialect.quote, session.dialect.literal
    return " AND ".join(
        f"{qualifier}{quote(column)} IN ({literal(part)}, {literal(unicode14.upper(part.strip(' ')))})"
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
