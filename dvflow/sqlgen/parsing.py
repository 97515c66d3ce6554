"""The SQL that parses text into typed values. What a type cannot hold exactly becomes NULL, and its row is trapped.

Every engine's own cast rounds, guesses or accepts something that another refuses, so a pattern decides first.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from dvflow.model.columns import DATE, FLOAT, INTEGER, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.digits import MANTISSA, exact_number, keeps_its_digits, since_1970

JSON_STRING = r'"([^"\\]|\\.)*"'
JSON_SPACE = "[ \\t\\r\\n]"

_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_MULTIPLE_OF_4 = "(0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = f"([0-9]{{2}}{_MULTIPLE_OF_4}|{_MULTIPLE_OF_4}00)"
ISO_DATE = f"({_YEAR}-{_DAY}|{_LEAP_YEAR}-02-29)"
_LENGTH_OF_A_TIMESTAMP = len("2024-03-01 08:00:00.000000")
_ZONE = " ?(Z|UTC|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)"
_PLAIN_FLOAT = f"{MANTISSA}([eE][+-]?[0-9]{{1,3}})?"
_FLOAT = f"{MANTISSA}([eE][+-]?0*[0-9]{{1,4}})?"
_MODEST_NUMBER = "-?[0-9]{1,15}([.][0-9]{1,30})?"
_ZERO = "[+-]?(0+[.]?0*|[.]0+)([eE][+-]?[0-9]+)?"
_LONG_WHOLE_NUMBER = "[+-]?0*[1-9][0-9]{15,35}([.]0*)?"
_TRUE = "'true', 't', 'yes', 'y', '1'"
_FALSE = "'false', 'f', 'no', 'n', '0'"


def parsed(dialect: Dialect, text: str, type: ColumnType, zone: str = "UTC", epoch: str | None = None) -> str:
    """The expression that parses `text` as `type`. A time that names no zone is taken to be in `zone`.

    With `epoch`, a time may be a number of those units. Digits of a second beyond the sixth are cut. JSON is checked
    but stays text, since landing keeps it as it was delivered.
    """
    trimmed = dialect.trim(text)
    if epoch and type in (DATE, TIMESTAMP):
        return f"COALESCE({parsed(dialect, text, type, zone)}, {parsed_epoch(dialect, trimmed, type, epoch)})"
    match type.name:
        case "integer" | "decimal":
            return f"COALESCE({parsed_plainly(dialect, text, type)}, {exact_number(dialect, trimmed, type)})"
        case "float":
            return _faithful_float(dialect, trimmed)
        case "timestamp":
            return _timestamp(dialect, trimmed, zone, is_plain=False)
    return parsed_plainly(dialect, text, type, zone)


def parsed_epoch(dialect: Dialect, text: str, type: ColumnType, unit: str) -> str:
    """The timestamp or date of a number of `unit`s since 1970. A date must be a midnight in UTC."""
    moment = since_1970(dialect, text, unit)
    if type == TIMESTAMP:
        return moment
    # The pattern keeps the day of a midnight, and nothing of any other time.
    day = dialect.replace_matches(dialect.timestamp_text(moment), "^(.*) 00:00:00[.]000000$|^.*$", "\\1")
    return dialect.cast(f"NULLIF({day}, '')", DATE)


def parsed_plainly(dialect: Dialect, text: str, type: ColumnType, zone: str = "UTC") -> str:
    """As `parsed`, for the usual spellings alone. It is shorter, and so quicker to plan.

    The hashes of a column that was widened to text rest on what this accepts, and the fingerprints of marts on its
    SQL. So neither may change.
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
            is_date = dialect.matches(trimmed, f"{ISO_DATE}([ T]00:00(:00([.]0+)?)?)?")
            return f"CASE WHEN {is_date} THEN {dialect.try_cast(f'SUBSTR({trimmed}, 1, 10)', type)} END"
        case "timestamp":
            return _timestamp(dialect, trimmed, zone, is_plain=True)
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
        f"CASE WHEN {dialect.matches(text, _PLAIN_FLOAT)} THEN NULLIF(NULLIF({value}, {infinity}), {minus_infinity})"
        f" WHEN LOWER({text}) IN ('inf', 'infinity') THEN {infinity}"
        f" WHEN LOWER({text}) IN ('-inf', '-infinity') THEN {minus_infinity}"
        f" WHEN LOWER({text}) = 'nan' THEN {nan} END"
    )


