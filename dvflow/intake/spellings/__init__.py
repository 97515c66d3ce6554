"""Rewrites the ways in which people spell numbers, dates and booleans into the one way that every engine parses.

A convention is decided for a whole file, from the values that can be read in only one way. A value that does not fit
it stays as it was delivered, and is then trapped. No message quotes a value, since it may be personal.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from dvflow.engines.local import local_duckdb
from dvflow.intake.contents import NULL_TEXT, FileContents, identifier, replacing
from dvflow.intake.spellings import dates, nulls, numbers
from dvflow.model.columns import Column
from dvflow.model.source import Source

_TRUE = ("on", "ja", "wahr", "oui", "vrai", "si", "sí", "sì", "sim", "vero", "verdadero", "waar")
_FALSE = ("off", "nein", "nee", "falsch", "non", "faux", "não", "falso", "onwaar")

Readings = dict[str, str]
"""The plain spelling of one text, by each decimal mark or date order under which it can be read."""


def respelled(contents: FileContents, source: Source) -> FileContents:
    """Rewrite the NULLs, numbers, dates and booleans of `contents`. Raise `HeldError` if a convention is unclear."""
    reading = source.reading
    contents = replace(contents, rows=replacing(contents.rows, nulls.rewrites(source, contents.rows.typed)))
    columns = [
        column for column in source.columns if column.name not in contents.rows.typed and column.protection is None
    ]
    number_columns = [column for column in columns if column.type.is_numeric]
    date_columns = [column for column in columns if column.type.name in ("date", "timestamp")]
    expressions = {
        column.name: _boolean(identifier(column.name)) for column in columns if column.type.name == "boolean"
    }
    if number_columns or date_columns:
        with local_duckdb() as connection:
            found = connection.execute(_probe(contents.rows.query, number_columns, date_columns)).fetchall()
        number_evidence = {column: evidence for column, (evidence, _) in zip(number_columns, found, strict=False)}
        date_evidence = {column: evidence for column, (_, evidence) in zip(date_columns, found, strict=False)}
        expressions |= numbers.rewrites(number_evidence, reading.decimal_mark, contents.suggests_decimal_comma)
        expressions |= dates.rewrites(date_evidence, reading.date_order)
    return replace(contents, rows=replacing(contents.rows, expressions))


def readings(kind: Literal["number", "date", "boolean"], texts: Collection[str]) -> dict[str, Readings]:
    """Read each text under every convention, for a caller that has its own way to choose one."""
    if not texts:
        return {}
    by_kind = {"number": numbers.readings("text"), "date": dates.readings("text"), "boolean": {"any": _boolean("text")}}
    expressions = by_kind[kind]
    query = f"SELECT text, {', '.join(expressions.values())} FROM (SELECT unnest(?::JSON::VARCHAR[]) AS text)"
    with local_duckdb() as connection:
        rows = connection.execute(query, [json.dumps(list(texts))]).fetchall()
    found = {}
    for text, *values in rows:
        found[text] = {name: value for name, value in zip(expressions, values, strict=True) if value is not None}
    return found


def _probe(rows: str, number_columns: Sequence[Column], date_columns: Sequence[Column]) -> str:
    """Return a query whose nth row has the evidence of the nth number column and the nth date column.

    The columns are stacked, since DuckDB takes about 10 ms to plan each probe. A file without rows gives no evidence.
    """

    def stacked(columns: Sequence[Column]) -> str:
        return f"unnest([{', '.join(identifier(column.name) for column in columns)}])" if columns else NULL_TEXT

    selected = [
        numbers.probe("dv_number") if number_columns else "NULL",
        dates.probe("dv_date") if date_columns else "NULL",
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
