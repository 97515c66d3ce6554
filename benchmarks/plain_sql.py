"""The least that a load can do, by hand: keep the delivery, hash it once, and anti-join. No ledger, check or late data.

Usage: python plain_sql.py DB APPLIED_DATE FILE.parquet [FILE.parquet]
"""

import sys
from pathlib import Path

import duckdb

ATTRIBUTES = {
    "orders": [
        "o_orderstatus",
        "o_totalprice",
        "o_orderdate",
        "o_orderpriority",
        "o_clerk",
        "o_shippriority",
        "o_comment",
    ],
    "customer": ["c_name", "c_address", "c_nationkey", "c_phone", "c_acctbal", "c_mktsegment", "c_comment"],
}
KEYS = {"orders": {"customer": "o_custkey", "order": "o_orderkey"}, "customer": {"customer": "c_custkey"}}


def statements(source, applied, digest, newest):
    keys, attributes = KEYS[source], ATTRIBUTES[source]
    texts = {hub: f"'DEFAULT||' || {column}" for hub, column in keys.items()}
    hashes = {f"hk_{hub}": text for hub, text in texts.items()}
    hashes["diff"] = " || '||' || ".join(f"coalesce(trim({name}::text), '')" for name in attributes)
    hashes |= {"hk_link": " || '||' || ".join(texts.values())} if len(keys) > 1 else {}
    computed = ", ".join(f"{digest.format(text)} AS {name}" for name, text in hashes.items())
    yield f"CREATE TEMP TABLE s_{source} AS SELECT *, {computed} FROM kept_{source} WHERE applied = '{applied}'"
    stamp = (
        f"applied::timestamp, now()::timestamp AS loaded, '{source}' AS src, "
        f"'default' AS tenant, 'N/A' AS task, 'N/A' AS jira, 'me' AS who"
    )
    own = list(keys)[-1]
    targets = [
        (f"hub_{hub}", f"hk_{hub}", f"{column}::text AS bk", "DISTINCT" * (hub != own)) for hub, column in keys.items()
    ]
    targets += [("link", "hk_link", "hk_customer, hk_order", "")] * (len(keys) > 1)
    targets.append((f"sat_{own}", f"hk_{own}", f"diff, {', '.join(attributes)}", ""))
    for table, key, columns, distinct in targets:
        rows = f"SELECT {distinct} {key}, {columns}, {stamp} FROM s_{source} s"
        yield f"CREATE TABLE IF NOT EXISTS {table} AS {rows} LIMIT 0"
        if "digest" in digest:
            yield f"CREATE INDEX IF NOT EXISTS ix_{table} ON {table} ({key})"
        stored, same = (
            (f"({newest.format(key=key, table=table)})", " AND t.diff = s.diff") if "diff" in columns else (table, "")
        )
        yield f"INSERT INTO {table} {rows} WHERE NOT EXISTS (SELECT 1 FROM {stored} t WHERE t.{key} = s.{key}{same})"


def on_duckdb(db, applied, files):
    with duckdb.connect(db) as connection:
        for source, path in files.items():
            rows = f"SELECT *, DATE '{applied}' AS applied FROM '{path}'"
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS kept_{source} AS {rows} LIMIT 0; INSERT INTO kept_{source} {rows}"
            )
            for statement in statements(
                source,
                applied,
                "unhex(sha1({}))",
                "SELECT {key}, arg_max(diff, applied) AS diff FROM {table} GROUP BY 1",
            ):
                connection.execute(statement)


def on_postgres(db, applied, files):
    import psycopg

    with psycopg.connect(db) as connection:
        connection.execute(
            "CREATE EXTENSION IF NOT EXISTS pgcrypto; SET work_mem = '64MB'; SET temp_buffers = '64MB'; SET jit = off"
        )
        for source, path in files.items():
            rows, text = duckdb.sql(f"SELECT *, DATE '{applied}' AS applied FROM '{path}'"), Path(f"{path}.tmp")
            rows.write_csv(str(text), header=False)
            columns = ", ".join(f"{name} {type}" for name, type in zip(rows.columns, rows.types, strict=True))
            connection.execute(f"CREATE TABLE IF NOT EXISTS kept_{source} ({columns})")
            with connection.cursor().copy(f"COPY kept_{source} FROM STDIN (FORMAT csv)") as copy:
                copy.write(text.read_bytes())
            text.unlink()
            newest = "SELECT DISTINCT ON ({key}) {key}, diff FROM {table} ORDER BY {key}, applied DESC"
            for statement in statements(source, applied, "digest({}, 'sha1')", newest):
                connection.execute(statement)


if __name__ == "__main__":
    db, applied, *paths = sys.argv[1:]
    (on_postgres if "://" in db else on_duckdb)(
        db, applied, {Path(path).stem.partition("_")[0]: path for path in paths}
    )
