"""Reads a file of any supported format."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from dvflow.engines.raw import RawRows
from dvflow.intake.contents import FileContents, path_literal, select_rows
from dvflow.intake.files import FoundFile
from dvflow.intake.header import match_header
from dvflow.model.source import Source

__all__ = ["FileContents", "read_file"]


@contextmanager
def read_file(file: FoundFile, source: Source) -> Iterator[FileContents]:
    is_parquet = file.path.suffix == ".parquet"
    if is_parquet:
        scan = f"read_parquet({path_literal(file.path)}, hive_partitioning = false, file_row_number = true)"
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            header = connection.sql(f"FROM {scan}").columns[:-1]
        names = ", ".join(f"c{position}" for position in range(len(header)))
        relation, number, surplus = f"{scan} AS file({names}, n)", "file.n + 1", "CAST(NULL AS VARCHAR)"
    else:
        with file.path.open(encoding="utf-8-sig", newline="") as stream:
            header = next(csv.reader(stream))
        types = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(header) + 1))
        relation = (
            f"read_csv({path_literal(file.path)}, auto_detect = false, header = true, columns = {{{types}}}, "
            "delim = ',', quote = '\"', escape = '\"', null_padding = true, parallel = false) AS file"
        )
        number, surplus = "row_number() OVER () + 1", f"file.c{len(header)}"
    match = match_header(header, source)
    query = select_rows(
        source,
        relation,
        declared={name: f"CAST(file.c{position} AS VARCHAR)" for name, position in match.positions.items()},
        unmapped={key: f"CAST(file.c{position} AS VARCHAR)" for key, position in match.unmapped.items()},
        row_number=number,
        surplus=surplus,
    )
    yield FileContents(RawRows(query, is_columnar=is_parquet), tuple(header), match.new_columns, ())
