"""Columns of a data contract, and their types."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

TypeName = Literal["text", "integer", "decimal", "float", "boolean", "date", "timestamp", "json", "hash"]


@dataclass(frozen=True)
class ColumnType:
    """A column's type on any engine. Only dvflow uses `hash`, which is binary and `precision` bytes long.

    Only the operand of a hash has `widened_from`, the type that its column had before, and its source's `zone`.
    """

    name: TypeName
    precision: int = 0
    scale: int = 0
    widened_from: ColumnType | None = field(default=None, compare=False, repr=False)
    zone: str = field(default="UTC", compare=False, repr=False)

    @classmethod
    def named(cls, text: str) -> ColumnType:
        """The type whose `str` is this text."""
        name, *digits = re.findall(r"\w+", text)
        return cls(name, *map(int, digits))  # type: ignore[arg-type]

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
class RowSql:
    """SQL over one row, as a user wrote it. `reads` has the names of the columns in it."""

    text: str
    reads: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"({self.text}\n)"  # the line break ends a comment at the end of the text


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
    expression: RowSql | None = None
    unchanged_marker: str | None = None  # a value that means "as in this key's row before"
    description: str = field(default="", compare=False, repr=False)  # an edit of it makes no other column

    @property
    def is_delivered(self) -> bool:
        """Whether a delivery has it under a header. If not, dvflow computes it from the row's other columns."""
        return not (self.path or self.expression)


def header_key(header: str) -> str:
    """Return the header without case, spacing and punctuation. A header can name a column with the same key."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


def header_spelling(header: str) -> str:
    """Return the header without case and spacing, but with its punctuation. Two columns cannot have the same one."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    # A gap between digits is more than spacing: q1_1 is not q11.
    folded = re.sub(r"(?<=\d)[\s_]+(?=\d)", "\0", folded)
    return "_" * leading_underscores(header) + re.sub(r"[\s_]+", "", folded)


def header_signs(header: str) -> str:
    """Return the symbols that carry a meaning, such as the unit in `Margin $` and `Margin %`."""
    text = unicodedata.normalize("NFKC", header)
    return "".join(sign for sign in text if sign in "%‰#°" or unicodedata.category(sign) in ("Sc", "Sm"))


def header_key_with_signs(header: str) -> str:
    """As `header_key`, but `Margin %` is not `margin` under another name."""
    return header_key(header) + header_signs(header)


def leading_underscores(header: str) -> int:
    text = header.strip()
    return len(text) - len(text.lstrip("_"))
