"""The table `gaps`: the past for which landing has no rows, because of retention, a loss or an adoption."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime

from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.queries import LedgerPart


@dataclass(frozen=True)
class Gap:
    """Landing rows applied up to `applied_to` may be gone. The satellites in `recalled_by` can do without them."""

    applied_to: datetime
    last_delivery_id: int
    recalled_by: frozenset[str]

    def covers(self, delivery: Delivery) -> bool:
        is_old = delivery.applied_to is not None and delivery.applied_to <= self.applied_to
        return is_old and delivery.delivery_id <= self.last_delivery_id


class Gaps(LedgerPart):
    def of(self, source: str) -> Gap | None:
        """All of the source's gaps, added up to one."""
        rows = self._queries.engine.rows(self.query(source))
        if not rows:
            return None
        ends, delivery_ids, satellite_lists = zip(*rows, strict=True)
        recalled_by = frozenset.intersection(*(frozenset(json.loads(satellites)) for satellites in satellite_lists))
        return Gap(max(ends), max(delivery_ids), recalled_by)

    def query(self, source: str) -> str:
        query = "SELECT applied_to, last_delivery_id, recalled_by FROM {gaps} WHERE source = {source}"
        return self._queries.sql(query, source=source)

    def end_at(self, source: str, moment: datetime) -> datetime | None:
        """The applied time up to which the source's landing rows were gone at that moment."""
        query = "SELECT MAX(applied_to) FROM {gaps} WHERE source = {source} AND noted_at <= {moment}"
        end: datetime | None = self._queries.value(query, source=source, moment=moment)
        return end

    def add(self, source: str, gap: Gap, reason: str) -> None:
        row = {
            "source": source,
            "applied_to": gap.applied_to,
            "last_delivery_id": gap.last_delivery_id,
            "recalled_by": json.dumps(sorted(gap.recalled_by)),
            "reason": reason,
            "noted_at": self._queries.engine.now(),
        }
        self._queries.insert("gaps", row)
