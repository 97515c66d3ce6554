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
    """`columns` are the manifest's lines, each with a remark."""

    name: str
    columns: list[tuple[str, str]]
    key: tuple[str, ...]
    attributes: list[str]
    is_unique: bool = False
    applied: str = "filename"
    table: str | None = None
    records: str | None = None


def identifier(text: str, otherwise: str) -> str:
    return "_".join(re.findall(r"[a-z][a-z0-9]*", text.lower()))[:_NAME_LENGTH].rstrip("_") or otherwise


def proposal(
    name: str, profiles: list[ColumnProfile], key: tuple[str, ...], optional: Collection[str] = ()
) -> Proposal:
    columns = []
    for profile in profiles:
        own = column_name(profile.name)
        # A key is text: a later delivery may bring one with a letter or a leading zero.
        line = column_line(
            replace(profile, type="text") if own in key else profile, *["optional: true"] * (own in optional)
        )
        advice = f". Looks personal ({profile.pii}): consider pii: true" if profile.pii else ""
        columns.append((line, f"{profile.distinct:,} distinct, {profile.nulls:,} empty{advice}"))
    return Proposal(name, columns, key, [own for profile in profiles if (own := column_name(profile.name)) not in key])
