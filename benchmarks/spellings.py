"""What it costs to land a file whose values need a `read` setting, against the same rows in plain spelling."""

from functools import partial

import duckdb

from benchmarks.measuring import alternate, dvflow, report, scratch

ROWS = 200_000
MANIFEST = """
name: bench
badges: [{badge: erp}]
sources:
  - name: orders
    badge: erp
    files: "*.csv"
    applied_timestamp: filename
    read: {READ}
    columns: {id: integer, note: text, amount: "decimal(12,2)", placed: timestamp}
"""
PLAIN = {"note": "CASE WHEN id % 3 > 0 THEN 'n' || id END", "amount": "amount", "placed": "placed"}
SPELLINGS = {
    "null_values": ("null_values: [NULL]", {"note": f"coalesce({PLAIN['note']}, 'NULL')"}),
    "first_year": ("first_year: 1950", {"placed": "strftime(placed, '%m/%d/%y %H:%M:%S')"}),
    "epoch": ("epoch: milliseconds", {"placed": "epoch_ms(placed)"}),
    "exponents": ("", {"amount": "printf('%.9E', CAST(amount AS DOUBLE))"}),
}


def _landed(read, changed):
    columns = ", ".join(f"{sql} AS {name}" for name, sql in (PLAIN | changed).items())
    values = "CAST(id * 0.37 AS DECIMAL(12,2)) AS amount, TIMESTAMP '2024-01-01' + to_seconds(id * 97) AS placed"
    with scratch() as directory:
        rows = f"SELECT id, {columns} FROM (SELECT id, {values} FROM range({ROWS}) t(id))"
        duckdb.sql(rows).write_csv(str(directory / "2024-12-31.csv"))
        (directory / "vault.yaml").write_text(MANIFEST.replace("READ", read))
        cost = dvflow(directory / "vault.yaml", directory / "bench.duckdb")
        with duckdb.connect(directory / "bench.duckdb") as db:
            assert db.sql("SELECT count(*) FROM landing.orders WHERE NOT dv_is_trapped").fetchall() == [(ROWS,)]
        return {"load": cost}


def against_plain(rounds):
    plain, *others = alternate(rounds, *(partial(_landed, *case) for case in [("", {}), *SPELLINGS.values()]))
    for name, costs in zip(SPELLINGS, others, strict=True):
        report(f"{ROWS:,} rows with {name}", costs["load"], "plain", plain["load"], "none")
