"""A unit is one source into one target."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.vault import Flow


@dataclass(frozen=True, kw_only=True)
class Unit:
    kind: ClassVar[str]

    id: str
    relation: Relation
    depends_on: tuple[str, ...]
    flow: Flow = field(repr=False, compare=False)

    @property
    def target(self) -> str:
        """`schema.table`."""
        return str(self.relation)

    @property
    def source(self) -> str:
        return self.flow.source.name


@dataclass(frozen=True, kw_only=True)
class LandingUnit(Unit):
    """Turns new files or rows into deliveries, and traps the rows that break the data contract."""

    kind = "landing"


@dataclass(frozen=True, kw_only=True)
class StagingUnit(Unit):
    """Keeps the view that adds hashes and metadata to the accepted rows."""

    kind = "staging"


@dataclass(frozen=True, kw_only=True)
class SecondaryStagingUnit(Unit):
    """Keeps the view that turns deliveries into one satellite's observations."""

    kind = "secondary_staging"
    satellite: Satellite = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class HubUnit(Unit):
    kind = "hub"
    feeds: tuple[HubFeed, ...] = field(repr=False, compare=False)

    @property
    def entity(self) -> Hub:
        return self.feeds[0].hub


@dataclass(frozen=True, kw_only=True)
class LinkUnit(Unit):
    kind = "link"
    feed: LinkFeed = field(repr=False, compare=False)

    @property
    def entity(self) -> Link:
        return self.feed.link


@dataclass(frozen=True, kw_only=True)
class SatelliteUnit(Unit):
    kind = "satellite"
    satellite: Satellite = field(repr=False, compare=False)

    @property
    def entity(self) -> Satellite:
        return self.satellite


LoaderUnit = HubUnit | LinkUnit | SatelliteUnit
KINDS = tuple(unit.kind for unit in (LandingUnit, StagingUnit, SecondaryStagingUnit, HubUnit, LinkUnit, SatelliteUnit))
