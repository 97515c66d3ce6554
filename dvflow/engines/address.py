"""Which database to use. An address may hold secrets, so only its label is ever shown."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

URL_PATTERN = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<rest>.*)", re.DOTALL)
_SECRET_KEY = re.compile(r"password|token|secret|private_key|passcode|pwd", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """Where a database is, and how to connect to it.

    Attributes:
        engine: The name of the engine's dialect.
        label: The address without its secrets, for messages and logs.
        target: What the driver opens: a file's path, a URL or a connection's name.
        options: Further settings for the driver.
        is_file: Whether `target` is a local file.
    """

    engine: str
    label: str
    target: str = field(default="", repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    is_file: bool = False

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
            credentials, _, location = url["rest"].rpartition("@")
            password = credentials.partition(":")[2]
            secrets |= {password, unquote(password), *re.split("[@/?]", password)}
            secrets |= {value for key, value in parse_qsl(location.partition("?")[2]) if _SECRET_KEY.search(key)}
        return secrets - {""}
