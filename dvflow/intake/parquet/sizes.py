"""Finds out what a Parquet file expands to. It stores a value once, however many rows have it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext

import duckdb
from duckdb.sqltypes import DuckDBPyType

from dvflow.engines.local import local_duckdb, local_duckdb_within, users_memory_limit
from dvflow.intake.expansion import allowed_bytes, expansion_error, refuse_expansion
from dvflow.intake.parquet.chunks import Chunk
from dvflow.intake.parquet.faults import NOT_THE_FILES_FAULT, UNREADABLE
from dvflow.intake.parquet.scan import Scan, value_at
from dvflow.intake.parquet.values import NESTED

_BYTES_A_ROW = 16
_SMALL_COLUMN_BYTES = 8 << 20  # measuring larger ones would slow every ordinary load
_LENGTH_FUNCTIONS = {"varchar": "strlen", "blob": "octet_length"}
_LARGEST_BUDGET = 4 << 30  # a file that is allowed more is large enough to land within a budget of its own


def refuse_many_values(scan: Scan, chunks: Sequence[Chunk]) -> None:
    """Judge the file by its footer, before anything is decoded."""
    rows = sum({chunk.row_group: chunk.rows for chunk in chunks}.values())
    page_bytes = sum(max(chunk.unpacked_bytes, chunk.values) for chunk in chunks)
    refuse_expansion(_BYTES_A_ROW * rows + page_bytes, scan.path.stat().st_size)


def refuse_long_values(scan: Scan, chunks: Sequence[Chunk], native_types: Sequence[DuckDBPyType]) -> None:
    """Measure the texts and nested values of the small columns, unless the footer shows that they are short."""
    file_bytes = scan.path.stat().st_size
    stored_bytes: Counter[int] = Counter()
    for chunk in chunks:
        stored_bytes[chunk.position] += chunk.stored_bytes
    small = [chunk for chunk in chunks if stored_bytes[chunk.position] < _SMALL_COLUMN_BYTES]
    if sum(chunk.values * chunk.unpacked_bytes for chunk in small) <= allowed_bytes(file_bytes):
        return
    positions = sorted({chunk.position for chunk in small})
    sums = {}
    for position in positions:
        # DuckDB copies no text for a query that asks only for its length.
        if function := _LENGTH_FUNCTIONS.get(native_types[position].id):
            sums[position] = f"coalesce(sum({function}({value_at(position)})), 0)"
    refuse_expansion(sum(scan.aggregates(sums).values()), file_bytes)
    nested = [position for position in positions if native_types[position].id in NESTED]
    if nested and _is_nested_beyond(scan, nested, allowed_bytes(file_bytes)):
        raise expansion_error()


def _is_nested_beyond(scan: Scan, positions: Sequence[int], limit: int) -> bool:
    """DuckDB copies each text inside a list, so the query stops at the limit, and may use only that much memory."""
    # A sort key is the cheapest way to have a value of any type as bytes.
    keys = ", ".join(f"{value_at(position)}, 'ASC NULLS LAST'" for position in positions)
    total = f"sum(octet_length(create_sort_key({keys}))) OVER (ROWS UNBOUNDED PRECEDING)"
    query = f"SELECT 1 FROM (SELECT {total} AS total FROM {scan.relation}) WHERE total > {limit} LIMIT 1"
    has_budget = limit <= _LARGEST_BUDGET and not users_memory_limit()
    with local_duckdb_within(f"{limit}B") if has_budget else nullcontext(), local_duckdb() as connection:
        try:
            return bool(connection.execute(query).fetchall())
        except NOT_THE_FILES_FAULT as error:
            if has_budget and isinstance(error, duckdb.OutOfMemoryException):
                return True
            raise
        except UNREADABLE:
            return False  # the scan that follows names the column
