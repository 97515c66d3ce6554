"""Evaluates a rule when its inputs have changed, and loads its output as one delivery that spans all time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from dvflow.business_vault import rule_sql
from dvflow.deploy.definition import source_fingerprint
from dvflow.deploy.foundation import latest_deployment
from dvflow.errors import DvflowError
from dvflow.handler import CheckQuery, Grant, SqlContext
from dvflow.ledger.migrations import format_1
from dvflow.loading.transaction import Claim
from dvflow.model import names
from dvflow.model.business import Rule
from dvflow.model.fingerprints import fingerprint
from dvflow.model.vault import SourceModel
from dvflow.raw_vault.handler import LoaderHandler, loader_sql
from dvflow.raw_vault.loader_sql import LoaderSql
from dvflow.session import Session
from dvflow.sqlgen.ddl import View

_ALL_TIME = (datetime(1, 1, 1), datetime(9999, 12, 31))
_COMPUTED_BY_DVFLOW = ("dv_collisioncode", "dv_tenant_id", "dv_hashkey", "dv_hashdiff")


class RuleHandler(LoaderHandler):
    def unseen_inputs(self, session: Session) -> str | None:
        inputs = _inputs_fingerprint(session, self.unit.model)
        return inputs if inputs != session.ledger.deliveries.last_digest(self.unit.source) else None

    def has_other_work(self, session: Session) -> bool:
        return self.unseen_inputs(session) is not None

    def window(self, session: Session) -> None:
        """A rule's output is one timeline, which a backfill cannot take in parts."""

    def before_claim(self, session: Session, load_id: str) -> None:
        """Enters the rule's output in the ledger, for the load to claim.

        The inputs' fingerprint is taken first, so an input that changes meanwhile makes the next run evaluate it again.
        """
        inputs = self.unseen_inputs(session)
        if inputs is None:
            return
        session.ledger.deliveries.add_event(self.unit.source, "evaluation", load_id, span=_ALL_TIME, digest=inputs)
        self._refuse_ignored_columns(session)
        session.engine.expect_bulk()
        (counts,) = session.engine.rows(rule_sql.faults_query(session.dialect, self.unit.model))
        for count, fault in zip(counts, rule_sql.FAULTS, strict=True):
            if count:
                raise DvflowError(
                    f"The rule {names.rule_view(self.unit.model)} yields {fault}, so nothing of it was loaded",
                    "Query that view to find them, and correct the rule.",
                )

    def refuse_unchecked_rows(self, session: Session, sql: LoaderSql[Any], claim: Claim) -> None:
        """`before_claim` has checked the whole output."""

    def views(self, context: SqlContext) -> Iterator[View]:
        model = self.unit.model
        yield View(names.rule_view(model), rule_sql.rule_query(context.dialect, model))
        yield View(names.staging(model), rule_sql.rule_staging(context, model))
        yield from loader_sql(context, self.unit).reader_views()

    def checks_now(self, session: Session, context: SqlContext) -> Iterable[CheckQuery]:
        # After an upgrade, and until the next run, the rule in the warehouse is still that of the earlier release.
        inputs = _inputs_fingerprint(session, self.unit.model, as_deployed=True)
        if inputs != session.ledger.deliveries.last_digest(self.unit.source):  # rows that it lacks are only pending
            return loader_sql(context, self.unit).table_checks()
        return self.checks(context)

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        for table in self.unit.outside_inputs:
            yield Grant("SELECT", "TABLE", table)
        yield from super().loader_grants(context)

    def _refuse_ignored_columns(self, session: Session) -> None:
        rule = _rule_of(self.unit.model)
        if rule.parts or rule.events:
            return
        table = rule.outside[0]
        for column in session.engine.columns(table):
            if column.name.casefold().startswith(_COMPUTED_BY_DVFLOW):
                raise DvflowError(
                    f"The landed rule {table} has the column {column.name}, which 'table' would ignore",
                    "Write a 'rule' that selects what is meant, and list the table under 'reads'.",
                )


def _inputs_fingerprint(session: Session, model: SourceModel, *, as_deployed: bool = False) -> str:
    """Changes with the rule, and with anything that it reads. Only the user's own tables are scanned to tell.

    With `as_deployed`, the rule is the one in the warehouse, and not the one in the manifest.
    """
    rule, engine = _rule_of(model), session.engine
    changes = session.ledger.loads.last_changes(rule.inputs)
    rules_read = [other for other in session.vault.rules if other.source.name in rule.rules]
    of_rules = [_inputs_fingerprint(session, other, as_deployed=as_deployed) for other in rules_read]
    of_tables = [engine.table_signature(table, engine.columns(table)) for table in rule.outside]
    deployment = latest_deployment(session, model) if as_deployed else None
    if deployment is None:
        return fingerprint(source_fingerprint(model), changes, of_rules, of_tables)
    if deployment.definition.dvflow_version is None:
        return format_1.rule_inputs_digest(deployment.fingerprint, changes, [*of_rules, *of_tables])
    return fingerprint(deployment.fingerprint, changes, of_rules, of_tables)


def _rule_of(model: SourceModel) -> Rule:
    assert model.source.rule is not None
    return model.source.rule
