"""Lists the files of a source's stage, reads their headers, and copies chosen ones into the source's table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from dvflow.engines.base import Engine
from dvflow.engines.quoting import without_values
from dvflow.engines.snowflake import stages
from dvflow.engines.snowflake.streams import show
from dvflow.errors import DvflowError, HeldError, TransientError
from dvflow.model.vault import SourceModel

_FILES_PER_COPY = 1000  # Snowflake's limit
_HEADERS_PER_QUERY = 50
_CLOCK_SLACK = timedelta(seconds=1)  # LIST gives whole seconds


@dataclass(frozen=True)
class StagedFile:
    """One version of a file.

    Attributes:
        name: Its path below the stage.
        listed_name: What LIST calls it, with the stage or the bucket in front.
        checksum: Its size and the storage's checksum. None if the storage gives no checksum.
    """

    name: str
    listed_name: str
    checksum: str | None
    modified: datetime

    @property
    def signature(self) -> str:
        """As for COPY, a file that is staged again with the same checksum is the same file."""
        return self.checksum or self.modified.isoformat()

    @property
    def recorded_names(self) -> tuple[str, str]:
        """What METADATA$FILENAME may call it. On an external stage, that starts at the bucket or the container."""
        scheme, _, location = self.listed_name.partition("://")
        return self.name, location.split("/", 2 if scheme == "azure" else 1)[-1] or self.name

    def is_version(self, modified: datetime | None) -> bool:
        return modified is not None and abs(modified - self.modified) <= _CLOCK_SLACK


@dataclass(frozen=True)
class Stage:
    engine: Engine
    model: SourceModel

    def files(self) -> list[StagedFile]:
        """The files that match the source's pattern, but for folders and markers, which have no bytes."""
        from email.utils import parsedate_to_datetime  # slow to import, and only a staged source needs it

        files = []
        for row in self.engine.run(self._statement("list")).records:
            if row["size"] and not row["name"].endswith("/"):
                checksum = f"{row['size']} {row['md5']}" if row["md5"] else None
                modified = parsedate_to_datetime(row["last_modified"]).astimezone(UTC).replace(tzinfo=None)
                files.append(StagedFile(self._below_stage(row["name"]), row["name"], checksum, modified))
        return files

    def headers(self, files: Sequence[StagedFile]) -> Iterator[tuple[StagedFile, list[str] | HeldError]]:
        """Each file with the names of its columns, or with the reason why Snowflake cannot tell them."""
        for start in range(0, len(files), _HEADERS_PER_QUERY):
            yield from self._headers(files[start : start + _HEADERS_PER_QUERY])

    def in_table(self, files: Sequence[StagedFile]) -> set[StagedFile]:
        """Those of the files that have rows in the table. Unlike Snowflake's load history, this never expires."""
        if not files:
            return set()
        since = min(file.modified for file in files) - _CLOCK_SLACK
        versions: dict[str, list[datetime]] = {}
        for name, modified in self.engine.rows(self._statement("loaded_files", since=since)):
            versions.setdefault(name, []).append(modified)
        found = set()
        for file in files:
            if any(file.is_version(version) for name in file.recorded_names for version in versions.get(name, ())):
                found.add(file)
        return found

    def copy(self, files: Sequence[StagedFile]) -> set[StagedFile]:
        """Copies files that the table lacks, and returns those that Snowflake reports as loaded."""
        if not files:
            return set()
        # COPY skips a file that is older than its 64 days of history. The table tells better, if all rows name a file.
        _, table = stages.ingest_of(self.model)
        loads_old_files = not self.engine.count_rows(table, f"{self.engine.dialect.quote('file_name')} IS NULL")
        loaded = set()
        for start in range(0, len(files), _FILES_PER_COPY):
            names = [file.name for file in files[start : start + _FILES_PER_COPY]]
            with self.engine.transaction():
                reply = self.engine.run(self._statement("copy", files=names, loads_old_files=loads_old_files))
            # If it has processed no file, the reply is a single sentence.
            loaded |= {row[0] for row in reply.rows if len(row) > 1 and row[1].upper() == "LOADED"}
        return {file for file in files if file.listed_name in loaded}

    def _headers(self, files: Sequence[StagedFile]) -> Iterator[tuple[StagedFile, list[str] | HeldError]]:
        try:
            rows = self.engine.rows(self._statement("headers", files=[file.name for file in files]))
        except TransientError:
            raise
        except DvflowError as error:
            if len(files) == 1:
                yield files[0], HeldError(f"Snowflake cannot read the file's columns. {without_values(error)}")
            else:  # one bad file fails the query for all
                yield from self._headers(files[: len(files) // 2])
                yield from self._headers(files[len(files) // 2 :])
            return
        for position, file in enumerate(files):
            yield file, [column for number, column, _ in rows if number == position]

    def _below_stage(self, listed_name: str) -> str:
        _, is_external, location = listed_name.partition("://")
        if not is_external:
            return listed_name.partition("/")[2]
        # If the URL does not end in a slash, the name starts with one. Snowflake joins the two as they are.
        return location.removeprefix(self._url.partition("://")[2])

    @cached_property
    def _url(self) -> str:
        ingest, _ = stages.ingest_of(self.model)
        stage = show(self.engine, "STAGES", ingest.stage)
        return str(stage["url"]) if stage else ""

    def _statement(self, step: str, **values: object) -> str:
        return stages.statement(step, self.engine.dialect, self.model, **values)
