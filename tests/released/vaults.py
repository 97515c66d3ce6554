"""Restores the vault that a release stored. No dvflow code runs on it, so it stays in that release's format."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import psycopg

FORMAT_1 = Path(__file__).parent / "format_1"
_scratch = tempfile.TemporaryDirectory(prefix="dvflow-released-")


def restore(lab, release=FORMAT_1):
    """Give an empty lab the release's manifest, delivered files, token store and database. Return the lab."""
    shutil.copytree(release / "project", lab.directory, dirs_exist_ok=True)
    restore_tokens(lab, release)
    if lab.engine == "duckdb":
        shutil.copy(_duckdb_file(release), lab.db)
    else:
        with psycopg.connect(lab.db) as connection:
            connection.execute((release / "postgres.sql").read_text(encoding="utf-8"))
    return lab


def restore_tokens(lab, release=FORMAT_1):
    with closing(sqlite3.connect(lab.directory / "tokens.sqlite")) as store:
        store.executescript((release / "tokens.sql").read_text(encoding="utf-8"))


def stored_rows(lab):
    """Return every row of the hubs, links, satellites, persistent staging, marts and raw tables, by table."""
    condition = (
        "table_type = 'BASE TABLE' AND (table_schema IN ('vault', 'legacy', 'marts') OR table_name LIKE 'psa%'"
        " OR table_name IN ('clicks_raw', 'payments_raw'))"
    )
    return _rows(lab, condition, without=())


def answers(lab):
    """Return what readers see, by view or table, without the columns that differ from one load to another."""
    condition = (
        "table_schema = 'marts' OR table_name LIKE 'psa%'"
        " OR (table_schema = 'vault' AND SUBSTR(table_name, 1, 3) IN ('vh_', 'vc_', 'hub', 'lnk'))"
        " OR (table_schema = 'raw' AND table_name IN ('payments', 'clicks'))"
    )
    of_the_load = ("load_timestamp", "dv_sid", "dv_task_id", "dv_user_id", "dv_audit_id", "_dedup_finished_at")
    return _rows(lab, condition, without=of_the_load)


def _rows(lab, condition, without):
    """Read the tables that meet the condition, except for the columns whose names end in one of `without`."""
    columns, rows = {}, {}
    with lab.connection() as engine:
        for schema, table, column in engine.rows(
            "SELECT table_schema, table_name, column_name FROM information_schema.columns"
            f" JOIN information_schema.tables USING (table_schema, table_name) WHERE {condition} ORDER BY 1, 2, 3"
        ):
            if not column.endswith(without):
                columns.setdefault(f"{schema}.{table}", []).append(column)
        for table, names in columns.items():
            listed = ", ".join(f'CAST("{name}" AS TEXT)' for name in names)
            found = engine.rows(f"SELECT {listed} FROM {table}")
            rows[table] = Counter(tuple(zip(names, row, strict=True)) for row in found)
    return rows


@cache
def _duckdb_file(release):
    path = Path(_scratch.name, f"{release.name}.duckdb")
    with duckdb.connect() as connection:
        # Small blocks keep a file of many small tables quick to copy.
        connection.execute(f"ATTACH '{path}' AS restored (BLOCK_SIZE 16384); USE restored; BEGIN")
        connection.execute((release / "duckdb.sql").read_text(encoding="utf-8"))
        connection.execute("COMMIT")
    return path
