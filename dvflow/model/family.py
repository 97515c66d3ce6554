"""A source's staging family: a staging table that each load refills, and a persistent one that keeps every version."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dvflow.model.columns import Column

Normalisation = Literal["trim", "upper", "collapse"]
SYSTEM_COLUMNS = {
    "hash_key": "dv_hashkey",
    "hash_diff": "dv_hashdiff",
    "applied_timestamp": "dv_applied_timestamp",
    "is_deleted": "dv_is_deleted",
    "load_timestamp": "dv_load_timestamp",
    "record_source": "dv_recordsource",
    "audit_id": "dv_task_id",
}


@dataclass(frozen=True)
class KeyGroup:
    """A further hash key in staging. A hub's has one list of columns, and a link's one for each of its hubs."""

    name: str
    parts: tuple[tuple[Column, ...], ...]

    @property
    def kind(self) -> str:
        return "link" if len(self.parts) > 1 else "hub"


@dataclass(frozen=True)
class Family:
    """`system_columns` pairs each role with the name of the column that plays it."""

    key: tuple[Column, ...]
    staging_mode: Literal["all", "delta"] = "delta"
    detect_deletes: bool = False
    filter: str | None = None
    high_water_mark: Column | None = None
    normalise_key: tuple[Normalisation, ...] = ("trim", "upper")
    key_groups: tuple[KeyGroup, ...] = ()
    system_columns: tuple[tuple[str, str], ...] = tuple(SYSTEM_COLUMNS.items())
    custom: tuple[tuple[str, str], ...] = ()
