"""What the report says, read from the ledger."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime

from dvflow.engines.base import Row
from dvflow.landing.drift import source_drift
from dvflow.ledger.loads import Load
from dvflow.model import names
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations import probes
from dvflow.operations.status import SourceStatus, source_status
from dvflow.session import Session

_DELIVERIES_SHOWN = 400


@dataclass(frozen=True)
class Mark:
    """A delivery. It is late if one applied after it had landed before it."""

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
        dated = sorted((mark for mark in self.marks if mark.applied), key=lambda mark: mark.applied or datetime.min)
        return dated[-_DELIVERIES_SHOWN:]


@dataclass(frozen=True)
class Facts:
    at: datetime
    sources: list[SourceFacts]
    loads: list[Load]
    coverage: list[str]


def gather(session: Session, vault: Vault) -> Facts:
    sources = [_source(session, model) for model in vault.source_models.values()]
    coverage = [str(probes.coverage(session, entry, count=True)) for entry in vault.dedups]
    loads = session.ledger.loads.latest_of_each_unit() if any(one.status.deliveries for one in sources) else []
    loads.sort(key=lambda load: -load.seconds)
    return Facts(datetime.now(UTC).replace(tzinfo=None), sources, loads, coverage)


def _source(session: Session, model: SourceModel) -> SourceFacts:
    facts = SourceFacts(source_status(session, model))
    if not probes.is_deployed(session, model):
        return facts
    newest = datetime.min
    for one in facts.status.deliveries:
        if one.is_original:
            is_late = one.applied_from is not None and one.applied_from < newest
            facts.marks.append(Mark(one.path or "", one.applied_from, one.rows_read, "late" if is_late else "landed"))
            newest = max(newest, one.applied_to or newest)
    facts.marks += [
        Mark(one.path, one.applied_timestamp, 0, "held") for one in session.ledger.arrivals(model.source.name).held
    ]
    facts.rejects = session.engine.rows(
        f"SELECT dv_path, error_code, COUNT(*) FROM {session.dialect.relation(names.open_rejects(model))}"
        " GROUP BY dv_path, error_code ORDER BY 1, 2"
    )
    facts.drift = [str(change) for change in source_drift(session, model).changes]
    return facts
