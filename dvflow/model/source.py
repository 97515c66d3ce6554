"""Sources: where deliveries come from, and what they must look like."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dvflow.model.columns import Column
from dvflow.model.relation import Relation


@dataclass(frozen=True)
class Badge:
    name: str
    description: str = ""
    collision_code: str = "default"
    tenant: str = "default"


@dataclass(frozen=True)
class Check:
    """A SQL condition over one row's typed columns. The row is trapped when it is false."""

    code: str
    rule: str
    reason: str


@dataclass(frozen=True)
class FileOrigin:
    """`pattern` is a glob, relative to the vault's directory unless absolute."""

    pattern: str


@dataclass(frozen=True)
class TableOrigin:
    """A table that something else fills."""

    table: Relation
    landing: Literal["append_only", "overwrite"] = "append_only"
    mode: Literal["batch", "kappa"] = "batch"
    complete_when: str | None = None


@dataclass(frozen=True)
class Source:
    """`applied_column` is None when the applied timestamp is in each file's name."""

    name: str
    badge: Badge
    origin: FileOrigin | TableOrigin
    columns: tuple[Column, ...]
    delivery: Literal["full", "delta"] = "delta"
    applied_column: Column | None = None
    order_by: tuple[Column, ...] = ()
    checks: tuple[Check, ...] = ()
    description: str = ""

    @property
    def record_source(self) -> str:
        return f"{self.badge.name}.{self.name}"

    @property
    def is_full(self) -> bool:
        return self.delivery == "full"

    @property
    def is_kappa(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.mode == "kappa"

    @property
    def is_appended(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.landing == "append_only"

    @property
    def replaces_snapshots(self) -> bool:
        """The latest delivery for an applied timestamp is the whole snapshot."""
        return self.is_full and not self.is_appended

    @property
    def pools_deliveries(self) -> bool:
        """Rows of one key and timestamp belong together, whichever deliveries they were cut into."""
        return self.is_appended and (self.is_full or bool(self.order_by))

    @property
    def complete_when(self) -> str | None:
        return self.origin.complete_when if isinstance(self.origin, TableOrigin) else None
