"""Reads the cells of a returned export that differ from what was exported.

Either a person or a spreadsheet changed such a cell. If it still has its reject's value, that value is kept. If it can
be read in only one way, it is a correction. Otherwise the file is refused. No message quotes a value.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, InvalidOperation

from dvflow.errors import HeldError
from dvflow.intake import spreadsheets
from dvflow.intake.contents import NATIVE_POINT
from dvflow.intake.spellings import Readings, readings
from dvflow.model.columns import Column
from dvflow.model.source import Reading

_INSIST = "If you mean it as it stands, put an apostrophe before it (in a spreadsheet, type two)."
_WRITE_ISO = "Write it as YYYY-MM-DD (in a spreadsheet, after an apostrophe)."
_SHORT_DATE = re.compile(r"\s*\d\d?[-/.] ?\d\d?[-/.]")
_SHORT_YEAR = re.compile(r"(\d\d?[-/. ]+(?:\d\d?|[a-z]{3,9})[-/. ]+)(\d\d)\b", re.I)
_SPREADSHEET_YEARS = range(1930, 2030)  # what Excel means by two digits


@dataclass(frozen=True)
class Cell:
    """A cell that came back changed.

    Attributes:
        stored: What the reject has in this column.
        text: What the file has, without its guard.
        is_guarded: It had an apostrophe in front, so no spreadsheet has changed it.
        row_lost_guards: Some program has taken the apostrophes off this row.
        is_at_fault: The row was trapped because this value is not of its type.
        may_have_moved: The row had too many values, so this one may be copied from another cell, as it was delivered.
    """

    row_number: int
    column: Column
    stored: str
    text: str
    is_guarded: bool = False
    row_lost_guards: bool = False
    is_at_fault: bool = False
    may_have_moved: bool = False

    @property
    def place(self) -> str:
        return f"In row {self.row_number}, '{self.column.name}'"


class Corrections:
    """Reads changed cells by the conventions that they prove together.

    The source's `read` settings describe its deliveries, and not the spreadsheet that saved this file, so they only
    decide where nothing speaks against them. `keeps_iso_dates` says that dates come back as they were exported.
    """

    def __init__(self, cells: Sequence[Cell], stated: Reading, *, has_semicolons: bool, keeps_iso_dates: bool) -> None:
        self._stated = stated
        self._has_semicolons = has_semicolons
        self._keeps_iso_dates = keeps_iso_dates
        self._numbers = readings("number", {cell.text for cell in cells if cell.column.type.is_numeric})
        self._dates = readings("date", {_with_century(cell) for cell in cells if is_moment(cell.column)})
        self._booleans = readings(
            "boolean",
            {text for cell in cells if cell.column.type.name == "boolean" for text in (cell.text, cell.stored)},
        )
        for text, found in self._dates.items():
            self._dates[text] = {order: iso for order, iso in found.items() if _moment(iso)}
        self._proven_marks = _proven(self._numbers)
        self._proven_orders = _proven(self._dates)

    def value(self, cell: Cell) -> str | None:
        """Return the text to land for the cell, or None if it still has the reject's value."""
        if not cell.text.strip() or cell.text.strip(" ") in self._stated.null_values:
            return ""
        if cell.column.type.is_numeric:
            return self._number(cell)
        if is_moment(cell.column):
            return self._date(cell)
        if cell.column.type.name == "boolean":
            word, stored = (self._booleans[text]["any"] for text in (cell.text, cell.stored))
            return None if word.lower() == stored.lower() and not cell.is_at_fault else word
        return _text(cell)

    def _number(self, cell: Cell) -> str | None:
        found = self._numbers[cell.text]
        if len(set(found.values())) > 1:
            plain = found[self._decimal_mark(cell)]
        else:
            plain = next(iter(found.values()), cell.text)
        plain = plain.replace(NATIVE_POINT, ".")
        before, after = _decimal(cell.stored), _decimal(plain)
        if after is not None and after == before and not cell.is_at_fault:
            return None
        _refuse_damage(cell, spreadsheets.number_damage(before, after, cell.text, cell.column.type))
        if before and after is not None and not cell.is_at_fault and spreadsheets.is_rounded(before, after):
            _refuse_damage(cell, "rounded it")
        return plain

    def _decimal_mark(self, cell: Cell) -> str:
        """Decide how to read a number like 1,234, whose mark may also separate thousands."""
        exported = self._stated.decimal_mark or "."
        mark, other = (",", ".") if "," in cell.text else (".", ",")
        if "e" in cell.text.lower() or (cell.is_guarded and mark == exported):  # no thousands before an exponent
            return mark
        if self._proven_marks == {other} and other == exported:
            return other
        if cell.column.type.name != "integer":
            if self._proven_marks == {mark}:
                return mark
            # A spreadsheet that separates values by semicolons writes decimal commas.
            likely = "," if self._has_semicolons else exported
            may_be_unchanged = _decimal(self._numbers[cell.text][other]) == _decimal(cell.stored)
            if not self._proven_marks and mark == likely and not (mark == "," and may_be_unchanged):
                return mark
        name = "point" if exported == "." else "comma"
        raise HeldError(
            f"{cell.place} has a mark that may be a decimal mark or a thousands separator, as in 1,234",
            f"Write it without thousands separators. Give a fraction a decimal {name}, and an apostrophe in front"
            " (in a spreadsheet, type two).",
        )

    def _date(self, cell: Cell) -> str | None:
        before, iso = _moment(cell.stored), self._iso(cell)
        after = _moment(iso)
        if before and not cell.is_at_fault:
            if before == after or spreadsheets.is_day_number(before, cell.text):
                return None
            if after and spreadsheets.is_time_cut(before, after):
                _refuse_damage(cell, "cut its seconds")
        if _SHORT_YEAR.match(cell.text):  # only a date that nobody changed can take its century from the reject
            raise HeldError(f"{cell.place} has a year of two digits", _WRITE_ISO)
        return iso

    def _iso(self, cell: Cell) -> str:
        found = self._dates[_with_century(cell)]
        if len(set(found.values())) > 1:
            return found[self._date_order(cell, found)]
        return next(iter(found.values()), cell.text)

    def _date_order(self, cell: Cell, found: Readings) -> str:
        """Decide how to read a date like 01/03/2024."""
        stated, proven = self._stated.date_order, self._proven_orders
        if stated == "year_first":  # it says nothing of a date that ends in its year
            stated = None
        if cell.may_have_moved or _SHORT_DATE.match(cell.stored):
            # It was typed over a delivered date, whose order a spreadsheet does not know.
            if stated and proven <= {stated}:
                return stated
        elif len(proven) == 1:
            return next(iter(proven))
        elif stated and not proven:
            unchanged_in = {order for order, iso in found.items() if _moment(iso) == _moment(cell.stored)}
            if stated in unchanged_in or (self._keeps_iso_dates and not unchanged_in):
                return stated
        raise HeldError(f"{cell.place} has a date that could be day-first or month-first", _WRITE_ISO)


