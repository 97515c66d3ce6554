"""Decimal commas, thousands separators, the digits of other scripts, and other ways to write a minus."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, identifier, literal
from dvflow.model.columns import Column
from dvflow.sqlgen.misfits import DOUBTFUL_POINT

Evidence = Mapping[str, int | None]
"""What `probe` finds in a column.

`point` and `comma` are the first row with a value that proves that decimal mark, or None. `either_point` and
`either_comma` are the first row with a value like 1.234 or 1,234, whose mark could also separate thousands.
`plain` says whether every value is written as the engines parse it, and `native` whether any has a `NATIVE_POINT`.
`long` says whether any has so many digits that it needs the full parser, and `non_ascii` whether any has digits of
another script. `shortened` is the first row with a value like 1.23457E+11.
"""

_KINDS = ("point", "comma", "either_point", "either_comma")
_SPACES = " \u00a0\u202f\u2009"
# The full-width signs of East Asia, and the Arabic decimal and thousands separators, which are never in doubt.
_FOREIGN_SIGNS = {"．": ".", "，": ",", "－": "-", "＋": "+", "\u066b": NATIVE_POINT, "\u066c": ""}
_LEADING_GROUP = "[+-]?[1-9][0-9]{0,2}"


def probe(value: str) -> str:
    """Return the SQL of an aggregate that gathers a column's `Evidence` from its values."""
    signed = _signed(value)
    # Most values are plain, and are told apart by the cheap tests that come first.
    kind = (
        f"CASE WHEN {value} IS NULL OR regexp_full_match({value}, '-?[0-9]+({NATIVE_POINT}.*)?') THEN NULL"
        f" WHEN regexp_full_match({value}, '-?[0-9]+[.][0-9]{{1,2}}') THEN 'point'"
        f" WHEN regexp_full_match({signed}, '{_LEADING_GROUP}[.][0-9]{{3}}') THEN 'either_point'"
        f" WHEN regexp_full_match({signed}, '{_LEADING_GROUP},[0-9]{{3}}') THEN 'either_comma'"
        f" WHEN NOT regexp_matches({value}, '[.,]') THEN 'other'"
        f" WHEN regexp_full_match({signed}, {_pattern('.')}) THEN 'point'"
        f" WHEN regexp_full_match({signed}, {_pattern(',')}) THEN 'comma' END"
    )
    first_rows = ", ".join(f"{name}: min(CASE WHEN {kind} = '{name}' THEN dv_row_number END)" for name in _KINDS)
    plain = f"bool_and({value} IS NULL OR regexp_full_match({value}, '-?[0-9]+([.{NATIVE_POINT}][0-9]+)?'))"
    native = f"bool_or(contains({value}, '{NATIVE_POINT}'))"
    # Each of these patterns is tried only where a cheaper test leaves it open.
    long = f"bool_or(CASE WHEN strlen({value}) > 15 THEN regexp_matches({value}, '^-?[0-9]{{16}}|0{{16}}') END)"
    has_foreign_digit = rf"regexp_matches({value}, '[^\P{{Nd}}0-9]')"
    foreign = f"bool_or(CASE WHEN strlen({value}) > length({value}) THEN {has_foreign_digit} END)"
    is_shortened = f"regexp_full_match({value}, '[1-9][.,][0-9]{{3,5}}E[+](1[1-9]|[23][0-9])')"
    shortened = f"min(CASE WHEN contains({value}, 'E') THEN CASE WHEN {is_shortened} THEN dv_row_number END END)"
    others = f"plain: {plain}, native: {native}, long: {long}, non_ascii: {foreign}, shortened: {shortened}"
    return f"{{{first_rows}, {others}}}"


def with_ascii_digits(value: str) -> str:
    """Return SQL that replaces the digits and signs of other scripts, such as Arabic and Devanagari."""
    digits = {chr(code): str(unicodedata.decimal(chr(code))) for code in range(0x80, 0x10000) if chr(code).isdecimal()}
    replacements = digits | _FOREIGN_SIGNS  # the one that is only removed comes last
    return f"translate({value}, '{''.join(replacements)}', '{''.join(replacements.values())}')"


