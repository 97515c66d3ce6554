"""Decides in which order a file's dates have their day, month and year."""

from __future__ import annotations

from collections.abc import Mapping

from dvflow.errors import HeldError
from dvflow.intake.contents import identifier
from dvflow.intake.spellings.date_forms import DAY_AND_MONTH, as_iso
from dvflow.model.columns import Column
from dvflow.model.source import Reading

Evidence = Mapping[str, int | None]
"""What `probe` finds in a column.

`day_first`, `month_first` and `either` are the first row with a date that can be read in that order, or None. With a
`first_year`, `year_last` is the first row whose date must end in its year, and `either_end` the first whose date may
start with it, as 23.01.24 may. `plain` says whether every value is already in ISO form.
"""

_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?"
_ORDERS = ("day_first", "month_first")


def probe(value: str, reading: Reading) -> str:
    """Return the SQL of an aggregate that gathers a column's `Evidence` from its values."""
    is_iso = f"({value} IS NULL OR regexp_full_match({value}, '{_ISO}'))"
    year = r"(\d{4}|\d\d)(?:\D|$)" if reading.first_year else r"(\d{4})"
    fields = [f"regexp_extract(trim({value}), '^{DAY_AND_MONTH}{year}', {group})" for group in (1, 2, 3)]
    first, second, third = (f"TRY_CAST({field} AS INTEGER)" for field in fields)
    kind = (
        f"CASE WHEN {is_iso} THEN NULL WHEN {first} BETWEEN 13 AND 31 AND {second} <= 12 THEN 'day_first'"
        f" WHEN {second} BETWEEN 13 AND 31 AND {first} <= 12 THEN 'month_first'"
        f" WHEN {first} <> {second} AND {first} BETWEEN 1 AND 12 AND {second} BETWEEN 1 AND 12 THEN 'either' END"
    )
    kinds = dict.fromkeys((*_ORDERS, "either"), kind)
    if reading.first_year:
        place_of_year = (
            f"CASE WHEN {is_iso} THEN NULL"
            f" WHEN length({fields[0]}) = 2 AND {second} BETWEEN 1 AND 12 AND {third} BETWEEN 1 AND 31"
            f" THEN 'either_end' WHEN least({first}, {second}) BETWEEN 1 AND 12 AND greatest({first}, {second}) <= 31"
            " THEN 'year_last' END"
        )
        kinds |= dict.fromkeys(("year_last", "either_end"), place_of_year)
    first_rows = ", ".join(
        f"{name}: min(CASE WHEN {sql} = '{name}' THEN dv_row_number END)" for name, sql in kinds.items()
    )
    return f"{{{first_rows}, plain: bool_and({is_iso})}}"


def rewrites(evidence_by_column: Mapping[Column, Evidence], reading: Reading) -> dict[str, str]:
    """Return SQL that gives ISO dates, by the name of each column that has others."""
    file_orders: set[str] = set()
    for evidence in evidence_by_column.values():
        file_orders |= _proven_orders(evidence)
    if not reading.date_order:
        _refuse_doubtful_years(evidence_by_column)
    expressions = {}
    for column, evidence in evidence_by_column.items():
        if not evidence["plain"]:
            order = reading.date_order or _decide_order(column, evidence, file_orders)
            expressions[column.name] = _rewritten(identifier(column.name), column, order, reading)
    return expressions


def readings(value: str) -> dict[str, str]:
    """Return SQL for the ISO text under each order. A value that has no known form stays as it is."""
    return {order: f"coalesce({as_iso(value, order, Reading())}, {value})" for order in _ORDERS}


def _rewritten(value: str, column: Column, order: str, reading: Reading) -> str:
    return f"coalesce({as_iso(value, order, reading, column.type)}, {value})"


def _proven_orders(evidence: Evidence) -> set[str]:
    return {order for order in _ORDERS if evidence[order] is not None}


def _refuse_doubtful_years(evidence_by_column: Mapping[Column, Evidence]) -> None:
    """A file can prove that its years come last. That they come first must be stated, or one typo would decide it."""
    if any(evidence.get("year_last") for evidence in evidence_by_column.values()):
        return
    for column, evidence in evidence_by_column.items():
        if row := evidence.get("either_end"):
            raise HeldError(
                f"In '{column.name}', dates such as that in row {row} could have their two-digit year first or last",
                "Set 'read: {date_order: day_first}', month_first or year_first on the source.",
            )


def _decide_order(column: Column, evidence: Evidence, file_orders: set[str]) -> str:
    """Choose the order that the column's own dates prove, or else the one that the file's other columns prove."""
    remedy = "Set 'read: {date_order: day_first}' or month_first on the source."
    column_orders = _proven_orders(evidence)
    if len(column_orders) > 1:
        rows = f"row {evidence['day_first']} has the day first, and row {evidence['month_first']} the month"
        raise HeldError(f"In '{column.name}', {rows}", remedy)
    orders = column_orders or file_orders
    if len(orders) != 1 and evidence["either"] is not None:
        raise HeldError(
            f"In '{column.name}', dates such as that in row {evidence['either']} could be day-first or month-first",
            remedy,
        )
    # Unless one order is proven, no date in the column depends on the choice.
    return min(orders, default="day_first")
