"""Checks a Parquet file and turns it into a query."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from dvflow.engines.local import local_duckdb
from dvflow.errors import HeldError
from dvflow.intake.contents import FileContents, select_rows
from dvflow.intake.header import match_header
from dvflow.intake.parquet.checksums import refuse_damaged_pages
from dvflow.intake.parquet.chunks import read_chunks
from dvflow.intake.parquet.faults import NOT_THE_FILES_FAULT, UNREADABLE, refuse_by_its_ends, unreadable_error
from dvflow.intake.parquet.scan import Scan, value_at
from dvflow.intake.parquet.schema import read_fields, refuse_unfit
from dvflow.intake.parquet.sizes import refuse_long_values, refuse_many_values
from dvflow.intake.parquet.values import Cast, as_declared, as_number_text, as_text, unless_listed
from dvflow.intake.raw_rows import RawRows
from dvflow.model.columns import TIMESTAMP
from dvflow.model.source import Source

_CUT_NANOSECONDS = (
    "Its INT96 timestamps have both nanoseconds and years outside 1678 to 2261, so they were cut to microseconds"
)


def read_parquet(path: Path, source: Source, scratch: Path) -> FileContents:
    refuse_by_its_ends(path)
    with local_duckdb() as connection:
        try:
            return _read(connection, path, source)
        except NOT_THE_FILES_FAULT:
            raise
        except UNREADABLE as error:
            raise unreadable_error(error) from error


def _read(connection: duckdb.DuckDBPyConnection, path: Path, source: Source) -> FileContents:
    fields = read_fields(connection, path)
    header = tuple(field.name for field in fields)
    match = match_header(header, source)
    declared = {match.positions[column.name]: column for column in source.columns if column.name in match.positions}
    used = sorted([*declared, *match.unmapped.values()])  # an ignored column is never decoded
    for position in used:
        refuse_unfit(fields[position])

    scan = Scan(connection, path, header)
    chunks = read_chunks(scan, fields, used)
    refuse_many_values(scan, chunks)
    refuse_damaged_pages(scan, chunks)
    native_types = scan.native_types()
    refuse_long_values(scan, chunks, native_types)
    int96 = [position for position in used if fields[position].has_int96]
    timestamps = {position for position, column in declared.items() if column.type == TIMESTAMP}
    scan, warnings = _with_int96_type(scan, int96, timestamps)
    if int96:
        native_types = scan.native_types()

    # A column is read as text, unless every one of its values survives the cast to its declared type.
    texts = {position: as_text(value_at(position), native_types[position]) for position in used}
    casts = {}
    for position, column in declared.items():
        native = native_types[position]
        if native.id == "blob":
            _refuse_binary(scan, position)
            texts[position] = f"decode({value_at(position)})"
        elif not column.protection:
            if cast := as_declared(value_at(position), native, column.type, source.timezone):
                casts[position] = cast
            if column.type.is_numeric and native.id in ("decimal", "float", "double"):
                texts[position] = as_number_text(value_at(position), native, column.type)
    for position, text in texts.items():
        texts[position] = unless_listed(text, value_at(position), native_types[position], source.reading.null_values)
    typed = {declared[position].name: casts[position].expression for position in _lossless(scan, used, casts)}

    query = select_rows(
        source,
        scan.relation,
        declared={name: texts[position] for name, position in match.positions.items()} | typed,
        unmapped={key: texts[position] for key, position in match.unmapped.items()},
        row_number=scan.row_number,
    )
    rows = RawRows(query, frozenset(typed), is_columnar=scan.has_row_numbers)
    return FileContents(rows, header, match.new_columns, warnings, types=tuple(map(str, native_types)))


def _with_int96_type(scan: Scan, positions: Sequence[int], timestamps: Collection[int]) -> tuple[Scan, tuple[str, ...]]:
    """Choose the type of the INT96 columns at `positions`. Return the scan, and any warning.

    `timestamp` cuts the nanoseconds, as the columns that are declared as `timestamps` do anyway. Any other column keeps
    them if it can, but `timestamp_ns` has fewer years.
    """
    fine = replace(scan, int96_type="timestamp_ns")
    texts = {position: f"CAST({value_at(position)} AS VARCHAR)" for position in positions}
    has_nanoseconds = {
        position: rf"bool_or(regexp_matches({text}, ':\d\d\.\d{{7}}'))"
        for position, text in texts.items()
        if position not in timestamps
    }
    if not any(fine.aggregates(has_nanoseconds).values()):
        return scan, ()
    is_out_of_range = {position: f"bool_or(contains({text}, 'infinity'))" for position, text in texts.items()}
    if any(fine.aggregates(is_out_of_range).values()):
        return scan, (_CUT_NANOSECONDS,)
    return fine, ()


def _lossless(scan: Scan, positions: Sequence[int], casts: Mapping[int, Cast]) -> list[int]:
    """Return the positions whose cast loses nothing. The same scan decodes the columns, to reveal a damaged page."""
    checks = {}
    for position in positions:
        value = value_at(position)
        is_lossless = f"bool_and({value} IS NULL OR {casts[position].is_lossless})" if position in casts else "NULL"
        checks[position] = f"{{is_lossless: {is_lossless}, decoded: max(hash({value}))}}"
    found = scan.aggregates(checks)
    # In a file without rows, each check gives NULL, and the cast is kept.
    return [position for position in casts if found[position]["is_lossless"] is not False]


def _refuse_binary(scan: Scan, position: int) -> None:
    """Hold the file unless a declared binary column contains only text, which some writers store as plain bytes."""
    value = value_at(position)
    not_text = f"{value} IS NOT NULL AND coalesce(contains(TRY(decode({value})), chr(0)), true)"
    if scan.aggregates({position: f"bool_or({not_text})"})[position]:
        raise HeldError(
            f"The column {scan.header[position]!r} holds bytes that are not UTF-8 text",
            "Deliver it as text, such as hexadecimal, or take it out of the source's 'columns'.",
        )
