"""The questions that sensors and asset checks ask of a source's health. Each is wrapped once for each orchestrator."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from dvflow.errors import HeldError
from dvflow.intake.header import match_header
from dvflow.model.dedup import INGESTED_AT, Dedup
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers
from dvflow.runtime import deploy
from dvflow.runtime.alerts import send_alerts_if_deployed
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.dedup import state
from dvflow.runtime.findings import notices
from dvflow.runtime.land_files import source_files, unsettled
from dvflow.runtime.land_tables import hold_table, new_columns, source_columns
from dvflow.runtime.rejects import count_open
from dvflow.runtime.session import Session


@dataclass(frozen=True)
class SchemaDrift:
    """`breaking` is why the source's table cannot load. A file that cannot is held on its own, and is in `held`."""

    new_columns: tuple[str, ...] = ()
    breaking: str | None = None
    held: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """`behind` is how far `as_of` falls short of the time asked for, and None before the first refresh."""

    name: str
    is_covered: bool
    as_of: datetime | None
    behind: timedelta | None
    rows_behind: int | None = None

    def __str__(self) -> str:
        if self.as_of is None:
            return f"Dedup {self.name} has never been refreshed, and shows no rows"
        rows = "" if self.rows_behind is None else f", with {self.rows_behind:,} newer rows"
        return f"Dedup {self.name} is covered to {self.as_of:%Y-%m-%d %H:%M:%S} UTC: {str(self.behind).split('.')[0]} behind{rows}"


@dataclass(frozen=True)
class ErrorMart:
    open_rejects: int
    record_ids: tuple[str, ...] = ()


def is_deployed(session: Session, model: SourceModel) -> bool:
    return session.address.exists and deploy.latest(session, model) is not None


def schema_drift(session: Session, model: SourceModel) -> SchemaDrift:
    """Of a table as it is now, or of the files that have yet to land and the latest that has."""
    if model.source.table:
        try:
            header = [column.name for column in source_columns(session, model)]
            return SchemaDrift(tuple(new_columns(model, match_header(header, model.source))))
        except HeldError as error:
            return SchemaDrift(breaking=str(error))
    from dvflow.intake.reading import read_file

    latest = Arrivals(session, model.source.name).latest if is_deployed(session, model) else {}
    found, held = list(_landed_new_columns(session, model)), []
    for file in unsettled(source_files(session, model), latest):
        try:
            with read_file(file, model.source) as contents:
                found += contents.new_columns
        except HeldError:
            held.append(file.name)
    return SchemaDrift(tuple(dict.fromkeys(found)), held=tuple(held))


def has_other_work(session: Session, model: SourceModel) -> bool:
    """Whether a source whose table cannot be read still has something to deploy, or landed deliveries to load."""
    units = [unit.id for unit in consumers(model)]
    return not is_deployed(session, model) or bool(session.ledger.unconsumed(model.source.name, units))


def note_breaking_change(session: Session, model: SourceModel, reason: str) -> None:
    """A sensor that stops a source keeps its landing unit from recording the hold, and from alerting on it."""
    if is_deployed(session, model):
        hold_table(session, model, reason)
        send_alerts_if_deployed(session, model)


def landed_drift(session: Session, model: SourceModel) -> SchemaDrift:
    """As the ledger has it, without opening a file."""
    held = Arrivals(session, model.source.name).held
    breaking = held[0].reason if held and model.source.table else None
    return SchemaDrift(_landed_new_columns(session, model), breaking, tuple(arrival.path for arrival in held))


def coverage(session: Session, entry: Dedup, up_to: datetime | None = None, *, count: bool = False) -> Coverage:
    """Whether a refresh has seen every row that was committed by `up_to`. Without it, whether any has succeeded."""
    found = state.read_if_deployed(session, entry)
    if found is None or found.as_of is None:
        return Coverage(entry.name, False, None, None)
    behind = max((up_to or session.engine.now()) - found.as_of, timedelta())
    rows = None
    if count:
        x, dialect = state.shape(session, entry, found.seam), session.dialect
        later = f"{x.ref(INGESTED_AT)} > {x.like(INGESTED_AT, dialect.literal(found.frontier or found.as_of))}"
        rows = int(session.engine.value(f"SELECT COUNT(*) FROM {dialect.relation(entry.table)} WHERE {later}"))
    return Coverage(entry.name, up_to is None or not behind, found.as_of, behind, rows)


def error_mart(session: Session, model: SourceModel) -> ErrorMart:
    if not is_deployed(session, model) or not (count := count_open(session, model)):
        return ErrorMart(0)
    return ErrorMart(count, tuple(id for notice in notices(session, model, "rejects") for id in notice.record_ids)[:50])


def _landed_new_columns(session: Session, model: SourceModel) -> tuple[str, ...]:
    from dvflow.runtime.drift import source_drift

    if not is_deployed(session, model):
        return ()
    own = [one.delivery_id for one in session.ledger.deliveries(model.source.name) if one.kind in ("file", "table")]
    return tuple(name for name, ids in source_drift(session, model).unmapped.items() if own[-1] in ids)
