"""Brings files from a Snowflake stage into a source's table, by COPY, by a pipe or as an external table."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from dvflow.engines.base import Engine
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

FILE_METADATA = {
    "file_name": ("METADATA$FILENAME", "VARCHAR"),
    "file_row_number": ("METADATA$FILE_ROW_NUMBER", "NUMBER(19,0)"),
    "file_last_modified": ("METADATA$FILE_LAST_MODIFIED", "TIMESTAMP_NTZ"),
}
_PIPE_PATIENCE = timedelta(minutes=30)
_CLOCK_SLACK = timedelta(seconds=1)  # LIST gives whole seconds


def creations(dialect: Dialect, model: SourceModel) -> Iterator[str]:
    """The statements that create what `ingest` needs. They replace nothing, since that would lose its load history."""
    if (ingest := model.source.ingest) is None:
        return
    steps = ["stage", "file_format"]
    if ingest.method == "external_table":
        steps.append("external_table")
    else:
        steps += ["inferred_table" if ingest.infer_schema else "table", "file_columns"]
        if ingest.method == "pipe":
            steps.append("pipe")
    yield from (_render(step, dialect, model) for step in steps)


def fetch(dialect: Dialect, model: SourceModel) -> str | None:
    """The statement that brings new files into the table. A pipe needs none."""
    assert model.source.ingest is not None
    assert model.source.table is not None
    if model.source.ingest.method == "external_table":
        return f"ALTER EXTERNAL TABLE {dialect.relation(model.source.table)} REFRESH"
    return _render("copy", dialect, model) if model.source.ingest.method == "copy" else None


def fetch_files(engine: Engine, model: SourceModel) -> list[str]:
    """Brings new staged files into the source's table, and returns the names of those whose rows did not get there."""
    from email.utils import parsedate_to_datetime  # slow to import, and only a staged source needs it

    source = model.source
    dialect = engine.dialect
    assert source.ingest is not None
    assert source.table is not None
    statement = fetch(dialect, model)
    if statement and source.ingest.method == "external_table":
        engine.run(statement)
        return []
    # The stage is listed first, so that a file which arrives meanwhile is not taken for a skipped one.
    staged_files = engine.rows(_render("list", dialect, model))
    due = engine.now()
    if statement:
        with engine.transaction():
            engine.run(statement)
    else:
        due -= _PIPE_PATIENCE
    query = f"SELECT file_name, MAX(file_last_modified) FROM {dialect.relation(source.table)} GROUP BY file_name"
    copied: dict[str, datetime] = dict(engine.rows(query))
    skipped = []
    for name, size, _, last_modified, *_ in staged_files:
        modified = parsedate_to_datetime(last_modified).astimezone(UTC).replace(tzinfo=None)
        if size and modified <= due and not _was_copied(name, modified, copied):
            skipped.append(name)
    return skipped


def loader_privileges(model: SourceModel) -> Iterator[tuple[str, str, Relation]]:
    """What `fetch_files` needs: the privileges, the type of the object, and the object."""
    table, ingest = model.source.table, model.source.ingest
    assert table is not None
    assert ingest is not None
    if ingest.method == "external_table":
        yield "SELECT", "EXTERNAL TABLE", table
    elif ingest.method == "copy":
        yield "SELECT, INSERT, EVOLVE SCHEMA", "TABLE", table
    else:
        yield "SELECT", "TABLE", table
    stage_privilege = "USAGE" if ingest.url else "READ"
    yield stage_privilege, "STAGE", ingest.stage
    yield "USAGE", "FILE FORMAT", _file_format(table)


def _file_format(table: Relation) -> Relation:
    return table.sibling(f"ff_{table.name}")


def _was_copied(name: str, modified: datetime, copied: dict[str, datetime]) -> bool:
    # LIST puts the stage or the bucket in front of the name that COPY records, so each tail of the name is tried.
    for folders in range(name.count("/") + 1):
        copied_version = copied.get(name.split("/", folders)[-1])
        if copied_version and modified <= copied_version + _CLOCK_SLACK:
            return True
    return False


def _render(step: str, dialect: Dialect, model: SourceModel) -> str:
    table = model.source.table
    assert table is not None
    declared = [column for column in model.source.columns if not column.expression]
    columns = [column for column in declared if column.name.casefold() not in FILE_METADATA]
    context = {"ingest": model.source.ingest, "table": table, "columns": columns, "metadata": FILE_METADATA}
    return render(f"ingest/{step}", dialect, model.settings, file_format=_file_format(table), **context)
