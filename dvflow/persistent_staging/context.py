"""What a staging family's templates are given. docs/templates.md describes each field, and is a promise to overrides."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace


@dataclass(frozen=True)
class Field:
    name: str
    quoted: str
    type: str


@dataclass(frozen=True)
class Load:
    """`select` gives each column of `insert`, in the same order, from the layer that is the template's source."""

    insert: list[Field]
    select: list[str]
    keys: list[Field]


@dataclass(frozen=True)
class Layer:
    """`roles` holds the system columns by role. A layer that dvflow does not own has none."""

    layer: str
    name: str
    fqn: str
    ref: str
    parts: SimpleNamespace
    columns: list[Field]
    business_keys: list[Field]
    diff_attributes: list[Field]
    roles: Mapping[str, Field] = field(default_factory=dict)
    key_groups: list[SimpleNamespace] = field(default_factory=list)
    custom: Mapping[str, str] = field(default_factory=dict)
    load: Load | None = None

    @property
    def system_columns(self) -> list[Field]:
        return list(self.roles.values())


@dataclass(frozen=True)
class Refs:
    landing: str
    staging: str
    persistent_staging: str
    work: str
    work_current: str
    work_delta: str
    work_unchanged: str


@dataclass(frozen=True)
class Filter:
    sql: str
    is_empty: bool


@dataclass(frozen=True)
class Extraction:
    """All but `filter` and `corrects` are queries or expressions.

    `rows` has the declared columns, dv_applied_timestamp and dv_rank, of which the greatest wins. `snapshots` lists the
    times of whole snapshots, and `untold` the keys of which one of them says nothing. `corrects` is true when its rows
    may supersede loaded ones: a stored row at one of those times that is no longer told is then withdrawn.
    """

    rows: str
    snapshots: str
    untold: str
    filter: Filter
    record_source: str
    corrects: bool


@dataclass(frozen=True)
class Behavior:
    load_type: str
    staging_mode: str
    detect_deletes: bool
