"""The handler of hubs, links and satellites."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dvflow.engines.snowflake import streams
from dvflow.errors import DvflowError
from dvflow.handler import CheckQuery, Grant, SqlContext
from dvflow.ledger.loads import LoadStatements
from dvflow.loading.in_order import InOrder
from dvflow.loading.loader_stream import LoaderStream
from dvflow.loading.transaction import Claim, ConsumerHandler
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.relation import Relation
from dvflow.plan.units import LoaderUnit
from dvflow.raw_vault.keys import HubSql, LinkSql
from dvflow.raw_vault.loader_sql import LoaderSql
from dvflow.raw_vault.satellites import SatelliteSql
from dvflow.raw_vault.shared_staging import with_shared_rows
from dvflow.session import Session
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.tables import Table

_SQL_CLASSES: dict[type, type[LoaderSql[Any]]] = {Hub: HubSql, Link: LinkSql, Satellite: SatelliteSql}
ROWS_WORTH_A_LOOK = 100_000


def loader_sql(context: SqlContext, unit: LoaderUnit, id_range: DeliveryRange | None = None) -> LoaderSql[Any]:
    return _SQL_CLASSES[type(unit.entity)](context, unit, id_range)


class LoaderHandler(ConsumerHandler[LoaderUnit]):
    @property
    def reads_history(self) -> bool:
        return self._is_satellite

    def stream(self, session: Session) -> LoaderStream | None:
        model = self.unit.model
        if not streams.is_streamed(session.dialect, model) or session.options.window:  # a backfill leaves it alone
            return None
        # An overridden template may read staging by name, or give it other columns than landing has.
        sql = loader_sql(SqlContext(session.dialect, model.settings), self.unit)
        return LoaderStream(session, self.unit, can_supply_rows=sql.can_read_stream and not model.settings.templates)

    def steps(self, session: Session, claim: Claim, stamp: Stamp) -> Iterator[list[str]]:
        mapped = session.deployed[self.unit.source].definition.mapped
        context = SqlContext(session.dialect, session.vault.settings, mapped, session.engine.columns)
        sql = replace(loader_sql(context, self.unit, claim.id_range), stream=claim.stream)
        self.refuse_unchecked_rows(session, sql, claim)
        batch = claim.in_order and self._with_shortcuts(session, sql, claim, claim.in_order)
        rows_in_order = sql.new_rows_in_order(batch) if batch else None
        # Deliveries in order cost a satellite no look at landing, which is cheaper than any look-up.
        is_cheapest = batch and rows_in_order and (self._is_satellite or batch.shared_rows)
        rows_by_key = None if is_cheapest else self._rows_by_key(session, sql, claim)
        if rows_by_key or (batch and rows_in_order and batch.is_small):
            session.engine.expect_lookups()
        if rows_by_key:
            yield [sql.insert(rows_by_key, stamp)]
        elif batch and rows_in_order:
            yield [sql.insert(rows_in_order, stamp, batch.ids)]
        else:
            for rows in sql.new_rows_in_steps(session, claim):
                yield [sql.insert(rows, stamp)]

    def _with_shortcuts(self, session: Session, sql: LoaderSql[Any], claim: Claim, batch: InOrder) -> InOrder:
        """Adds what only a query can tell, where it pays to ask."""
        if self.unit.model.settings.templates and batch.applied is None:
            return batch  # an overridden template may expect these only for a single applied timestamp
        may_be_empty = claim.is_first_of_target or batch.previous
        if may_be_empty and session.engine.is_empty(self.unit.relation, has_ghost=self._is_satellite):
            # The load then leaves out its comparison, for which an engine would compute each hash a second time.
            batch = replace(batch, is_first=True, previous=None)
        if not batch.applied and batch.row_count >= ROWS_WORTH_A_LOOK and not self.unit.model.source.is_full:
            # If each key comes once, as in a backlog of new orders, the load need not sort the rows by time.
            single_keys = frozenset(name for name, query in sql.repeats(batch) if not session.engine.value(query))
            batch = replace(batch, single_keys=single_keys)
        if not batch.is_small and sql.can_share_rows(batch):
            batch = with_shared_rows(session, sql.context, self.unit.model, batch, claim.erasures)
        return batch

    def _rows_by_key(self, session: Session, sql: LoaderSql[Any], claim: Claim) -> str | None:
        model = self.unit.model
        if claim.small is None or model.source.rule:
            return None
        if self._is_satellite and model.source.truncated_when:
            # One row that truncates the source touches every key.
            ids = ", ".join(map(str, claim.small.fresh_ids))
            is_new = f"dv_row_kind = 'truncation' AND (dv_is_trapped OR dv_delivery_id IN ({ids}))"
            if claim.id_range:
                is_new += f" AND dv_delivery_id <= {claim.id_range.last}"
            if session.engine.count_rows(names.landing(model), is_new):
                return None
        return sql.new_rows_by_key(claim)

    def refuse_unchecked_rows(self, session: Session, sql: LoaderSql[Any], claim: Claim) -> None:
        """A satellite that was added later meets deliveries that were never checked on its behalf."""
        table = self.unit.entity.table
        first_checked = session.deployed[self.unit.source].definition.satellites_from.get(table, 0)
        if claim.deliveries[0].delivery_id >= first_checked:
            return
        for reason, query in sql.unchecked_rows(first_checked):
            if misfits := session.engine.rows(query):
                delivery_id, row_number = misfits[0]
                raise DvflowError(
                    f"Row {row_number} of delivery {delivery_id} landed before {table} existed, and does not fit it."
                    f" {reason}",
                    "Check the satellite's type and keys, or retract that delivery and have it delivered again.",
                )

    def tables(self, context: SqlContext) -> Iterator[Table]:
        sql = loader_sql(context, self.unit)
        yield sql.layout.indexed if sql.layout else sql.table

    def views(self, context: SqlContext) -> Iterator[View]:
        sql = loader_sql(context, self.unit)
        if sql.layout:
            query = sql.render("deploy/named_table", layout=sql.layout, ghost=sql.ghost())
            yield View(self.unit.relation, query, stands_for_table=True)
        yield from sql.reader_views()
        if context.settings.delta_views:
            yield View(names.delta_view(self.unit.model, self.unit.entity), sql.new_rows())

    def native_objects(self, context: SqlContext) -> Iterator[str]:
        if streams.is_streamed(context.dialect, self.unit.model) and not self.unit.is_retired:
            yield streams.create_loader_stream(context.dialect, self.unit)

    def first_rows(self, context: SqlContext) -> Iterator[str]:
        sql = loader_sql(context, self.unit)
        ghost = sql.ghost()
        if ghost and not sql.layout:  # a table with other names has its ghost in its view
            yield sql.render("deploy/ghost", table=sql.table, values=ghost)

    def columns(self, context: SqlContext) -> Sequence[Column]:
        return loader_sql(context, self.unit).table.columns

    def checks(self, context: SqlContext) -> Iterable[CheckQuery]:
        return loader_sql(context, self.unit).checks()

    def checks_now(self, session: Session, context: SqlContext) -> Iterable[CheckQuery]:
        if self._is_satellite and self.awaits_joint_verdicts(session):
            return loader_sql(context, self.unit).table_checks()
        return self.checks(context)

    def script(self, context: SqlContext) -> list[str]:
        ledger = LoadStatements(context.dialect, self.unit)
        is_bounded = context.dialect.capabilities.streams and not self.unit.model.source.rule
        sql = loader_sql(context, self.unit, DeliveryRange() if is_bounded else None)
        bounds = ", ".join(f"({query}) AS {name}" for name, query in ledger.range_queries(":load_number").items())
        statements = [
            ledger.claim(":load_number"),
            *([f"SELECT {bounds}"] if is_bounded else []),
            sql.insert(sql.new_rows(), Stamp()),
            ledger.record(":load_number", Stamp(), ":rows_inserted"),
        ]
        if streams.is_streamed(context.dialect, self.unit.model):
            statements.insert(0, streams.consume_loader_stream(context.dialect, self.unit))
        return statements

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        yield from super().loader_grants(context)
        if streams.is_streamed(context.dialect, self.unit.model):
            yield Grant("SELECT", "STREAM", self._stream)

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
        sql = loader_sql(context, self.unit)
        yield Grant("SELECT", "TABLE", names.stored_table(self.unit.model, self.unit.entity))
        if sql.layout:
            yield Grant("SELECT", "VIEW", self.unit.relation)
        for view in sql.reader_views():
            yield Grant("SELECT", "VIEW", view.relation)

    @property
    def _is_satellite(self) -> bool:
        return isinstance(self.unit.entity, Satellite)

    @property
    def _stream(self) -> Relation:
        return names.stream(self.unit.model, self.unit.entity)
