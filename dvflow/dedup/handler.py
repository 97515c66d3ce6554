"""The handler of a dedup entry."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from dvflow.dedup import deployment, refresh
from dvflow.dedup.dedup_sql import DedupSql, internal_relations, key_and_ranking
from dvflow.errors import DvflowError, TransientError
from dvflow.handler import DataVersion, Grant, Handler, SqlContext
from dvflow.model import names
from dvflow.model.edit import Edit
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.plan.lineage import updated_by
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

    def why_not_scripted(self, context: SqlContext) -> str:
        return f"Its tables and views list the columns of {self.unit.entry.table}, which only a connection can tell."

    def edits(self, session: Session) -> list[Edit]:
        try:
            is_changed = deployment.is_edited(session, self.unit.entry)
        except TransientError:
            raise
        except DvflowError as error:
            return [Edit(self.unit.target, f"{error.cause}.", "refused", error.remedy)]
        return [self._redefinition] if is_changed else []

    def edits_since(self, before: DedupUnit) -> list[Edit]:
        old, new = before.entry, self.unit.entry
        if (old.version == "v1") != (new.version == "v1"):
            return [self._redefinition.refused(f"Change it with `dvflow cutover --name {new.name}`.")]
        if new.version == "v1" and key_and_ranking(old) != key_and_ranking(new):
            return [self._redefinition.refused(f"The rows of {new.table} were flagged by the old key and ranking.")]
        return [] if old == new else [self._redefinition]

    @property
    def _redefinition(self) -> Edit:
        outcome = "The next run derives it again from the raw table."
        return Edit(self.unit.target, f"The dedup entry {self.unit.entry.name} has changed.", "safe", outcome)

    @classmethod
    def data_versions(cls, session: Session, handlers: Sequence[Self]) -> Iterator[DataVersion]:
        for unit in (handler.unit for handler in handlers):
            state = session.ledger.dedups.read(unit.entry.name)
            if state is None or not state.raw_rows:
                continue
            # A dynamic table counts a refresh that found nothing too.
            refreshes = 0 if state.refresh_mode else state.refreshes
            version = fingerprint(state.fingerprint, state.raw_rows, refreshes)[:16]
            for relation in updated_by([unit]):
                yield DataVersion(unit.id, relation, version)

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
