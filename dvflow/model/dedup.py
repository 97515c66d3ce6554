"""A raw table with repeated keys, and the view that shows each key once."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from dvflow.model.relation import Relation

ID, INGESTED_AT, IS_DUPLICATE, FINISHED_AT = "_id", "_ingested_at", "_is_duplicate", "_dedup_finished_at"


@dataclass(frozen=True)
class Dedup:
    """`ranking` holds each column and whether its greatest value wins. It ends in `_id`, so there are no ties."""

    name: str
    table: Relation
    key: tuple[str, ...]
    ranking: tuple[tuple[str, bool], ...]
    version: Literal["v1", "v2", "v3"] = "v3"
    seam: datetime | None = None
    is_duplicate_column: bool = False
    batch_rows: int = 1_000_000
    lag: timedelta = timedelta(minutes=15)
    initialize: Literal["on_create", "on_schedule"] = "on_create"
    reader_tables: tuple[Relation, ...] = ()

    @property
    def view(self) -> Relation:
        return self.table.sibling(self.name)

    @property
    def coverage(self) -> Relation:
        return self.table.sibling(f"{self.name}_dedup_covered_to")

    @property
    def has_view(self) -> bool:
        """An installation of V1 may flag its rows in the very table that consumers read."""
        return self.name.casefold() != self.table.name.casefold()

    @property
    def sides(self) -> tuple[str, ...]:
        return ("_hist", "_live") if self.seam else ("",)

    def part(self, kind: Literal["dedup", "dup", "seen"], side: str = "") -> Relation:
        """The winners, the losers' identities, or the identities of all rows that a refresh has seen."""
        return self.table.sibling(f"{self.name}_{kind}{side}")
