"""Activity streams: a raw satellite of events for each entry, and one business satellite for each entity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.rules import rule_feed, rule_source
from dvflow.manifest.sections.business import ActivityStreamSpec
from dvflow.model import names
from dvflow.model.business import ACTIVITY_ATTRIBUTES, ACTIVITY_KEY, Activity, EventFeed, Rule, SameAs
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, HubFeed, Satellite
from dvflow.model.marts import ActivityTable
from dvflow.model.vault import SourceModel, Vault


def with_activity_streams(manifest: Manifest, vault: Vault, report: Report) -> Vault:
    by_hub: dict[Hub, list[EventFeed]] = {}
    for spec in (spec for file in manifest.files for spec in file.activity_streams):
        feeds = [feed for feed in vault.hub_feeds if (feed.hub.name, feed.source.name) == (spec.entity, spec.source)]
        feed = next((feed for feed in feeds if not feed.role and not feed.array), None)
        if feed is None:
            message = f"Source {quote(spec.source)} does not feed hub {quote(spec.entity)}"
            report.add(spec.at("entity"), message, "Add a hub_sources entry for the two, without a role.")
            continue
        raw = _raw_satellite(feed, {satellite.name for satellite in vault.satellites})
        vault = replace(vault, satellites=(*vault.satellites, raw))
        events = EventFeed(
            vault.settings.schemas.vault.relation(raw.table),
            tuple(_activities(spec, report)),
            path_of(spec.anonymous_id),
            path_of(spec.link),
            same_as=_same_as(spec, vault, feed.hub, report),
        )
        by_hub.setdefault(feed.hub, []).append(events)
    streams = tuple(_stream(vault, hub, events) for hub, events in by_hub.items())
    return replace(vault, rules=streams, marts=tuple(table for model in streams for table in _tables(model)))


def path_of(text: str | None) -> tuple[str, ...] | None:
    return tuple(text.removeprefix("$.").split(".")) if text else None


def _raw_satellite(feed: HubFeed, taken: set[str]) -> Satellite:
    columns = {column.name: column for column in feed.source.columns}
    name = names.default_satellite_name("non_historised", feed.hub.name, feed.source)
    identity = (columns["dv_event_code"], columns["dv_event_id"])
    name = f"{name}_{feed.source.name}" if name in taken else name
    return Satellite(name, "non_historised", feed, (columns["dv_object"],), child_key=identity)


def _activities(spec: ActivityStreamSpec, report: Report) -> Iterator[Activity]:
    if not spec.activities:
        report.add(spec.at("activities"), "No activity is mapped", "Add one, like {code: '1', name: open_account}.")
    codes = [one.code for one in spec.activities]
    for position, one in enumerate(spec.activities):
        if one.code in codes[:position]:
            report.add(one.at("code"), f"The code {quote(one.code)} is mapped twice", "Remove one.")
        features = tuple((name, path_of(path) or ()) for name, path in one.attributes.items())
        yield Activity(one.code, one.name, features, path_of(one.revenue))


def _same_as(spec: ActivityStreamSpec, vault: Vault, hub: Hub, report: Report) -> SameAs | None:
    if (same := spec.same_as) is None:
        return None
    link = next((link for link in vault.links if link.name == same.link), None)
    anonymous, known = (f"{hub.hashkey}_{role}" for role in (same.anonymous, same.known))
    if link is None:
        report.add(
            same.at("link"),
            f"Unknown link {quote(same.link)}",
            did_you_mean(same.link, [one.name for one in vault.links]),
        )
    elif anonymous == known or not {anonymous, known} <= set(link.participant_columns):
        report.add(
            same.at(), f"Link {quote(same.link)} does not have hub {quote(hub.name)} in both roles", "Check them."
        )
    else:
        table = vault.settings.schemas.vault.relation
        effectivity = next(
            (table(one.table) for one in vault.satellites if one.drivers and one.feed.parent == link), None
        )
        return SameAs(table(link.table), link.hashkey, anonymous, known, effectivity)
    return None


def _stream(vault: Vault, hub: Hub, events: list[EventFeed]) -> SourceModel:
    inputs = [vault.settings.schemas.vault.relation(hub.table)]
    for one in events:
        inputs.append(one.satellite)
        if one.same_as:
            inputs += filter(None, (one.same_as.link, one.same_as.effectivity))
    carried = tuple(Column(name, TEXT) for name in (*hub.business_key, "dv_collisioncode"))
    columns = [*carried, Column("dv_tenant_id", TEXT), *ACTIVITY_KEY, *ACTIVITY_ATTRIBUTES]
    source = rule_source(
        f"{hub.name}_activity", Rule(events=tuple(events), inputs=tuple(dict.fromkeys(inputs))), columns
    )
    feed = rule_feed(vault, source, (hub, None, hub.business_key), ["dv_collisioncode", "dv_tenant_id"])
    feed = replace(feed, treatment=feed.treatment if feed.treatment == "standard" else "exact")
    stream = Satellite(
        f"bv_nh_{hub.name}_stream", "non_historised", feed, ACTIVITY_ATTRIBUTES, child_key=ACTIVITY_KEY, carried=carried
    )
    return SourceModel(vault.settings, source, (feed,), (), (stream,))


def _tables(model: SourceModel) -> Iterator[ActivityTable]:
    (stream,), rule = model.satellites, model.source.rule
    assert rule is not None
    for activity in dict.fromkeys(one.name for feed in rule.events for one in feed.activities):
        name = f"dt_{stream.feed.parent.name}_stream_{activity}"
        relation, inputs = model.settings.schemas.marts.relation(name), (names.vault_table(model, stream),)
        yield ActivityTable(name=name, relation=relation, inputs=inputs, stream=stream, activity=activity)
