"""Bridges, and the satellites that tell them since when each relationship is known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.manifest.report import quote
from dvflow.manifest.resolve.mart_scope import MartScope
from dvflow.manifest.sections.business import BridgeSpec, HopSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.model.entities import Hub, Link, LinkFeed, Satellite
from dvflow.model.fingerprints import fingerprint
from dvflow.model.marts import Bridge, Hop
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault

_LONGEST_NAME = 50  # which leaves room for the prefixes within PostgreSQL's 63 characters


def resolve_bridge(scope: MartScope, spec: BridgeSpec, relation: Relation) -> Bridge:
    start = hub = scope.find("hub", scope.hubs, spec.hub, spec.at("hub"))
    hops: list[Hop] = []
    for step in spec.path:
        hop, hub = _hop(scope, step, hub)
        is_repeated = any(hop.leaves == earlier.leaves or hop.link == earlier.link for earlier in hops)
        if is_repeated or hop.leaves == start.hashkey:
            raise scope.wrong(step.at(), "The path comes by this link or hub twice", "Split the bridge, or use roles.")
        hops.append(hop)
    if not hops:
        raise scope.wrong(spec.at("path"), "The path is empty", "Add a step, like {link: NAME, to: HUB}.")
    satellites = [satellite for hop in hops for satellite in hop.satellites]
    return Bridge(
        name=relation.name,
        relation=relation,
        inputs=scope.tables(start, *(hop.link for hop in hops), *satellites),
        description=spec.description,
        labels=labels_of(spec),
        parent=start,
        hops=tuple(hops),
        cadence=scope.cadence(spec),
    )


def with_implied_satellites(vault: Vault) -> Vault:
    """Return the vault with the satellites that its bridges follow, and that the manifest does not declare."""
    declared = {satellite.name for model in vault.all_models for satellite in model.satellites}
    followed = {satellite.name: satellite for mart in vault.marts for satellite in mart.followed}
    raw, rules = [], []
    for name, satellite in followed.items():
        if name in declared:
            continue
        feed = satellite.feed
        if isinstance(feed, LinkFeed) and feed.source.rule:
            rules.append(SourceModel(vault.settings, feed.source, feed.participants, (feed,), (satellite,)))
        else:
            raw.append(satellite)
    return replace(vault, satellites=(*vault.satellites, *raw), rules=(*vault.rules, *rules))


def _hop(scope: MartScope, step: HopSpec, hub: Hub) -> tuple[Hop, Hub]:
    """Return a bridge's step from `hub`, and the hub that it leads to."""
    feed = scope.find("link", scope.link_feeds, step.link, step.at("link"))
    participants = {participant.role or participant.hub.name: participant for participant in feed.participants}
    end = scope.find("participant", participants, step.to, step.at("to"))
    starts = [
        participant
        for participant in feed.participants
        if participant.hub == hub and participant is not end and step.via in (None, participant.role)
    ]
    if len(starts) != 1:
        message = f"Link {quote(step.link)} has {len(starts)} ways in from hub {quote(hub.name)}"
        raise scope.wrong(step.at(), message, "Name one role as 'via'.")
    effectivity = _effectivity(scope, step, feed.link)
    statuses = scope.statuses_of(feed.link)
    if step.status:
        statuses = {step.status: scope.find("status tracking satellite", statuses, step.status, step.at("status"))}
    hop = Hop(
        feed.link,
        starts[0].link_column,
        end.link_column,
        effectivity,
        sightings=() if effectivity else tuple(_sightings(scope, feed.link)),
        statuses=tuple(statuses.values()),
    )
    return hop, end.hub


def _effectivity(scope: MartScope, step: HopSpec, link: Link) -> Satellite | None:
    satellites = scope.satellites_of(link)
    candidates = {name: satellite for name, satellite in satellites.items() if satellite.kind.tracks_relationships}
    if step.effectivity:
        return scope.find("effectivity satellite", candidates, step.effectivity, step.at("effectivity"))
    if len(candidates) > 1:
        message = f"Link {quote(step.link)} has several effectivity satellites"
        raise scope.wrong(step.at(), message, "Name one as 'effectivity'.")
    return next(iter(candidates.values()), None)


def _sightings(scope: MartScope, link: Link) -> Iterator[Satellite]:
    """Yield, for each source of the link, a satellite whose timelines start when the source first had the relationship.

    The link itself cannot tell, since its row is that of whichever delivery happened to be loaded first.
    """
    for model in scope.vault.all_models:
        for feed in model.link_feeds:
            if feed.link != link or (model.source.rule and model.rule_target != link):
                continue
            declared = [satellite for satellite in model.active_satellites if satellite.feed.parent == link]
            # One row for each key is the least to read, and a multi-active set ends when its key is absent.
            declared.sort(key=lambda satellite: (satellite.kind.holds_sets, satellite.has_child_key))
            yield declared[0] if declared else _implied_satellite(scope, feed)


def _implied_satellite(scope: MartScope, feed: LinkFeed) -> Satellite:
    """A satellite without attributes, which has one row for each relationship."""
    link, source = feed.link, feed.source
    name = _plain_name(feed)
    taken = {*scope.satellites, *(model.source.name for model in scope.vault.all_models)}
    taken |= {_plain_name(other) for other in scope.vault.link_feeds if other.link != link}
    if len(name) > _LONGEST_NAME or name.casefold() in map(str.casefold, taken):
        name = f"{name[: _LONGEST_NAME - 9]}_{fingerprint(link.name, source.name)[:8]}"
    if source.rule:  # a rule fills one table, so the satellite gets a copy of it
        source = replace(source, name=name)
        participants = tuple(replace(participant, source=source) for participant in feed.participants)
        feed = replace(feed, source=source, participants=participants)
    # Only a tracking satellite can follow the keys of an array.
    type = "record_tracking" if feed.unravelled else "standard"
    description = f"Since when each relationship of {link.table} is known."
    return Satellite(name, type, feed, description=description, labels=link.labels)


def _plain_name(feed: LinkFeed) -> str:
    return f"bv_seen_{feed.link.name}" if feed.source.rule else f"seen_{feed.link.name}_{feed.source.name}"
