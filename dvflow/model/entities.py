"""Hubs, links, satellites and reference tables, and how each source's columns feed them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from dvflow.model.columns import TEXT, Column
from dvflow.model.labels import Labels
from dvflow.model.satellite_kinds import SATELLITE_KINDS, SatelliteKind, SatelliteType
from dvflow.model.source import Source

KeyTreatment = Literal["standard", "case_sensitive", "casesafe_18", "no_trim", "nfc", "exact"]


@dataclass(frozen=True)
class KeyArray:
    """Several keys in one row: a JSON array, delimited text, or a column for each."""

    kind: Literal["json", "delimited", "columns"]
    columns: tuple[Column, ...]
    separator: str = ","


ELEMENT = Column("dv_element", TEXT)
"""The key column of an unravelled feed. It exists only in the view that unravels the array."""


@dataclass(frozen=True)
class Hub:
    """A table of business keys. `business_key` names the key's columns."""

    name: str
    business_key: tuple[str, ...]
    description: str = field(default="", compare=False)
    labels: Labels = field(default=Labels(), compare=False, repr=False)

    @property
    def table(self) -> str:
        return f"hub_{self.name}"

    @property
    def hashkey(self) -> str:
        return f"dv_hashkey_{self.table}"


class NaturalKey(Hub):
    """The parent of a reference table. It is not stored: that table has the key's columns itself."""

    @property
    def table(self) -> str:
        return f"ref_{self.name}"


@dataclass(frozen=True)
class HubFeed:
    """The columns of a source that supply a hub's business key. A source may feed one hub in several ways.

    `staged_hashkey` is the hash key's column in the source's staging view. It is unique among the source's feeds.
    """

    hub: Hub
    source: Source
    columns: tuple[Column, ...]
    staged_hashkey: str
    role: str | None = None
    collision_code: str = "default"
    tenant: str = "default"
    treatment: KeyTreatment = "standard"
    array: KeyArray | None = None
    code_column: str | None = None  # the column in which a rule yields the collision code
    tenant_column: str | None = None  # the column in which a rule yields the tenant

    @property
    def unravelled(self) -> HubFeed | None:
        """This feed, if its keys come from an array."""
        return self if self.array else None

    @property
    def parent(self) -> Hub:
        return self.hub

    @property
    def key_columns(self) -> tuple[Column, ...]:
        return self.columns

    @property
    def link_column(self) -> str:
        """The column that holds this participant in a link."""
        return f"{self.hub.hashkey}_{self.role}" if self.role else self.hub.hashkey

    def staged_key_part(self, position: int) -> str:
        """Return the staging column of the key's part at `position`, counted from 0."""
        return f"dv_key_{self.staged_hashkey.removeprefix('dv_hashkey_')}_{position + 1}"


@dataclass(frozen=True)
class Link:
    """A table of relationships between hubs.

    `identity` names the columns that tell apart the events of a non-historised link. They are the last parts of its
    key.
    """

    name: str
    participant_columns: tuple[str, ...]
    identity: tuple[str, ...] = ()
    description: str = field(default="", compare=False)
    labels: Labels = field(default=Labels(), compare=False, repr=False)

    @property
    def table(self) -> str:
        return f"lnk_{self.name}"

    @property
    def hashkey(self) -> str:
        return f"dv_hashkey_{self.table}"


@dataclass(frozen=True)
class LinkFeed:
    """The columns of a source that supply a link's keys. `participants` and `identity` are in the link's order."""

    link: Link
    source: Source
    participants: tuple[HubFeed, ...]
    identity: tuple[Column, ...] = ()

    @property
    def parent(self) -> Link:
        return self.link

    @property
    def staged_hashkey(self) -> str:
        return self.link.hashkey

    @property
    def key_columns(self) -> tuple[Column, ...]:
        business_keys = [column for feed in self.participants for column in feed.columns]
        return (*business_keys, *self.identity)

    @property
    def unravelled(self) -> HubFeed | None:
        """The participant that is an array, if one is."""
        return next((feed for feed in self.participants if feed.array), None)

    @property
    def tenant(self) -> str:
        return self.participants[0].tenant

    def staged_key_part(self, position: int) -> str:
        """Return the staging column of the identity's part at `position`, counted from 0."""
        return f"dv_key_{self.link.table}_{position + 1}"


