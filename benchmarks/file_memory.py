"""Peak memory while landing a file, and one ten times its size."""

import tempfile
from pathlib import Path

import duckdb

from benchmarks.measuring import alternate, process

ROWS = 1_000_000
MANIFEST = """
name: bench
badges: [{badge: b}]
sources:
  - {name: items, badge: b, files: 2024-*.csv, applied_timestamp: filename, columns: {id: integer, note: text}}
hubs: [{name: item, business_key: id}]
hub_sources: [{hub: item, source: items, bk_column: id}]
"""


def tenfold_file(rounds):
    small, large = (one["land"] for one in alternate(rounds, lambda: _land(ROWS), lambda: _land(10 * ROWS)))
    ratio = large.megabytes / small.megabytes
    print(
        f"| Peak memory landing a CSV of 10M rows | {large} | a tenth of it: {small} | {ratio:.2f} | flat |", flush=True
    )


def _land(rows):
    with tempfile.TemporaryDirectory() as directory:
        manifest, db = Path(directory, "vault.yaml"), Path(directory, "bench.duckdb")
        manifest.write_text(MANIFEST)
        query = f"SELECT i AS id, sha256(i::TEXT) AS note FROM range({rows}) r(i)"
        duckdb.execute(f"COPY ({query}) TO '{directory}/2024-01-01.csv'")
        cost = process("-m", "dvflow", "run", manifest, "--db", db, "--select", "kind:landing")[0]
        with duckdb.connect(db) as connection:
            assert connection.execute("SELECT COUNT(*) FROM landing.items").fetchone() == (rows,)
        return {"land": cost}
