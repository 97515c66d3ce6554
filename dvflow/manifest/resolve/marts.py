"""PITs, bridges and enriched activity marts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import TypeVar

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Mistake, Place, Report, quote
from dvflow.manifest.sections.business import ActivityMartSpec, AppendSpec, BridgeSpec, HopSpec, PitSpec, SnapshotsSpec
from dvflow.manifest.values import parse_duration, parse_type
from dvflow.model.business import REVENUE
from dvflow.model.columns import TEXT
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.marts import ActivityTable, Appended, Bridge, Cadence, EnrichedMart, Hop, Mart, Pit
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault

T = TypeVar("T")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


class _UnresolvedError(Exception):
    """A mistake in one mart, which is already reported."""


def mart_specs(manifest: Manifest) -> Iterator[PitSpec | BridgeSpec | ActivityMartSpec]:
    for file in manifest.files:
        yield from file.pits
        yield from file.bridges
        yield from file.activity_marts


def mart_name(spec: PitSpec | BridgeSpec | ActivityMartSpec) -> str:
    """Known before the mart is resolved, since rules and marts may each read the other."""
    if isinstance(spec, ActivityMartSpec):
        return f"dt_{spec.entity}_stream_{spec.name}"
    return f"{spec.type if isinstance(spec, PitSpec) else 'brg'}_{spec.name}"


class Marts:
    def __init__(self, vault: Vault, report: Report) -> None:
        self._vault, self._report = vault, report
        models = vault.all_models
        self._hubs = {feed.hub.name: feed.hub for model in models for feed in model.hub_feeds}
        self._links = {feed.link.name: feed for model in models for feed in model.link_feeds}
        self._satellites = {satellite.name: satellite for model in models for satellite in model.satellites}
        self._satellites |= {
            name[3:]: one
            for name, one in self._satellites.items()
            if one.source.rule and name[3:] not in self._satellites
        }

    def resolve(self, manifest: Manifest) -> Iterator[Mart]:
        taken = {mart.name.casefold() for mart in self._vault.marts}
        for spec in mart_specs(manifest):
            try:
                mart = (
                    self._pit(spec)
                    if isinstance(spec, PitSpec)
                    else self._bridge(spec)
                    if isinstance(spec, BridgeSpec)
                    else self._enriched(spec)
                )
                if mart.name.casefold() in taken:
                    raise self._wrong(spec.at("name"), f"Two tables would be called {mart.name}", "Rename one.")
            except _UnresolvedError:
                continue
            taken.add(mart.name.casefold())
            yield mart

    def _pit(self, spec: PitSpec) -> Pit:
        parents: dict[str, Hub | Link] = {**{name: feed.link for name, feed in self._links.items()}, **self._hubs}
        parent = self._find(
            "hub or link", parents | {one.table: one for one in parents.values()}, spec.parent, spec.at("parent")
        )
        kinds = ("multi_active",) if spec.type == "snopit" else ()
        satellites = tuple(
            dict.fromkeys(self._state_of(parent, name, spec.at("satellites"), kinds) for name in spec.satellites)
        )
        inputs = self._tables(parent, *satellites)
        name, by_sid = mart_name(spec), spec.type == "snopit"
        return Pit(
            name=name,
            relation=self._mart(name),
            inputs=inputs,
            parent=parent,
            satellites=satellites,
            cadence=self._cadence(spec),
            by_sid=by_sid,
        )

    def _bridge(self, spec: BridgeSpec) -> Bridge:
        start = hub = self._find("hub", self._hubs, spec.hub, spec.at("hub"))
        hops: list[Hop] = []
        for step in spec.path:
            hop, hub = self._hop(step, hub)
            if hop.leaves in (start.hashkey, *(one.leaves for one in hops)) or hop.link in (one.link for one in hops):
                raise self._wrong(
                    step.at(), "The path comes by this link or hub twice", "Split the bridge, or use roles."
                )
            hops.append(hop)
        if not hops:
            raise self._wrong(spec.at("path"), "The path is empty", "Add a step, like {link: NAME, to: HUB}.")
        inputs = self._tables(start, *(hop.link for hop in hops), *(hop.effectivity for hop in hops if hop.effectivity))
        name = mart_name(spec)
        return Bridge(
            name=name,
            relation=self._mart(name),
            inputs=inputs,
            parent=start,
            hops=tuple(hops),
            cadence=self._cadence(spec),
        )

    def _hop(self, step: HopSpec, hub: Hub) -> tuple[Hop, Hub]:
        feed = self._find("link", self._links, step.link, step.at("link"))
        to = self._find(
            "participant", {one.role or one.hub.name: one for one in feed.participants}, step.to, step.at("to")
        )
        starts = [one for one in feed.participants if one.hub == hub and one is not to and step.via in (None, one.role)]
        if len(starts) != 1:
            raise self._wrong(
                step.at(),
                f"Link {quote(step.link)} has {len(starts)} ways in from hub {quote(hub.name)}",
                "Name one role as 'via'.",
            )
        timed = {one.name: one for one in self._satellites.values() if one.drivers and one.feed.parent == feed.link}
        if len(timed) > 1 and not step.effectivity:
            raise self._wrong(
                step.at(), f"Link {quote(step.link)} has several effectivity satellites", "Name one as 'effectivity'."
            )
        named = (
            self._find("effectivity satellite", timed, step.effectivity, step.at("effectivity"))
            if step.effectivity
            else None
        )
        return Hop(feed.link, starts[0].link_column, to.link_column, named or next(iter(timed.values()), None)), to.hub

    def _enriched(self, spec: ActivityMartSpec) -> EnrichedMart:
        hub = self._find("hub", self._hubs, spec.entity, spec.at("entity"))
        tables = {
            one.activity: one
            for one in self._vault.marts
            if isinstance(one, ActivityTable) and one.stream.feed.parent == hub
        }
        cohort = self._find("activity", tables, spec.activity, spec.at("activity"))
        appended = tuple(
            self._appended(one, self._find("activity", tables, one.activity, one.at("activity"))) for one in spec.append
        )
        as_of = []
        for one in spec.as_of:
            satellite = self._state_of(hub, one.satellite, one.at("satellite"), ("multi_active",))
            own = {column.name: column for column in satellite.attributes}
            as_of.append(
                (
                    satellite,
                    tuple(self._find("attribute", own, name, one.at("attributes")) for name in one.attributes or own),
                )
            )
        names = [
            column.name
            for column in (*cohort.stream.carried, *cohort.stream.payload, *(c for _, some in as_of for c in some))
        ]
        names += [one.name + suffix for one in appended for suffix in ("", "_at", "_id")]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise self._wrong(
                spec.at(), f"The mart would have two columns called {quote(repeated)}", "Rename or leave out one."
            )
        inputs = (
            cohort.relation,
            *(one.table for one in appended),
            *self._tables(*(satellite for satellite, _ in as_of)),
        )
        name = mart_name(spec)
        own_fields = {"cohort": cohort, "occurrence": spec.occurrence, "appended": appended, "as_of": tuple(as_of)}
        return EnrichedMart(name=name, relation=self._mart(name), inputs=tuple(dict.fromkeys(inputs)), **own_fields)  # type: ignore[arg-type]

    def _appended(self, spec: AppendSpec, table: ActivityTable) -> Appended:
        rule = table.stream.source.rule
        activities = (
            one for feed in (rule.events if rule else ()) for one in feed.activities if one.name == table.activity
        )
        features = {name: (name,) for one in activities for name, _ in one.features}
        feature = self._find("feature", features, spec.feature, spec.at("feature")) if spec.feature else None
        type = (parse_type(spec.type) if spec.type else TEXT) if feature else REVENUE
        if spec.aggregate in ("sum", "avg") and type.name not in ("integer", "decimal", "float"):
            raise self._wrong(spec.at("aggregate"), f"'{spec.aggregate}' needs a number", "Give the feature's 'type'.")
        if spec.gives("aggregate") and not spec.relationship.startswith("aggregate"):
            raise self._wrong(spec.at("aggregate"), f"{spec.relationship} takes one row", "Remove 'aggregate'.")
        return Appended(spec.name, table.relation, spec.relationship, type, spec.aggregate, feature)

    def _state_of(self, parent: Hub | Link, name: str, place: Place, refused: tuple[str, ...]) -> Satellite:
        own = {key: one for key, one in self._satellites.items() if one.feed.parent == parent}
        satellite = self._find(f"satellite of {parent.table}", own, name, place)
        if satellite.has_child_key or satellite.type in refused:
            raise self._wrong(
                place, f"{quote(name)} has several rows for one key and time", "Leave it out, and join it directly."
            )
        return satellite

    def _cadence(self, spec: SnapshotsSpec) -> Cadence:
        if months := _MONTHS.get(spec.every):
            if spec.start.day > 28:
                raise self._wrong(spec.at("start"), "Not every month has that day", "Start on the first of a month.")
            return Cadence(spec.start, months=months)
        try:
            step = parse_duration(spec.every, "1h, 1d or 1w, or write month, quarter or year")
        except Mistake as mistake:
            raise self._wrong(spec.at("every"), mistake.message, mistake.suggestion) from None
        if step < timedelta(minutes=1):
            raise self._wrong(spec.at("every"), "Snapshots are at least a minute apart", "Write a longer time.")
        return Cadence(spec.start, step)

    def _tables(self, *entities: Hub | Link | Satellite) -> tuple[Relation, ...]:
        return tuple(self._vault.settings.schemas.vault.relation(entity.table) for entity in entities)

    def _mart(self, name: str) -> Relation:
        return self._vault.settings.schemas.marts.relation(name)

    def _find(self, kind: str, known: Mapping[str, T], name: str, place: Place) -> T:
        if name not in known:
            raise self._wrong(place, f"Unknown {kind} {quote(name)}", did_you_mean(name, known))
        return known[name]

    def _wrong(self, place: Place, message: str, remedy: str) -> _UnresolvedError:
        self._report.add(place, message, remedy)
        return _UnresolvedError()
