"""Writes a database as a SQL script that needs no dvflow to run."""

import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb

from tests.support.postgres import binaries


def dump_duckdb(path):
    with duckdb.connect(path, read_only=True) as connection, tempfile.TemporaryDirectory() as export:
        connection.execute(f"EXPORT DATABASE '{export}'")
        statements = _in_working_order(Path(export, "schema.sql").read_text(encoding="utf-8"))
        tables = connection.execute("SELECT schema_name, table_name FROM duckdb_tables() ORDER BY ALL").fetchall()
        for schema, name in tables:
            table = f'"{schema}"."{name}"'
            rows = connection.execute(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {table}").fetchall()
            if rows:
                values = ",\n".join(f"({', '.join(map(_literal, row))})" for row in rows)
                statements.append(f"INSERT INTO {table} VALUES\n{values};")
    return "\n".join(statements) + "\n"


def dump_postgres(url):
    command = [binaries() / "pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=1000", url]
    script = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    # Out go the headings, psql's own commands, and timeouts that an older server may not know.
    return re.sub(r"^(--.*|\\(un)?restrict .*|SET \w+_timeout = 0;|)\n", "", script, flags=re.MULTILINE)


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def _in_working_order(script):
    """DuckDB may export a view before one that it reads, so each statement is put off until it can run."""
    ordered = []
    with duckdb.connect() as trial:
        waiting = [statement.query.strip("; \n") + ";" for statement in trial.extract_statements(script)]
        while waiting:
            refused = []
            for statement in waiting:
                try:
                    trial.execute(statement)
                    ordered.append(statement)
                except duckdb.CatalogException:
                    refused.append(statement)
            if refused == waiting:
                raise RuntimeError(f"This exported statement cannot run: {refused[0]}")
            waiting = refused
    return ordered


def _literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"
