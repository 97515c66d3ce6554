"""Transactions for a script on an engine whose DDL commits. The session that runs it may have autocommit off."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "COPY")
_FIRST_WORD = re.compile(r"(?:\s|--.*)*(\w*)")


def with_transactions(statements: Iterable[str]) -> Iterator[str]:
    """Puts BEGIN before a write, and COMMIT before the next statement that may be DDL, or at the end."""
    is_open = False
    for statement in statements:
        found = _FIRST_WORD.match(statement)
        word = found[1].upper() if found else ""
        if statement in ("BEGIN", "COMMIT"):
            continue  # those that its author wrote would be repeated
        if word in _WRITES and not is_open:
            yield "BEGIN"
            is_open = True
        elif is_open and word not in (*_WRITES, "SELECT", "WITH"):
            yield "COMMIT"
            is_open = False
        yield statement
    if is_open:
        yield "COMMIT"
