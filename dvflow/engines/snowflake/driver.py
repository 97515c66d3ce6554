"""Snowflake. DDL commits there, so none is sent inside a transaction."""

from __future__ import annotations

import json
import logging
import math
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from dvflow.engines.address import Address
from dvflow.engines.base import Engine
from dvflow.engines.catalog import Catalog
from dvflow.engines.connection import Reply
from dvflow.engines.snowflake import read_ahead
from dvflow.engines.snowflake.dialect import SnowflakeDialect
from dvflow.engines.snowflake.future_grants import will_read
from dvflow.engines.snowflake.locks import TableLock, kept_busy
from dvflow.engines.snowflake.parameters import session_parameters
from dvflow.engines.snowflake.streams import change_token, view_text
from dvflow.errors import BadValueError, DvflowError, TooLargeError, TransientError, UsageError, needs_extra
from dvflow.model.columns import TEXT, Column
from dvflow.model.names import RESERVED_PREFIX, deployment_lock
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings
from dvflow.sqlgen.stored import StoredColumn

with needs_extra("snowflake", "snowflake"):
    from snowflake import connector
    from snowflake.connector import errors

_log = logging.getLogger("dvflow.sql")
_MOST_SHOWN = 10_000  # SHOW leaves out any further objects
_LOCK_TIMEOUT = 625
_NO_SUCH_OBJECT = 2003
_CANNOT_CONNECT = 250001
_VALUE_TOO_LONG = (100074, 100078, 100082)
# The query follows the first AS outside a name or a comment. A view that someone has made secure does not match,
# since it would no longer be so once it was restated.
_VIEW_TEXT = re.compile(
    r"""CREATE( OR \w+)? VIEW (?>'(?:[^'\\]|\\.)*'|"[^"]*"|/\*.*?\*/|[^'"])*?\sAS\s+(?P<query>.*)""",
    re.IGNORECASE | re.DOTALL,
)
_TRANSIENT = {
    603: "an internal error",
    608: "a transaction that was aborted",
    609: "a transaction that was aborted",
    628: "a deadlock",
    250002: "a closed connection",
    250003: "a failed request",
    250005: "a failed request",
    251011: "a connection timeout",
    251012: "a retryable response",
    252007: "a session that could not be renewed",
    252010: "a result that could not be downloaded",
    253003: "a failed upload",
    390111: "a session that is gone",
    390112: "an expired session",
    390114: "an expired token",
}
_TRANSIENT_HTTP = (
    errors.InternalServerError,
    errors.ServiceUnavailableError,
    errors.GatewayTimeoutError,
    errors.BadGatewayError,
    errors.RequestTimeoutError,
    errors.TooManyRequests,
    errors.OtherHTTPRetryableError,
)
_REMEDIES = {
    604: "It was cancelled. Run again: it left nothing behind.",
    606: "Name a warehouse in the connection, or under 'warehouses' in the manifest.",
    630: "Raise 'timeouts: {statement: …}' in the manifest, or use a larger warehouse.",
    _NO_SUCH_OBJECT: "Check the name, and that the role has what `dvflow grants` prints.",
    3001: "Grant what `dvflow grants` prints, or deploy as the owner and run with --no-ddl.",
    90105: "Name a database in the connection, or as 'database' in the manifest.",
    _CANNOT_CONNECT: "Check the connection's account, user and key, token or password.",
}


