"""What is proposed for one source."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from dvflow.operations.column_profile import ColumnProfile
from dvflow.operations.profiling import column_line, column_name

KEY_NAME = re.compile(r"(^|_)(id|key|no|number|code|ref|symbol|sku)$")
_NAME_LENGTH = 20  # it is part of longer names, which engines limit


@dataclass(frozen=True)
class Proposal:
    """A source with its hub and its satellite, as vault.yaml.jinja writes them.

    Attributes:
        columns: The manifest's line for each column, with the comment that follows it.
        is_unique: Whether `key` was unique in the sample. Otherwise it is a guess.
        applied: The YAML value of `applied_timestamp`.
        records: Where a JSON file keeps its records, if they are wrapped.
    """

    name: str
    columns: list[tuple[str, str]]
    key: tuple[str, ...]
    attributes: list[str]
    is_unique: bool = False
    applied: str = "filename"
    table: str | None = None
    records: str | None = None


def identifier(text: str, otherwise: str) -> str:
    """Returns a short lower-case name made of the words in `text`, or `otherwise` if it has none."""
    return "_".join(re.findall(r"[a-z][a-z0-9]*", text.lower()))[:_NAME_LENGTH].rstrip("_") or otherwise


def proposal(
    name: str, profiles: list[ColumnProfile], key: tuple[str, ...], optional: Collection[str] = ()
) -> Proposal:
    columns = []
    attributes = []
    for profile in profiles:
        column = column_name(profile.name)
        if column in key:
            # A key is text: a later delivery may bring one with a letter or a leading zero.
            profile = replace(profile, type="text")
        else:
            attributes.append(column)
        options = ["optional: true"] if column in optional else []
        comment = f"{profile.distinct:,} distinct, {profile.nulls:,} empty"
        if profile.pii:
            comment += f". Looks personal ({profile.pii}): consider pii: true"
        columns.append((column_line(profile, *options), comment))
    return Proposal(name, columns, key, attributes)
