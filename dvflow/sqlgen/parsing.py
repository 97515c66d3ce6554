"""The SQL that parses text into typed values. What a type cannot hold exactly becomes NULL, and its row is trapped.

Every engine's own cast rounds, guesses or accepts something that another refuses, so a pattern decides first.
"""

from __future__ import annotations

from dvflow.model.columns import FLOAT, INTEGER, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect

JSON_STRING = r'"([^"\\]|\\.)*"'
JSON_SPACE = "[ \\t\\r\\n]"

_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_MULTIPLE_OF_4 = "(0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = f"([0-9]{{2}}{_MULTIPLE_OF_4}|{_MULTIPLE_OF_4}00)"
_DATE = f"({_YEAR}-{_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = "[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6}0{0,3})?)?"
_ZONE = " ?(Z|UTC|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)"
_FLOAT = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})?"
_TRUE = "'true', 't', 'yes', 'y', '1'"
_FALSE = "'false', 'f', 'no', 'n', '0'"


def parsed(dialect: Dialect, text: str, type: ColumnType, zone: str = "UTC") -> str:
    """The expression that parses `text` as `type`. A time that names no zone is taken to be in `zone`.

    JSON is checked but stays text, since landing keeps it as it was delivered.
    """
    trimmed = dialect.trim(text)
    match type.name:
        case "integer":
            return _cast_if_matching(dialect, trimmed, "[+-]?[0-9]{1,30}([.]0*)?", type)
        case "decimal":
            return _cast_if_matching(dialect, trimmed, _decimal_pattern(type), type)
        case "float":
            return _float(dialect, trimmed)
        case "boolean":
            return (
                f"CASE WHEN LOWER({trimmed}) IN ({_TRUE}) THEN TRUE WHEN LOWER({trimmed}) IN ({_FALSE}) THEN FALSE END"
            )
        case "date":
            is_date = dialect.matches(trimmed, f"{_DATE}([ T]00:00(:00([.]0+)?)?)?")
            return f"CASE WHEN {is_date} THEN {dialect.try_cast(f'SUBSTR({trimmed}, 1, 10)', type)} END"
        case "timestamp":
            return _timestamp(dialect, trimmed, zone)
        case "json":
            return _json(dialect, text)
    return text


def _cast_if_matching(dialect: Dialect, text: str, pattern: str, type: ColumnType) -> str:
    return f"CASE WHEN {dialect.matches(text, pattern)} THEN {dialect.try_cast(text, type)} END"


def _decimal_pattern(type: ColumnType) -> str:
    whole_digits = type.precision - type.scale
    whole = f"0*[0-9]{{1,{whole_digits}}}" if whole_digits else "0+"
    fraction = f"[0-9]{{1,{type.scale}}}0*" if type.scale else "0+"
    return f"[+-]?({whole}([.]({fraction})?)?|[.]{fraction})"


def _float(dialect: Dialect, text: str) -> str:
    value = dialect.try_cast(text, FLOAT)
    infinity, minus_infinity, nan = (dialect.cast(f"'{word}'", FLOAT) for word in ("inf", "-inf", "NaN"))
    return (
        f"CASE WHEN {dialect.matches(text, _FLOAT)} THEN NULLIF(NULLIF({value}, {infinity}), {minus_infinity})"
        f" WHEN LOWER({text}) IN ('inf', 'infinity') THEN {infinity}"
        f" WHEN LOWER({text}) IN ('-inf', '-infinity') THEN {minus_infinity}"
        f" WHEN LOWER({text}) = 'nan' THEN {nan} END"
    )


def _timestamp(dialect: Dialect, text: str, zone: str) -> str:
    """Parses a timestamp into UTC. An offset is applied by arithmetic, so that every engine reads it alike."""
    time = f"SUBSTR({text}, 12)"
    local = f"SUBSTR({text}, 1, 11) || {dialect.replace_matches(time, '[^0-9:.].*', '')}"
    offset = f"({dialect.replace_matches(time, '^[0-9:.]+|[^0-9]', '')} || '0000')"
    hours, minutes = (dialect.try_cast(f"SUBSTR({offset}, {start}, 2)", INTEGER) for start in (1, 3))
    shift = f"CASE WHEN {time} LIKE '%-%' THEN 60000000 ELSE -60000000 END * ({hours} * 60 + {minutes})"
    return (
        f"CASE WHEN {dialect.matches(text, f'{_DATE}({_TIME})?')}"
        f" THEN {dialect.from_zone(dialect.try_cast(text, TIMESTAMP), zone)}"
        f" WHEN {dialect.matches(text, _DATE + _TIME + _ZONE)}"
        f" THEN {dialect.add_microseconds(dialect.try_cast(local, TIMESTAMP), shift)} END"
    )


def json_skeleton(dialect: Dialect, text: str) -> str:
    """JSON text without its spaces, and with 0 for each string."""
    return dialect.replace_matches(dialect.replace_matches(text, JSON_STRING, "0"), JSON_SPACE, "")


def _json(dialect: Dialect, text: str) -> str:
    # Two of the engines accept NaN, bare words and trailing commas.
    skeleton = json_skeleton(dialect, text)
    only_tokens = dialect.matches(skeleton, "([-+.,:{}0-9eE]|\\[|\\]|true|false|null)+")
    stray_comma = dialect.matches(skeleton, ".*(,(,|\\]|[}])|\\[,).*")
    return f"CASE WHEN {only_tokens} AND NOT {stray_comma} AND {dialect.is_json(text)} THEN {text} END"
