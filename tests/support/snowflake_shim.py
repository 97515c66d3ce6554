"""What Snowflake's manual describes and fakesnow lacks, put in front of fakesnow's cursor.

Streams: append-only with initial rows, or standard with net changes; the offset moves on commit, to the transaction's
start; replacing the table or the view makes one stale, and renaming the table does not.
Transactions: DDL commits, an UPDATE locks its table, and without autocommit DML starts one.
"""

import os
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pyarrow
import pytest
from fakesnow import arrow, transforms
from fakesnow.cursor import FakeSnowflakeCursor
from fakesnow.dialect import parse_one
from snowflake.connector.errors import ProgrammingError

from tests.support import snowflake_catalogue, snowflake_stages, snowflake_streams, snowflake_tasks, snowflake_types
from tests.support.checker import watch
from tests.support.snowflake_roles import Roles
from tests.support.sql_text import outside_strings

NAME = r'(?:"[^"]+"|\w+)(?:\.(?:"[^"]+"|\w+))*'
_CREATE_STREAM = re.compile(
    rf"CREATE (OR REPLACE )?STREAM (?:IF NOT EXISTS )?({NAME}).*?ON (TABLE|VIEW) ({NAME})", re.S
)
_REPLACES = re.compile(rf"(?:CREATE OR REPLACE|DROP) (?:TABLE|VIEW) (?:IF EXISTS )?({NAME})")
_WRITES = re.compile(rf"(?:INSERT INTO|COPY INTO|UPDATE|DELETE FROM|TRUNCATE TABLE) ({NAME})")
_CREATE_VIEW = re.compile(rf"CREATE (?:OR REPLACE )?VIEW ({NAME}).*?\sAS\s(.*)", re.S)
_NET_CHANGES = """
WITH gone AS (FROM dv_old EXCEPT FROM dv_new), come AS (FROM dv_new EXCEPT FROM dv_old)
SELECT * EXCLUDE (dv_row_id), 'DELETE' AS "METADATA$ACTION",
    dv_row_id IN (SELECT dv_row_id FROM come) AS "METADATA$ISUPDATE", dv_row_id AS "METADATA$ROW_ID" FROM gone
UNION ALL
SELECT * EXCLUDE (dv_row_id), 'INSERT', dv_row_id IN (SELECT dv_row_id FROM gone), dv_row_id FROM come
"""
_MACROS = r"""
CREATE MACRO dv_hash(t) AS HASH(t);
CREATE MACRO dv_time(t) AS STRFTIME(t, '%Y-%m-%d %H:%M:%S.%f');
CREATE MACRO dv_date(t) AS STRFTIME(t, '%Y-%m-%d');
CREATE MACRO dv_text(t) AS CASE WHEN TYPEOF(t) LIKE 'DECIMAL%'
    THEN REGEXP_REPLACE(CAST(t AS VARCHAR), '^(-?)\.', '\10.') ELSE CAST(t AS VARCHAR) END;
CREATE MACRO dv_outer(t) AS CASE WHEN JSON_ARRAY_LENGTH(t) > 0 THEN CAST(t AS JSON) ELSE CAST('[null]' AS JSON) END;
"""
_real_execute = FakeSnowflakeCursor.execute
_accounts = {}
_guard = threading.RLock()


def _key(name):
    return ".".join(name.replace('"', "").upper().split(".")[-2:])


@dataclass
class Stream:
    """An append-only stream reads the rows of `table` by their row ids, and `seen` are those behind its offset.

    A standard one has a copy of the rows at its offset in `rows`. `query` is that of the view that it is on.
    """

    on: str
    table: str
    seen: set
    initial: set | None
    query: str | None = None
    rows: pyarrow.Table | None = None
    created_on: datetime = field(default_factory=lambda: datetime.now(UTC))
    stale_after: datetime = field(default_factory=lambda: datetime.now(UTC) + timedelta(days=14))
    is_stale: bool = False
    has_false_positive: bool = False
    is_of_loader: bool = False
    kept: pyarrow.Table | None = None


@dataclass
class View:
    """`table` is None for a view that no stream can track."""

    query: str
    table: str | None


@dataclass
class Dynamic:
    """A dynamic table is a table that a refresh makes anew."""

    query: str
    mode: str
    state: str = "RUNNING"
    action: str = "INCREMENTAL"
    data_timestamp: datetime | None = None


