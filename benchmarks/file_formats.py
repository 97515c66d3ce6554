"""Landing the same rows from JSON Lines, from a JSON array and from Parquet, against landing them from CSV."""

from functools import partial

import duckdb

from benchmarks.measuring import alternate, process, report, scratch

ROWS = 200_000
QUERY = f"""
SELECT i AS id, md5(i::TEXT) AS note, (i % 9973 / 100)::DECIMAL(9, 2) AS price, i % 2 = 0 AS sold,
    DATE '2020-01-01' + (i % 999)::INTEGER AS born
FROM range({ROWS}) r(i)
"""
MANIFEST = """
name: bench
badges: [{badge: b}]
sources:
  - name: items
    badge: b
    files: 2024-*
    applied_timestamp: filename
    columns: {id: integer, note: text, price: "decimal(9,2)", sold: boolean, born: date}
hubs: [{name: item, business_key: id}]
hub_sources: [{hub: item, source: items, bk_column: id}]
"""
# By the name of a format: its suffix, and the options of DuckDB's COPY.
FORMATS = {
    "CSV": ("csv", "FORMAT csv"),
    "JSON Lines": ("jsonl", "FORMAT json"),
    "a JSON array": ("json", "FORMAT json, ARRAY true"),
    "Parquet": ("parquet", "FORMAT parquet"),
}


def json_and_parquet(rounds):
    costs = dict(zip(FORMATS, alternate(rounds, *(partial(_land, *how) for how in FORMATS.values())), strict=True))
    from_csv = costs.pop("CSV")["land"]
    for name, cost in costs.items():
        report(f"Landing {ROWS:,} rows from {name}", cost["land"], "CSV", from_csv, "")


def _land(suffix, options):
    with scratch() as directory:
        manifest, db = directory / "vault.yaml", directory / "bench.duckdb"
        manifest.write_text(MANIFEST)
        duckdb.execute(f"COPY ({QUERY}) TO '{directory}/2024-01-01.{suffix}' ({options})")
        cost = process("-m", "dvflow", "run", manifest, "--db", db, "--select", "kind:landing")[0]
        with duckdb.connect(db) as connection:
            assert connection.execute("SELECT COUNT(*) FROM landing.items WHERE NOT dv_is_trapped").fetchone() == (
                ROWS,
            )
        return {"land": cost}
