"""Keeps the rows of a held file out of landing, where a pipe or an external table has them before any run has looked.

Such rows stay in the table, and do not count as seen. They are read again once the manifest has changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from dvflow.engines.snowflake import stages
from dvflow.engines.snowflake.staged_files import StagedFile
from dvflow.errors import HeldError
from dvflow.intake.header import required_columns
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.staged_copy import StagedCopy, has_rows_in_table
from dvflow.landing.readers.table_landing import TableLanding
from dvflow.landing.readers.table_read import TableRead
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.model.columns import Column
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.templates import render

_FILE_IS_GONE = (
    "A required column is empty in all of the file's rows. The file has been removed or replaced, so dvflow cannot tell"
    " whether it had the column. Set 'optional: true' on the column until the rows have loaded, or dismiss them."
)


@dataclass
class HeldRowsRead(TableRead):
    """Reads only the rows of some held files, from the table itself. No stream, cursor or signature moves."""

    holds: Sequence[Arrival]

    @cached_property
    def capture(self) -> Capture:
        capture = self.table.capture(self.columns)
        versions = ", ".join(self.session.dialect.literal(held.digest) for held in self.holds)
        return replace(capture, only_rows=f"{capture.file} IN ({versions})")

    def is_idle(self) -> bool:
        return False

    def noted(self, outcome: Arrival) -> Arrival:
        last = self.arrivals.settled.get(self.table.path)
        return replace(outcome, signature=last.signature, digest=last.digest) if last else outcome


@dataclass
class StagedLanding(TableLanding):
    """With `holds`, it reads only the rows of those files. It lands them if it now can, or else dismisses them."""

    staged: StagedCopy = field(kw_only=True)
    holds: Sequence[Arrival] = field(default=(), kw_only=True)

    def _way_to_read(self, arrivals: Arrivals, columns: list[StoredColumn]) -> TableRead:
        if self.holds:
            return HeldRowsRead(self.source_table, arrivals, columns, self.mode, False, self.holds)
        return super()._way_to_read(arrivals, columns)

    def _screen(self, read: TableRead) -> list[Arrival]:
        if self.holds and self.mode == "dismiss":
            return [replace(held, status="dismissed", reason=self.reason) for held in self.holds]
        if read.capture.file is None or (self.mode == "dismiss" and not self.source.is_appended):
            return []
        engine, raw = self.session.engine, read.capture.pending_rows().raw
        if stages.ingest_of(self.model)[0].method != "external_table":
            engine.execute(
                render("landing/drop_repeats", engine.dialect, self.model.settings, flow=self.model, raw=raw)
            )
        empty_columns = self._empty_columns(read)
        before = {held.digest: held for held in read.arrivals.held if has_rows_in_table(held)}
        doubtful = {version: columns for version, columns in empty_columns.items() if columns}
        holds = {held.digest: held for held in self._holds(read, doubtful, before)}
        if holds and not self.source.is_appended:  # without that file's rows, the table would say that they are gone
            first = next(iter(holds.values()))
            raise HeldError(f"The file {first.path} cannot load, and so neither can its table. {first.reason}")
        if holds:
            versions = ", ".join(map(engine.dialect.literal, holds))
            engine.execute(f"DELETE FROM {raw} WHERE dv_change = 1 AND dv_file IN ({versions})")
        judged = {*empty_columns, *(held.digest for held in self.holds)}
        outcomes = {held.path: held for held in holds.values()}
        for version, held in before.items():
            if version in judged and version not in holds:
                outcomes.setdefault(held.path, self.staged.copied(held.path, held.signature))
        return list(outcomes.values())

    def _empty_columns(self, read: TableRead) -> dict[str, set[Column]]:
        """By each file that has new rows, the required and the protected columns in which none of them has a value."""
        rows, quote = read.capture.pending_rows(), self.session.dialect.quote
        needed = list(dict.fromkeys([*required_columns(self.source), *self.source.protected_columns]))
        counts = [f"COUNT({quote(column.name)})" for column in needed]
        found = self.session.engine.rows(
            f"SELECT {', '.join(['dv_file', *counts])} FROM {rows.raw}"
            f" WHERE {rows.condition} AND dv_file IS NOT NULL GROUP BY dv_file ORDER BY dv_file"
        )
        empty_columns = {}
        for version, *values in found:
            empty_columns[version] = {column for column, count in zip(needed, values, strict=True) if not count}
        return empty_columns

    def _holds(
        self, read: TableRead, versions: dict[str, set[Column]], before: dict[str | None, Arrival]
    ) -> Iterator[Arrival]:
        """Rows cannot tell a missing column from an empty one, so the files' headers decide."""
        if not versions:
            return
        method = stages.ingest_of(self.model)[0].method
        # A new look, since a pipe may have loaded a file that the run's own listing lacks.
        listed = {name: file for file in self.staged.stage.files() for name in file.recorded_names}
        still_there: dict[StagedFile, str] = {}
        for version, empty_columns in versions.items():
            modified, _, name = version.partition("|")
            file = listed.get(name)
            if file and (not modified or file.is_version(datetime.fromisoformat(modified))):
                still_there[file] = version
            elif empty_columns.isdisjoint(required_columns(self.source)):
                continue
            elif version in before:
                yield before[version]
            elif method == "pipe":  # before a COPY, a run has looked
                yield Arrival(
                    f"{self.staged.path(name)} of {modified[:19]}", "held", None, version, reason=_FILE_IS_GONE
                )
        # An external table reads only the exact names that it has columns for.
        only_names = [column.name for column in read.columns] if method == "external_table" else None
        for file, fault in self.staged.faults(list(still_there), only_names=only_names):
            yield Arrival(self.staged.path(file.name), "held", file.signature, still_there[file], reason=str(fault))
