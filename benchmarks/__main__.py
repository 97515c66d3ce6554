"""Usage: python -m benchmarks [--rounds N] [NAME ...]"""

import argparse
import pkgutil

BENCHMARKS = {
    "memory": "file_memory:tenfold_file",
    "workbooks": "workbooks:against_libraries",
    "spellings": "spellings:against_plain",
    "json": "file_formats:json_and_parquet",
    "duckdb": "loads:duckdb_loads",
    "sqlglot": "loads:against_datavault4sqlglot",
    "postgres": "loads:postgres_loads",
    "automatedv": "automatedv:against_automatedv",
    "history": "loads:history",
    "feed": "small_loads:change_feed",
    "ledger": "small_loads:long_ledger",
    "pending": "loads:pending",
    "tenfold": "loads:tenfold",
    "tables": "table_sources:kappa_tables",
    "snapshots": "snapshots:corrections",
    "dedup": "dedup:refresh",
    "dedup_source": "dedup_source:small_change",
    "marts": "marts:all_rows",
    "dimension": "dimensions:small_change",
    "rules": "rules:per_key",
    "graphs": "orchestration:graphs",
    "idle": "orchestration:idle_tasks",
    "scheduled": "scheduled_runs:fifty_units",
    "snowflake": "statements:on_snowflake",
    "breadth": "breadth:model_size",
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(BENCHMARKS)} (default: all)")
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()
print("| Work | dvflow | Against | Ratio | Target |\n|---|---|---|---|---|")
for name in arguments.names or BENCHMARKS:
    pkgutil.resolve_name(f"benchmarks.{BENCHMARKS[name]}")(arguments.rounds)
