"""Business hubs, links and satellites. Each becomes a source model of its own, whose source is a rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.resolve.columns import rule_attribute
from dvflow.manifest.resolve.per_key import Promise
from dvflow.manifest.resolve.queries import Queries, rule_specs
from dvflow.manifest.sections.business import BusinessHubSpec, BusinessLinkSpec, BusinessSatelliteSpec, RuleSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.model.business import Rule
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.source import Badge, Source
from dvflow.model.vault import SourceModel, Vault


class RuleKey(NamedTuple):
    """A hub's business key in a rule's output: the hub, its role, and the rule's columns that hold the key."""

    hub: Hub
    role: str | None
    columns: tuple[str, ...]


class _Target(NamedTuple):
    """The hub or link that a rule fills or describes, and the keys that the rule must yield for it."""

    parent: Hub | Link
    keys: list[RuleKey]


def rule_source(name: str, rule: Rule, columns: Sequence[Column]) -> Source:
    """Make the source whose rows a rule yields. Its deliveries are full, because each run yields the whole output."""
    return Source(f"bv_{name}", Badge("bv"), rule, tuple(dict.fromkeys(columns)), delivery="full")


def rule_feed(vault: Vault, source: Source, key: RuleKey, outputs: Sequence[str]) -> HubFeed:
    """Make the feed for one of a rule's keys. It takes each setting on which the hub's raw feeds agree."""
    raw_feeds = [feed for feed in vault.hub_feeds if feed.hub == key.hub]
    treatments = {feed.treatment for feed in raw_feeds} or {"standard"}
    codes = {feed.collision_code for feed in raw_feeds}
    tenants = {feed.tenant for feed in raw_feeds}
    code_columns = (f"dv_collisioncode_{key.role or key.hub.name}".casefold(), "dv_collisioncode")
    feed = HubFeed(
        key.hub,
        source,
        tuple(Column(name, TEXT) for name in key.columns),
        staged_hashkey="",
        role=key.role,
        # A rule reads keys that are already treated, so where the hub's sources differ they are taken as they are.
        treatment=treatments.pop() if len(treatments) == 1 else "exact",
        collision_code=codes.pop() if len(codes) == 1 else "default",
        tenant=tenants.pop() if len(tenants) == 1 else "default",
        code_column=next((name for name in code_columns if name in outputs), None),
        tenant_column="dv_tenant_id" if "dv_tenant_id" in outputs else None,
    )
    return replace(feed, staged_hashkey=feed.link_column)


