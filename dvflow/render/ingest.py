"""Snowflake's own ways from files on a stage to a source's table."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.dialects import Dialect
from dvflow.model.vault import SourceModel
from dvflow.render.templates import render

FILE_METADATA = {
    "file_name": ("METADATA$FILENAME", "VARCHAR"),
    "file_row_number": ("METADATA$FILE_ROW_NUMBER", "NUMBER(19,0)"),
    "file_last_modified": ("METADATA$FILE_LAST_MODIFIED", "TIMESTAMP_NTZ"),
}


def creations(dialect: Dialect, model: SourceModel) -> Iterator[str]:
    """Nothing that exists is replaced: that would lose its load history."""
    if (ingest := model.source.ingest) is None:
        return
    steps = ["stage", "file_format"]
    if ingest.method == "external_table":
        steps.append("external_table")
    else:
        steps += ["inferred_table" if ingest.infer_schema else "table", "file_columns"]
        steps += ["pipe"] if ingest.method == "pipe" else []
    yield from (_render(step, dialect, model) for step in steps)


def fetch(dialect: Dialect, model: SourceModel) -> str | None:
    """The statement that brings new files into the table. A pipe needs none."""
    assert model.source.ingest is not None
    assert model.source.table is not None
    if model.source.ingest.method == "external_table":
        return f"ALTER EXTERNAL TABLE {dialect.relation(model.source.table)} REFRESH"
    return _render("copy", dialect, model) if model.source.ingest.method == "copy" else None


def listing(dialect: Dialect, model: SourceModel) -> str:
    return _render("list", dialect, model)


def _render(step: str, dialect: Dialect, model: SourceModel) -> str:
    table = model.source.table
    assert table is not None
    columns = [one for one in model.source.columns if one.name.casefold() not in FILE_METADATA]
    context = {"ingest": model.source.ingest, "table": table, "columns": columns, "metadata": FILE_METADATA}
    return render(f"ingest/{step}", dialect, model.settings, file_format=table.sibling(f"ff_{table.name}"), **context)
