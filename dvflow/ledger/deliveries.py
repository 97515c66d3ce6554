"""The tables `deliveries` and `snapshots`: what each source has delivered, and the times that full deliveries cover."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from dvflow.ledger.queries import LedgerPart, columns_of
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect

EventKind = Literal["dismissal", "retraction", "completion", "release", "evaluation", "adoption"]
Span = tuple[datetime | None, datetime | None]
_LAST_RESERVED_ID = "(SELECT COALESCE(MAX(delivery_id), 0) FROM {arrivals} WHERE source = {source} AND status = 'held')"


@dataclass(frozen=True)
class Delivery:
    """A file, a read of a table, or an amendment of one, such as a resubmission or a retraction.

    `delivery_id` gives the order of landing, and `origin_id` the rank. The two are usually equal. An amendment has the
    origin of what it amends, the parts of one delivery share theirs, and a file that was held has the id that was
    reserved for it when it was first seen.
    """

    delivery_id: int
    origin_id: int
    kind: str
    path: str | None
    digest: str | None
    applied_from: datetime | None
    applied_to: datetime | None
    rows_read: int
    rows_accepted: int
    rows_trapped: int
    reason: str | None
    landed_at: datetime
    distinct_keys: str | None

    @property
    def is_original(self) -> bool:
        """Whether it came from the source itself, and amends no other delivery."""
        return self.kind in ("file", "table")

    @property
    def has_only_changes(self) -> bool:
        """Whether it is a read of a dedup view that left out the rows which had not changed."""
        return self.kind == "table" and (self.digest or "").startswith("changes")

    @property
    def rows_filtered(self) -> int:
        return self.rows_read - self.rows_accepted - self.rows_trapped

    def overlaps(self, other: Delivery) -> bool:
        if not (self.applied_from and self.applied_to and other.applied_from and other.applied_to):
            return False
        return self.applied_from <= other.applied_to and other.applied_from <= self.applied_to

    @property
    def unrepeated_keys(self) -> frozenset[str]:
        """The names of the keys that it has at most once for each applied timestamp."""
        return frozenset(json.loads(self.distinct_keys or "[]"))


@dataclass(frozen=True)
class LandingPosition:
    """Where a source stands just before a new delivery lands."""

    last_delivery_id: int
    last_reserved_id: int
    newest_applied: datetime | None
    gap_end: datetime | None
    revision: int
    erasures: int
    now: datetime


def not_retracted(deliveries: list[Delivery]) -> list[Delivery]:
    """Leaves out the retracted deliveries and their amendments."""
    retracted = {delivery.origin_id for delivery in deliveries if delivery.kind == "retraction"}
    return [delivery for delivery in deliveries if delivery.origin_id not in retracted]


def next_delivery_id_query(dialect: Dialect, settings: Settings, source: str) -> str:
    """For a script, which numbers its own deliveries."""
    ledger = settings.schemas.ledger
    deliveries = dialect.relation(ledger.relation("deliveries"))
    arrivals = dialect.relation(ledger.relation("arrivals"))
    name = dialect.literal(source)
    reserved = _LAST_RESERVED_ID.format(arrivals=arrivals, source=name)
    return f"SELECT GREATEST(COALESCE(MAX(delivery_id), 0), {reserved}) + 1 FROM {deliveries} WHERE source = {name}"


class Deliveries(LedgerPart):
    def of(self, source: str, *, load_id: str | None = None) -> list[Delivery]:
        """The source's deliveries in the order of landing: all of them, or those that one load landed."""
        query = f"SELECT {columns_of(Delivery)} FROM {{deliveries}} WHERE source = {{source}}"
        if load_id:
            query += " AND load_id = {load_id}"
        rows = self._queries.rows(f"{query} ORDER BY delivery_id", source=source, load_id=load_id)
        return [Delivery(*row) for row in rows]

    def since(self, source: str, delivery_id: int, applied: datetime) -> list[Delivery]:
        """The source's deliveries after that one, and any earlier ones that reach the applied time."""
        query = f"SELECT {columns_of(Delivery)} FROM {{deliveries}} WHERE source = {{source}}"
        query += " AND (delivery_id > {after} OR applied_to >= {applied})"
        return [Delivery(*row) for row in self._queries.rows(query, source=source, after=delivery_id, applied=applied)]

    def last(self, source: str, count: int) -> list[Delivery]:
        """The source's last `count` deliveries, in the order of landing."""
        query = f"SELECT {columns_of(Delivery)} FROM {{deliveries}} WHERE source = {{source}} ORDER BY delivery_id DESC"
        return [Delivery(*row) for row in reversed(self._queries.rows(f"{query} LIMIT {count}", source=source))]

    def exist(self) -> bool:
        """Whether any source has delivered anything."""
        return bool(self._queries.value("SELECT COUNT(*) FROM {deliveries}"))

    def last_id(self, source: str) -> int:
        """0 before the first delivery."""
        query = "SELECT MAX(delivery_id) FROM {deliveries} WHERE source = {source}"
        return int(self._queries.value(query, source=source) or 0)

    def last_digest(self, source: str) -> str | None:
        query = "SELECT digest FROM {deliveries} WHERE source = {source} ORDER BY delivery_id DESC LIMIT 1"
        digest: str | None = self._queries.value(query, source=source)
        return digest

    def silent_since(self, source: str) -> datetime | None:
        """When the source last delivered. If it never has, when it was first deployed."""
        moment: datetime | None = self._queries.value(
            "SELECT COALESCE(MAX(landed_at), (SELECT MIN(deployed_at) FROM {deployments} WHERE source = {source}))"
            " FROM {deliveries} WHERE source = {source} AND kind IN ('file', 'table')",
            source=source,
        )
        return moment

    def headers(self, source: str) -> dict[int, dict[str, str]]:
        """By the id of each original delivery: its columns' names, with their types where the delivery had types."""
        query = "SELECT delivery_id, header FROM {deliveries} WHERE source = {source} AND kind IN ('file', 'table')"
        return {delivery_id: json.loads(header) for delivery_id, header in self._queries.rows(query, source=source)}

    def last_header(self, source: str) -> list[str]:
        """The names of the columns that the source's table had at its last delivery."""
        query = "SELECT header FROM {deliveries} WHERE source = {source} AND kind = 'table' ORDER BY delivery_id DESC"
        return list(json.loads(self._queries.value(f"{query} LIMIT 1", source=source) or "{}"))

    def landing_position(self, source: str) -> LandingPosition:
        (row,) = self._queries.engine.rows(self.landing_position_query(source))
        return LandingPosition(*row)

    def landing_position_query(self, source: str) -> str:
        return self._queries.sql(
            "SELECT COALESCE(MAX(delivery_id), 0) AS dv_last_id,"
            f" {_LAST_RESERVED_ID} AS dv_reserved_id, MAX(applied_to) AS dv_newest,"
            " (SELECT MAX(applied_to) FROM {gaps} WHERE source = {source}) AS dv_gap_end,"
            " (SELECT MAX(revision) FROM {deployments} WHERE source = {source}) AS dv_revision,"
            " (SELECT COUNT(*) FROM {erasures}) AS dv_erasures,"
            f" {self._queries.engine.dialect.clock} AS dv_now FROM {{deliveries}} WHERE source = {{source}}",
            source=source,
        )

    def span(self, source: str, origin_id: int) -> Span:
        """The first and last applied timestamps of a delivery together with its amendments."""
        ((start, end),) = self._queries.rows(
            "SELECT MIN(applied_from), MAX(applied_to) FROM {deliveries} WHERE source = {source} AND origin_id = {id}",
            source=source,
            id=origin_id,
        )
        return start, end

    def set_span(self, source: str, delivery_id: int, span: Span) -> None:
        self._queries.execute(
            "UPDATE {deliveries} SET applied_from = {start}, applied_to = {end}"
            " WHERE source = {source} AND delivery_id = {id}",
            start=span[0],
            end=span[1],
            source=source,
            id=delivery_id,
        )

    def add_event(
        self,
        source: str,
        kind: EventKind,
        load_id: str,
        *,
        origin_id: int | None = None,
        span: Span = (None, None),
        reason: str | None = None,
        digest: str | None = None,
    ) -> int:
        """Records a delivery without rows, which makes the loaders look at `span` again. Returns its id."""
        position = self.landing_position(source)
        delivery_id = max(position.last_delivery_id, position.last_reserved_id) + 1
        row = {
            "source": source,
            "delivery_id": delivery_id,
            "origin_id": origin_id or delivery_id,
            "kind": kind,
            "digest": digest,
            "applied_from": span[0],
            "applied_to": span[1],
            "rows_read": 0,
            "rows_accepted": 0,
            "rows_trapped": 0,
            "reason": reason,
            "load_id": load_id,
            "run_id": self._queries.run_id,
            "user_id": self._queries.user_id,
            "landed_at": self._queries.engine.now(),
        }
        self._queries.insert("deliveries", row)
        return delivery_id

    def add_completion(self, source: str, load_id: str, applied: datetime, *, is_complete: bool) -> None:
        """Records that the snapshot at `applied` has become complete, or is so no longer."""
        event_id = self.add_event(source, "completion", load_id, span=(applied, applied))
        row = {"source": source, "delivery_id": event_id, "applied_timestamp": applied, "is_complete": is_complete}
        self._queries.insert("snapshots", row)

    def had_completion_condition(self, source: str) -> bool:
        """Whether any delivery landed while the source had `complete_when`."""
        count = self._queries.value(
            "SELECT COUNT(*) FROM (SELECT delivery_id FROM {deliveries} WHERE source = {source} AND kind = 'completion'"
            " UNION ALL SELECT delivery_id FROM {deliveries} WHERE source = {source} AND kind = 'table'"
            " AND applied_from IS NOT NULL"
            " AND delivery_id NOT IN (SELECT delivery_id FROM {snapshots} WHERE source = {source})) d",
            source=source,
        )
        return bool(count)

    def count_retractions(self, source: str) -> int:
        query = "SELECT COUNT(*) FROM {deliveries} WHERE source = {source} AND kind = 'retraction'"
        return int(self._queries.value(query, source=source))

    def retracted_origins_query(self, source: str) -> str:
        query = "SELECT origin_id FROM {deliveries} WHERE source = {source} AND kind = 'retraction'"
        return self._queries.sql(query, source=source)

    def snapshot_times_query(self, source: str, origin_id: int | None) -> str:
        """A subquery for the times of the source's snapshots, or of one delivery's."""
        query = "SELECT applied_timestamp FROM {snapshots} WHERE source = {source}"
        if origin_id is not None:
            query += " AND delivery_id IN (SELECT delivery_id FROM {deliveries}"
            query += " WHERE source = {source} AND origin_id = {id})"
        return self._queries.sql(query, source=source, id=origin_id)

    def remove_from(self, source: str, first_id: int) -> None:
        """Takes away unfinished deliveries, on an engine that could not roll them back."""
        for table in ("{snapshots}", "{deliveries}"):
            rows = table + " WHERE source = {source} AND delivery_id >= {id}"
            if self._queries.value(f"SELECT COUNT(*) FROM {rows}", source=source, id=first_id):
                self._queries.execute(f"DELETE FROM {rows}", source=source, id=first_id)
