"""The work of plain_sql.py, as datavault4sqlglot generates it.

Usage: python -m benchmarks.sqlglot_peer DB APPLIED_DATE ORDERS.parquet
"""

import sys

import duckdb
from datavault4sqlglot import (
    HubGenerator,
    LinkGenerator,
    SatelliteGenerator,
    SourceBinding,
    SourceModel,
    StageGenerator,
    StageModel,
)

from benchmarks.plain_sql import ATTRIBUTES, KEYS

db, applied, path = sys.argv[1:]
keys, attributes = KEYS["orders"], ATTRIBUTES["orders"]
hashes = {f"hk_{hub}": [column] for hub, column in keys.items()}
hashes |= {"hk_link": list(keys.values()), "diff": {"is_hashdiff": True, "columns": attributes}}
metadata = {"ldts": "CAST(applied AS TIMESTAMP)", "rsrc": "'orders'"}
stage = StageGenerator(
    StageModel(table_name="delivery", hashed_columns=hashes, derived_columns=metadata), dialect="duckdb"
)

with duckdb.connect(db) as connection:
    options = {"is_incremental": bool(connection.execute("SHOW TABLES").fetchall()), "dialect": "duckdb"}
    rows = f"SELECT *, DATE '{applied}' AS applied FROM '{path}'"
    connection.execute(f"CREATE TABLE IF NOT EXISTS kept AS {rows} LIMIT 0; INSERT INTO kept {rows}")
    connection.execute(f"CREATE TEMP VIEW delivery AS FROM kept WHERE applied = '{applied}'")
    connection.execute(f"CREATE TEMP TABLE staged AS {stage.to_sql()}")
    staged = SourceModel(table_name="staged")
    sources = [SourceBinding(source=staged)]
    targets = {f"hub_{hub}": HubGenerator(f"hub_{hub}", sources, f"hk_{hub}", [keys[hub]], **options) for hub in keys}
    targets["link"] = LinkGenerator("link", sources, "hk_link", ["hk_customer", "hk_order"], **options)
    targets["sat_order"] = SatelliteGenerator(
        "sat_order", staged, "hk_order", "diff", payload=attributes, source_is_single_batch=True, **options
    )
    for table, generator in targets.items():
        writing = f"INSERT INTO {table}" if options["is_incremental"] else f"CREATE TABLE {table} AS"
        connection.execute(f"{writing} {generator.to_sql()}")