class SnowflakeEngine(Engine):
    dialect_type = SnowflakeDialect

    def __init__(self, address: Address, settings: Settings) -> None:
        super().__init__(address, settings)
        self._holder = ""
        self._last_lock: TableLock | None = None  # one of those that the open transaction took last
        self._is_lock_confirmed = False  # by the last statement
        self._answers: dict[str, Reply] = {}  # to the queries that were read ahead
        self._check_long_lock: Callable[[], None] | None = None
        self._tag: str | None = None
        self._wanted_warehouse: str | None = None
        with self.classified():
            self._connection = connector.connect(**self._arguments())
        self._default_warehouse = self._connection.warehouse
        self._warehouse = self._default_warehouse

    def run(self, sql: str) -> Reply:
        self._is_lock_confirmed = False
        if not read_ahead.only_reads(sql):
            self._answers = {}
        return self._answers.pop(sql, None) or super().run(sql)

    @contextmanager
    def reading_ahead(self, queries: Sequence[str]) -> Iterator[None]:
        try:
            if len(queries) > 1:
                self._answers = read_ahead.separated(queries, self.run(read_ahead.combined(queries)))
        except TransientError:
            raise
        except DvflowError:  # an open transaction stays open, and the query that is at fault will fail on its own
            _log.debug("Reading ahead has failed", exc_info=True)
        try:
            yield
        finally:
            self._answers = {}

    def execute_last(self, statement: Callable[[str | None], str]) -> None:
        lock = self._last_lock
        condition = lock.held_condition() if lock else None
        sql = statement(condition)
        count = self.execute(sql)
        if lock and condition and condition in sql:  # an overridden template may have left it out
            if not count:
                raise _lost(lock)
            self._is_lock_confirmed = True

    def first_catalog(self, schemas: Sequence[Schema]) -> Catalog:
        """SHOW needs no warehouse, and INFORMATION_SCHEMA does. But SHOW cannot tell an empty schema from none."""
        relations = []
        for database in dict.fromkeys(schema.database for schema in schemas):
            wanted = {self.dialect.fold(schema.name) for schema in schemas if schema.database == database}
            shown = self._objects_in(database)
            if not wanted <= {schema for schema, _ in shown}:
                return self.catalog(schemas)
            relations += [(schema, name) for schema, name in shown if schema in wanted]
        return Catalog(self.dialect, relations)

    def change_token(self, table: Relation) -> str | None:
        return change_token(self, table)

    @contextmanager
    def changing_objects(self, *targets: Relation) -> Iterator[None]:
        yield

    @contextmanager
    def recording_objects(self, *targets: Relation) -> Iterator[None]:
        with self.transaction(deployment_lock(self.settings), *targets):
            yield

    def columns(self, relation: Relation) -> list[StoredColumn]:
        try:
            rows = self.run(f"DESCRIBE TABLE {self.dialect.relation(relation)}").records
        except _NoSuchObjectError:
            return []
        columns = []
        for row in rows:
            native, _, collation = row["type"].partition(" COLLATE")
            is_collated = bool(collation) and native.startswith("VARCHAR")
            native = "DOUBLE" if native == "FLOAT" else native
            columns.append(StoredColumn(row["name"], native, is_collated, row.get("policy name")))
        return columns

    def view_query(self, view: Relation) -> str | None:
        found = _VIEW_TEXT.match(view_text(self, view) or "")
        return found["query"] if found else None

    def has_view(self, view: Relation, statement: str) -> bool:
        # A deploy that was killed may have replaced it without a record.
        return statement.partition(" AS\n")[2] in (view_text(self, view) or "")

    def upload(self, name: str, columns: Sequence[Column], query: str, *, is_columnar: bool = False) -> None:
        from dvflow.engines.local import exported

        self.create_temporary(name, columns)
        table = self.dialect.temporary(name)
        stage = f"@{self.dialect.schema(self.dialect.functions)}.%{self.dialect.fold(name)}"
        query = _with_empty_text_as_null(query, columns)
        with exported(columns, query, f"{uuid.uuid4().hex}.parquet", "FORMAT parquet") as (path, count):
            self.run(f"PUT {self.dialect.string(f'file://{path.as_posix()}')} {stage} AUTO_COMPRESS = FALSE")
        with self.transaction():
            self.run(
                f"COPY INTO {table} FROM {stage}"
                " FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE NULL_IF = ())"
                " MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT PURGE = TRUE"
            )
        copied = self.value(f"SELECT COUNT(*) FROM {table}")
        if copied != count:
            raise DvflowError(f"COPY INTO loaded {copied} of {count} rows", "Nothing was landed. Run `dvflow doctor`.")

    def readers(self, relation: Relation, kind: str = "TABLE") -> list[str]:
        grants = self.run(f"SHOW GRANTS ON {kind} {self.dialect.relation(relation)}").records
        return [
            grant["grantee_name"]
            for grant in grants
            if grant["privilege"] == "SELECT" and grant["granted_to"] == "ROLE"
        ]

    def has_future_table_grants(self, schema: Schema, role: str) -> bool:
        return will_read(self, schema, role)

    def label(self, unit_id: str, kind: str, run_id: str) -> None:
        # Sent with each statement, which costs no round trip.
        self._tag = json.dumps({"application": "dvflow", "unit": unit_id, "run": run_id})[:2000]
        warehouse = self.settings.warehouse(kind)
        self._wanted_warehouse = self.dialect.fold(warehouse) if warehouse else self._default_warehouse

    def cancel(self) -> None:
        with suppress(errors.Error):
            self._connection.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({self._connection.session_id})")

    def close(self) -> None:
        with self.classified():
            # With autocommit off, closing abandons whatever is open.
            self._connection.close(retry=False)

    def _arguments(self) -> dict[str, Any]:
        """The arguments for `connect`.

        The address wins over the manifest, the manifest over the named connection, and that over dvflow's defaults.
        The settings that loads depend on win over all of them.
        """
        statement_seconds = math.ceil(self.settings.timeouts.statement.total_seconds())
        named_connection = _named_connection(self.address.target) if self.address.target else {}

        defaults = {"application": "dvflow", "network_timeout": statement_seconds + 60}
        arguments: dict[str, Any] = {key: value for key, value in defaults.items() if key not in named_connection}
        if self.address.target:
            arguments["connection_name"] = self.address.target
        if warehouse := self.settings.warehouse("default"):
            arguments["warehouse"] = warehouse
        arguments.update(self.address.options)

        arguments["session_parameters"] = {
            **named_connection.get("session_parameters", {}),
            **self.address.options.get("session_parameters", {}),
            **session_parameters(lock_wait=self.lock_wait, statement_timeout=self.settings.timeouts.statement),
            "ABORT_DETACHED_QUERY": True,
        }
        # Without autocommit, a statement that follows a rollback by the server cannot commit on its own.
        arguments["autocommit"] = False
        arguments["timezone"] = "UTC"
        return arguments

    def _objects_in(self, database: str | None) -> list[tuple[str, str]]:
        """The schema and the name of each table and view. Nothing, if SHOW cannot list them all."""
        name = self.dialect.fold(database) if database else self._connection.database
        if not name:
            return []
        try:
            shown = self.run(f"SHOW TERSE OBJECTS IN DATABASE {self.dialect.quote_exactly(name)}").records
        except TransientError:
            raise
        except DvflowError:
            return []
        return [(row["schema_name"], row["name"]) for row in shown] if len(shown) < _MOST_SHOWN else []

    def _send(self, sql: str) -> Reply:
        if self._wanted_warehouse and self._wanted_warehouse != self._warehouse:
            self._connection.cursor().execute(f"USE WAREHOUSE {self.dialect.quote(self._wanted_warehouse)}")
            self._warehouse = self._wanted_warehouse
        with self._connection.cursor() as cursor:
            cursor.execute(sql, _statement_params={"QUERY_TAG": self._tag} if self._tag else None)
            self.query_id = cursor.sfqid
            rows = [tuple(row) for row in cursor.fetchall()]
            return Reply(rows, cursor.rowcount or 0, tuple(column.name for column in cursor.description or ()))

    def _locks(self, targets: Sequence[Relation]) -> list[TableLock]:
        return [TableLock(self.dialect, self.settings, target, self._holder) for target in targets]

    def _lock(self, targets: Sequence[Relation]) -> None:
        if targets:
            self._holder = self.dialect.literal(uuid.uuid4().hex)
        self._last_lock = next(iter(self._locks(targets)), None)
        for lock in self._locks(targets):
            self.execute(lock.take())
        for lock in self._locks(targets):
            if self.execute(lock.take_turn()) != 1:
                raise TransientError(
                    f"This session does not yet see the last load of {lock.target}",
                    "Run again. The account parameter READ_CONSISTENCY_MODE = 'GLOBAL' avoids this.",
                )

    @contextmanager
    def _long_lock(self, targets: Sequence[Relation]) -> Iterator[None]:
        """DDL would end a transaction of this connection, so a second one holds the locks."""
        self.create_lock_tables(targets)
        with closing(type(self)(self.address, self.settings)) as keeper, keeper.transaction(*targets):
            self._check_long_lock = partial(keeper._refuse_lost_lock, targets)
            try:
                with kept_busy(self._check_long_lock):
                    yield
            finally:
                self._check_long_lock = None

    def _commit(self, targets: Sequence[Relation]) -> None:
        if self._check_long_lock:
            self._check_long_lock()
        if not self._is_lock_confirmed:
            self._refuse_lost_lock(targets)
        super()._commit(targets)

    def _refuse_lost_lock(self, targets: Sequence[Relation]) -> None:
        for lock in self._locks(targets[:1]):  # a rollback releases every lock, so one speaks for all
            if not self.rows(lock.is_held()):
                raise _lost(lock)

    def _classify(self, error: Exception) -> DvflowError | None:
        if not isinstance(error, errors.Error):
            return None
        number = error.errno or 0
        cause = f"Snowflake reports {number:06d}: {' '.join((error.raw_msg or error.msg or '').split())}"
        if number == _LOCK_TIMEOUT:
            return self.lock_timed_out()
        is_unreachable = number == _CANNOT_CONNECT and type(error) is errors.OperationalError
        if number in _TRANSIENT or is_unreachable or isinstance(error, _TRANSIENT_HTTP):
            return TransientError(cause, "Run again.")
        if number in _VALUE_TOO_LONG:
            # Snowflake's own message quotes the value, which may be personal.
            return TooLargeError(
                f"Snowflake reports {number:06d}: a value is longer than its column allows", "Shorten the value."
            )
        error_type: type[DvflowError] = DvflowError
        if number == _NO_SUCH_OBJECT:
            error_type = _NoSuchObjectError
        elif (error.sqlstate or "").startswith("22"):
            error_type = BadValueError
        return error_type(cause, _REMEDIES.get(number, "Run with --debug to see the statement."))

    def _catalog_query(self, database: str | None, lower_case_schemas: str) -> str:
        catalog = f"{self.dialect.quote(database)}." if database else ""
        return (
            f"SELECT table_schema, table_name FROM {catalog}information_schema.tables"
            f" WHERE LOWER(table_schema) IN ({lower_case_schemas})"
            f" UNION ALL SELECT schema_name, '' FROM {catalog}information_schema.schemata"
            f" WHERE LOWER(schema_name) IN ({lower_case_schemas})"
        )