def is_moment(column: Column) -> bool:
    return column.type.name in ("date", "timestamp")


def _text(cell: Cell) -> str | None:
    before, after = cell.stored, cell.text
    if re.sub(r"\r\n?", "\n", before) == re.sub(r"\r\n?", "\n", after):
        return None
    if after == unicodedata.normalize("NFD", before):  # as some programs on a Mac write accents
        return None
    if cell.may_have_moved and before.strip() == after.strip():  # that does not mend a row with too many values
        return None
    damage = spreadsheets.text_damage(before, after)
    if damage is None and spreadsheets.is_value(after):
        number = _decimal(before)
        is_same_number = number is not None and number in (_decimal(after.replace(",", mark)) for mark in (".", ""))
        # Of a few digits, such as a postcode, a spreadsheet can only make the same number.
        is_short_code = bool(re.fullmatch(r"\d{1,11}", before))
        was_fragile = not is_short_code and spreadsheets.guarded(before, cell.column.type) != before
        if is_same_number or (was_fragile and (cell.row_lost_guards or before.casefold() == after.casefold())):
            damage = "taken it for a number, a date, a boolean or a formula"
    _refuse_damage(cell, damage)
    return after


def _refuse_damage(cell: Cell, damage: str | None) -> None:
    if damage and not cell.is_guarded:
        raise HeldError(
            f"{cell.place} has changed, and a spreadsheet may have {damage}",
            f"Export the rejects again, import every column as text, and save the file as CSV in UTF-8. {_INSIST}",
        )


def _proven(readings_by_text: Mapping[str, Readings]) -> set[str]:
    """Return the conventions without which some text could not be read."""
    return {convention for found in readings_by_text.values() if len(found) == 1 for convention in found}


def _with_century(cell: Cell) -> str:
    """Give a year that a spreadsheet has cut to two digits the century that it was exported with."""
    before, short = _moment(cell.stored), _SHORT_YEAR.match(cell.text)
    if before and short and before.year in _SPREADSHEET_YEARS and before.year % 100 == int(short[2]):
        return f"{short[1]}{before.year}{cell.text[short.end() :]}"
    return cell.text


def _decimal(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 1000 else None


def _moment(iso: str) -> datetime | None:
    try:
        return datetime.fromisoformat(iso)
    except ValueError:
        return None
