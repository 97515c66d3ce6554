"""Finds in the ledger which partitions a table has loaded since Dagster last heard of it.

Each partitioned materialization carries a bookmark for that. So it does not matter who loaded the deliveries, or
whether that run lived to report them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

import dagster as dg

from dvflow.dagster.partitions import SourceCalendar
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.loads import AppliedSpan
from dvflow.plan.units import ConsumerUnit, SourceUnit, Unit
from dvflow.session import Session

BOOKMARK = "dvflow/reported_to"
_LONG_AGO = datetime(1900, 1, 1)


@dataclass
class LoadedPartitions:
    """What has happened to one table or view since its last materialization.

    Attributes:
        covered: The partitions of the deliveries that it has had.
        changed: Those of the deliveries that changed it.
        held: The partitions for which a delivery is held.
        has_undated_hold: Whether a delivery is held that could be of any partition.
        bookmark: By unit, its last load or delivery, and the time at which the partitions then ended.
    """

    covered: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)
    has_undated_hold: bool = False
    bookmark: dict[str, Any] = field(default_factory=dict)

    def without_held(self, partitions: set[str]) -> set[str]:
        return set() if self.has_undated_hold else partitions - self.held


class PartitionFinder:
    def __init__(self, session: Session, partitions: dg.TimeWindowPartitionsDefinition) -> None:
        self._calendars = {source.name: SourceCalendar(partitions, source) for source in session.vault.sources}
        # A table and its views mostly have the same bookmark, and a source has many tables.
        self._consumed = cache(session.ledger.loads.spans_since)
        self._landed = cache(session.ledger.deliveries.since)
        self._held = cache(lambda source: session.ledger.arrivals(source).held)

    def since(self, bookmark: dict[str, Any] | None, units: Iterable[Unit], *, of_rejects: bool) -> LoadedPartitions:
        """Ask about the units of one table. `of_rejects` says that the asset is an error view of a landing table."""
        found = LoadedPartitions(bookmark=dict(bookmark or {}))
        for unit in units:
            if not isinstance(unit, SourceUnit) or unit.is_derived:
                continue
            calendar = self._calendars[unit.source]
            last_number, ended = found.bookmark.get(unit.id, (0, None))
            # What was loaded before its partition existed is looked at again.
            ended_at = datetime.fromisoformat(ended) if ended else _LONG_AGO
            if isinstance(unit, ConsumerUnit):
                spans = self._consumed(unit.source, unit.id, last_number, ended_at)
            else:
                spans = list(_spans(self._landed(unit.source, last_number, ended_at), of_rejects=of_rejects))
            found.covered |= _keys(calendar, spans)
            found.changed |= _keys(calendar, [span for span in spans if span.number > last_number and span.has_rows])
            newest = max([last_number, *(span.number for span in spans)])
            found.bookmark[unit.id] = [newest, calendar.end.isoformat() if calendar.end else None]
            times = [arrival.applied_timestamp for arrival in self._held(unit.source)]
            found.held |= calendar.keys((time, time) for time in times if time)
            found.has_undated_hold |= None in times
        return found


def from_parents(parents: Iterable[LoadedPartitions]) -> LoadedPartitions:
    """A rule or a mart has no deliveries of its own, and so takes the partitions of what it reads."""
    found = LoadedPartitions()
    for parent in parents:
        found.covered |= parent.covered
        found.changed |= parent.changed
        found.held |= parent.held
        found.has_undated_hold |= parent.has_undated_hold
    return found


def _spans(deliveries: Iterable[Delivery], *, of_rejects: bool) -> Iterator[AppliedSpan]:
    for delivery in deliveries:
        if delivery.applied_from and delivery.applied_to:
            rows = delivery.rows_trapped if of_rejects else delivery.rows_accepted
            has_rows = bool(rows) or not delivery.is_original  # an amendment may take rows away
            yield AppliedSpan(delivery.delivery_id, delivery.applied_from, delivery.applied_to, has_rows)


def _keys(calendar: SourceCalendar, spans: Iterable[AppliedSpan]) -> set[str]:
    return calendar.keys((span.first, span.last) for span in spans)
