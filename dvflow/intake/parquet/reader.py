"""Checks a Parquet file and turns it into a query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from dvflow.engines.local import local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, path_literal, select_rows
from dvflow.intake.header import match_header
from dvflow.intake.parquet.values import Cast, as_declared, as_text
from dvflow.intake.raw_rows import RawRows
from dvflow.model.source import Source

_MAX_DECIMAL_DIGITS = 38


@dataclass(frozen=True)
class _Field:
    """A column as the file itself describes it. DuckDB would rename columns whose names differ only in case.

    `digits` is the largest precision of a decimal in the column, at any depth.
    """

    name: str
    digits: int
    has_int96: bool


def read_parquet(path: Path, source: Source, scratch: Path) -> FileContents:
    try:
        with local_duckdb() as connection:
            return _read(connection, path, source)
    except duckdb.InterruptException:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        # DuckDB's message may quote the file's values, so it is not passed on.
        raise HeldError(
            "The file is not valid Parquet: it is cut off, corrupt or in another format", "Have it delivered again."
        ) from error


def _read(connection: duckdb.DuckDBPyConnection, path: Path, source: Source) -> FileContents:
    fields = _fields(connection, path)
    header = tuple(field.name for field in fields)
    match = match_header(header, source)
    _refuse_rounding(fields)
    relation, row_number = _scan(path, header, _int96_type(connection, path, fields))
    values = [f"file.c{position}" for position in range(len(header))]
    native_types = connection.sql(f"SELECT {', '.join(values)} FROM {relation}").types
    # A column is read as text, unless every one of its values survives the cast to its declared type.
    texts = [as_text(value, native) for value, native in zip(values, native_types, strict=True)]
    casts = {}
    for column in source.columns:
        if column.name not in match.positions:
            continue
        position = match.positions[column.name]
        value = values[position]
        native = native_types[position]
        if native.id == "blob":
            _refuse_binary(connection, relation, value, header[position])
            texts[position] = f"decode({value})"
        elif not column.protection:
            if cast := as_declared(value, native, column.type, source.timezone):
                casts[column.name] = Cast(cast.expression, f"{value} IS NULL OR {cast.is_lossless}")
            if column.type.is_numeric and native.id in ("decimal", "float", "double"):
                texts[position] = f"replace({texts[position]}, '.', '{NATIVE_POINT}')"
    typed = _lossless_casts(connection, relation, values, casts)
    query = select_rows(
        source,
        relation,
        declared={name: texts[position] for name, position in match.positions.items()} | typed,
        unmapped={key: texts[position] for key, position in match.unmapped.items()},
        row_number=row_number,
    )
    rows = RawRows(query, frozenset(typed), is_columnar="OVER" not in row_number)
    return FileContents(rows, header, match.new_columns, warnings=(), types=tuple(map(str, native_types)))


def _fields(connection: duckdb.DuckDBPyConnection, path: Path) -> list[_Field]:
    """Return the file's columns. Its schema is a tree in depth-first order, and they are the children of the root."""
    columns = "name, coalesce(num_children, 0), coalesce(precision, 0), type"
    nodes = iter(connection.execute(f"SELECT {columns} FROM parquet_schema({path_literal(path)})").fetchall())

    def children(count: int) -> Iterator[_Field]:
        for name, child_count, digits, stored_as in islice(nodes, count):
            parts = [_Field(name, digits, stored_as == "INT96"), *children(child_count)]
            yield _Field(name, max(part.digits for part in parts), any(part.has_int96 for part in parts))

    _, column_count, _, _ = next(nodes)
    return list(children(column_count))


def _scan(path: Path, header: Sequence[str], int96_type: str) -> tuple[str, str]:
    """Return the SQL of the relation, with its columns named by position, and the SQL of a row's number."""
    names = ", ".join(f"c{position}" for position in range(len(header)))
    scan = f"read_parquet({path_literal(path)}, hive_partitioning = false, int96_as = '{int96_type}'"
    # DuckDB cannot add its row number to a file that has a column of that name.
    if any(name.lower() == "file_row_number" for name in header):
        return f"{scan}) AS file({names})", "row_number() OVER ()"
    return f"{scan}, file_row_number = true) AS file({names}, number)", "file.number + 1"


def _int96_type(connection: duckdb.DuckDBPyConnection, path: Path, fields: Sequence[_Field]) -> str:
    """Choose the DuckDB type for INT96 timestamps, which Hive and Spark write.

    Neither type fits them all: `timestamp` lacks the nanoseconds, and `timestamp_ns` the range.
    """
    values = ", ".join(f"CAST(c{position} AS VARCHAR)" for position, field in enumerate(fields) if field.has_int96)
    if not values:
        return "timestamp"
    relation, _ = _scan(path, [field.name for field in fields], "timestamp_ns")
    [(has_nanoseconds, is_out_of_range)] = connection.execute(
        r"SELECT bool_or(regexp_matches(text, ':\d\d\.\d{7}')), bool_or(contains(text, 'infinity')) "
        f"FROM (SELECT concat_ws(' ', {values}) AS text FROM {relation})"
    ).fetchall()
    if has_nanoseconds and is_out_of_range:
        raise HeldError(
            "The file's INT96 timestamps have both nanoseconds and years outside 1678 to 2261, so some would change",
            "Deliver them as text, or as timestamps in microseconds.",
        )
    return "timestamp_ns" if has_nanoseconds else "timestamp"


def _lossless_casts(
    connection: duckdb.DuckDBPyConnection, relation: str, values: Sequence[str], casts: dict[str, Cast]
) -> dict[str, str]:
    """Return the SQL of each cast that loses nothing. The same scan decodes every column, to reveal a damaged page."""
    checks = [f"bool_and({cast.is_lossless})" for cast in casts.values()]
    decodings = [f"max(hash({value}))" for value in values]
    (row,) = connection.execute(f"SELECT {', '.join(checks + decodings)} FROM {relation}").fetchall()
    is_lossless = dict(zip(casts, row[: len(checks)], strict=True))
    # In a file without rows, each check gives NULL, and the cast is kept.
    return {name: cast.expression for name, cast in casts.items() if is_lossless[name] is not False}


def _refuse_rounding(fields: Sequence[_Field]) -> None:
    for field in fields:
        if field.digits > _MAX_DECIMAL_DIGITS:
            raise HeldError(
                f"The column {field.name!r} is a decimal of {field.digits} digits, which would be rounded",
                f"Deliver it as text, or with at most {_MAX_DECIMAL_DIGITS} digits.",
            )


def _refuse_binary(connection: duckdb.DuckDBPyConnection, relation: str, value: str, name: str) -> None:
    """Hold the file unless a declared binary column contains only text, which some writers store as plain bytes."""
    not_text = f"{value} IS NOT NULL AND coalesce(contains(TRY(decode({value})), chr(0)), true)"
    if connection.execute(f"SELECT 1 FROM {relation} WHERE {not_text} LIMIT 1").fetchall():
        raise HeldError(
            f"The column {name!r} holds bytes that are not UTF-8 text",
            "Deliver it as text, such as hexadecimal, or take it out of the source's 'columns'.",
        )
