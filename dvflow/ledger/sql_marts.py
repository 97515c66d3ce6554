"""What the table `refreshes` says of an SQL mart. It is stored as JSON, where other marts have their fingerprint."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

from dvflow.ledger.refreshes import MartState, Refreshes

_PREFIX = "sql_mart "


@dataclass(frozen=True)
class SqlMartState:
    """An SQL mart as it is deployed. With only a `target`, it claims that name for a deploy that has not finished.

    Attributes:
        target: Its view or table, as `schema.table`.
        sql: The fingerprint of its SQL and its `materialize`.
        columns: That of the columns which it reads, and of a table's own.
        is_personal: Whether it reads personal data.
        inputs: The digest of the inputs that a table's rows were made from. None if it is due to be filled.
    """

    target: str
    sql: str = ""
    columns: str = ""
    is_personal: bool = False
    inputs: str | None = None

    @property
    def stored(self) -> str:
        return _PREFIX + json.dumps([self.target, self.sql, self.columns, self.is_personal, self.inputs])


def read_state(refreshes: Refreshes, name: str) -> SqlMartState | None:
    state = refreshes.read(name)
    if state is None or not state.fingerprint.startswith(_PREFIX):
        return None
    return SqlMartState(*json.loads(state.fingerprint.removeprefix(_PREFIX)))


def all_states(refreshes: Refreshes) -> dict[str, SqlMartState]:
    """By name, every SQL mart that was ever deployed."""
    return {name: state for name in sorted(refreshes.names()) if (state := read_state(refreshes, name))}


def write_state(refreshes: Refreshes, name: str, state: SqlMartState) -> None:
    refreshes.write(name, MartState(state.stored))


def outdate(refreshes: Refreshes, name: str) -> None:
    """Makes the next run fill a table again, whatever the ledger says of its inputs."""
    state = read_state(refreshes, name)
    if state and state.inputs:
        write_state(refreshes, name, replace(state, inputs=None))
