"""The table and the query of each kind of mart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from dvflow.model import names
from dvflow.model.columns import FLOAT, INTEGER, TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.fingerprints import fingerprint
from dvflow.model.marts import ActivityTable, Appended, Bridge, Cadence, EnrichedMart, Mart, Pit
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.parsing import parsed
from dvflow.sqlgen.tables import END_OF_TIME, GHOST_TIME, Table, landed_type, required
from dvflow.sqlgen.templates import render

TOUCHED, SNAPSHOTS, SNAPSHOT = "dv_touched_keys", "dv_snapshot_times", "dv_snapshot_timestamp"


@dataclass(frozen=True)
class MartSql:
    dialect: Dialect
    settings: Settings
    mart: Mart

    @property
    def is_dynamic(self) -> bool:
        return isinstance(self.mart, ActivityTable) and self.dialect.capabilities.dynamic_tables

    @property
    def table(self) -> Table:
        columns = tuple(replace(column, optional=True) for column in self._columns())
        return Table(self.mart.relation, columns, ((columns[0].name,),))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the mart must be made anew."""
        columns = [
            [column.name, column.type.name, column.type.precision, column.type.scale] for column in self.table.columns
        ]
        cadence = self.cadence and [self.cadence.start, self.cadence.step, self.cadence.months]
        return fingerprint(self.mart.relation, columns, self.query(), cadence)

    @property
    def cadence(self) -> Cadence | None:
        """The times of its snapshots, if it is a mart of snapshots."""
        return self.mart.cadence if isinstance(self.mart, Pit | Bridge) else None

    def query(self, written_to: datetime = datetime.min) -> str:
        """All its rows; for a mart of snapshots, those of the touched keys and of the snapshots after `written_to`."""
        context: dict[str, Any] = {"written_to": written_to, "value_of": self._value, "aggregate_of": self._aggregate}
        if isinstance(self.mart, ActivityTable):
            context["event_columns"] = self._event_columns(self.mart)
        elif isinstance(self.mart, EnrichedMart):
            context["cohort_columns"] = replace(self, mart=self.mart.cohort).table.columns
        return self._render(self.mart.kind, **context)

    def insert(self, written_to: datetime = datetime.min) -> str:
        listed = ", ".join(map(self.dialect.quote, self.table.column_names))
        return f"INSERT INTO {self.dialect.relation(self.mart.relation)} ({listed})\n{self.query(written_to)}"

    def note_touched(self, input_versions: Mapping[str, datetime]) -> str:
        vault = self.settings.schemas.vault
        return self._render(
            "touched",
            mark=lambda one: self.dialect.literal(input_versions.get(str(vault.relation(one.table)), GHOST_TIME)),
        )

    def delete_touched(self, last_snapshot: datetime) -> str:
        table, key = self.dialect.relation(self.mart.relation), self.dialect.quote(self.table.columns[0].name)
        return (
            f"DELETE FROM {table} AS m WHERE EXISTS (SELECT 1 FROM {self.dialect.temporary(TOUCHED)} t"
            f" WHERE t.dv_key = m.{key} AND m.{SNAPSHOT} >= t.dv_since AND m.{SNAPSHOT} <= {self.dialect.literal(last_snapshot)})"
        )

    def newest_change(self) -> str:
        """The latest time at which anything that it follows changes."""
        assert isinstance(self.mart, Pit | Bridge)
        if isinstance(self.mart, Pit):
            tables = [self._history(satellite) for satellite in self.mart.satellites]
        else:
            tables = [self._history(hop.effectivity) for hop in self.mart.hops if hop.effectivity]
        times = [f"SELECT MAX(dv_applied_timestamp) AS newest FROM {table}" for table in tables]
        return f"SELECT MAX(newest) FROM ({' UNION ALL '.join(times)}) n" if times else "SELECT NULL"

    def _render(self, template: str, **context: Any) -> str:
        shared = {
            "mart": self.mart,
            "table": self._table,
            "history": self._history,
            "touched": self.dialect.temporary(TOUCHED),
            "snapshots": self.dialect.temporary(SNAPSHOTS),
            "start_of_time": GHOST_TIME,
            "end_of_time": END_OF_TIME,
        }
        return render(f"marts/{template}", self.dialect, self.settings, **shared, **context)

    def _table(self, entity: Hub | Link | Satellite) -> str:
        return self.dialect.relation(self.settings.schemas.vault.relation(entity.table))

    def _history(self, satellite: Satellite) -> str:
        return self.dialect.relation(names.history_view(self.settings.schemas.vault.relation(satellite.table)))

    def _columns(self) -> Iterator[Column]:
        mart, digest = self.mart, self.settings.hash.type
        if isinstance(mart, Pit | Bridge):
            yield from (Column(mart.parent.hashkey, digest), Column(SNAPSHOT, TIMESTAMP))
        if isinstance(mart, Pit):
            parts = (
                {"sid": INTEGER}
                if mart.by_sid
                else {"hashkey": digest, "applied_timestamp": TIMESTAMP, "load_timestamp": TIMESTAMP}
            )
            yield from (Column(f"{one.table}_{part}", type) for one in mart.satellites for part, type in parts.items())
        elif isinstance(mart, Bridge):
            yield from (Column(name, digest) for hop in mart.hops for name in (hop.link.hashkey, hop.leaves))
        elif isinstance(mart, ActivityTable):
            yield from self._event_columns(mart)
            yield from required(
                activity_occurrence=INTEGER,
                activity_previous_at=TIMESTAMP,
                activity_repeated_at=TIMESTAMP,
                activity_count=INTEGER,
            )
        elif isinstance(mart, EnrichedMart):
            yield from replace(self, mart=mart.cohort).table.columns
            for one in mart.appended:
                yield Column(one.name, _result_type(one))
                if not one.relationship.startswith("aggregate"):
                    yield from (Column(f"{one.name}_at", TIMESTAMP), Column(f"{one.name}_id", TEXT))
            yield from (column for _, columns in mart.as_of for column in columns)

    def _event_columns(self, mart: ActivityTable) -> tuple[Column, ...]:
        own = required(dv_applied_timestamp=TIMESTAMP, dv_sid=INTEGER)
        return (Column(mart.stream.hashkey, self.settings.hash.type), *mart.stream.carried, *own, *mart.stream.payload)

    def _value(self, one: Appended) -> str:
        if one.feature is None:
            return "o.revenue_impact"
        text = self.dialect.json_text("o.feature_json", one.feature)
        return text if one.type == TEXT else parsed(self.dialect, text, one.type)

    def _aggregate(self, one: Appended) -> str:
        if one.aggregate == "count":
            return f"COUNT({self._value(one) if one.feature else '*'})"
        return self.dialect.cast(f"{one.aggregate.upper()}({self._value(one)})", _result_type(one))


def _result_type(one: Appended) -> ColumnType:
    own = landed_type(Column(one.name, one.type))
    if not one.relationship.startswith("aggregate"):
        return own
    wide = ColumnType("decimal", 38, own.scale) if own.name == "decimal" else own
    return {"count": INTEGER, "avg": FLOAT, "sum": wide}.get(one.aggregate, own)
