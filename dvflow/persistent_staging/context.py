"""The objects that a staging family's templates are given.

Overridden templates rely on these fields, so their names must not change. docs/templates.md describes each.
"""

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
    """How a layer is filled. `select` computes each column of `insert`, in order, from the template's source layer."""

    insert: list[Field]
    select: list[str]
    keys: list[Field]


@dataclass(frozen=True)
class Layer:
    """One table of the family. `roles` holds its system columns by role, and is empty for source and landing."""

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
    """The SQL names of the family's tables and of the work tables."""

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
    """The queries and expressions that read the rows to load.

    Attributes:
        rows: The declared columns, dv_applied_timestamp and dv_rank. The greatest rank wins.
        snapshots: The times of whole snapshots.
        untold: The keys of which one of those snapshots says nothing.
        corrects: Whether these rows may supersede loaded ones.
        retold: The times at which, if they may, a stored row that they do not contain is withdrawn.
    """

    rows: str
    snapshots: str
    untold: str
    filter: Filter
    record_source: str
    corrects: bool
    retold: str


@dataclass(frozen=True)
class Behavior:
    load_type: str
    staging_mode: str
    detect_deletes: bool
