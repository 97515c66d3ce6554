"""Builds the block of Snowflake Scripting that one task runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

_TYPES = {"_timestamp": "TIMESTAMP_NTZ", "_text": "VARCHAR"}


class Stop(NamedTuple):
    """An exception that a task raises. Snowflake allows no double quote in its message."""

    name: str
    message: str


TRY_AGAIN = Stop("try_again", "Another load of the same table came in between. The next try goes on.")


@dataclass
class Block:
    """The statements of a block, with what they need declared.

    A variable is a timestamp or a text if its name ends so, and otherwise an integer. It is NULL until it is set.
    SQL names it with a colon, and a condition without. `when` is a condition under which a statement runs.
    """

    steps: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    stops: list[Stop] = field(default_factory=list)

    def run(self, sql: str, *, when: str | None = None) -> None:
        self._add([sql], when)

    def count(self, sql: str, into: str, *, when: str | None = None) -> None:
        """Runs an INSERT or an UPDATE, and keeps the number of its rows."""
        self._declare(into)
        self._add([sql, f"{into} := SQLROWCOUNT"], when)

    def ask(self, query: str, into: str, *, when: str | None = None) -> None:
        """Keeps the one value of a query."""
        self._declare(into)
        self._add([f"{into} := ({query})"], when)

    def select(self, values: Mapping[str, str], rows: str, *, when: str | None = None) -> None:
        """Sets each variable to its expression over `rows`, which must give exactly one row."""
        for name in values:
            self._declare(name)
        targets = ", ".join(f":{name}" for name in values)
        self._add([f"SELECT {', '.join(values.values())}\nINTO {targets}\nFROM {rows}"], when)

    def select_shown(self, command: str, values: Mapping[str, str], only: str = "TRUE") -> None:
        """As `select`, over the output of SHOW or DESCRIBE."""
        self.run(command)
        self.select(values, f"TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE {only}")

    def attempt(self, sql: str, succeeded: str, *, when: str) -> None:
        """Runs a statement that may fail, and sets the variable to 1 if it does not."""
        handler = f"EXCEPTION\n            WHEN STATEMENT_ERROR THEN {succeeded} := 0"
        self._add([f"BEGIN\n            {sql}", f"    {succeeded} := 1", handler, "END"], when)

    def stop_if(self, condition: str, stop: Stop) -> None:
        """Rolls back and fails the task. A condition that is NULL does not."""
        if stop not in self.stops:
            self.stops.append(stop)
        self._add([f"RAISE {stop.name}"], condition)

    @contextmanager
    def repeating_until(self, condition: str) -> Iterator[None]:
        self.steps.append("REPEAT")
        yield
        self.steps.append(f"UNTIL ({condition})\n    END REPEAT;")

    def _declare(self, name: str) -> None:
        self.variables[name] = next((type for end, type in _TYPES.items() if name.endswith(end)), "INTEGER")

    def _add(self, statements: list[str], when: str | None) -> None:
        # Only a statement's first line is indented, since a text in it may span lines.
        if when is None:
            self.steps += [f"{statement};" for statement in statements]
        else:
            inside = "".join(f"        {statement};\n" for statement in statements)
            self.steps.append(f"IF ({when}) THEN\n{inside}    END IF;")
