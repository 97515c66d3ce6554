"""Keeps memory flat while a large file lands. Left alone, DuckDB holds all that it reads and writes."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable

from dvflow.engines.local import local_duckdb_within, users_memory_limit
from dvflow.errors import OutOfMemoryError
from dvflow.session import Session

_LARGE_FILE_BYTES = 8 << 20
_log = logging.getLogger("dvflow")


def budget(columns: int) -> str:
    """Each of DuckDB's threads holds a few blocks of each column."""
    return f"{(os.cpu_count() or 1) * (64 + 2 * columns)}MB"


def in_flat_memory(session: Session, file_bytes: int, columns: int, land: Callable[[], None]) -> None:
    """`land` must be safe to repeat: a file that does not fit the budget lands without one."""
    if file_bytes >= _LARGE_FILE_BYTES and not users_memory_limit():
        limit = budget(columns)
        try:
            with local_duckdb_within(limit), session.engine.within_memory(limit):
                return land()
        except OutOfMemoryError:
            _log.info("The file does not fit in %s. Trying again with all free memory", limit)
    return land()
