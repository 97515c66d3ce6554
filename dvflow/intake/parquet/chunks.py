"""The column chunks of a Parquet file, which its footer describes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dvflow.intake.contents import path_literal
from dvflow.intake.parquet.scan import Scan
from dvflow.intake.parquet.schema import Field


class Chunk(NamedTuple):
    """The pages of one field in one row group. `position` is that of the column which has the field."""

    position: int
    row_group: int
    rows: int
    values: int
    start: int
    stored_bytes: int
    unpacked_bytes: int


def read_chunks(scan: Scan, fields: Sequence[Field], positions: Collection[int]) -> list[Chunk]:
    """Return the chunks of the columns at these positions."""
    owners = dict(enumerate(position for position, field in enumerate(fields) for _ in field.leaves))
    wanted = set(positions)
    # Writers give 0 for the offset of a kind of page that a chunk lacks.
    start = "coalesce(least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0)), 0)"
    rows = scan.connection.execute(
        f"SELECT column_id, row_group_id, row_group_num_rows, num_values, {start}, total_compressed_size, "
        f"total_uncompressed_size FROM parquet_metadata({path_literal(scan.path)})"
    ).fetchall()
    return [Chunk(owners[leaf], *rest) for leaf, *rest in rows if owners.get(leaf) in wanted]
