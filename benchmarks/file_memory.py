"""Peak memory while landing a file, and one ten times its size."""

import tempfile
from pathlib import Path

import duckdb

from benchmarks.measuring import alternate, process

CASES = [(500_000, None), (1_000_000, "128MB")]  # the smaller file's rows, and the memory limit
MANIFEST = """
name: bench
badges: [{badge: b}]
sources:
  - {name: items, badge: b, files: 2024-*.csv, applied_timestamp: filename, columns: {id: integer, note: text}}
hubs: [{name: item, business_key: id}]
hub_sources: [{hub: item, source: items, bk_column: id}]
"""


def tenfold_file(rounds):
    for rows, limit in CASES:
        small, large = alternate(rounds, *(lambda n=n, limit=limit: _land(n, limit) for n in (rows, 10 * rows)))
        small, large = small["land"], large["land"]
        work = f"Peak memory landing a CSV of {10 * rows:,} rows, DuckDB's limit {limit or 'unset'}"
        print(
            f"| {work} | {large} | a tenth of it: {small} | {large.megabytes / small.megabytes:.2f} | flat |",
            flush=True,
        )


def _land(rows, limit):
    with tempfile.TemporaryDirectory() as directory:
        manifest, db = Path(directory, "vault.yaml"), Path(directory, "bench.duckdb")
        manifest.write_text(MANIFEST)
        query = f"SELECT i AS id, sha256(i::TEXT) AS note FROM range({rows}) r(i)"
        duckdb.execute(f"COPY ({query}) TO '{directory}/2024-01-01.csv'")
        env = {"DVFLOW_DUCKDB_MEMORY_LIMIT": limit} if limit else {}
        cost = process("-m", "dvflow", "run", manifest, "--db", db, "--select", "kind:landing", env=env)[0]
        with duckdb.connect(db) as connection:
            assert connection.execute("SELECT COUNT(*) FROM landing.items").fetchone() == (rows,)
        return {"land": cost}
