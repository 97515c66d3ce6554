"""Finds a file's applied timestamp in its name, its directory or its modification time."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import PurePosixPath
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dvflow.errors import HeldError
from dvflow.intake.found_file import FoundFile
from dvflow.intake.name_dates import YEAR, with_year_first
from dvflow.model.source import FileOrigin, Reading, Source

_REMEDY = (
    "Name the file like customers_2024-03-01.csv or customers_2024-03-01T08-00-00Z.csv, "
    "or set 'applied_timestamp: {column: NAME}' on the source."
)
# 2024-03-01 with any one separator, or 20240301, which the digits of a time may follow.
_DATE = re.compile(
    rf"(?<!\d)(?P<year>{YEAR})(?:"
    r"(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)(?!\d)"
    r"|(?P<packed_month>\d\d)(?P<packed_day>\d\d)(?=(?:\d{4}|\d{6}|\d{9}|\d{12})?(?!\d)))",
    re.ASCII,
)
# What follows a date: T08:00:00.123, _0800, 08h00m00s, ' at 8.00.00' or T08.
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
# 2024/03/01 or year=2024/month=3/day=1.
_DATE_DIRECTORIES = re.compile(
    rf"(?<![^/])(?:(?:year|yyyy|y)=)?({YEAR})/(?:(?:month|mm|m)=)?(\d\d?)/(?:(?:day|dd|d)=)?(\d\d?)(?=/)",
    re.ASCII | re.IGNORECASE,
)
# What follows a date: /08/30 or /hour=8/minute=30.
_TIME_DIRECTORIES = re.compile(
    r"(?<=\d\d)/(?:(?:hour|hr|hh|h)=(\d\d?)|(\d\d))(?:/(?:(?:minute|min)=(\d\d?)|(\d\d)))?(?=/)",
    re.ASCII | re.IGNORECASE,
)
# How unloads number their parts, where the digits could be read as a date or a time.
_PART_NUMBER = re.compile(
    r"^part-\d+-tid-\d+-[^.]*"  # Databricks
    r"|\d{4}_part_\d{2,}(?=\.|$)"  # Redshift
    r"|0{6}\d{6}(?=\.|$)",  # BigQuery
    re.ASCII,
)
_START_OF_TIME = re.compile(r"T|[T_ .-]?\d\d", re.ASCII)


def applied_timestamp(file: FoundFile, source: Source) -> datetime | None:
    """Return the time at which the file's rows apply, in UTC and without a zone, or None if a column holds it."""
    if source.applied_column is not None:
        return None
    if isinstance(source.origin, FileOrigin) and source.origin.dated_by == "modified":
        if file.modified is None:
            raise HeldError(
                "The storage does not tell when the file was modified",
                "Check that the file exists, or set 'applied_timestamp' to 'filename' or a column.",
            )
        return file.modified
    return timestamp_of_path(file.name, source)


def timestamp_of_path(path: str, source: Source) -> datetime:
    """Return the applied timestamp that the source reads from a file's path."""
    zone = UTC if source.timezone == "UTC" else ZoneInfo(source.timezone)
    unnumbered, number = _split_part_number(path)
    # Redshift counts its slices from 0000. From 0100 on, the digits are as likely to be a time of day.
    if source.has_parts and not re.match(r"0[1-9]|[1-9]", number):
        return timestamp_in_name(unnumbered, zone, source.reading)
    applied = timestamp_in_name(path, zone, source.reading)
    if (
        number
        and (source.is_full or source.has_parts)
        and applied != timestamp_in_name(unnumbered, zone, source.reading)
    ):
        raise HeldError(
            f"The name ends in '{number}', which may be the number of a part or give the time {applied}",
            "For the parts of one snapshot, give the source 'parts: true' and put the date in the folder's name."
            " For a time, write a 'T' between it and the date.",
        )
    return applied


def timestamp_in_name(name: str, zone: tzinfo = UTC, reading: Reading | None = None) -> datetime:
    """Return the time in the file's name, or else in the nearest directory that has one, in UTC and without a zone.

    A date in another order counts only where the whole path has none with the year first.
    """
    parts = PurePosixPath(_join_partitions(unquote(name))).parts
    # In 20012020, the digits after the year are no month.
    dates = _DATE.finditer(_RANDOM_ID.sub("id", "/".join(parts)))
    has_year_first = any(int(date["packed_month"] or 0) <= 12 for date in dates)
    for part in reversed(parts):
        text = _RANDOM_ID.sub("id", part)
        dates = _DATE.finditer(text if has_year_first else with_year_first(text, reading or Reading()))
        try:
            times = sorted({_timestamp_at(date, zone) for date in dates})
        except ValueError as error:
            raise HeldError(f"The date or time in '{part}' cannot be used: {error}", _REMEDY) from None
        if len(times) > 1:
            raise HeldError(f"The name '{part}' holds two different times, {times[0]} and {times[1]}", _REMEDY)
        if times:
            return times[0]
    raise HeldError(f"Neither the name nor a directory of '{name}' holds a date", _REMEDY)


