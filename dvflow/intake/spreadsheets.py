"""What a spreadsheet does to the cells of a CSV file: the guard against it, and the traces that it leaves.

A value that a spreadsheet would run as a formula, or change on saving, gets an apostrophe in front. So does one that
starts with an apostrophe.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from decimal import Decimal

from dvflow.model.columns import ColumnType

GUARD = "'"

_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,10}")
# A spreadsheet saves 11 characters of a number. Scripts rely on getting up to four decimals without a guard.
_PLAIN_FRACTION = re.compile(r"(?=.{3,11}$)-?\d+([.,])\d{1,4}")
_THOUSANDS = re.compile(r"-?\d{1,3}[.,]\d{3}")
_PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FORMULA = re.compile(r"\s*[-=+@'＝＋－＠]|[\t\r\n]")
_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}+"
# Text that a spreadsheet takes for a number, an amount, a date, a time or a boolean.
_VALUE = re.compile(
    rf"(?=\D*\d)(?:[\d\s.,:/%()$€£¥+-]|{_MONTH}|(?<=\d)[etz]|[ap]m)++|\d+[- ][a-z]{{3,9}}|[a-z]{{3,9}}[- ]\d+"
    r"|\s*[$€£(]?[\d.,][\d\s.,:/%)e+-]*|true|false|wahr|falsch|vrai|faux|vero|verdadero|falso|waar|onwaar",
    re.I,
)
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?E[+-]\d+", re.I)
_DAY_AND_MONTH = re.compile(rf"\d\d?[-./ ]+{_MONTH}\.?|{_MONTH}[-./ ]+\d+|\d\d?[-./]\d\d?[-./]\d+|\d+-\d\d-\d\d", re.I)
_ERROR = re.compile(r"#[A-Z/0]+[?!]|#N/A|Err:\d{3}")
_DAY_ZERO = datetime(1899, 12, 30)
_CELL_CHARACTERS = 32_767  # Excel's limit
_LOST_LETTERS = "?\ufffd"  # what stands for a letter that an encoding lacks
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")


def guarded(text: str, type: ColumnType, decimal_mark: str | None = None) -> str:
    """Put an apostrophe before a value, unless it comes back from a spreadsheet in a form that can be recognised."""
    if _PLAIN_INTEGER.fullmatch(text):
        return text
    fraction = _PLAIN_FRACTION.fullmatch(text)
    if type.is_numeric and fraction and fraction[1] == (decimal_mark or "."):
        return text
    if type.name in ("date", "timestamp") and _PLAIN_DATE.fullmatch(text):
        return text
    if type.name == "boolean" and text.isalpha():
        return text
    return GUARD + text if _VALUE.fullmatch(text) or _FORMULA.match(text) else text


def is_value(text: str) -> bool:
    """Whether a spreadsheet would take the text for something else than text."""
    return bool(_VALUE.fullmatch(text))


def text_damage(before: str, after: str) -> str | None:
    """Say what a spreadsheet did, if that could have turned the text `before` into `after`."""
    if _ERROR.fullmatch(after):
        return "run it as a formula"
    if _SCIENTIFIC.fullmatch(after):
        return "written it in scientific notation"
    if re.fullmatch(r"0\d+", before) and re.fullmatch(r"0|[1-9]\d*", after) and len(after) < len(before):
        return "dropped its leading zeros"
    if len(before) > len(after) >= _CELL_CHARACTERS - len(GUARD) and before.startswith(after):
        return "cut it off"
    if not before.isascii():
        if sum(map(after.count, _LOST_LETTERS)) > sum(map(before.count, _LOST_LETTERS)):
            return "saved it in another encoding than UTF-8"
        # Opened in a code page, each byte of a letter shows as a character of its own.
        if after.encode("ascii", "replace") == _BEYOND_ASCII.sub(b"?", before.encode()):
            return "opened it in another encoding than UTF-8"
    return None


def number_damage(before: Decimal | None, after: Decimal | None, text: str, type: ColumnType) -> str | None:
    """Say what a spreadsheet did, if that could have turned the number `before` into `text`, which reads as `after`."""
    if after is None:
        has_fraction = before is not None and before != before.to_integral_value()
        return "taken it for a date" if has_fraction and _DAY_AND_MONTH.fullmatch(text) else None
    if _SCIENTIFIC.fullmatch(text):
        last_digit = Decimal(1).scaleb(_exponent(after))
        if type.name != "float" or (before is not None and abs(after - before) < last_digit):
            return "written it in scientific notation"
    if before is not None and _exponent(before) <= -3:
        # 1.1250 may come back as 11250, or as 11.250.
        whole = Decimal(re.sub("[.,]", "", text)) if _THOUSANDS.fullmatch(text) else after
        if before.scaleb(-_exponent(before)) in (after, whole):
            return "taken its decimal mark for a thousands separator"
    return None


def is_rounded(before: Decimal, after: Decimal) -> bool:
    """Whether `after` could be `before`, cut to the ten or so digits that a spreadsheet shows."""
    has_fewer_digits = _exponent(after.normalize()) > _exponent(before.normalize())
    return has_fewer_digits and abs(after - before) <= max(abs(before), Decimal(1)) * Decimal("1e-8")


def is_day_number(before: datetime, text: str) -> bool:
    """Whether `text` is the number under which a spreadsheet stores the midnight `before`."""
    return bool(re.fullmatch(r"\d{5}", text)) and before == _DAY_ZERO + timedelta(days=int(text))


def is_time_cut(before: datetime, after: datetime) -> bool:
    """Whether `after` could be `before`, cut to the minute, second or millisecond that a spreadsheet shows."""
    if after.tzinfo or before.tzinfo:
        return False
    if after == before.replace(second=0, microsecond=0):
        return True
    unit = timedelta(milliseconds=1) if after.microsecond else timedelta(seconds=1)
    return after.microsecond % 1000 == 0 and abs(after - before) < unit


def _exponent(number: Decimal) -> int:
    return int(number.as_tuple().exponent)
