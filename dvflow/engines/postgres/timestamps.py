"""Fetches the timestamps that PostgreSQL holds and Python does not."""

from __future__ import annotations

from typing import Any

from psycopg import DataError
from psycopg.abc import Buffer
from psycopg.types.datetime import TimestampLoader


class AnyTimestampLoader(TimestampLoader):
    """Gives a time outside the years 1 to 9999 as text, as DuckDB does. In UTC, 9999-12-31 23:59 in New York is one."""

    def load(self, data: Buffer) -> Any:
        try:
            return super().load(data)
        except DataError:
            return bytes(data).decode()
