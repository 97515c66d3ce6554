"""Where the values of tokenised columns are kept."""

from __future__ import annotations

import os
import pkgutil
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from dvflow.errors import DvflowError, TransientError, UsageError


class TokenStore(Protocol):
    """`tokenise` gives one token for each value, the same one every time, and gives a token of its own back as it is."""

    def tokenise(self, values: Sequence[str]) -> Sequence[str]: ...

    def reveal(self, token: str) -> str | None: ...

    def erase(self, value: str) -> bool:
        """Forgets a value, given itself or its token. False if it was not known."""


class SqliteTokenStore:
    """Tokens are random, so once a value is erased nothing leads back to it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def tokenise(self, values: Sequence[str]) -> list[str]:
        tokens = []
        with self._open() as store:
            for value in values:
                found = store.execute("SELECT token FROM tokens WHERE value = ?1 OR token = ?1", (value,)).fetchone()
                tokens.append(found[0] if found else f"tok_{secrets.token_hex(16)}")
                if not found:
                    store.execute("INSERT INTO tokens VALUES (?, ?)", (tokens[-1], value))
        return tokens

    def reveal(self, token: str) -> str | None:
        with self._open() as store:
            found = store.execute("SELECT value FROM tokens WHERE token = ?", (token.lower(),)).fetchone()
        return found[0] if found else None

    def erase(self, value: str) -> bool:
        with self._open() as store:
            # The token stays, so that a row which holds it can still be resubmitted.
            erasure = "UPDATE tokens SET value = NULL WHERE value = ?1 OR (token = lower(?1) AND value IS NOT NULL)"
            return store.execute(erasure, (value.strip(" "),)).rowcount > 0

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._path.exists():
                os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as store:
                store.execute("PRAGMA secure_delete = ON")
                store.execute("BEGIN IMMEDIATE")
                store.execute("CREATE TABLE IF NOT EXISTS tokens (token TEXT PRIMARY KEY, value TEXT UNIQUE)")
                yield store
                store.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            kind = TransientError if "locked" in str(error) else DvflowError
            raise kind(f"The token store {self._path} failed: {error}", "Check the file and its directory.") from None


def open_store(setting: Path | str | None) -> TokenStore:
    if setting is None:
        raise UsageError("The manifest has no token store", "Add tokens: {path: tokens.sqlite}.")
    if isinstance(setting, Path):
        return SqliteTokenStore(setting)
    try:
        store: TokenStore = pkgutil.resolve_name(setting)()
    except (ImportError, AttributeError) as error:
        raise DvflowError(
            f"The token store {setting} cannot be imported: {error}", "Put it on the Python path."
        ) from None
    return store
