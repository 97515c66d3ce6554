"""Databricks and other Spark engines, through Spark Connect.

There are no transactions and no locks. One session at a time writes, under a lease in a Delta table: of two updates
that race for it, Delta lets only one commit.
"""

from __future__ import annotations

import atexit
import hashlib
import re
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta

from dvflow.engines.address import Address
from dvflow.engines.base import Engine
from dvflow.engines.catalog import Catalog
from dvflow.engines.connection import Reply
from dvflow.engines.databricks.dialect import DatabricksDialect
from dvflow.engines.databricks.local_spark import for_local_engine
from dvflow.errors import BadValueError, DvflowError, TransientError, UsageError, needs_extra
from dvflow.model.columns import Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings
from dvflow.sqlgen.stored import StoredColumn


@contextmanager
def _main_with_a_file() -> Iterator[None]:
    """Gives `__main__` a file name for the length of the block.

    It has none under `python -c` or in a worker. pyspark then assumes that it is running its own doctests, and exits.
    """
    main = vars(sys.modules["__main__"])
    had_file = "__file__" in main
    main.setdefault("__file__", "")
    try:
        yield
    finally:
        if not had_file:
            del main["__file__"]


with needs_extra("databricks", "pyspark"), warnings.catch_warnings(action="ignore"), _main_with_a_file():
    import pyspark
    from pyspark.errors import PySparkException
    from pyspark.logger import PySparkLogger
    from pyspark.sql.connect.session import SparkSession

LEASE = timedelta(minutes=5)
_WRITES = re.compile(r"(INSERT|UPDATE|DELETE)\b")
_INSERT = re.compile(r"INSERT INTO (?P<table>(?:`[^`]*`|[\w.])+)")
_TRANSIENT = re.compile(r"Concurrent\w*Exception|DELTA_CONCURRENT|conflict|UNAVAILABLE|RETRIES_EXCEEDED", re.IGNORECASE)
_ROWS_PER_UPLOAD = 200_000
# The client prints each error that it raises, even where dvflow only asks whether a table exists.
_is_dvflows_call = ContextVar("is_dvflows_call", default=False)
PySparkLogger.getLogger("SQLQueryContextLogger").addFilter(lambda record: not _is_dvflows_call.get())


