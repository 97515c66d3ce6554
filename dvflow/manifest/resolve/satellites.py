"""Satellites: those that are declared, and those that non-historised links imply."""

from __future__ import annotations

from dataclasses import replace

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.hubs import Hubs
from dvflow.manifest.resolve.links import DeclaredLink, Links
from dvflow.manifest.resolve.registry import Registry, is_dangling
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.raw_vault import SatelliteSpec
from dvflow.manifest.spec import Spec
from dvflow.model.columns import Column
from dvflow.model.entities import Hub, HubFeed, LinkFeed, Satellite
from dvflow.model.names import default_satellite_name
from dvflow.model.satellite_kinds import SATELLITE_KINDS
from dvflow.model.vault import Vault

# The keys that only some types of satellite take.
_TYPED_KEYS = tuple(dict.fromkeys(key for kind in SATELLITE_KINDS.values() for key in kind.manifest_keys))


class Satellites:
    """The satellites of the raw vault, each with the feed of its parent."""

    def __init__(self, manifest: Manifest, sources: Sources, hubs: Hubs, links: Links, report: Report) -> None:
        self.registry = Registry[Satellite]("satellite", report)
        self._hubs = hubs
        self._links = links
        self._report = report
        self._is_partial = manifest.is_partial("satellites")
        self._unresolved_sources: set[str | None] = set()  # of satellites with mistakes; None is an unknown source
        for link in links.registry.values():
            if source := sources.get(link.spec.source):
                self._declare_for_link(link, source)
        for file in manifest.files:
            for spec in file.satellites:
                source = sources.referred_to(spec, "source")
                if not self._declare(spec, source):
                    self._unresolved_sources.add(spec.source if source else None)

    def report_idle_trackers(self, vault: Vault) -> None:
        """Report each extended tracking satellite that has nothing to track, unless a mistake may be the reason."""
        if self._is_partial or None in self._unresolved_sources:
            return
        for tracker in vault.satellites:
            source = tracker.source.name
            if not tracker.kind.tracks_satellites or source in self._unresolved_sources:
                continue
            if not vault.source_models[source].tracked_by(tracker):
                self._report.add(
                    self.registry.place(tracker.name),
                    f"The extended_tracking satellite {quote(tracker.name)} has nothing to track",
                    "Add a standard, multi_active or dependent_child satellite with the same parent, source and role.",
                )

    def _declare_for_link(self, declared: DeclaredLink, source: DeclaredSource) -> None:
        """Add the satellite that holds a non-historised link's attributes."""
        spec = declared.spec
        attributes = source.columns.listed(spec, "attributes")
        feed = self._links.feeds.get((spec.name, spec.source))
        if feed and attributes and spec.type == "non_historised":
            attributes = tuple(column for column in attributes if column not in feed.identity)
            self._refuse_parent_key(spec, "attributes", attributes, feed)
            satellite = Satellite(
                f"nh_{spec.name}", "non_historised", feed, attributes, child_key=feed.identity, labels=feed.link.labels
            )
            for part in _split_pii(satellite):
                self.registry.declare(part.name, part, spec.at("attributes"))

    def _declare(self, spec: SatelliteSpec, source: DeclaredSource | None) -> bool:
        """Add the satellite that a spec describes. Return False if a mistake has left it out or incomplete."""
        parent = self._parent(spec)
        fits_type = self._fits_type(spec, parent, source)
        drivers = self._drivers(spec, parent) if isinstance(parent, DeclaredLink) and fits_type else set()
        if source is None:
            return False
        sequence = source.columns.listed(spec, "sequence")
        dependent_key = source.columns.keys(spec, "dependent_key")
        identity = source.columns.keys(spec, "identity")
        elsewhere = {*sequence, *dependent_key, *identity}
        attributes = tuple(column for column in source.columns.listed(spec, "attributes") if column not in elsewhere)
        feed = self._feed(spec, parent)
        if feed is None:
            return False
        for key, columns in (("attributes", attributes), ("sequence", sequence), ("dependent_key", dependent_key)):
            self._refuse_parent_key(spec, key, columns, feed)
        if spec.has_mistake_in("name") or (not spec.name and not fits_type):
            return False
        participants = feed.participants if isinstance(feed, LinkFeed) else ()
        has_no_driver = SATELLITE_KINDS[spec.type].tracks_relationships and not spec.driver_keys
        sees_rows_leave = source.source.tells_absence or source.source.is_change_feed
        satellite = Satellite(
            name=spec.name or default_satellite_name(spec.type, feed.parent.name, source.source),
            type=spec.type,
            feed=feed,
            attributes=attributes,
            sequence=sequence,
            variant=spec.variant,
            child_key=dependent_key or identity,
            drivers=tuple(participant for position, participant in enumerate(participants) if position in drivers),
            ends_on_absence=spec.ends_on_absence or (has_no_driver and sees_rows_leave),
            start_date=self._stated_date(spec, "start_date", source),
            end_date=self._stated_date(spec, "end_date", source),
            allow_null_key=spec.allow_null_key,
            description=spec.description,
            labels=labels_of(spec),
            is_retired=spec.retired,
            line=spec.at().line,
        )
        if feed.unravelled and not satellite.kind.allows_key_arrays:
            message = f"A satellite of type {spec.type} cannot describe keys that are unravelled from an array"
            self._report.add(spec.at("parent"), message, "Give the attributes to the hub that owns the array.")
        remedy = "Rename one of them." if spec.name else "That is its default name: give it a 'name'."
        are_new = [self.registry.declare(part.name, part, spec.at("name"), remedy) for part in _split_pii(satellite)]
        return all(are_new) and fits_type

    def _parent(self, spec: SatelliteSpec) -> Hub | DeclaredLink | None:
        if spec.has_mistake_in("parent"):
            return None
        name = spec.parent
        hubs, links = self._hubs.registry, self._links.registry
        hub, link = hubs.get(name), links.get(name)
        if hub and link:
            message = f"{quote(name)} is both a hub and a link"
            self._report.add(spec.at("parent"), message, f"Write hub_{name} or lnk_{name}.")
            return None
        parent = hub or link or self._parent_by_table(name)
        if parent is None:
            known = [*hubs, *links]
            if is_dangling(name, known, hubs.is_partial or links.is_partial):
                self._report.add(spec.at("parent"), f"Unknown hub or link {quote(name)}", did_you_mean(name, known))
        return parent

    def _parent_by_table(self, table: str) -> Hub | DeclaredLink | None:
        prefix, _, name = table.partition("_")
        if prefix == "hub":
            return self._hubs.registry.get(name)
        if prefix == "lnk":
            return self._links.registry.get(name)
        return None

    def _feed(self, spec: SatelliteSpec, parent: Hub | DeclaredLink | None) -> HubFeed | LinkFeed | None:
        if parent is None:
            return None
        if isinstance(parent, Hub):
            return self._hubs.feed_of(spec, parent, spec.source)
        if spec.role:
            self._report.add(spec.at("role"), "'role' is only for the satellite of a hub", "Remove it.")
        return self._links.feed_of(spec, parent.link, spec.source)

    def _fits_type(self, spec: SatelliteSpec, parent: Hub | DeclaredLink | None, source: DeclaredSource | None) -> bool:
        """Report what does not suit the satellite's type. Return False if the type itself may be the mistake."""
        if spec.has_mistake_in("type"):
            return False
        kind = SATELLITE_KINDS[spec.type]
        subject = f"A satellite of type {spec.type}"
        wrong_keys = [
            key for key in _TYPED_KEYS if key not in kind.manifest_keys and spec.gives(key) and getattr(spec, key)
        ]
        for key in wrong_keys:
            if not spec.has_mistake_in(key):
                types = " or ".join(other.name for other in SATELLITE_KINDS.values() if key in other.manifest_keys)
                self._report.add(spec.at(key), f"{subject} has no '{key}'", f"Remove it, or use the type {types}.")
        required = kind.manifest_keys[0] if kind.manifest_keys and not kind.tracks_relationships else None
        if required and spec.lacks(required) and not wrong_keys:
            self._report.add(spec.at(required), f"{subject} needs '{required}'", "List its columns.")
        if kind.tracks_relationships and isinstance(parent, Hub):
            remedy = "Choose a link, or use status_tracking to follow a hub's keys."
            self._report.add(spec.at("parent"), f"{subject} needs a link as its parent, not a hub", remedy)
        if source and not wrong_keys:
            self._check_absences(spec, source)
        return not wrong_keys

    def _check_absences(self, spec: SatelliteSpec, source: DeclaredSource) -> None:
        """Report a satellite that must learn of keys that are gone, from a source that cannot tell."""
        if source.source.tells_absence or source.spec.has_mistake_in("delivery") or source.spec.gives("deleted_when"):
            return
        kind = SATELLITE_KINDS[spec.type]
        lack = f"needs full deliveries or 'deleted_when', and source {quote(spec.source)} has neither"
        remedy = "Set delivery: full if every delivery holds all keys"
        if kind.needs_absences:
            message = f"A satellite of type {spec.type} {lack}"
            self._report.add(spec.at("type"), message, f"{remedy}, or use record_tracking.")
        elif spec.ends_on_absence:
            self._report.add(spec.at("ends_on_absence"), f"'ends_on_absence' {lack}", f"{remedy}, or remove this.")
        elif kind.tracks_relationships and spec.lacks("driver_keys") and spec.lacks("end_date"):
            self._report.add(
                spec.at("driver_keys"),
                f"A satellite of type effectivity needs 'driver_keys', or no relationship of {quote(spec.source)} ends",
                "Name the hubs or roles that drive the link. Or give it an 'end_date', or a source with full deliveries"
                " or 'deleted_when'.",
            )

    def _stated_date(self, spec: SatelliteSpec, key: str, source: DeclaredSource) -> Column | None:
        column = source.columns.referred_to(spec, key) if getattr(spec, key) else None
        if column and (column.type.name not in ("date", "timestamp") or column.pii):
            message = f"{quote(column.name)} cannot be a relationship's {key}"
            self._report.add(spec.at(key), message, "Use a date or timestamp column without pii.")
        return column

    def _drivers(self, spec: SatelliteSpec, declared: DeclaredLink) -> set[int]:
        """Return the positions of the participants that `driver_keys` names, by role or by hub."""
        participants = declared.hub_roles
        if not participants:
            return set()
        link = f"link {quote(declared.link.name)}"
        labels = [participant.role or participant.hub for participant in participants]
        drivers: set[int] = set()
        for index, name in enumerate(spec.driver_keys):
            place = spec.at("driver_keys", index)
            matches = [position for position, label in enumerate(labels) if label == name]
            if not matches:
                matches = [position for position, participant in enumerate(participants) if participant.hub == name]
            if not matches:
                self._report.add(place, f"{quote(name)} is no participant of {link}", did_you_mean(name, labels))
            elif len(matches) > 1:
                hubs_and_roles = {word for position in matches for word in participants[position] if word}
                remedy = f"Name one of: {', '.join(sorted(hubs_and_roles - {name}))}."
                self._report.add(place, f"{quote(name)} fits several participants of {link}", remedy)
            elif matches[0] in drivers:
                self._report.add(place, f"{quote(name)} is in 'driver_keys' twice", "Remove one.")
            else:
                drivers.add(matches[0])
        if len(drivers) == len(participants) and declared.spec.lacks("identity"):
            message = f"Every participant of {link} is a driver, so no relationship could replace another"
            self._report.add(spec.at("driver_keys"), message, "Leave out the participant that changes.")
        return drivers

    def _refuse_parent_key(self, spec: Spec, key: str, columns: tuple[Column, ...], feed: HubFeed | LinkFeed) -> None:
        for column in feed.key_columns:
            if column in columns:
                self._report.add(
                    spec.at(key, getattr(spec, key).index(column.name)),
                    f"{quote(column.name)} is part of the parent's business key, and cannot be in '{key}'",
                    f"Remove it: join {feed.parent.table} on the hash key to read the key.",
                )


def _split_pii(satellite: Satellite) -> list[Satellite]:
    """Move a satellite's personal attributes to a second satellite, whose name ends in `_pii`.

    A satellite that would have no attributes left, or that needs personal columns to tell its rows apart, is renamed
    as a whole instead.
    """
    if not satellite.has_pii or satellite.name.endswith("_pii"):
        return [satellite]
    pii_satellite = replace(satellite, name=f"{satellite.name}_pii")
    ordinary = tuple(column for column in satellite.attributes if not column.pii)
    is_known_by_content = satellite.kind.holds_events and not satellite.child_key
    if not ordinary or is_known_by_content or any(column.pii for column in satellite.sequence):
        return [pii_satellite]
    personal = tuple(column for column in satellite.attributes if column.pii)
    return [replace(satellite, attributes=ordinary), replace(pii_satellite, attributes=personal)]