def _split_part_number(path: str) -> tuple[str, str]:
    """Return the path without the number of its part, and that number, which is empty if there is none."""
    name = PurePosixPath(path).name
    number = _PART_NUMBER.search(name)
    if number is None:
        return path, ""
    for date in _DATE.finditer(name):
        # In 20240301_part_00 and 2024-03-01T083000_part_00, the digits are the end of the date or the time.
        if date.start() < number.start() < date.end() or _START_OF_TIME.fullmatch(name[date.end() : number.start()]):
            return path, ""
    return f"{path.removesuffix(name)}{name[: number.start()]}_part{name[number.end() :]}", number[0]


def _join_partitions(name: str) -> str:
    """Join partition directories, such as `2024/03/01/08` or `dt=2024-03-01/hour=8`, into one: `2024-03-01T08:00`."""

    def joined_date(date: re.Match[str]) -> str:
        year, month, day = date.groups()
        return f"{year}-{month:0>2}-{day:0>2}"

    def joined_time(time: re.Match[str]) -> str:
        follows_a_date = any(date.end() == time.start() for date in _DATE.finditer(time.string))
        if not follows_a_date:
            return time.group()
        named_hour, bare_hour, named_minute, bare_minute = time.groups(default="")
        return f"T{named_hour or bare_hour:0>2}:{named_minute or bare_minute:0>2}"

    name = _DATE_DIRECTORIES.sub(joined_date, name)
    return _TIME_DIRECTORIES.sub(joined_time, name)


def _timestamp_at(date: re.Match[str], zone: tzinfo) -> datetime:
    """Read a date with any time and offset that follow it. Raise `ValueError` with the reason if that fails."""
    midnight = datetime(
        int(date["year"]), int(date["month"] or date["packed_month"]), int(date["day"] or date["packed_day"])
    )
    text = date.string
    time = _TIME.match(text, date.end())
    # The digits of a second date could be mistaken for a time.
    if time is None or _DATE.match(text, date.end() + 1):
        if re.match(r"T\d", text[date.end() :]):
            raise ValueError("the time after 'T' is incomplete")
        return _in_utc(midnight, zone)
    fraction = time["fraction"] or ""
    hour = int(time["hour"] or time["lone_hour"])
    time_end = time.end()
    if half_day := _HALF_DAY.match(text, time_end):
        if not 1 <= hour <= 12:
            raise ValueError("with AM or PM, the hour must be in 1..12")
        hour %= 12
        if half_day[1].upper() == "P":
            hour += 12
        time_end = half_day.end()
    local = midnight.replace(
        hour=hour,
        minute=int(time["minute"] or 0),
        second=int(time["second"] or 0),
        microsecond=int(fraction[:6].ljust(6, "0")),
    )
    offset = _offset(time, time_end)
    if offset is not None:
        return local - offset
    if _UTC_MARK.match(text, time_end):
        return local
    return _in_utc(local, zone)


def _in_utc(local: datetime, zone: tzinfo) -> datetime:
    """Convert a local time to UTC. If a clock change repeats or skips it, the later reading counts, as in DuckDB."""
    readings = [local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)]
    return max(readings).replace(tzinfo=None)


def _offset(time: re.Match[str], start: int) -> timedelta | None:
    """Return the offset from UTC that is written after `time`, at `start`, or None if there is none."""
    if zone := _ZONE_NAME.match(time.string, start):
        raise ValueError(f"the zone {zone[1]} must be written as an offset, such as +0100")
    offset = _OFFSET.match(time.string, start)
    if offset is None:
        return None
    written = offset.group()
    hours = int(offset["hours"])
    minutes = int(offset["minutes"] or 0)
    if written.startswith("-"):
        if len(offset["hours"]) == 1 or (hours > 12 and not offset["minutes"]):
            return None  # `-2` or `-001` numbers a copy or a part
        if not _takes_negative_offset(time, has_minutes=bool(offset["minutes"])):
            raise ValueError(f"'{written}' may or may not be a time zone's offset")
    if hours > 14 or minutes not in (0, 30, 45):
        raise ValueError(f"'{written}' is not a time zone's offset")
    duration = timedelta(hours=hours, minutes=minutes)
    return -duration if offset["sign"] == "-" else duration


def _takes_negative_offset(time: re.Match[str], *, has_minutes: bool) -> bool:
    """Tell from the form of `time` whether a hyphen after it is a minus, and not just a separator."""
    if has_minutes:
        return time.group().startswith("T") or bool(time["second"])
    return time["gap"] == ":"
