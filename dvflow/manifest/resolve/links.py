"""Links, and the sources that feed them."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import DOUBTED_TYPE
from dvflow.manifest.resolve.hubs import DoubtedFeeds, Hubs
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.manifest.sections.raw_vault import LinkSourceSpec, LinkSpec, SatelliteSpec
from dvflow.model.columns import Column
from dvflow.model.entities import HubFeed, Link, LinkFeed

Seat = tuple[str, str | None]
"""A participant's hub and role."""


@dataclass(frozen=True)
class DeclaredLink:
    """`seats` is empty if the participants have a mistake."""

    link: Link
    spec: LinkSpec
    seats: tuple[Seat, ...]
    identity: tuple[Column, ...]


class Links:
    def __init__(self, manifest: Manifest, sources: Sources, hubs: Hubs, report: Report) -> None:
        self.registry = Registry[DeclaredLink]("link", report, manifest.doubts("links"))
        self.feeds: dict[tuple[str, str], LinkFeed] = {}
        self._doubted = DoubtedFeeds(manifest.doubts("link_sources"))
        self._hubs = hubs
        self._report = report
        for file in manifest.files:
            for spec in file.links:
                self._declare(spec, sources.referred_to(spec, "source"))
        for file in manifest.files:
            for further in file.link_sources:
                self._add_source(further, sources.referred_to(further, "source"))

    def feed_of(self, satellite: SatelliteSpec, link: Link, source: str) -> LinkFeed | None:
        feed = self.feeds.get((link.name, source))
        if feed is None and not self._doubted.may_include(link.name, source):
            message = f"Source {quote(source)} does not feed link {quote(link.name)}"
            remedy = "Add a link_sources entry for the two, or choose another source."
            self._report.add(satellite.at("source"), message, remedy)
        return feed

    def _declare(self, spec: LinkSpec, source: DeclaredSource | None) -> None:
        feeds = self._participants(spec, source)
        identity = source.columns.keys(spec, "identity") if source else ()
        seats = self._seats(spec) if self._has_enough_participants(spec) else ()
        self._check_type_keys(spec)
        link = Link(spec.name, tuple(feed.link_column for feed in feeds.values()), spec.identity, spec.description)
        is_new = self.registry.declare(spec.name, DeclaredLink(link, spec, seats, identity), spec.at("name"))
        if is_new and source and seats and len(feeds) == len(seats):
            self.feeds[link.name, source.source.name] = LinkFeed(link, source.source, tuple(feeds.values()), identity)
        else:
            self._doubted.add(link.name, source)

    def _add_source(self, spec: LinkSourceSpec, source: DeclaredSource | None) -> None:
        declared = self.registry.referred_to(spec, "link")
        feeds = self._participants(spec, source)
        identity = source.columns.keys(spec, "identity") if source else ()
        seats = self._seats(spec)
        if declared:
            self._check_identity(spec, identity, declared)
        if not (declared and self._same_seats(spec, seats, declared) and source and len(feeds) == len(seats)):
            self._doubted.add(declared.link.name if declared else None, source)
        elif (spec.link, spec.source) in self.feeds:
            message = f"Source {quote(spec.source)} already feeds link {quote(spec.link)}"
            self._report.add(spec.at("source"), message, "Remove this entry, or declare a second link.")
        else:
            participants = tuple(feeds[seat] for seat in declared.seats)
            self.feeds[spec.link, spec.source] = LinkFeed(declared.link, source.source, participants, identity)

    def _participants(self, spec: LinkSpec | LinkSourceSpec, source: DeclaredSource | None) -> dict[Seat, HubFeed]:
        if spec.doubts("participants") or not spec.participants:
            self._hubs.doubted.add(None, source)
        feeds = (self._hubs.feed(participant, source) for participant in spec.participants)
        return {(feed.hub.name, feed.role): feed for feed in feeds if feed}

    def _seats(self, spec: LinkSpec | LinkSourceSpec) -> tuple[Seat, ...]:
        taken: dict[str, Seat] = {}
        for participant in spec.participants:
            if participant.doubts("hub", "role") or not self._hubs.registry.get(participant.hub):
                continue
            seat = (participant.hub, participant.role)
            column = "_".join(filter(None, seat))
            if first := taken.get(column.casefold()):
                message = (
                    f"Hub {quote(participant.hub)} takes part twice without distinct roles"
                    if first == seat
                    else f"The participants {_show(first)} and {_show(seat)} clash: both are dv_hashkey_hub_{column}"
                )
                self._report.add(participant.at("role"), message, "Give each a 'role' of its own.")
            taken.setdefault(column.casefold(), seat)
        is_sound = len(taken) == len(spec.participants) and not spec.doubts("participants")
        return tuple(taken.values()) if is_sound else ()

    def _has_enough_participants(self, spec: LinkSpec) -> bool:
        may_have_identity = spec.type == "non_historised" or spec.gives("identity") or spec.doubts("type")
        if len(spec.participants) >= (1 if may_have_identity else 2) or spec.doubts("participants"):
            return True
        remedy = "Add another, or make the link non_historised, with one participant and an 'identity'."
        self._report.add(spec.at("participants"), "A link needs two or more participants", remedy)
        self._hubs.doubted.add(None, None)
        return False

    def _check_type_keys(self, spec: LinkSpec) -> None:
        if spec.type == "non_historised" and spec.lacks("identity"):
            remedy = "Add it: the columns that tell one event from another."
            self._report.add(spec.at("type"), "A non_historised link needs 'identity'", remedy)
        for key in ("identity", "attributes"):
            if spec.type == "standard" and getattr(spec, key) and not spec.doubts("type"):
                remedy = "Add type: non_historised, or keep these columns in a satellite."
                self._report.add(spec.at(key), f"A standard link has no '{key}'", remedy)

    def _same_seats(self, spec: LinkSourceSpec, seats: tuple[Seat, ...], declared: DeclaredLink) -> bool:
        if not declared.seats or not (seats or spec.lacks("participants")):
            return False
        if set(seats) != set(declared.seats):
            message = f"These are not the participants of link {quote(spec.link)}"
            remedy = f"Give one for each of: {', '.join(map(_show, declared.seats))}."
            self._report.add(spec.at("participants"), message, remedy)
        return set(seats) == set(declared.seats)

    def _check_identity(self, spec: LinkSourceSpec, identity: tuple[Column, ...], declared: DeclaredLink) -> None:
        expected, link = declared.link.identity, f"link {quote(spec.link)}"
        is_doubted = declared.spec.doubts("identity", "type") or (declared.spec.type == "standard") == bool(expected)
        if is_doubted or spec.doubts("identity"):
            return
        if len(spec.identity) != len(expected):
            remedy = f"Name one column for each of: {', '.join(expected)}." if expected else "Remove it."
            self._report.add(spec.at("identity"), f"'identity' does not match that of {link}", remedy)
        elif len(identity) == len(declared.identity) == len(expected):
            for ours, theirs in zip(identity, declared.identity, strict=True):
                if ours.type != theirs.type and DOUBTED_TYPE not in (ours.type, theirs.type):
                    message = f"{quote(ours.name)} is {ours.type}, but {link} stores it as {theirs.type}"
                    self._report.add(spec.at("identity"), message, "Declare both columns with one type.")


def _show(seat: Seat) -> str:
    hub, role = seat
    return f"{hub} (role {role})" if role else hub
