"""Streams, which give the new rows of a Kappa or upserted table. The ledger decides what each loader takes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError, TransientError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings, SourceModel
from dvflow.plan.units import LoaderUnit
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

# A view that calls one of these can change without any change to its tables, which is all that a stream sees.
_UNREPEATABLE = re.compile(
    r"\b(CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?)\b|\b(SYSDATE|SYSTIMESTAMP|GETDATE|RANDOM|UUID_STRING)\s*\(",
    re.IGNORECASE,
)
MAY_BE_HIDDEN = "If another role has made the stream anew, this one cannot see it: run what `dvflow grants` prints."
_UNTRACKED_TABLES = ("external", "iceberg", "hybrid", "dynamic", "event")
_TRACKABLE_VIEWS = (
    "A view under a stream may only project, filter, inner join and UNION ALL, and may not read the clock. Its owner,"
    " and those of its tables, must set CHANGE_TRACKING = TRUE."
)


@dataclass(frozen=True)
class StreamState:
    """`on` is the present name of the table or view, with its database."""

    created_on: datetime
    is_stale: bool
    stale_after: datetime | None
    on: str
    is_append_only: bool

    @property
    def identity(self) -> str:
        return f"stream {self.created_on.isoformat()}"


def is_streamed(dialect: Dialect, model: SourceModel) -> bool:
    return model.source.is_kappa and dialect.capabilities.streams and not dialect.drafts


def follows_upserts(dialect: Dialect, model: SourceModel) -> bool:
    """Whether landing wants a standard stream. Neither a dedup view nor an external table can carry one."""
    source = model.source
    is_external = source.ingest is not None and source.ingest.method == "external_table"
    return source.is_upserted and dialect.capabilities.streams and not (source.dedup or is_external)


def has_capture_stream(dialect: Dialect, model: SourceModel) -> bool:
    return is_streamed(dialect, model) or follows_upserts(dialect, model)


def create_capture_stream(dialect: Dialect, model: SourceModel, kind: str, *, replace: bool) -> str:
    """The statement for the stream through which landing reads the source. `kind` is TABLE or VIEW."""
    is_kappa = model.source.is_kappa
    context = {"stream": names.capture_stream(model), "on": model.source.table, "kind": kind, "replace": replace}
    return render(
        "deploy/stream", dialect, model.settings, is_append_only=is_kappa, with_initial_rows=is_kappa, **context
    )


def capture_stream_script(dialect: Dialect, model: SourceModel) -> str:
    """The same for a script, as a block that looks up whether the source is a view."""
    on = {kind: create_capture_stream(dialect, model, kind, replace=False) for kind in ("TABLE", "VIEW")}
    return render("deploy/stream_by_kind", dialect, model.settings, table=model.source.table, on=on)


def make_capture_stream(engine: Engine, model: SourceModel, *, replace: bool) -> None:
    """Creates the stream on the source's table or view, or raises an error that says why there can be none."""
    table = model.source.table
    assert table is not None
    if not replace and state(engine, names.capture_stream(model)):
        return  # even IF NOT EXISTS needs the privilege to create one
    view = view_text(engine, table)
    try:
        if view and (call := _UNREPEATABLE.search(view)):
            raise DvflowError(f"it calls {call[0].rstrip('( ').upper()}")
        engine.execute(
            create_capture_stream(engine.dialect, model, "TABLE" if view is None else "VIEW", replace=replace)
        )
    except TransientError:
        raise
    except DvflowError as error:
        remedy = _TRACKABLE_VIEWS
        if view is None:
            remedy = "The table must exist, and its owner must set CHANGE_TRACKING = TRUE."
        if model.source.is_kappa:
            remedy += " Without a stream, use 'mode: batch'."
        noun = "table" if view is None else "view"
        raise DvflowError(f"No stream can track the {noun} {table}: {error.cause}", remedy) from None


def view_text(engine: Engine, relation: Relation) -> str | None:
    """The statement that made a view, which is empty for another role's secure view. None if it is no view."""
    view = show(engine, "VIEWS", relation)
    return None if view is None else view["text"] or ""


def capture_problem(dialect: Dialect, model: SourceModel, found: StreamState | None) -> str | None:
    """Why the source's stream cannot be used, in the words that follow "The stream is"."""
    table = model.source.table
    assert table is not None
    if found is None:
        return "gone"
    if found.is_stale:
        return "stale"
    # A stream stays with its table when that is renamed or swapped, and is not stale then.
    parts = [dialect.fold(part) for part in (table.schema.database, table.schema.name, table.name) if part]
    if not f".{found.on}".replace('"', "").endswith("." + ".".join(parts)):
        return "on another table"
    return None if found.is_append_only == model.source.is_kappa else "of the wrong type"


def create_loader_stream(dialect: Dialect, unit: LoaderUnit) -> str:
    """The statement for a loader's stream on the staging view.

    It replaces any earlier one, which a new staging view leaves stale. Nothing is lost: the backlog is in the ledger.
    """
    context = {"stream": names.stream(unit.model, unit.entity), "on": names.staging(unit.model), "kind": "VIEW"}
    return _create_empty_stream(dialect, unit.model.settings, context)


