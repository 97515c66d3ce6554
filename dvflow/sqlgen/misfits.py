"""What a reject says of a value that is not of its type: the cause, and the `read` setting that would mend it.

The SQL runs only for trapped rows. No hint quotes a value.
"""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.model.columns import DATE, FLOAT, INTEGER, TIMESTAMP, Column, ColumnType
from dvflow.model.source import FileOrigin, Source
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.digits import DAY_NUMBER, NUMBER, PACKED_DATE, Digits
from dvflow.sqlgen.parsing import ISO_DATE

# Follows a number that has a point where the file's decimal mark is a comma, so that no engine reads it.
DOUBTFUL_POINT = " (?)"

_NULL_WORDS = (
    r"[(<\[]?(NULL|NONE|NIL|NAN|NAT|N/?A|N[.]A[.]?|N/D|UNKNOWN|UNDEFINED|MISSING|BLANK|EMPTY)[\])>]?"
    r"|\\N|#[A-Z/0]+[!?]?|[-.?–—]+|0+([-/.]0+){2}([ T][0:.]+)?"
)
_SHORT_YEAR = (
    "([A-Z]{3,9},? )?([0-9]{1,2}([-/.] ?[0-9]{1,2}[-/.] ?|[-/. ]*[A-Z]{3,9}[-/., ]*)|[A-Z]{3,9}[-. ]+[0-9]{1,2}[-, ]+)"
    "[0-9]{2}([ T,].*)?"
)
_DAY, _MONTH, _GAP = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[0-2])", "[-/.] ?"
_PAST_TWELVE = "(1[3-9]|2[0-9]|3[01])"
_YEAR_AND_TIME = "([0-9]{2}|[0-9]{4})([ T,].*)?"
_STARTS_WITH_YEAR = f"(00|3[2-9]|[4-9][0-9]){_GAP}{_MONTH}{_GAP}{_DAY}([ T,].*)?"
# For each date order, the dates that can only be read in another.
_CONTRADICTIONS = {
    "day_first": f"{_MONTH}{_GAP}{_PAST_TWELVE}{_GAP}{_YEAR_AND_TIME}|{_STARTS_WITH_YEAR}",
    "month_first": f"{_PAST_TWELVE}{_GAP}{_MONTH}{_GAP}{_YEAR_AND_TIME}|{_STARTS_WITH_YEAR}",
    "year_first": (
        f"({_DAY}{_GAP}{_DAY}{_GAP}(00|3[2-9]|[4-9][0-9]|[0-9]{{4}})|{_MONTH}{_GAP}{_PAST_TWELVE}{_GAP}[0-9]{{2}}"
        f"|[1-9]{_GAP}{_DAY}{_GAP}[0-9]{{2}}|{_DAY}[-/. ]*[A-Z]{{3,9}}[-/., ]*[0-9]{{2}})([ T,].*)?"
    ),
}
_FIGURES = "[-+(]?[0-9., '’]*[0-9][0-9., '’]*[-)]?"
_SIGN = "([A-Z]{0,3}[$€£¥₹₩₽₺¢%‰]|[A-Z]{3})"
_EXPONENT, _DOUBT = "(E[-+]?[0-9]+)?", " [(][?][)]"
_OTHER_MARK = f"[-+(]?[0-9., '’]*,[0-9]+{_EXPONENT}[-)]?|{_FIGURES}{_EXPONENT}{_DOUBT}"
_WITH_SIGN = f"([-+(]?{_SIGN} ?{_FIGURES}|{_FIGURES}{_SIGN}[)]?)({_DOUBT})?"
_RETAKE = "and run `dvflow retake`"
_LIST_IT = f"If the value stands for NULL, list it in 'read: {{null_values: […]}}' {_RETAKE}"


def hint_for(dialect: Dialect, text: str, column: Column, source: Source) -> str | None:
    """The expression for the sentences that follow the reason. It is NULL where the text shows no known cause."""
    causes = _causes(dialect, f"UPPER({dialect.trim(text)})", column, source)
    cases = [f"WHEN {condition} THEN {dialect.literal(f'. {words}')}" for condition, words in causes]
    return f"CASE {' '.join(cases)} END" if cases else None


def without_hint(dialect: Dialect, reason: str) -> str:
    return dialect.replace_matches(reason, "( is not a valid [a-z0-9(,)]+)[.] .*", "\\1")


def _causes(dialect: Dialect, text: str, column: Column, source: Source) -> Iterator[tuple[str, str]]:
    """Yields a condition and its words for each cause. The first that holds counts."""
    has_settings = isinstance(source.origin, FileOrigin)
    if has_settings:
        yield dialect.matches(text, _NULL_WORDS), _LIST_IT
    if column.type == TIMESTAMP:
        words = "In UTC it is before the year 1" + (f". {_LIST_IT}" if has_settings else "")
        yield dialect.matches(text, "0001-01-01([ T](0[0-9]|1[0-4]):[0-5][0-9][0-9:. +]*)?"), words
    if column.type.is_numeric:
        yield from _of_numbers(dialect, text, column.type)
        if has_settings and not column.path:
            words = "Its marks do not fit the decimal mark that the file was read with. See 'read: {decimal_mark: …}'"
            yield dialect.matches(text, _OTHER_MARK), words
    if column.type == DATE:
        words = "It has a time of day or a zone, which a date cannot keep. Declare the column as timestamp"
        yield dialect.matches(text, f"{ISO_DATE}[ T][0-9]{{2}}:[0-9]{{2}}.*"), words
    if column.type in (DATE, TIMESTAMP) and has_settings:
        for pattern, words in _of_times(column, source):
            yield dialect.matches(text, pattern), words


def _of_numbers(dialect: Dialect, text: str, type: ColumnType) -> Iterator[tuple[str, str]]:
    is_number = dialect.matches(text, NUMBER)
    if type == FLOAT:
        yield is_number, "A float would change its digits, or cannot hold a number of its size"
    else:
        digits = Digits(dialect, text)
        has_more = f"CASE WHEN {is_number} THEN LENGTH({digits.significant}) - {digits.count_to(type.scale)} END > 0"
        excess = "decimals, and an integer has none" if type == INTEGER else "more decimals than the type keeps"
        yield has_more, f"It would be rounded: it has {excess}"
        yield is_number, "It is too large for the type"
    words = "It has a currency, a unit or a percent sign. Declare it as text, and compute the number from that"
    yield dialect.matches(text, _WITH_SIGN), words


def _of_times(column: Column, source: Source) -> Iterator[tuple[str, str]]:
    reading = source.reading
    yield DAY_NUMBER, "It may be a spreadsheet's number for a day. Format the cells as dates before saving"
    if not reading.epoch:
        words = f"It is a number. If it counts the time since 1970, give its unit in 'read: {{epoch: …}}' {_RETAKE}"
        yield NUMBER, words
    else:
        yield PACKED_DATE, "With 'read: {epoch: …}' it could be a number or a date. Correct it to YYYY-MM-DD"
        expected = "a midnight in UTC" if column.type == DATE else "a time in the years 1 to 9999"
        yield NUMBER, f"In the unit of 'read: {{epoch: …}}', it is not {expected}"
    if column.path:  # inside a document, only ISO dates are read
        return
    if not reading.first_year:
        words = f"Its year has two digits. Give the earliest that they can mean in 'read: {{first_year: …}}' {_RETAKE}"
        yield _SHORT_YEAR, words
    contradiction = _CONTRADICTIONS[reading.date_order] if reading.date_order else _STARTS_WITH_YEAR
    yield contradiction, "Its fields are not in the order that the file was read with. See 'read: {date_order: …}'"
