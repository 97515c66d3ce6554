"""Dimensions: the satellites that they merge, and the attributes that they take."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dvflow.manifest.report import Place, quote
from dvflow.manifest.resolve.mart_scope import MartScope
from dvflow.manifest.sections.dimensions import DimensionSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.model.entities import Hub
from dvflow.model.marts import Attribute, Dimension
from dvflow.model.personal import personal_columns
from dvflow.model.relation import Relation

_OWN_COLUMNS = ("valid_from", "valid_to", "is_current")


def resolve_dimension(scope: MartScope, spec: DimensionSpec, relation: Relation) -> Dimension:
    hub = scope.find("hub", scope.hubs, spec.hub, spec.at("hub"))
    status = None
    if spec.status:
        kind = f"status tracking satellite of {hub.table}"
        status = scope.find(kind, scope.statuses_of(hub), spec.status, spec.at("status"))
    offered: dict[Attribute, str] = {}  # each with the name under which its satellite is listed
    for index, name in enumerate(spec.satellites):
        offered |= dict.fromkeys(_attributes_of(scope, hub, name, spec.at("satellites", index)), name)
    chosen = {attribute: offered[attribute] for attribute in _chosen(scope, spec, offered)}
    attributes = _renamed(scope, spec, offered, chosen)
    _refuse_repeated_names(scope, spec, hub, attributes)

    # A satellite that gives no attribute still tells that the key exists. That is no reason to read personal data.
    used = [attribute.satellite for attribute in attributes]
    others = [attribute.satellite for attribute in offered if not attribute.satellite.has_pii]
    satellites = tuple(dict.fromkeys([*used, *others]))
    return Dimension(
        name=relation.name,
        relation=relation,
        inputs=scope.tables(hub, *satellites, *([status] if status else [])),
        description=spec.description,
        labels=labels_of(spec),
        parent=hub,
        key_columns=_key_columns(scope, hub),
        satellites=satellites,
        status=status,
        attributes=tuple(attributes),
        keeps_history=spec.type == 2,
    )


def _attributes_of(scope: MartScope, hub: Hub, name: str, place: Place) -> Iterator[Attribute]:
    """Yield the attributes of a satellite as it was declared, so also those that have moved to its `_pii` part."""
    satellites = scope.satellites_of(hub)
    for part in [part for part in (name, f"{name}_pii") if part in satellites] or [name]:
        satellite = scope.satellite(hub, part, place, allow_sets=False)
        if not satellite.attributes:
            remedy = "Name it as 'status'." if satellite.type == "status_tracking" else "Leave it out."
            raise scope.wrong(place, f"{quote(name)} has no attributes", remedy)
        for column in satellite.attributes:
            yield Attribute(satellite, column, column.name)


def _chosen(scope: MartScope, spec: DimensionSpec, offered: Mapping[Attribute, str]) -> list[Attribute]:
    if spec.attributes:
        places = {name: spec.at("attributes", index) for index, name in enumerate(spec.attributes)}
        return [_attribute(scope, offered, name, place) for name, place in places.items()]
    chosen = []
    for attribute, listed_as in offered.items():
        if listed_as.endswith("_pii") or attribute.column not in personal_columns(attribute.satellite.source):
            chosen.append(attribute)
    if not chosen:
        message = "These satellites have only personal attributes, which a dimension takes only when they are named"
        raise scope.wrong(spec.at("satellites"), message, "List those that you want under 'attributes'.")
    return chosen


def _renamed(
    scope: MartScope, spec: DimensionSpec, offered: Mapping[Attribute, str], chosen: Mapping[Attribute, str]
) -> dict[Attribute, str]:
    new_names = {}
    for name, new_name in spec.rename.items():
        place = spec.at("rename", name)
        if _spelled(offered, name) and not _spelled(chosen, name):
            raise scope.wrong(place, f"The dimension does not take {quote(name)}", "List it under 'attributes'.")
        new_names[_attribute(scope, chosen, name, place)] = new_name
    return {replace(one, name=new_names.get(one, one.name)): listed_as for one, listed_as in chosen.items()}


def _attribute(scope: MartScope, among: Mapping[Attribute, str], name: str, place: Place) -> Attribute:
    matches = _spelled(among, name)
    if len(matches) > 1:
        choices = " or ".join(f"{among[attribute]}.{attribute.name}" for attribute in matches)
        raise scope.wrong(place, f"Several satellites have the attribute {quote(name)}", f"Write {choices}.")
    if matches:
        return matches[0]
    known = {f"{listed_as}.{one.name}" if "." in name else one.name: one for one, listed_as in among.items()}
    return scope.find("attribute", known, name, place)


def _spelled(among: Mapping[Attribute, str], name: str) -> list[Attribute]:
    """Return the attributes that `name` may mean, with or without its satellite in front."""
    return [one for one, listed_as in among.items() if name in (one.name, f"{listed_as}.{one.name}")]


def _refuse_repeated_names(
    scope: MartScope, spec: DimensionSpec, hub: Hub, attributes: Mapping[Attribute, str]
) -> None:
    if clash := next((part for part in hub.business_key if part.casefold() in _OWN_COLUMNS), None):
        message = f"The business key {quote(clash)} has the name of one of a dimension's own columns"
        raise scope.wrong(spec.at("hub"), message, "Write this dimension in SQL, under 'marts'.")
    taken = {name.casefold() for name in (*hub.business_key, *_OWN_COLUMNS)}
    for attribute, listed_as in attributes.items():
        if attribute.name.casefold() in taken:
            example = f"{{{listed_as}.{attribute.column.name}: other_{attribute.column.name}}}"
            message = f"The dimension would have two columns called {quote(attribute.name)}"
            raise scope.wrong(spec.at(), message, f"Leave one out of 'attributes', or add rename: {example}.")
        taken.add(attribute.name.casefold())


def _key_columns(scope: MartScope, hub: Hub) -> tuple[str, ...]:
    """The hub's columns that tell its keys apart."""
    feeds = [feed for model in scope.vault.all_models for feed in model.hub_feeds if feed.hub == hub]
    columns = list(hub.business_key)
    if len({feed.collision_code for feed in feeds}) > 1 or any(feed.code_column for feed in feeds):
        columns.append("dv_collisioncode")
    if scope.vault.settings.hash.with_tenant:
        columns.append("dv_tenant_id")
    return tuple(columns)
