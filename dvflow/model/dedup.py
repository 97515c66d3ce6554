"""A raw table with repeated keys, and the view that shows each key once."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from dvflow.model.labels import Labels
from dvflow.model.relation import Relation

ID = "_id"
INGESTED_AT = "_ingested_at"
IS_DUPLICATE = "_is_duplicate"
FINISHED_AT = "_dedup_finished_at"


@dataclass(frozen=True)
class Dedup:
    """A dedup entry: a raw `table`, and a view called `name` that shows one row for each `key`.

    `ranking` chooses that row. It pairs each column with whether its greatest value wins, and includes `_id`, so there
    are no ties. `seam` is the arrival time that splits the rows into a fixed history and a live side.
    """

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
    labels: Labels = field(default=Labels(), compare=False, repr=False)

    @property
    def view(self) -> Relation:
        return self.table.sibling(self.name)

    @property
    def coverage(self) -> Relation:
        """The view that says up to which arrival time the raw rows have been deduplicated."""
        return self.table.sibling(f"{self.name}_dedup_covered_to")

    @property
    def has_view(self) -> bool:
        """Whether consumers read a view. With v1, they may read the raw table itself, where duplicates are flagged."""
        return self.name.casefold() != self.table.name.casefold()

    @property
    def sides(self) -> tuple[str, ...]:
        """The suffixes of the internal tables: one for each side of the seam, or an empty one without a seam."""
        return ("_hist", "_live") if self.seam else ("",)

    @property
    def live_table(self) -> Relation:
        """The internal table that new rows reach. Without a seam, the only side is the live one."""
        return self.part("dedup" if self.version == "v2" else "seen", self.sides[-1])

    def part(self, kind: Literal["dedup", "dup", "seen"], side: str = "") -> Relation:
        """Return one of the entry's internal tables.

        `dedup` holds the winning rows, `dup` the identities of the losing rows, and `seen` the identities of all rows
        that a refresh has seen.
        """
        return self.table.sibling(f"{self.name}_{kind}{side}")
