"""Activity streams: a raw satellite of events for each entry, and one business satellite for each entity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.rules import RuleKey, rule_feed, rule_source
from dvflow.manifest.sections.business import ActivityStreamSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.values import parse_path
from dvflow.model import names
from dvflow.model.business import (
    ACTIVITY_ATTRIBUTES,
    ACTIVITY_KEY,
    Activity,
    EventFeed,
    KeyedInput,
    Route,
    Rule,
    SameAs,
)
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, HubFeed, Satellite
from dvflow.model.labels import Labels
from dvflow.model.marts import ActivityTable
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault


def with_activity_streams(manifest: Manifest, vault: Vault, report: Report) -> Vault:
    """Return the vault with the satellites, rules and per-activity tables of its activity streams."""
    specs = [spec for file in manifest.files for spec in file.activity_streams]
    by_hub: dict[Hub, list[EventFeed]] = {}
    for spec in specs:
        feed = _hub_feed(spec, vault)
        if feed is None:
            message = f"Source {quote(spec.source)} does not feed hub {quote(spec.entity)}"
            report.add(spec.at("entity"), message, "Add a hub_sources entry for the two, without a role.")
            continue
        raw = _raw_satellite(feed, {satellite.name for satellite in vault.satellites}, labels_of(spec))
        vault = replace(vault, satellites=(*vault.satellites, raw))
        event_feed = EventFeed(
            satellite=vault.settings.schemas.vault.relation(raw.table),
            activities=tuple(_activities(spec, report)),
            anonymous_id=parse_path(spec.anonymous_id) if spec.anonymous_id else None,
            link=parse_path(spec.link) if spec.link else None,
            same_as=_same_as(spec, vault, feed.hub, report),
        )
        by_hub.setdefault(feed.hub, []).append(event_feed)
    streams = tuple(_stream(vault, hub, event_feeds, _stream_labels(hub, specs)) for hub, event_feeds in by_hub.items())
    return replace(vault, rules=streams, marts=tuple(table for model in streams for table in _activity_tables(model)))


def _stream_labels(hub: Hub, specs: list[ActivityStreamSpec]) -> Labels:
    """The entries of one entity fill one stream, which has the tags and owners of them all."""
    return Labels.merged(labels_of(spec) for spec in specs if spec.entity == hub.name)


def _hub_feed(spec: ActivityStreamSpec, vault: Vault) -> HubFeed | None:
    for feed in vault.hub_feeds:
        if feed.hub.name == spec.entity and feed.source.name == spec.source and not feed.role and not feed.array:
            return feed
    return None


def _raw_satellite(feed: HubFeed, taken: set[str], labels: Labels) -> Satellite:
    """Make the satellite that stores every event as it was delivered."""
    columns = {column.name: column for column in feed.source.columns}
    name = names.default_satellite_name("non_historised", feed.hub.name, feed.source)
    if name in taken:
        name = f"{name}_{feed.source.name}"
    identity = (columns["dv_event_code"], columns["dv_event_id"])
    return Satellite(
        name, "non_historised", feed, attributes=(columns["dv_object"],), child_key=identity, labels=labels
    )


def _activities(spec: ActivityStreamSpec, report: Report) -> Iterator[Activity]:
    if not spec.activities:
        report.add(spec.at("activities"), "No activity is mapped", "Add one, like {code: '1', name: open_account}.")
    codes = set()
    for activity in spec.activities:
        if activity.code in codes:
            report.add(activity.at("code"), f"The code {quote(activity.code)} is mapped twice", "Remove one.")
        codes.add(activity.code)
        features = tuple((name, parse_path(path)) for name, path in activity.attributes.items())
        revenue = parse_path(activity.revenue) if activity.revenue else None
        yield Activity(activity.code, activity.name, features, revenue)


def _same_as(stream: ActivityStreamSpec, vault: Vault, hub: Hub, report: Report) -> SameAs | None:
    spec = stream.same_as
    if spec is None:
        return None
    links = {link.name: link for link in vault.links}
    link = links.get(spec.link)
    if link is None:
        report.add(spec.at("link"), f"Unknown link {quote(spec.link)}", did_you_mean(spec.link, links))
        return None
    anonymous = f"{hub.hashkey}_{spec.anonymous}"
    known = f"{hub.hashkey}_{spec.known}"
    if anonymous == known or not {anonymous, known} <= set(link.participant_columns):
        message = f"Link {quote(spec.link)} does not have hub {quote(hub.name)} in both roles"
        report.add(spec.at(), message, "Set 'anonymous' and 'known' to two different roles of that hub in the link.")
        return None
    schema = vault.settings.schemas.vault
    satellites = [
        satellite
        for satellite in vault.satellites
        if satellite.kind.tracks_relationships and satellite.feed.parent == link
    ]
    effectivity = schema.relation(satellites[0].table) if satellites else None
    return SameAs(schema.relation(link.table), link.hashkey, anonymous, known, effectivity)


def _stream(vault: Vault, hub: Hub, event_feeds: list[EventFeed], labels: Labels) -> SourceModel:
    """Make the rule that turns a hub's events into activities, and the business satellite that it fills."""
    hub_table = vault.settings.schemas.vault.relation(hub.table)
    inputs = [hub_table]
    for event_feed in event_feeds:
        inputs.append(event_feed.satellite)
        if same_as := event_feed.same_as:
            inputs.append(same_as.link)
            if same_as.effectivity:
                inputs.append(same_as.effectivity)
    keyed = tuple(_resolving_inputs(hub, hub_table, event_feeds))
    rule = Rule(events=tuple(event_feeds), inputs=tuple(dict.fromkeys(inputs)), keyed=keyed)
    carried = tuple(Column(name, TEXT) for name in (*hub.business_key, "dv_collisioncode"))
    columns = [*carried, Column("dv_tenant_id", TEXT), *ACTIVITY_KEY, *ACTIVITY_ATTRIBUTES]
    source = rule_source(f"{hub.name}_activity", rule, columns)
    feed = rule_feed(vault, source, RuleKey(hub, None, hub.business_key), ["dv_collisioncode", "dv_tenant_id"])
    if feed.treatment != "standard":
        feed = replace(feed, treatment="exact")  # the keys come from the hub, where they are already treated
    stream = Satellite(
        f"bv_nh_{hub.name}_stream",
        "non_historised",
        feed,
        ACTIVITY_ATTRIBUTES,
        child_key=ACTIVITY_KEY,
        carried=carried,
        labels=labels,
    )
    return SourceModel(vault.settings, source, hub_feeds=(feed,), satellites=(stream,))


