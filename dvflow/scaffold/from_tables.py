"""Reads the first rows of a table into the scratch database."""

from __future__ import annotations

import csv
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from dvflow.engines import Engine
from dvflow.errors import UsageError
from dvflow.intake import contents
from dvflow.intake.delimited.reader import scan
from dvflow.manifest.resolve.settings import parse_relation
from dvflow.model.columns import JSON
from dvflow.operations.profiling import is_unique
from dvflow.scaffold.headers import columns_of
from dvflow.scaffold.naming import identifier, unused
from dvflow.scaffold.sample import Columns, Sample, Setting, as_cell, stored_type

_ROWS_SAMPLED = 100_000
_CHARACTERS_SAMPLED = 500_000  # of one value


def sample_table(engine: Engine, name: str, taken: list[str], db: DuckDBPyConnection) -> Sample:
    """`taken` has the names of the other sources."""
    table = parse_relation(name)
    stored = {column.name: column for column in engine.columns(table)} if "." in name else {}
    if not stored:
        raise UsageError(
            f"{engine.address} has no table {name}",
            "Write schema.table, and check --db. A name that needs quotes is not found: make a view with a plain one.",
        )
    columns, doubts = columns_of([list(stored)])
    if not columns:
        raise UsageError(f"No column of {name} can be declared", "Make a view that gives each a name of its own.")
    source = unused(identifier(table.name, "items"), taken)
    sample = Sample(source, db, contents.identifier(f"table {source}"), columns, engine.dialect, doubts=doubts)
    sample.settings["table"] = Setting(name)
    texts = {}
    for column in columns:
        original = stored[column.headers[0]]
        column.stored = stored_type(original)
        if column.stored == JSON and not original.native.upper().startswith("JSON"):
            column.stored = None  # not every engine writes an array or a struct as JSON
        texts[column.sql] = original.text(engine.dialect, "t")
    relation = f"{engine.dialect.relation(table)} t"
    rows = engine.rows(f"SELECT {', '.join(texts.values())} FROM {relation} LIMIT {_ROWS_SAMPLED}")
    with TemporaryDirectory(prefix="dvflow-") as scratch:
        path = Path(scratch, "rows.csv")
        with path.open("w", encoding="utf-8", newline="") as output:
            writer = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerow(texts)
            writer.writerows([text and text[:_CHARACTERS_SAMPLED] for text in row] for row in rows)
        cells = ", ".join(f"{as_cell(name)} AS {name}" for name in texts)
        file = scan(path, list(texts), ",", "\n")
        db.execute(f"CREATE TABLE {sample.table} AS SELECT 0 AS file, {cells} FROM {file}")
    if len(rows) == _ROWS_SAMPLED:
        sample.is_partial = True
        sample.is_unique_in_full = partial(_is_unique, engine, relation, texts)
    return sample


def _is_unique(engine: Engine, relation: str, texts: dict[str, str], columns: Columns) -> bool:
    if any(column.sql not in texts for column in columns):
        return True  # the table does not have a computed column
    return is_unique(engine, relation, [texts[column.sql] for column in columns])