class DatabricksEngine(Engine):
    dialect_type = DatabricksDialect

    def __init__(self, address: Address, settings: Settings) -> None:
        super().__init__(address, settings)
        self._location = address.options.get("location")
        self._holder = self.dialect.literal(uuid.uuid4().hex)
        self._lease_table = self.dialect.relation(settings.schemas.ledger.relation("lease"))
        self._renewed_at: float | None = None
        self._closing = threading.Event()
        self._scratch: set[str] = set()
        self._reports_inserted_rows = False  # until an INSERT has shown that it does
        with self.classified(), warnings.catch_warnings(action="ignore"):
            self._spark = SparkSession(address.target)
            # At exit the client would otherwise retry for ten minutes against a server that is gone.
            atexit.unregister(getattr(self._spark.client, "_on_exit", self.close))
            self._spark.conf.set("spark.sql.session.timeZone", "UTC")
            # Without it, a small decimal becomes text such as 0E-8, which would hash differently.
            self._spark.conf.set("spark.sql.ansi.enabled", "true")

    @contextmanager
    def transaction(self, *targets: Relation) -> Iterator[None]:
        """Takes the lease, and starts no transaction. The next writer repairs or repeats what a failure leaves."""
        self._lock(targets)
        yield

    @contextmanager
    def classified(self) -> Iterator[None]:
        token = _is_dvflows_call.set(True)
        try:
            with super().classified():
                yield
        finally:
            _is_dvflows_call.reset(token)

    def catalog(self, schemas: Iterable[Schema]) -> Catalog:
        relations = []
        for schema in schemas:
            with suppress(_AbsentError):
                tables = self.rows(f"SHOW TABLES IN {self.dialect.schema(schema)}")
                relations += [(schema.name, name) for _, name, *_ in tables]
        return Catalog(self.dialect, relations)

    def columns(self, relation: Relation) -> list[StoredColumn]:
        try:
            with self.classified():
                types = self._column_types(self.dialect.relation(relation))
        except _AbsentError:
            return []
        return [StoredColumn(name, "TIMESTAMP_LTZ" if native == "timestamp" else native) for name, native in types]

    def create_temporary(self, name: str, columns: Sequence[Column]) -> None:
        """Creates an ordinary table, which no other session uses while this one holds the lease."""
        self._lock(())
        table = self.dialect.temporary(name)
        listed = ", ".join(f"{self.dialect.quote(column.name)} {self.dialect.type(column.type)}" for column in columns)
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"CREATE TABLE {table} ({listed}) USING DELTA")
        self.execute(f"DELETE FROM {table}")
        self._scratch.add(table)

    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        from pyarrow import Table, parquet

        from dvflow.engines.local import exported

        self.create_temporary(name, columns)
        listed = ", ".join(self.dialect.cast(self.dialect.quote(column.name), column.type) for column in columns)
        with exported(columns, query, "rows.parquet", "FORMAT parquet") as (path, _), parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_ROWS_PER_UPLOAD):
                with self.classified():
                    self._spark.createDataFrame(Table.from_batches([batch])).createOrReplaceTempView("dv_upload")
                self.execute(f"INSERT INTO {self.dialect.temporary(name)} SELECT {listed} FROM dv_upload")

    def cancel(self) -> None:
        with suppress(PySparkException):
            self._spark.interruptAll()

    def close(self) -> None:
        self._closing.set()
        if self._renewed_at is not None:
            with suppress(DvflowError), self.classified():
                for table in self._scratch:
                    self._send(f"DELETE FROM {table}")
                self._send(f"UPDATE {self._lease_table} SET holder = NULL WHERE holder = {self._holder}")

    def _send(self, sql: str) -> Reply:
        is_write = bool(_WRITES.match(sql))
        if is_write and self._renewed_at and time.monotonic() - self._renewed_at > LEASE.total_seconds() / 2:
            raise TransientError("The lease ran out while this worker stood still", "Run again.")
        if self._location:
            if sql.startswith("CREATE TABLE") and sql.endswith("USING DELTA"):
                # Sail checks NOT NULL before a query's own filter, and so fails on rows that would never be inserted.
                sql = sql.replace(" NOT NULL", "")
                sql += f" LOCATION {self.dialect.literal(_table_folder(self._location, sql))}"
            sql = for_local_engine(sql, self._column_types)
        if insert := _INSERT.match(sql):
            return Reply([], count=self._insert(sql, insert["table"]))
        frame = self._spark.sql(sql)
        rows = [tuple(row) for row in frame.collect()]
        if not rows:
            return Reply(rows)
        if is_write:
            return Reply(rows, count=rows[0][0])
        return Reply(rows, names=tuple(frame.columns))

    def _insert(self, sql: str, table: str) -> int:
        """Returns the number of rows inserted. Not every server reports it, and landing acts on it."""
        counting = f"SELECT COUNT(*) FROM {table}"
        before = None if self._reports_inserted_rows else self._spark.sql(counting).collect()[0][0]
        if reported := self._spark.sql(sql).collect():
            self._reports_inserted_rows = True
            return int(reported[0][0])
        if before is None:
            self._reports_inserted_rows = False
            raise TransientError("Spark has stopped reporting how many rows it inserts", "Run again.")
        return int(self._spark.sql(counting).collect()[0][0] - before)  # nobody else writes under the lease

    def _column_types(self, table: str) -> list[tuple[str, str]]:
        return self._spark.sql(f"SELECT * FROM {table}").dtypes

    def _lock(self, targets: Sequence[Relation]) -> None:
        """Waits for the lease, which covers every target and is kept until the engine closes."""
        if self._renewed_at is not None:
            return
        ledger = self.settings.schemas.ledger
        if not self.columns(ledger.relation("lease")):
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {self.dialect.schema(ledger)}")
            self.execute(
                f"CREATE TABLE IF NOT EXISTS {self._lease_table} (holder STRING, expires TIMESTAMP_NTZ) USING DELTA"
            )
        if not self.value(f"SELECT COUNT(*) FROM {self._lease_table}"):
            self.execute(f"INSERT INTO {self._lease_table} SELECT CAST(NULL AS STRING), {self.dialect.clock}")
        deadline = time.monotonic() + self.lock_wait.total_seconds()
        while not self._take_lease(f"holder IS NULL OR expires < {self.dialect.clock}"):
            if time.monotonic() > deadline:
                raise self.lock_timed_out()
            time.sleep(1)
        threading.Thread(target=self._keep_lease, daemon=True).start()

    def _take_lease(self, condition: str) -> bool:
        """Takes or renews the lease if its row meets `condition`, and returns whether that succeeded."""
        asked_at = time.monotonic()
        until = self.dialect.add_microseconds(self.dialect.clock, str(LEASE // timedelta(microseconds=1)))
        with suppress(TransientError), self.classified():
            self._spark.sql(
                f"UPDATE {self._lease_table} SET holder = {self._holder}, expires = {until} WHERE {condition}"
            ).collect()
            holders = self._spark.sql(f"SELECT DISTINCT holder = {self._holder} FROM {self._lease_table}").collect()
            if [tuple(row) for row in holders] == [(True,)]:
                self._renewed_at = asked_at
        return self._renewed_at == asked_at

    def _keep_lease(self) -> None:
        while not self._closing.wait(LEASE.total_seconds() / 10):
            with suppress(DvflowError):
                self._take_lease(f"holder = {self._holder}")

    def _classify(self, error: Exception) -> DvflowError | None:
        if not isinstance(error, PySparkException):
            return None
        message = str(error).strip().partition("\n")[0][:1000]
        if re.search(r"(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND|(?i:(table|database|view) not found)", message):
            return _AbsentError(f"Spark reports: {message}", "Check the name.")
        if "SQL_CONF_NOT_FOUND" in message:  # a client asks for the settings of its own release before it uploads
            return self._client_is_too_new()
        error_type: type[DvflowError] = DvflowError
        if _TRANSIENT.search(message):
            error_type = TransientError
        elif (error.getSqlState() or "").startswith("22"):
            error_type = BadValueError
        return error_type(f"Spark reports: {message}", "Run with --debug to see the statement.")

    def _client_is_too_new(self) -> UsageError:
        release = ".".join(self._spark.version.split(".")[:2])
        return UsageError(
            f"The Spark client {pyspark.__version__} cannot send files to this server, which has Spark {release}",
            f"Install the server's release of the client: pip install 'pyspark-client=={release}.*'",
        )

    def _details(
        self, relations: Sequence[Relation], query: Callable[[str, str], str]
    ) -> dict[Relation, dict[str, str]]:
        """Only Unity Catalog has an information schema, and keys. Without it, nothing is found to comment on."""
        if not self._location:
            with suppress(_AbsentError):
                return super()._details(relations, query)
        return {}

    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        raise NotImplementedError("SHOW TABLES serves instead")


class _AbsentError(DvflowError):
    """There is no such table or schema."""


def _table_folder(location: str, create_table: str) -> str:
    """The folder under `location` for the table that the statement creates."""
    name_parts = re.findall(r"`([^`]+)`", create_table.partition(" (")[0])
    folder = "/".join([location, *name_parts])
    if name_parts[-1].startswith("scratch_"):
        # Its files outlive a DROP, and the next scratch table of this name may have other columns.
        folder += f"_{hashlib.sha256(create_table.encode()).hexdigest()[:8]}"
    return folder
