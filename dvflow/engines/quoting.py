"""Tells which errors may quote a delivered value, so that their text can be kept out of the warehouse."""

from __future__ import annotations

import re
from typing import Any

from dvflow.errors import BadValueError, DvflowError, HeldError, TransientError

# How each driver passes on its engine's own words.
_ENGINE_REPORTS = re.compile(r"\b(?:DuckDB|PostgreSQL|Snowflake|Spark) reports\b")
# The classes of SQLSTATE that are about objects, privileges, connections and resources, and not about rows.
_STATES_WITHOUT_VALUES = ("02", "08", "0A", "25", "28", "2B", "3D", "3F", "40", "42", "53", "55", "57")
_DUCKDB_ERRORS_WITHOUT_VALUES = ("BinderException", "CatalogException", "ParserException", "TransactionException")


def without_values(error: DvflowError) -> str:
    """The error's text, less any part that may quote a value. It finds such a part in the errors that this wraps."""
    text = str(error)
    inner: BaseException | None = error
    while inner is not None:
        if isinstance(inner, DvflowError) and _may_quote_a_value(inner):
            kind = "A value could not be processed" if isinstance(inner, BadValueError) else "The work was refused"
            words = f"{kind}. The details may quote data, so only the run's own output has them"
            text = text.replace(inner.cause.rstrip("."), words)
        inner = inner.__context__
    return text


def _may_quote_a_value(error: DvflowError) -> bool:
    if isinstance(error, BadValueError | HeldError):  # a hold may quote a header that is really a row
        return True
    of_driver: Any = error.__context__
    if isinstance(of_driver, DvflowError) or not _ENGINE_REPORTS.search(error.cause):
        return False
    # A user's own SQL or trigger can put a value into any other error.
    state = of_driver.getSqlState() if hasattr(of_driver, "getSqlState") else getattr(of_driver, "sqlstate", None)
    if state and state[:2].isalnum():  # Snowflake's connector has "n/a" for none
        return not state.startswith(_STATES_WITHOUT_VALUES)
    return not (isinstance(error, TransientError) or type(of_driver).__name__ in _DUCKDB_ERRORS_WITHOUT_VALUES)
