"""The metadata that one transaction writes on all its rows."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Stamp:
    """The metadata of one load, as SQL. A run passes literals, and the defaults are variables that a script binds."""

    load_id: str = ":load_id"
    load_timestamp: str = ":load_timestamp"
    run_id: str = ":run_id"
    jira_id: str = ":jira_id"
    user_id: str = ":user_id"
