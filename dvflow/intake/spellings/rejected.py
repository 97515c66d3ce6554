"""Reads the values that were trapped for their spelling once more, under the `read` settings that a source has now.

Under unchanged settings it mends nothing, so a rebuild gives what the first load gave.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from dvflow.intake.spellings import Readings, evaluated, numbers
from dvflow.intake.spellings.date_forms import DAY_AND_MONTH, as_iso
from dvflow.model.columns import Column
from dvflow.model.source import Reading
from dvflow.sqlgen.digits import NUMBER
from dvflow.sqlgen.misfits import DOUBTFUL_POINT

_YEAR_LAST = frozenset({"day_first", "month_first"})


class Misfit(NamedTuple):
    """A text in a reject that is not of its column's type."""

    origin_id: int
    column: Column
    text: str


class Mended(NamedTuple):
    """`texts` has the plain spelling of each misfit that can be read. `needs_order`: others lack only a date order."""

    texts: dict[Misfit, str]
    needs_order: bool


def mendable_columns(columns: Collection[Column], reading: Reading) -> Iterator[Column]:
    """The columns whose rejected values a setting may mend. Of a protected one, the delivered value is not kept."""
    for column in columns:
        if column.is_delivered and not column.protection:
            is_moment = column.type.name in ("date", "timestamp")
            has_setting = reading.date_order or reading.first_year or reading.epoch
            if (is_moment and has_setting) or (column.type.is_numeric and reading.decimal_mark):
                yield column


def mended(misfits: Collection[Misfit], reading: Reading) -> Mended:
    of_numbers = [misfit for misfit in misfits if misfit.column.type.is_numeric]
    dates = _mended_dates([misfit for misfit in misfits if not misfit.column.type.is_numeric], reading)
    return Mended(_mended_numbers(of_numbers, reading) | dates.texts, dates.needs_order)


def _mended_numbers(misfits: Collection[Misfit], reading: Reading) -> dict[Misfit, str]:
    # A plain number has been rewritten already, and would now lose its point as if that separated thousands.
    delivered = {one: one.text.removesuffix(DOUBTFUL_POINT) for one in misfits if not re.fullmatch(NUMBER, one.text)}
    found, mark = evaluated(numbers.readings("text"), set(delivered.values())), reading.decimal_mark or ""
    return {misfit: found[text][mark] for misfit, text in delivered.items() if mark in found[text]}


def _mended_dates(misfits: Collection[Misfit], reading: Reading) -> Mended:
    orders = [reading.date_order] if reading.date_order else [*_YEAR_LAST, "year_first"]
    by_origin: dict[int, dict[Misfit, Readings]] = {}
    for column_type in {misfit.column.type for misfit in misfits}:
        of_type = [misfit for misfit in misfits if misfit.column.type == column_type]
        expressions = {order: as_iso("text", order, reading, column_type) for order in orders}
        found = evaluated(expressions, {misfit.text for misfit in of_type})
        for misfit in of_type:
            by_origin.setdefault(misfit.origin_id, {})[misfit] = found[misfit.text]
    texts, needs_order = {}, False
    for delivery in by_origin.values():
        possible = orders if reading.date_order else _possible_orders(delivery)
        for misfit, by_order in delivery.items():
            # Only a date in figures has an order.
            isos = {by_order.get(order) for order in possible} if _has_order(misfit) else {*by_order.values()}
            if len(isos) > 1:
                needs_order = True
            elif iso := next(iter(isos), None):
                texts[misfit] = iso
    return Mended(texts, needs_order)


def _has_order(misfit: Misfit) -> bool:
    return bool(re.match(DAY_AND_MONTH, misfit.text.strip()))


def _possible_orders(delivery: Mapping[Misfit, Readings]) -> set[str]:
    """The orders that the trapped dates of one delivery leave open. As in a file, they never prove the year first."""
    every_order = {*_YEAR_LAST, "year_first"}
    possible = set(every_order)
    for misfit, by_order in delivery.items():
        if _has_order(misfit) and _YEAR_LAST & by_order.keys():
            possible &= by_order.keys()
    return possible if possible & _YEAR_LAST else every_order