def _faithful_float(dialect: Dialect, text: str) -> str:
    """A float is the nearest to its text. But it is not another whole number, nor zero for a number that is not."""
    value, infinity = dialect.try_cast(text, FLOAT), dialect.cast("'inf'", FLOAT)
    in_range = f"CASE WHEN ABS({value}) > 0 AND ABS({value}) < {infinity} THEN {value} END"
    return (
        f"CASE WHEN {dialect.matches(text, _MODEST_NUMBER)} THEN {value}"
        f" WHEN {dialect.matches(text, _ZERO)}"
        f" THEN {dialect.try_cast(dialect.replace_matches(text, '[eE].*', ''), FLOAT)}"
        f" WHEN {dialect.matches(text, _LONG_WHOLE_NUMBER)}"
        f" THEN CASE WHEN {keeps_its_digits(dialect, text)} THEN {value} END"
        f" WHEN {dialect.matches(text, _FLOAT)} THEN {in_range} ELSE {_float(dialect, text)} END"
    )


def _timestamp(dialect: Dialect, text: str, zone: str, *, is_plain: bool) -> str:
    """Parses a timestamp into UTC. An offset is applied by arithmetic, so that every engine reads it alike."""

    def cut(local: str) -> str:  # an engine's own cast might round
        return dialect.try_cast(local if is_plain else f"SUBSTR({local}, 1, {_LENGTH_OF_A_TIMESTAMP})", TIMESTAMP)

    fraction = "[0-9]{1,6}0{0,3}" if is_plain else "[0-9]+"
    clock = f"[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.]{fraction})?)?"
    time = f"SUBSTR({text}, 12)"
    local = f"SUBSTR({text}, 1, 11) || {dialect.replace_matches(time, '[^0-9:.].*', '')}"
    offset = f"({dialect.replace_matches(time, '^[0-9:.]+|[^0-9]', '')} || '0000')"
    hours, minutes = (dialect.try_cast(f"SUBSTR({offset}, {start}, 2)", INTEGER) for start in (1, 3))
    shift = f"CASE WHEN {time} LIKE '%-%' THEN 60000000 ELSE -60000000 END * ({hours} * 60 + {minutes})"
    too_early = "" if is_plain else f" WHEN {_is_before_year_1(dialect, text, zone)} THEN NULL"
    return (
        f"CASE{too_early} WHEN {dialect.matches(text, f'{ISO_DATE}({clock})?')}"
        f" THEN {dialect.from_zone(cut(text), zone)}"
        f" WHEN {dialect.matches(text, ISO_DATE + clock + _ZONE)}"
        f" THEN {dialect.add_microseconds(cut(local), shift)} END"
    )


def _is_before_year_1(dialect: Dialect, text: str, zone: str) -> str:
    """Whether a time on the first day of the calendar falls before it in UTC. Engines spell such a time differently."""
    ahead = timedelta(0) if zone == "UTC" else ZoneInfo(zone).utcoffset(datetime.min) or timedelta(0)
    own_offset = f"{datetime.min + max(ahead, timedelta(0)):%H%M%S}"
    # The time of day and the offset are compared as HHMMSS.
    clock = dialect.replace_matches(f"SUBSTR({text}, 12)", "[^0-9:].*|:", "")
    stated = dialect.replace_matches(f"SUBSTR({text}, 12)", "^[^+]+|[^0-9]", "")
    offset = f"CASE WHEN {dialect.matches(text, '.*:[0-9.]+ ?[-+UZ].*')} THEN {stated} ELSE '{own_offset}' END"
    clock, offset = (f"SUBSTR({digits} || '000000', 1, 6)" for digits in (clock, offset))
    return f"CASE WHEN {text} LIKE '0001-01-01%' THEN {clock} < {offset} END"


def with_quoted_numbers(dialect: Dialect, document: str) -> str:
    """Valid JSON text, with its numbers as strings if the engine might round one by reading it as a float."""
    if dialect.keeps_json_digits:
        return document
    without_long = dialect.replace_matches(document, f"[:,\\[]{JSON_SPACE}*-?[0-9.]*([0-9.]{{16}}|[0-9][eE])", "")
    quoted = dialect.replace_matches(document, r'"(([^"\\]|\\.)*)"|(-?[0-9][-+.0-9eE]*)', r'"\1\3"')
    return f"CASE WHEN {without_long} = {document} THEN {document} ELSE {quoted} END"


def json_skeleton(dialect: Dialect, text: str) -> str:
    """JSON text without its spaces, and with 0 for each string."""
    return dialect.replace_matches(dialect.replace_matches(text, JSON_STRING, "0"), JSON_SPACE, "")


def _json(dialect: Dialect, text: str) -> str:
    # Two of the engines accept NaN, bare words and trailing commas.
    skeleton = json_skeleton(dialect, text)
    only_tokens = dialect.matches(skeleton, "([-+.,:{}0-9eE]|\\[|\\]|true|false|null)+")
    stray_comma = dialect.matches(skeleton, ".*(,(,|\\]|[}])|\\[,).*")
    return f"CASE WHEN {only_tokens} AND NOT {stray_comma} AND {dialect.is_json(text)} THEN {text} END"
