"""Columns of a data contract, and their types."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

TypeName = Literal["text", "integer", "decimal", "float", "boolean", "date", "timestamp", "json", "hash"]


@dataclass(frozen=True)
class ColumnType:
    """A column's type on any engine. Only dvflow uses `hash`, which is binary and `precision` bytes long."""

    name: TypeName
    precision: int = 0
    scale: int = 0

    @property
    def is_numeric(self) -> bool:
        return self.name in ("integer", "decimal", "float")

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.name == "decimal" else self.name


TEXT = ColumnType("text")
INTEGER = ColumnType("integer")
FLOAT = ColumnType("float")
BOOLEAN = ColumnType("boolean")
DATE = ColumnType("date")
TIMESTAMP = ColumnType("timestamp")
JSON = ColumnType("json")


@dataclass(frozen=True)
class Column:
    """A column of a source's data contract, or of a table that dvflow makes."""

    name: str
    type: ColumnType
    aliases: tuple[str, ...] = ()
    optional: bool = False
    deprecated: bool = False
    pii: bool = False
    protection: str | None = None  # "token", or an obfuscation such as "year": the delivered value is never stored
    path: tuple[str, ...] = ()  # a json column and a path in it, from which the value is taken
    fallback: tuple[str, ...] = ()  # a json column and a path in it, which is read when the value is empty


def header_key(header: str) -> str:
    """Return the header without case, spacing and punctuation. Headers with the same key name the same column."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()
