"""The span of applied time that a backfill covers."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo

from dvflow.errors import UsageError

Moment = str | date | datetime


@dataclass(frozen=True)
class Window:
    """The times from `start` up to, but not including, `end`. Both are in UTC, and carry no zone."""

    start: datetime
    end: datetime

    @classmethod
    def between(cls, start: Moment, end: Moment) -> Window:
        window = cls(utc(start), utc(end))
        if window.start >= window.end:
            raise UsageError(
                f"The window from {window.start} to {window.end} is empty",
                "Its end is not included, and must be later than its start.",
            )
        return window

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


def utc(moment: Moment, zone: tzinfo = UTC) -> datetime:
    """Convert a moment to UTC and drop its zone. A moment without a zone is taken to be in `zone`."""
    try:
        parsed = datetime.fromisoformat(moment if isinstance(moment, str) else moment.isoformat())
    except ValueError:
        raise UsageError(
            f"'{moment}' is not a date or timestamp", "Write it like 2024-03-01 or 2024-03-01T08:00:00+01:00."
        ) from None
    try:
        return parsed.replace(tzinfo=parsed.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)
    except OverflowError:
        raise UsageError(f"In UTC, '{moment}' is not in the years 1 to 9999", "Give a time within them.") from None
