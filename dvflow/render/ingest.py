"""Snowflake's own ways from files on a stage to a source's table."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.dialects import Dialect
from dvflow.model.vault import Flow
from dvflow.render.templates import render

FILE_METADATA = {
    "file_name": ("METADATA$FILENAME", "VARCHAR"),
    "file_row_number": ("METADATA$FILE_ROW_NUMBER", "NUMBER(19,0)"),
    "file_last_modified": ("METADATA$FILE_LAST_MODIFIED", "TIMESTAMP_NTZ"),
}


def creations(dialect: Dialect, flow: Flow) -> Iterator[str]:
    """Nothing that exists is replaced: that would lose its load history."""
    if (ingest := flow.source.ingest) is None:
        return
    steps = ["stage", "file_format"]
    if ingest.method == "external_table":
        steps.append("external_table")
    else:
        steps += ["inferred_table" if ingest.infer_schema else "table", "file_columns"]
        steps += ["pipe"] if ingest.method == "pipe" else []
    yield from (_render(step, dialect, flow) for step in steps)


def fetch(dialect: Dialect, flow: Flow) -> str | None:
    """The statement that brings new files into the table. A pipe needs none."""
    assert flow.source.ingest is not None
    assert flow.source.table is not None
    if flow.source.ingest.method == "external_table":
        return f"ALTER EXTERNAL TABLE {dialect.relation(flow.source.table)} REFRESH"
    return _render("copy", dialect, flow) if flow.source.ingest.method == "copy" else None


def listing(dialect: Dialect, flow: Flow) -> str:
    return _render("list", dialect, flow)


def _render(step: str, dialect: Dialect, flow: Flow) -> str:
    table = flow.source.table
    assert table is not None
    columns = [one for one in flow.source.columns if one.name.casefold() not in FILE_METADATA]
    context = {"ingest": flow.source.ingest, "table": table, "columns": columns, "metadata": FILE_METADATA}
    return render(f"ingest/{step}", dialect, flow.settings, file_format=table.sibling(f"ff_{table.name}"), **context)
