"""What the report says, read from the ledger."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dvflow.engines.quoting import without_values
from dvflow.landing.drift import source_drift
from dvflow.ledger.outcomes import Failure, Load
from dvflow.model import names
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations import probes
from dvflow.operations.status import SourceStatus, has_load_history, last_failures, source_status
from dvflow.report.contents import Contents, read_contents
from dvflow.report.tables import Table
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
    """What one source has delivered.

    Attributes:
        table_id: Its id among the model's tables.
        rejects: The number of open rejects for each path and error code.
        drift: Every change of its columns.
        new_columns: The columns of the latest delivery that the manifest lacks.
        latest_drift: The columns that the latest delivery removed or retyped.
    """

    table_id: str
    status: SourceStatus
    marks: list[Mark] = field(default_factory=list)
    rejects: list[str] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)
    new_columns: tuple[str, ...] = ()
    latest_drift: list[str] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        """Whether it has never had a delivery, and none is waiting."""
        return not (self.marks or self.status.not_landed)

    @property
    def timed(self) -> list[Mark]:
        """The marks that the timeline has room for: the latest of those with an applied time, in order."""
        dated = sorted((mark for mark in self.marks if mark.applied), key=lambda mark: mark.applied or datetime.min)
        return dated[-_DELIVERIES_SHOWN:]


@dataclass(frozen=True)
class Facts:
    at: datetime
    sources: list[SourceFacts]
    loads: dict[str, Load]  # by unit id, the slowest first
    coverage: list[str]
    failures: list[Failure]
    contents: Contents

    @property
    def warnings(self) -> dict[str, list[SourceFacts]]:
        """Each warning once, with the sources that have it."""
        sources = defaultdict(list)
        for source in self.sources:
            for warning in source.status.warnings:
                sources[warning].append(source)
        return dict(sources)


def gather(session: Session, vault: Vault, tables: Sequence[Table]) -> Facts:
    sources = [_source_facts(session, model) for model in vault.source_models.values()]
    coverage = [str(probes.coverage(session, entry, count=True)) for entry in vault.dedups]
    loads = []
    if has_load_history(session):
        loads = sorted(session.ledger.outcomes.last_loads(), key=lambda load: -(load.seconds or 0))
    return Facts(
        at=datetime.now(UTC).replace(tzinfo=None),
        sources=sources,
        loads={load.unit_id: load for load in loads},
        coverage=coverage,
        failures=last_failures(session),
        contents=read_contents(session, tables),
    )


def _source_facts(session: Session, model: SourceModel) -> SourceFacts:
    facts = SourceFacts(str(names.landing(model)), source_status(session, model, error_text=without_values))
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
    rejects = session.engine.rows(
        f"SELECT dv_path, error_code, COUNT(*) FROM {session.dialect.relation(names.open_rejects(model))}"
        " GROUP BY dv_path, error_code ORDER BY 1, 2"
    )
    facts.rejects = [f"{count:,} in {path} ({code})" for path, code, count in rejects]
    drift = source_drift(session, model)
    latest_id = max((one.delivery_id for one in facts.status.deliveries if one.is_original), default=None)
    for change in drift.changes:
        facts.drift.append(str(change))
        if change.delivery_id == latest_id and change.change != "added":
            facts.latest_drift.append(str(change))
    facts.new_columns = tuple(name for name, delivery_ids in drift.unmapped.items() if latest_id in delivery_ids)
    return facts
