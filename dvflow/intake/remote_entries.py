"""Reads an entry of an fsspec listing. Each driver has its own keys for a file's version and time.

| Driver            | Version         | Time                                           |
|-------------------|-----------------|------------------------------------------------|
| s3fs              | ETag            | LastModified                                   |
| gcsfs             | etag            | updated                                        |
| adlfs             | etag            | last_modified                                  |
| zip               | CRC             | date_time, in two seconds and without a zone   |
| git, github       | hex, sha        |                                                |
| sftp, tar         |                 | mtime, in seconds                              |
| smb, hdfs, file   |                 | mtime                                          |
| webhdfs           |                 | modificationTime, in milliseconds              |
| ftp               |                 | modify, in seconds                             |
| http              |                 | Last-Modified, in seconds                      |
| memory            |                 | created, which an edit in place leaves alone   |
| dbfs              |                 |                                                |
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from dvflow.intake.found_file import Evidence

# The first key that has a value counts. A source may be dated by the time, so the order of its keys must not change.
_VERSION_KEYS = ("ETag", "etag", "generation", "VersionId", "md5Hash", "CRC", "sha", "hex")
_TIME_KEYS = (
    "LastModified",
    "last_modified",
    "updated",
    "mtime",
    "modified",
    "created",
    "modificationTime",
    "modify",
    "Last-Modified",
    "date_time",
)
_FTP_TIME = re.compile(r"(\d{8})(\d{6}(?:\.\d+)?)")
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Entry:
    size: int | None
    modified: datetime | None
    version: str | None
    evidence: Evidence

    @property
    def stamp(self) -> str:
        nanoseconds = (self.modified - _EPOCH) // timedelta(microseconds=1) * 1000 if self.modified else None
        return f"{self.size}:{nanoseconds}:{self.version}"

    def is_same_as(self, other: Entry) -> bool:
        """A listing may give a finer time than a question about one file does, so the version decides if it can."""
        if self.version and other.version:
            return (self.size, self.version) == (other.size, other.version)
        return (self.size, self.modified) == (other.size, other.modified)


def read_entry(info: Mapping[str, Any], *, is_from_web_server: bool) -> Entry:
    version_key = _first_key(info, _VERSION_KEYS)
    # A version may have quotes in one answer and lack them in another.
    version = str(info[version_key]).strip('"') if version_key else None
    time_key = _first_key(info, _TIME_KEYS)
    modified = _time_in(info, time_key) if time_key else None
    evidence: Evidence = "nothing"
    # Common web servers make the ETag from the size and the time, so it proves no more than those.
    if version and not is_from_web_server:
        evidence = "version"
    elif modified and time_key != "created":
        evidence = "time"
    return Entry(info.get("size"), modified, version, evidence)


def _first_key(info: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if info.get(key)), None)


def _time_in(info: Mapping[str, Any], key: str) -> datetime | None:
    """Return the time in UTC and without a zone, or None if it cannot be read."""
    value = info[key]
    try:
        moment = _as_datetime(value / 1000 if key == "modificationTime" else value)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, TypeError, OverflowError, OSError):
        return None


def _as_datetime(value: Any) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, int | float):
        return datetime.fromtimestamp(value, UTC)
    if isinstance(value, tuple):
        return datetime(*value)
    if ftp_time := _FTP_TIME.fullmatch(value):
        return datetime.fromisoformat("T".join(ftp_time.groups()))
    return datetime.fromisoformat(value) if value[0].isdigit() else parsedate_to_datetime(value)
