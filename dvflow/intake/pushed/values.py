"""Turns a Python value into one that JSON has, the same whichever library it came from. No error quotes a value."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any
from uuid import UUID

from dvflow.intake.contents import FLOAT_DIGITS, FLOAT_NOISE
from dvflow.intake.json_files.values import MAX_DEPTH, UnfitValueError, as_json, too_deep_error
from dvflow.model.columns import DATE, FLOAT, JSON, TIMESTAMP, ColumnType

_NEVER_ROUNDING = Context(prec=MAX_PREC)
_CONVERT_IT = "Convert it to text, or list the column under the source's 'ignore'."


class Float32(float):
    """A float that had 32 bits. Python shows it with digits that it never had."""


@dataclass(frozen=True)
class FineTime:
    """A time, with the three digits that follow its microseconds."""

    moment: datetime
    nanoseconds: int


def plain_value(value: Any, declared: ColumnType | None, zone: str, depth: int = 0) -> Any:
    """Return None, or a str, bool, int, Decimal, list or dict. `zone` is that of the times which name none."""
    value = _without_library(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return plain_value(value.value, declared, zone, depth)
    if isinstance(value, int):
        return value
    if isinstance(value, str | bytes | bytearray | memoryview):
        return _text(value)
    if isinstance(value, float):
        return _float(value, declared)
    if isinstance(value, Decimal):
        return _decimal(value, declared)
    if isinstance(value, datetime):
        return _moment(FineTime(value, getattr(value, "nanosecond", 0)), declared, zone)
    if isinstance(value, FineTime):
        return _moment(value, declared, zone)
    if isinstance(value, date) and declared == TIMESTAMP:
        return f"{value.isoformat()}T00:00:00"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return _duration(value)
    if isinstance(value, UUID | PurePath | IPv4Address | IPv6Address):
        return str(value)
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        return _nested(value, zone, depth + 1)
    raise UnfitValueError(f"holds a value of the type {type(value).__name__}, which dvflow cannot store", _CONVERT_IT)


def without_noise(given: object, plain: Any, declared: ColumnType | None) -> Any:
    """Return `plain`, or the exact number that a float stands for in its column, as 435 for 434.99999999999994."""
    if not (isinstance(given, float) and isinstance(plain, Decimal) and declared and declared.is_numeric):
        return plain
    scale = declared.scale
    if declared == FLOAT or scale > FLOAT_DIGITS or abs(given) >= 10 ** (FLOAT_DIGITS - scale):
        return plain
    exact = round(float(given), scale)
    return Decimal(repr(exact)) if 0 < abs(exact - given) <= FLOAT_NOISE * abs(given) else plain


def _without_library(value: Any) -> Any:
    """Replace a value of pandas or NumPy by Python's own."""
    kind = type(value)
    if not kind.__module__.startswith(("pandas", "numpy")):
        return value
    match kind.__name__:
        case "NAType" | "NaTType" | "MaskedConstant":
            return None
        case "Period" | "Interval":
            return str(value)
        case "float32":
            return Float32(value)
        case "ndarray" | "MaskedArray":
            return list(value) if value.ndim else _without_library(value[()])
        case "datetime64" | "timedelta64":
            return _numpy_time(value)
    return value.item() if kind.__module__ == "numpy" and hasattr(value, "item") else value


def _numpy_time(value: Any) -> Any:
    """NumPy gives a bare number for a time that Python cannot hold."""
    held = value.item()
    if not isinstance(held, int):
        return held
    if value.dtype == "datetime64[ns]":
        return FineTime(datetime(1970, 1, 1) + timedelta(microseconds=held // 1000), held % 1000)
    return _seconds(held) if value.dtype == "timedelta64[ns]" else str(value)


def _text(value: str | bytes | bytearray | memoryview) -> str:
    try:
        return (value.encode() if isinstance(value, str) else bytes(value)).decode()
    except UnicodeError:
        raise UnfitValueError("holds bytes or characters that are not UTF-8 text", _CONVERT_IT) from None


def _float(value: float, declared: ColumnType | None) -> int | Decimal | str | None:
    """A whole float is an integer, since pandas makes floats of the integers in a column that has a gap."""
    if not math.isfinite(value):
        return _decimal(Decimal(value), declared)
    is_single = isinstance(value, Float32)
    if abs(value) < 2 ** (24 if is_single else 53):
        if value.is_integer():
            return int(value)
    elif declared not in (None, FLOAT, JSON):
        raise UnfitValueError(
            "holds a float that is too large to keep every digit of a whole number",
            "Read that column as text, as Decimal or as an integer type that allows gaps, such as pandas' Int64."
            " If its values are floats, declare it as float.",
        )
    return _decimal(Decimal(_shortest_single(value) if is_single else repr(value)), declared)


def _shortest_single(value: float) -> str:
    for digits in (6, 7, 8):
        text = f"{value:.{digits}g}"
        if struct.pack("f", float(text)) == struct.pack("f", value):
            return text
    return f"{value:.9g}"


def _decimal(value: Decimal, declared: ColumnType | None) -> Decimal | str | None:
    if value.is_nan():
        return None
    if value.is_infinite():
        return str(value)
    return value.normalize(_NEVER_ROUNDING) if declared and declared.is_numeric else value


def _moment(value: FineTime, declared: ColumnType | None, zone: str) -> str:
    """A timestamp column has six digits of a second. Any other column keeps all nine."""
    given = value.moment
    if not 1 <= given.year <= 9999:  # pandas allows it
        raise UnfitValueError("holds a time outside the years 1 to 9999", "Correct it, or convert the column to text.")
    moment = datetime.combine(given.date(), given.timetz())  # a subclass may print itself in another way
    if declared == TIMESTAMP:
        if moment.utcoffset() is None:
            return moment.isoformat()
        with suppress(OverflowError):  # at an end of the calendar
            return moment.astimezone(UTC).replace(tzinfo=None).isoformat() + ("" if zone == "UTC" else "Z")
    if value.nanoseconds:
        text = moment.isoformat(timespec="microseconds")
        return f"{text[:26]}{value.nanoseconds:03}{text[26:]}"
    return moment.date().isoformat() if declared == DATE and moment.time() == time() else moment.isoformat()


def _duration(value: timedelta) -> str:
    microseconds = (value.days * 86_400 + value.seconds) * 1_000_000 + value.microseconds
    return _seconds(microseconds * 1000 + getattr(value, "nanoseconds", 0))


def _seconds(nanoseconds: int) -> str:
    """A duration as ISO 8601 writes it."""
    return f"{'-' if nanoseconds < 0 else ''}PT{Decimal(abs(nanoseconds)).scaleb(-9).normalize():f}S"


def _nested(value: Any, zone: str, depth: int) -> list[Any] | dict[str, Any]:
    if depth > MAX_DEPTH:
        raise too_deep_error()
    if not isinstance(value, Mapping):
        items = [plain_value(item, None, zone, depth) for item in value]
        return sorted(items, key=as_json) if isinstance(value, set | frozenset) else items
    members = {}
    for key, item in value.items():
        name = plain_value(key, None, zone, depth)
        members[name if isinstance(name, str) else as_json(name)] = plain_value(item, None, zone, depth)
    if len(members) < len(value):
        raise UnfitValueError("holds a dict with two keys that are the same as text", "Give it text keys.")
    return members
