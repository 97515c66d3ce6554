"""Gives the text of a cell, as its column's type needs it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from dvflow.intake.contents import NATIVE_POINT
from dvflow.intake.excel.notes import Note
from dvflow.intake.excel.workbook import DateSystem, ErrorValue, IsoMoment, NumberFormat, Value
from dvflow.model.columns import FLOAT, TEXT, TIMESTAMP, Column
from dvflow.sqlgen.unreadable import IMPOSSIBLE_DATE, LONE_SURROGATE, NUL_CHARACTER, SPREADSHEET_ERROR, Flaw

_DIGITS_KEPT = 15  # by a spreadsheet
# If this few digits are left of those, the ones behind them are the noise of binary arithmetic.
_DIGITS_BEFORE_NOISE = 12
# A larger number needs its last digits for ordinary decimals.
_LARGEST_WITH_NOISE = 1e9
_DAY_ZERO = datetime(1899, 12, 30)
_FALSE_LEAP_DAY = 60
_ISO_DURATION = re.compile(r"(-)?P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?")
_ODD_CHARACTER = re.compile("[\0\ud800-\udfff]")


class CellReader:
    """Reads the cells of one column, which is None if it is not declared. `note` is told what deserves a warning."""

    def __init__(
        self,
        date_system: DateSystem,
        column: Column | None = None,
        note: Callable[[Note], None] = lambda _: None,
    ) -> None:
        self.has_unreadable = False
        self._date_system = date_system
        self._is_declared = column is not None
        self._type = column.type if column and not column.protection else TEXT
        self._point = NATIVE_POINT if self._type.is_numeric else "."
        self._note = note

    def text(self, value: Value, shown_as: NumberFormat) -> str:
        if isinstance(value, str):
            return self._storable(value) if _ODD_CHARACTER.search(value) else value
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, ErrorValue):
            return self._unreadable(SPREADSHEET_ERROR, value.text)
        if isinstance(value, IsoMoment):
            return self._iso_moment(value.text)
        if isinstance(value, float) and not math.isfinite(value):
            return self._unreadable(SPREADSHEET_ERROR, "#NUM!")
        if shown_as.kind == "number":
            return self._number(value, shown_as)
        try:
            return self._moment(value, shown_as)
        except OverflowError:
            return self._unreadable(IMPOSSIBLE_DATE, str(value))

    def _unreadable(self, flaw: Flaw, text: str) -> str:
        if not self._is_declared:
            return text
        self.has_unreadable = True
        return flaw.marked(text)

    def _storable(self, text: str) -> str:
        """An escape stands for a UTF-16 code unit, so two of them may be one character."""
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        escaped = _ODD_CHARACTER.sub(lambda odd: f"_x{ord(odd[0]):04X}_", text)
        if escaped == text:
            return text
        return self._unreadable(NUL_CHARACTER if "\0" in text else LONE_SURROGATE, escaped)

    def _number(self, value: int | float, shown_as: NumberFormat) -> str:
        if self._type != FLOAT:
            if abs(value) >= 10**_DIGITS_KEPT:
                self._note(Note.LONG_NUMBER)
            elif value != int(value):
                value = self._without_noise(value)
        if value != int(value) or abs(value) >= 1e16:
            text = repr(value)
            return (f"{Decimal(text):f}" if "e" in text else text).replace(".", self._point)
        text = str(int(value))
        if len(text) < shown_as.least_digits:
            if shown_as.is_only_digits:  # a number that is shown as 007 is a code
                return text.zfill(shown_as.least_digits)
            if self._type == TEXT:
                self._note(Note.ZEROS_OF_A_FORMAT)
        return text

    def _without_noise(self, value: float) -> float:
        """Return the number that a spreadsheet shows, such as 435 for 434.99999999999994, or else all its digits."""
        shown = float(f"{value:.{_DIGITS_KEPT}g}")
        if shown == value or (abs(value) < _LARGEST_WITH_NOISE and shown == float(f"{value:.{_DIGITS_BEFORE_NOISE}g}")):
            return shown
        if self._type.name not in ("decimal", "integer"):
            return value
        scale = self._type.scale if self._type.name == "decimal" else 0
        fits = round(value, scale) == value
        shows_all_decimals = abs(value) < 10 ** (_DIGITS_KEPT - scale)
        return shown if shows_all_decimals and not fits else value

    def _moment(self, days: int | float, shown_as: NumberFormat) -> str:
        """A spreadsheet keeps times to the millisecond. The further digits of a day's fraction are noise."""
        whole_days, fraction = divmod(days, 1)
        span = timedelta(days=whole_days, milliseconds=round(fraction * 86_400 * 1000))
        if shown_as.kind == "duration":
            return _duration_text(span)
        is_first_day = self._date_system is DateSystem.FROM_1904 and shown_as.kind == "date"
        if span.days == 0 and not is_first_day:
            return (datetime.min + span).time().isoformat()
        if span.days < 0 and shown_as.kind == "time":
            return _duration_text(span)
        if self._date_system is DateSystem.FROM_1904:
            return _moment_text(datetime(1904, 1, 1) + span)
        if self._date_system is DateSystem.FROM_1900 and 0 < span.days <= _FALSE_LEAP_DAY:
            if span.days == _FALSE_LEAP_DAY:
                return self._unreadable(IMPOSSIBLE_DATE, _moment_text(_DAY_ZERO + span).replace("-02-28", "-02-29"))
            self._note(Note.EARLY_DATE)
            span += timedelta(days=1)
        return _moment_text(_DAY_ZERO + span)

    def _iso_moment(self, text: str) -> str:
        is_time = text.startswith("T") or text[2:3] == ":"
        try:
            if duration := _ISO_DURATION.fullmatch(text):
                days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[1:])
                span = timedelta(days=days, hours=hours, minutes=minutes, seconds=round(seconds, 3))
                return _duration_text(-span if duration[1] else span)
            moment = datetime.fromisoformat(f"2000-01-01T{text.removeprefix('T')}" if is_time else text)
            if re.search(r"\.\d{7}", text):  # Excel writes all the noise of its fraction of a day
                moment = moment.replace(microsecond=0) + timedelta(milliseconds=round(moment.microsecond / 1000))
        except (ValueError, OverflowError):
            return self._unreadable(IMPOSSIBLE_DATE, text)
        if moment.tzinfo == UTC and self._type != TIMESTAMP:
            moment = moment.replace(tzinfo=None)
        return moment.timetz().isoformat() if is_time else _moment_text(moment)


def _moment_text(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _duration_text(span: timedelta) -> str:
    """As a spreadsheet shows it, with hours beyond 24."""
    hours, rest = divmod(abs(span), timedelta(hours=1))
    minutes, seconds = divmod(rest.seconds, 60)
    return f"{'-' if span.days < 0 else ''}{hours}{time(0, minutes, seconds, rest.microseconds).isoformat()[2:]}"
