"""Links, and the sources that feed them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import UNKNOWN_TYPE
from dvflow.manifest.resolve.hubs import Hubs, UnresolvedFeeds
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.raw_vault import LinkSourceSpec, LinkSpec, SatelliteSpec
from dvflow.model.columns import Column
from dvflow.model.entities import HubFeed, Link, LinkFeed


class HubRole(NamedTuple):
    """A participant's hub and role, which tell it from the link's other participants."""

    hub: str
    role: str | None

    def __str__(self) -> str:
        return f"{self.hub} (role {self.role})" if self.role else self.hub


@dataclass(frozen=True)
class DeclaredLink:
    """A link, with the spec that it came from. `hub_roles` is empty if the participants have a mistake."""

    link: Link
    spec: LinkSpec
    hub_roles: tuple[HubRole, ...]
    identity: tuple[Column, ...]


class Links:
    """The declared links, and their feeds by the names of the link and the source."""

    def __init__(self, manifest: Manifest, sources: Sources, hubs: Hubs, report: Report) -> None:
        self.registry = Registry[DeclaredLink]("link", report, manifest.is_partial("links"))
        self.feeds: dict[tuple[str, str], LinkFeed] = {}
        self._unresolved = UnresolvedFeeds(manifest.is_partial("link_sources"))
        self._hubs = hubs
        self._report = report
        for file in manifest.files:
            for spec in file.links:
                self._declare(spec, sources.referred_to(spec, "source"))
        for file in manifest.files:
            for link_source in file.link_sources:
                self._add_source(link_source, sources.referred_to(link_source, "source"))

    def feed_of(self, satellite: SatelliteSpec, link: Link, source: str) -> LinkFeed | None:
        feed = self.feeds.get((link.name, source))
        if feed is None and not self._unresolved.may_include(link.name, source):
            message = f"Source {quote(source)} does not feed link {quote(link.name)}"
            remedy = "Add a link_sources entry for the two, or choose another source."
            self._report.add(satellite.at("source"), message, remedy)
        return feed

    def _declare(self, spec: LinkSpec, source: DeclaredSource | None) -> None:
        feeds = self._participant_feeds(spec, source)
        identity = source.columns.keys(spec, "identity") if source else ()
        hub_roles = self._hub_roles(spec) if self._has_enough_participants(spec) else ()
        self._check_type_keys(spec)
        columns = tuple(feed.link_column for feed in feeds.values())
        link = Link(spec.name, columns, spec.identity, spec.description, labels_of(spec))
        is_new = self.registry.declare(spec.name, DeclaredLink(link, spec, hub_roles, identity), spec.at("name"))
        if is_new and source and hub_roles and len(feeds) == len(hub_roles):
            self.feeds[link.name, source.source.name] = LinkFeed(link, source.source, tuple(feeds.values()), identity)
        else:
            self._unresolved.add(link.name, source)

    def _add_source(self, spec: LinkSourceSpec, source: DeclaredSource | None) -> None:
        declared = self.registry.referred_to(spec, "link")
        feeds = self._participant_feeds(spec, source)
        identity = source.columns.keys(spec, "identity") if source else ()
        hub_roles = self._hub_roles(spec)
        if declared:
            self._check_identity(spec, identity, declared)
        fits = declared is not None and self._has_same_participants(spec, hub_roles, declared)
        if not (declared and source and fits) or len(feeds) != len(hub_roles):
            self._unresolved.add(declared.link.name if declared else None, source)
        elif (spec.link, spec.source) in self.feeds:
            message = f"Source {quote(spec.source)} already feeds link {quote(spec.link)}"
            self._report.add(spec.at("source"), message, "Remove this entry, or declare a second link.")
        else:
            participants = tuple(feeds[hub_role] for hub_role in declared.hub_roles)
            self.feeds[spec.link, spec.source] = LinkFeed(declared.link, source.source, participants, identity)

    def _participant_feeds(
        self, spec: LinkSpec | LinkSourceSpec, source: DeclaredSource | None
    ) -> dict[HubRole, HubFeed]:
        if spec.has_mistake_in("participants") or not spec.participants:
            self._hubs.unresolved.add(None, source)
        feeds = (self._hubs.add_feed(participant, source) for participant in spec.participants)
        return {HubRole(feed.hub.name, feed.role): feed for feed in feeds if feed}

    def _hub_roles(self, spec: LinkSpec | LinkSourceSpec) -> tuple[HubRole, ...]:
        """Return each participant's hub and role, or nothing if any of them has a mistake."""
        by_column: dict[str, HubRole] = {}
        for participant in spec.participants:
            if participant.has_mistake_in("hub", "role") or not self._hubs.registry.get(participant.hub):
                continue
            hub_role = HubRole(participant.hub, participant.role)
            column = f"{participant.hub}_{participant.role}" if participant.role else participant.hub
            first = by_column.get(column.casefold())
            if first is None:
                by_column[column.casefold()] = hub_role
                continue
            if first == hub_role:
                message = f"Hub {quote(participant.hub)} takes part twice without distinct roles"
            else:
                message = f"The participants {first} and {hub_role} clash: both are dv_hashkey_hub_{column}"
            self._report.add(participant.at("role"), message, "Give each a 'role' of its own.")
        if len(by_column) < len(spec.participants) or spec.has_mistake_in("participants"):
            return ()
        return tuple(by_column.values())

    def _has_enough_participants(self, spec: LinkSpec) -> bool:
        may_have_identity = spec.type == "non_historised" or spec.gives("identity") or spec.has_mistake_in("type")
        minimum = 1 if may_have_identity else 2
        if len(spec.participants) >= minimum or spec.has_mistake_in("participants"):
            return True
        remedy = "Add another, or make the link non_historised, with one participant and an 'identity'."
        self._report.add(spec.at("participants"), "A link needs two or more participants", remedy)
        self._hubs.unresolved.add(None, None)
        return False

    def _check_type_keys(self, spec: LinkSpec) -> None:
        if spec.type == "non_historised" and spec.lacks("identity"):
            remedy = "Add it: the columns that tell one event from another."
            self._report.add(spec.at("type"), "A non_historised link needs 'identity'", remedy)
        for key in ("identity", "attributes"):
            if spec.type == "standard" and getattr(spec, key) and not spec.has_mistake_in("type"):
                remedy = "Add type: non_historised, or keep these columns in a satellite."
                self._report.add(spec.at(key), f"A standard link has no '{key}'", remedy)

    def _has_same_participants(
        self, spec: LinkSourceSpec, hub_roles: tuple[HubRole, ...], declared: DeclaredLink
    ) -> bool:
        already_reported = not hub_roles and not spec.lacks("participants")
        if already_reported or not declared.hub_roles:
            return False
        if set(hub_roles) == set(declared.hub_roles):
            return True
        message = f"This link source does not have the participants of link {quote(spec.link)}"
        remedy = f"Give one for each of: {', '.join(map(str, declared.hub_roles))}."
        self._report.add(spec.at("participants"), message, remedy)
        return False

    def _check_identity(self, spec: LinkSourceSpec, identity: tuple[Column, ...], declared: DeclaredLink) -> None:
        """Report a link source whose identity differs from the link's in its length or its types."""
        expected = declared.link.identity
        contradicts_its_type = bool(expected) != (declared.spec.type == "non_historised")
        if contradicts_its_type or declared.spec.has_mistake_in("identity", "type") or spec.has_mistake_in("identity"):
            return
        link = f"link {quote(spec.link)}"
        if len(spec.identity) != len(expected):
            remedy = f"Name one column for each of: {', '.join(expected)}." if expected else "Remove it."
            self._report.add(spec.at("identity"), f"'identity' does not match that of {link}", remedy)
        elif len(identity) == len(declared.identity) == len(expected):
            for column, stored in zip(identity, declared.identity, strict=True):
                if column.type != stored.type and UNKNOWN_TYPE not in (column.type, stored.type):
                    message = f"{quote(column.name)} is {column.type}, but {link} stores it as {stored.type}"
                    self._report.add(spec.at("identity"), message, "Declare both columns with one type.")
