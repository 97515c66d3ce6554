"""The statements for the objects of `ingest`: a stage, a file format, a table or an external one, and a pipe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from dvflow.model.relation import Relation
from dvflow.model.source import Ingest
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

FILE_METADATA = {
    "file_name": ("METADATA$FILENAME", "VARCHAR"),
    "file_row_number": ("METADATA$FILE_ROW_NUMBER", "NUMBER(19,0)"),
    "file_last_modified": ("METADATA$FILE_LAST_MODIFIED", "TIMESTAMP_NTZ"),
}
OWN_STAGE = "Made by dvflow"
"""The comment by which dvflow knows a stage that it may alter."""


def ingest_of(model: SourceModel) -> tuple[Ingest, Relation]:
    """The settings and the table of a source that has `ingest`."""
    assert model.source.ingest is not None
    assert model.source.table is not None
    return model.source.ingest, model.source.table


def file_format(table: Relation) -> Relation:
    return table.sibling(f"ff_{table.name}")


def pipe(table: Relation) -> Relation:
    return table.sibling(f"pipe_{table.name}")


def creations(dialect: Dialect, model: SourceModel) -> Iterator[str]:
    """For a script: creates what `ingest` needs in a warehouse that has none of it, or has it as the manifest says."""
    if model.source.ingest is None or model.source.is_retired:
        return
    ingest, table = ingest_of(model)
    if can_create_stage(ingest):
        yield statement("stage", dialect, model)
    yield statement("file_format", dialect, model)
    if ingest.method == "external_table":
        yield statement("external_table", dialect, model)
        return
    yield from table_statements(dialect, model)
    if ingest.method == "pipe":
        # COPY does not know what a pipe has loaded, so it must not run again once the table has rows.
        yield f"EXECUTE IMMEDIATE {dialect.literal(statement('first_copy', dialect, model))}"
        yield statement("pipe", dialect, model)
        yield refresh_pipe(dialect, table)


def can_create_stage(ingest: Ingest) -> bool:
    """Without a `url` the stage would be internal, and an external table cannot read one."""
    return ingest.url is not None or ingest.method != "external_table"


def table_statements(dialect: Dialect, model: SourceModel) -> list[str]:
    """Creates the table that COPY or a pipe fills, and adds the columns that it lacks."""
    ingest, _ = ingest_of(model)
    steps = ("inferred_table" if ingest.infer_schema else "table", "file_columns")
    return [statement(step, dialect, model) for step in steps]


def refresh_pipe(dialect: Dialect, table: Relation, since: datetime | None = None) -> str:
    """Queues the recent files that neither this pipe nor a COPY has loaded. `since` is in UTC."""
    refresh = f"ALTER PIPE {dialect.relation(pipe(table))} REFRESH"
    if since is None:
        return refresh
    return f"{refresh} MODIFIED_AFTER = {dialect.literal(since.replace(tzinfo=UTC).isoformat(timespec='seconds'))}"


def loader_privileges(model: SourceModel) -> Iterator[tuple[str, str, Relation]]:
    """What a run needs to look at the files and bring them in: the privileges, the object's type, and the object."""
    ingest, table = ingest_of(model)
    is_external = ingest.method == "external_table"
    if is_external:
        yield "SELECT", "EXTERNAL TABLE", table
    else:  # a run also copies the files that a pipe has missed
        yield "SELECT, INSERT, EVOLVE SCHEMA", "TABLE", table
    yield "USAGE" if ingest.url or is_external else "READ", "STAGE", ingest.stage
    yield "USAGE", "FILE FORMAT", file_format(table)


def column_names(dialect: Dialect, model: SourceModel, stored: Sequence[str] = ()) -> list[str]:
    """The names of the columns that files fill: the `stored` ones, then each other declared name and alias."""
    names = list(stored)
    for column in model.source.columns:
        if not column.expression:
            names += [column.name, *column.aliases]
    by_folded_name: dict[str, str] = {}
    for name in names:
        if name.casefold() not in FILE_METADATA:
            by_folded_name.setdefault(dialect.fold(name), name)
    return list(by_folded_name.values())


def statement(step: str, dialect: Dialect, model: SourceModel, **values: Any) -> str:
    """Renders that template of sql/snowflake/ingest. `values` add to its context, or replace a part of it."""
    ingest, table = ingest_of(model)
    context = {
        "ingest": ingest,
        "table": table,
        "file_format": file_format(table),
        "pipe": pipe(table),
        "columns": column_names(dialect, model),
        "metadata": FILE_METADATA,
        "own_stage": OWN_STAGE,
        "replace": False,
        "files": (),
        "loads_old_files": False,
    }
    return render(f"ingest/{step}", dialect, model.settings, **(context | values))