@dataclass
class Account:
    """The state of one database. Tests reach in to age a stream, fail a statement or read the log."""

    streams: dict = field(default_factory=dict)
    dynamic: dict = field(default_factory=dict)
    views: dict = field(default_factory=dict)
    keys: list = field(default_factory=list)
    types: dict = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    commits: Counter = field(default_factory=Counter)
    locks: dict = field(default_factory=dict)
    sessions: list = field(default_factory=list)
    log: list = field(default_factory=list)
    ddl_in_transaction: list = field(default_factory=list)
    ingestion: snowflake_stages.Ingestion = field(default_factory=snowflake_stages.Ingestion)
    tasks: dict = field(default_factory=dict)
    intercept: object = None


def account(database):
    if "DVFLOW_TEST_SNOWFLAKE" in os.environ:
        pytest.skip("It reaches into the stand-in")
    with _guard:
        return _accounts.setdefault(database.upper(), Account())


def once(account, start, action):
    def intercept(session, sql):
        if sql.startswith(start):
            account.intercept = None
            return action(session)
        return None

    account.intercept = intercept


def fail_with(number):
    def action(_):
        raise ProgrammingError(msg="Refused", errno=number, sqlstate="57014")

    return action


class Session:
    def __init__(self, connection):
        self.connection, self.account = connection, account(connection.database or "")
        self.autocommit, connection._autocommit = connection._autocommit, True
        self.account.sessions.append(self)
        self.is_open = self.has_begun = False
        self.locks, self.reads, self.consumed, self.temporary = [], {}, set(), set()
        self.written, self.at_start = set(), {}

    def raw(self, sql):
        return self.connection._duck_conn.execute(sql).fetchall()

    def end(self, how):
        try:
            if self.has_begun:
                self.raw(how)
            for name in self.consumed if how == "COMMIT" else ():
                stream = self.account.streams[name]
                if stream.rows is None:
                    stream.seen |= self.reads[name]
                else:
                    stream.rows = self.at_start[name][1]
                stream.initial, stream.has_false_positive = None, False
                snowflake_streams.renew(stream)
            self.account.commits.update(self.written if how == "COMMIT" else ())
        finally:
            self.is_open = self.has_begun = False
            self.reads, self.consumed, self.written, self.at_start = {}, set(), set(), {}
            while self.locks:
                self.locks.pop().release()

    def row_ids(self, table):
        return {id for (id,) in self.raw(f"SELECT rowid FROM {table}")}

    def unread(self, name):
        stream = self.account.streams[name]
        if stream.is_stale:
            raise ProgrammingError(msg=f"Stream {name} is stale", errno=91111, sqlstate="55000")
        if stream.rows is not None:
            return self._net_changes(*self.at_start.get(name) or (stream.rows, self._copy(stream)))
        if stream.initial is not None:
            return stream.initial
        return (self.row_ids(stream.table) | snowflake_streams.kept_ids(stream)) - stream.seen

    def _copy(self, stream):
        query = stream.query or f"SELECT * FROM {stream.table}"
        reply = self.connection._duck_conn.sql(query.replace("SELECT", "SELECT rowid AS dv_row_id,", 1))
        return reply.to_arrow_table()

    def _net_changes(self, old, new):
        """The old rows take the table's present columns."""
        duck = self.connection._duck_conn
        duck.register("dv_new", new)
        duck.register("dv_old", old.rename_columns(new.column_names) if old.num_columns == new.num_columns else old)
        aligned = duck.sql("FROM dv_new WHERE FALSE UNION ALL BY NAME FROM dv_old").to_arrow_table()
        duck.register("dv_old", aligned.select(new.column_names))
        return duck.sql(_NET_CHANGES).to_arrow_table()

    def _begin(self):
        self.is_open = True
        snowflake_streams.fix_at_start(self)
        for name, stream in list(self.account.streams.items()):
            if stream.rows is not None and not stream.is_stale:
                self.at_start[name] = stream.rows, self._copy(stream)

    def translate(self, sql):
        """The statement for fakesnow, after whatever it does to the shim's own state."""
        sql = self._private(sql)
        word = sql.split(None, 1)[0].upper()
        if word in ("COMMIT", "ROLLBACK"):
            self.end(word)
        elif word == "BEGIN":
            self._begin()
        if word in ("BEGIN", "COMMIT", "ROLLBACK", "USE", "GRANT") or "SYSTEM$CANCEL_ALL_QUERIES" in sql:
            return "SELECT 'ok'"
        if changed := snowflake_streams.changed_without_dml(sql, NAME):
            self.account.commits[_key(changed)] += 1
        if word in ("CREATE", "ALTER", "DROP"):
            if self.is_open:
                self.account.ddl_in_transaction.append(sql)
                self.end("COMMIT")
            if about_files := snowflake_stages.translate(self, sql):
                return about_files
            return snowflake_catalogue.translate(self, sql) or self._ddl(snowflake_types.declare(self.account, sql))
        if listing := snowflake_stages.translate(self, sql) or snowflake_catalogue.translate(self, sql):
            return listing
        if found := re.match(rf"SHOW STREAMS LIKE '(.*)' IN SCHEMA ({NAME})", sql):
            return self._show(f"{found[2]}.{found[1]}")
        if found := re.match(rf"SHOW STREAMS IN SCHEMA ({NAME})", sql):
            listed = [name for name in self.account.streams if name == _key(f"{found[1]}.{name.split('.')[1]}")]
            return " UNION ALL ".join(map(self._show, listed or ["no.stream"]))
        if found := re.match(rf"SHOW VIEWS LIKE '(.*)' IN SCHEMA ({NAME})", sql):
            view = self.account.views.get(_key(f"{found[2]}.{found[1]}"))
            text = f"CREATE VIEW {found[1]} AS\n{view.query}".replace("\\", "\\\\").replace("'", "''") if view else ""
            return f"""SELECT '{found[1]}' AS "name", '{text}' AS "text" WHERE {view is not None}"""
        if found := re.match(r"SELECT SYSTEM\$LAST_CHANGE_COMMIT_TIME\('(.*)'\)", sql):
            view = self.account.views.get(_key(found[1]))
            return f"SELECT {self.account.commits[_key(view.table if view else found[1])]}"
        if sql.startswith("SELECT SYSTEM$STREAM_HAS_DATA"):
            asked = r"SYSTEM\$STREAM_HAS_DATA\('(.*?)'\)"
            return re.sub(asked, lambda found: str(snowflake_streams.has_data(self, _key(found[1]))), sql)
        if "information_schema.tables" in sql:  # the fake leaves the views out, and lists the schemas of every database
            sql = sql.replace("LOWER(schema_name)", "catalog_name = CURRENT_DATABASE() AND LOWER(schema_name)")
            return f"{sql} UNION ALL {sql.replace('.tables', '.views')}"
        if found := re.match(rf"SHOW DYNAMIC TABLES LIKE '(.*)' IN SCHEMA ({NAME})", sql):
            table = self.account.dynamic[_key(f"{found[2]}.{found[1]}")]
            return (
                f"""SELECT '{found[1]}' AS "name", '{table.mode}' AS "refresh_mode","""
                f""" '{table.state}' AS "scheduling_state","""
                f""" CAST('{table.data_timestamp.isoformat()}' AS TIMESTAMP_TZ) AS "data_timestamp" """
            )
        if found := re.search(r"dynamic_table_refresh_history\(NAME => '(.*?)'", sql):
            return f"SELECT 'SUCCEEDED' AS state, '{self.account.dynamic[_key(found[1])].action}' AS refresh_action"
        if sql == "SELECT CURRENT_WAREHOUSE()":
            return "SELECT 'WH'"
        is_dml = word in ("INSERT", "UPDATE", "DELETE", "COPY")
        if is_dml and not (self.is_open or self.autocommit):
            self._begin()
        if found := _WRITES.match(sql):
            (self.written if self.is_open else self.account.commits).update([_key(found[1])])
            for stream in list(self.account.streams.values()) if word in ("UPDATE", "DELETE") else ():
                if stream.is_of_loader and not stream.is_stale and _key(stream.table) == _key(found[1]):
                    snowflake_streams.keep_inserted(self, stream)
        if word == "UPDATE" and self.is_open:
            self._lock(_key(re.match(rf"UPDATE ({NAME})", sql)[1]))
        if self.is_open and not self.has_begun:
            self.raw("BEGIN")  # only now, so that DuckDB's snapshot is as fresh as Snowflake's statement would be
            self.has_begun = True
        return self._functions(self._read_streams(sql, is_dml))

    def _private(self, sql):
        """DuckDB keeps no temporary table in a schema, so each session has tables of its own."""
        if found := re.match(r'CREATE OR REPLACE TEMPORARY TABLE (?:"[^"]+"\.)+"(\w+)"', sql):
            self.temporary.add(found[1])
            sql = sql.replace("TEMPORARY ", "", 1)
        for name in self.temporary:
            sql = re.sub(rf'(?<=\.["%]){name}\b', f"{name}_{id(self)}", sql)
        return sql

    def _lock(self, table):
        lock = self.account.locks.setdefault(table, threading.Lock())
        if lock not in self.locks:
            if not lock.acquire(timeout=60):
                raise ProgrammingError(msg="The number of waiters exceeds the limit", errno=625, sqlstate="57014")
            self.locks.append(lock)

    def _ddl(self, sql):
        streams = self.account.streams
        if found := re.match(rf"CREATE OR REPLACE DYNAMIC TABLE ({NAME})\n(.*?)\nAS\n(.*)", sql, re.S):
            mode = "FULL" if re.search(r"EXISTS|CURRENT_|SYSDATE| IN \(SELECT", found[3]) else "INCREMENTAL"
            self.account.dynamic[_key(found[1])] = Dynamic(found[3], mode)
            return self._functions(f"CREATE OR REPLACE TABLE {found[1]} AS {found[3]}")
        if found := re.match(rf"ALTER DYNAMIC TABLE ({NAME}) REFRESH", sql):
            table = self.account.dynamic[_key(found[1])]
            table.data_timestamp = datetime.now(UTC)
            return self._functions(f"CREATE OR REPLACE TABLE {found[1]} AS {table.query}")
        sql = sql.replace("DROP DYNAMIC TABLE", "DROP TABLE").replace(" ENABLE_SCHEMA_EVOLUTION = TRUE", "")
        sql = sql.replace(" DEFAULT_DDL_COLLATION = ''", "")
        if found := _CREATE_STREAM.match(sql):
            replace, name, kind, on = found.groups()
            if replace or _key(name) not in streams:
                streams[_key(name)] = self._new_stream(sql, kind, on)
            return "SELECT 'ok'"
        if found := re.match(rf"ALTER TABLE ({NAME}) RENAME TO ({NAME})", sql):
            for stream in streams.values():
                if _key(stream.on) == _key(found[1]):
                    stream.on = stream.table = found[2]
        if found := _REPLACES.match(sql):
            for stream in streams.values():
                stream.is_stale |= _key(found[1]) in (_key(stream.on), _key(stream.table))
            self.account.views.pop(_key(found[1]), None)
        if found := _CREATE_VIEW.match(sql):
            sources = re.findall(rf"FROM ({NAME})", sql)
            is_plain = len(sources) == 1 and not re.search(r"\b(JOIN|GROUP BY|DISTINCT|QUALIFY|OVER|FLATTEN)\b", sql)
            self.account.views[_key(found[1])] = View(found[2], sources[0] if is_plain else None)
        return self._functions(re.sub(r"\bBINARY\(\d+\)", "BINARY", sql).replace(" COPY GRANTS", ""))

    def _new_stream(self, sql, kind, on):
        view = self.account.views.get(_key(on))
        if (kind == "VIEW") != (view is not None):
            raise ProgrammingError(msg=f"Object found is not of type '{kind}'", errno=2203, sqlstate="02000")
        if view and not view.table:
            raise ProgrammingError(msg="Change tracking is not supported on this query", errno=9998, sqlstate="0A000")
        try:
            rows = self.row_ids(table := view.table if view else on)
        except Exception:
            raise ProgrammingError(msg=f"Table {on} does not exist", errno=2003, sqlstate="42S02") from None
        stream = Stream(on, table, set(rows), rows if "SHOW_INITIAL_ROWS = TRUE" in sql else None)
        is_standard = "APPEND_ONLY = TRUE" not in sql
        if view:
            stream.query, stream.is_of_loader = view.query, not is_standard and stream.initial is None
        if is_standard:
            stream.rows = self._copy(stream)
        return stream

    def _show(self, name):
        stream = self.account.streams.get(_key(name))
        if stream is None:
            return "SELECT '' AS \"name\" WHERE FALSE"
        created, stale_after = (
            f"CAST('{at.isoformat()}' AS TIMESTAMP_TZ)" for at in (stream.created_on, stream.stale_after)
        )
        return (
            f'SELECT {created} AS "created_on", \'{_key(name).split(".")[1]}\' AS "name",'
            f' \'{str(stream.is_stale).lower()}\' AS "stale", {stale_after} AS "stale_after",'
            f""" '{self.connection.database}.{_key(stream.on)}' AS "table_name","""
            f""" '{"APPEND_ONLY" if stream.rows is None else "DEFAULT"}' AS "mode" """
        )

    def _read_streams(self, sql, is_dml):
        def replacement(found):
            name = _key(found[1])
            if name not in self.account.streams:
                return found[0]
            stream = self.account.streams[name]
            rows = self.reads.setdefault(name, self.unread(name)) if self.is_open else self.unread(name)
            self.consumed |= {name} if is_dml else set()
            if stream.rows is not None:
                self.connection._duck_conn.register("dv_changes", rows)
                return "FROM temp.main.dv_changes"
            unread = f"FROM ({snowflake_streams.inserted_rows(self, stream, rows)})"
            return f"FROM ({stream.query.replace(f'FROM {stream.table}', unread)})" if stream.query else unread

        return re.sub(rf"FROM ({NAME})", replacement, sql)

    @staticmethod
    @outside_strings
    def _functions(sql):
        sql = snowflake_types.functions(sql)
        sql = sql.replace("SYSDATE()", f"CAST('{datetime.now(UTC).replace(tzinfo=None)}' AS TIMESTAMP_NTZ)")
        sql = re.sub(r"\bBINARY\(\d+\)", "BINARY", sql)
        sql = re.sub(r"TO_CHAR\((.*?), 'YYYY-MM-DD( HH24:MI:SS.FF[69])?'\)", _to_char, sql)
        sql = re.sub(r"FLATTEN\(INPUT => (.*), OUTER => TRUE\)", r"FLATTEN(INPUT => memory.main.dv_outer(\1))", sql)
        sql = re.sub(r'CAST\(("\w+") AS VARCHAR\)', r"memory.main.dv_text(\1)", sql)
        sql = sql.replace(", 'TME')", ")")
        sql = sql.replace("' +00:00'", "'+00:00'")
        return re.sub(r"\bUPPER\(", "memory.main.dv_upper(", sql)


