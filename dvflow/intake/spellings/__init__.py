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
    reading = source.reading
    parsed = [one for one in source.columns if one.name not in contents.rows.typed and one.protection is None]
    numeric = [one for one in parsed if one.type.is_numeric]
    temporal = [one for one in parsed if one.type.name in ("date", "timestamp")]
    values = {one.name: _boolean(identifier(one.name)) for one in parsed if one.type.name == "boolean"}
    probes = [*map(numbers.probe, numeric), *map(dates.probe, temporal)]
    if probes:
        with local_duckdb() as connection:
            (found,) = connection.execute(f"SELECT {', '.join(probes)} FROM ({contents.rows.query})").fetchall()
        number_evidence = dict(zip(numeric, found, strict=False))
        if is_export and not reading.decimal_mark:
            numbers.refuse_mixed_marks(number_evidence)
        values |= numbers.rewrites(number_evidence, reading.decimal_mark, contents.suggests_decimal_comma)
        values |= dates.rewrites(dict(zip(temporal, found[len(numeric) :], strict=True)), reading.date_order)
    return replace(contents, rows=replacing(contents.rows, values))


def _boolean(value: str) -> str:
    word = f"lower(trim({value}))"
    return f"CASE WHEN {word} IN ({_TRUE}) THEN 'true' WHEN {word} IN ({_FALSE}) THEN 'false' ELSE {value} END"
