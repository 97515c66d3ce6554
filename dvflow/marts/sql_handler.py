"""Keeps an SQL mart's view as its file says, and fills its table again when an input has changed."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Self

from dvflow.deploy.foundation import has_ledger
from dvflow.deploy.ownership import foreign_object
from dvflow.errors import BadValueError, DvflowError, TransientError
from dvflow.handler import DataVersion, Grant, Handler, SqlContext
from dvflow.ledger import sql_marts
from dvflow.ledger.refreshes import record_first_statement
from dvflow.ledger.sql_marts import SqlMartState
from dvflow.loading.clock import next_load_timestamp
from dvflow.loading.query_inputs import inputs_digest, view_digests
from dvflow.marts import sql_objects
from dvflow.marts.sql_objects import MartObject
from dvflow.model.edit import Edit
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.plan.personal_data import personal_tables
from dvflow.plan.units import SqlMartUnit, Unit
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen import ddl
from dvflow.sqlgen.ddl import View

_log = logging.getLogger("dvflow.ledger")


class SqlMartHandler(Handler[SqlMartUnit]):
    """A table's columns are whatever its query yields, so it has no `tables` to describe without a connection."""

    _deployed: SqlMartState | None = None  # as this run has found or made it, without `inputs`
    _rows_deployed: int | None = None  # None unless this run's deploy has changed what readers see

    def run(self, session: Session, result: UnitResult) -> None:
        if self._rows_deployed is not None:
            result.count(0, self._rows_deployed, self._rows_deployed)
        if not self.unit.is_view:
            session.retrying(lambda: self._refresh(session, result))

    def is_deployed(self, session: Session) -> bool:
        state = self.recorded(session) if has_ledger(session) else None
        if state is None or not self._is_current(session, state):
            return False
        self._deployed = replace(state, inputs=None)
        return True

    def deploy(self, session: Session) -> None:
        session.require_ddl(f"The mart {self.unit.relation}")
        session.ledger.stopwatch.restart()  # `dvflow deploy` may fill the table too, outside any run
        engine, relation = session.engine, self.unit.relation
        # Where DDL commits by itself, no transaction can keep a refresh away.
        needs_holding = not (session.dialect.capabilities.transactional_ddl or engine.held)
        with engine.holding(relation) if needs_holding else nullcontext(), engine.changing_objects(relation):
            if self.is_deployed(session):  # another run has deployed it meanwhile
                return
            self.refuse_foreign(session)
            with self._explained(session):
                state, rows = self._change(session)
            with engine.transaction(relation):
                self._record(session, state, rows or 0)
        self._deployed, self._rows_deployed = replace(state, inputs=None), rows
        _log.info("Deployed the mart %s", relation)

    def recorded(self, session: Session) -> SqlMartState | None:
        state = sql_marts.read_state(session.ledger.refreshes, self.unit.id)
        return state if state and state.target.casefold() == self.unit.target.casefold() else None

    def refuse_foreign(self, session: Session) -> None:
        """Raises if something has the mart's name, and the ledger has no record of making it."""
        relation = self.unit.relation
        if session.engine.columns(relation):
            is_known = has_ledger(session) and (self.recorded(session) or session.ledger.loads.last_change(relation))
            if not is_known:
                raise foreign_object(session, relation)

    def edits(self, session: Session) -> list[Edit]:
        try:
            self.refuse_foreign(session)
        except TransientError:
            raise
        except DvflowError as error:
            return [self._redefinition.refused(str(error))]
        state = self.recorded(session)
        if state is None:
            return [self._redefinition]
        edits = [] if state.sql == self.unit.mart.fingerprint else [self._redefinition]
        if self._is_personal(session) and not state.is_personal:
            outcome = "The next run closes it to every role. Run what `dvflow grants` prints then."
            edits.append(Edit(self.unit.target, f"{self.unit.id} now reads personal data.", "safe", outcome))
        if edits or self._is_current(session, state):
            return edits
        return [replace(self._redefinition, change=f"What {self.unit.id} reads has changed since it was deployed.")]

    def edits_since(self, before: Unit) -> list[Edit]:
        is_same = isinstance(before, SqlMartUnit) and before.mart.fingerprint == self.unit.mart.fingerprint
        return [] if is_same and before.relation == self.unit.relation else [self._redefinition]

    def after_rebuild(self, session: Session) -> None:
        sql_marts.outdate(session.ledger.refreshes, self.unit.id)

    def unseen_inputs(self, session: Session) -> str | None:
        """Sensors ask this often, so it leaves the catalog alone."""
        state, mart = self.recorded(session), self.unit.mart
        inputs = None if mart.is_view else inputs_digest(session, mart.query)
        is_seen = state and (state.sql, state.inputs) == (mart.fingerprint, inputs)
        return None if is_seen else fingerprint(mart.fingerprint, inputs)

    @classmethod
    def data_versions(cls, session: Session, handlers: Sequence[Self]) -> Iterator[DataVersion]:
        if tables := [handler for handler in handlers if not handler.unit.is_view]:
            yield from super().data_versions(session, tables)
        for handler in handlers:
            unit = handler.unit
            if unit.is_view and handler.recorded(session):
                yield DataVersion(unit.id, unit.relation, view_digests(session, [unit.relation])[0][:16])

    def is_pending(self, session: Session) -> bool:
        """Whether a run would replace it, or try to."""
        try:
            return not self.is_deployed(session) or self.unseen_inputs(session) is not None
        except TransientError:
            raise
        except DvflowError:  # such as an outside table that is gone, which that run reports
            return True

    def views(self, context: SqlContext) -> Iterable[View]:
        return [sql_objects.mart_view(context.dialect, self.unit.mart)] if self.unit.is_view else []

    def locks(self) -> Iterable[Relation]:
        return [self.unit.relation]

    def create_statements(self, context: SqlContext) -> Iterator[str]:
        dialect, mart = context.dialect, self.unit.mart
        yield dialect.create_schema(mart.relation.schema)
        # These fail if the name is taken, since the last statement makes it dvflow's.
        for view in self.views(context):
            yield f"CREATE VIEW {dialect.relation(view.relation)} AS\n{view.query}"
        if not mart.is_view:
            yield sql_objects.create_empty(dialect, mart)
        yield from ddl.create_lock_tables(dialect, context.settings, self.locks())
        yield record_first_statement(dialect, context.settings, self.unit.id, SqlMartState(self.unit.target).stored)

    def script(self, context: SqlContext) -> list[str]:
        return [] if self.unit.is_view else sql_objects.refill(context.dialect, self.unit.mart)

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        for table in self.unit.outside_inputs:
            yield Grant("SELECT", "TABLE", table)
        yield Grant("SELECT" if self.unit.is_view else "SELECT, INSERT, DELETE", self._type, self.unit.relation)
        if not self.unit.is_view:  # only a deploy locks a view
            yield from self.lock_grants(context)

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
        yield Grant("SELECT", self._type, self.unit.relation)

    @property
    def _type(self) -> str:
        return "VIEW" if self.unit.is_view else "TABLE"

    @property
    def _redefinition(self) -> Edit:
        outcome = f"The next run replaces it with a {self._type.lower()} of {self.unit.mart.file}."
        return Edit(self.unit.target, f"The definition of {self.unit.id} has changed.", "safe", outcome)

    def _wanted(self, session: Session) -> SqlMartState:
        """The state that a deploy would record, if it left the columns of the table as they are."""
        mart, vault = self.unit.mart, session.vault
        columns = []
        for relation in mart.named if mart.is_view else (*mart.named, mart.relation):
            columns.append([[column.name, column.native] for column in session.engine.columns(relation)])
        # A cutover puts a view in the place of a table, and on PostgreSQL a view would go on reading the table.
        dedups = [entry.version for entry in vault.dedups if entry.view in mart.named]
        is_personal = self._is_personal(session)
        return SqlMartState(self.unit.target, mart.fingerprint, fingerprint(columns, dedups), is_personal)

    def _is_personal(self, session: Session) -> bool:
        vault = session.vault
        return any(source.has_pii for source in vault.sources) and self.unit.relation in personal_tables(vault)

    def _is_current(self, session: Session, state: SqlMartState) -> bool:
        if replace(state, inputs=None) != self._wanted(session):
            return False
        if not self.unit.is_view:
            return True
        view, engine = sql_objects.mart_view(session.dialect, self.unit.mart), session.engine
        return bool(engine.columns(view.relation)) and engine.has_view(view.relation, view.create(session.dialect))

    def _change(self, session: Session) -> tuple[SqlMartState, int | None]:
        """Returns the new state, and the rows that it wrote. Those are None if it leaves the filling to a refresh."""
        engine, mart, target = session.engine, self.unit.mart, MartObject(session, self.unit.mart)
        for table in mart.query.outside:
            if not engine.columns(table):
                raise DvflowError(f"{table} does not exist, or this role may not see it")
        wanted_columns, columns = target.wanted_columns(), engine.columns(mart.relation)
        before = self.recorded(session) or SqlMartState(self.unit.target)
        is_personal, was_view = self._is_personal(session), bool(columns) and engine.is_view(mart.relation)
        keeps_table = not (mart.is_view or was_view) and (columns, before.is_personal) == (wanted_columns, is_personal)
        if keeps_table:
            return self._wanted(session), None
        if mart.is_view and columns and before.sql != mart.fingerprint:
            target.try_out(wanted_columns)
        fills_table = bool(columns) and not mart.is_view
        if fills_table:
            session.refuse_masked_role()
            engine.expect_bulk()
        if not session.dialect.capabilities.transactional_ddl:  # if this run is killed, the next starts over
            with engine.transaction(mart.relation):
                sql_marts.write_state(session.ledger.refreshes, self.unit.id, replace(before, sql="", inputs=None))
        inputs = inputs_digest(session, mart.query) if fills_table else None
        if not columns:
            target.create()
        else:
            if is_personal and not before.is_personal:
                self._withdraw_grants(session, "VIEW" if was_view else "TABLE")
            target.replace(was_view=was_view)
        state = replace(self._wanted(session), inputs=inputs)
        if fills_table:
            engine.analyze(session.dialect.relation(mart.relation))
            return state, engine.count_rows(mart.relation)
        return state, 0 if mart.is_view else None

    def _withdraw_grants(self, session: Session, kind: str) -> None:
        """Nothing here says which of its readers may see personal data."""
        relation = self.unit.relation
        if readers := session.engine.readers(relation, kind):
            for role in readers:
                session.engine.execute(session.dialect.revoke_reading(relation, role, kind))
            _log.warning(
                "%s now reads personal data, so it is closed to %s. Run what `dvflow grants` prints.",
                relation,
                ", ".join(readers),
            )

    def _refresh(self, session: Session, result: UnitResult) -> None:
        engine, mart = session.engine, self.unit.mart
        # The inputs are looked at first, so one that changes meanwhile makes the next run fill the table again.
        with self._explained(session):
            inputs = inputs_digest(session, mart.query)
        before = self.recorded(session)
        if before and before.inputs == inputs:
            return
        with engine.transaction(mart.relation):
            state = self.recorded(session)
            if state is None or replace(state, inputs=None) != self._deployed:
                raise DvflowError(f"Another run redefined {mart.relation} during this one", "Run again.")
            with self._explained(session):
                if state != before and state.inputs == (inputs := inputs_digest(session, mart.query)):
                    return  # another run has filled it while this one waited
                engine.expect_bulk()
                self._refuse_other_columns(session)
                emptying, result.sql = sql_objects.refill(session.dialect, mart)
                engine.execute(emptying)
                rows = engine.execute(result.sql)
            self._record(session, replace(state, inputs=inputs), rows)
        _log.info("%s committed %d rows", self.unit.id, rows)
        result.count(0, rows, rows)
        engine.analyze(session.dialect.relation(mart.relation))

    def _refuse_other_columns(self, session: Session) -> None:
        """The insert goes by position, and a PIVOT without a list of values takes its columns from the rows."""
        queries = (
            sql_objects.all_rows(session.dialect, self.unit.mart),
            f"SELECT * FROM {session.dialect.relation(self.unit.relation)}",
        )
        yielded, stored = (session.engine.run(f"{query} LIMIT 0").names for query in queries)
        if yielded != stored:
            raise DvflowError("It yields other columns than when it was deployed. They may not depend on the rows")

    def _record(self, session: Session, state: SqlMartState, rows: int) -> None:
        """A table that has been filled gets a load, by which its readers know that it has changed."""
        engine, loads = session.engine, session.ledger.loads
        sql_marts.write_state(session.ledger.refreshes, self.unit.id, state)
        if state.inputs:
            last_number, last_timestamp = loads.last_refresh(self.unit)
            moment = next_load_timestamp(engine, self.unit.relation, last_timestamp, engine.now())
            loads.record_refresh(
                self.unit, last_number + 1, new_load_id(), moment, rows, session.ledger.stopwatch.lap()
            )

    @contextmanager
    def _explained(self, session: Session) -> Iterator[None]:
        """Says of an error in the block which mart and file it is about."""
        try:
            yield
        except TransientError:
            raise
        except DvflowError as error:
            cause = str(error).rstrip(".")
            if isinstance(error, BadValueError) and self._is_personal(session):
                cause = "Its query fails on a value, which may be personal. Run the query yourself to see it"
            raise DvflowError(
                f"The mart {self.unit.relation} ({self.unit.mart.file}) failed, and is left as it was. {cause}",
                "The next run tries again.",
            ) from None
