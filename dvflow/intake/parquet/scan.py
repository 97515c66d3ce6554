"""Queries a Parquet file. The SQL names each column by its position, as `file.c0`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from duckdb.sqltypes import DuckDBPyType

from dvflow.intake.contents import path_literal
from dvflow.intake.parquet.faults import NOT_THE_FILES_FAULT, UNREADABLE, unreadable_error


def value_at(position: int) -> str:
    return f"file.c{position}"


@dataclass(frozen=True)
class Scan:
    """`int96_type` is the DuckDB type in which to read the timestamps that Hive and Spark write."""

    connection: duckdb.DuckDBPyConnection
    path: Path
    header: Sequence[str]
    int96_type: str = "timestamp"

    @property
    def has_row_numbers(self) -> bool:
        """DuckDB cannot add its row number to a file that has a column of that name."""
        return all(name.lower() != "file_row_number" for name in self.header)

    @property
    def relation(self) -> str:
        names = ", ".join(f"c{position}" for position in range(len(self.header)))
        scan = f"read_parquet({path_literal(self.path)}, hive_partitioning = false, int96_as = '{self.int96_type}'"
        if self.has_row_numbers:
            return f"{scan}, file_row_number = true) AS file({names}, number)"
        return f"{scan}) AS file({names})"

    @property
    def row_number(self) -> str:
        return "file.number + 1" if self.has_row_numbers else "row_number() OVER ()"

    def native_types(self) -> list[DuckDBPyType]:
        values = ", ".join(map(value_at, range(len(self.header))))
        return self.connection.sql(f"SELECT {values} FROM {self.relation}").types

    def aggregates(self, sql_by_position: Mapping[int, str]) -> dict[int, Any]:
        """Compute an aggregate of each column. If that fails, halve them until the error can name its column."""
        if not sql_by_position:
            return {}
        query = f"SELECT {', '.join(sql_by_position.values())} FROM {self.relation}"
        try:
            (row,) = self.connection.execute(query).fetchall()
        except NOT_THE_FILES_FAULT:
            raise
        except UNREADABLE as error:
            pairs = list(sql_by_position.items())
            if len(pairs) == 1:
                raise unreadable_error(error, self.header[pairs[0][0]]) from error
            middle = len(pairs) // 2
            return self.aggregates(dict(pairs[:middle])) | self.aggregates(dict(pairs[middle:]))
        return dict(zip(sql_by_position, row, strict=True))
