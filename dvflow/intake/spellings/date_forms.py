"""The SQL that turns a date into ISO text: in other orders, with month names, AM and PM, or as a number since 1970."""

from __future__ import annotations

from collections.abc import Callable

from dvflow.intake.contents import LOCAL_DIALECT, NATIVE_POINT
from dvflow.intake.name_dates import MONTHS
from dvflow.model.columns import DATE, TIMESTAMP, ColumnType
from dvflow.model.source import Reading
from dvflow.sqlgen.digits import NUMBER, PACKED_DATE
from dvflow.sqlgen.parsing import parsed_epoch

# The start of a date such as 01/03/2024, which does not show whether the day or the month comes first.
DAY_AND_MONTH = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY_AND_NAME = rf"{_WEEKDAY}(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{{3,9}})\.?,?[- /]?"
_NAME_AND_DAY = rf"{_WEEKDAY}([a-z]{{3,9}})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ]"
_TIME = (
    r"(?:(?:T|,? +|,? at )"
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?"
    r" ?(?:([ap])\.?m\.?)?"
    r" ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "fraction", "half", "zone")
# Other ways to write a time, each with the replacement that gives it colons.
_OTHER_TIMES = {
    r"(\d)[ -](\d\d?)\.(\d\d)\.(\d\d)": r"\1 \2:\3:\4",  # as Oracle and Db2 write it
    r"^((?:19|2[01])\d{6})[T ]?(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",  # 20240301T083000
}
# The order in which a form's three groups give the year, the month and the day.
_GROUPS = {"year_first": r"\1|\2|\3", "month_first": r"\3|\1|\2", "day_first": r"\3|\2|\1"}


def as_iso(value: str, order: str, reading: Reading, type: ColumnType = TIMESTAMP) -> str:
    """Return SQL for the ISO text of `value`. It gives NULL for an unknown form, and for a day that does not exist."""
    text = f"regexp_replace(trim({value}), '[\u00a0\u202f]', ' ', 'g')"
    if not reading.epoch:
        return _from_words(text, order, reading.first_year)
    # So many digits before a comma are no group of thousands.
    number = rf"regexp_replace(trim({value}), '^(-?\d+){NATIVE_POINT}|^(-?\d{{4,}}),', '\1\2.')"
    return _naming(number, "dv_number", lambda name: _from_either(name, order, reading, type))


def _from_either(text: str, order: str, reading: Reading, type: ColumnType) -> str:
    """No midnight since 1970 looks like 20240301, so in a date column that is a date. In a timestamp it is in doubt."""
    assert reading.epoch
    moment = parsed_epoch(LOCAL_DIALECT, text, type, reading.epoch)
    is_number = f"regexp_full_match({text}, '{NUMBER}')"
    if type == DATE:
        is_number += f" AND NOT regexp_full_match({text}, '{PACKED_DATE}')"
    iso = f"CAST({moment} AS VARCHAR)" + (" || 'Z'" if type == TIMESTAMP else "")
    words = _from_words(f"regexp_replace({text}, '[\u00a0\u202f]', ' ', 'g')", order, reading.first_year)
    return f"CASE WHEN {is_number} THEN {iso} ELSE {words} END"


def _forms(order: str, has_short_years: bool) -> dict[str, str]:
    """Return the pattern of each form of a date, with the order of its fields."""
    year = r"(\d{4}|\d\d)" if has_short_years else r"(\d{4})"
    forms = {
        r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": "year_first",
        r"(\d{4})(\d\d)(\d\d)": "year_first",
        _NAME_AND_DAY + year: "month_first",
    }
    if order != "year_first":
        return forms | {_DAY_AND_NAME + year: "day_first", DAY_AND_MONTH + year: order}
    # Here 23-JAN-24 could be meant either way.
    forms[_DAY_AND_NAME + r"(\d{4})"] = "day_first"
    if has_short_years:
        forms[r"(\d\d)[-/.] ?(\d\d?)[-/.] ?(\d\d?)"] = "year_first"
    return forms


def _from_words(text: str, order: str, first_year: int | None) -> str:
    def parts(name: str) -> str:
        cases = []
        for form, fields in _forms(order, first_year is not None).items():
            pattern = f"'(?i)^{form}({_TIME})$'"
            in_order = rf"regexp_replace({name}, {pattern}, '{_GROUPS[fields]}|\4')"
            cases.append(f"WHEN regexp_matches({name}, {pattern}) THEN {in_order}")
        return rf"regexp_extract(CASE {' '.join(cases)} END, '(?i)^(\d+)\|(\w+)\|(\d+)\|{_TIME}$', {list(_FIELDS)})"

    def if_it_exists(name: str) -> str:
        return f"CASE WHEN TRY_CAST(left({name}, 10) AS DATE) IS NOT NULL THEN {name} END"

    for pattern, replacement in _OTHER_TIMES.items():
        text = f"regexp_replace({text}, '{pattern}', '{replacement}')"
    iso = _naming(_naming(text, "dv_text", parts), "dv_parts", lambda name: _joined(name, first_year))
    return _naming(iso, "dv_iso", if_it_exists)


def _naming(value: str, name: str, expression: Callable[[str], str]) -> str:
    """A lambda over a list of one item is the way to name a value inside an expression."""
    return f"list_transform([{value}], LAMBDA {name}: {expression(name)})[1]"


def _joined(parts: str, first_year: int | None) -> str:
    """Return SQL that joins the struct `parts` into ISO text. A month name or hour that does not exist gives NULL."""

    def field(name: str) -> str:
        return f"{parts}['{name}']"

    year = field("year")
    if first_year:
        full_year = f"{first_year} + (TRY_CAST({year} AS INTEGER) + {-first_year % 100}) % 100"
        year = f"CASE WHEN length({year}) = 2 THEN lpad(CAST({full_year} AS VARCHAR), 4, '0') ELSE {year} END"
    month_names = " ".join(
        f"WHEN starts_with('{name}', lower({field('month')})) THEN '{number}'" for number, name in enumerate(MONTHS, 1)
    )
    month = f"CASE WHEN length({field('month')}) < 3 THEN {field('month')} {month_names} END"
    hour = f"TRY_CAST({field('hour')} AS INTEGER)"
    afternoon = f"CASE WHEN lower({field('half')}) = 'p' THEN 12 ELSE 0 END"
    hour_of_day = (
        f"CASE WHEN {field('half')} = '' THEN {hour} WHEN {hour} BETWEEN 1 AND 12 THEN {hour} % 12 + {afternoon} END"
    )
    time = (
        f"' ' || lpad(CAST({hour_of_day} AS VARCHAR), 2, '0') || ':' || {field('minute')}"
        f" || ':' || lpad({field('second')}, 2, '0') || rtrim('.' || {field('fraction')}, '.')"
        f" || replace(upper({field('zone')}), 'GMT', 'Z')"
    )
    date = f"{year} || '-' || lpad({month}, 2, '0') || '-' || lpad({field('day')}, 2, '0')"
    return f"{date} || CASE WHEN {field('hour')} = '' THEN '' ELSE {time} END"
