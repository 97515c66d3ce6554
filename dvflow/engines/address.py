"""Which database to use. An address may hold secrets, so only its label is ever shown."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from dvflow.errors import UsageError, did_you_mean

_URL = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<rest>.*)", re.DOTALL)
_ENGINES = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "snowflake": "snowflake",
    "duckdb": "duckdb",
    "sc": "databricks",
    "databricks": "databricks",
}
_SECRET_KEY = re.compile(r"password|token|secret|private_key|passcode|pwd", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """`target` is a file's path, a URL or a connection's name. `options` go to the driver."""

    engine: str
    label: str
    target: str = field(default="", repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, db: str | os.PathLike[str]) -> Address:
        text = os.fspath(db)
        url = _URL.fullmatch(text)
        if url is None:
            return _file(text)
        engine = _ENGINES.get(url["scheme"].lower().partition("+")[0])
        if engine is None:
            raise UsageError(f"'{url['scheme']}://' names no engine", did_you_mean(url["scheme"], _ENGINES))
        if engine == "duckdb":
            return _file(url["rest"])
        if engine == "databricks":
            server, *settings = url["rest"].split(";")
            own = {
                key: value for key, _, value in (one.partition("=") for one in settings) if key in ("location", "token")
            }
            target = ";".join([f"sc://{server}", *(one for one in settings if not one.startswith("location="))])
            return cls(engine, f"sc://{server}", target, own)
        place, _, query = url["rest"].rpartition("@")[2].partition("?")
        if engine == "postgres":
            return cls(engine, f"postgresql://{place}", f"postgresql://{url['rest']}")
        if "@" in url["rest"] or not place:
            raise UsageError(
                f"A {engine} address is {engine}://CONNECTION_NAME",
                "Put the account, user and secret in a named connection: see docs/engines.md.",
            )
        return cls(engine, f"{engine}://{place}", unquote(place), dict(parse_qsl(query)))

    @property
    def exists(self) -> bool:
        """False for a file that opening would create."""
        return self.engine != "duckdb" or Path(self.target).exists()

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
        if url := _URL.fullmatch(self.target):
            credentials, _, place = url["rest"].rpartition("@")
            password = credentials.partition(":")[2]
            secrets |= {password, unquote(password), *re.split("[@/?]", password)}
            secrets |= {value for key, value in parse_qsl(place.partition("?")[2]) if _SECRET_KEY.search(key)}
        return secrets - {""}


def _file(path: str) -> Address:
    if re.search(r"(^|\s)(host|dbname|password)\s*=", path):
        raise UsageError("A connection string of keywords is not an address", "Write postgresql://USER@HOST/DATABASE.")
    if not path.strip() or path.startswith((":memory:", "md:")):
        raise UsageError(f"'{path}' is not the path of a DuckDB file", "Name a file, such as vault.duckdb.")
    resolved = str(Path(path).expanduser().resolve())
    return Address("duckdb", resolved, resolved)
