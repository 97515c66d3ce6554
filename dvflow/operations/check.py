"""Reconciles the vault with what was delivered. It only reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from dvflow.deploy.foundation import latest_deployment
from dvflow.engines.snowflake import masking
from dvflow.errors import DvflowError
from dvflow.handler import CheckQuery, SqlContext
from dvflow.ledger.deployments import Deployment
from dvflow.model.vault import SourceModel
from dvflow.plan.units import SourceUnit, Unit
from dvflow.progress import each
from dvflow.runner.deployment import source_deployer
from dvflow.runner.handlers import source_handlers
from dvflow.session import Session


@dataclass(frozen=True)
class Finding:
    """Something that reconciliation found amiss.

    Attributes:
        check: The name of the check, such as `orphans`.
        table: Where it was found, as `schema.table`.
        count: How many rows, keys or deliveries it concerns.
        meaning: What those are, in words.
    """

    check: str
    table: str
    count: int
    meaning: str

    def __str__(self) -> str:
        return f"{self.table}: {self.count:,} {self.meaning} ({self.check})"


def check(session: Session, models: list[SourceModel], table: str | None = None) -> list[Finding]:
    """Checks those sources' tables, or only the `schema.table` that is named. Pending work is no finding."""
    return _check(session, models, lambda unit: table in (None, unit.target))


def check_units(session: Session, units: Sequence[Unit]) -> list[Finding]:
    """Checks what those units have loaded."""
    models = {unit.source: unit.model for unit in units if isinstance(unit, SourceUnit)}
    unit_ids = {unit.id for unit in units}
    return _check(session, list(models.values()), lambda unit: unit.id in unit_ids)


def _check(session: Session, models: list[SourceModel], is_wanted: Callable[[Unit], bool]) -> list[Finding]:
    queries: dict[str, CheckQuery] = {}  # by their SQL, since sources that share a hub have the same checks on it
    for model in (model for model in models if not model.source.is_retired):
        mapped = require_deployed(session, model).definition.mapped
        if model.source.has_pii:
            session.retrying(partial(_refuse_masked_role, session))
        context = SqlContext(session.dialect, model.settings, mapped, session.engine.columns)
        for handler in source_handlers(model):
            if is_wanted(handler.unit) and not handler.unit.is_retired:
                queries |= {query.query: query for query in handler.checks_now(session, context)}
    findings = []
    for query in each("check", queries.values(), lambda query: f"{query.table} ({query.check})"):
        if count := session.retrying(partial(_count, session, query.query)):
            findings.append(Finding(query.check, str(query.table), count, query.meaning))
    return findings


def readable_deployment(session: Session, model: SourceModel) -> Deployment | None:
    """The source's deployment, if the warehouse has all its objects as the manifest describes them."""
    return source_deployer(session, model).readable() if session.address.exists else None


def require_deployed(session: Session, model: SourceModel, *, exactly: bool = True) -> Deployment:
    """For the commands that only read. Without `exactly`, a deployment of an earlier manifest will do."""
    deployment = session.retrying(partial(readable_deployment if exactly else latest_deployment, session, model))
    if deployment is None:
        raise DvflowError(
            f"Source '{model.source.name}' is not deployed in {session.address} as the manifest describes it,"
            " or one of its tables or views is gone",
            "Check --db, or run `dvflow deploy`.",
        )
    return deployment


def _refuse_masked_role(session: Session) -> None:
    """Masked values would hash differently from the loaded ones, and every such row would seem to be missing."""
    if masking.is_masked(session.engine):
        raise DvflowError(
            "Personal columns are masked for this role, so it cannot compare them with the vault",
            "Run as the role that `dvflow grants --inspector` named.",
        )


def _count(session: Session, query: str) -> int:
    with session.engine.transaction():
        session.engine.expect_bulk()
        return int(session.engine.value(query))
