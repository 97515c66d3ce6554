"""The kinds of value that a manifest holds. Each arrives as text, and is checked or converted here."""

from __future__ import annotations

import codecs
import os
import re
import zoneinfo
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from dvflow.errors import did_you_mean
from dvflow.manifest.report import Mistake, quote
from dvflow.model import columns
from dvflow.model.columns import ColumnType
from dvflow.model.names import RESERVED_COLUMNS, RESERVED_PREFIX

MAX_PRECISION = 38
MAX_DURATION = timedelta(days=36_500)

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SIMPLE_TYPES = {
    str(simple): simple
    for simple in (
        columns.TEXT,
        columns.INTEGER,
        columns.FLOAT,
        columns.BOOLEAN,
        columns.DATE,
        columns.TIMESTAMP,
        columns.JSON,
    )
}
_DECIMAL = r"decimal *\( *([0-9]{1,9}) *, *([0-9]{1,9}) *\)"
# Each of dvflow's types, and a pattern of the SQL names that people write instead.
_SQL_TYPES = {
    "text": "string|str|n?(var)?char",
    "integer": "(big|small|tiny)?int|long",
    "decimal(12,2)": "decimal|numeric|number|money",
    "float": "double|real",
    "timestamp": "datetime|timestamp",
    "json": "variant|object|array",
}
_UNITS = {
    "milliseconds": "ms|milliseconds?",
    "seconds": "s|secs?|seconds?",
    "minutes": "m|mins?|minutes?",
    "hours": "h|hours?",
    "days": "d|days?",
    "weeks": "w|weeks?",
}
_DURATION = rf"([0-9]+(?:\.[0-9]+)?) *({'|'.join(_UNITS.values())})"
_SHARE = r"([0-9]*\.?[0-9]+) ?(%?)"
# One part of database.schema.table: it has no dots or SQL quotes, and no space at either end.
_PART = r'[^."`\[\] ](?:[^."`\[\]]*[^."`\[\] ])?'


def parse_type(text: str) -> ColumnType:
    if text in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[text]
    if match := re.fullmatch(_DECIMAL, text):
        precision, scale = int(match[1]), int(match[2])
        if not 1 <= precision <= MAX_PRECISION or scale > precision:
            remedy = f"In decimal(p,s), p is from 1 to {MAX_PRECISION} and s is at most p."
            raise Mistake(f"{quote(text)} is out of range", remedy)
        return ColumnType("decimal", precision, scale)
    meant = next((name for name, sql_names in _SQL_TYPES.items() if re.match(sql_names, text.lower())), None)
    suggestion = f"Did you mean '{meant}'?" if meant else did_you_mean(text, [*_SIMPLE_TYPES, "decimal(p,s)"])
    raise Mistake(f"Unknown column type {quote(text)}", suggestion)


def parse_path(text: str) -> tuple[str, ...]:
    """Split a path into a JSON payload, such as `details.amount` or `$.details.amount`, into its keys."""
    return tuple(text.removeprefix("$.").split("."))


def _type_name(text: str) -> str:
    return str(parse_type(text))


def _filled(text: str) -> str:
    if not text.strip():
        raise Mistake("The value is blank", "Give a value.")
    return text


def _one_line(text: str) -> str:
    if _CONTROL.search(_filled(text)):
        raise Mistake(f"{quote(text)} contains a control character", "Remove it.")
    return text


def _column_name(text: str) -> str:
    folded = _one_line(text).casefold()
    if folded.startswith(RESERVED_PREFIX) or folded in RESERVED_COLUMNS:
        raise Mistake(
            f"The column name {quote(text)} is reserved, like {', '.join(RESERVED_COLUMNS)} and {RESERVED_PREFIX}*",
            f"Give it another name; a source's column keeps its header with aliases: [{text}].",
        )
    return text


def _file_pattern(text: str) -> str:
    if re.match(r"[\w+.-]{2,}://[^/]*:[^/]*@", _one_line(text)):
        raise Mistake("A URL may not hold a password", "Give it to the storage's driver through the environment.")
    if "\\" in text and os.sep == "/":
        raise Mistake(f"{quote(text)} contains a backslash", "Separate folders with /, which works on every system.")
    if text[0] in "“„‘":
        raise Mistake(f"{quote(text)} is in typographic quotes", 'Use plain quotes (") or none.')
    return text if "://" in text else _local_path(text)


def _local_path(text: str) -> str:
    try:
        os.fsencode(_one_line(text))
    except UnicodeEncodeError as error:
        raise Mistake(
            f"{quote(text)} has a letter that this locale's encoding for file names, {error.encoding}, lacks",
            "Run dvflow under a UTF-8 locale, or set PYTHONUTF8=1.",
        ) from None
    return text


