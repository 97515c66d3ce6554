"""What is loaded, pending and held, and what has failed. It only reads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from dvflow.deploy.foundation import has_ledger, latest_deployment, needs_migration
from dvflow.errors import DvflowError
from dvflow.landing.notices import notices
from dvflow.landing.readers import reader_for
from dvflow.landing.rejects import count_open
from dvflow.ledger.arrivals import Arrivals
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.outcomes import Failure
from dvflow.marts.sql_handler import SqlMartHandler
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.plan.units import SqlMartUnit
from dvflow.runner.deployment import source_deployer
from dvflow.session import Held, Session


@dataclass
class SourceStatus:
    """One source, as `dvflow status` shows it.

    Attributes:
        loaded: How many deliveries every loader has consumed.
        newest: The newest applied timestamp that has landed.
        not_landed: The new files, or the table if it has new rows.
        pending: By loader, how many landed deliveries it has yet to consume.
    """

    source: str
    deliveries: list[Delivery] = field(default_factory=list)
    loaded: int = 0
    newest: datetime | None = None
    not_landed: list[str] = field(default_factory=list)
    pending: dict[str, int] = field(default_factory=dict)
    held: list[Held] = field(default_factory=list)
    open_rejects: int = 0
    warnings: list[str] = field(default_factory=list)


def source_status(session: Session, model: SourceModel, error_text: Callable[[DvflowError], str] = str) -> SourceStatus:
    """`error_text` words the warning about a source that cannot be read."""
    source, reader = model.source.name, reader_for(session, model)
    if latest_deployment(session, model):
        arrivals = session.ledger.arrivals(source)
        status = _status_in_ledger(session, model, arrivals)
    else:
        arrivals, status = None, SourceStatus(source, warnings=["Not deployed yet"])
    try:
        status.not_landed = reader.not_landed(arrivals)
        if arrivals is not None:
            status.warnings += [notice.text for notice in notices(session, model, "stale_stream")]
    except DvflowError as error:
        status.warnings.append(error_text(error))
    return status


def _status_in_ledger(session: Session, model: SourceModel, arrivals: Arrivals) -> SourceStatus:
    source = model.source.name
    deliveries = session.ledger.deliveries.of(source)
    pending = session.ledger.loads.unconsumed(source, [unit.id for unit in consumers(model)])
    unfinished = set().union(*pending.values())
    originals = [delivery for delivery in not_retracted(deliveries) if delivery.is_original]
    status = SourceStatus(
        source,
        deliveries,
        loaded=sum(delivery.delivery_id not in unfinished for delivery in originals),
        newest=max((delivery.applied_to for delivery in originals if delivery.applied_to), default=None),
        pending={unit_id: len(delivery_ids) for unit_id, delivery_ids in pending.items()},
        held=[Held(source, arrival.path, arrival.reason or "") for arrival in arrivals.held],
        open_rejects=count_open(session, model),
    )
    deployer = source_deployer(session, model)
    if not deployer.current():
        what_differs = "This version of dvflow" if deployer.readable() else "The manifest"
        status.warnings.append(f"{what_differs} differs from what is deployed; the next run or deploy applies it")
    return status


def has_load_history(session: Session) -> bool:
    return has_ledger(session) and not needs_migration(session)


def last_failures(session: Session, source: str | None = None) -> list[Failure]:
    """The last failure of each of the manifest's units, or of one source's. Units that still fail come first."""
    if not has_load_history(session):
        return []
    unit_ids = {unit.id for unit in session.whole_plan.values() if source in (None, unit.source)}
    failures = [failure for failure in session.ledger.outcomes.last_failures() if failure.unit_id in unit_ids]
    return sorted(failures, key=lambda failure: failure.failing_since is None)


@dataclass
class SqlMartStatus:
    """One SQL mart. It `is_pending` if its SQL or a table's inputs have changed since its unit last succeeded."""

    mart: str
    materialize: str
    filled_at: datetime | None = None
    is_pending: bool = True


def sql_mart_statuses(session: Session) -> list[SqlMartStatus]:
    statuses = []
    for unit in session.whole_plan.values():
        if isinstance(unit, SqlMartUnit):
            status = SqlMartStatus(unit.id, "view" if unit.is_view else "table")
            if has_ledger(session):
                status.filled_at = None if unit.is_view else session.ledger.loads.last_change(unit.relation)
                status.is_pending = SqlMartHandler(unit).is_pending(session)
            statuses.append(status)
    return statuses
