"""A raw table with repeated keys."""

from tests.support.lab import day


def manifest(shape, table="raw.trades_raw"):
    return f"name: trades\ndedup: [{{name: trades, table: {table}, key: [a, b], version: {shape}}}]\n"


def create(lab, *, zoned=False, flags=False, table="raw.trades_raw"):
    arrived = "TIMESTAMPTZ" if zoned else "TIMESTAMP"
    legacy = ", _is_duplicate BOOLEAN, _dedup_finished_at TIMESTAMP" * flags
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE {table} (_id BIGINT, _ingested_at {arrived}, a BIGINT, b TEXT{legacy})")


def append(lab, rows, table="raw.trades_raw"):
    values = ", ".join(f"({id}, '{day(t)}', {a!r}, {b!r})".replace("None", "NULL") for id, t, a, b in rows)
    lab.sql(f"INSERT INTO {table} (_id, _ingested_at, a, b) VALUES {values}")
