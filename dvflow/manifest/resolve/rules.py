"""Business hubs, links and satellites. Each becomes a flow of its own, whose source is a rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Mistake, Place, Report, quote
from dvflow.manifest.resolve.marts import mart_name, mart_specs
from dvflow.manifest.resolve.settings import default_database, parse_relation
from dvflow.manifest.sections.business import BusinessHubSpec, BusinessLinkSpec, BusinessSatelliteSpec, RuleSpec
from dvflow.manifest.text import decode
from dvflow.manifest.values import parse_type
from dvflow.model import names
from dvflow.model.business import Rule
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.source import Badge, Source
from dvflow.model.vault import SourceModel, Vault

if TYPE_CHECKING:
    from dvflow.manifest.rule_sql import RuleSql, TableName

Seat = tuple[Hub, str | None, tuple[str, ...]]
"""A hub, its role, and the rule's columns for its key."""


def rule_source(name: str, rule: Rule, columns: Sequence[Column]) -> Source:
    """Its whole output is one timeline, as that of one full delivery is."""
    return Source(f"bv_{name}", Badge("bv"), rule, tuple(dict.fromkeys(columns)), delivery="full")


def rule_feed(vault: Vault, source: Source, seat: Seat, outputs: Sequence[str]) -> HubFeed:
    hub, role, key = seat
    raw = [feed for feed in vault.hub_feeds if feed.hub == hub]
    # A rule reads keys that are already treated, so where the hub's sources differ they are taken as they are.
    treatments = {feed.treatment for feed in raw} or {"standard"}
    feed = HubFeed(hub, source, tuple(Column(name, TEXT) for name in key), "", role)
    codes = (f"dv_collisioncode_{role or hub.name}".casefold(), "dv_collisioncode")
    tenants, used = {one.tenant for one in raw}, {one.collision_code for one in raw}
    return replace(
        feed,
        staged_hashkey=feed.link_column,
        treatment=treatments.pop() if len(treatments) == 1 else "exact",
        collision_code=used.pop() if len(used) == 1 else "default",
        tenant=tenants.pop() if len(tenants) == 1 else "default",
        code_column=next((name for name in codes if name in outputs), None),
        tenant_column="dv_tenant_id" if "dv_tenant_id" in outputs else None,
    )


