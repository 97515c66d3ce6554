"""The columns of a Parquet file, as the file itself describes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from dvflow.errors import HeldError
from dvflow.intake.contents import path_literal
from dvflow.intake.json_files.values import MAX_DEPTH

LEAVE_IT_OUT = "If it is not needed, list it under the source's 'ignore' and not under 'columns'."
MAX_FIELDS = 20_000
_MAX_DECIMAL_DIGITS = 38


@dataclass(frozen=True)
class Field:
    """A column, or a part of a nested one. DuckDB would rename fields whose names differ only in case.

    `depth` counts the lists, maps and structs that the deepest value lies in.
    """

    name: str
    stored_as: str | None
    digits: int
    depth: int
    children: tuple[Field, ...]

    def with_descendants(self) -> Iterator[Field]:
        yield self
        for child in self.children:
            yield from child.with_descendants()

    @property
    def leaves(self) -> list[Field]:
        """The fields that hold the values. The file has a column chunk for each, in this order."""
        return [field for field in self.with_descendants() if field.stored_as and not field.children]

    @property
    def has_int96(self) -> bool:
        return any(leaf.stored_as == "INT96" for leaf in self.leaves)


def read_fields(connection: duckdb.DuckDBPyConnection, path: Path) -> tuple[Field, ...]:
    """Return the file's columns. Its schema is a tree in depth-first order, and they are the children of the root."""
    nodes = connection.execute(
        "SELECT name, type, coalesce(precision, 0), coalesce(num_children, 0), repetition_type = 'REPEATED', "
        f"converted_type IN ('LIST', 'MAP') FROM parquet_schema({path_literal(path)}) LIMIT {MAX_FIELDS + 2}"
    ).fetchall()
    if len(nodes) > MAX_FIELDS + 1:
        raise HeldError(
            f"The file's schema is beyond the limit of {MAX_FIELDS:,} fields, counting nested ones",
            "Deliver fewer columns, or the nested ones as JSON text.",
        )
    return _field(iter(nodes), is_in_collection=False).children


def _field(nodes: Iterator[tuple[Any, ...]], is_in_collection: bool) -> Field:
    name, stored_as, digits, child_count, is_repeated, is_collection = next(nodes)
    children = tuple([_field(nodes, bool(is_collection)) for _ in range(child_count)])
    # A list or a map is two fields, of which the inner one repeats. Any other field that repeats is a list too.
    levels = 0 if is_in_collection else bool(children) + bool(is_repeated)
    return Field(name, stored_as, digits, levels + max((child.depth for child in children), default=0), children)


def refuse_unfit(column: Field) -> None:
    """Hold the file if the column is nested too deeply, or if DuckDB would change something in it."""
    if column.depth > MAX_DEPTH:
        raise HeldError(
            f"The column {column.name!r} is nested more than {MAX_DEPTH} deep", f"Give it less nesting. {LEAVE_IT_OUT}"
        )
    for field in column.with_descendants():
        if field.digits > _MAX_DECIMAL_DIGITS:
            raise HeldError(
                f"The column {column.name!r} is a decimal of {field.digits} digits, which would be rounded",
                f"Deliver it as text, or with at most {_MAX_DECIMAL_DIGITS} digits. {LEAVE_IT_OUT}",
            )
        names = {child.name.encode().lower() for child in field.children}  # DuckDB folds only ASCII letters
        if len(names) < len(field.children) or b"" in names:
            raise HeldError(
                f"The column {column.name!r} has a field without a name, or two whose names differ only in case, "
                "which DuckDB would rename",
                f"Deliver it as JSON text. {LEAVE_IT_OUT}",
            )
