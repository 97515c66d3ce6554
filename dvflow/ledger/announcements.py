"""The table `announcements`: the version of each unit's tables that Airflow was last told of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from dvflow.ledger.queries import LedgerPart, columns_of
from dvflow.plan.units import Unit


@dataclass(frozen=True)
class Announcement:
    """`run_id` is that of the run which told of the version. It is None for the version that a first run found."""

    unit_id: str
    target: str
    version: str | None
    run_id: str | None = None


class Announcements(LedgerPart):
    def of(self, units: Sequence[Unit]) -> list[Announcement]:
        query = f"SELECT {columns_of(Announcement)} FROM {{announcements}} WHERE unit_id IN ({{units}})"
        return [Announcement(*row) for row in self._queries.rows(query, units=[unit.id for unit in units])]

    def replace(self, announcements: Sequence[Announcement]) -> None:
        """Replaces all the rows of the units that these are of."""
        unit_ids = {announcement.unit_id for announcement in announcements}
        with self._queries.engine.transaction():
            self._queries.execute("DELETE FROM {announcements} WHERE unit_id IN ({units})", units=sorted(unit_ids))
            self._queries.insert("announcements", *map(asdict, announcements))