class Rules:
    """`vault` holds the raw vault and the activity streams."""

    def __init__(self, manifest: Manifest, vault: Vault, report: Report) -> None:
        self.places: dict[str, Place] = {}
        self._vault, self._report, self._database = vault, report, default_database(manifest)
        files = manifest.files
        self._specs: list[RuleSpec] = [
            *(spec for file in files for spec in file.business_hubs),
            *(spec for file in files for spec in file.business_links),
            *(spec for file in files for spec in file.business_satellites),
        ]
        self._hubs = {hub.name: hub for hub in vault.hubs}
        self._seats = {feed.link.name: (feed.link, _seats_of(feed)) for feed in vault.link_feeds}
        self._readable = _readable(vault, self._specs, [mart_name(spec) for spec in mart_specs(manifest)])

    def source_models(self) -> Iterator[SourceModel]:
        taken = {model.source.name for model in self._vault.all_models}
        for spec in self._specs:
            if f"bv_{spec.name}" in taken:
                self._report.add(spec.at("name"), f"The name {quote(spec.name)} is taken", "Rename one of them.")
            elif model := self._flow(spec):
                self.places[model.source.name] = spec.at("name")
                yield model
            taken.add(f"bv_{spec.name}")

    def _flow(self, spec: RuleSpec) -> SourceModel | None:
        parent, seats = self._target(spec)
        if parent is None:
            return None
        declared = spec.attributes if isinstance(spec, BusinessSatelliteSpec) else {}
        attributes = tuple(Column(name, parse_type(type)) for name, type in declared.items())
        keys = [Column(name, TEXT) for _, _, key in seats for name in key]
        if clash := next(
            (one for one in attributes if one.name.casefold() in {key.name.casefold() for key in keys}), None
        ):
            self._report.add(spec.at("attributes"), f"{quote(clash.name)} is the parent's business key", "Remove it.")
        rule, outputs = self._rule(spec, [*(column.name for column in (*keys, *attributes)), "dv_applied_timestamp"])
        codes = [Column(name, TEXT) for name in outputs if name.startswith(("dv_collisioncode", "dv_tenant_id"))]
        source = rule_source(spec.name, rule, [*keys, *attributes, *codes])
        feeds = tuple(rule_feed(self._vault, source, seat, outputs) for seat in seats)
        for feed in (feed for feed in feeds if not feed.code_column and (outputs or spec.table)):
            used = {one.collision_code for one in self._vault.hub_feeds if one.hub == feed.hub}
            if used and feed.collision_code not in used:
                message = f"The keys of hub {quote(feed.hub.name)} have the collision codes {', '.join(sorted(used))}"
                self._report.add(spec.at(), message, "Have a rule yield the hub's dv_collisioncode.")
        links = (LinkFeed(parent, source, feeds),) if isinstance(parent, Link) else ()
        satellite = Satellite(
            f"bv_{spec.name}", "standard", (links or feeds)[0], attributes, description=spec.description
        )
        return SourceModel(
            self._vault.settings, source, feeds, links, (satellite,) * isinstance(spec, BusinessSatelliteSpec)
        )

    def _target(self, spec: RuleSpec) -> tuple[Hub | Link | None, list[Seat]]:
        if isinstance(spec, BusinessSatelliteSpec):
            name = spec.parent
            if hub := self._hubs.get(name) or self._hubs.get(name.removeprefix("hub_")):
                return hub, [(hub, None, hub.business_key)]
            link, seats = self._seats.get(name) or self._seats.get(name.removeprefix("lnk_")) or (None, [])
            if link is None or link.identity:
                remedy = "Choose a hub or a standard link." if link else did_you_mean(name, [*self._hubs, *self._seats])
                self._report.add(spec.at("parent"), f"{quote(name)} is no hub or link that a rule can describe", remedy)
                return None, []
            return link, seats
        if spec.name in (self._hubs if isinstance(spec, BusinessHubSpec) else self._seats):
            self._report.add(spec.at("name"), f"The raw vault has the name {quote(spec.name)}", "Choose another.")
            return None, []
        if isinstance(spec, BusinessHubSpec):
            hub = self._hubs[spec.name] = Hub(spec.name, spec.business_key, spec.description)
            return hub, [(hub, None, hub.business_key)]
        assert isinstance(spec, BusinessLinkSpec)
        return self._link(spec)

    def _link(self, spec: BusinessLinkSpec) -> tuple[Link | None, list[Seat]]:
        seats: list[Seat] = []
        for one in spec.participants:
            if (hub := self._hubs.get(one.hub)) is None:
                self._report.add(one.at("hub"), f"Unknown hub {quote(one.hub)}", did_you_mean(one.hub, self._hubs))
            elif len(one.bk_column) != len(hub.business_key):
                remedy = f"Name one column for each of: {', '.join(hub.business_key)}."
                self._report.add(one.at("bk_column"), f"This is not the key of hub {quote(hub.name)}", remedy)
            else:
                seats.append((hub, one.role, one.bk_column))
        columns = tuple(f"{hub.hashkey}_{role}" if role else hub.hashkey for hub, role, _ in seats)
        if len(seats) < len(spec.participants):
            return None, []
        if len(set(columns)) < max(len(columns), 2):
            self._report.add(spec.at("participants"), "A link needs two distinct participants", "Add one, or a 'role'.")
            return None, []
        link = Link(spec.name, columns, description=spec.description)
        self._seats[spec.name] = link, _keyed([(hub, role) for hub, role, _ in seats])
        return link, seats

    def _rule(self, spec: RuleSpec, wanted: list[str]) -> tuple[Rule, list[str]]:
        if bool(spec.rule) == bool(spec.table):
            self._report.add(spec.at(), "This needs either 'rule' or 'table'", "Give exactly one.")
            return Rule(), []
        if spec.table:
            return Rule(outside=(self._outside(spec.table),)), []
        place = spec.at("rule")
        if (sql := self._read(spec.rule or "", place)) is None:
            return Rule(), []
        for mistake in sql.mistakes():
            self._report.add(place, mistake.message, mistake.suggestion)
        for name in (name for name in wanted if name.casefold() not in sql.outputs):
            self._report.add(place, f"The rule does not yield {quote(name)}", did_you_mean(name, sql.outputs))
        found = {table: self._resolve(table, spec) for table in sql.tables}
        known = [one for one in dict.fromkeys(found.values()) if one]
        own = {
            relation: self._readable[relation.name.casefold()][1]
            for relation in known
            if relation not in map(self._outside, spec.reads) and relation.name.casefold() in self._readable
        }
        rule = Rule(
            sql.parts(found.get),
            inputs=tuple(dict.fromkeys(filled for filled in own.values() if isinstance(filled, Relation))),
            rules=tuple(filled for filled in own.values() if isinstance(filled, str)),
            outside=tuple(relation for relation in known if own.get(relation) is None),
        )
        return rule, sql.outputs

    def _outside(self, name: str) -> Relation:
        return parse_relation(name, self._database)

    def _read(self, name: str, place: Place) -> RuleSql | None:
        from dvflow.manifest.rule_sql import RuleSql

        try:
            text = decode((place.directory / name).read_bytes(), Place(name, place.directory), self._report)
            return None if text is None else RuleSql(text)
        except OSError as error:
            self._report.add(place, f"The rule {quote(name)} cannot be read: {error.strerror}", "Check its path.")
        except Mistake as mistake:
            self._report.add(place, f"{mistake.message} (in {quote(name)})", mistake.suggestion)
        return None

    def _resolve(self, table: TableName, spec: RuleSpec) -> Relation | None:
        spelled, name = ".".join(table.parts), table.parts[-1].casefold()
        for allowed in spec.reads:
            if f".{allowed.casefold()}".endswith(f".{spelled.casefold()}"):
                return self._outside(allowed)
        relation, _ = self._readable.get(name, (None, None))
        if relation and (
            len(table.parts) == 1
            or table.parts[-2].casefold() in (relation.schema.name.casefold(), "vault", "staging", "marts")
        ):
            return relation
        if f"vh_{name}" in self._readable:
            message, remedy = f"The rule reads {quote(spelled)}, with its ghost and superseded rows", f"Read vh_{name}."
        else:
            message = f"The rule reads the unknown table {quote(spelled)}"
            remedy = f"{did_you_mean(name, self._readable)} List a table outside the vault under 'reads'."
        self._report.add(spec.at("rule"), message, remedy)
        return None