@dataclass(frozen=True)
class Satellite:
    """A table with the history of a hub's or a link's keys, as one source tells it.

    A reference table is a standard satellite whose parent is a `NaturalKey`, which has the name that users know.

    Attributes:
        feed: How the source supplies the parent's keys.
        sequence: The columns that tell apart the members of a multi-active set.
        variant: Whether a multi-active set is stored when it changes (`delta`), or on every delivery.
        child_key: A dependent-child key, or the identity of a non-historised satellite's events.
        drivers: The participants that drive an effectivity satellite's link.
        ends_on_absence: Whether a relationship closes when its driver is gone. Without a driver, the link is its own.
        start_date: The column in which the source states when a relationship began. `end_date` is when it ended.
        carried: Columns that are stored, but are not part of the hashdiff.
        is_retired: It keeps its table and its views, but loads nothing and traps no row.
        line: The line of the manifest that declares it.
    """

    name: str
    type: SatelliteType
    feed: HubFeed | LinkFeed
    attributes: tuple[Column, ...] = ()
    sequence: tuple[Column, ...] = ()
    variant: Literal["delta", "standard"] = "delta"
    child_key: tuple[Column, ...] = ()
    drivers: tuple[HubFeed, ...] = ()
    ends_on_absence: bool = False
    start_date: Column | None = None
    end_date: Column | None = None
    allow_null_key: bool = False
    carried: tuple[Column, ...] = ()
    is_retired: bool = False
    line: int = field(default=1, compare=False, repr=False)
    description: str = field(default="", compare=False)
    labels: Labels = field(default=Labels(), compare=False, repr=False)

    @property
    def table(self) -> str:
        return self.feed.parent.table if self.is_reference else f"sat_{self.name}"

    @property
    def is_reference(self) -> bool:
        return isinstance(self.feed.parent, NaturalKey)

    @property
    def natural_key(self) -> tuple[Column, ...]:
        """The columns in which a reference table has its key, even in a void row. They are also `carried`."""
        return self.feed.key_columns if self.is_reference else ()

    @property
    def kind(self) -> SatelliteKind:
        return SATELLITE_KINDS[self.type]

    @property
    def source(self) -> Source:
        return self.feed.source

    @property
    def hashkey(self) -> str:
        return self.feed.parent.hashkey

    @property
    def payload(self) -> tuple[Column, ...]:
        """The source's columns that it stores, in hashdiff order."""
        return (*self.sequence, *self.child_key, *self.attributes)

    @property
    def stated_dates(self) -> tuple[Column, ...]:
        return tuple(filter(None, (self.start_date, self.end_date)))

    @property
    def has_pii(self) -> bool:
        return any(column.pii for column in self.payload)

    @property
    def has_child_key(self) -> bool:
        return self.kind.has_child_key

    @property
    def key(self) -> tuple[str, ...]:
        """The columns that name one timeline."""
        key = [self.hashkey]
        if self.kind.tracks_satellites:
            key.append("dv_record_target")
        if self.has_child_key:
            key.append("dv_childkey")
        return tuple(key)

    @property
    def can_conflict(self) -> bool:
        """Whether two different rows for one key and timestamp contradict each other."""
        return self.kind.has_one_row_per_key or bool(self.child_key)

    @property
    def keeps_every_observation(self) -> bool:
        """Whether it stores a row even when the state is unchanged."""
        return self.kind.keeps_every_observation or (self.kind.holds_sets and self.variant == "standard")

    @property
    def required_keys(self) -> tuple[HubFeed, ...]:
        """The feeds whose key a row must have. Without one, the row is trapped instead of loaded here."""
        if self.allow_null_key:
            return ()
        return (self.feed,) if isinstance(self.feed, HubFeed) else self.drivers


Entity = Hub | Link | Satellite
