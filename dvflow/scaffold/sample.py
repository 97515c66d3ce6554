"""The rows of one source in a scratch database, and what has been proposed for that source so far."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from duckdb import DuckDBPyConnection

from dvflow.model.columns import FLOAT, JSON, TEXT, TIMESTAMP, ColumnType, header_spelling
from dvflow.model.source import Reading
from dvflow.operations.column_profile import personal_kind
from dvflow.scaffold.naming import singular
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn

_VALUES_LOOKED_AT = 50


@dataclass(frozen=True)
class Setting:
    """A key's value in the manifest, with the reason for it. A guess is also shown in the command's output.

    A setting that `is_open` is left to the user: the manifest has it in a comment, with an example for its value.
    """

    value: Any
    why: str = ""
    is_guess: bool = False
    is_open: bool = False


@dataclass(eq=False)
class SampleColumn:
    """A column of a sample.

    Attributes:
        sql: Its column in the scratch table, which has its values as trimmed text.
        headers: The ways in which the samples spell it. A computed column has none.
        stored: The type that a table or a Parquet file gives it, if any.
        options: Further keys of its entry in the manifest.
        is_technical: It belongs to a replication tool, or only feeds another column, so no satellite stores it.
        words: The average number of words in a value.
        least: The least value, if all are whole numbers.
    """

    name: str
    sql: str
    headers: list[str] = field(default_factory=list)
    stored: ColumnType | None = None
    type: ColumnType = TEXT
    options: dict[str, Any] = field(default_factory=dict)
    is_technical: bool = False
    personal: str | None = None
    nulls: int = 0
    distinct: int = 0
    words: float = 0
    least: int | None = None
    greatest: int | None = None

    @property
    def aliases(self) -> list[str]:
        by_spelling = {header_spelling(header): " ".join(header.split()) for header in self.headers}
        by_spelling.pop(header_spelling(self.name), None)
        return list(by_spelling.values())

    @property
    def is_time(self) -> bool:
        return self.type.name in ("date", "timestamp")

    @property
    def span(self) -> int:
        """How many whole numbers lie between its least and its greatest. It is 0 for any other column."""
        return 0 if self.least is None or self.greatest is None else self.greatest - self.least + 1


Columns = tuple[SampleColumn, ...]


@dataclass(eq=False)
class Sample:
    """One proposed source.

    Attributes:
        table: The scratch table. Its column `file` numbers the deliveries, from 0.
        dialect: That of the database, if the source is a table.
        formats: Those of its files.
        reading: The `read` settings under which the files were read.
        file_names: The files' paths in the project.
        is_dated: Every file has a date in its path.
        file_times: Those dates, if each file is a delivery of its own.
        is_partial: The scratch table has only the first rows.
        is_unique_in_full: Asks the database about all of a table's rows, where the scratch table has only some.
        versioned_by: The columns that tell the rows of one key apart, where a key has several versions.
        doubts: What the user should know, beyond the reasons for the settings.
    """

    name: str
    db: DuckDBPyConnection
    table: str
    columns: list[SampleColumn]
    dialect: Dialect | None = None
    formats: Collection[str] = ()
    reading: Reading = field(default_factory=Reading)
    suggests_decimal_comma: bool = False
    file_names: list[str] = field(default_factory=list)
    is_dated: bool = False
    file_times: list[datetime] = field(default_factory=list)
    is_partial: bool = False
    is_unique_in_full: Callable[[Columns], bool] | None = None
    settings: dict[str, Setting] = field(default_factory=dict)
    read: dict[str, Setting] = field(default_factory=dict)
    tool: str | None = None
    rows: int = 0
    key: Columns = ()
    key_reason: str = ""
    is_key_unique: bool = False
    versioned_by: Columns = ()
    doubts: list[str] = field(default_factory=list)

    @property
    def entity(self) -> str:
        """What one row is, such as `customer`."""
        return singular(self.name)

    @property
    def is_table(self) -> bool:
        return self.dialect is not None

    @property
    def own_columns(self) -> list[SampleColumn]:
        return [column for column in self.columns if not column.is_technical]

    @property
    def tells_absence(self) -> bool:
        is_full = "delivery" in self.settings and self.settings["delivery"].value == "full"
        return is_full or "deleted_when" in self.settings

    def column(self, name: str) -> SampleColumn | None:
        return next((column for column in self.columns if column.name == name), None)

    def row(self, query: str) -> tuple[Any, ...]:
        return self.db.execute(query).fetchall()[0]

    def some_values(self, column: SampleColumn) -> list[str]:
        query = f"SELECT DISTINCT {column.sql} FROM {self.table} WHERE {column.sql} NOTNULL ORDER BY 1"
        return [value for (value,) in self.db.execute(f"{query} LIMIT {_VALUES_LOOKED_AT}").fetchall()]

    def derive(self, name: str, value: str) -> SampleColumn:
        """Add a column whose values the SQL `value` computes from the others."""
        column = SampleColumn(name, f"c{self.row(f'SELECT count(*) FROM (DESCRIBE {self.table})')[0]}")
        self.db.execute(f"ALTER TABLE {self.table} ADD COLUMN {column.sql} VARCHAR")
        self.db.execute(f"UPDATE {self.table} SET {column.sql} = {as_cell(value)}")
        self.columns.append(column)
        return column

    def measure(self) -> None:
        """Count each column's values. As in a business key, case makes no difference."""
        (self.rows,) = self.row(f"SELECT count(*) FROM {self.table}")
        for column in self.columns:
            value = column.sql
            filled, column.distinct, spaces, are_whole, least, greatest = self.row(
                f"SELECT count({value}), count(DISTINCT upper({value})),"
                f" avg(strlen({value}) - strlen(replace({value}, ' ', ''))),"
                f" bool_and(regexp_full_match({value}, '-?(0|[1-9][0-9]{{0,17}})')),"
                f" min(TRY_CAST({value} AS BIGINT)), max(TRY_CAST({value} AS BIGINT)) FROM {self.table}"
            )
            column.nulls, column.words = self.rows - filled, (spaces or 0) + 1
            column.least, column.greatest = (least, greatest) if are_whole else (None, None)
            column.personal = personal_kind(column.name, self.some_values(column))

    def count_conflicts(self, columns: Sequence[SampleColumn]) -> int:
        """Count the rows that share these columns with a different row of their file."""
        whole_row = ", ".join(column.sql for column in self.columns)
        key = ", ".join(f"upper({column.sql})" for column in columns)
        rows = f"SELECT hash(file, {key}) AS key, hash({whole_row}) AS row FROM {self.table}"
        groups = f"SELECT count(*) AS size FROM ({rows}) GROUP BY key HAVING min(row) <> max(row)"
        return int(self.row(f"SELECT coalesce(sum(size), 0) FROM ({groups})")[0])


def stored_type(column: StoredColumn) -> ColumnType | None:
    """Return the type that suits a stored column, or None if only its values can tell."""
    native = column.native.upper()
    if re.fullmatch(r"JSONB?|(STRUCT|MAP)\(.*|.*\[\d*\]", native):
        return JSON
    if column.is_timestamp:
        return TIMESTAMP
    return FLOAT if native in ("FLOAT", "REAL") else column.type


def as_cell(text: str) -> str:
    """Return SQL for a value as the scratch table keeps it."""
    return f"nullif(trim({text}, ' '), '')"


def names_of(columns: Sequence[SampleColumn]) -> list[str]:
    return [column.name for column in columns]


def listed(columns: Sequence[SampleColumn]) -> str:
    return ", ".join(names_of(columns))
