"""Finds the type that a column's values fit, and under which conventions. It uses the SQL with which `run` reads."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from dvflow.intake import spellings
from dvflow.intake.contents import LOCAL_DIALECT, literal
from dvflow.intake.name_dates import MONTHS
from dvflow.intake.spellings import numbers
from dvflow.intake.spellings.date_forms import as_iso
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, ColumnType
from dvflow.model.source import Reading
from dvflow.operations.column_profile import personal_kind
from dvflow.scaffold import naming
from dvflow.scaffold.sample import Sample, SampleColumn
from dvflow.sqlgen.parsing import parsed
from dvflow.sqlgen.unreadable import MARK_START

DATE_ORDERS = ("day_first", "month_first", "year_first")
DECIMAL_MARKS = (".", ",")
FIRST_YEAR = 1950
NULL_WORDS = ("NULL", "null", "Null", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NA", "None", "-")

_MOST = 0.6
_MONTH = "|".join(month[:3] for month in MONTHS)
# Cheap patterns, which choose the parser to try. A version such as 1.2.10 is no date.
_LIKE_A_DATE = (
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d)(\D.*)?"
    rf"|(\w+,? )?(\d\d?\w{{0,2}}[-./ ]*)?({_MONTH})[a-z]*[-./, ]*\d.*|\d{{8}}T\d.*"
)
_PACKED_DATE = r"(19|20)\d{6}(\d{6})?"
_LIKE_A_NUMBER = r"[-+−－＋(]?[\p{Nd}.,][\p{Nd}\pZ.,．，٫٬'’]*([eE][-+]?\d+)?[-)]?"
_LIKE_A_CODE = r"[-+]?0\d.*|\+[\d ]+|\d+[eE]\d+"  # 007, +4712345678 and 12E3
_PERSONAL_FIGURES = ("phone number", "card number", "IP address")
_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_LIKELY_SECONDS = range(315_532_800, 4_102_444_800)  # 1980 to 2100


@dataclass(frozen=True)
class Fit:
    """How a column's values can be read.

    Attributes:
        conventions: The date orders or decimal marks under which all can be read, with the type that each gives.
        depends: The conventions give different values.
        is_plain: Every value is written as the engines write it.
        epoch: The unit, if the values look like times since 1970.
        nearly: For text, what all but `misfits` of the distinct values are.
    """

    type: ColumnType = TEXT
    conventions: dict[str, ColumnType] = field(default_factory=dict)
    depends: bool = False
    is_plain: bool = True
    has_short_years: bool = False
    epoch: str | None = None
    nearly: str = ""
    misfits: int = 0


def unmarked(value: str) -> str:
    """Return SQL for a value without the mark that a reader puts before a spreadsheet's error or JSON's NaN."""
    marks = rf"^\{MARK_START}[a-z ]+\) "
    return (
        f"CASE WHEN starts_with({value}, '{MARK_START}') THEN regexp_replace({value}, '{marks}', '') ELSE {value} END"
    )


def fit_of(sample: Sample, column: SampleColumn) -> Fit:
    """Leave out the words that may mean NULL, and the values that are trapped in any type."""
    usable = f"{column.sql} NOT IN ({', '.join(map(literal, NULL_WORDS))}) AND {column.sql} NOT LIKE '{MARK_START}%'"
    values = f"(SELECT DISTINCT {column.sql} AS v FROM {sample.table} WHERE {usable})"
    like_a_date = f"{_LIKE_A_DATE}|{_PACKED_DATE}" if naming.TIME.search(column.name) else _LIKE_A_DATE
    count, dates, figures, documents = sample.row(
        f"SELECT count(*), count_if(regexp_full_match(v, {literal(like_a_date)})),"
        f" count_if(regexp_full_match(v, {literal(_LIKE_A_NUMBER)})), count_if(v[1] IN ('{{', '[')) FROM {values}"
    )
    if not count:
        return Fit()
    if dates >= _MOST * count:
        return _as_times(sample, values, count)
    if figures >= _MOST * count:
        is_code = naming.CODE.search(column.name) or personal_kind("", sample.some_values(column)) in _PERSONAL_FIGURES
        return Fit() if is_code else _as_numbers(sample, column, values, count)
    if documents == count == sample.row(f"SELECT count({parsed(LOCAL_DIALECT, 'v', JSON)}) FROM {values}")[0]:
        return Fit(JSON)
    return Fit(BOOLEAN) if count <= 6 and _are_booleans(sample, values) else Fit()


def _are_booleans(sample: Sample, values: str) -> bool:
    """A lone F or NO may be a code, so both answers must occur, unless the word is true or false."""
    texts = [text for (text,) in sample.db.execute(f"FROM {values}").fetchall()]
    plain = [readings["any"] for readings in spellings.readings("boolean", texts).values()]
    answers = spellings.evaluated({"answer": parsed(LOCAL_DIALECT, "text", BOOLEAN)}, plain).values()
    found = {answer.get("answer") for answer in answers}
    return None not in found and (len(found) == 2 or {text.lower() for text in texts} <= {"true", "false"})


def _as_times(sample: Sample, values: str, count: int) -> Fit:
    has_clock = r"bool_or(regexp_matches({}, '\d:\d\d'))"
    valid, with_time = sample.row(
        f"SELECT count({parsed(LOCAL_DIALECT, 'v', TIMESTAMP)}), {has_clock.format('v')} FROM {values}"
    )
    if valid == count:
        return Fit(TIMESTAMP if with_time else DATE)
    if sample.is_table:  # which has no `read`, and so no other spellings
        return Fit()
    reading = Reading(first_year=sample.reading.first_year or FIRST_YEAR)
    conventions, outcomes, most, has_short_years = {}, set(), 0, False
    for order in [sample.reading.date_order] if sample.reading.date_order else DATE_ORDERS:
        valid, with_time, is_short, outcome = sample.row(
            f"SELECT count({parsed(LOCAL_DIALECT, 'iso', TIMESTAMP)}), {has_clock.format('iso')},"
            " bool_or(NOT contains(v, left(iso, 4))), sum(hash(v, iso))"
            f" FROM (SELECT v, coalesce({as_iso('v', order, reading)}, v) AS iso FROM {values} OFFSET 0)"
        )
        most = max(most, valid)
        if valid == count:
            conventions[order] = TIMESTAMP if with_time else DATE
            outcomes.add(outcome)
            has_short_years |= is_short
    if not conventions:
        return _nearly("dates in one order", most, count)
    return Fit(next(iter(conventions.values())), conventions, len(outcomes) > 1, False, has_short_years)


def _as_numbers(sample: Sample, column: SampleColumn, values: str, count: int) -> Fit:
    if sample.row(f"SELECT bool_or(strlen(v) <> length(v)) FROM {values}")[0]:
        values = f"(SELECT {numbers.with_ascii_digits('v')} AS v FROM {values})"
    has_codes, is_plain, are_whole, least, greatest = sample.row(
        f"SELECT bool_or(regexp_full_match(v, '{_LIKE_A_CODE}')), bool_and(regexp_full_match(v, '-?\\d+([.]\\d+)?')),"
        f" bool_and(regexp_full_match(v, '-?\\d+')),"
        f" min(TRY_CAST(v AS BIGINT)), max(TRY_CAST(v AS BIGINT)) FROM {values}"
    )
    if has_codes:
        return Fit()
    marks = [sample.reading.decimal_mark] if sample.reading.decimal_mark else list(DECIMAL_MARKS)
    if are_whole or (is_plain and "delimited" not in sample.formats):  # no mark applies to what is stored as a number
        marks = ["."]
    conventions, outcomes, most = {}, set(), 0
    for mark in marks:
        number = "v" if is_plain and mark == "." else numbers.readings("v")[mark]
        valid, digits, decimals, has_exponent, outcome = sample.row(
            "SELECT count(n), max(length(ltrim(split_part(n, '.', 1), '+-'))), max(length(split_part(n, '.', 2))),"
            f" bool_or(n ILIKE '%e%'), sum(hash(n)) FROM (SELECT {number} AS n FROM {values} OFFSET 0)"
        )
        most = max(most, valid)
        if valid == count:
            conventions[mark] = FLOAT if has_exponent else _number_type(column, digits, decimals)
            outcomes.add(outcome)
    if not conventions:
        return _nearly("numbers with one decimal mark", most, count)
    fit = Fit(max(conventions.values(), key=lambda type: type.scale), conventions, len(outcomes) > 1, is_plain)
    if are_whole:
        epoch = _epoch_unit(least, greatest) if naming.TIME.search(column.name) and least else None
        return replace(fit, conventions={}, epoch=epoch)
    return fit


def _number_type(column: SampleColumn, digits: int, decimals: int) -> ColumnType:
    """Leave room, since a sample seldom has the largest value, and a spreadsheet drops the last zero of 1.50."""
    if not decimals and digits > 18:
        return TEXT
    if not decimals and not naming.MONEY.search(column.name):
        return INTEGER
    if decimals > 10 or digits > 26:
        return FLOAT
    scale = max(2, decimals + decimals % 2)
    return ColumnType("decimal", 18 if digits + scale <= 14 else 38, scale)


def _epoch_unit(least: int, greatest: int) -> str | None:
    for unit, per_second in _UNITS.items():
        if least // per_second in _LIKELY_SECONDS and greatest // per_second in _LIKELY_SECONDS:
            return unit
    return None


def _nearly(what: str, valid: int, count: int) -> Fit:
    return Fit(nearly=what, misfits=count - valid) if 2 * valid >= count else Fit()
