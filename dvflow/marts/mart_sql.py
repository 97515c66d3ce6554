"""The table and the query of each kind of mart."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from dvflow.model import names
from dvflow.model.columns import BOOLEAN, FLOAT, INTEGER, TEXT, TIMESTAMP, Column, ColumnType
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.fingerprints import fingerprint
from dvflow.model.marts import ActivityTable, Appended, Bridge, Cadence, Dimension, EnrichedMart, Mart, Pit
from dvflow.model.relation import Relation
from dvflow.model.vault import HashSettings, Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.narrowing import history_where, rows_where
from dvflow.sqlgen.parsing import parsed_plainly
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.tables import END_OF_TIME, GHOST_TIME, Table, landed_type, required
from dvflow.sqlgen.templates import is_overridden, render

# The temporary tables that refresh a mart, and the time column of a mart of snapshots.
TOUCHED = "dv_touched_keys"
SNAPSHOTS = "dv_snapshot_times"
SNAPSHOT = "dv_snapshot_timestamp"
_TEMPLATES = ("marts/", "macros/snapshots", "deploy/history_view", "deploy/current_view")

Entity = Hub | Link | Satellite


@dataclass(frozen=True)
class MartSql:
    """A mart's SQL. If it is narrowed, `only` has a condition on each hash key of its inputs, and it reads no more.

    For a bridge, `unseen_rows` has by link the condition on the rows that its satellites never saw.
    """

    dialect: Dialect
    settings: Settings
    mart: Mart
    only: Mapping[str, str] = field(default_factory=dict)
    unseen_rows: Mapping[Link, str] = field(default_factory=dict)

    @property
    def is_dynamic(self) -> bool:
        return isinstance(self.mart, ActivityTable) and self.dialect.capabilities.dynamic_tables

    @property
    def table(self) -> Table:
        columns = tuple(replace(column, optional=True) for column in self._columns())
        primary_key = ("dv_dim_key",) if isinstance(self.mart, Dimension) else ()
        return Table(self.mart.relation, columns, ((columns[0].name,),), primary_key=primary_key)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes when the mart must be rebuilt."""
        columns = [
            [column.name, column.type.name, column.type.precision, column.type.scale] for column in self.table.columns
        ]
        cadence = [self.cadence.start, self.cadence.step, self.cadence.months] if self.cadence else None
        warehouse = self.settings.warehouse("activity") if self.is_dynamic else None
        return fingerprint(self.mart.relation, columns, self.query(), cadence, *([warehouse] if warehouse else []))

    @property
    def cadence(self) -> Cadence | None:
        """The times of its snapshots, if it is a mart of snapshots."""
        return self.mart.cadence if isinstance(self.mart, Pit | Bridge) else None

    @property
    def key(self) -> str:
        """The hash key's column. A key's rows depend on no other key's, so they can be rewritten alone."""
        return self.table.columns[0].name

    @cached_property
    def is_overridden(self) -> bool:
        """Whether the project has its own SQL for marts, which may read more than one key's rows for that key."""
        return is_overridden(self.dialect, self.settings, _TEMPLATES)

    def query(self, written_to: datetime = datetime.min) -> str:
        """Returns the query of the mart's rows.

        For a mart of snapshots, it gives only the rows of the touched keys and of the snapshots after `written_to`.
        """
        return self._query(f"marts/{self.mart.kind}", written_to)

    def format_1_query(self) -> str:
        """Returns the query as format 1 had it, if that gave the same rows, and otherwise today's."""
        mart = self.mart
        was_right = isinstance(mart, Bridge) and all(hop.effectivity and not hop.statuses for hop in mart.hops)
        is_own = not is_overridden(self.dialect, self.settings, (f"marts/{mart.kind}.sql",))
        if is_own and (was_right or isinstance(mart, EnrichedMart)):
            return self._query(f"format_1/{mart.kind}", datetime.min)
        return self.query()

    def insert(self, written_to: datetime = datetime.min) -> str:
        listed = ", ".join(map(self.dialect.quote, self.table.column_names))
        return f"INSERT INTO {self.dialect.relation(self.mart.relation)} ({listed})\n{self.query(written_to)}"

    def note_touched(self, **changes: Callable[..., object]) -> str:
        """Returns the statement that lists in `TOUCHED` the keys with new rows, which `changes` tell apart."""
        return self._render("marts/touched", key=self.key, **changes)

    def delete_touched(self, last_snapshot: datetime) -> str:
        """Returns the statement that deletes each touched key's snapshots, from the first that may have changed."""
        table = self.dialect.relation(self.mart.relation)
        narrowing = f"{self.only[self.key]} AND " if self.only else ""
        return (
            f"DELETE FROM {table} AS m WHERE {narrowing}EXISTS (SELECT 1 FROM {self.dialect.temporary(TOUCHED)} t"
            f" WHERE t.dv_key = m.{self.dialect.quote(self.key)} AND m.{SNAPSHOT} >= t.dv_since"
            f" AND m.{SNAPSHOT} <= {self.dialect.literal(last_snapshot)})"
        )

    def stored(self, entity: Entity) -> str:
        return self._rows(self.settings.schemas.vault.relation(entity.table), entity.hashkey)

    def history(self, satellite: Satellite) -> str:
        if self.only:
            return history_where(self.dialect, self.settings, satellite, self.only[satellite.hashkey])
        return self.dialect.relation(names.history_view(self.settings.schemas.vault.relation(satellite.table)))

    def _current(self, satellite: Satellite) -> str:
        if self.only:
            return f"(SELECT * FROM {self.history(satellite)} h WHERE dv_currentflag = 1) c"
        return self.dialect.relation(names.current_view(self.settings.schemas.vault.relation(satellite.table)))

    def _rows(self, table: Relation, hashkey: str) -> str:
        name = self.dialect.relation(table)
        return rows_where(name, self.only[hashkey]) if self.only else name

    def _query(self, template: str, written_to: datetime) -> str:
        context: dict[str, Any] = {"written_to": written_to, "value_of": self._value, "aggregate_of": self._aggregate}
        if isinstance(self.mart, ActivityTable):
            context["event_columns"] = self._event_columns(self.mart)
        elif isinstance(self.mart, EnrichedMart):
            context["cohort_columns"] = replace(self, mart=self.mart.cohort).table.columns
            context["activity_rows"] = partial(self._rows, hashkey=self.key)
            context["type_of"] = _result_type
        elif isinstance(self.mart, Dimension):
            context["state_hash"] = self._state_hash(self.mart)
        return self._render(template, **context)

    def _render(self, template: str, **context: Any) -> str:
        shared = {
            "mart": self.mart,
            "table": self.stored,
            "history": self.history,
            "current": self._current,
            "is_narrowed": bool(self.only),
            "unseen_rows": self.unseen_rows,
            "touched": self.dialect.temporary(TOUCHED),
            "snapshots": self.dialect.temporary(SNAPSHOTS),
            "start_of_time": GHOST_TIME,
            "end_of_time": END_OF_TIME,
        }
        return render(template, self.dialect, self.settings, **shared, **context)

    def _columns(self) -> Iterator[Column]:
        mart = self.mart
        if isinstance(mart, Pit):
            yield from self._pit_columns(mart)
        elif isinstance(mart, Bridge):
            yield from self._bridge_columns(mart)
        elif isinstance(mart, Dimension):
            yield from self._dimension_columns(mart)
        elif isinstance(mart, ActivityTable):
            yield from self._event_columns(mart)
            yield from required(
                activity_occurrence=INTEGER,
                activity_previous_at=TIMESTAMP,
                activity_repeated_at=TIMESTAMP,
                activity_count=INTEGER,
            )
        elif isinstance(mart, EnrichedMart):
            yield from self._enriched_columns(mart)

    def _pit_columns(self, pit: Pit) -> Iterator[Column]:
        digest = self.settings.hash.type
        yield Column(pit.parent.hashkey, digest)
        yield Column(SNAPSHOT, TIMESTAMP)
        for satellite in pit.satellites:
            if pit.by_sid:
                yield Column(f"{satellite.table}_sid", INTEGER)
            else:
                yield Column(f"{satellite.table}_hashkey", digest)
                yield Column(f"{satellite.table}_applied_timestamp", TIMESTAMP)
                yield Column(f"{satellite.table}_load_timestamp", TIMESTAMP)

    def _bridge_columns(self, bridge: Bridge) -> Iterator[Column]:
        digest = self.settings.hash.type
        yield Column(bridge.parent.hashkey, digest)
        yield Column(SNAPSHOT, TIMESTAMP)
        for hop in bridge.hops:
            yield Column(hop.link.hashkey, digest)
            yield Column(hop.leaves, digest)

    def _dimension_columns(self, dimension: Dimension) -> Iterator[Column]:
        digest = self.settings.hash.type
        yield Column(dimension.parent.hashkey, digest)
        yield Column("dv_dim_key", digest)
        for name in dimension.key_columns:
            yield Column(name, TEXT)
        for attribute in dimension.attributes:
            yield Column(attribute.name, attribute.column.type, description=attribute.column.description)
        yield from required(valid_from=TIMESTAMP, valid_to=TIMESTAMP, is_current=BOOLEAN)

    def _state_hash(self, dimension: Dimension) -> str:
        """Returns a hash of the dimension's attributes. It is not stored, so one recipe serves all vaults."""
        operands = []
        for attribute in dimension.attributes:
            value, type = self.dialect.quote(attribute.name), attribute.column.type
            operands.append((self.dialect.cast(value, TEXT) if type.name == "json" else value, type))
        return Recipe(self.dialect, HashSettings(self.settings.hash.algorithm)).hashdiff(operands)

    def _event_columns(self, mart: ActivityTable) -> tuple[Column, ...]:
        stream = mart.stream
        version = required(dv_applied_timestamp=TIMESTAMP, dv_sid=INTEGER)
        return (Column(stream.hashkey, self.settings.hash.type), *stream.carried, *version, *stream.payload)

    def _enriched_columns(self, mart: EnrichedMart) -> Iterator[Column]:
        yield from replace(self, mart=mart.cohort).table.columns
        for appended in mart.appended:
            yield Column(appended.name, _result_type(appended))
            if not appended.is_aggregate:
                yield Column(f"{appended.name}_at", TIMESTAMP)
                yield Column(f"{appended.name}_id", TEXT)
        for _, columns in mart.as_of:
            yield from columns

    def _value(self, appended: Appended) -> str:
        """Returns the feature, or else the revenue, of the appended activity `o`."""
        if appended.feature is None:
            return "o.revenue_impact"
        text = self.dialect.json_text("o.feature_json", appended.feature)
        return text if appended.type == TEXT else parsed_plainly(self.dialect, text, appended.type)

    def _aggregate(self, appended: Appended) -> str:
        if appended.aggregate == "count":
            return f"COUNT({self._value(appended) if appended.feature else '*'})"
        return self.dialect.cast(f"{appended.aggregate.upper()}({self._value(appended)})", _result_type(appended))


def _result_type(appended: Appended) -> ColumnType:
    value_type = landed_type(Column(appended.name, appended.type))
    if not appended.is_aggregate:
        return value_type
    sum_type = ColumnType("decimal", 38, value_type.scale) if value_type.name == "decimal" else value_type
    return {"count": INTEGER, "avg": FLOAT, "sum": sum_type}.get(appended.aggregate, value_type)
