"""A unit is one source into one target."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from dvflow.model.dedup import Dedup
from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.marts import Mart
from dvflow.model.relation import Relation
from dvflow.model.vault import Flow


@dataclass(frozen=True, kw_only=True)
class Unit:
    kind: ClassVar[str]

    id: str
    relation: Relation
    depends_on: tuple[str, ...]

    @property
    def target(self) -> str:
        """`schema.table`."""
        return str(self.relation)

    @property
    def source(self) -> str:
        """What it is grouped under: a source, a rule, a dedup entry or the marts."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class FlowUnit(Unit):
    flow: Flow = field(repr=False, compare=False)

    @property
    def source(self) -> str:
        return self.flow.source.name


@dataclass(frozen=True, kw_only=True)
class LandingUnit(FlowUnit):
    """Turns new files or rows into deliveries, and traps the rows that break the data contract."""

    kind = "landing"


@dataclass(frozen=True, kw_only=True)
class StagingUnit(FlowUnit):
    """Keeps the view that adds hashes and metadata to the accepted rows."""

    kind = "staging"


@dataclass(frozen=True, kw_only=True)
class SecondaryStagingUnit(FlowUnit):
    """Keeps the view that turns deliveries into one satellite's observations."""

    kind = "secondary_staging"
    satellite: Satellite = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class HubUnit(FlowUnit):
    kind = "hub"
    feeds: tuple[HubFeed, ...] = field(repr=False, compare=False)

    @property
    def entity(self) -> Hub:
        return self.feeds[0].hub


@dataclass(frozen=True, kw_only=True)
class LinkUnit(FlowUnit):
    kind = "link"
    feed: LinkFeed = field(repr=False, compare=False)

    @property
    def entity(self) -> Link:
        return self.feed.link


@dataclass(frozen=True, kw_only=True)
class SatelliteUnit(FlowUnit):
    kind = "satellite"
    satellite: Satellite = field(repr=False, compare=False)

    @property
    def entity(self) -> Satellite:
        return self.satellite


@dataclass(frozen=True, kw_only=True)
class FamilyUnit(FlowUnit):
    """Refills a source's staging table, and adds the changes to its persistent one."""

    kind = "persistent_staging"


class BusinessHubUnit(HubUnit):
    kind = "business_vault"


class BusinessLinkUnit(LinkUnit):
    kind = "business_vault"


class BusinessSatelliteUnit(SatelliteUnit):
    kind = "business_vault"


@dataclass(frozen=True, kw_only=True)
class DedupUnit(Unit):
    kind = "dedup_refresh"
    entry: Dedup = field(repr=False, compare=False)

    @property
    def source(self) -> str:
        return f"dedup_{self.entry.name}"


@dataclass(frozen=True, kw_only=True)
class MartUnit(Unit):
    mart: Mart = field(repr=False, compare=False)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.mart.kind

    @property
    def source(self) -> str:
        return "marts"


LoaderUnit = HubUnit | LinkUnit | SatelliteUnit
KINDS = (
    *("landing", "staging", "secondary_staging", "hub", "link", "satellite"),
    *("persistent_staging", "business_vault", "dedup_refresh", "activity", "mart", "pit", "bridge"),
)