class _NoSuchObjectError(DvflowError):
    """The object does not exist, or the role may not see it."""


def _lost(lock: TableLock) -> TransientError:
    return TransientError(f"The lock on {lock.target} was lost while this worker stood still", "Run again.")


def _with_empty_text_as_null(query: str, columns: Sequence[Column]) -> str:
    """Wraps a DuckDB query, since COPY refuses empty text from Parquet. Delivered empty text means NULL anyway."""
    replacements = []
    for column in columns:
        if column.type == TEXT and not column.name.startswith(RESERVED_PREFIX):
            quoted = '"' + column.name.replace('"', '""') + '"'
            replacements.append(f"NULLIF(CAST({quoted} AS VARCHAR), '') AS {quoted}")
    return f"SELECT * REPLACE ({', '.join(replacements)}) FROM ({query})" if replacements else query


def _named_connection(name: str) -> dict[str, Any]:
    from snowflake.connector.config_manager import CONFIG_MANAGER

    connections: Any = CONFIG_MANAGER["connections"]
    if name not in connections:
        known = ", ".join(connections) or "none"
        raise UsageError(f"connections.toml has no connection '{name}'", f"Add it, or use one that it has: {known}.")
    connection = connections[name]
    return dict(connection.unwrap() if hasattr(connection, "unwrap") else connection)
