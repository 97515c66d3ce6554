"""Dates in other orders, with month names, and times with AM and PM. A year of two digits is never guessed at."""

from __future__ import annotations

from collections.abc import Mapping

from dvflow.errors import HeldError
from dvflow.intake.contents import identifier
from dvflow.model.columns import Column

Evidence = Mapping[str, int | None]
"""The first row that has a date which reads only `day_first`, only `month_first`, or in `either` way."""

_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?"
_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:(?:T|,? +|,? at )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
_SHORT = r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})"
_FORMS = {
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": ("year", "month", "day"),
    r"(\d{4})(\d\d)(\d\d)": ("year", "month", "day"),
    rf"{_WEEKDAY}(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{{3,9}})\.?,?[- /]?(\d{{4}})": ("day", "month", "year"),
    rf"{_WEEKDAY}([a-z]{{3,9}})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{{4}})": ("month", "day", "year"),
}
_ORDERS = {"day_first": ("day", "month", "year"), "month_first": ("month", "day", "year")}


def probe(column: Column) -> str:
    value = identifier(column.name)
    is_iso = f"({value} IS NULL OR regexp_full_match({value}, '{_ISO}'))"
    first, second = (f"TRY_CAST(regexp_extract(trim({value}), '^{_SHORT}', {group}) AS INTEGER)" for group in (1, 2))
    kind = (
        f"CASE WHEN {is_iso} THEN NULL WHEN {first} BETWEEN 13 AND 31 AND {second} <= 12 THEN 'day_first'"
        f" WHEN {second} BETWEEN 13 AND 31 AND {first} <= 12 THEN 'month_first'"
        f" WHEN {first} <> {second} AND {first} BETWEEN 1 AND 12 AND {second} BETWEEN 1 AND 12 THEN 'either' END"
    )
    firsts = (f"{name}: min(CASE WHEN {kind} = '{name}' THEN dv_row_number END)" for name in (*_ORDERS, "either"))
    return f"{{{', '.join(firsts)}, plain: bool_and({is_iso})}}"


def rewrites(evidence: Mapping[Column, Evidence], setting: str | None) -> dict[str, str]:
    in_file = {order for found in evidence.values() for order in _orders(found)}
    return {
        column.name: _rewritten(identifier(column.name), setting or _decide(column, found, _orders(found) or in_file))
        for column, found in evidence.items()
        if found["plain"] is False
    }


def _orders(found: Evidence) -> set[str]:
    return {order for order in _ORDERS if found[order] is not None}


def _decide(column: Column, found: Evidence, orders: set[str]) -> str:
    remedy = "Set 'read: {date_order: day_first}' or month_first on the source."
    if len(_orders(found)) > 1:
        rows = f"row {found['day_first']} has the day first, and row {found['month_first']} the month"
        raise HeldError(f"In '{column.name}', {rows}", remedy)
    if len(orders) != 1 and found["either"] is not None:
        raise HeldError(
            f"In '{column.name}', dates such as that in row {found['either']} could be day-first or month-first", remedy
        )
    return min(orders, default="day_first")


def _rewritten(value: str, order: str) -> str:
    text = f"regexp_replace(trim({value}), '[\u00a0\u202f]', ' ', 'g')"
    cases = []
    for form, fields in {**_FORMS, _SHORT: _ORDERS[order]}.items():
        pattern = f"'(?i)^{form}{_TIME}$'"
        parts = (
            f"regexp_extract({text}, {pattern}, {[*fields, 'hour', 'minute', 'second', 'fraction', 'half', 'zone']})"
        )
        # A list of one is the way to name a value inside an expression.
        cases.append(
            f"WHEN regexp_matches({text}, {pattern}) THEN list_transform([{parts}], LAMBDA dv_p: {_iso('dv_p')})[1]"
        )
    return f"coalesce(CASE {' '.join(cases)} END, {value})"


def _iso(parts: str) -> str:
    """NULL for a month or an hour that does not exist."""

    def field(name: str) -> str:
        return f"{parts}['{name}']"

    named = " ".join(
        f"WHEN starts_with('{name}', lower({field('month')})) THEN '{number}'" for number, name in enumerate(_MONTHS, 1)
    )
    month = f"CASE WHEN length({field('month')}) < 3 THEN {field('month')} {named} END"
    hour = f"TRY_CAST({field('hour')} AS INTEGER)"
    afternoon = f"CASE WHEN lower({field('half')}) = 'p' THEN 12 ELSE 0 END"
    hours = (
        f"CASE WHEN {field('half')} = '' THEN {hour} WHEN {hour} BETWEEN 1 AND 12 THEN {hour} % 12 + {afternoon} END"
    )
    time = (
        f"' ' || lpad(CAST({hours} AS VARCHAR), 2, '0') || ':' || {field('minute')} || ':' || lpad({field('second')}, 2, '0')"
        f" || rtrim('.' || {field('fraction')}, '.') || replace(upper({field('zone')}), 'GMT', 'Z')"
    )
    date = f"{field('year')} || '-' || lpad({month}, 2, '0') || '-' || lpad({field('day')}, 2, '0')"
    return f"{date} || CASE WHEN {field('hour')} = '' THEN '' ELSE {time} END"
