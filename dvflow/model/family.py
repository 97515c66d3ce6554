"""Persistent staging: a staging table that each load refills, and a persistent one that keeps every version."""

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
    """An extra hash key in the staging tables. `parts` has the columns of one hub, or of each hub of a link."""

    name: str
    parts: tuple[tuple[Column, ...], ...]

    @property
    def kind(self) -> str:
        return "link" if len(self.parts) > 1 else "hub"


@dataclass(frozen=True)
class Family:
    """A source's `persistent_staging` settings.

    `system_columns` pairs each role in `SYSTEM_COLUMNS` with the name of its column. `custom` holds the user's own
    attributes, for templates.
    """

    key: tuple[Column, ...]
    staging_mode: Literal["all", "delta"] = "delta"
    detect_deletes: bool = False
    filter: str | None = None
    high_water_mark: Column | None = None
    normalise_key: tuple[Normalisation, ...] = ("trim", "upper")
    key_groups: tuple[KeyGroup, ...] = ()
    system_columns: tuple[tuple[str, str], ...] = tuple(SYSTEM_COLUMNS.items())
    custom: tuple[tuple[str, str], ...] = ()