def _to_char(found):
    nanoseconds = " || '000'" if "9" in (found[2] or "") else ""
    return f"memory.main.dv_{'time' if found[2] else 'date'}({found[1]}){nanoseconds}"


def _with_null_timestamps(table, rowtype, convert=arrow.to_sf):
    """The fake sends a NULL timestamp as 1970."""
    converted = convert(table, rowtype)
    for position, (before, after) in enumerate(zip(table.columns, converted.columns, strict=True)):
        if before.null_count and pyarrow.types.is_struct(after.type):
            whole, mask = after.combine_chunks(), before.combine_chunks().is_null()
            masked = pyarrow.StructArray.from_arrays(whole.flatten(), fields=list(whole.type), mask=mask)
            converted = converted.set_column(position, converted.field(position), masked)
    return converted


def _execute(cursor, command, *args, **kwargs):
    connection = cursor._conn
    if not kwargs.get("server"):
        return _real_execute(cursor, command, *args, **kwargs)
    if not hasattr(connection, "shim"):
        connection.shim = Session(connection)
    session = connection.shim
    session.account.log.append(command)
    if session.account.intercept:
        command = session.account.intercept(session, command) or command
    if command.startswith("DROP DATABASE"):  # fakesnow has no such statement
        cursor._duck_conn.execute(command.replace("DROP", "DETACH", 1))
        command = "SELECT 1"
    try:
        with watch.statement(connection, command):
            command = session.account.roles.receive(session, command.strip())
            command = snowflake_tasks.translate(session, command, _send_in_block(connection)) or command
            _real_execute(cursor, session.translate(command.strip()), *args, **kwargs)
        snowflake_types.describe_as_declared(session.account, command, cursor)
        session.account.roles.correct_answer(command, cursor)
        return cursor
    except ProgrammingError:
        raise
    except Exception as error:  # the server would answer 500, and the connector would keep trying
        raise ProgrammingError(msg=f"The fake failed: {error!r}", errno=9999, sqlstate="99999") from error


