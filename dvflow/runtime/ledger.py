"""Reads and writes the ledger's tables."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal, TypeVar

from dvflow.dialects.base import Value
from dvflow.engines import Engine
from dvflow.engines.base import Row
from dvflow.render.ledger_tables import ledger_tables

T = TypeVar("T")
_ROWS_PER_INSERT = 1000


@dataclass(frozen=True)
class Delivery:
    """`origin_id` is the delivery that this one amends, or its own id. It is also its rank."""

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


@dataclass(frozen=True)
class Arrival:
    """What became of a file, or of a read of a table, when it was last looked at."""

    path: str
    status: Literal["landed", "duplicate", "empty", "held", "dismissed"]
    signature: str | None = None
    digest: str | None = None
    applied_timestamp: datetime | None = None
    delivery_id: int | None = None
    reason: str | None = None
    held_under: str | None = None  # the manifest's digest
    arrival_id: int = 0


@dataclass(frozen=True)
class Gap:
    """Landing rows applied up to `applied_to` may be gone. The satellites in `recalled_by` can do without them."""

    applied_to: datetime
    last_delivery_id: int
    recalled_by: frozenset[str]

    def covers(self, delivery: Delivery) -> bool:
        is_old = delivery.applied_to is not None and delivery.applied_to <= self.applied_to
        return is_old and delivery.delivery_id <= self.last_delivery_id


@dataclass(frozen=True)
class Ledger:
    engine: Engine
    run_id: str
    user_id: str

    def sql(self, template: str, /, **values: Value | Iterable[Value]) -> str:
        """Fills in `{table}` with a ledger table's name and `{name}` with a value, or a list of them."""
        dialect = self.engine.dialect
        tables = ledger_tables(self.engine.settings.schemas.ledger)
        parts = {name: dialect.relation(table.relation) for name, table in tables.items() if f"{{{name}}}" in template}
        for name, value in values.items():
            is_list = isinstance(value, Iterable) and not isinstance(value, str)
            parts[name] = ", ".join(map(dialect.literal, value if is_list else [value])) or "NULL"  # type: ignore[arg-type]
        return template.format(**parts)

    def rows(self, template: str, /, **values: Value | Iterable[Value]) -> list[Row]:
        return self.engine.rows(self.sql(template, **values))

    def value(self, template: str, /, **values: Value | Iterable[Value]) -> Any:
        return self.engine.value(self.sql(template, **values))

    def execute(self, template: str, /, **values: Value | Iterable[Value]) -> int:
        return self.engine.execute(self.sql(template, **values))

    def insert(self, table: str, /, *rows: Mapping[str, Any]) -> None:
        """All rows have the same keys."""
        dialect = self.engine.dialect
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            batch = rows[start : start + _ROWS_PER_INSERT]
            listed = ", ".join(f"({', '.join(map(dialect.literal, row.values()))})" for row in batch)
            self.engine.execute(f"INSERT INTO {self.sql(f'{{{table}}}')} ({', '.join(rows[0])}) VALUES {listed}")

    def deliveries(self, source: str, *, load_id: str | None = None) -> list[Delivery]:
        condition = " AND load_id = {load_id}" if load_id else ""
        query = f"SELECT {_columns(Delivery)} FROM {{deliveries}} WHERE source = {{source}}{condition}"
        return [Delivery(*row) for row in self.rows(f"{query} ORDER BY delivery_id", source=source, load_id=load_id)]

    def consumed(self, source: str, unit_id: str) -> list[tuple[Delivery, int]]:
        """The deliveries that a loader has claimed, each with the number of the load that did."""
        listed = ", ".join(f"d.{field.name}" for field in fields(Delivery))
        found = self.rows(
            f"SELECT {listed}, c.load_number FROM {{deliveries}} d JOIN {{consumed}} c ON c.delivery_id = d.delivery_id"
            " WHERE d.source = {source} AND c.unit_id = {unit} ORDER BY d.delivery_id",
            source=source,
            unit=unit_id,
        )
        return [(Delivery(*row[:-1]), row[-1]) for row in found]

    def last_delivery_id(self, source: str) -> int:
        return int(self.value("SELECT MAX(delivery_id) FROM {deliveries} WHERE source = {source}", source=source) or 0)

    def add_event(
        self,
        source: str,
        kind: Literal["dismissal", "retraction", "completion", "evaluation", "adoption"],
        load_id: str,
        *,
        origin_id: int | None = None,
        span: tuple[datetime | None, datetime | None] = (None, None),
        reason: str | None = None,
        digest: str | None = None,
    ) -> int:
        """A delivery without rows, which makes the loaders look at `span` again."""
        delivery_id = self.last_delivery_id(source) + 1
        row: dict[str, Value] = {
            "source": source,
            "delivery_id": delivery_id,
            "origin_id": origin_id or delivery_id,
            "kind": kind,
            "digest": digest,
            "applied_from": span[0],
            "applied_to": span[1],
            **dict.fromkeys(("rows_read", "rows_accepted", "rows_trapped"), 0),
            "reason": reason,
            "load_id": load_id,
            "run_id": self.run_id,
            "user_id": self.user_id,
            "landed_at": self.engine.now(),
        }
        self.insert("deliveries", row)
        return delivery_id

    def arrivals(self, source: str, after: int = 0) -> list[Arrival]:
        query = f"SELECT {_columns(Arrival)} FROM {{arrivals}} WHERE source = {{source}} AND arrival_id > {{after}}"
        return [Arrival(*row) for row in self.rows(f"{query} ORDER BY arrival_id", source=source, after=after)]

    def gap(self, source: str) -> Gap | None:
        found = self.rows(
            "SELECT applied_to, last_delivery_id, recalled_by FROM {gaps} WHERE source = {source}", source=source
        )
        if not found:
            return None
        times, deliveries, recalled = zip(*found, strict=True)
        return Gap(max(times), max(deliveries), frozenset.intersection(*(frozenset(json.loads(r)) for r in recalled)))

    def unconsumed(self, source: str, unit_ids: Iterable[str]) -> dict[str, set[int]]:
        """By loader, the deliveries that it has yet to consume. A loader with none is left out."""
        units = " UNION ALL ".join(f"SELECT {self.engine.dialect.literal(id)} AS unit_id" for id in unit_ids)
        pending: dict[str, set[int]] = {}
        query = (
            f"SELECT u.unit_id, d.delivery_id FROM {{deliveries}} d CROSS JOIN ({units}) u WHERE d.source = {{source}}"
            " AND NOT EXISTS (SELECT 1 FROM {consumed} c WHERE c.unit_id = u.unit_id AND c.delivery_id = d.delivery_id)"
        )
        if not self.engine.dialect.capabilities.transactions:  # a load that failed has left its claim
            query += (
                f" UNION ALL SELECT c.unit_id, c.delivery_id FROM {{consumed}} c JOIN ({units}) u ON u.unit_id = c.unit_id"
                " LEFT JOIN (SELECT unit_id, MAX(load_number) AS done FROM {loads} GROUP BY unit_id) l ON l.unit_id = c.unit_id"
                " WHERE c.load_number > COALESCE(l.done, 0)"
            )
        for unit_id, delivery_id in self.rows(query, source=source) if units else ():
            pending.setdefault(unit_id, set()).add(delivery_id)
        return pending


def not_retracted(deliveries: list[Delivery]) -> list[Delivery]:
    """Without the retracted ones and their amendments."""
    retracted = {delivery.origin_id for delivery in deliveries if delivery.kind == "retraction"}
    return [delivery for delivery in deliveries if delivery.origin_id not in retracted]


def _columns(record: type) -> str:
    return ", ".join(field.name for field in fields(record))
