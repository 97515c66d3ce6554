"""Streams, which tell when a Kappa source has new rows. The ledger still decides what each loader takes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings, SourceModel
from dvflow.plan.units import LoaderUnit
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class StreamState:
    created_on: datetime
    is_stale: bool
    stale_after: datetime | None


def is_streamed(dialect: Dialect, model: SourceModel) -> bool:
    return model.source.is_kappa and dialect.capabilities.streams


def create_capture_stream(dialect: Dialect, model: SourceModel, *, replace: bool) -> str:
    """The statement for the stream through which landing reads the source's table."""
    context = {"stream": names.capture_stream(model), "on": model.source.table, "kind": "TABLE"}
    return render("deploy/stream", dialect, model.settings, with_initial_rows=True, replace=replace, **context)


def create_loader_stream(dialect: Dialect, unit: LoaderUnit) -> str:
    """The statement for a loader's stream on the staging view.

    It replaces any earlier one, which a new staging view leaves stale. Nothing is lost: the backlog is in the ledger.
    """
    context = {"stream": names.stream(unit.model, unit.entity), "on": names.staging(unit.model), "kind": "VIEW"}
    return render("deploy/stream", dialect, unit.model.settings, with_initial_rows=False, replace=True, **context)


def consume_loader_stream(dialect: Dialect, unit: LoaderUnit) -> str:
    """The statement that moves a loader's stream when its transaction commits."""
    return render("load/consume", dialect, unit.model.settings, unit=unit)


def has_data_condition(dialect: Dialect, stream: Relation) -> str:
    return f"SYSTEM$STREAM_HAS_DATA({dialect.literal(dialect.relation(stream))})"


def has_data(engine: Engine, stream: Relation) -> bool:
    """Whether the stream may have rows. The answer can be wrongly true until the stream is consumed.

    Asking needs no warehouse, and keeps an empty stream from going stale.
    """
    return bool(engine.value(f"SELECT {has_data_condition(engine.dialect, stream)}"))


def state(engine: Engine, stream: Relation) -> StreamState | None:
    """What Snowflake reports of the stream, or None if there is no such stream."""
    dialect = engine.dialect
    name = dialect.fold(stream.name)
    reply = engine.run(f"SHOW STREAMS LIKE {dialect.literal(name)} IN SCHEMA {dialect.schema(stream.schema)}")
    for row in reply.records:
        if row["name"] == name:
            stale_after = row["stale_after"].astimezone(UTC).replace(tzinfo=None) if row["stale_after"] else None
            return StreamState(row["created_on"].astimezone(UTC), str(row["stale"]).lower() == "true", stale_after)
    return None


def is_usable(engine: Engine, stream: Relation) -> bool:
    stream_state = state(engine, stream)
    return stream_state is not None and not stream_state.is_stale


def capture_identity(engine: Engine, model: SourceModel, *, renew: bool) -> str:
    """A text, stored with each read, that tells the source's stream from one that replaces it."""
    stream = names.capture_stream(model)
    if renew:
        engine.execute(create_capture_stream(engine.dialect, model, replace=True))
    stream_state = state(engine, stream)
    if stream_state is None or stream_state.is_stale:
        problem = "stale" if stream_state else "gone"
        raise DvflowError(
            f"The stream {stream} is {problem}: {model.source.table} was replaced, or went unread"
            " for longer than its retention",
            f"Run `dvflow recover --source {model.source.name}`. It lands only the rows that were never seen.",
        )
    return f"stream {stream_state.created_on.isoformat()}"


def reset(engine: Engine, stream: Relation, table: Relation) -> None:
    """Replaces a stream on a table by an empty one."""
    context = {"stream": stream, "on": table, "kind": "TABLE", "with_initial_rows": False, "replace": True}
    engine.execute(render("deploy/stream", engine.dialect, engine.settings, **context))


def drain(dialect: Dialect, settings: Settings, stream: Relation) -> str:
    """A statement that moves a stream and stores nothing. Only DML moves one, so it is an INSERT of no rows."""
    turns = dialect.relation(settings.schemas.ledger.relation("turns"))
    return f"INSERT INTO {turns} (target, turn) SELECT '', 0 FROM {dialect.relation(stream)} WHERE 0 = 1"
