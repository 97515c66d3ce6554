"""Hubs, and every way in which a source feeds one."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.manifest.sections.raw_vault import HubSourceSpec, HubSpec, ParticipantSpec, SatelliteSpec
from dvflow.model.columns import Column
from dvflow.model.entities import ELEMENT, Hub, HubFeed, KeyArray, KeyTreatment


class DoubtedFeeds:
    """The feeds that were declared but could not be resolved. None stands for a name that is not known."""

    def __init__(self, is_partial: bool) -> None:
        self._pairs: set[tuple[str | None, str | None]] = {(None, None)} if is_partial else set()

    def add(self, parent: str | None, source: DeclaredSource | None) -> None:
        self._pairs.add((parent, source.source.name if source else None))

    def may_include(self, parent: str, source: str) -> bool:
        return not self._pairs.isdisjoint(itertools.product((parent, None), (source, None)))

    def parents(self) -> set[str | None]:
        return {parent for parent, _ in self._pairs}


class Hubs:
    def __init__(self, manifest: Manifest, sources: Sources, report: Report) -> None:
        self.registry = Registry[Hub]("hub", report, manifest.doubts("hubs"))
        self.feeds: list[HubFeed] = []
        self.doubted = DoubtedFeeds(manifest.doubts("hub_sources", "links", "link_sources"))
        self._report = report
        # Keyed by names: hashing a feed would walk all of its source's columns.
        self._distinct: dict[tuple[object, ...], HubFeed] = {}
        self._by_pair: dict[tuple[str, str], list[HubFeed]] = defaultdict(list)
        self._from_hub_sources: dict[tuple[str, str], dict[str, HubFeed]] = defaultdict(dict)
        self._staged: set[tuple[str, str]] = set()
        self._needing_a_feed: list[str] = []
        for file in manifest.files:
            for hub in file.hubs:
                self._declare(hub)
        for file in manifest.files:
            for spec in file.hub_sources:
                if feed := self.feed(spec, sources.referred_to(spec, "source")):
                    self._from_hub_sources[feed.hub.name, feed.source.name][feed.staged_hashkey] = feed

    def feed(self, spec: ParticipantSpec, declared: DeclaredSource | None) -> HubFeed | None:
        """Adds the feed that a hub source or a participant describes, unless an equal one exists."""
        hub = self.registry.referred_to(spec, "hub")
        columns = (
            (declared.columns.listed if spec.unravel else declared.columns.keys)(spec, "bk_column") if declared else ()
        )
        fits = hub is not None and self._fits(spec, hub)
        if not (hub and declared and fits) or len(columns) < len(spec.bk_column) or spec.doubts("role"):
            self.doubted.add(hub.name if hub else None, declared)
            return None
        source = declared.source
        feed = HubFeed(hub, source, columns, "", spec.role, source.badge.collision_code, source.badge.tenant)
        donors = [feed] if isinstance(spec, HubSourceSpec) else self._donors(feed)
        code = spec.bkcc_value or self._inherit(spec, "bkcc_value", [donor.collision_code for donor in donors])
        tenant = spec.tenant_id_value or self._inherit(spec, "tenant_id_value", [donor.tenant for donor in donors])
        treatment = self._treatment(spec, [donor for donor in donors if donor.columns == columns])
        array = self._array(spec, columns)
        identity = (hub.name, source.name, spec.bk_column, spec.role, code, tenant, treatment, array)
        if identity not in self._distinct:
            feed = replace(feed, staged_hashkey=self._staged_name(feed), collision_code=code, tenant=tenant)
            feed = replace(feed, treatment=treatment, array=array, columns=(ELEMENT,) if array else columns)
            self._distinct[identity] = feed
            self._by_pair[hub.name, source.name].append(feed)
            self.feeds.append(feed)
        return self._distinct[identity]

    def feed_of(self, satellite: SatelliteSpec, hub: Hub, source: str) -> HubFeed | None:
        """The feed whose keys a satellite describes."""
        feeds = self._by_pair[hub.name, source]
        in_role = [feed for feed in feeds if feed.role == satellite.role]
        explicit = [feed for feed in self._from_hub_sources[hub.name, source].values() if feed.role == satellite.role]
        is_doubted = satellite.doubts("role") or self.doubted.may_include(hub.name, source)
        for candidates in (explicit, in_role, [] if satellite.role or is_doubted else feeds):
            if len(candidates) == 1 and not satellite.doubts("role"):
                return candidates[0]
        if not is_doubted:
            self._report_no_feed(satellite, f"hub {quote(hub.name)}", feeds, in_role)
        return None

    def report_unfed(self) -> None:
        fed = {feed.hub.name for feed in self.feeds} | self.doubted.parents()
        for name in self._needing_a_feed:
            if name not in fed and None not in fed:
                remedy = "Add a hub_sources entry for it, make it a participant of a link, or remove it."
                self._report.add(self.registry.place(name), f"Nothing feeds hub {quote(name)}", remedy)

    def _declare(self, spec: HubSpec) -> None:
        parts = Registry[None]("business key column", self._report)
        are_distinct = [parts.declare(part, None, spec.at("business_key")) for part in spec.business_key]
        hub = Hub(spec.name, spec.business_key if all(are_distinct) else (), spec.description)
        if self.registry.declare(spec.name, hub, spec.at("name")) and not spec.doubts("name"):
            self._needing_a_feed.append(spec.name)

    def _treatment(self, spec: ParticipantSpec, donors: list[HubFeed]) -> KeyTreatment:
        if spec.bk_treatment not in (None, "standard") and spec.lacks("justification"):
            message = f"'bk_treatment: {spec.bk_treatment}' has no justification"
            self._report.add(spec.at("bk_treatment"), message, "Add 'justification': why this source's keys need it.")
        return spec.bk_treatment or (donors[0].treatment if donors else "standard")

    def _array(self, spec: ParticipantSpec, columns: tuple[Column, ...]) -> KeyArray | None:
        if not spec.unravel:
            return None
        types = {"json": ("json",), "delimited": ("text",), "columns": ("text", "integer")}[spec.unravel]
        if isinstance(spec, HubSourceSpec):
            self._report.add(spec.at("unravel"), "Only a link can unravel keys", "Make this a link's participant.")
        elif any(column.type.name not in types or column.pii for column in columns):
            message = f"'unravel: {spec.unravel}' needs {' or '.join(types)} columns that are not pii"
            self._report.add(spec.at("bk_column"), message, "Change the column, or the way of unravelling.")
        elif not spec.separator:
            self._report.add(spec.at("separator"), "The separator is empty", "Write it in quotes, like ';'.")
        return KeyArray(spec.unravel, columns, spec.separator)

    def _fits(self, spec: ParticipantSpec, hub: Hub) -> bool:
        if not hub.business_key or not spec.bk_column:
            return False
        if spec.unravel == "columns" and len(hub.business_key) == 1:
            return True
        if spec.unravel and len(hub.business_key) > 1:
            self._report.add(spec.at("unravel"), "A composite key cannot be unravelled", "Deliver a row for each key.")
            return False
        if len(spec.bk_column) != len(hub.business_key):
            self._report.add(
                spec.at("bk_column"),
                f"'bk_column' names {len(spec.bk_column)}, but the key of hub {quote(hub.name)} has "
                f"{len(hub.business_key)} column{'s' if len(hub.business_key) > 1 else ''}",
                f"Name one column for each of: {', '.join(hub.business_key)}.",
            )
        return len(spec.bk_column) == len(hub.business_key)

    def _donors(self, feed: HubFeed) -> list[HubFeed]:
        """The hub_sources entries most like a participant; without any, itself with the badge's codes."""
        entries = list(self._from_hub_sources[feed.hub.name, feed.source.name].values())
        entries = [entry for entry in entries if entry.columns == feed.columns] or entries
        return [entry for entry in entries if entry.role == feed.role] or entries or [feed]

    def _inherit(self, spec: ParticipantSpec, key: str, offered: list[str]) -> str:
        if len(set(offered)) > 1 and not spec.doubts(key):
            choices = " or ".join(map(quote, dict.fromkeys(offered)))
            message = f"This participant could inherit the {key} {choices} from hub_sources"
            self._report.add(spec.at(), message, f"Give it a '{key}' of its own.")
        return offered[0]

    def _staged_name(self, feed: HubFeed) -> str:
        longer = f"{feed.link_column}__{_safe(feed.columns)}"
        names = itertools.chain((feed.link_column, longer), (f"{longer}_{number}" for number in itertools.count(2)))
        name = next(name for name in names if (feed.source.name, name.casefold()) not in self._staged)
        self._staged.add((feed.source.name, name.casefold()))
        return name

    def _report_no_feed(self, spec: SatelliteSpec, hub: str, feeds: list[HubFeed], in_role: list[HubFeed]) -> None:
        source, roles = f"Source {quote(spec.source)}", sorted({feed.role for feed in feeds if feed.role})
        if not feeds:
            remedy = "Add a hub_sources entry for the two, or choose another source."
            self._report.add(spec.at("source"), f"{source} does not feed {hub}", remedy)
        elif in_role:
            ways = " and ".join(f"({', '.join(column.name for column in feed.columns)})" for feed in in_role)
            remedy = "Give the one that is meant a 'role' of its own, and name that role here."
            self._report.add(spec.at("role"), f"{source} feeds {hub} in several ways: {ways}", remedy)
        elif spec.role:
            remedy = did_you_mean(spec.role, roles) if roles else "Remove 'role': it feeds the hub without one."
            self._report.add(spec.at("role"), f"{source} does not feed {hub} in the role {quote(spec.role)}", remedy)
        else:
            remedy = f"Add 'role', with one of: {', '.join(roles)}."
            self._report.add(spec.at(), f"{source} feeds {hub} in several roles", remedy)


def _safe(columns: tuple[Column, ...]) -> str:
    return "_".join(re.sub("[^a-z0-9]+", "_", column.name.lower()).strip("_") or "key" for column in columns)
