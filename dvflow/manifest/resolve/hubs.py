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
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.raw_vault import HubSourceSpec, HubSpec, ParticipantSpec, SatelliteSpec
from dvflow.model.columns import Column
from dvflow.model.entities import ELEMENT, Hub, HubFeed, KeyArray, KeyTreatment


class UnresolvedFeeds:
    """The feeds that were declared with a mistake, so that nothing reports them again as missing.

    Each is a pair of a hub or link and a source. None stands for a name that is not known, and matches any name.
    """

    def __init__(self, is_partial: bool) -> None:
        self._pairs: set[tuple[str | None, str | None]] = {(None, None)} if is_partial else set()

    def add(self, parent: str | None, source: DeclaredSource | None) -> None:
        self._pairs.add((parent, source.source.name if source else None))

    def may_include(self, parent: str, source: str) -> bool:
        return not self._pairs.isdisjoint(itertools.product((parent, None), (source, None)))

    def parents(self) -> set[str | None]:
        return {parent for parent, _ in self._pairs}


class Hubs:
    """The declared hubs, and their feeds: first those of `hub_sources`, and then those that links add."""

    def __init__(self, manifest: Manifest, sources: Sources, report: Report) -> None:
        self.registry = Registry[Hub]("hub", report, manifest.is_partial("hubs"))
        self.feeds: list[HubFeed] = []
        self.unresolved = UnresolvedFeeds(manifest.is_partial("hub_sources", "links", "link_sources"))
        self._report = report
        # Keyed by names: hashing a feed would walk all of its source's columns.
        self._distinct: dict[tuple[object, ...], HubFeed] = {}
        self._by_pair: dict[tuple[str, str], list[HubFeed]] = defaultdict(list)
        self._from_hub_sources: dict[tuple[str, str], dict[str, HubFeed]] = defaultdict(dict)
        self._staged_names: set[tuple[str, str]] = set()
        self._needing_a_feed: list[str] = []
        for file in manifest.files:
            for hub in file.hubs:
                self._declare(hub)
        for file in manifest.files:
            for spec in file.hub_sources:
                if feed := self.add_feed(spec, sources.referred_to(spec, "source")):
                    self._from_hub_sources[feed.hub.name, feed.source.name][feed.staged_hashkey] = feed

    def add_feed(self, spec: ParticipantSpec, declared: DeclaredSource | None) -> HubFeed | None:
        """Return the feed that a hub source or a participant describes, and add it unless an equal one exists."""
        hub = self.registry.referred_to(spec, "hub")
        if declared is None:
            columns: tuple[Column, ...] = ()
        elif spec.unravel:
            columns = declared.columns.listed(spec, "bk_column")  # an array may be json, which no key may
        else:
            columns = declared.columns.keys(spec, "bk_column")
        fits = hub is not None and self._fits_business_key(spec, hub)
        if not (hub and declared and fits) or len(columns) < len(spec.bk_column) or spec.has_mistake_in("role"):
            self.unresolved.add(hub.name if hub else None, declared)
            return None
        source = declared.source
        draft = HubFeed(
            hub,
            source,
            columns,
            staged_hashkey="",
            role=spec.role,
            collision_code=source.badge.collision_code,
            tenant=source.badge.tenant,
        )
        donors = [draft] if isinstance(spec, HubSourceSpec) else self._donors(draft)
        code = spec.bkcc_value or self._inherit(spec, "bkcc_value", [donor.collision_code for donor in donors])
        tenant = spec.tenant_id_value or self._inherit(spec, "tenant_id_value", [donor.tenant for donor in donors])
        treatment = self._treatment(spec, [donor for donor in donors if donor.columns == columns])
        array = self._array(spec, columns)
        identity = (hub.name, source.name, spec.bk_column, spec.role, code, tenant, treatment, array)
        if identity not in self._distinct:
            feed = replace(
                draft,
                columns=(ELEMENT,) if array else columns,
                staged_hashkey=self._claim_staged_name(draft),
                collision_code=code,
                tenant=tenant,
                treatment=treatment,
                array=array,
            )
            self._distinct[identity] = feed
            self._by_pair[hub.name, source.name].append(feed)
            self.feeds.append(feed)
        return self._distinct[identity]

    def feed_of(self, satellite: SatelliteSpec, hub: Hub, source: str) -> HubFeed | None:
        """Return the feed whose keys a satellite describes. One from `hub_sources` comes before a link's."""
        if satellite.has_mistake_in("role"):
            return None
        explicit = [feed for feed in self._from_hub_sources[hub.name, source].values() if feed.role == satellite.role]
        if len(explicit) == 1:
            return explicit[0]
        feeds = self._by_pair[hub.name, source]
        in_role = [feed for feed in feeds if feed.role == satellite.role]
        if len(in_role) == 1:
            return in_role[0]
        if self.unresolved.may_include(hub.name, source):
            return None
        if len(feeds) == 1 and not satellite.role:
            return feeds[0]
        self._report_no_feed(satellite, f"hub {quote(hub.name)}", feeds, in_role)
        return None

    def report_unfed(self) -> None:
        fed = {feed.hub.name for feed in self.feeds} | self.unresolved.parents()
        for name in self._needing_a_feed:
            if name not in fed and None not in fed:
                remedy = "Add a hub_sources entry for it, make it a participant of a link, or remove it."
                self._report.add(self.registry.place(name), f"Nothing feeds hub {quote(name)}", remedy)

    def _declare(self, spec: HubSpec) -> None:
        parts = Registry[None]("business key column", self._report)
        are_distinct = [parts.declare(part, None, spec.at("business_key")) for part in spec.business_key]
        hub = Hub(spec.name, spec.business_key if all(are_distinct) else (), spec.description, labels_of(spec))
        if self.registry.declare(spec.name, hub, spec.at("name")) and not spec.has_mistake_in("name"):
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

    def _fits_business_key(self, spec: ParticipantSpec, hub: Hub) -> bool:
        if not hub.business_key or not spec.bk_column:
            return False
        if spec.unravel == "columns" and len(hub.business_key) == 1:
            return True
        if spec.unravel and len(hub.business_key) > 1:
            self._report.add(spec.at("unravel"), "A composite key cannot be unravelled", "Deliver a row for each key.")
            return False
        count = len(hub.business_key)
        if len(spec.bk_column) == count:
            return True
        self._report.add(
            spec.at("bk_column"),
            f"'bk_column' names {len(spec.bk_column)}, but the key of hub {quote(hub.name)} has "
            f"{count} column{'s' if count > 1 else ''}",
            f"Name one column for each of: {', '.join(hub.business_key)}.",
        )
        return False

    def _donors(self, participant: HubFeed) -> list[HubFeed]:
        """Return the feeds from which a link's participant inherits its collision code, tenant and key treatment.

        They are the `hub_sources` entries of its hub and source, narrowed to those with its columns and then its role
        where any match. Without entries it is the participant itself, which has the badge's codes.
        """
        entries = list(self._from_hub_sources[participant.hub.name, participant.source.name].values())
        entries = [entry for entry in entries if entry.columns == participant.columns] or entries
        entries = [entry for entry in entries if entry.role == participant.role] or entries
        return entries or [participant]

    def _inherit(self, spec: ParticipantSpec, key: str, offered: list[str]) -> str:
        if len(set(offered)) > 1 and not spec.has_mistake_in(key):
            choices = " or ".join(map(quote, dict.fromkeys(offered)))
            message = f"This participant could inherit the {key} {choices} from hub_sources"
            self._report.add(spec.at(), message, f"Give it a '{key}' of its own.")
        return offered[0]

    def _claim_staged_name(self, feed: HubFeed) -> str:
        """Choose a name for the feed's hash key that no other feed of its source has in staging."""
        with_columns = f"{feed.link_column}__{_as_identifier(feed.columns)}"
        numbered = (f"{with_columns}_{number}" for number in itertools.count(2))
        candidates = itertools.chain((feed.link_column, with_columns), numbered)
        name = next(name for name in candidates if (feed.source.name, name.casefold()) not in self._staged_names)
        self._staged_names.add((feed.source.name, name.casefold()))
        return name

    def _report_no_feed(self, spec: SatelliteSpec, hub: str, feeds: list[HubFeed], in_role: list[HubFeed]) -> None:
        source = f"Source {quote(spec.source)}"
        roles = sorted({feed.role for feed in feeds if feed.role})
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


def _as_identifier(columns: tuple[Column, ...]) -> str:
    return "_".join(re.sub("[^a-z0-9]+", "_", column.name.lower()).strip("_") or "key" for column in columns)
