"""The handler of a dedup entry."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator

from dvflow.dedup import deployment, refresh
from dvflow.dedup.dedup_sql import DedupSql, internal_relations
from dvflow.handler import Grant, Handler, SqlContext
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.units import DedupUnit
from dvflow.session import Session, UnitResult

_log = logging.getLogger("dvflow.ledger")


class DedupHandler(Handler[DedupUnit]):
    _sql: DedupSql  # it depends on the raw table's columns, which `deploy` looks up

    def is_deployed(self, session: Session) -> bool:
        return False  # `deploy` finds out

    def deploy(self, session: Session) -> None:
        self._sql = deployment.ensure_deployed(session, self.unit.entry)

    def run(self, session: Session, result: UnitResult) -> None:
        session.retrying(lambda: refresh.bring_up_to_date(session, self._sql, result))
        if result.status == "loaded":
            _log.info("%s committed a refresh of %d new rows", self.unit.id, result.rows_read)

    def data_version(self, session: Session) -> str:
        state = session.ledger.dedups.read(self.unit.entry.name)
        return str(state.finished_at if state else None)

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        entry = self.unit.entry
        yield Grant("SELECT, UPDATE" if entry.version == "v1" else "SELECT", "TABLE", entry.table)
        if context.dialect.capabilities.lock_tables:
            lock = names.dedup_lock(context.settings, entry)
            yield Grant("SELECT, UPDATE", "TABLE", names.lock_table(context.settings, lock))

    def owned_by_loader(self, context: SqlContext) -> Iterator[tuple[str, Relation]]:
        entry = self.unit.entry
        if entry.has_view:
            yield "VIEW", entry.view
        yield "VIEW", entry.coverage
        losers = [entry.part("dup", side) for side in entry.sides]
        for relation in internal_relations(context.dialect, entry):
            if not context.dialect.capabilities.dynamic_tables:
                yield "TABLE", relation
            elif relation in losers:
                yield "VIEW", relation
            elif relation.name.endswith("_hist"):
                yield "TABLE", relation
            else:
                yield "DYNAMIC TABLE", relation

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterable[Grant]:
        entry = self.unit.entry
        return [
            Grant("SELECT", "VIEW" if entry.has_view else "TABLE", entry.view),
            Grant("SELECT", "VIEW", entry.coverage),
            *(Grant("SELECT", "TABLE", table) for table in entry.reader_tables),
        ]
