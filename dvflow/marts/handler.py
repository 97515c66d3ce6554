"""Refreshes a mart when its inputs have changed."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from dvflow.deploy.foundation import has_ledger, survey
from dvflow.deploy.ownership import refuse_foreign_mart
from dvflow.engines.snowflake import dynamic_tables, maskable, masking
from dvflow.errors import DvflowError
from dvflow.handler import Grant, Handler, SqlContext
from dvflow.ledger.migrations import format_1
from dvflow.ledger.refreshes import NEWEST_DELIVERY, MartState, record_first_statement
from dvflow.loading.clock import next_load_timestamp
from dvflow.marts import by_key, horizon, snapshots, touched
from dvflow.marts.mart_sql import MartSql
from dvflow.marts.unseen_past import lagging_satellites
from dvflow.model.columns import Column
from dvflow.model.edit import Edit
from dvflow.model.fingerprints import fingerprint
from dvflow.model.marts import Dimension
from dvflow.model.relation import Relation
from dvflow.plan.personal_data import personal_tables
from dvflow.plan.units import MartUnit
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen import ddl
from dvflow.sqlgen.tables import Table
from dvflow.sqlgen.templates import render

_log = logging.getLogger("dvflow.ledger")


class MartHandler(Handler[MartUnit]):
    def run(self, session: Session, result: UnitResult) -> None:
        session.retrying(lambda: self._refresh(session, result))

    def is_deployed(self, session: Session) -> bool:
        return has_ledger(session) and self._is_current(session)

    def deploy(self, session: Session) -> None:
        """A mart whose definition has changed is made anew, since all that it holds can be derived again."""
        session.require_ddl(f"The mart {self.unit.relation}")
        engine, sql = session.engine, self._session_sql(session)
        with engine.changing_objects(self.unit.relation):
            if self._is_current(session):  # another run has deployed it meanwhile
                return
            state = self._state(session)
            if state and state.fingerprint == self._format_1_fingerprint(sql) and engine.columns(self.unit.relation):
                state = replace(state, fingerprint=sql.fingerprint)
                if sql.is_dynamic:  # format 1 did not record it
                    dynamic_tables.follow_warehouse(engine, self.unit.relation, self.unit.kind)
            else:
                refuse_foreign_mart(session, self.unit)
                self._create(session, sql)
                state = MartState(sql.fingerprint)
            with engine.recording_objects(self.unit.relation):
                session.ledger.refreshes.write(self.unit.id, state)
        _log.info("Deployed the mart %s", self.unit.relation)

    def edits(self, session: Session) -> list[Edit]:
        state, sql = self._state(session), self._session_sql(session)
        is_same = state and state.fingerprint in (sql.fingerprint, self._format_1_fingerprint(sql))
        return [] if is_same else [self._redefinition]

    def edits_since(self, before: MartUnit) -> list[Edit]:
        return [] if before.mart == self.unit.mart else [self._redefinition]

    def after_rebuild(self, session: Session) -> None:
        sql, state = self._session_sql(session), self._state(session)
        if state and not sql.is_dynamic:  # the draft's fingerprint is that of a query on other drafts
            session.ledger.refreshes.write(self.unit.id, replace(state, fingerprint=sql.fingerprint))

    def unseen_inputs(self, session: Session) -> str | None:
        pending = self._pending(session, self._session_sql(session))
        if pending is None:
            return None
        versions, state = pending[0].input_versions, self._state(session)
        if state and state.input_versions == versions:  # only the clock or the manifest has moved
            return fingerprint(versions, state.written_to, state.notes)
        return fingerprint(versions)

    def tables(self, context: SqlContext) -> Iterable[Table]:
        sql = self._sql(context)
        return [] if sql.is_dynamic else [sql.table]

    def locks(self) -> Iterable[Relation]:
        return [self.unit.relation]

    def columns(self, context: SqlContext) -> Sequence[Column]:
        return self._sql(context).table.columns

    def create_statements(self, context: SqlContext) -> Iterator[str]:
        dialect, settings, sql = context.dialect, context.settings, self._sql(context)
        yield from super().create_statements(context)
        if sql.is_dynamic:
            options = {"warehouse": settings.warehouse(self.unit.kind), "lag": None, "mode": "FULL"}
            table = {"table": self.unit.relation, "query": sql.query(), "initialize": "on_create"}
            yield render("deploy/dynamic_table", dialect, settings, **table, **options)
        yield record_first_statement(dialect, settings, self.unit.id, sql.fingerprint)

    def why_not_scripted(self, context: SqlContext) -> str | None:
        if self._sql(context).is_dynamic and not context.settings.warehouse(self.unit.kind):
            return "A dynamic table needs a warehouse, and 'warehouses' names none."
        return None

    def script(self, context: SqlContext) -> list[str]:
        sql = self._sql(context)
        return [sql.query() if sql.is_dynamic else sql.insert()]

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        if self._sql(context).is_dynamic:
            yield Grant("SELECT, OPERATE, MONITOR", "DYNAMIC TABLE", self.unit.relation)
        else:
            yield Grant("SELECT, INSERT, DELETE", "TABLE", self.unit.relation)
        yield from self.lock_grants(context)

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
        yield Grant("SELECT", "DYNAMIC TABLE" if self._sql(context).is_dynamic else "TABLE", self.unit.relation)

    @property
    def _redefinition(self) -> Edit:
        outcome = "The next run derives it again from the vault."
        return Edit(self.unit.target, f"The definition of {self.unit.id} has changed.", "safe", outcome)

    def _sql(self, context: SqlContext) -> MartSql:
        return MartSql(context.dialect, context.settings, self.unit.mart)

    def _session_sql(self, session: Session) -> MartSql:
        return MartSql(session.dialect, session.vault.settings, self.unit.mart)

    def _state(self, session: Session) -> MartState | None:
        return session.ledger.refreshes.read(self.unit.id)

    def _is_current(self, session: Session) -> bool:
        state = self._state(session)
        if state is None or state.fingerprint != self._session_sql(session).fingerprint:
            return False
        return bool(session.engine.columns(self.unit.relation))

    def _format_1_fingerprint(self, sql: MartSql) -> str:
        return format_1.mart_fingerprint(sql.table, sql.format_1_query(), sql.cadence)

    def _create(self, session: Session, sql: MartSql) -> None:
        engine, dialect, settings, table = session.engine, sql.dialect, sql.settings, self.unit.relation
        engine.create_schema(table.schema)
        engine.create_lock_tables([table])
        if sql.is_dynamic:
            # An incremental one would not outlive a quiet fortnight, or a deploy that replaces the views under it.
            dynamic_tables.create(engine, table, sql.query(), self.unit.kind, lag=None, mode="FULL")
            return
        is_replacing = bool(engine.columns(table))
        with engine.keeping_views(survey(session).views):
            if is_replacing and table not in personal_tables(session.vault):
                engine.drop_to_replace(table, "TABLE")
            else:  # without its grants, since its earlier readers may not be allowed what it holds now
                engine.clear_views_on(table)
                engine.execute(f"DROP TABLE IF EXISTS {dialect.relation(table)}")
            engine.execute(ddl.create_table(dialect, settings, sql.table))
        if personal := maskable.personal_in(sql.mart):
            masking.follow(engine, personal)
        for statement in ddl.create_indexes(dialect, sql.table):  # only now, since earlier ones may have come back
            engine.execute(statement)
        if is_replacing and isinstance(sql.mart, Dimension) and dialect.capabilities.transactional_ddl:
            engine.expect_bulk()
            engine.execute(sql.insert())  # so that no report finds it empty before its next refresh
        if dialect.capabilities.bound_views:  # a rule's view may have had to go
            session.survey = None

    def _next_state(self, session: Session, sql: MartSql, before: MartState, limit: datetime) -> MartState:
        """What the mart will have followed after a refresh."""
        versions = session.ledger.loads.last_changes(self.unit.inputs)
        notes: horizon.Notes = {}
        if sql.cadence:
            newest, notes = horizon.newest_delivered(session, sql.mart, limit, before.notes)
            if newest:
                versions[NEWEST_DELIVERY] = newest
        return MartState(sql.fingerprint, versions, notes=notes)

    def _pending(self, session: Session, sql: MartSql) -> tuple[MartState, datetime] | None:
        """What a refresh would follow, and the limit of its snapshots. None if it is up to date."""
        before = self._state(session) or MartState("")
        limit = horizon.limit_now(session, sql.cadence) if sql.cadence else datetime.max
        after = self._next_state(session, sql, before, limit)
        return (after, limit) if _is_behind(sql, before, after, limit) else None

    def _refresh(self, session: Session, result: UnitResult) -> None:
        engine, sql, table = session.engine, self._session_sql(session), self.unit.relation
        pending = self._pending(session, sql)
        if pending is None:
            return
        after, limit = pending
        if sql.is_dynamic:
            dynamic_tables.refresh(engine, table)
        else:
            touched.create_work_table(session)
        if sql.cadence:
            snapshots.create_work_table(session)
        with engine.transaction(table):
            engine.expect_bulk()
            before = self._state(session)
            if before is None or before.fingerprint != sql.fingerprint:
                raise DvflowError(f"Another run redefined {table} during this one", "Run again.")
            if not _is_behind(sql, before, after, limit):
                return  # another run has refreshed it while this one waited
            if before.input_versions is None:  # another vault may have deployed the same table while it was empty
                refuse_foreign_mart(session, self.unit)
            result.sql = sql.insert()
            last_number, last_timestamp = session.ledger.loads.last_refresh(self.unit)
            load_timestamp = next_load_timestamp(engine, table, last_timestamp, engine.now())
            if sql.cadence:
                after, rows_written = snapshots.rewrite(session, sql, before, after, limit)
            else:
                after, rows_written = by_key.rewrite(session, sql, before, after, load_timestamp)
            session.ledger.refreshes.write(self.unit.id, after)
            times = session.ledger.stopwatch.lap()
            session.ledger.loads.record_refresh(
                self.unit, last_number + 1, new_load_id(), load_timestamp, rows_written, times
            )
        _log.info("%s committed %d rows", self.unit.id, rows_written)
        result.count(0, rows_written, rows_written)
        for satellite in lagging_satellites(session, self.unit.mart):
            result.warn_once(
                f"{table} may lack relationships until {satellite.table} has caught up with its link."
                f" If you select units, include that one: +{self.unit.id} does."
            )
        if horizon.first_waiting(after) < horizon.first_waiting(before):
            result.warn_once(
                f"{table} has no snapshots yet for a row that is dated far ahead of the clock."
                " Correct the row's date, or if it is meant, raise the mart's 'ahead'."
            )


def _is_behind(sql: MartSql, before: MartState, after: MartState, limit: datetime) -> bool:
    if before.fingerprint != sql.fingerprint or before.input_versions != after.input_versions:
        return True
    return sql.cadence is not None and horizon.is_outdated(before, sql.cadence, limit)
