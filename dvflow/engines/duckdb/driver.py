"""DuckDB. A process that writes has the file to itself, so the writer lock is a lock on the whole file."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from filelock import FileLock, Timeout

from dvflow.engines.address import Address
from dvflow.engines.base import Engine
from dvflow.engines.connection import Reply
from dvflow.engines.duckdb.dialect import DuckDBDialect
from dvflow.engines.interruptible import interruptible
from dvflow.engines.local import configure, out_of_memory
from dvflow.errors import BadValueError, DvflowError, TransientError, UsageError
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.sqlgen.stored import StoredColumn

_log = logging.getLogger("dvflow")
_POLL_SECONDS = 0.1
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_WRITES = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b")


class DuckDBEngine(Engine):
    dialect_type = DuckDBDialect
    excludes_others = True

    def __init__(self, address: Address, settings: Settings) -> None:
        super().__init__(address, settings)
        self._temporary_kinds: dict[str, str] = {}
        self._has_budget = False
        self._is_read_only = bool(address.options.get("read_only"))
        path = Path(address.target)
        if _UNDECODED_BYTE.search(address.target):
            raise UsageError(
                f"The path of the database {path} is not valid Unicode, which DuckDB needs",
                "Name another file with --db. If the path is in UTF-8, set PYTHONUTF8=1.",
            )
        if path.is_dir() or not path.parent.is_dir():
            problem = "is a directory" if path.is_dir() else "is in a directory that does not exist"
            raise UsageError(f"The database {path} {problem}", "Name a file in an existing directory.")
        if self._is_read_only and not path.exists():
            raise UsageError(f"The database {path} does not exist", "Check --db, or run `dvflow run` first.")
        self._file_lock = FileLock(f"{path}.lock", thread_local=False)
        deadline = time.monotonic() + self.lock_wait.total_seconds()
        self._take_file(deadline)
        with self.classified(), ExitStack() as opened:
            opened.callback(self._file_lock.release)
            spill = None if self._file_lock.is_locked else opened.enter_context(TemporaryDirectory(prefix="dvflow-"))
            connection = opened.enter_context(self._connect(path, deadline))
            configure(connection)
            # At the default of 16 MB, a backlog of small files rewrites the same row group again and again.
            connection.execute("SET checkpoint_threshold = '256MB'")
            if spill:  # DuckDB would spill beside the file, where this reader may not write
                connection.execute(f"SET temp_directory = {self.dialect.literal(spill)}")
            self._connection = opened.enter_context(interruptible(connection))
            self._opened = opened.pop_all()

    def now(self) -> datetime:
        # The engine's clock is this process's, and its SQL clock stands still inside a transaction.
        return datetime.now(UTC).replace(tzinfo=None)

    def columns(self, relation: Relation) -> list[StoredColumn]:
        relation = self.dialect.located(relation)
        schema, name = (self.dialect.literal(part.lower()) for part in (relation.schema.name, relation.name))
        rows = self.rows(
            "SELECT column_name, data_type FROM duckdb_columns() WHERE database_name = current_database()"
            f" AND LOWER(schema_name) = {schema} AND LOWER(table_name) = {name} ORDER BY column_index"
        )
        return [StoredColumn(*row) for row in rows]

    def create_temporary(self, name: str, columns: Sequence[Column]) -> None:
        self._will_create(name, "TABLE")
        super().create_temporary(name, columns)

    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        kind = "VIEW" if is_columnar else "TABLE"
        self._will_create(name, kind)
        self.execute(f"CREATE OR REPLACE TEMPORARY {kind} {name} AS {query}")

    @contextmanager
    def within_memory(self, budget: str) -> Iterator[None]:
        self.execute(f"SET memory_limit = {self.dialect.literal(budget)}")
        self._has_budget = True
        try:
            yield
        finally:
            with suppress(DvflowError):
                self._lift_budget()

    def cancel(self) -> None:
        self._connection.interrupt()

    def close(self) -> None:
        with self.classified():
            self._opened.close()

    def _commit(self, targets: Sequence[Relation]) -> None:
        self._lift_budget()  # to run out of memory in a checkpoint is fatal to the connection
        super()._commit(targets)

    def _lift_budget(self) -> None:
        if self._has_budget:
            self.execute("RESET memory_limit")
            self._has_budget = False

    def _will_create(self, name: str, kind: str) -> None:
        """Drops a temporary relation of the other kind, since a view cannot replace a table, nor a table a view."""
        existing_kind = self._temporary_kinds.get(name, kind)
        if existing_kind != kind:
            self.execute(f"DROP {existing_kind} IF EXISTS temp.{name}")
        self._temporary_kinds[name] = kind

    def _take_file(self, deadline: float) -> None:
        """Takes the lock file, and says that it is waiting if that takes more than a second.

        A reader that may not write the lock file goes without. DuckDB's own lock still keeps it apart from a writer.
        """
        try:
            try:
                self._file_lock.acquire(timeout=1, poll_interval=_POLL_SECONDS / 10)
            except Timeout:
                _log.info("Waiting for another dvflow process to finish with %s", self.address)
                self._file_lock.acquire(timeout=max(deadline - time.monotonic(), 0), poll_interval=_POLL_SECONDS)
        except Timeout:
            raise self.lock_timed_out() from None
        except OSError as error:
            if self._is_read_only:
                return
            cause = f"The lock file beside {self.address} cannot be made: {error.strerror}"
            raise UsageError(cause, "Use a directory that you may write to.") from None

    def _connect(self, path: Path, deadline: float) -> duckdb.DuckDBPyConnection:
        """Opens the file, and waits while another program, such as a shell, has it open."""
        is_announced = False
        while True:
            try:
                return self._open(path)
            except PermissionError:
                raise UsageError(f"This user may not read {path}", "Check the file's permissions.") from None
            except duckdb.IOException as error:
                if not re.search("set lock|used by another process|already open", str(error)):
                    raise UsageError(f"{path} cannot be opened: {error}", "Name a DuckDB file, or a new one.") from None
                if time.monotonic() > deadline:
                    raise self.lock_timed_out() from None
                if not is_announced:
                    _log.info("Waiting for another program to close %s", path)
                    is_announced = True
                time.sleep(_POLL_SECONDS)

    def _open(self, path: Path) -> duckdb.DuckDBPyConnection:
        if path.is_file() and path.stat().st_size and not _is_database(path):
            # DuckDB would open a CSV or Parquet file as an in-memory database, and lose all that is loaded.
            raise UsageError(f"{path} is not a DuckDB database", "Name a DuckDB file, or a new one.")
        if path.suffix in (".duckdb", ".db", ".ddb") and not self._is_named_like_a_schema(path):
            return self._open_directly(path)
        # A database is named after its file, and a schema of that name would be ambiguous.
        connection = duckdb.connect()
        connection.execute(f"SET temp_directory = {self.dialect.literal(f'{path}.tmp')}")
        options = "TYPE duckdb, READ_ONLY" if self._is_read_only else "TYPE duckdb"
        connection.execute(f"ATTACH {self.dialect.literal(str(path))} AS dvflow_file ({options}); USE dvflow_file")
        return connection

    def _open_directly(self, path: Path) -> duckdb.DuckDBPyConnection:
        if self._is_read_only:
            # DuckDB refuses this if the calling program has the file open for writing, as a notebook may have.
            with suppress(duckdb.ConnectionException):
                return duckdb.connect(path, read_only=True)
        return duckdb.connect(path)

    def _is_named_like_a_schema(self, path: Path) -> bool:
        schemas = [schema.name for schema in vars(self.settings.schemas).values() if schema]
        schemas += self.settings.outside_schemas
        return path.name.split(".")[0].casefold() in {name.casefold() for name in schemas}

    def _send(self, sql: str) -> Reply:
        cursor = self._connection.execute(sql)
        rows = cursor.fetchall()
        names = tuple(column[0] for column in cursor.description or ())
        rows_written = rows[0][0] if rows and _WRITES.match(sql) else 0
        return Reply(rows, rows_written, names)

    def _lock(self, targets: Sequence[Relation]) -> None:
        """The file lock covers every table."""

    def _classify(self, error: Exception) -> DvflowError | None:
        if not isinstance(error, duckdb.Error):
            return None
        cause = f"DuckDB reports: {str(error).strip().splitlines()[0]}"
        if isinstance(error, duckdb.TransactionException) and "onflict" in cause:
            return TransientError(cause, "Run again.")
        if isinstance(error, duckdb.InterruptException):
            return DvflowError("The statement was cancelled", "Run again: it left nothing behind.")
        if isinstance(error, duckdb.OutOfMemoryException):
            return out_of_memory(error)
        is_bad_value = isinstance(error, duckdb.DataError | duckdb.InvalidInputException)
        error_type = BadValueError if is_bad_value else DvflowError
        return error_type(cause, "Run with --debug to see the statement.")

    def _comments_query(self, path: str, condition: str) -> str:
        return (
            "SELECT table_schema, table_name, name, comment FROM ("
            " SELECT database_name, schema_name AS table_schema, table_name, '' AS name, comment FROM duckdb_tables()"
            " UNION ALL SELECT database_name, schema_name, view_name, '', comment FROM duckdb_views()"
            " UNION ALL SELECT database_name, schema_name, table_name, column_name, comment FROM duckdb_columns()"
            f") WHERE database_name = current_database() AND {condition}"
        )

    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        where = f"WHERE database_name = current_database() AND LOWER(schema_name) IN ({lower_case_schemas})"
        return (
            f"SELECT schema_name, table_name FROM duckdb_tables() {where}"
            f" UNION ALL SELECT schema_name, view_name FROM duckdb_views() {where}"
        )


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"
