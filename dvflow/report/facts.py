"""What the report says, read from the ledger."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime

from dvflow.engines.base import Row
from dvflow.model import names
from dvflow.model.vault import SourceModel, Vault
from dvflow.runtime import deploy, probes
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.drift import source_drift
from dvflow.runtime.session import Session
from dvflow.runtime.status import SourceStatus, source_status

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
class Load:
    unit_id: str
    finished_at: datetime
    seconds: float
    rows_read: int
    rows_inserted: int


@dataclass(frozen=True)
class Facts:
    at: datetime
    sources: list[SourceFacts]
    loads: list[Load]
    coverage: list[str]


def gather(session: Session, vault: Vault) -> Facts:
    sources = [_source(session, model) for model in vault.source_models.values()]
    coverage = [str(probes.coverage(session, entry, count=True)) for entry in vault.dedups]
    loads = _last_loads(session) if any(one.status.deliveries for one in sources) else []
    return Facts(datetime.now(UTC).replace(tzinfo=None), sources, loads, coverage)


def _source(session: Session, model: SourceModel) -> SourceFacts:
    facts = SourceFacts(source_status(session, model))
    if not (session.address.exists and deploy.latest(session, model)):
        return facts
    newest = datetime.min
    for one in facts.status.deliveries:
        if one.kind in ("file", "table"):
            is_late = one.applied_from is not None and one.applied_from < newest
            facts.marks.append(Mark(one.path or "", one.applied_from, one.rows_read, "late" if is_late else "landed"))
            newest = max(newest, one.applied_to or newest)
    facts.marks += [
        Mark(one.path, one.applied_timestamp, 0, "held") for one in Arrivals(session, model.source.name).held
    ]
    facts.rejects = session.engine.rows(
        f"SELECT dv_path, error_code, COUNT(*) FROM {session.dialect.relation(names.open_rejects(model))}"
        " GROUP BY dv_path, error_code ORDER BY 1, 2"
    )
    facts.drift = [str(change) for change in source_drift(session, model).changes]
    return facts


def _last_loads(session: Session) -> list[Load]:
    rows = session.ledger.rows(
        "SELECT unit_id, load_timestamp, finished_at, rows_read, rows_inserted FROM (SELECT l.*,"
        " ROW_NUMBER() OVER (PARTITION BY unit_id ORDER BY load_number DESC) AS dv_rank FROM {loads} l) r WHERE dv_rank = 1"
    )
    loads = [Load(unit, end, max((end - start).total_seconds(), 0), read, new) for unit, start, end, read, new in rows]
    return sorted(loads, key=lambda load: -load.seconds)
