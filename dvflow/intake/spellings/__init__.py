"""Rewrites the ways in which people spell numbers, dates and booleans into the one way that every engine parses.

A convention is decided for a whole file, from the values that can be read in only one way. A value that does not fit
it stays as it was delivered, and is then trapped. No message quotes a value, since it may be personal.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from dvflow.engines.local import local_duckdb
from dvflow.intake.contents import NULL_TEXT, FileContents, identifier, replacing
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.spellings import dates, nulls, numbers
from dvflow.model.columns import Column
from dvflow.model.source import Reading, Source

_TRUE = ("on", "ja", "wahr", "oui", "vrai", "si", "sí", "sì", "sim", "vero", "verdadero", "waar")
_FALSE = ("off", "nein", "nee", "falsch", "non", "faux", "não", "falso", "onwaar")

Readings = dict[str, str]
"""The plain spelling of one text, by each decimal mark or date order under which it can be read."""


def respelled(contents: FileContents, source: Source) -> FileContents:
    """Rewrite the NULLs, numbers, dates and booleans of `contents`. Raise `HeldError` if a convention is unclear."""
    reading = source.reading
    rows = replacing(contents.rows, nulls.rewrites(source, contents.rows.typed))
    columns = [column for column in source.columns if column.name not in rows.typed and _is_respelled(column, reading)]
    number_evidence, date_evidence = _evidence(rows, columns, reading)
    if foreign := [column.name for column, evidence in number_evidence.items() if evidence["non_ascii"]]:
        rows = replacing(rows, {name: numbers.with_ascii_digits(identifier(name)) for name in foreign})
        number_evidence, date_evidence = _evidence(rows, columns, reading)
    expressions = {
        column.name: _boolean(identifier(column.name)) for column in columns if column.type.name == "boolean"
    }
    expressions |= numbers.rewrites(number_evidence, reading.decimal_mark, contents.suggests_decimal_comma)
    expressions |= dates.rewrites(date_evidence, reading)
    plain = [column.name for column, evidence in number_evidence.items() if evidence["plain"] and not evidence["long"]]
    rows = replace(replacing(rows, expressions), plain=frozenset(plain))
    return replace(contents, rows=rows, warnings=contents.warnings + numbers.warnings(number_evidence))


def readings(kind: Literal["number", "date", "boolean"], texts: Collection[str]) -> dict[str, Readings]:
    """Read each text under every convention, for a caller that has its own way to choose one."""
    by_kind = {"number": numbers.readings("text"), "date": dates.readings("text"), "boolean": {"any": _boolean("text")}}
    return evaluated(by_kind[kind], texts)


def evaluated(expressions: Mapping[str, str], texts: Collection[str]) -> dict[str, Readings]:
    """Compute the named SQL expressions, which call it `text`, for each of the texts. A NULL is left out."""
    if not texts:
        return {}
    query = f"SELECT text, {', '.join(expressions.values())} FROM (SELECT unnest(?::JSON::VARCHAR[]) AS text)"
    with local_duckdb() as connection:
        rows = connection.execute(query, [json.dumps(list(texts))]).fetchall()
    found = {}
    for text, *values in rows:
        found[text] = {name: value for name, value in zip(expressions, values, strict=True) if value is not None}
    return found


def _is_respelled(column: Column, reading: Reading) -> bool:
    """An obfuscated date needs no order to give up its year, but it does need all four digits of that."""
    if column.protection:
        return column.type.name == "date" and bool(reading.first_year or reading.epoch)
    return column.is_delivered


def _evidence(
    rows: RawRows, columns: Sequence[Column], reading: Reading
) -> tuple[dict[Column, numbers.Evidence], dict[Column, dates.Evidence]]:
    number_columns = [column for column in columns if column.type.is_numeric]
    date_columns = [column for column in columns if column.type.name in ("date", "timestamp")]
    if not (number_columns or date_columns):
        return {}, {}
    with local_duckdb() as connection:
        found = connection.execute(_probe(rows.query, number_columns, date_columns, reading)).fetchall()
    return (
        {column: evidence for column, (evidence, _) in zip(number_columns, found, strict=False)},
        {column: evidence for column, (_, evidence) in zip(date_columns, found, strict=False)},
    )


def _probe(rows: str, number_columns: Sequence[Column], date_columns: Sequence[Column], reading: Reading) -> str:
    """Return a query whose nth row has the evidence of the nth number column and the nth date column.

    The columns are stacked, since DuckDB takes about 10 ms to plan each probe. A file without rows gives no evidence.
    """

    def stacked(columns: Sequence[Column]) -> str:
        return f"unnest([{', '.join(identifier(column.name) for column in columns)}])" if columns else NULL_TEXT

    selected = [
        numbers.probe("dv_number") if number_columns else "NULL",
        dates.probe("dv_date", reading) if date_columns else "NULL",
    ]
    positions = list(range(max(len(number_columns), len(date_columns))))
    return (
        f"SELECT {', '.join(selected)} FROM (SELECT dv_row_number, unnest({positions}) AS dv_position,"
        f" {stacked(number_columns)} AS dv_number, {stacked(date_columns)} AS dv_date FROM ({rows}))"
        " GROUP BY dv_position ORDER BY dv_position"
    )


def _boolean(value: str) -> str:
    word = f"lower(trim({value}))"
    return f"CASE WHEN {word} IN {_TRUE} THEN 'true' WHEN {word} IN {_FALSE} THEN 'false' ELSE {value} END"
