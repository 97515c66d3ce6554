"""Try a manifest and its rules on a scratch DuckDB, in your own tests."""

from __future__ import annotations

import csv
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.model import names
from dvflow.model.source import FileOrigin, Ingest
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace
from dvflow.plan.derive import landing_unit
from dvflow.plan.selection import Selectors
from dvflow.plan.window import Moment, utc
from dvflow.project import Project, workspace_of
from dvflow.runner.run import run_unit
from dvflow.session import RunResult

__all__ = ["TrialVault"]

Rows = Iterable[Mapping[str, object]]


class TrialVault:
    """The manifest's vault, in `directory`. It reads none of the real files, sends no alert and keeps its own tokens."""

    def __init__(self, manifest: str | os.PathLike[str], directory: str | os.PathLike[str]) -> None:
        self._directory = Path(directory).absolute()
        self._db = self._directory / "trial.duckdb"
        self._directory.mkdir(parents=True, exist_ok=True)
        real = Project.load(manifest)
        own = {"directory": self._directory, "channels": (), "token_store": self._directory / "tokens.sqlite"}
        vault = replace(_without_ingest(workspace_of(real).vault, {}), **own)
        self._project = Project(real.path, Workspace(vault))

    def deliver(self, source: str, rows: Rows | str | os.PathLike[str], applied: Moment | None = None) -> None:
        """Lands one delivery: rows, or a sample file. Raises `DvflowError` if it is held.

        `applied` is for a source that takes its applied timestamp from a file's name or age.
        """
        model = workspace_of(self._project).source_model(source)
        if model.source.table:
            self._fill(model, rows)
        else:
            model = replace(model, source=replace(model.source, origin=self._file(model, rows, applied)))
        with workspace_of(self._project).session(self._db) as session:
            for held in run_unit(session, landing_unit(model)).held:
                # An earlier delivery may still be held.
                if not isinstance(origin := model.source.origin, FileOrigin) or held.path.startswith(
                    origin.pattern[:-1]
                ):
                    raise DvflowError(str(held))

    def run(self, select: Selectors = None) -> RunResult:
        """Loads what was delivered, then reconciles. Raises `AssertionError` if a unit fails or anything is amiss."""
        landed = [
            landing_unit(model).id for model in workspace_of(self._project).source_models() if not model.source.dedup
        ]
        result = self._project.run(self._db, select=select, exclude=landed)
        faults = [*(f"{unit.id}: {unit.error}" for unit in result.failed), *map(str, result.held)]
        if faults := faults or ([] if select else list(map(str, self._project.check(self._db)))):
            raise AssertionError("\n".join(faults))
        return result

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Runs any statement, and returns its rows."""
        with workspace_of(self._project).session(self._db) as session:
            return session.engine.rows(statement)

    def rejects(self, source: str) -> list[dict[str, Any]]:
        """The source's open rejects, each with its columns, `error_code` and `error_reason`."""
        model = workspace_of(self._project).source_model(source)
        with workspace_of(self._project).session(self._db) as session:
            view = session.dialect.relation(names.open_rejects(model))
            return session.engine.run(f"SELECT * FROM {view} ORDER BY dv_delivery_id, dv_row_number").records

    def _file(self, model: SourceModel, rows: Rows | str | os.PathLike[str], applied: Moment | None) -> FileOrigin:
        source, folder = model.source, self._directory / f"{len(list(self._directory.glob('*.delivery')))}.delivery"
        assert isinstance(source.origin, FileOrigin)
        is_sample = isinstance(rows, str | os.PathLike)
        if (applied and source.applied_column) or not (applied or source.applied_column or is_sample):
            remedy = (
                f"Give it in the column {source.applied_column.name}." if source.applied_column else "Add applied=."
            )
            raise UsageError(f"Source '{source.name}' takes its applied timestamp in another way", remedy)
        folder.mkdir()
        stem = f"{utc(applied):%Y-%m-%dT%H-%M-%S.%f}Z" if applied else "rows"
        if isinstance(rows, str | os.PathLike):
            shutil.copy2(rows, folder / (stem + Path(rows).suffix) if applied else folder)
            dated_by = "filename" if applied else source.origin.dated_by
            return FileOrigin(f"{folder.name}/*", source.reading, dated_by=dated_by)
        header, texts = _as_text(model, rows)
        with (folder / f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *texts])
        return FileOrigin(f"{folder.name}/*", replace(source.reading, encoding="utf-8", delimiter=","))

    def _fill(self, model: SourceModel, rows: Rows | str | os.PathLike[str]) -> None:
        table = model.source.table
        if table is None or model.source.dedup or isinstance(rows, str | os.PathLike):
            remedy = "Fill the raw table with sql()." if model.source.dedup else "Give a list of rows."
            raise UsageError(f"Source '{model.source.name}' reads {table}", remedy)
        header, texts = _as_text(model, rows)
        with workspace_of(self._project).session(self._db) as session:
            dialect, execute = session.dialect, session.engine.execute
            relation, columns = dialect.relation(table), list(map(dialect.quote, header))
            execute(dialect.create_schema(table.schema))
            creating = "CREATE TABLE IF NOT EXISTS" if model.source.is_appended else "CREATE OR REPLACE TABLE"
            execute(f"{creating} {relation} ({', '.join(f'{column} VARCHAR' for column in columns)})")
            if listed := ", ".join(f"({', '.join(map(dialect.literal, row))})" for row in texts):
                execute(f"INSERT INTO {relation} ({', '.join(columns)}) VALUES {listed}")


def _as_text(model: SourceModel, rows: Rows) -> tuple[list[str], list[list[str | None]]]:
    """A column that a row leaves out is NULL."""
    header = [column.name for column in model.source.columns if not column.path]
    texts = []
    for row in rows:
        for name in (name for name in row if name not in header):
            raise UsageError(f"Source '{model.source.name}' has no column '{name}'", did_you_mean(name, header))
        texts.append([_text(row.get(name), model.source.reading.decimal_mark) for name in header])
    return header, texts


def _text(value: object, decimal_mark: str | None) -> str | None:
    if isinstance(value, float | Decimal):
        return str(value).replace(".", decimal_mark or ".")
    return (
        None
        if value is None
        else json.dumps(value, default=str)
        if isinstance(value, dict | list | bool)
        else str(value)
    )


def _without_ingest(value: Any, done: dict[int, Any]) -> Any:
    """DuckDB has no stages, so a source that Snowflake ingests is a plain table here."""
    if isinstance(value, Ingest):
        return None
    if isinstance(value, tuple):
        return tuple(_without_ingest(item, done) for item in value)
    if is_dataclass(value) and not isinstance(value, type) and id(value) not in done:
        parts = {part.name: _without_ingest(getattr(value, part.name), done) for part in fields(value)}
        done[id(value)] = replace(value, **parts)
    return done.get(id(value), value)
