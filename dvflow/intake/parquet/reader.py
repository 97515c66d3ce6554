"""Checks a Parquet file and turns it into a query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from dvflow.engines.local import local_duckdb
from dvflow.engines.raw import RawRows
from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, FileContents, path_literal, select_rows
from dvflow.intake.header import match_header
from dvflow.intake.parquet.values import Cast, as_declared, as_text
from dvflow.model.source import Source

_MAX_DECIMAL_DIGITS = 38


@dataclass(frozen=True)
class _Field:
    """A column, as the file itself describes it. DuckDB renames those whose names differ only in case."""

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
    natives = connection.sql(f"SELECT {', '.join(values)} FROM {relation}").types
    texts = [as_text(value, native) for value, native in zip(values, natives, strict=True)]
    casts = {}
    for column in source.columns:
        if (position := match.positions.get(column.name)) is None:
            continue
        value = values[position]
        if natives[position].id == "blob":
            _refuse_binary(connection, relation, value, header[position])
            texts[position] = f"decode({value})"
        elif not column.protection and (cast := as_declared(value, natives[position], column.type, source.timezone)):
            casts[column.name] = Cast(cast.expression, f"{value} IS NULL OR {cast.is_lossless}")
        if column.type.is_numeric and not column.protection and natives[position].id in ("decimal", "float", "double"):
            texts[position] = f"replace({texts[position]}, '.', '{NATIVE_POINT}')"
    typed = _lossless(connection, relation, values, casts)
    query = select_rows(
        source,
        relation,
        declared={name: texts[position] for name, position in match.positions.items()} | typed,
        unmapped={key: texts[position] for key, position in match.unmapped.items()},
        row_number=row_number,
    )
    rows = RawRows(query, frozenset(typed), is_columnar="OVER" not in row_number)
    return FileContents(rows, header, match.new_columns, (), tuple(map(str, natives)))


def _fields(connection: duckdb.DuckDBPyConnection, path: Path) -> list[_Field]:
    """The schema is a tree in depth-first order, and the columns are its root's children."""
    columns = "name, coalesce(num_children, 0), coalesce(precision, 0), type"
    nodes = iter(connection.execute(f"SELECT {columns} FROM parquet_schema({path_literal(path)})").fetchall())

    def children(count: int) -> Iterator[_Field]:
        for name, child_count, digits, stored_as in islice(nodes, count):
            parts = [_Field(name, digits, stored_as == "INT96"), *children(child_count)]
            yield _Field(name, max(part.digits for part in parts), any(part.has_int96 for part in parts))

    return list(children(next(nodes)[1]))


def _scan(path: Path, header: Sequence[str], int96_type: str) -> tuple[str, str]:
    """The relation, with its columns named by position, and the SQL for a row's number."""
    names = ", ".join(f"c{position}" for position in range(len(header)))
    scan = f"read_parquet({path_literal(path)}, hive_partitioning = false, int96_as = '{int96_type}'"
    if any(name.lower() == "file_row_number" for name in header):
        return f"{scan}) AS file({names})", "row_number() OVER ()"
    return f"{scan}, file_row_number = true) AS file({names}, number)", "file.number + 1"


def _int96_type(connection: duckdb.DuckDBPyConnection, path: Path, fields: Sequence[_Field]) -> str:
    """Hive's and Spark's timestamps fit neither of DuckDB's: one lacks the nanoseconds, the other the range."""
    values = ", ".join(f"CAST(c{position} AS VARCHAR)" for position, field in enumerate(fields) if field.has_int96)
    if not values:
        return "timestamp"
    relation, _ = _scan(path, [field.name for field in fields], "timestamp_ns")
    ((has_nanoseconds, is_out_of_range),) = connection.execute(
        r"SELECT bool_or(regexp_matches(text, ':\d\d\.\d{7}')), bool_or(contains(text, 'infinity')) "
        f"FROM (SELECT concat_ws(' ', {values}) AS text FROM {relation})"
    ).fetchall()
    if has_nanoseconds and is_out_of_range:
        raise HeldError(
            "The file's INT96 timestamps have both nanoseconds and years outside 1678 to 2261, so some would change",
            "Deliver them as text, or as timestamps in microseconds.",
        )
    return "timestamp_ns" if has_nanoseconds else "timestamp"


def _lossless(
    connection: duckdb.DuckDBPyConnection, relation: str, values: Sequence[str], casts: dict[str, Cast]
) -> dict[str, str]:
    """The casts that lose nothing. The same scan decodes every column, so that a damaged page shows here."""
    verdicts = [f"bool_and({cast.is_lossless})" for cast in casts.values()]
    decodings = [f"max(hash({value}))" for value in values]
    (row,) = connection.execute(f"SELECT {', '.join(verdicts + decodings)} FROM {relation}").fetchall()
    return {name: cast.expression for (name, cast), ok in zip(casts.items(), row, strict=False) if ok is not False}


def _refuse_rounding(fields: Sequence[_Field]) -> None:
    for field in fields:
        if field.digits > _MAX_DECIMAL_DIGITS:
            raise HeldError(
                f"The column {field.name!r} is a decimal of {field.digits} digits, which would be rounded",
                f"Deliver it as text, or with at most {_MAX_DECIMAL_DIGITS} digits.",
            )


def _refuse_binary(connection: duckdb.DuckDBPyConnection, relation: str, value: str, name: str) -> None:
    """Some writers store text as plain bytes, which is all that a declared column's bytes can be."""
    not_text = f"{value} IS NOT NULL AND coalesce(contains(TRY(decode({value})), chr(0)), true)"
    if connection.execute(f"SELECT 1 FROM {relation} WHERE {not_text} LIMIT 1").fetchall():
        raise HeldError(
            f"The column {name!r} holds bytes that are not UTF-8 text",
            "Deliver it as text, such as hexadecimal, or take it out of the source's 'columns'.",
        )
