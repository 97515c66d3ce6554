"""The words that a source writes for NULL, in its declared columns. `select_rows` sees to the undeclared ones."""

from __future__ import annotations

from dvflow.intake.contents import LOCAL_DIALECT, identifier, literal, without_null_words
from dvflow.model.columns import Column
from dvflow.model.source import Source
from dvflow.sqlgen.parsing import parsed


def rewrites(source: Source, typed: frozenset[str]) -> dict[str, str]:
    """Return SQL that gives NULL for the source's `null_values`, by the name of each column."""
    if not source.reading.null_values:
        return {}
    expressions = {}
    for column in source.columns:
        if column.name in typed:
            expressions[column.name] = _without_placeholders(column, source)
        elif column.is_delivered:
            expressions[column.name] = without_null_words(identifier(column.name), source, column.type)
    return expressions


def _without_placeholders(column: Column, source: Source) -> str:
    """A stored number or time has no spelling, so a word such as -999 or 1900-01-01 is compared with it by value."""
    value = identifier(column.name)
    if column.type.name == "boolean":  # the words 0 and n do not speak of a stored false
        return value
    words = ", ".join(map(literal, source.reading.null_values))
    placeholder = parsed(LOCAL_DIALECT, "dv_word", column.type, source.timezone)
    placeholders = f"list_transform([{words}], LAMBDA dv_word: {placeholder})"
    return f"CASE WHEN NOT list_contains({placeholders}, {value}) THEN {value} END"