def _resolving_inputs(hub: Hub, hub_table: Relation, event_feeds: list[EventFeed]) -> Iterator[KeyedInput]:
    """Yield the tables that say whose an event is, as they are reached from the key that it was sent under."""
    resolutions = list(dict.fromkeys(feed.same_as for feed in event_feeds if feed.same_as))
    to_known = tuple(Route(same_as.link, same_as.anonymous, same_as.known) for same_as in resolutions)
    yield KeyedInput(hub_table, hub.hashkey, is_direct=True, routes=to_known)
    for link, same_as in {same_as.link: same_as for same_as in resolutions}.items():
        routes = tuple(Route(link, route.enters, same_as.hashkey) for route in to_known if route.link == link)
        for table in filter(None, (link, same_as.effectivity)):
            yield KeyedInput(table, same_as.hashkey, routes=routes)


def _activity_tables(model: SourceModel) -> Iterator[ActivityTable]:
    (stream,) = model.satellites
    rule = model.source.rule
    assert rule is not None
    inputs = (names.vault_table(model, stream),)
    activity_names = [activity.name for feed in rule.events for activity in feed.activities]
    for activity in dict.fromkeys(activity_names):
        name = f"dt_{stream.feed.parent.name}_stream_{activity}"
        relation = model.settings.schemas.marts.relation(name)
        yield ActivityTable(
            name=name, relation=relation, inputs=inputs, stream=stream, activity=activity, labels=stream.labels
        )
