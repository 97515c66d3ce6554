"""Rewrites the ways in which people spell numbers, dates and booleans into the one way that every engine parses.

A convention is decided for a whole file, from the values that can be read in only one way. A value that does not fit
it stays as it was delivered, and is then trapped. No message quotes a value, since it may be personal.
"""

from __future__ import annotations

from dataclasses import replace

from dvflow.engines.local import local_duckdb
from dvflow.intake.contents import FileContents, identifier, replacing
from dvflow.intake.spellings import dates, numbers
from dvflow.model.source import Source

_TRUE = "'on', 'ja', 'wahr', 'oui', 'vrai', 'si', 'sí', 'sì', 'sim', 'vero', 'verdadero', 'waar'"
_FALSE = "'off', 'nein', 'nee', 'falsch', 'non', 'faux', 'não', 'falso', 'onwaar'"


def respelled(contents: FileContents, source: Source, *, is_export: bool = False) -> FileContents:
    """Return `contents` with its numbers, dates and booleans rewritten. Raise `HeldError` if a convention is unclear.

    `is_export` says that the file is a corrected export of rejects.
    """
    reading = source.reading
    columns = [
        column for column in source.columns if column.name not in contents.rows.typed and column.protection is None
    ]
    number_columns = [column for column in columns if column.type.is_numeric]
    date_columns = [column for column in columns if column.type.name in ("date", "timestamp")]
    expressions = {
        column.name: _boolean(identifier(column.name)) for column in columns if column.type.name == "boolean"
    }
    probes = [*map(numbers.probe, number_columns), *map(dates.probe, date_columns)]
    if probes:
        with local_duckdb() as connection:
            (results,) = connection.execute(f"SELECT {', '.join(probes)} FROM ({contents.rows.query})").fetchall()
        number_evidence = dict(zip(number_columns, results[: len(number_columns)], strict=True))
        date_evidence = dict(zip(date_columns, results[len(number_columns) :], strict=True))
        if is_export and not reading.decimal_mark:
            numbers.refuse_mixed_marks(number_evidence)
        expressions |= numbers.rewrites(number_evidence, reading.decimal_mark, contents.suggests_decimal_comma)
        expressions |= dates.rewrites(date_evidence, reading.date_order)
    return replace(contents, rows=replacing(contents.rows, expressions))


def _boolean(value: str) -> str:
    word = f"lower(trim({value}))"
    return f"CASE WHEN {word} IN ({_TRUE}) THEN 'true' WHEN {word} IN ({_FALSE}) THEN 'false' ELSE {value} END"
