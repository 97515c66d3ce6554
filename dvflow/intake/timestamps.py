"""The applied timestamp that a file's name, directory or modification time states."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import PurePosixPath
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dvflow.errors import HeldError
from dvflow.intake.found_file import FoundFile
from dvflow.model.source import FileOrigin, Source

_REMEDY = (
    "Name the file like customers_2024-03-01.csv or customers_2024-03-01T08-00-00Z.csv, "
    "or set 'applied_timestamp: {column: NAME}' on the source."
)
_YEAR = r"(?:19|2[01])\d\d"
_DATE = re.compile(
    rf"(?<!\d)(?P<year>{_YEAR})(?:"
    r"(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)(?!\d)"
    r"|(?P<packed_month>\d\d)(?P<packed_day>\d\d)(?=(?:\d{4}|\d{6}|\d{9}|\d{12})?(?!\d)))",
    re.ASCII,
)
_TIME = re.compile(
    r"(?:[T_ .-]|[_ ]at[_ ]|_T|__)?(?P<hour>\d\d|\d(?=[:.h]))(?P<gap>[-_:.h]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=gap)|m)(?P<second>\d\d)"
    r"(?:(?:[.,]|[-_](?=(?:\d{3})+Z)|(?=(?:\d{3})+(?!\d)))(?P<fraction>\d+))?s?)?(?!\d)"
    r"|T(?P<lone_hour>\d\d)(?!\d)",
    re.ASCII | re.IGNORECASE,
)
_HALF_DAY = re.compile(r"[ _\u202f-]?([AP])M(?![a-z])", re.IGNORECASE)
_OFFSET = re.compile(
    r"(?:[ _]?(?:UTC|GMT))?(?P<sign>[+-])(?P<hours>\d\d?)(?:[-_:]?(?P<minutes>\d\d))?(?!\d)", re.ASCII | re.IGNORECASE
)
_UTC_MARK = re.compile(r"(?:Z|[ _-]?(?:UTC|GMT))(?![a-z])", re.IGNORECASE)
_ZONE_NAME = re.compile(r"[ _-]?([ECMP][SD]T|[CEW]ES?T|BST|IST|JST|AE[SD]T)(?![A-Za-z])")
# Random identifiers hold something like a date now and then.
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}", re.IGNORECASE)
_DATE_DIRECTORIES = re.compile(
    rf"(?<![^/])(?:(?:year|yyyy|y)=)?({_YEAR})/(?:(?:month|mm|m)=)?(\d\d?)/(?:(?:day|dd|d)=)?(\d\d?)(?=/)",
    re.ASCII | re.IGNORECASE,
)
_TIME_DIRECTORIES = re.compile(
    r"(?<=\d\d)/(?:(?:hour|hr|hh|h)=(\d\d?)|(\d\d))(?:/(?:(?:minute|min)=(\d\d?)|(\d\d)))?(?=/)",
    re.ASCII | re.IGNORECASE,
)


def applied_timestamp(file: FoundFile, source: Source) -> datetime | None:
    """In UTC and without a zone. None when a column holds it."""
    if source.applied_column is not None:
        return None
    if isinstance(source.origin, FileOrigin) and source.origin.dated_by == "modified":
        if file.modified is None:
            raise HeldError(
                "The storage does not tell when the file was modified",
                "Check that the file exists, or set 'applied_timestamp' to 'filename' or a column.",
            )
        return file.modified
    return timestamp_in_name(file.name, UTC if source.timezone == "UTC" else ZoneInfo(source.timezone))


def timestamp_in_name(name: str, zone: tzinfo = UTC) -> datetime:
    """The time in the file's name or else in its nearest directory that has one, in UTC and without a zone."""
    for part in reversed(PurePosixPath(_join_partitions(unquote(name))).parts):
        try:
            found = sorted({_timestamp_at(date, zone) for date in _DATE.finditer(_RANDOM_ID.sub("id", part))})
        except ValueError as error:
            raise HeldError(f"The date or time in '{part}' cannot be used: {error}", _REMEDY) from None
        if len(found) > 1:
            raise HeldError(f"'{part}' holds two different times, {found[0]} and {found[1]}", _REMEDY)
        if found:
            return found[0]
    raise HeldError(f"Neither the name nor a directory of '{name}' holds a date with the year first", _REMEDY)


def _join_partitions(name: str) -> str:
    """Makes one directory of `2024/03/01/08` or `dt=2024-03-01/hour=8`."""
    name = _DATE_DIRECTORIES.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", name)

    def joined(time: re.Match[str]) -> str:
        if not any(date.end() == time.start() for date in _DATE.finditer(name)):
            return time[0]
        return f"T{time[1] or time[2]:0>2}:{time[3] or time[4] or '':0>2}"

    return _TIME_DIRECTORIES.sub(joined, name)


def _timestamp_at(date: re.Match[str], zone: tzinfo) -> datetime:
    day = datetime(
        int(date["year"]), int(date["month"] or date["packed_month"]), int(date["day"] or date["packed_day"])
    )
    text = date.string
    time = _TIME.match(text, date.end())
    if time is None or _DATE.match(text, date.end() + 1):
        if re.match(r"T\d", text[date.end() :]):
            raise ValueError("the time after 'T' is incomplete")
        return _in_utc(day, zone)
    fraction = time["fraction"] or ""
    if fraction[6:].strip("0"):
        raise ValueError("it is finer than a microsecond")
    hour, end = int(time["hour"] or time["lone_hour"]), time.end()
    if half_day := _HALF_DAY.match(text, end):
        if not 1 <= hour <= 12:
            raise ValueError("with AM or PM, the hour must be in 1..12")
        hour, end = hour % 12 + (12 if half_day[1] in "Pp" else 0), half_day.end()
    local = day.replace(
        hour=hour,
        minute=int(time["minute"] or 0),
        second=int(time["second"] or 0),
        microsecond=int(fraction[:6].ljust(6, "0")),
    )
    offset = _offset(time, end)
    if offset is None and not _UTC_MARK.match(text, end):
        return _in_utc(local, zone)
    return local - (offset or timedelta())


def _in_utc(local: datetime, zone: tzinfo) -> datetime:
    """A time that a clock change repeats or skips has two readings. As in DuckDB, the later one counts."""
    return max(local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)).replace(tzinfo=None)


def _offset(time: re.Match[str], start: int) -> timedelta | None:
    if zone := _ZONE_NAME.match(time.string, start):
        raise ValueError(f"the zone {zone[1]} must be written as an offset, such as +0100")
    offset = _OFFSET.match(time.string, start)
    if offset is None:
        return None
    hours, minutes = int(offset["hours"]), int(offset["minutes"] or 0)
    if offset[0].startswith("-"):
        if len(offset["hours"]) == 1 or (hours > 12 and not offset["minutes"]):
            return None  # `-2` or `-001` numbers a copy or a part
        is_iso = time[0].startswith("T")
        if not ((is_iso or time["second"]) if offset["minutes"] else time["gap"] == ":"):
            raise ValueError(f"'{offset[0]}' may or may not be a time zone's offset")
    if hours > 14 or minutes not in (0, 30, 45):
        raise ValueError(f"'{offset[0]}' is not a time zone's offset")
    return timedelta(hours=hours, minutes=minutes) * (-1 if offset["sign"] == "-" else 1)
