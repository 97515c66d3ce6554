"""Try a manifest and its rules on a scratch DuckDB, in your own tests."""

from __future__ import annotations

import csv
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.intake.pushed.frames import is_frame
from dvflow.model import names
from dvflow.model.source import Cursor, FileOrigin, Ingest, Reading, Source
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace
from dvflow.plan.derive import landing_unit
from dvflow.plan.selection import Selectors
from dvflow.plan.window import Moment, utc
from dvflow.project import Project, workspace_of
from dvflow.runner.deployment import deploy_source
from dvflow.runner.run import run_unit
from dvflow.session import RunOptions, RunResult

__all__ = ["TrialVault"]

Rows = Iterable[Mapping[str, object]]
SamplePath = str | os.PathLike[str]


class TrialVault:
    """A manifest's vault on a scratch DuckDB. It reads none of the real files, sends no alert and has its own tokens.

    Args:
        manifest: The manifest's path.
        directory: Where the database, the deliveries and the tokens are kept. It is made if it is missing.

    Raises:
        ManifestError: With every mistake in the manifest.
    """

    def __init__(self, manifest: str | os.PathLike[str], directory: str | os.PathLike[str]) -> None:
        self._directory = Path(directory).absolute()
        self._db = self._directory / "trial.duckdb"
        self._directory.mkdir(parents=True, exist_ok=True)
        real_project = Project.load(manifest)
        vault = replace(
            _as_plain_tables(workspace_of(real_project).vault, {}),
            directory=self._directory,
            channels=(),
            token_store=self._directory / "tokens.sqlite",
        )
        self._workspace = Workspace(vault)
        self._project = Project(real_project.path, self._workspace)
        self._real_sources = {source.name: source for source in workspace_of(real_project).vault.sources}
        self._last_reads: dict[str, datetime] = {}

    def deliver(self, source: str, rows: Rows | SamplePath | Any, applied: Moment | None = None) -> None:
        """Land one delivery. The next `run` loads it.

        Args:
            source: The source's name.
            rows: A mapping from column to value for each row, in which a column that is left out is NULL. A source
                that reads files also takes the path of a sample file, and a pushed one takes a frame. For a table that
                is overwritten or upserted, the rows are all that it now holds.
            applied: The applied timestamp, for a source that has it in no column. Without it, a sample file keeps its
                own. For a table it is the time of the read, at which a row that has left an upserted table is deleted.

        Raises:
            DvflowError: If the delivery is held, or if the arguments do not fit the source.
        """
        model = self._workspace.source_model(source)
        if not isinstance(rows, str | os.PathLike) and not is_frame(rows):
            rows = _with_every_column(self._real_sources[source], rows)
        elif is_frame(rows) and not model.source.is_pushed:
            raise UsageError(f"Source '{source}' is not pushed, so it takes no frame", "Give a list of rows.")
        if model.source.is_pushed:
            self._project.deliver(source, rows, applied_timestamp=applied, db=self._db)
            return
        read_at = None
        if model.source.table:
            read_at = self._read_time(model.source, applied)
            self._fill_table(model, rows)
            path_prefix = ""
        else:
            origin = self._write_file(model, rows, applied)
            model = replace(model, source=replace(model.source, origin=origin))
            path_prefix = origin.pattern.removesuffix("*")
        with self._workspace.session(self._db, RunOptions(read_at=read_at)) as session:
            deploy_source(session, self._workspace.source_model(source))  # with its own origin, not this file's
            for held in run_unit(session, landing_unit(model)).held:
                if held.path.startswith(path_prefix):  # A file from an earlier call may still be held.
                    raise DvflowError(str(held))

    def run(self, select: Selectors = None) -> RunResult:
        """Load what was delivered, run the rules and marts, and reconcile the vault with the deliveries.

        Args:
            select: The units to run, as for `Project.plan`. With a selection, the vault is not reconciled.

        Returns:
            The `RunResult`, in which no unit has failed.

        Raises:
            AssertionError: If a unit fails, a delivery is held, or the reconciliation has a finding.
        """
        # `deliver` has landed every source but those that read a dedup view.
        landed = [landing_unit(model).id for model in self._workspace.source_models() if not model.source.dedup]
        result = self._project.run(self._db, select=select, exclude=landed)
        faults = [f"{unit.id}: {unit.error}" for unit in result.failed]
        faults += [str(held) for held in result.held]
        if not faults and not select:
            faults = [str(finding) for finding in self._project.check(self._db)]
        if faults:
            raise AssertionError("\n".join(faults))
        return result

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Run a query, or a statement that fills a table which the vault reads.

        Args:
            statement: SQL in DuckDB's dialect.

        Returns:
            A tuple for each row of the result.

        Raises:
            DvflowError: If the statement fails.
        """
        with self._workspace.session(self._db) as session:
            return session.engine.rows(statement)

    def rejects(self, source: str) -> list[dict[str, Any]]:
        """List the rows of a source that were trapped, and are still open.

        Args:
            source: The source's name.

        Returns:
            A dict for each row, in the order of delivery, with its columns, `error_code` and `error_reason`.

        Raises:
            DvflowError: If the source is unknown, or has not been deployed by `deliver` or `run`.
        """
        model = self._workspace.source_model(source)
        with self._workspace.session(self._db) as session:
            view = session.dialect.relation(names.open_rejects(model))
            return session.engine.run(f"SELECT * FROM {view} ORDER BY dv_delivery_id, dv_row_number").records

    def _read_time(self, source: Source, applied: Moment | None) -> datetime | None:
        """An upserted table lands as what has changed since the read before, so its reads cannot go back in time."""
        read_at = utc(applied) if applied else None
        if source.is_upserted:
            moment = read_at or utc(datetime.now(UTC))
            if moment <= self._last_reads.get(source.name, datetime.min):
                raise UsageError(
                    f"Source '{source.name}' reads an upserted table, which was last read at a time that is no earlier",
                    "Deliver its states in order, each with a later applied=.",
                )
            self._last_reads[source.name] = moment
        return read_at

    def _write_file(self, model: SourceModel, rows: Rows | SamplePath, applied: Moment | None) -> FileOrigin:
        """Put the delivery in a new folder, and return the origin that reads only that folder."""
        source = model.source
        assert isinstance(source.origin, FileOrigin)
        wrong_timestamp = f"Source '{source.name}' takes its applied timestamp in another way"
        if applied and source.applied_column:
            raise UsageError(wrong_timestamp, f"Give it in the column {source.applied_column.name}.")
        if not applied and not source.applied_column and not isinstance(rows, str | os.PathLike):
            raise UsageError(wrong_timestamp, "Add applied=.")

        number = len(list(self._directory.glob("*.delivery")))
        folder = self._directory / f"{number}.delivery"
        folder.mkdir()
        stem = f"{utc(applied):%Y-%m-%dT%H-%M-%S.%f}Z" if applied else "rows"
        if isinstance(rows, str | os.PathLike):
            file_name = stem + Path(rows).suffix if applied else Path(rows).name
            shutil.copy2(rows, folder / file_name)
            dated_by = "filename" if applied else source.origin.dated_by
            return FileOrigin(f"{folder.name}/*", source.reading, dated_by=dated_by)
        header, texts = _as_text(model, rows)
        with (folder / f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *texts])
        return FileOrigin(f"{folder.name}/*", _for_own_csv(source.reading))

    def _fill_table(self, model: SourceModel, rows: Rows | SamplePath) -> None:
        """Put the rows in the source's table. They replace the earlier ones, unless the table is only appended to."""
        table = model.source.table
        if table is None or model.source.dedup or isinstance(rows, str | os.PathLike):
            remedy = "Fill the raw table with sql()." if model.source.dedup else "Give a list of rows."
            raise UsageError(f"Source '{model.source.name}' reads {table}", remedy)
        header, texts = _as_text(model, rows)
        with self._workspace.session(self._db) as session:
            dialect = session.dialect
            relation = dialect.relation(table)
            columns = [dialect.quote(name) for name in header]
            create = "CREATE TABLE IF NOT EXISTS" if model.source.is_appended else "CREATE OR REPLACE TABLE"
            definitions = ", ".join(f"{column} VARCHAR" for column in columns)
            session.engine.execute(dialect.create_schema(table.schema))
            session.engine.execute(f"{create} {relation} ({definitions})")
            if texts:
                values = ", ".join(f"({', '.join(map(dialect.literal, row))})" for row in texts)
                session.engine.execute(f"INSERT INTO {relation} ({', '.join(columns)}) VALUES {values}")