def _send_in_block(connection):
    def send(sql):
        cursor = _execute(connection.cursor(), sql, server=True)
        connection.results_cache.pop(cursor.sfqid, None)
        return cursor._arrow_table.to_pylist(), cursor.rowcount

    return send


def _parse_kind(sql):
    """The server parses a statement only to name its kind, and knows nothing of streams."""
    word = sql.split(None, 1)[0]
    return parse_one(
        {"INSERT": "INSERT INTO t VALUES (1)", "UPDATE": "UPDATE t SET a = 1", "DELETE": "DELETE FROM t"}.get(
            word, "SELECT 1"
        )
    )


def install(duck):
    duck.create_function("dv_full_upper", str.upper, ["VARCHAR"], "VARCHAR")
    duck.execute("CREATE MACRO dv_upper(t) AS CASE WHEN STRLEN(t) = LENGTH(t) THEN UPPER(t) ELSE dv_full_upper(t) END")
    duck.execute(_MACROS)
    snowflake_types.install(duck)
    watch.install()
    import_module("fakesnow.server").to_sf = _with_null_timestamps
    # One takes the escapes off a pattern a second time, and the other forgets which characters to trim.
    transforms.regex_replace = transforms.trim_cast_varchar = lambda expression: expression
    FakeSnowflakeCursor.execute = _execute
    import_module("fakesnow.server").parse_one = _parse_kind
