"""The questions that sensors and asset checks ask of a source's health. Each is wrapped once for each orchestrator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dvflow.dedup.dedup_sql import dedup_sql_for
from dvflow.deploy.foundation import has_ledger, latest_deployment
from dvflow.landing.alerts import send_alerts_if_deployed
from dvflow.landing.drift import source_drift
from dvflow.landing.notices import IDS_SHOWN, notices
from dvflow.landing.readers import reader_for
from dvflow.landing.readers.base import SchemaDrift
from dvflow.landing.readers.tables import TableReader
from dvflow.landing.rejects import count_open
from dvflow.loading.landing_history import unfinished_deliveries
from dvflow.model.dedup import INGESTED_AT, Dedup
from dvflow.model.vault import SourceModel
from dvflow.session import Session


@dataclass(frozen=True)
class Coverage:
    """How far a dedup view has got. `behind` is how far `as_of` falls short of the time that was asked for."""

    name: str
    is_covered: bool
    as_of: datetime | None
    behind: timedelta | None
    rows_behind: int | None = None

    def __str__(self) -> str:
        if self.as_of is None or self.behind is None:
            return f"Dedup {self.name} has never been refreshed, and shows no rows"
        behind = self.behind - timedelta(microseconds=self.behind.microseconds)
        text = f"Dedup {self.name} is covered to {self.as_of:%Y-%m-%d %H:%M:%S} UTC: {behind} behind"
        return text if self.rows_behind is None else f"{text}, with {self.rows_behind:,} newer rows"


@dataclass(frozen=True)
class ErrorMart:
    open_rejects: int
    record_ids: tuple[str, ...] = ()


def is_deployed(session: Session, model: SourceModel) -> bool:
    """Whether any manifest has deployed the source."""
    return latest_deployment(session, model) is not None


def schema_drift(session: Session, model: SourceModel) -> SchemaDrift:
    """The drift of a table as it is now, or of the files that have yet to land and the latest that has."""
    reader = reader_for(session, model)
    if model.source.table or not is_deployed(session, model):
        return reader.drift(None)
    ahead = reader.drift(session.ledger.arrivals(model.source.name))
    return replace(ahead, new_columns=tuple(dict.fromkeys((*_landed_new_columns(session, model), *ahead.new_columns))))


def landed_drift(session: Session, model: SourceModel) -> SchemaDrift:
    """The drift of a deployed source as the ledger has it, without opening a file."""
    held = session.ledger.arrivals(model.source.name).held
    breaking = next((arrival.reason for arrival in held if arrival.path == str(model.source.table)), None)
    return SchemaDrift(_landed_new_columns(session, model), breaking, tuple(arrival.path for arrival in held))


def has_other_work(session: Session, model: SourceModel) -> bool:
    """Whether a source whose table cannot be read still has something to deploy, or landed deliveries to load."""
    return not is_deployed(session, model) or bool(unfinished_deliveries(session, model))


def note_breaking_change(session: Session, model: SourceModel, reason: str) -> None:
    """Records a table's hold and alerts on it, for a sensor that keeps the landing unit from running."""
    if is_deployed(session, model):
        TableReader(session, model).hold(reason)
        send_alerts_if_deployed(session, model)


def coverage(session: Session, entry: Dedup, up_to: datetime | None = None, *, count: bool = False) -> Coverage:
    """Whether a refresh has seen every row that was committed by `up_to`. Without it, whether any has succeeded."""
    state = session.ledger.dedups.read(entry.name) if has_ledger(session) else None
    if state is None or state.as_of is None:
        return Coverage(entry.name, is_covered=False, as_of=None, behind=None)
    behind = max((up_to or session.engine.now()) - state.as_of, timedelta())
    rows_behind = None
    if count:
        sql = dedup_sql_for(session, entry, state.seam)
        frontier = sql.like(INGESTED_AT, session.dialect.literal(state.frontier or state.as_of))
        rows_behind = session.engine.count_rows(entry.table, f"{sql.ref(INGESTED_AT)} > {frontier}")
    return Coverage(entry.name, up_to is None or not behind, state.as_of, behind, rows_behind)


def error_mart(session: Session, model: SourceModel) -> ErrorMart:
    count = count_open(session, model) if is_deployed(session, model) else 0
    if not count:
        return ErrorMart(0)
    record_ids = [record_id for notice in notices(session, model, "rejects") for record_id in notice.record_ids]
    return ErrorMart(count, tuple(record_ids[:IDS_SHOWN]))


def _landed_new_columns(session: Session, model: SourceModel) -> tuple[str, ...]:
    """The columns of the latest delivery that the manifest lacks."""
    deliveries = session.ledger.deliveries.of(model.source.name)
    latest_id = max((delivery.delivery_id for delivery in deliveries if delivery.is_original), default=None)
    unmapped = source_drift(session, model).unmapped
    return tuple(name for name, delivery_ids in unmapped.items() if latest_id in delivery_ids)
