"""The tables `consumed` and `loads`: the deliveries that each loader has had, and each load that it has committed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple

from dvflow.engines.connection import Row
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.queries import LedgerPart, columns_of
from dvflow.ledger.stopwatch import WorkTimes
from dvflow.model.relation import Relation
from dvflow.plan.units import ConsumerUnit, Unit
from dvflow.plan.window import Window
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.templates import render

_CHANGES = "{loads} WHERE (rows_inserted > 0 OR deliveries = 0) AND target IN ({targets})"


class AppliedSpan(NamedTuple):
    """The applied times of a delivery, the number of the load that took it, and whether that load wrote rows."""

    number: int
    first: datetime
    last: datetime
    has_rows: bool


class Counts(NamedTuple):
    deliveries: int
    rows_read: int
    rows_inserted: int


@dataclass(frozen=True)
class LoadPosition:
    """Where a loader stands just before a load. `previous_load` and `target_rows` count any unit's loads.

    `target_rows` is too low once retention has removed old loads.
    """

    load_number: int
    previous_load: datetime | None
    target_rows: int
    gap_count: int
    erasures: int
    revision: int
    now: datetime


@dataclass(frozen=True)
class Consumption:
    """What a loader has consumed, as far as one load needs to know. Its size does not grow with the ledger.

    Attributes:
        claimed: The deliveries of this load, in order.
        nearby: Those, any that reach to `since`, and all that share their origins, in order. Of a full source, it also
            has the newest earlier snapshot.
        last_id: The greatest id of all that it has consumed.
        is_first: It has consumed nothing but `claimed`.
        earlier_rows: The accepted rows of the thousand deliveries that landed just before the claimed ones.
        largest_earlier: The accepted rows of the largest of those.
    """

    claimed: list[Delivery]
    nearby: list[Delivery]
    last_id: int
    is_first: bool
    earlier_rows: int
    largest_earlier: int

    @property
    def since(self) -> datetime | None:
        """The earliest applied timestamp of the claimed deliveries."""
        return min((delivery.applied_from for delivery in self.claimed if delivery.applied_from), default=None)

    @property
    def id_range(self) -> DeliveryRange:
        return DeliveryRange(str(self.nearby[0].delivery_id), str(self.last_id))


@dataclass(frozen=True)
class LoadStatements:
    """A loader's statements on the ledger. Their arguments are SQL, so that a script can give variables."""

    dialect: Dialect
    unit: ConsumerUnit

    def claim(self, load_number: str, window: Window | None = None) -> str:
        context = {"unit": self.unit, "load_number": load_number, "window": window, "follows": self.unit.waits_for}
        return render("load/claim", self.dialect, self.unit.model.settings, **context)

    def record(
        self,
        load_number: str,
        stamp: Stamp,
        inserted: str,
        query_id: str | None = None,
        times: WorkTimes | None = None,
        only_if: str | None = None,
    ) -> str:
        started_at, now = times or (stamp.load_timestamp, self.dialect.clock)
        context = {"load_number": load_number, "stamp": stamp, "inserted": inserted, "query_id": query_id}
        context["only_if"] = only_if
        settings = self.unit.model.settings
        return render("load/record", self.dialect, settings, unit=self.unit, started_at=started_at, now=now, **context)

    def range_queries(self, load_number: str) -> dict[str, str]:
        """By the name of each variable of a script's `DeliveryRange`, the query for its value. Ask after the claim."""
        settings, context = self.unit.model.settings, {"unit": self.unit, "load_number": load_number}
        return {
            f"{end}_delivery_id": render("load/delivery_range", self.dialect, settings, end=end, **context)
            for end in ("first", "last")
        }

    def next_load_number(self) -> str:
        unit_id = self.dialect.literal(self.unit.id)
        return f"SELECT COALESCE(MAX(load_number), 0) + 1 FROM {self._loads} WHERE unit_id = {unit_id}"

    def is_after_last_load(self, moment: str) -> str:
        """A query that gives 1 if `moment` is later than every load of the target, and otherwise less."""
        target = self.dialect.literal(self.unit.target)
        return f"SELECT 1 - COUNT(*) FROM {self._loads} WHERE target = {target} AND load_timestamp >= {moment}"

    @property
    def _loads(self) -> str:
        return self.dialect.relation(self.unit.model.settings.schemas.ledger.relation("loads"))


