"""PostgreSQL. The writer lock is an advisory lock, which ends with its transaction however that ends."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import timedelta

from dvflow.engines.address import Address
from dvflow.engines.base import Engine
from dvflow.engines.catalog import Catalog
from dvflow.engines.connection import Reply, Row
from dvflow.engines.postgres.address import unreadable_address
from dvflow.engines.postgres.dependent_views import STAND_IN, DependentViews
from dvflow.engines.postgres.dialect import PostgresDialect
from dvflow.errors import BadValueError, DvflowError, TooLargeError, TransientError, UsageError, needs_extra
from dvflow.model.columns import Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings
from dvflow.sqlgen.stored import StoredColumn

with needs_extra("postgres", "psycopg"):
    import psycopg

    from dvflow.engines.postgres import pooling
    from dvflow.engines.postgres.timestamps import AnyTimestampLoader

# Connection faults, rollbacks, too many connections, a terminated or starting server, and an idle transaction's end.
_TRANSIENT_STATES = ("08", "40001", "40P01", "53300", "57P01", "57P02", "57P03", "57P05", "25P03")
_REFUSED_LOGIN = (
    "authentication failed",
    "does not exist",
    "no password supplied",
    "pg_hba.conf",
    "not permitted",
    "no such database",  # PgBouncer's words
    "no such user",
)
_LIMIT_EXCEEDED = "54000"
_TOO_DEEP = "54001"
_LOCK_NOT_AVAILABLE = "55P03"
_INVALID_TABLE_DEFINITION = "42P16"
_REMEDIES = {
    "42501": "Grant what `dvflow grants` prints, or deploy as the owner and run with --no-ddl.",
    "57014": "If it ran out of time, raise 'timeouts: {statement: …}' in the manifest.",
    "2BP01": "Drop your own views that read it, deploy, and create them again.",
}
# A row has 8,160 bytes. A value takes at most 24 of them, since a longer one is stored outside the row.
_COLUMNS_THAT_ALWAYS_FIT = 250
_BYTES_THAT_ALWAYS_FIT = 7000


class PostgresEngine(Engine):
    dialect_type = PostgresDialect
    # Each statement must see what the lock's previous holder committed.
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, address: Address, settings: Settings) -> None:
        super().__init__(address, settings)
        self._guard: str | None = None  # only behind a pooler
        self._kept: str | None = None
        self._dependent_views: DependentViews | None = None
        with self.classified():
            target = _connection_string(address)
            self._connection = psycopg.connect(target, autocommit=True, prepare_threshold=None)
            self._connection.adapters.register_loader("timestamp", AnyTimestampLoader)
            try:
                self._start_session(target)
            except BaseException:
                self.close()
                raise

    def refuse_other_databases(self, schemas: Iterable[Schema]) -> None:
        own_names = {self._database, self._connection.info.dbname}  # a pooler may have its own name for it
        for schema in schemas:
            if schema.database and own_names.isdisjoint([schema.database, self.dialect.fold(schema.database)]):
                raise UsageError(
                    f"The schema {schema} is in the database '{schema.database}', but this connection is to"
                    f" '{self._database}', and PostgreSQL cannot reach one database from another",
                    f"Connect to '{schema.database}', or correct the name. To read a table of another database, import"
                    " it with postgres_fdw and name the foreign table.",
                )

    def require_room_in_rows(self, table: Relation, column_count: int, condition: str) -> None:
        if column_count < _COLUMNS_THAT_ALWAYS_FIT:
            return
        # Only the server knows what it can move out of a row, so it is given a copy with padding that it cannot move.
        padding = ", ".join(f"CAST('' AS NAME) AS dv_padding_{number}" for number in range(4))  # 64 bytes each
        self.execute(
            f"CREATE TEMPORARY TABLE dv_padded AS SELECT {padding}, * FROM {self.dialect.relation(table)} dv_row"
            f" WHERE {condition} AND PG_COLUMN_SIZE(dv_row) > {_BYTES_THAT_ALWAYS_FIT}; DROP TABLE pg_temp.dv_padded"
        )

    def catalog_of(self, relations: Sequence[Relation]) -> Catalog:
        names = ", ".join(self.dialect.literal(self.dialect.fold(relation.name)) for relation in relations)
        rows = self.rows(
            "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON relnamespace = n.oid"
            f" WHERE relkind IN ('r', 'v', 'p', 'm', 'f') AND relname IN ({names})"
        )
        return Catalog(self.dialect, rows)

    def columns(self, relation: Relation) -> list[StoredColumn]:
        self.refuse_other_databases([relation.schema])
        rows = self.rows(
            "SELECT attname, FORMAT_TYPE(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped"
            f" AND attrelid = {self._regclass(relation)} ORDER BY attnum"
        )
        return [StoredColumn(*row) for row in rows]

    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        from dvflow.engines.postgres.copy_text import copy_text  # which imports DuckDB

        self.create_temporary(name, columns)
        with (
            self.transaction() if self._guard else nullcontext(),  # COPY cannot carry the guard, but BEGIN can
            self.classified(),
            self._connection.cursor().copy(f"COPY pg_temp.{name} FROM STDIN".encode()) as copy,
            closing(copy_text(columns, query)) as batches,
        ):
            for batch in batches:
                copy.write(batch)
        self.analyze(f"pg_temp.{name}")

    def keep_rows(self, query: str, column_count: int, version: str, *, has_join: bool) -> str | None:
        if column_count >= _COLUMNS_THAT_ALWAYS_FIT:
            return None
        table = self.dialect.temporary(f"dv_kept_{hashlib.sha256(f'{version} {query}'.encode()).hexdigest()[:32]}")
        if self._kept not in (None, table):
            self.execute(f"DROP TABLE IF EXISTS {self._kept}")
        self._kept = table
        # Unlike an INSERT, this may use parallel workers. The planner cannot know how much a hash costs.
        # But workers would join in shared memory, of which a server in a container often has only 64 MB.
        self.execute(f"SET LOCAL {'max_parallel_workers_per_gather' if has_join else 'parallel_tuple_cost'} = 0")
        if self.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS {table} AS {query}"):
            self.analyze(table)
        return table

    @contextmanager
    def keeping_views(self, own: Iterable[Relation]) -> Iterator[None]:
        if self._dependent_views:  # the outermost block restores them
            yield
            return
        self._dependent_views = DependentViews(self, own)
        try:
            yield
            self._dependent_views.restore()
        finally:
            self._dependent_views = None

    def clear_views_on(self, table: Relation) -> None:
        assert self._dependent_views is not None
        self._dependent_views.drop(self.dialect.relation(table), with_itself=False)

    def drop_to_replace(self, relation: Relation, kind: str) -> None:
        assert self._dependent_views is not None
        self._dependent_views.drop(self.dialect.relation(relation), with_itself=True)

    def has_view(self, view: Relation, statement: str) -> bool:
        if view not in self.sql_marts:
            return True
        return STAND_IN not in (self.value(f"SELECT PG_GET_VIEWDEF({self._regclass(view)})") or STAND_IN)

    def replace_views(self, views: Sequence[tuple[Relation, str]]) -> None:
        """In place, PostgreSQL only lets a view gain columns at its end. Any other is dropped first."""
        if not views:
            return
        self.execute("SAVEPOINT dv_views")
        try:
            super().replace_views(views)
        except _ShapeChangedError:
            self.execute("ROLLBACK TO SAVEPOINT dv_views")
            with self.keeping_views(relation for relation, _ in views):
                for relation, statement in views:
                    self._replace_view(relation, statement)

    def analyze(self, *tables: str) -> None:
        self.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")

    def expect_bulk(self) -> None:
        # The planner takes a chain of CTEs for a single row, and would compare every row with every other.
        # It would also merge on a key alone, and so compare each version of that key with every other.
        self.execute("SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off")

    def expect_lookups(self) -> None:
        # A table may have no statistics yet. Nested loops stay off, since even a few keys can have many rows.
        self.execute("SET LOCAL enable_nestloop = off; SET LOCAL enable_seqscan = off")

    def deletions_mark(self, table: Relation) -> Row | None:
        # TRUNCATE deletes no rows, but gives the table a new file.
        marks = self.rows(
            "SELECT PG_STAT_GET_TUPLES_DELETED(oid), relfilenode FROM pg_class"
            f" WHERE oid = {self._regclass(table)} AND relkind = 'r' AND CURRENT_SETTING('track_counts') = 'on'"
        )
        return marks[0] if marks else None

    def readers(self, relation: Relation, kind: str = "TABLE") -> list[str]:
        rows = self.rows(
            "SELECT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE PG_GET_USERBYID(a.grantee) END"
            f" FROM pg_class c, ACLEXPLODE(c.relacl) a WHERE c.oid = {self._regclass(relation)}"
            " AND a.privilege_type = 'SELECT' AND a.grantee <> c.relowner"
        )
        return [role for (role,) in rows]

    def has_future_table_grants(self, schema: Schema, role: str) -> bool:
        schema_name = self.dialect.literal(self.dialect.schema(schema))
        role_name = self.dialect.literal(self.dialect.fold(role))
        grants = self.rows(
            "SELECT 1 FROM pg_default_acl, ACLEXPLODE(defaclacl) a"
            " WHERE defaclobjtype = 'r' AND a.privilege_type = 'SELECT'"
            f" AND defaclnamespace IN (0, CAST(TO_REGNAMESPACE({schema_name}) AS OID))"
            f" AND CASE WHEN a.grantee = 0 THEN TRUE ELSE PG_HAS_ROLE({role_name}, a.grantee, 'USAGE') END"
        )
        return bool(grants)

    def label(self, unit_id: str, kind: str, run_id: str) -> None:
        self.execute(f"SET application_name = {self.dialect.literal(f'dvflow {unit_id}'[:63])}")

    def cancel(self) -> None:
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=10)

    def close(self) -> None:
        self._connection.close()

    def _regclass(self, relation: Relation) -> str:
        """The expression for a relation's id in the catalog, which is NULL if there is no such relation."""
        return f"TO_REGCLASS({self.dialect.literal(self.dialect.relation(relation))})"

    def _replace_view(self, view: Relation, statement: str) -> None:
        assert self._dependent_views is not None
        self.execute("SAVEPOINT dv_view")
        try:
            self.execute(statement)
        except _ShapeChangedError:
            self.execute("ROLLBACK TO SAVEPOINT dv_view")
            self._dependent_views.drop(self.dialect.relation(view), with_itself=True)
            self.execute(statement)

    def _start_session(self, target: str) -> None:
        """Checks the connection, and only then changes its settings, which could otherwise reach other clients."""
        encoding = self._connection.info.parameter_status("server_encoding")
        if encoding != "UTF8":
            raise UsageError(f"{self.address} is encoded in {encoding}", "Use a database created with ENCODING 'UTF8'.")
        ((process_id, database),) = self._send("SELECT pg_backend_pid(), current_database()").rows
        self._database: str = database
        # At login the server gives its process id, whereas a pooler makes one up.
        if process_id == self._connection.info.backend_pid:
            self._send(self._session_settings("'work_mem', 'temp_buffers'"))
            return
        if not pooling.has_own_session(self._connection, target, self.address):
            raise pooling.shared_session_error(self.address)
        claim, guard = pooling.claim_and_guard()
        # temp_buffers cannot be changed once an earlier client of the session has used a temporary table.
        self._send("; ".join([claim, self._session_settings("'work_mem'")]))
        self._guard = guard

    def _session_settings(self, memory_settings: str) -> str:
        """`memory_settings` is an SQL list of the settings to raise, unless an administrator has set them."""
        timeouts = self.settings.timeouts
        lock = _milliseconds(timeouts.lock)
        statement = _milliseconds(timeouts.statement)
        return (
            "SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET extra_float_digits = 1; SET jit = off;"
            " SET standard_conforming_strings = on; SET client_min_messages = error;"
            " SET default_statistics_target = 10;"
            f" SET lock_timeout = {_milliseconds(self.lock_wait)}; SET statement_timeout = {statement};"
            # A paused worker loses its lock, and with it the connection through which it could write.
            f" SET idle_in_transaction_session_timeout = {max(lock // 2, 1000)};"
            " SELECT SET_CONFIG(name, '64MB', FALSE) FROM pg_settings"
            f" WHERE name IN ({memory_settings}) AND source = 'default';"
            " SELECT SET_CONFIG(name, '2s', FALSE) FROM pg_settings"
            " WHERE name = 'client_connection_check_interval' AND VERSION() ILIKE '%linux%'"
        )

    def _send(self, sql: str) -> Reply:
        if self._guard and self._connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            # Statements that are sent together share a transaction, and no pooler changes the session within one.
            sql = f"{sql}\n; {self._guard}"
        cursor = self._connection.execute(sql.encode())
        if cursor.description is None:
            return Reply([], max(cursor.rowcount, 0))
        return Reply(cursor.fetchall(), 0, tuple(column.name for column in cursor.description))

    def _lock(self, targets: Sequence[Relation]) -> None:
        if targets:
            self.run("; ".join(f"SELECT pg_advisory_xact_lock({_lock_key(target)})" for target in targets))

    @contextmanager
    def _long_lock(self, targets: Sequence[Relation]) -> Iterator[None]:
        try:
            self.run("; ".join(f"SELECT pg_advisory_lock({_lock_key(target)})" for target in targets))
            yield
        finally:
            with suppress(DvflowError):  # a lost connection holds no lock
                self.run("; ".join(f"SELECT pg_advisory_unlock({_lock_key(target)})" for target in targets))

    def _classify(self, error: Exception) -> DvflowError | None:
        if not isinstance(error, psycopg.Error):
            return None
        state = error.sqlstate or ""
        message = error.diag.message_primary or " ".join(str(error).split())
        cause = f"PostgreSQL reports: {message}"
        if state == _LOCK_NOT_AVAILABLE:
            return self.lock_timed_out()
        if state == pooling.SESSION_LOST:
            return pooling.shared_session_error(self.address)
        if "query_wait_timeout" in message:  # PgBouncer's words
            return TransientError(
                f"The pooler at {self.address} had no free session in time",
                "Enlarge the pool, or lower --jobs: a run keeps one session for each job.",
            )
        if _is_too_large(state, message):
            return TooLargeError(
                cause,
                "A row must fit a page of 8 kB, and only values of more than 24 bytes are stored outside it. Declare"
                " fewer columns in one source, or shorten the values.",
            )
        if state == _TOO_DEEP:
            return TooLargeError(cause, "If a JSON value is nested thousands deep, flatten it, or declare it as text.")
        if "pgcrypto" in message:
            return DvflowError(
                f"SHA-1 needs the pgcrypto extension. {cause}",
                "Have an administrator run CREATE EXTENSION pgcrypto, or set 'hash: {algorithm: sha256}'.",
            )
        if not state and isinstance(error, psycopg.ProgrammingError):
            return unreadable_address()
        if not state and any(words in message for words in _REFUSED_LOGIN):
            return DvflowError(cause, f"Check the user, password and database of {self.address}.")
        if state.startswith(_TRANSIENT_STATES) or (not state and isinstance(error, psycopg.OperationalError)):
            return TransientError(cause, f"Check that the server at {self.address} is running.")
        if state == _INVALID_TABLE_DEFINITION:
            return _ShapeChangedError(cause)
        error_type = BadValueError if state.startswith("22") else DvflowError
        return error_type(cause, _REMEDIES.get(state, "Run with --debug to see the statement."))

    def _comments_query(self, path: str, condition: str) -> str:
        return (
            "WITH found AS (SELECT * FROM (SELECT c.oid AS id, nspname AS table_schema, relname AS table_name"
            f" FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace) r WHERE {condition})"
            " SELECT table_schema, table_name, '', OBJ_DESCRIPTION(id, 'pg_class') FROM found"
            " UNION ALL SELECT table_schema, table_name, CAST(attname AS TEXT), COL_DESCRIPTION(id, attnum)"
            " FROM found JOIN pg_attribute ON attrelid = id WHERE attnum > 0 AND NOT attisdropped"
        )

    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        return (
            "SELECT nspname, COALESCE(relname, '') FROM pg_namespace n"
            " LEFT JOIN pg_class ON relnamespace = n.oid AND relkind IN ('r', 'v', 'p', 'm', 'f')"
            f" WHERE LOWER(nspname) IN ({lower_case_schemas})"
        )


class _ShapeChangedError(DvflowError):
    """A view's columns cannot be replaced in place."""


def _lock_key(target: Relation) -> int:
    return int.from_bytes(hashlib.sha256(f"dvflow {target}".casefold().encode()).digest()[:8]) >> 1


def _connection_string(address: Address) -> str:
    try:
        given = psycopg.conninfo.conninfo_to_dict(address.target, **address.options)
    except UnicodeError:  # a % in a password, read as an escape
        raise unreadable_address() from None
    defaults = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 30), "application_name": "dvflow"}
    return psycopg.conninfo.make_conninfo("", **{**defaults, **given, "client_encoding": "UTF8"})


def _is_too_large(state: str, message: str) -> bool:
    """Whether a row, an index entry or a value is over one of the server's limits."""
    if state == _LIMIT_EXCEEDED:
        return "wraparound" not in message  # a server that has run out of transaction ids gives the same state
    return message.startswith("invalid memory alloc request size")  # a value of more than 1 GB


def _milliseconds(timeout: timedelta) -> int:
    """The timeout in milliseconds, up to the largest value that a setting takes."""
    return min(int(timeout.total_seconds() * 1000), 2**31 - 1)
