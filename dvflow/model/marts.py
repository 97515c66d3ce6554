"""Tables that only rearrange the vault, and so may be rewritten."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar, Literal

from dvflow.model.business import JsonPath
from dvflow.model.columns import Column, ColumnType
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.labels import Labels
from dvflow.model.relation import Relation

Relationship = Literal[
    "first_ever",
    "last_ever",
    "first_before",
    "last_before",
    "first_after",
    "last_after",
    "first_in_between",
    "last_in_between",
    "aggregate_all_ever",
    "aggregate_before",
    "aggregate_after",
    "aggregate_in_between",
]
Aggregate = Literal["count", "sum", "min", "max", "avg"]
USUALLY_AHEAD = timedelta(days=31)


@dataclass(frozen=True)
class Cadence:
    """The times of a mart's snapshots. The first is at `start`, and they are one `step` or some `months` apart.

    A row adds snapshots only if it is dated at most `ahead` after the clock.
    """

    start: datetime
    step: timedelta = timedelta()
    months: int = 0
    ahead: timedelta = USUALLY_AHEAD

    def snapshot(self, number: int) -> datetime:
        """Return the time of a snapshot. The first has the number 0."""
        year, month = divmod(self.start.year * 12 + self.start.month - 1 + number * self.months, 12)
        return self.start.replace(year=year, month=month + 1) + number * self.step

    def number_at(self, moment: datetime) -> int:
        """Return the number of the first snapshot at or after `moment`."""
        if moment <= self.start:
            return 0
        if self.months:
            number = ((moment.year - self.start.year) * 12 + moment.month - self.start.month) // self.months
        else:
            number = (moment - self.start) // self.step
        return number if self.snapshot(number) >= moment else number + 1


@dataclass(frozen=True, kw_only=True)
class Mart:
    """A table that is computed from `inputs`, and is refreshed when they change."""

    kind: ClassVar[str]

    name: str
    relation: Relation
    inputs: tuple[Relation, ...]
    description: str = field(default="", compare=False)
    labels: Labels = field(default=Labels(), compare=False, repr=False)

    @property
    def followed(self) -> tuple[Satellite, ...]:
        """The satellites whose new rows change it."""
        return ()


@dataclass(frozen=True, kw_only=True)
class Pit(Mart):
    """A point-in-time table, which points at each satellite's row for every key and snapshot.

    With `by_sid` it is a SNOPIT, which points by `dv_sid` instead of by key and timestamps.
    """

    kind = "pit"
    parent: Hub | Link
    satellites: tuple[Satellite, ...]
    cadence: Cadence
    by_sid: bool = False

    @property
    def followed(self) -> tuple[Satellite, ...]:
        return self.satellites


@dataclass(frozen=True)
class Hop:
    """One step of a bridge. It follows a link from the hub in the column `enters` to the hub in the column `leaves`.

    Attributes:
        effectivity: The satellite that says when a relationship holds.
        sightings: Without one, a relationship holds from its first row in any of these satellites on.
        statuses: It does not hold while one of these satellites says that it is deleted, and none that it is there.
    """

    link: Link
    enters: str
    leaves: str
    effectivity: Satellite | None = None
    sightings: tuple[Satellite, ...] = ()
    statuses: tuple[Satellite, ...] = ()

    @property
    def satellites(self) -> tuple[Satellite, ...]:
        dating = (self.effectivity,) if self.effectivity else self.sightings
        return tuple(dict.fromkeys([*dating, *self.statuses]))


@dataclass(frozen=True, kw_only=True)
class Bridge(Mart):
    """A table of the paths that lead from the hub `parent` through links, at each snapshot."""

    kind = "bridge"
    parent: Hub
    hops: tuple[Hop, ...]
    cadence: Cadence

    @property
    def followed(self) -> tuple[Satellite, ...]:
        return tuple(satellite for hop in self.hops for satellite in hop.satellites)


@dataclass(frozen=True)
class Attribute:
    """A satellite's `column`, which a dimension has under `name`."""

    satellite: Satellite
    column: Column
    name: str


@dataclass(frozen=True, kw_only=True)
class Dimension(Mart):
    """A table with a row for each of a hub's keys, and each span in which none of its `attributes` changed.

    A key has rows while one of the satellites has a state for it, unless its `status` is D. Without `keeps_history`
    it has only the current one. `key_columns` are the hub's columns that tell its keys apart.
    """

    kind = "dimension"
    parent: Hub
    key_columns: tuple[str, ...]
    satellites: tuple[Satellite, ...]
    status: Satellite | None
    attributes: tuple[Attribute, ...]
    keeps_history: bool

    @property
    def followed(self) -> tuple[Satellite, ...]:
        return (*self.satellites, self.status) if self.status else self.satellites


@dataclass(frozen=True, kw_only=True)
class ActivityTable(Mart):
    """A table with the rows of one activity from an activity stream."""

    kind = "activity"
    stream: Satellite
    activity: str

    @property
    def followed(self) -> tuple[Satellite, ...]:
        return (self.stream,)


@dataclass(frozen=True)
class Appended:
    """A column that an enriched mart takes from the activity in `table`: one `feature`, or else its revenue."""

    name: str
    table: Relation
    relationship: Relationship
    type: ColumnType
    aggregate: Aggregate = "count"
    feature: JsonPath | None = None

    @property
    def is_aggregate(self) -> bool:
        return self.relationship.startswith("aggregate")

    @property
    def counts_rows(self) -> bool:
        return self.is_aggregate and self.aggregate == "count" and self.feature is None


@dataclass(frozen=True, kw_only=True)
class EnrichedMart(Mart):
    """A table with a row for each occurrence of the `cohort` activity, and columns from other activities.

    `as_of` pairs each satellite with the attributes to take from it, as they were at the time of the row.
    """

    kind = "mart"
    cohort: ActivityTable
    occurrence: Literal["all", "first", "last"] = "all"
    appended: tuple[Appended, ...] = ()
    as_of: tuple[tuple[Satellite, tuple[Column, ...]], ...] = ()

    @property
    def followed(self) -> tuple[Satellite, ...]:
        return (self.cohort.stream, *(satellite for satellite, _ in self.as_of))