class Loads(LedgerPart):
    def position(self, unit: ConsumerUnit) -> LoadPosition:
        (row,) = self._queries.engine.rows(self.position_query(unit))
        return LoadPosition(*row)

    def position_query(self, unit: ConsumerUnit) -> str:
        return self._queries.sql(
            "SELECT COALESCE(MAX(CASE WHEN unit_id = {unit} THEN load_number END), 0) + 1 AS dv_load_number,"
            " MAX(CASE WHEN target = {target} THEN load_timestamp END) AS dv_previous_load,"
            " CAST(COALESCE(SUM(CASE WHEN target = {target} THEN rows_inserted END), 0) AS BIGINT) AS dv_target_rows,"
            " (SELECT COUNT(*) FROM {gaps} WHERE source = {source}) AS dv_gaps,"
            " (SELECT COUNT(*) FROM {erasures}) AS dv_erasures,"
            " (SELECT MAX(revision) FROM {deployments} WHERE source = {source}) AS dv_revision,"
            f" {self._dialect.clock} AS dv_now FROM {{loads}} WHERE unit_id = {{unit}} OR target = {{target}}",
            unit=unit.id,
            target=unit.target,
            source=unit.source,
        )

    def claim(self, unit: ConsumerUnit, load_number: int, window: Window | None) -> int:
        """Marks the unit's pending deliveries as consumed by this load, and returns how many there were."""
        return self._queries.engine.execute(LoadStatements(self._dialect, unit).claim(str(load_number), window))

    def record(
        self,
        unit: ConsumerUnit,
        load_number: int,
        stamp: Stamp,
        rows_inserted: int,
        query_id: str | None,
        times: WorkTimes,
    ) -> None:
        """Closes a claim. `query_id` is that of the load's first insert."""
        statements = LoadStatements(self._dialect, unit)
        self._queries.engine.execute_last(
            partial(statements.record, str(load_number), stamp, str(rows_inserted), query_id, times)
        )

    def committed(self, target: str, load_id: str) -> Counts | None:
        """What a load wrote, or None if it never committed."""
        query = "SELECT deliveries, rows_read, rows_inserted FROM {loads} WHERE target = {target} AND load_id = {id}"
        rows = self._queries.rows(query, target=target, id=load_id)
        return Counts(*rows[0]) if rows else None

    def consumed(self, unit: ConsumerUnit) -> dict[Delivery, int]:
        """The deliveries that a loader has claimed, in order, each with the number of the load that did."""
        rows = self._queries.rows(
            f"SELECT c.load_number, {columns_of(Delivery, 'd.')}"
            " FROM {deliveries} d JOIN {consumed} c ON c.delivery_id = d.delivery_id"
            " WHERE d.source = {source} AND c.unit_id = {unit} ORDER BY d.delivery_id",
            source=unit.source,
            unit=unit.id,
        )
        return {Delivery(*delivery): load_number for load_number, *delivery in rows}

    def spans_since(self, source: str, unit_id: str, load_number: int, applied: datetime) -> list[AppliedSpan]:
        """The deliveries that a loader has had after that load, and any earlier ones that reach the applied time."""
        rows = self._queries.rows(
            "SELECT c.load_number, d.applied_from, d.applied_to, l.rows_inserted FROM {consumed} c"
            " JOIN {loads} l ON l.unit_id = c.unit_id AND l.load_number = c.load_number"
            " JOIN {deliveries} d ON d.delivery_id = c.delivery_id AND d.source = {source}"
            " WHERE c.unit_id = {unit} AND (c.load_number > {number} OR d.applied_to >= {applied})",
            source=source,
            unit=unit_id,
            number=load_number,
            applied=applied,
        )
        return [AppliedSpan(number, first, last, bool(count)) for number, first, last, count in rows if first and last]

    def consumption(self, unit: ConsumerUnit, load_number: int) -> Consumption | None:
        """None if that load has claimed nothing."""
        context = {"unit": unit, "load_number": load_number, "columns": columns_of(Delivery, "d.")}
        rows = self._queries.engine.rows(render("load/consumption", self._dialect, unit.model.settings, **context))
        claimed, nearby = [], []
        for number, *fields, _, _, _, _ in rows:
            nearby.append(Delivery(*fields))
            if number == load_number:
                claimed.append(nearby[-1])
        if not claimed:
            return None
        *_, last_id, is_first, earlier_rows, largest_earlier = rows[0]
        return Consumption(claimed, nearby, last_id, is_first, int(earlier_rows), largest_earlier)

    def any_consumed(self, unit_ids: Iterable[str], delivery_ids: Iterable[int]) -> bool:
        query = "SELECT COUNT(*) FROM {consumed} WHERE unit_id IN ({units}) AND delivery_id IN ({ids})"
        return bool(self._queries.value(query, units=unit_ids, ids=delivery_ids))

    def unconsumed(self, source: str, unit_ids: Iterable[str]) -> dict[str, set[int]]:
        """By loader, the ids of the deliveries that it has yet to consume. A loader with none is left out."""
        units = " UNION ALL ".join(f"SELECT {self._dialect.literal(unit_id)} AS unit_id" for unit_id in unit_ids)
        if not units:
            return {}
        query = (
            f"SELECT u.unit_id, d.delivery_id FROM {{deliveries}} d CROSS JOIN ({units}) u WHERE d.source = {{source}}"
            " AND NOT EXISTS (SELECT 1 FROM {consumed} c WHERE c.unit_id = u.unit_id AND c.delivery_id = d.delivery_id)"
        )
        if not self._dialect.capabilities.transactions:  # a load that failed has left its claim behind
            query += (
                " UNION ALL SELECT c.unit_id, c.delivery_id FROM {consumed} c"
                f" JOIN ({units}) u ON u.unit_id = c.unit_id"
                " LEFT JOIN (SELECT unit_id, MAX(load_number) AS done FROM {loads} GROUP BY unit_id) l"
                " ON l.unit_id = c.unit_id WHERE c.load_number > COALESCE(l.done, 0)"
            )
        pending: dict[str, set[int]] = {}
        for unit_id, delivery_id in self._queries.rows(query, source=source):
            pending.setdefault(unit_id, set()).add(delivery_id)
        return pending

    def restart(self, unit_ids: Iterable[str]) -> None:
        """Makes those loaders take every delivery again."""
        self._queries.execute("DELETE FROM {consumed} WHERE unit_id IN ({units})", units=unit_ids)

    def last_changes(self, tables: Iterable[Relation]) -> dict[str, datetime]:
        """By `schema.table`, the load timestamp of its newest rows.

        A mart's refresh, which has no deliveries, always counts, since it may have only deleted rows.
        """
        rows = self._queries.rows(
            f"SELECT target, MAX(load_timestamp) FROM {_CHANGES} GROUP BY target", targets=map(str, tables)
        )
        return dict(rows)

    def last_changes_by_unit(self, targets: Iterable[str]) -> list[Row]:
        """The same for each unit that has changed one of the targets, as the target, the unit's id and the time."""
        query = f"SELECT target, unit_id, MAX(load_timestamp) FROM {_CHANGES} GROUP BY target, unit_id"
        return self._queries.rows(query, targets=targets)

    def last_change(self, table: Relation) -> datetime | None:
        return self.last_changes([table]).get(str(table))

    def last_refresh(self, unit: Unit) -> tuple[int, datetime | None]:
        """The number and the time of a unit's last load; 0 and None before the first."""
        query = "SELECT MAX(load_number), MAX(load_timestamp) FROM {loads} WHERE unit_id = {id}"
        ((load_number, moment),) = self._queries.rows(query, id=unit.id)
        return load_number or 0, moment

    def record_refresh(
        self, unit: Unit, load_number: int, load_id: str, moment: datetime, rows_written: int, times: WorkTimes
    ) -> None:
        """Records a load that consumed no delivery, so that what reads the unit's target can follow it."""
        row = {
            "unit_id": unit.id,
            "target": unit.target,
            "load_id": load_id,
            "run_id": self._queries.run_id,
            "load_number": load_number,
            "deliveries": 0,
            "rows_read": rows_written,
            "rows_inserted": rows_written,
            "load_timestamp": moment,
        }
        self._queries.insert_computed("loads", row, times._asdict())

    def prune(self, unit_id: str, before: datetime) -> None:
        """Forgets old loads. The unit's last load that inserted rows stays, with all that came after it."""
        self._queries.execute(
            "DELETE FROM {loads} WHERE unit_id = {unit} AND finished_at < {before}"
            " AND load_number < (SELECT MAX(load_number) FROM {loads} WHERE unit_id = {unit} AND rows_inserted > 0)",
            unit=unit_id,
            before=before,
        )

    @property
    def _dialect(self) -> Dialect:
        return self._queries.engine.dialect
