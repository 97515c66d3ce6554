"""Tables that only rearrange the vault, and so may be rewritten."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Literal

from dvflow.model.business import JsonPath
from dvflow.model.columns import Column, ColumnType
from dvflow.model.entities import Hub, Link, Satellite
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


@dataclass(frozen=True)
class Cadence:
    """Snapshots from `start`, each `step` or so many `months` after the one before."""

    start: datetime
    step: timedelta = timedelta()
    months: int = 0

    def snapshot(self, number: int) -> datetime:
        year, month = divmod(self.start.year * 12 + self.start.month - 1 + number * self.months, 12)
        return self.start.replace(year=year, month=month + 1) + number * self.step


@dataclass(frozen=True, kw_only=True)
class Mart:
    """`inputs` are the tables whose changes it must follow."""

    kind: ClassVar[str]

    name: str
    relation: Relation
    inputs: tuple[Relation, ...]


@dataclass(frozen=True, kw_only=True)
class Pit(Mart):
    """With `by_sid` it is a SNOPIT."""

    kind = "pit"
    parent: Hub | Link
    satellites: tuple[Satellite, ...]
    cadence: Cadence
    by_sid: bool = False


@dataclass(frozen=True)
class Hop:
    """Along a link, from the hub in its column `enters` to the one in `leaves`."""

    link: Link
    enters: str
    leaves: str
    effectivity: Satellite | None = None


@dataclass(frozen=True, kw_only=True)
class Bridge(Mart):
    kind = "bridge"
    parent: Hub
    hops: tuple[Hop, ...]
    cadence: Cadence


@dataclass(frozen=True, kw_only=True)
class ActivityTable(Mart):
    kind = "activity"
    stream: Satellite
    activity: str


@dataclass(frozen=True)
class Appended:
    """A column of an enriched mart, from another activity: its revenue, or else one `feature` of type `type`."""

    name: str
    table: Relation
    relationship: Relationship
    type: ColumnType
    aggregate: Aggregate = "count"
    feature: JsonPath | None = None


@dataclass(frozen=True, kw_only=True)
class EnrichedMart(Mart):
    kind = "mart"
    cohort: ActivityTable
    occurrence: Literal["all", "first", "last"] = "all"
    appended: tuple[Appended, ...] = ()
    as_of: tuple[tuple[Satellite, tuple[Column, ...]], ...] = ()
