"""A dedup refresh after a 1% append, against building it anew."""

import json
import tempfile
from pathlib import Path

import duckdb

from benchmarks.measuring import Cost, alternate, process, report

ROWS, KEYS = 10_000_000, 8_000_000


def refresh(rounds):
    for version in ("v2", "v3"):
        (costs,) = alternate(rounds, lambda version=version: _build_and_append(version))
        work = f"Dedup {version}, 10M rows, 1% append (the unit's time)"
        report(work, costs["append"], "building it", costs["build"], "at most 0.25")


def _build_and_append(version):
    with tempfile.TemporaryDirectory() as directory:
        manifest, db = Path(directory, "vault.yaml"), Path(directory, "bench.duckdb")
        manifest.write_text(f"name: bench\ndedup: [{{name: items, table: raw.items_raw, key: k, version: {version}}}]")
        costs = {}
        for name, start, end in [("build", 0, ROWS), ("append", ROWS, ROWS + ROWS // 100)]:
            with duckdb.connect(db) as connection:
                connection.execute(
                    "CREATE SCHEMA IF NOT EXISTS raw; CREATE TABLE IF NOT EXISTS raw.items_raw"
                    " (_id BIGINT, _ingested_at TIMESTAMP, k BIGINT, payload TEXT);"
                    " INSERT INTO raw.items_raw SELECT i, TIMESTAMP '2024-01-01' + to_seconds(i // 10),"
                    f" hash(i) % {KEYS}, md5(i::TEXT) FROM range({start}, {end}) r(i)"
                )
            output = process("-m", "dvflow", "run", manifest, "--db", db, "--json")[1]
            costs[name] = Cost(json.loads(output[output.index("{") :])["units"][0]["seconds"])
        with duckdb.connect(db) as connection:
            shown = connection.execute("SELECT COUNT(*), SUM(_id) FROM raw.items").fetchone()
            latest = "SELECT COUNT(*), SUM(id) FROM (SELECT MAX(_id) AS id FROM raw.items_raw GROUP BY k)"
            assert shown == connection.execute(latest).fetchone()
        return costs
