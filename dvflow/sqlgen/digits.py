"""The SQL that reads a number from its digits, with text functions alone, so that no engine rounds it on the way."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from dvflow.model.columns import FLOAT, INTEGER, ColumnType
from dvflow.sqlgen.dialect import Dialect

MANTISSA = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)"
NUMBER = f"{MANTISSA}([eE][+-]?0*[0-9]{{1,9}})?"
# 20240301 and 20240301083000, which are numbers too.
PACKED_DATE = "(19|2[01])[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])(([01][0-9]|2[0-3])([0-5][0-9]){2})?"
# A spreadsheet's number for a day from 1927 to 2119. As a time since 1970, it would fall on that year's first day.
DAY_NUMBER = "[1-7][0-9]{4}([.,][0-9]+)?"

_DIGITS_OF_AN_INTEGER = 19
_ZEROS = "0" * 38
_LONG_INTEGER = ColumnType("decimal", 37, 0)
_EPOCH = datetime(1970, 1, 1)
_DIGITS_BELOW_A_SECOND = {"seconds": 0, "milliseconds": 3, "microseconds": 6, "nanoseconds": 9}
_DIGITS_OF_THE_LAST_SECOND = 12


@dataclass(frozen=True)
class Digits:
    """The parts of an expression `text` that matches `NUMBER`. Each is an expression too."""

    dialect: Dialect
    text: str

    @property
    def significant(self) -> str:
        """The digits from the first to the last that is not zero: 105 for -0.01050e7, and none for zero."""
        return self._without("^[-+0.]+|[0.]*[eE].*|[0.]+$|[.]")

    @property
    def whole_count(self) -> str:
        """How far the first significant digit stands before the point: 3 for 1.5e2, and -1 for 0.05."""
        from_first = self._without("^[-+0.]+|[.]|[eE].*")
        fraction = self._without("^[^.]+|[.]|[eE].*")
        exponent = self.dialect.replace_matches(f"{self.text} || 'e0'", "^[^eE]*[eE]([+-]?[0-9]+).*", "\\1")
        return f"(LENGTH({from_first}) - LENGTH({fraction}) + CAST({exponent} AS INT))"

    @property
    def is_negative(self) -> str:
        return f"{self.text} LIKE '-%'"

    def count_to(self, places: int) -> str:
        """How many digits the number has, down to that many places after the point."""
        return f"({self.whole_count} + ({places}))"

    def cut_to(self, places: int) -> str:
        """The digits down to that many places after the point, if they are at most 38, without a sign or a point."""
        return f"SUBSTR({self.significant} || '{_ZEROS}', 1, GREATEST({self.count_to(places)}, 0))"

    def _without(self, pattern: str) -> str:
        return self.dialect.replace_matches(self.text, pattern, "")


def exact_number(dialect: Dialect, text: str, type: ColumnType) -> str:
    """The integer or decimal that `text` states, with or without an exponent. NULL if `type` cannot hold it exactly."""
    digits, precision = Digits(dialect, text), type.precision or _DIGITS_OF_AN_INTEGER
    plain = digits.cut_to(type.scale)
    if type.scale:
        plain = dialect.replace_matches(f"LPAD({plain}, {precision + 1}, '0')", f"([0-9]{{{type.scale}}})$", ".\\1")
    value = dialect.try_cast(f"(CASE WHEN {digits.is_negative} THEN '-' ELSE '' END || {plain})", type)
    fits = f"{digits.count_to(type.scale)} BETWEEN LENGTH({digits.significant}) AND {precision}"
    return (
        f"CASE WHEN NOT {dialect.matches(text, NUMBER)} THEN NULL"
        f" WHEN {digits.significant} = '' THEN {dialect.cast('0', type)} WHEN {fits} THEN {value} END"
    )


def keeps_its_digits(dialect: Dialect, text: str) -> str:
    """For a whole number of up to 36 digits, the condition that a float keeps each of them, but for zeros at the end.

    Those zeros may be padding, as in 1234567890123456800, which is how JavaScript writes a float.
    """
    value, split = dialect.try_cast(text, FLOAT), 2**62
    # Engines round a float that is cast to a decimal, so it is taken apart into two integers.
    scale = dialect.cast(str(split), FLOAT)
    high = f"FLOOR(ABS({value}) / {scale})"
    low = f"ABS({value}) - {high} * {scale}"
    kept = f"{dialect.cast(dialect.cast(high, INTEGER), _LONG_INTEGER)} * {split} + {dialect.cast(low, INTEGER)}"
    last_place = dialect.cast(f"'1' || {dialect.replace_matches(text, '^.*[1-9]|[.].*', '')}", _LONG_INTEGER)
    stated = dialect.cast(dialect.replace_matches(text, "^[-+0]+|[.].*", ""), _LONG_INTEGER)
    return f"ABS({kept} - {stated}) < {last_place}"


def since_1970(dialect: Dialect, text: str, unit: str) -> str:
    """The timestamp in UTC of a number of `unit`s since 1970, cut to microseconds.

    It is NULL outside the years 1 to 9999, and for a number that may as well be a date without its hyphens, or a
    spreadsheet's number for a day.
    """
    start, below = dialect.literal(_EPOCH), _DIGITS_BELOW_A_SECOND[unit]
    # Nearly all are from 1973 to 2096, and need less work.
    is_usual = dialect.matches(text, f"[1-3]?[0-9]{{{9 + below}}}([.][0-9]*)?")
    length = f"POSITION('.' IN {text} || '.') + ({5 - below})"
    usual = dialect.cast(f"SUBSTR(REPLACE({text}, '.', '') || '000000', 1, {length})", INTEGER)

    digits = Digits(dialect, text)
    sign = f"CASE WHEN {digits.is_negative} THEN -1 ELSE 1 END"
    seconds = f"{sign} * " + dialect.cast(f"'0' || {digits.cut_to(-below)}", INTEGER)
    microseconds = f"{sign} * " + dialect.cast(f"RIGHT('0' || {digits.cut_to(6 - below)}, 6)", INTEGER)
    # Before 1970, to cut the digits of the time is to round the number away from zero.
    is_finer = f"LENGTH({digits.significant}) > GREATEST({digits.count_to(6 - below)}, 0)"
    microseconds += f" - CASE WHEN {digits.is_negative} AND {is_finer} THEN 1 ELSE 0 END"
    # In two steps, since some engines take the length of an interval as a float.
    moment = dialect.add_microseconds(dialect.add_microseconds(start, f"({seconds} * 1000000)"), f"({microseconds})")
    may_be_a_date = dialect.matches(text, f"({PACKED_DATE}|{DAY_NUMBER})")
    first, last = ((end - _EPOCH) // timedelta(microseconds=1) for end in (datetime.min, datetime.max))
    return (
        f"CASE WHEN {is_usual} THEN {dialect.add_microseconds(start, f'({usual})')}"
        f" WHEN {may_be_a_date} OR NOT {dialect.matches(text, NUMBER)} THEN NULL"
        f" WHEN {digits.count_to(-below)} > {_DIGITS_OF_THE_LAST_SECOND} THEN NULL"
        f" WHEN {seconds} * 1000000 + {microseconds} BETWEEN {first} AND {last} THEN {moment} END"
    )
