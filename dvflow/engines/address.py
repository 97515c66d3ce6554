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
    """`target` is a file's path, a URL or a connection's name. `options` go to the driver."""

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
        return f"duckdb://{self.label}" if self.engine == "duckdb" else self.label, self.options.get("database", "")

    def __str__(self) -> str:
        return self.label

    def redact(self, text: str) -> str:
        """Drivers quote what they were given in some of their errors."""
        for secret in sorted(self._secrets(), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def _secrets(self) -> set[str]:
        secrets = {value for key, value in self.options.items() if _SECRET_KEY.search(key) and isinstance(value, str)}
        if url := URL_PATTERN.fullmatch(self.target):
            credentials, _, place = url["rest"].rpartition("@")
            password = credentials.partition(":")[2]
            secrets |= {password, unquote(password), *re.split("[@/?]", password)}
            secrets |= {value for key, value in parse_qsl(place.partition("?")[2]) if _SECRET_KEY.search(key)}
        return secrets - {""}