def parse_duration(value: object, examples: str = "30s, 15m, 6h or 90 days") -> timedelta:
    match = re.fullmatch(_DURATION, value) if isinstance(value, str) else None
    if not match:
        shown = quote(value) if isinstance(value, str) else "A list or a mapping"
        raise Mistake(f"{shown} is not a duration", f"Write it like {examples}.")
    amount = float(match[1])
    unit_name = next(name for name, spellings in _UNITS.items() if re.fullmatch(spellings, match[2]))
    unit = timedelta(**{unit_name: 1})
    if amount > MAX_DURATION / unit:
        raise Mistake(f"{quote(match[0])} is too long", f"The longest duration is {MAX_DURATION.days} days.")
    return unit * amount


def _lookback(value: object) -> timedelta | int:
    if re.fullmatch("[0-9]{1,18}", str(value)):
        return int(str(value))
    return parse_duration(value, "15m or 1h, or a whole number")


def _timeout(value: object) -> timedelta:
    # Engines read zero as "no limit", and count in milliseconds at best.
    if (duration := parse_duration(value)) < timedelta(milliseconds=1):
        raise Mistake("A timeout cannot be zero", "Give a duration of at least 1ms.")
    return duration


def _lifetime(value: object) -> timedelta | None:
    return None if value == "keep" else parse_duration(value, "90d or 90 days, or write keep")


def _share(value: object) -> float:
    if isinstance(value, str) and (match := re.fullmatch(_SHARE, value)):
        number, percent_sign = match.groups()
        share = float(number) / 100 if percent_sign else float(number)
        if share <= 1:
            return share
    raise Mistake("The value is not a share", "Write it like 5% or 0.05, up to 100%.")


def _moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        remedy = "Write it like 2024-03-01 or 2024-03-01T08:00:00Z."
        raise Mistake("The value is not a date or timestamp", remedy) from None
    try:
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except OverflowError:
        raise Mistake("In UTC, the time is not in the years 1 to 9999", "Give a time within them.") from None


# PostgreSQL reads these as fixed offsets, without summer time.
_ZONES_NAMED_LIKE_OFFSETS = {
    "CET": "Europe/Brussels",
    "MET": "Europe/Brussels",
    "EET": "Europe/Athens",
    "WET": "Europe/Lisbon",
}


def _zone(text: str) -> str:
    known = zoneinfo.available_timezones() - {"localtime"}
    if text not in known:
        raise Mistake(f"Unknown time zone {quote(text)}", did_you_mean(text, known))
    return _ZONES_NAMED_LIKE_OFFSETS.get(text, text)


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except (LookupError, ValueError):
        raise Mistake(f"Unknown encoding {quote(text)}", "Write one like utf-8, utf-16, cp1252 or shift_jis.") from None
    return codecs.lookup(text).name


def _delimiter(text: str) -> str:
    character = "\t" if text in ("tab", "\\t") else text
    if len(character) != 1 or character in '"\r\n\0':
        raise Mistake(f"{quote(text)} is not a delimiter", "Write one character, in quotes, or tab.")
    return character


def _quote(text: str) -> str:
    if text.lower() == "none":
        return ""
    if not _is_punctuation(text):
        raise Mistake(f"{quote(text)} is not a quote character", 'Write one sign, as in quote: "\'", or write none.')
    return text


def _escape(text: str) -> str:
    if not _is_punctuation(text):
        raise Mistake(f"{quote(text)} is not an escape character", "Write one sign. A backslash is written '\\'.")
    return text


def _is_punctuation(text: str) -> bool:
    return len(text) == 1 and text.isprintable() and not text.isalnum() and not text.isspace()


def _listed(value: object) -> object:
    """Accept one value where a list is expected."""
    if not isinstance(value, str):
        return value
    return [value] if value else []


def _null_words(value: object) -> object:
    """Accept one word or a list. An empty word is left out, since an empty value is NULL anyway."""
    if isinstance(value, str):
        if "," in _filled(value):
            raise Mistake(f"{quote(value)} may be one word or several", "Put the words in a list, as in [NULL, N/A].")
        value = [value]
    if not isinstance(value, list):
        return value
    words = [word.strip(" ") if isinstance(word, str) else word for word in value]
    if any(isinstance(word, str) and _CONTROL.search(word) for word in words):
        remedy = "Inside double quotes a backslash starts an escape. Use single quotes, as in ['\\N']."
        raise Mistake("A word contains a control character", remedy)
    return [word for word in words if word != ""]


def _not_empty(items: tuple[str, ...]) -> tuple[str, ...]:
    if not items:
        raise Mistake("The list is empty", "Name at least one column.")
    return items


def _published(pattern: str) -> WithJsonSchema:
    """Describe a value in the JSON Schema as text that matches the pattern."""
    return WithJsonSchema({"type": "string", "pattern": f"^(?:{pattern})$"})