def _readable(
    vault: Vault, specs: list[RuleSpec], marts: list[str]
) -> dict[str, tuple[Relation, Relation | str | None]]:
    """By name: what a rule may read, and what fills it: a table of dvflow's, a rule, or something else."""
    schemas = vault.settings.schemas
    tables = [hub.table for hub in vault.hubs] + [link.table for link in vault.links]
    tables += [
        f"{'hub' if isinstance(s, BusinessHubSpec) else 'lnk'}_{s.name}"
        for s in specs
        if not isinstance(s, BusinessSatelliteSpec)
    ]
    satellites = [satellite.table for model in vault.all_models for satellite in model.satellites]
    satellites += [f"sat_bv_{spec.name}" for spec in specs if isinstance(spec, BusinessSatelliteSpec)]
    found: list[tuple[Relation, Relation | str | None]] = [
        (table, table) for table in map(schemas.vault.relation, tables)
    ]
    for table in map(schemas.vault.relation, satellites):
        found += [(names.history_view(table), table), (names.current_view(table), table)]
    found += [(schemas.staging.relation(f"bv_{spec.name}"), f"bv_{spec.name}") for spec in specs]
    found += [(mart, mart) for mart in (*(one.relation for one in vault.marts), *map(schemas.marts.relation, marts))]
    found += [(entry.view, None) for entry in vault.dedups]
    return {relation.name.casefold(): (relation, filled) for relation, filled in found}


def _seats_of(feed: LinkFeed) -> list[Seat]:
    return _keyed([(participant.hub, participant.role) for participant in feed.participants])


def _keyed(seats: list[tuple[Hub, str | None]]) -> list[Seat]:
    """A rule calls a participant's key by the hub's name for it, after the role or the hub where that is not enough."""
    plain = [part for hub, role in seats if not role for part in hub.business_key]
    return [
        (
            hub,
            role,
            tuple(f"{role or hub.name}_{part}" if role or plain.count(part) > 1 else part for part in hub.business_key),
        )
        for hub, role in seats
    ]
