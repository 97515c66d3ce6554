"""Translates between Dagster's time partitions and a source's applied timestamps."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from dvflow.model.columns import DATE
from dvflow.model.source import FileOrigin, Source
from dvflow.plan.window import Window, utc

_SHORTEST_DAY = timedelta(hours=23)


class SourceCalendar:
    """The partitions as one source sees them. Applied timestamps are in UTC, and carry no zone.

    A source that is dated by the day applies each date at midnight in its own zone. That date belongs to the partition
    of the same date, whatever zone the partitions have. Any other timestamp belongs to the partition that it falls in.
    """

    def __init__(self, partitions: dg.TimeWindowPartitionsDefinition, source: Source) -> None:
        self._partitions = partitions
        self._first = partitions.get_first_partition_window()
        self._last = partitions.get_last_partition_window()
        self._partition_zone = ZoneInfo(partitions.timezone)
        has_whole_days = self._first is not None and self._first.end - self._first.start >= _SHORTEST_DAY
        follows_source = has_whole_days and _is_dated_by_day(source)
        self._zone = ZoneInfo(source.timezone) if follows_source else self._partition_zone

    @property
    def end(self) -> datetime | None:
        """The applied time at which the last of today's partitions ends."""
        return self._applied(self._last.end) if self._last else None

    def window(self, partitions: dg.TimeWindow) -> Window:
        return Window(self._applied(partitions.start), self._applied(partitions.end))

    def keys(self, spans: Iterable[tuple[datetime, datetime]]) -> set[str]:
        """Return the partitions that the spans touch. A span is a first and a last applied timestamp."""
        if self._first is None or self._last is None:
            return set()
        keys: set[str] = set()
        start, end = self._applied(self._first.start), self._applied(self._last.end)
        for first, last in sorted(spans):
            moment = max(first, start)
            while moment <= last and moment < end:
                key = self._key(moment)
                keys.add(key)
                next_start = self._applied(self._partitions.time_window_for_partition_key(key).end)
                # In the hour that the end of summer time repeats, two zones' clocks may not move on together.
                start = moment = max(next_start, moment + timedelta(minutes=1))
        return keys

    def _applied(self, boundary: datetime) -> datetime:
        return utc(boundary.astimezone(self._partition_zone).replace(tzinfo=self._zone))

    def _key(self, applied: datetime) -> str:
        on_the_clock = applied.replace(tzinfo=UTC).astimezone(self._zone)
        moment = on_the_clock.replace(tzinfo=self._partition_zone)
        return self._partitions.get_partition_key_for_timestamp(moment.timestamp())


def _is_dated_by_day(source: Source) -> bool:
    if source.applied_column:
        return source.applied_column.type == DATE
    return isinstance(source.origin, FileOrigin) and not source.is_pushed and source.origin.dated_by == "filename"