def _for_own_csv(reading: Reading) -> Reading:
    """Keep the settings that say how values are spelled. The source's layout is not that of the file written here."""
    return replace(reading, encoding=None, delimiter=",", quote='"', escape=None, header=True, sheet=None, records=None)


def _header(source: Source) -> list[str]:
    return [column.name for column in source.columns if column.is_delivered]


def _with_every_column(source: Source, rows: Rows) -> list[dict[str, object]]:
    """Return the declared columns of each row, with NULL for those that it leaves out."""
    header, cursor = _header(source), source.cursor
    whole_rows = []
    for row in rows:
        for name in row:
            if name not in header and not source.ignores(name) and not (cursor and name == cursor.column):
                raise UsageError(f"Source '{source.name}' has no column '{name}'", did_you_mean(name, header))
        whole_rows.append({name: row.get(name) for name in header})
    return whole_rows


def _as_text(model: SourceModel, rows: Rows) -> tuple[list[str], list[list[str | None]]]:
    """Return the header and the rows as the source would deliver them."""
    header = _header(model.source)
    marks = {one.name: model.source.reading.decimal_mark for one in model.source.columns if one.type.is_numeric}
    return header, [[_text(row[name], marks.get(name)) for name in header] for row in rows]


def _text(value: object, decimal_mark: str | None) -> str | None:
    if value is None:
        return None
    if isinstance(value, float | Decimal):
        return str(value).replace(".", decimal_mark or ".")
    if isinstance(value, dict | list | bool):
        return json.dumps(value, default=str)
    return str(value)


def _as_plain_tables(value: Any, copies: dict[int, Any]) -> Any:
    """Copy a model without its `Ingest` and `Cursor` settings. DuckDB has no stages, and a trial reads tables whole.

    `copies` has each copy by the id of its original, so that the parts which were shared stay shared.
    """
    if isinstance(value, Ingest | Cursor):
        return None
    if isinstance(value, tuple):
        return tuple(_as_plain_tables(item, copies) for item in value)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    if id(value) not in copies:
        parts = {field.name: _as_plain_tables(getattr(value, field.name), copies) for field in fields(value)}
        copies[id(value)] = replace(value, **parts)
    return copies[id(value)]
