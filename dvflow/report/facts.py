"""What the report says, read from the ledger."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime

from dvflow.engines.connection import Row
from dvflow.landing.drift import source_drift
from dvflow.ledger.outcomes import Failure, Load
from dvflow.model import names
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations import probes
from dvflow.operations.status import SourceStatus, has_load_history, last_failures, source_status
from dvflow.session import Session

_DELIVERIES_SHOWN = 400


@dataclass(frozen=True)
class Mark:
    """A delivery on a source's timeline.

    `state` is `landed`, `held`, or `late` if a delivery with a later applied time had already landed.
    """

    path: str
    applied: datetime | None
    rows: int
    state: str


@dataclass
class SourceFacts:
    status: SourceStatus
    marks: list[Mark] = field(default_factory=list)
    rejects: list[Row] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)

    @property
    def timed(self) -> list[Mark]:
        """The marks that the timeline has room for: the latest of those with an applied time, in order."""
        dated = sorted((mark for mark in self.marks if mark.applied), key=lambda mark: mark.applied or datetime.min)
        return dated[-_DELIVERIES_SHOWN:]


@dataclass(frozen=True)
class Facts:
    at: datetime
    sources: list[SourceFacts]
    loads: list[Load]
    coverage: list[str]
    failures: list[Failure]


def gather(session: Session, vault: Vault) -> Facts:
    sources = [_source_facts(session, model) for model in vault.source_models.values()]
    coverage = [str(probes.coverage(session, entry, count=True)) for entry in vault.dedups]
    loads = []
    if has_load_history(session):
        loads = sorted(session.ledger.outcomes.last_loads(), key=lambda load: -(load.seconds or 0))
    return Facts(datetime.now(UTC).replace(tzinfo=None), sources, loads, coverage, last_failures(session))


def _source_facts(session: Session, model: SourceModel) -> SourceFacts:
    facts = SourceFacts(source_status(session, model))
    if not probes.is_deployed(session, model):
        return facts
    newest = datetime.min
    for delivery in facts.status.deliveries:
        if delivery.is_original:
            is_late = delivery.applied_from is not None and delivery.applied_from < newest
            state = "late" if is_late else "landed"
            facts.marks.append(Mark(delivery.path or "", delivery.applied_from, delivery.rows_read, state))
            newest = max(newest, delivery.applied_to or newest)
    for arrival in session.ledger.arrivals(model.source.name).held:
        facts.marks.append(Mark(arrival.path, arrival.applied_timestamp, rows=0, state="held"))
    facts.rejects = session.engine.rows(
        f"SELECT dv_path, error_code, COUNT(*) FROM {session.dialect.relation(names.open_rejects(model))}"
        " GROUP BY dv_path, error_code ORDER BY 1, 2"
    )
    facts.drift = [str(change) for change in source_drift(session, model).changes]
    return facts
