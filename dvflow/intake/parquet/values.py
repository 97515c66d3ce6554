"""SQL that takes a Parquet value to its declared type, or to text, without loss."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from duckdb.sqltypes import DuckDBPyType

from dvflow.intake.contents import FLOAT_DIGITS, FLOAT_NOISE, NATIVE_POINT
from dvflow.model.columns import ColumnType
from dvflow.sqlgen.unreadable import NOT_NUMBERS

_SIGNED_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "hugeint"}
_INTEGERS = _SIGNED_INTEGERS | {f"u{name}" for name in _SIGNED_INTEGERS}
# Each type with a time zone, and its counterpart without one.
_ZONED = {"timestamp with time zone": "TIMESTAMP", "timestamptz_ns": "TIMESTAMP_NS"}
_MOMENTS = {"date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", *_ZONED}
_NANOSECONDS = {"timestamp_ns", "timestamptz_ns"}
# The last and the first time in nanoseconds, which pandas calls Timestamp.max and .min, are infinite to DuckDB.
_ENDS_OF_NANOSECONDS = {"infinity": "2262-04-11 23:47:16.854775807", "-infinity": "1677-09-21 00:12:43.145224193"}
NESTED = {"struct", "list", "array", "map", "union", "variant"}
# For each declared type: its SQL, and the native types that may be cast to it.
_CASTABLE = {
    "integer": ("BIGINT", {*_INTEGERS, "decimal"}),
    "decimal": ("DECIMAL({0.precision},{0.scale})", {*_INTEGERS, "decimal"}),
    "float": ("DOUBLE", {*_INTEGERS, "double"}),
    "boolean": ("BOOLEAN", {"boolean"}),
    "date": ("DATE", _MOMENTS),
    "timestamp": ("TIMESTAMP", _MOMENTS),
}


@dataclass(frozen=True)
class Cast:
    """A cast in SQL. `expression` may be used if the condition `is_lossless` holds for every value but NULL."""

    expression: str
    is_lossless: str


def as_declared(value: str, native: DuckDBPyType, declared: ColumnType, zone: str = "UTC") -> Cast | None:
    """Return the cast of `value` from its native type to the declared one, or None if it must be read as text."""
    template, castable_types = _CASTABLE.get(declared.name, ("", set()))
    if exact := _without_noise(value, native, declared):
        expression = f"TRY_CAST({exact} AS {template.format(declared)})"
        return Cast(expression, f"{expression} IS NOT NULL")
    if native.id not in castable_types:
        return None
    target = template.format(declared)
    value, value_type = _in_utc(value, native), _ZONED.get(native.id, str(native))
    if native.id in _NANOSECONDS:
        value, value_type = _cut_to_microseconds(value), "TIMESTAMP"
    # Nothing is lost if casting back gives the same value.
    condition = f"TRY_CAST(TRY_CAST({value} AS {target}) AS {value_type}) = {value}"
    if native.id == "double":
        condition = f"isfinite({value})"
    elif native.id in _MOMENTS:
        condition += f" AND year({value}) BETWEEN 1 AND 9999"
    expression = f"CAST({value} AS {target})"
    if target == "TIMESTAMP" and zone != "UTC" and native.id not in _ZONED:
        expression = f"CAST({expression} AT TIME ZONE '{zone}' AS TIMESTAMP)"
    return Cast(expression, f"coalesce({condition}, false)")


def as_text(value: str, native: DuckDBPyType) -> str:
    text = f"CAST({_in_utc(value, native)} AS VARCHAR)"
    if native.id in _NANOSECONDS:
        ends = " ".join(f"WHEN '{word}' THEN '{time}'" for word, time in _ENDS_OF_NANOSECONDS.items())
        text = f"CASE {text} {ends} ELSE {text} END"
    if native.id in _ZONED:
        return f"{text} || 'Z'"
    if native.id in NESTED:
        return f"CAST(to_json({value}) AS VARCHAR)"
    if native.id == "decimal":
        # DuckDB writes .5 where a decimal has no digits before the point.
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    if native.id in ("float", "double"):
        return _without_exponent(text)
    return text


def unless_listed(text: str, value: str, native: DuckDBPyType, null_values: Collection[str]) -> str:
    """Return `text`, or NULL for a float that is NaN or infinite, if `null_values` lists JSON's word for it."""
    listed = [f"CAST('{word}' AS DOUBLE)" for word in sorted(NOT_NUMBERS) if word in null_values]
    if native.id not in ("float", "double") or not listed:
        return text
    return f"CASE WHEN {value} NOT IN ({', '.join(listed)}) THEN {text} END"


def as_number_text(value: str, native: DuckDBPyType, declared: ColumnType) -> str:
    """As `as_text`, for a stored fraction in a numeric column. The file's decimal mark does not apply to it."""
    text = as_text(value, native)
    if exact := _without_noise(value, native, declared):
        text = f"CASE WHEN CAST({exact} AS DOUBLE) <> {value} THEN CAST({exact} AS VARCHAR) ELSE {text} END"
    return f"replace({text}, '.', '{NATIVE_POINT}')"


def _without_noise(value: str, native: DuckDBPyType, declared: ColumnType) -> str | None:
    """Return SQL for the exact number that a double stands for in an integer or decimal column, such as 435.

    It gives NULL unless only noise, beyond the 15th digit, tells the two apart. A type with more decimals than that
    has room for those digits, and keeps them.
    """
    scale = declared.scale
    if native.id != "double" or declared.name not in ("integer", "decimal") or scale > FLOAT_DIGITS:
        return None
    exact = f"CAST(CASE WHEN abs({value}) < 1e{FLOAT_DIGITS - scale} THEN {value} END AS DECIMAL(18, {scale}))"
    return f"CASE WHEN abs(CAST({exact} AS DOUBLE) - {value}) <= {FLOAT_NOISE} * abs({value}) THEN {exact} END"


def _cut_to_microseconds(value: str) -> str:
    """DuckDB's own cast rounds, and so takes the last nanosecond of a year into the next one."""
    nanoseconds = f"epoch_ns({value})"
    cut = f"make_timestamp({nanoseconds} // 1000 - CAST({nanoseconds} % 1000 < 0 AS BIGINT))"
    ends = " ".join(
        f"WHEN {value} = '{word}' THEN TIMESTAMP '{time[:-3]}'" for word, time in _ENDS_OF_NANOSECONDS.items()
    )
    return f"CASE {ends} ELSE {cut} END"


def _in_utc(value: str, native: DuckDBPyType) -> str:
    return f"CAST({value} AS {_ZONED[native.id]})" if native.id in _ZONED else value


def _without_exponent(text: str) -> str:
    """Return SQL that writes a float's text in plain digits: `1.5e-07` as 0.00000015, and `3.0` as 3."""
    sign = f"CASE WHEN starts_with({text}, '-') THEN '-' ELSE '' END"
    digits = f"translate(split_part({text}, 'e', 1), '-.', '')"
    exponent = f"CAST(split_part({text}, 'e', 2) AS INTEGER)"
    return (
        f"CASE WHEN contains({text}, 'e-') THEN {sign} || '0.' || repeat('0', -{exponent} - 1) || {digits} "
        f"WHEN contains({text}, 'e+') THEN {sign} || rpad({digits}, {exponent} + 1, '0') "
        rf"ELSE regexp_replace({text}, '\.0$', '') END"
    )