class Rules:
    """Resolves the business vault against a vault that already has its raw vault and activity streams."""

    def __init__(self, manifest: Manifest, vault: Vault, queries: Queries, report: Report) -> None:
        self.places: dict[str, Place] = {}  # where each rule is declared, by the name of its source
        self.promised: list[Promise] = []  # the rules with `per_key`
        self._vault = vault
        self._report = report
        self._queries = queries
        self._specs = rule_specs(manifest)
        self._hubs = {hub.name: hub for hub in vault.hubs}
        self._links = {feed.link.name: _link_target(feed.link, feed.participants) for feed in vault.link_feeds}

    def source_models(self) -> Iterator[SourceModel]:
        taken = {model.source.name for model in self._vault.all_models}
        for spec in self._specs:
            if f"bv_{spec.name}" in taken:
                self._report.add(spec.at("name"), f"The name {quote(spec.name)} is taken", "Rename one of them.")
            elif target := self._target(spec):
                model = self._source_model(spec, target)
                self.places[model.source.name] = spec.at("name")
                yield model
            taken.add(f"bv_{spec.name}")

    def _source_model(self, spec: RuleSpec, target: _Target) -> SourceModel:
        key_columns = [Column(name, TEXT) for key in target.keys for name in key.columns]
        attributes = self._attributes(spec, key_columns) if isinstance(spec, BusinessSatelliteSpec) else ()
        columns = [*key_columns, *attributes]
        rule, outputs = self._rule(spec, [*(column.name for column in columns), "dv_applied_timestamp"])
        columns += [Column(name, TEXT) for name in outputs if name.startswith(("dv_collisioncode", "dv_tenant_id"))]
        source = rule_source(spec.name, rule, columns)
        hub_feeds = tuple(rule_feed(self._vault, source, key, outputs) for key in target.keys)
        if outputs or spec.table:  # otherwise the rule could not be read
            for feed in hub_feeds:
                self._check_collision_code(spec, feed)
        link_feeds = (LinkFeed(target.parent, source, hub_feeds),) if isinstance(target.parent, Link) else ()
        model = SourceModel(self._vault.settings, source, hub_feeds, link_feeds)
        if not isinstance(spec, BusinessSatelliteSpec):
            return model
        parent_feed = link_feeds[0] if link_feeds else hub_feeds[0]
        satellite = Satellite(
            f"bv_{spec.name}", "standard", parent_feed, attributes, description=spec.description, labels=labels_of(spec)
        )
        return replace(model, satellites=(satellite,))

    def _attributes(self, spec: BusinessSatelliteSpec, key_columns: list[Column]) -> tuple[Column, ...]:
        key_names = {column.name.casefold() for column in key_columns}
        if clash := next((name for name in spec.attributes if name.casefold() in key_names), None):
            self._report.add(spec.at("attributes"), f"{quote(clash)} is the parent's business key", "Remove it.")
        return tuple(rule_attribute(name, details) for name, details in spec.attributes.items())

    def _check_collision_code(self, spec: RuleSpec, feed: HubFeed) -> None:
        if feed.code_column:
            return
        codes = {raw.collision_code for raw in self._vault.hub_feeds if raw.hub == feed.hub}
        if codes and feed.collision_code not in codes:
            message = f"The keys of hub {quote(feed.hub.name)} have the collision codes {', '.join(sorted(codes))}"
            self._report.add(spec.at(), message, "Have a rule yield the hub's dv_collisioncode.")

    def _target(self, spec: RuleSpec) -> _Target | None:
        if isinstance(spec, BusinessSatelliteSpec):
            return self._parent(spec)
        taken = self._hubs if isinstance(spec, BusinessHubSpec) else self._links
        if spec.name in taken:
            self._report.add(spec.at("name"), f"The raw vault has the name {quote(spec.name)}", "Choose another.")
            return None
        if isinstance(spec, BusinessHubSpec):
            self._hubs[spec.name] = Hub(spec.name, spec.business_key, spec.description, labels_of(spec))
            return _hub_target(self._hubs[spec.name])
        assert isinstance(spec, BusinessLinkSpec)
        return self._declare_link(spec)

    def _parent(self, spec: BusinessSatelliteSpec) -> _Target | None:
        name = spec.parent
        if hub := self._hubs.get(name) or self._hubs.get(name.removeprefix("hub_")):
            return _hub_target(hub)
        target = self._links.get(name) or self._links.get(name.removeprefix("lnk_"))
        if target is None:
            remedy = did_you_mean(name, [*self._hubs, *self._links])
        elif isinstance(target.parent, Link) and target.parent.identity:
            remedy = "Choose a hub or a standard link."
        else:
            return target
        self._report.add(spec.at("parent"), f"{quote(name)} is no hub or link that a rule can describe", remedy)
        return None

    def _declare_link(self, spec: BusinessLinkSpec) -> _Target | None:
        keys = []
        for participant in spec.participants:
            hub = self._hubs.get(participant.hub)
            if hub is None:
                remedy = did_you_mean(participant.hub, self._hubs)
                self._report.add(participant.at("hub"), f"Unknown hub {quote(participant.hub)}", remedy)
            elif len(participant.bk_column) != len(hub.business_key):
                remedy = f"Name one column for each of: {', '.join(hub.business_key)}."
                message = f"'bk_column' does not match the key of hub {quote(hub.name)}"
                self._report.add(participant.at("bk_column"), message, remedy)
            else:
                keys.append(RuleKey(hub, participant.role, participant.bk_column))
        if len(keys) < len(spec.participants):
            return None
        columns = tuple(f"{key.hub.hashkey}_{key.role}" if key.role else key.hub.hashkey for key in keys)
        if len(columns) < 2 or len(set(columns)) < len(columns):
            self._report.add(spec.at("participants"), "A link needs two distinct participants", "Add one, or a 'role'.")
            return None
        link = Link(spec.name, columns, description=spec.description, labels=labels_of(spec))
        self._links[spec.name] = _link_target(link, keys)
        return _Target(link, keys)

    def _rule(self, spec: RuleSpec, required: list[str]) -> tuple[Rule, list[str]]:
        """Return the spec's rule, and the columns that its SQL yields. Report any `required` column that it lacks."""
        if bool(spec.rule) == bool(spec.table):
            self._report.add(spec.at(), f"{spec.noun.capitalize()} needs either 'rule' or 'table'", "Give exactly one.")
            return Rule(), []
        is_per_key = isinstance(spec, BusinessSatelliteSpec) and spec.per_key
        if spec.table:
            if is_per_key:
                message = "'per_key' cannot tell which keys have changed in a 'table'"
                self._report.add(spec.at("per_key"), message, "Remove 'per_key'.")
            return Rule(outside=(self._queries.outside(spec.table),)), []
        # This imports sqlglot, which is slow, so only a manifest with a rule loads it.
        from dvflow.manifest.rule_sql import RuleSql

        file, place = spec.rule or "", spec.at("rule")
        if (sql := self._queries.read(RuleSql, file, place)) is None:
            return Rule(), []
        for mistake in sql.mistakes():
            self._report.add(place, mistake.message, mistake.suggestion)
        for name in required:
            if name.casefold() not in sql.outputs:
                self._report.add(place, f"The rule does not yield {quote(name)}", did_you_mean(name, sql.outputs))
        rule, relations = self._queries.resolve(sql, file, place, spec.reads)
        if is_per_key and all(relations.values()):
            self.promised.append(Promise(f"bv_{spec.name}", spec.at("per_key"), sql, relations))
        return rule, sql.outputs


def _hub_target(hub: Hub) -> _Target:
    return _Target(hub, [RuleKey(hub, None, hub.business_key)])


def _link_target(link: Link, participants: Sequence[HubFeed | RuleKey]) -> _Target:
    """Name the columns in which the rule of a link's satellite must yield the participants' keys.

    A column has the hub's name for it. A participant's role goes in front, or its hub where two names would clash.
    """
    without_role = [
        part for participant in participants if not participant.role for part in participant.hub.business_key
    ]
    keys = []
    for participant in participants:
        hub, role = participant.hub, participant.role
        columns = []
        for part in hub.business_key:
            needs_prefix = role or without_role.count(part) > 1
            columns.append(f"{role or hub.name}_{part}" if needs_prefix else part)
        keys.append(RuleKey(hub, role, tuple(columns)))
    return _Target(link, keys)
