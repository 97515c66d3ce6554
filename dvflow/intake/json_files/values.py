"""Writes a JSON value as the text that lands. Keys and hashdiffs are made of that text, so it must not change."""

from __future__ import annotations

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from dvflow.errors import DvflowError
from dvflow.intake.contents import NATIVE_POINT
from dvflow.model.columns import ColumnType

MAX_DEPTH = 64
MAX_DIGITS = 2_000  # the exact digits of any float fit
_MAX_PLAIN_EXPONENT = 40
_encode = json.JSONEncoder(ensure_ascii=False).encode  # json.dumps would make an encoder for each value


class Number(str):
    """A number as the file spells it, since a float would lose digits."""

    __slots__ = ()


_NUMBERS = (Number, Decimal, int)


class UnfitValueError(DvflowError):
    """Its cause goes on from the name of a record or a column."""


def too_deep_error() -> UnfitValueError:
    return UnfitValueError(f"holds a value that is nested more than {MAX_DEPTH} deep", "Give it less nesting.")


def cell_text(value: Any, column_type: ColumnType) -> str:
    """Return the text of a value in a column, where an empty text stands for NULL."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, _NUMBERS):
        text = _number_text(value)
        return text.replace(".", NATIVE_POINT) if column_type.is_numeric else text
    # In a JSON column, a string gets its quotes back, unless it is empty or holds an object or an array.
    if isinstance(value, str) and (column_type.name != "json" or value.lstrip().startswith(("{", "[")) or not value):
        return value
    return as_json(value)


def as_json(value: Any, depth: int = 0) -> str:
    """Write a value as compact JSON. `depth` counts the arrays and objects around it."""
    if type(value) is str:
        return _encode(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, _NUMBERS):
        return _number_text(value)
    if depth == MAX_DEPTH:
        raise too_deep_error()
    if isinstance(value, dict):
        return "{" + ",".join([f"{_encode(key)}:{as_json(item, depth + 1)}" for key, item in value.items()]) + "}"
    return "[" + ",".join([as_json(item, depth + 1) for item in value]) + "]"


def _number_text(number: Number | Decimal | int) -> str:
    """Write a number in plain digits, as 1500 for 1.5e3, unless that would take very many zeros."""
    # `str` refuses an int of some thousand digits.
    text = number if isinstance(number, Number) else str(Decimal(number))
    if len(text) < _MAX_PLAIN_EXPONENT and "e" not in text and "E" not in text:
        return text
    if len(text) > MAX_DIGITS and sum(map(str.isdigit, text)) > MAX_DIGITS:
        raise UnfitValueError(f"holds a number of more than {MAX_DIGITS:,} digits", "Give it as a string.")
    with suppress(ArithmeticError):  # an exponent that no Decimal can have stays as it is
        exact = Decimal(text)
        return f"{exact:f}" if abs(exact.adjusted()) < _MAX_PLAIN_EXPONENT else str(exact)
    return text
