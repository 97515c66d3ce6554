"""Which database to use. An address may hold secrets, so only its label is ever shown."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

URL_PATTERN = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<rest>.*)", re.DOTALL)
_SECRET_KEY = re.compile(r"pas+w(?:or)?d|token|secret|private_key|passcode|pwd", re.IGNORECASE)
# A host and its port. A port is a number, so that USER:PASSWORD cannot pass for one.
SERVER_PATTERN = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{0,5})?"
_SECRET_SETTING = re.compile(rf"""(?:{_SECRET_KEY.pattern})["']?\s*[=:]""", re.IGNORECASE)
_PART_OF_A_SERVER_ADDRESS = re.compile(
    r"""
    :.*@                                                                  # USER:PASSWORD@HOST
    | \b(?:host|dbname|server)\s*=                                        # a string of keywords
    | ^\W*(?:jdbc|postgres(?:ql)?|snowflake|databricks|sc)(?:\+\w+)?(?::|//)  # a scheme without all of ://
    | ^[\w.-]+:\d{4,5}(?:[:/]|$)                                          # HOST:PORT
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_ADDRESS_WITH_SECRET = re.compile(
    rf"""
    \s*\S*?:/+ [^/:\s]* : .* @                      # SCHEME://USER:PASSWORD@HOST
    | \s*\S*?:/+ \S* {_SECRET_SETTING.pattern}      # SCHEME://HOST?token=TOKEN
    | [^/:\s]+ : [^/\s]+ @                          # USER:PASSWORD@HOST
    | (?:\W*\w+\s*=.*)? \b(?:password|pwd)\s*=      # a string of keywords
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def has_secret_setting(text: str) -> bool:
    """Whether the text holds something like `password=…`."""
    return bool(_SECRET_SETTING.search(text))


def is_address_with_secret(text: str) -> bool:
    """Whether the text is an address with a password or token. It must not take a sentence or a path for one."""
    return bool(_ADDRESS_WITH_SECRET.match(text))


def is_meant_for_a_server(path: str) -> bool:
    """Whether what would be taken for a file's path is more likely a server's address with a mistake in it."""
    directory, name = os.path.split(path)
    # A directory that exists is no mistake, whatever it is called. Path.is_dir can raise an error that quotes the text.
    is_in_directory = os.path.isdir(os.path.expanduser(directory))  # noqa: PTH111, PTH112
    doubtful = name if is_in_directory else os.path.splitdrive(path)[1]
    return "://" in path or has_secret_setting(doubtful) or bool(_PART_OF_A_SERVER_ADDRESS.search(doubtful))


@dataclass(frozen=True)
class Address:
    """Where a database is, and how to connect to it.

    Attributes:
        engine: The name of the engine's dialect.
        label: The address without its secrets, for messages and logs.
        target: What the driver opens: a file's path, a URL or a connection's name.
        options: Further settings for the driver.
        is_file: Whether `target` is a local file.
        lock_wait: How long to wait for a lock, if that is less than the manifest allows.
    """

    engine: str
    label: str
    target: str = field(default="", repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    is_file: bool = False
    lock_wait: timedelta | None = None

    @property
    def exists(self) -> bool:
        """False for a file that opening would create."""
        return not self.is_file or Path(self.target).exists()

    @property
    def has_secret(self) -> bool:
        return bool(self._secrets())

    @property
    def lineage_names(self) -> tuple[str, str]:
        """OpenLineage's namespace, and the database that a table's name starts with."""
        if self.engine == "postgres":
            server, _, database = self.label.removeprefix("postgresql://").partition("/")
            return f"postgres://{server}", database
        namespace = f"duckdb://{self.label}" if self.engine == "duckdb" else self.label
        return namespace, self.options.get("database", "")

    def for_reading(self) -> Address:
        """The same database. A file is opened read-only; on a server, the role decides."""
        return replace(self, options={**self.options, "read_only": True}) if self.is_file else self

    def __str__(self) -> str:
        return self.label

    def redact(self, text: str) -> str:
        """Hides this address's secrets in the text, since some errors of drivers quote what they were given."""
        for secret in sorted(self._secrets(), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def _secrets(self) -> set[str]:
        secrets = {value for key, value in self.options.items() if _SECRET_KEY.search(key) and isinstance(value, str)}
        if url := URL_PATTERN.fullmatch(self.target):
            secrets.update(re.findall(r"^[^:@/]*:([^@/]*)@", url["rest"]))
            settings = re.findall(r"[?&](\w+)=([^&]*)", url["rest"])
            secrets.update(value for key, value in settings if _SECRET_KEY.search(key))
        return {*secrets, *map(unquote, secrets)} - {""}
