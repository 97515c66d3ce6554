"""From the model to units, in an order in which they can run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.model import names
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.vault import Flow, Vault
from dvflow.plan.units import (
    HubUnit,
    LandingUnit,
    LinkUnit,
    LoaderUnit,
    SatelliteUnit,
    SecondaryStagingUnit,
    StagingUnit,
    Unit,
)


def derive_units(vault: Vault) -> tuple[Unit, ...]:
    units = [unit for flow in vault.flows.values() for unit in flow_units(flow)]
    waits = {landing_unit(flow).id: _reviewing_hubs(vault, flow) for flow in vault.flows.values() if flow.source.review}
    return _in_order([replace(unit, depends_on=waits[unit.id]) if unit.id in waits else unit for unit in units])


def _reviewing_hubs(vault: Vault, flow: Flow) -> tuple[str, ...]:
    """A key is only unknown once the trusted sources have loaded theirs."""
    hubs = flow.source.review.hubs if flow.source.review else ()
    trusted = (feed for feed in vault.hub_feeds if feed.hub.name in hubs and not feed.source.review)
    return tuple(dict.fromkeys(loader_id(vault.flows[feed.source.name], feed.hub) for feed in trusted))


def _in_order(units: list[Unit]) -> tuple[Unit, ...]:
    """The manifest's order, as far as dependencies allow."""
    by_id, ordered = {unit.id: unit for unit in units}, dict[str, Unit]()
    stack = list(reversed(units))
    while stack:
        if waiting := [by_id[id] for id in stack[-1].depends_on if id not in ordered]:
            stack += reversed(waiting)
        else:
            unit = stack.pop()
            ordered.setdefault(unit.id, unit)
    return tuple(ordered.values())


def loaders(flow: Flow) -> list[LoaderUnit]:
    return [unit for unit in flow_units(flow) if isinstance(unit, LoaderUnit)]


def loader_id(flow: Flow, entity: Hub | Link | Satellite) -> str:
    """The ledger knows a loader by this id, so it must not change when other sources join the manifest."""
    return entity.table if isinstance(entity, Satellite) else f"{entity.table}__{flow.source.name}"


def landing_unit(flow: Flow) -> LandingUnit:
    return LandingUnit(id=f"land_{flow.source.name}", relation=names.landing(flow), depends_on=(), flow=flow)


def flow_units(flow: Flow) -> Iterator[Unit]:
    landing = landing_unit(flow)
    staging = StagingUnit(
        id=names.staging(flow).name, relation=names.staging(flow), depends_on=(landing.id,), flow=flow
    )
    yield landing
    yield staging
    for hub in dict.fromkeys(feed.hub for feed in flow.hub_feeds):
        yield HubUnit(
            id=loader_id(flow, hub),
            relation=names.vault_table(flow, hub),
            depends_on=(staging.id,),
            flow=flow,
            feeds=tuple(feed for feed in flow.hub_feeds if feed.hub == hub),
        )
    for feed in flow.link_feeds:
        hubs = dict.fromkeys(loader_id(flow, participant.hub) for participant in feed.participants)
        yield LinkUnit(
            id=loader_id(flow, feed.link),
            relation=names.vault_table(flow, feed.link),
            depends_on=(staging.id, *hubs),
            flow=flow,
            feed=feed,
        )
    for satellite in flow.satellites:
        yield from _satellite_units(flow, satellite, staging.id)


def _satellite_units(flow: Flow, satellite: Satellite, staging_id: str) -> Iterator[Unit]:
    reads = staging_id
    if view := names.secondary_staging(flow, satellite):
        yield SecondaryStagingUnit(id=view.name, relation=view, depends_on=(reads,), flow=flow, satellite=satellite)
        reads = view.name
    yield SatelliteUnit(
        id=loader_id(flow, satellite),
        relation=names.vault_table(flow, satellite),
        depends_on=(reads, loader_id(flow, satellite.feed.parent)),
        flow=flow,
        satellite=satellite,
    )
