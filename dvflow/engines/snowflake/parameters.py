"""The session parameters that a load depends on. A run's connection and a task both set them."""

from __future__ import annotations

import math
from datetime import timedelta

from dvflow.engines.snowflake.column_types import TEXT_SETTINGS

_LONGEST_STATEMENT_SECONDS = 604_800  # seven days, which is the most that Snowflake allows


def session_parameters(*, lock_wait: timedelta, statement_timeout: timedelta) -> dict[str, str | int | bool]:
    """They override the account's settings, so that every session reads and writes values in the same way."""
    return {
        **TEXT_SETTINGS,
        "TIMEZONE": "UTC",
        "DATE_INPUT_FORMAT": "AUTO",
        "TIMESTAMP_INPUT_FORMAT": "AUTO",
        "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
        "LOCK_TIMEOUT": math.ceil(lock_wait.total_seconds()),
        "STATEMENT_TIMEOUT_IN_SECONDS": timeout_seconds(statement_timeout),
    }


def timeout_seconds(timeout: timedelta) -> int:
    """The timeout of a statement or a task, in whole seconds and within Snowflake's limit."""
    return min(math.ceil(timeout.total_seconds()), _LONGEST_STATEMENT_SECONDS)
