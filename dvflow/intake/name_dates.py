"""Dates in the names of files that do not start with a year of four digits, such as stock_01-23-2020.csv.

Other numbers in a name can look like one, so they are read only for a source that states its `date_order`.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from functools import partial

from dvflow.errors import HeldError
from dvflow.model.source import Reading

YEAR = r"(?:19|2[01])\d\d"
MONTHS = (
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
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, len(name))}
_NAME = "|".join(_MONTH_NUMBERS)
_ANY_YEAR = rf"(?P<third>{YEAR}|\d\d)(?!\d)"
_FORMS = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        rf"(?<!\d)(?P<first>\d\d?)(?P<gap>[-_. ]?)(?P<second>{_NAME})(?P=gap){_ANY_YEAR}",
        rf"(?<![a-z])(?P<first>{_NAME})[-_. ]?(?P<second>\d\d?),?[-_. ]{_ANY_YEAR}",
        rf"(?<!\d)(?P<first>\d\d?)(?P<gap>[-_. ])(?P<second>\d\d?)(?P=gap)(?P<third>{YEAR})(?!\d)",
        rf"(?<!\d)(?P<first>\d\d)(?P<second>\d\d)(?P<third>{YEAR})(?!\d)",
        r"(?<!\d)(?P<first>\d\d?)(?P<gap>[-_. ])(?P<second>\d\d?)(?P=gap)(?P<third>\d\d)(?!\d)",
    )
]


def with_year_first(name: str, reading: Reading) -> str:
    """Rewrite the date in one part of a path as YYYY-MM-DD. Raise `HeldError` if that needs a setting."""
    for form in _FORMS:
        if found := next((found for found in form.finditer(name) if _readings(found, reading)), None):
            if len(found["third"]) == 2:  # what follows, as in 01-23-20_08-00-00, is its time and no second date
                return f"{name[: found.start()]}{_as_iso(found, reading)}{name[found.end() :]}"
            return form.sub(partial(_as_iso, reading=reading), name)
    return name


def _as_iso(found: re.Match[str], reading: Reading) -> str:
    readings, name = _readings(found, reading), found.string
    if not readings:
        return found[0]
    if len(found["third"]) == 2 and not reading.first_year:
        raise HeldError(
            f"The date in '{name}' has a year of two digits",
            "Set the earliest year that they can mean and the order, as in"
            " 'read: {first_year: 2000, date_order: month_first}', or rename the file.",
        )
    if not reading.date_order:
        raise HeldError(
            f"The date in '{name}' does not have a year of four digits first",
            f"Set 'read: {{date_order: …}}' on the source to {' or '.join(readings)}, or rename the file.",
        )
    if reading.date_order not in readings:
        raise HeldError(
            f"The date in '{name}' is not in the order of 'read: {{date_order: {reading.date_order}}}'",
            "Rename the file, with the year first, or correct the setting.",
        )
    return readings[reading.date_order].isoformat()


def _readings(found: re.Match[str], reading: Reading) -> dict[str, date]:
    """The date under each order that gives one."""
    first, second, third = found.group("first", "second", "third")
    fields = {"day_first": (third, second, first), "month_first": (third, first, second)}
    if first.isalpha() or second.isalpha():  # the month's name settles it
        fields = dict.fromkeys(fields, fields["month_first" if first.isalpha() else "day_first"])
    elif len(first) == len(third):
        fields["year_first"] = (first, second, third)
    first_year, readings = reading.first_year or 2000, {}
    for order, (year, month, day) in fields.items():
        full_year = first_year + (int(year) - first_year) % 100 if len(year) == 2 else int(year)
        with suppress(ValueError):
            readings[order] = date(full_year, _MONTH_NUMBERS.get(month.lower()) or int(month), int(day))
    return readings
