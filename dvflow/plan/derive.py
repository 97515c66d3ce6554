"""From the model to units, in an order in which they can run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from dvflow.model import names
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.relation import Relation
from dvflow.model.vault import Flow, Vault
from dvflow.plan.units import (
    BusinessHubUnit,
    BusinessLinkUnit,
    BusinessSatelliteUnit,
    DedupUnit,
    FamilyUnit,
    FlowUnit,
    HubUnit,
    LandingUnit,
    LinkUnit,
    LoaderUnit,
    MartUnit,
    SatelliteUnit,
    SecondaryStagingUnit,
    StagingUnit,
    Unit,
)


def derive_units(vault: Vault) -> tuple[Unit, ...]:
    units: list[Unit] = [
        DedupUnit(id=f"dedup_{one.name}", relation=one.view, depends_on=(), entry=one) for one in vault.dedups
    ]
    units += (unit for flow in vault.all_flows for unit in flow_units(flow))
    units += (MartUnit(id=mart.name, relation=mart.relation, depends_on=(), mart=mart) for mart in vault.marts)
    fillers = defaultdict(list)
    for unit in units:
        fillers[unit.target.casefold()].append(unit.id)
        if isinstance(unit, FlowUnit) and unit.flow.source.rule:
            fillers[str(names.rule_view(unit.flow)).casefold()].append(unit.id)

    def linked(unit: Unit) -> Unit:
        """With its dependencies on other flows."""
        further = [id for table in _reads(unit) for id in fillers.get(str(table).casefold(), ())]
        if isinstance(unit, LandingUnit) and unit.flow.source.review:
            further += _reviewing_hubs(vault, unit.flow)
        return replace(unit, depends_on=tuple(dict.fromkeys(further))) if further else unit

    return in_dependency_order([linked(unit) for unit in units])


def tables_read(units: Sequence[Unit]) -> dict[str, list[Relation]]:
    """By unit, where its rows come from. Waiting for a hub before a review is no flow of rows."""
    targets, found = {unit.id: unit.relation for unit in units}, {}
    for unit in units:
        if isinstance(unit, DedupUnit):
            found[unit.id] = [unit.entry.table]
        elif isinstance(unit, LandingUnit):
            found[unit.id] = [unit.flow.source.table] if unit.flow.source.table else []
        else:
            rule = unit.flow.source.rule if isinstance(unit, FlowUnit) else None
            found[unit.id] = list(
                dict.fromkeys([*map(targets.__getitem__, unit.depends_on), *(rule.outside if rule else ())])
            )
    return found


def _reads(unit: Unit) -> list[Relation]:
    if isinstance(unit, MartUnit):
        return list(unit.mart.inputs)
    if not isinstance(unit, FlowUnit):
        return []
    flow, source = unit.flow, unit.flow.source
    if rule := source.rule:
        views = map(flow.settings.schemas.staging.relation, rule.rules)
        return [*rule.inputs, *views, *rule.outside, *(names.vault_table(flow, parent) for parent in flow.rule_parents)]
    return [source.table] if source.table and isinstance(unit, LandingUnit) else []


def _reviewing_hubs(vault: Vault, flow: Flow) -> tuple[str, ...]:
    """A key is only unknown once the trusted sources have loaded theirs."""
    hubs = flow.source.review.hubs if flow.source.review else ()
    trusted = (feed for feed in vault.hub_feeds if feed.hub.name in hubs and not feed.source.review)
    return tuple(dict.fromkeys(loader_id(vault.flows[feed.source.name], feed.hub) for feed in trusted))


def in_dependency_order(units: list[Unit]) -> tuple[Unit, ...]:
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


def consumers(flow: Flow) -> list[LoaderUnit | FamilyUnit]:
    """Every unit that has an offset in the source's deliveries."""
    return [unit for unit in flow_units(flow) if isinstance(unit, LoaderUnit | FamilyUnit)]


def loader_id(flow: Flow, entity: Hub | Link | Satellite) -> str:
    """The ledger knows a loader by this id, so it must not change when other sources join the manifest."""
    return entity.table if isinstance(entity, Satellite) or flow.source.rule else f"{entity.table}__{flow.source.name}"


def landing_unit(flow: Flow) -> LandingUnit:
    return LandingUnit(id=f"land_{flow.source.name}", relation=names.landing(flow), depends_on=(), flow=flow)


def flow_units(flow: Flow) -> Iterator[Unit]:
    if flow.source.rule:
        yield _rule_unit(flow)
        return
    landing = landing_unit(flow)
    staging = StagingUnit(
        id=names.staging(flow).name, relation=names.staging(flow), depends_on=(landing.id,), flow=flow
    )
    yield landing
    yield staging
    if flow.source.family:
        table = names.persistent_staging(flow)
        yield FamilyUnit(id=table.name, relation=table, depends_on=(landing.id,), flow=flow)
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


def _rule_unit(flow: Flow) -> LoaderUnit:
    target = flow.rule_target
    shared: dict[str, Any] = {
        "id": target.table,
        "relation": names.vault_table(flow, target),
        "depends_on": (),
        "flow": flow,
    }
    if isinstance(target, Satellite):
        return BusinessSatelliteUnit(satellite=target, **shared)
    if isinstance(target, Link):
        return BusinessLinkUnit(feed=flow.link_feeds[0], **shared)
    return BusinessHubUnit(feeds=flow.hub_feeds, **shared)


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
