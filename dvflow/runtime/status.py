"""What is loaded, pending and held. It only reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers, loaders
from dvflow.runtime import deploy, streams
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.land_files import source_files, unsettled
from dvflow.runtime.land_tables import has_new_rows
from dvflow.runtime.ledger import Delivery, not_retracted
from dvflow.runtime.rejects import count_open
from dvflow.runtime.results import Held
from dvflow.runtime.session import Session

STALE_WARNING = timedelta(days=3)


@dataclass
class SourceStatus:
    """`not_landed` names new files, or a table with new rows. `pending` counts landed deliveries by loader."""

    source: str
    deliveries: list[Delivery] = field(default_factory=list)
    loaded: int = 0
    newest: datetime | None = None
    not_landed: list[str] = field(default_factory=list)
    pending: dict[str, int] = field(default_factory=dict)
    held: list[Held] = field(default_factory=list)
    open_rejects: int = 0
    warnings: list[str] = field(default_factory=list)


def source_status(session: Session, model: SourceModel) -> SourceStatus:
    source, status = model.source, SourceStatus(model.source.name)
    if not (session.address.exists and deploy.latest(session, model)):
        files = [] if source.table else source_files(session, model)
        status.not_landed = [str(source.table)] if source.table else [file.name for file in files]
        status.warnings.append("Not deployed yet")
        return status
    if not deploy.current(session, model):
        status.warnings.append("The manifest differs from what is deployed; the next run or deploy applies it")
    arrivals = Arrivals(session, source.name)
    status.held = [Held(source.name, held.path, held.reason or "") for held in arrivals.held]
    status.deliveries = session.ledger.deliveries(source.name)
    pending = session.ledger.unconsumed(source.name, [unit.id for unit in consumers(model)])
    status.pending = {unit_id: len(ids) for unit_id, ids in pending.items()}
    own = [one for one in not_retracted(status.deliveries) if one.kind in ("file", "table", "evaluation")]
    waiting = set().union(*pending.values())
    status.loaded = sum(one.delivery_id not in waiting for one in own)
    status.newest = max((one.applied_to for one in own if one.applied_to), default=None)
    status.open_rejects = count_open(session, model)
    try:
        status.not_landed = not_landed(session, model, arrivals)
        status.warnings += stale_streams(session, model).values()
    except DvflowError as error:
        status.warnings.append(str(error))
    return status


def not_landed(session: Session, model: SourceModel, arrivals: Arrivals) -> list[str]:
    """Without the held files that have not changed since, unless the manifest has."""
    if table := model.source.table:
        last = arrivals.latest.get(str(table))
        return [str(table)] if has_new_rows(session, model, last) else []
    held = {
        (arrival.path, arrival.signature) for arrival in arrivals.held if arrival.held_under == session.vault.digest
    }
    files = unsettled(source_files(session, model), arrivals.latest)
    return [file.name for file in files if (file.name, file.signature) not in held]


def stale_streams(session: Session, model: SourceModel) -> dict[str, str]:
    """By stream, a warning for each that is stale or soon will be."""
    if not streams.is_streamed(session, model):
        return {}
    warnings, soon = {}, session.engine.now() + STALE_WARNING
    for stream in (names.capture_stream(model), *(names.stream(model, unit.entity) for unit in loaders(model))):
        found = streams.state(session, stream)
        if found is None or found.is_stale:
            warnings[str(stream)] = f"The stream {stream} is {'stale' if found else 'gone'}"
        elif found.stale_after and found.stale_after < soon:
            warnings[str(stream)] = (
                f"The stream {stream} goes stale at {found.stale_after:%Y-%m-%d %H:%M} UTC: run before then"
            )
    return warnings