def _matching(pattern: str, kind: str, suggestion: str) -> tuple[AfterValidator, WithJsonSchema]:
    """Return the annotations that check text against a pattern, and publish that pattern in the JSON Schema."""
    compiled = re.compile(pattern)

    def check(text: str) -> str:
        if not compiled.fullmatch(_one_line(text)):
            raise Mistake(f"{quote(text)} is not a valid {kind}", suggestion)
        return text

    return AfterValidator(check), _published(pattern)


Name = Annotated[str, *_matching("[A-Za-z0-9_]+", "name", "Use only the letters A to Z, digits and underscores.")]
VaultName = Annotated[
    str,
    *_matching("[A-Za-z0-9_][A-Za-z0-9_-]*", "name", "Use only the letters A to Z, digits, underscores and hyphens."),
]
KeyCode = Annotated[str, *_matching("[^|]+", "code", "Remove the '|', which separates the parts of a hash key.")]
DatabaseName = Annotated[str, *_matching(_PART, "database", "Write one name, without dots or quotes.")]
SchemaName = Annotated[
    str, *_matching(rf"{_PART}(?:\.{_PART})?", "schema", "Write schema or database.schema, without SQL quotes.")
]
TableName = Annotated[
    str,
    *_matching(
        rf"{_PART}(?:\.{_PART}){{1,2}}", "table", "Write schema.table or database.schema.table, without SQL quotes."
    ),
]
Importable = Annotated[str, *_matching(r"[\w.]+:[\w.]+", "import path", "Write package.module:function.")]
Obfuscation = Annotated[
    str,
    *_matching(
        r"year|month|domain|(?:first|last)\([1-9][0-9]?\)",
        "obfuscation",
        "Write year, month, domain, first(3) or last(4).",
    ),
]
JsonPath = Annotated[
    str, *_matching(r"[^.]+(?:\.[^.]+)*", "path", "Write the keys with dots between them, like details.amount.")
]
# Tags and owners keep to what Dagster accepts. A tag then also has no character that a selector gives a meaning.
Tag = Annotated[
    str,
    *_matching(
        "[A-Za-z0-9_.-]{1,63}",
        "tag",
        "Use up to 63 of the letters A to Z, digits, '_', '-' and '.'. Write several tags like [finance, daily].",
    ),
]
Owner = Annotated[
    str,
    *_matching(
        r"team:[A-Za-z0-9_.-]+|[A-Za-z0-9_][A-Za-z0-9._%+-]*@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}",
        "owner",
        "Write team:NAME without spaces, or an email address whose last part has 2 to 7 letters.",
    ),
]

Moment = Annotated[datetime, PlainValidator(_moment), WithJsonSchema({"type": "string"})]
Zone = Annotated[str, AfterValidator(_zone)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Delimiter = Annotated[str, AfterValidator(_delimiter)]
Quote = Annotated[str, AfterValidator(_quote)]
Escape = Annotated[str, AfterValidator(_escape)]
Share = Annotated[float, PlainValidator(_share), WithJsonSchema({"type": ["number", "string"]})]
Text = Annotated[str, AfterValidator(_filled)]
Line = Annotated[str, AfterValidator(_one_line)]
ColumnName = Annotated[str, AfterValidator(_column_name)]
LocalPath = Annotated[str, AfterValidator(_local_path)]
FilePattern = Annotated[str, AfterValidator(_file_pattern)]
TypeName = Annotated[str, AfterValidator(_type_name), _published("|".join([*_SIMPLE_TYPES, _DECIMAL]))]

Duration = Annotated[timedelta, PlainValidator(parse_duration), _published(_DURATION)]
Lookback = Annotated[timedelta | int, PlainValidator(_lookback), _published(f"[0-9]+|{_DURATION}")]
Timeout = Annotated[timedelta, PlainValidator(_timeout), _published(_DURATION)]
Lifetime = Annotated[timedelta | None, PlainValidator(_lifetime), _published(f"keep|{_DURATION}")]

_ONE_OR_MANY = BeforeValidator(_listed, json_schema_input_type=str | list[str])
Lines = Annotated[tuple[Line, ...], _ONE_OR_MANY]
NullWords = Annotated[tuple[Line, ...], BeforeValidator(_null_words, json_schema_input_type=str | list[str])]
TagNames = Annotated[tuple[Tag, ...], _ONE_OR_MANY]
OwnerNames = Annotated[tuple[Owner, ...], _ONE_OR_MANY]
FilePatterns = Annotated[tuple[FilePattern, ...], _ONE_OR_MANY]
KeyColumns = Annotated[tuple[Line, ...], AfterValidator(_not_empty), _ONE_OR_MANY]
KeyNames = Annotated[tuple[ColumnName, ...], AfterValidator(_not_empty), _ONE_OR_MANY]