def _create_empty_stream(dialect: Dialect, settings: Settings, context: dict[str, Any]) -> str:
    options = {"is_append_only": True, "with_initial_rows": False, "replace": True}
    return render("deploy/stream", dialect, settings, **options, **context)


def consume_loader_stream(dialect: Dialect, unit: LoaderUnit) -> str:
    """The statement that moves a loader's stream when its transaction commits."""
    return render("load/consume", dialect, unit.model.settings, unit=unit)


def has_data_condition(dialect: Dialect, stream: Relation) -> str:
    return f"SYSTEM$STREAM_HAS_DATA({dialect.literal(dialect.relation(stream))})"


def has_data(engine: Engine, stream: Relation) -> bool:
    """Whether the stream may have rows. The answer can be wrongly true until the stream is consumed.

    Asking reads only metadata, and keeps an empty stream from going stale.
    """
    return bool(engine.value(f"SELECT {has_data_condition(engine.dialect, stream)}"))


def last_change(engine: Engine, table: Relation) -> str:
    """A token that differs after each commit to the table, or to a table under the view."""
    dialect = engine.dialect
    return str(engine.value(f"SELECT SYSTEM$LAST_CHANGE_COMMIT_TIME({dialect.literal(dialect.relation(table))})"))


def change_token(engine: Engine, table: Relation) -> str | None:
    """`last_change` for a table whose rows only DML can change. None for a view, and for any other kind of table.

    The token of a view follows the tables under it, and neither its own text nor a clock that it reads.
    """
    shown = show(engine, "TABLES", table)
    if shown is None or any(shown.get(f"is_{kind}") == "Y" for kind in _UNTRACKED_TABLES):
        return None
    try:
        token = last_change(engine, table)
    except TransientError:
        raise
    except DvflowError:
        return None
    # A table that was replaced or swapped is another one, whatever its token.
    return f"{token} {shown['created_on']} {shown['rows']}" if token.isdecimal() else None


def state(engine: Engine, stream: Relation) -> StreamState | None:
    """What Snowflake reports of the stream, or None if there is no such stream."""
    row = show(engine, "STREAMS", stream)
    return None if row is None else state_shown(row)


def state_shown(row: dict[str, Any]) -> StreamState:
    """Reads one row of SHOW STREAMS."""
    return StreamState(
        created_on=row["created_on"].astimezone(UTC),
        is_stale=str(row["stale"]).lower() == "true",
        stale_after=row["stale_after"].astimezone(UTC).replace(tzinfo=None) if row["stale_after"] else None,
        on=row["table_name"] or "",
        is_append_only=row["mode"] == "APPEND_ONLY",
    )


def show(engine: Engine, kind: str, relation: Relation) -> dict[str, Any] | None:
    """SHOW needs no warehouse. In its pattern an underscore stands for any character, so it may list others."""
    dialect = engine.dialect
    name = dialect.fold(relation.name)
    reply = engine.run(f"SHOW {kind} LIKE {dialect.literal(name)} IN SCHEMA {dialect.schema(relation.schema)}")
    return next((row for row in reply.records if row["name"] == name), None)


def is_usable(engine: Engine, stream: Relation) -> bool:
    stream_state = state(engine, stream)
    return stream_state is not None and not stream_state.is_stale


def capture_identity(engine: Engine, model: SourceModel, *, renew: bool) -> str:
    """A text, stored with each read, that tells the source's stream from one that replaces it."""
    stream = names.capture_stream(model)
    if renew:
        make_capture_stream(engine, model, replace=True)
    stream_state = state(engine, stream)
    if problem := capture_problem(engine.dialect, model, stream_state):
        remedy = f"Run `dvflow recover --source {model.source.name}`. It lands only the rows that were never seen."
        raise DvflowError(
            f"The stream {stream} is {problem}: {model.source.table} was replaced, or went unread"
            " for longer than its retention",
            remedy if stream_state else f"{remedy} {MAY_BE_HIDDEN}",
        )
    assert stream_state is not None
    return stream_state.identity


def renew_upsert_stream(engine: Engine, model: SourceModel) -> str | None:
    """Makes an upserted table's stream anew unless it can be used. Returns a warning if there can be none.

    Nothing is lost with the old one, since the next read compares the whole table.
    """
    if not capture_problem(engine.dialect, model, state(engine, names.capture_stream(model))):
        return None
    try:
        make_capture_stream(engine, model, replace=True)
    except TransientError:
        raise
    except DvflowError as error:
        return f"{error} Until then, each run compares its rows with those that it has seen."
    return None


def reset(engine: Engine, stream: Relation, table: Relation) -> None:
    """Replaces a stream on a table by an empty one."""
    context = {"stream": stream, "on": table, "kind": "TABLE"}
    engine.execute(_create_empty_stream(engine.dialect, engine.settings, context))


def drain(dialect: Dialect, settings: Settings, stream: Relation) -> str:
    """A statement that moves a stream and stores nothing. Only DML moves one, so it is an INSERT of no rows."""
    turns = dialect.relation(settings.schemas.ledger.relation("turns"))
    return f"INSERT INTO {turns} (target, turn) SELECT '', 0 FROM {dialect.relation(stream)} WHERE 0 = 1"