def warnings(evidence_by_column: Mapping[Column, Evidence]) -> tuple[str, ...]:
    """A number like 1.23457E+11 fits, but is also what a spreadsheet leaves of a long id."""
    return tuple(
        f"In '{column.name}', numbers such as that in row {evidence['shortened']} have an exponent and few digits."
        " If a spreadsheet saved the file, it may have dropped their last digits"
        for column, evidence in evidence_by_column.items()
        if evidence["shortened"] and column.type.name != "float"
    )


def rewrites(
    evidence_by_column: Mapping[Column, Evidence], stated_mark: str | None, suggests_comma: bool
) -> dict[str, str]:
    """Return SQL that gives plain numbers with a decimal point, by the name of each column that needs it."""
    file_marks: set[str] = set()
    for evidence in evidence_by_column.values():
        file_marks |= _proven_marks(evidence)
    expressions = {}
    for column, evidence in evidence_by_column.items():
        mark = stated_mark or _decide_mark(column, evidence, file_marks, suggests_comma)
        if not evidence["plain"] or mark == ",":
            expressions[column.name] = _rewritten(identifier(column.name), mark)
        if evidence["native"]:
            value = expressions.get(column.name, identifier(column.name))
            expressions[column.name] = f"replace({value}, '{NATIVE_POINT}', '.')"
    return expressions


def readings(value: str) -> dict[str, str]:
    """Return SQL for the plain number under each decimal mark. It gives NULL for a value that does not fit the mark."""
    return {
        mark: f"CASE WHEN regexp_full_match({_signed(value)}, {_pattern(mark)}) THEN {_rewritten(value, mark)} END"
        for mark in ".,"
    }


def _proven_marks(evidence: Evidence) -> set[str]:
    return {mark for mark, kind in ((".", "point"), (",", "comma")) if evidence[kind] is not None}


def _decide_mark(column: Column, evidence: Evidence, file_marks: set[str], suggests_comma: bool) -> str:
    """Choose the mark that the column's own values prove, or else the one that the file's other columns prove."""
    marks = _proven_marks(evidence) or file_marks
    if len(marks) == 1:
        return next(iter(marks))
    # 1,234 is always in doubt. 1.234 is taken as a fraction, unless something speaks against that.
    point_is_doubtful = bool(marks) or suggests_comma or column.type.name == "integer"
    doubtful_row = evidence["either_comma"]
    if doubtful_row is None and point_is_doubtful:
        doubtful_row = evidence["either_point"]
    if doubtful_row is not None:
        raise HeldError(
            f"In '{column.name}', the mark in row {doubtful_row} may be a decimal mark or a thousands separator, "
            "as in 1,234",
            'Set \'read: {decimal_mark: "."}\' or "," on the source.',
        )
    return "."


def _thousands_separator(mark: str) -> str:
    return "," if mark == "." else "."


def _pattern(mark: str) -> str:
    """Return a quoted regular expression for any number that is written with the decimal mark `mark`."""
    separator = _thousands_separator(mark)
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}([{separator}][0-9]{{3}})+|[1-9][0-9]{{0,2}}([{_SPACES}'’][0-9]{{3}})+"
    if mark == ".":
        whole += "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # lakhs and crores, as in 12,34,567
    # Nobody separates thousands before an exponent, so 1,234E+5 has a decimal comma.
    ungrouped = f"([0-9]+([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
    return literal(f"[+-]?(({whole})([{mark}][0-9]*)?|{ungrouped})")


def _signed(value: str) -> str:
    """Return SQL that trims a number, and writes (5), 5- and a typographic minus as -5."""
    trimmed = f"replace(trim({value}, '{_SPACES}\t'), '−', '-')"
    return rf"regexp_replace({trimmed}, '^(?:\(([0-9.,][^()]*)\)|([0-9.,][^-]*)-)$', '-\1\2')"


def _rewritten(value: str, mark: str) -> str:
    signed = _signed(value)
    separators = literal(_thousands_separator(mark) + _SPACES + "'’")
    plain = f"replace(translate({signed}, {separators}, ''), ',', '.')"
    # With a decimal comma, 1.5 is no number, and must not be left to be read as one.
    doubted = f"CASE WHEN contains({value}, '.') THEN {value} || '{DOUBTFUL_POINT}' ELSE {value} END"
    otherwise = value if mark == "." else doubted
    return f"CASE WHEN regexp_full_match({signed}, {_pattern(mark)}) THEN {plain} ELSE {otherwise} END"
