"""Reconciles the vault with what was delivered. It only reads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from dvflow.errors import DvflowError
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers, loaders
from dvflow.plan.units import PersistentStagingUnit
from dvflow.render.checks import family_checks, landing_checks, loader_checks
from dvflow.runtime import deploy, rules
from dvflow.runtime.session import Session


@dataclass(frozen=True)
class Finding:
    check: str
    table: str
    count: int
    meaning: str

    def __str__(self) -> str:
        return f"{self.table}: {self.count:,} {self.meaning} ({self.check})"


def check(session: Session, models: list[SourceModel], table: str | None = None) -> list[Finding]:
    """Deliveries that are still pending are no finding. `table` limits the checks to one `schema.table`."""
    queries = {}
    for model in models:
        mapped = require_deployed(session, model).definition.mapped
        own = [
            query
            for unit in loaders(model)
            if table in (None, unit.target)
            for query in loader_checks(session.dialect, unit, mapped, deploy.stored_columns(session, unit))
        ]
        if model.source.rule and rules.is_outdated(session, model, rules.input_signature(session, model)):
            own = [query for query in own if query.check != "missing_rows"]  # it is pending
        families = (
            one for one in consumers(model) if isinstance(one, PersistentStagingUnit) and table in (None, one.target)
        )
        for family in families:
            # A pending settlement would look like a loss.
            if not session.ledger.unconsumed(model.source.name, [family.id]):
                own += family_checks(session.dialect, family)
        for query in (*landing_checks(session.dialect, model), *own):
            if table in (None, str(query.table)):
                queries[query.query] = query
    counted = ((query, session.retrying(partial(_count, session, sql))) for sql, query in queries.items())
    return [Finding(query.check, str(query.table), count, query.meaning) for query, count in counted if count]


def require_deployed(session: Session, model: SourceModel, *, exactly: bool = True) -> deploy.Deployment:
    """For the commands that only read. Without `exactly`, a deployment of an earlier manifest will do."""
    find = deploy.current if exactly else deploy.latest
    deployment = session.retrying(lambda: find(session, model)) if session.address.exists else None
    if deployment is None:
        raise DvflowError(
            f"Source '{model.source.name}' is not deployed in {session.address} as the manifest describes it,"
            " or one of its tables or views is gone",
            "Check --db, or run `dvflow deploy`.",
        )
    return deployment


def _count(session: Session, query: str) -> int:
    with session.engine.transaction():
        session.engine.expect_bulk()
        return int(session.engine.value(query))
