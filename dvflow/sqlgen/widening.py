"""What it means to give a loaded column a wider type.

A value's text in a hash depends on its type, so a widened column would give every key a new version. Instead, a value
that the earlier type could have held keeps the text that it had there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from dvflow.model.columns import DATE, INTEGER, TEXT, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.parsing import parsed_plainly

_DIGITS_OF_AN_INTEGER = 19


def is_widening(old: ColumnType, new: ColumnType) -> bool:
    """An integer counts for any decimal, since few come near their limit. `too_large` finds those that do not fit."""
    if old == new:
        return False
    if old.name == new.name == "decimal":
        return new.scale >= old.scale and _whole_digits(new) >= _whole_digits(old)
    return new == TEXT or (old.name, new.name) in (("integer", "decimal"), ("date", "timestamp"))


def keeps_spelling(old: ColumnType, new: ColumnType) -> bool:
    """Whether the widening leaves each value's text in a hash as it is."""
    if new.name == "decimal":
        return new.scale == old.scale
    return old == INTEGER and new == TEXT


def too_large(value: str, new: ColumnType) -> str | None:
    """A condition that holds for an integer which `new` cannot hold, or None if it holds them all."""
    if new.name != "decimal" or _whole_digits(new) >= _DIGITS_OF_AN_INTEGER:
        return None
    return f"NOT {_is_within(value, new)}"


def widened(dialect: Dialect, value: str, old: ColumnType | None, new: ColumnType, zone: str) -> str:
    """The expression that converts a stored value. `old` is None for a type of the engine's own, such as its JSON."""
    if new == TEXT and old is not None:
        text = dialect.boolean_text(value) if old.name == "boolean" else dialect.readable_text(value, old)
        return f"{text} || 'Z'" if old == TIMESTAMP and zone != "UTC" else text
    if new == TIMESTAMP:
        return dialect.from_zone(dialect.cast(value, TIMESTAMP), zone)
    return dialect.cast(value, new)


def spelled(dialect: Dialect, value: str, type: ColumnType, spell: Callable[[str, ColumnType], str]) -> str:
    """The text of a widened column's value, as `spell` gives it for the earliest type that could have held it."""
    old, plain = type.widened_from, replace(type, widened_from=None)
    assert old is not None
    if type.name == "decimal" and type.scale == old.scale:
        return spell(value, replace(type, widened_from=old.widened_from))
    return f"COALESCE({spell(_narrowed(dialect, value, type, old), old)}, {spell(value, plain)})"


def _narrowed(dialect: Dialect, value: str, type: ColumnType, old: ColumnType) -> str:
    """The value in the type `old`, or NULL if that cannot hold it exactly."""
    if type == TEXT:
        return f"({parsed_plainly(dialect, value, old, type.zone)})"
    if type == TIMESTAMP:
        local = dialect.to_zone(value, type.zone)
        day = dialect.cast(local, DATE)
        return f"CASE WHEN {local} = {dialect.cast(day, TIMESTAMP)} THEN {day} END"
    exact = ColumnType("decimal", _DIGITS_OF_AN_INTEGER) if old == INTEGER else old
    fits = f"{_is_within(value, exact)} AND {value} = ROUND({value}, {exact.scale})"
    return dialect.cast(f"CASE WHEN {fits} THEN {value} END", exact)


def _is_within(value: str, type: ColumnType) -> str:
    limit = 10 ** _whole_digits(type)
    return f"({value} > -{limit} AND {value} < {limit})"


def _whole_digits(type: ColumnType) -> int:
    return type.precision - type.scale
