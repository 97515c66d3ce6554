"""A row that failed a check, as it is listed and exported."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Reject:
    """A trapped row. `values` has the source's columns as delivered, and `surplus` any values beyond the header."""

    id: str
    code: str
    reason: str
    applied_timestamp: datetime | None
    path: str | None
    row_number: int
    surplus: str | None
    values: dict[str, str | None]
