"""The statements of native streams."""

from __future__ import annotations

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings, SourceModel
from dvflow.plan.units import LoaderUnit
from dvflow.render.templates import render


def create_capture_stream(dialect: Dialect, model: SourceModel, *, replace: bool) -> str:
    context = {"stream": names.capture_stream(model), "on": model.source.table, "kind": "TABLE", "replace": replace}
    return render("deploy/stream", dialect, model.settings, with_initial_rows=True, **context)


def create_loader_stream(dialect: Dialect, unit: LoaderUnit) -> str:
    context = {"stream": names.stream(unit.model, unit.entity), "on": names.staging(unit.model), "kind": "VIEW"}
    return render("deploy/stream", dialect, unit.model.settings, with_initial_rows=False, replace=True, **context)


def reset(dialect: Dialect, settings: Settings, stream: Relation, table: Relation) -> str:
    context = {"stream": stream, "on": table, "kind": "TABLE"}
    return render("deploy/stream", dialect, settings, with_initial_rows=False, replace=True, **context)


def show(dialect: Dialect, stream: Relation) -> str:
    return f"SHOW STREAMS LIKE {dialect.literal(dialect.fold(stream.name))} IN SCHEMA {dialect.schema(stream.schema)}"


def has_data(dialect: Dialect, stream: Relation) -> str:
    return f"SELECT SYSTEM$STREAM_HAS_DATA({dialect.literal(dialect.relation(stream))})"


def consume(dialect: Dialect, unit: LoaderUnit) -> str:
    return render("load/consume", dialect, unit.model.settings, unit=unit)
