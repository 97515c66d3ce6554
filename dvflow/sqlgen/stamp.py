"""The metadata that one transaction writes on all its rows."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Stamp:
    """Each field is SQL: a literal in a run, and by default a variable, which a script binds."""

    load_id: str = ":load_id"
    load_timestamp: str = ":load_timestamp"
    run_id: str = ":run_id"
    jira_id: str = ":jira_id"
    user_id: str = ":user_id"
