"""Native streams, on engines that have them. Elsewhere the ledger's `consumed` table is each loader's offset."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.plan.units import LoaderUnit
from dvflow.render import streams
from dvflow.runtime.session import Session


@dataclass(frozen=True)
class StreamState:
    created_on: datetime
    is_stale: bool
    stale_after: datetime | None


def is_streamed(session: Session, model: SourceModel) -> bool:
    return model.source.is_kappa and session.dialect.capabilities.streams


def creations(session: Session, model: SourceModel) -> list[str]:
    """For a deploy, which replaces the staging view and so leaves its streams stale.

    A loader's backlog is in the ledger, which decides what it loads, so a new stream loses nothing.
    """
    if not is_streamed(session, model):
        return []
    capture = streams.create_capture_stream(session.dialect, model, replace=False)
    return [capture, *(streams.create_loader_stream(session.dialect, unit) for unit in loaders(model))]


def state(session: Session, stream: Relation) -> StreamState | None:
    reply = session.engine.run(streams.show(session.dialect, stream))
    for row in reply.records:
        if row["name"] == session.dialect.fold(stream.name):
            stale_after = row["stale_after"] and row["stale_after"].astimezone(UTC).replace(tzinfo=None)
            return StreamState(row["created_on"].astimezone(UTC), str(row["stale"]).lower() == "true", stale_after)
    return None


def has_data(session: Session, stream: Relation) -> bool:
    """Needs no warehouse. It may be wrongly true, and then stays so until the stream is consumed."""
    return bool(session.engine.value(streams.has_data(session.dialect, stream)))


def capture_identity(session: Session, model: SourceModel, *, renew: bool) -> str:
    """Tells the source's stream from one that replaces it."""
    stream = names.capture_stream(model)
    if renew:
        session.engine.execute(streams.create_capture_stream(session.dialect, model, replace=True))
    found = state(session, stream)
    if found is None or found.is_stale:
        raise DvflowError(
            f"The stream {stream} is {'stale' if found else 'gone'}: {model.source.table} was replaced, or went unread"
            " for longer than its retention",
            f"Run `dvflow recover --source {model.source.name}`. It lands only the rows that were never seen.",
        )
    return f"stream {found.created_on.isoformat()}"


def consumption(session: Session, unit: LoaderUnit) -> str | None:
    """The statement that moves a loader's stream with its commit. A backfill leaves the stream alone."""
    if not is_streamed(session, unit.model) or session.options.window:
        return None
    found = state(session, names.stream(unit.model, unit.entity))
    if found is None or found.is_stale:
        if not session.options.ddl:
            return None
        session.engine.execute(streams.create_loader_stream(session.dialect, unit))
    return streams.consume(session.dialect, unit)
