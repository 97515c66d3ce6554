"""More of what the manual says of streams and of change tokens, for the shim.

A transaction sees a stream as of its start. A loader's stream keeps a row as it was inserted. A stream that is neither
consumed nor found empty for 14 days goes stale.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow
from snowflake.connector.errors import ProgrammingError

_KEPT_FOR = timedelta(days=14)
_FIRST_UNCOMMITTED_ROW_ID = 10**16  # DuckDB numbers a transaction's own rows from far beyond this


def let_days_pass(account, days):
    for stream in account.streams.values():
        stream.stale_after -= timedelta(days=days)
        stream.is_stale |= stream.stale_after < datetime.now(UTC)


def renew(stream):
    stream.stale_after = datetime.now(UTC) + _KEPT_FOR


def fix_at_start(session):
    """Notes what each append-only stream has at BEGIN."""
    for name, stream in list(session.account.streams.items()):
        if stream.rows is None and not stream.is_stale:
            with suppress(duckdb.Error):  # its table is gone
                session.reads[name] = session.unread(name)


def has_data(session, name):
    stream = session.account.streams.get(name)
    if stream is None:
        raise ProgrammingError(msg="Stream does not exist or not authorized", errno=2003, sqlstate="02000")
    has_second_pass = stream.initial is not None and bool(session.row_ids(stream.table) - stream.seen)
    answer = bool(session.unread(name)) or has_second_pass or stream.has_false_positive
    if not answer:
        renew(stream)
    return answer


def keep_inserted(session, stream):
    """Called before an UPDATE or a DELETE of the table under a loader's stream."""
    unread = session.row_ids(stream.table) - stream.seen - kept_ids(stream)
    ids = [row_id for row_id in unread if row_id < _FIRST_UNCOMMITTED_ROW_ID]
    if ids:
        query = f"SELECT rowid AS dv_row_id, * FROM {stream.table} WHERE rowid IN ({_listed(ids)})"
        rows = session.connection._duck_conn.sql(query).to_arrow_table()
        stream.kept = rows if stream.kept is None else pyarrow.concat_tables([stream.kept, rows])


def kept_ids(stream):
    return set() if stream.kept is None else set(stream.kept["dv_row_id"].to_pylist())


def inserted_rows(session, stream, ids):
    """A query for those rows of an append-only stream's table."""
    kept = kept_ids(stream) & ids
    query = f"SELECT * FROM {stream.table} WHERE rowid IN ({_listed(ids - kept)})"
    if not kept:
        return query
    session.connection._duck_conn.register("dv_kept", stream.kept)
    return f"{query} UNION ALL SELECT * EXCLUDE (dv_row_id) FROM temp.main.dv_kept WHERE dv_row_id IN ({_listed(kept)})"


def changed_without_dml(sql, name_pattern):
    """The table that gets other rows, and so another change token, by a statement that the shim handles apart."""
    found = re.match(rf"(?:CREATE (?:OR REPLACE )?TABLE|ALTER TABLE \S+ RENAME TO|COPY INTO) ({name_pattern})", sql)
    return found[1] if found and found[1] != "IF" else None


def _listed(ids):
    return ", ".join(map(str, [-1, *ids]))
