"""Decimal commas, thousands separators, and other ways to write a minus."""

from __future__ import annotations

from collections.abc import Mapping

from dvflow.errors import HeldError
from dvflow.intake.contents import NATIVE_POINT, identifier, literal
from dvflow.model.columns import Column

Evidence = Mapping[str, int | None]
"""The first row that has a value which reads only with a `point`, only with a `comma`, or in both ways."""

_SPACES = " \u00a0\u202f\u2009"
_EITHER = "[+-]?[1-9][0-9]{0,2}"


def probe(column: Column) -> str:
    value = identifier(column.name)
    signed = _signed(value)
    # Most values are plain, and are told apart by the cheap tests that come first.
    kind = (
        f"CASE WHEN {value} IS NULL OR regexp_full_match({value}, '-?[0-9]+({NATIVE_POINT}.*)?') THEN NULL"
        f" WHEN regexp_full_match({value}, '-?[0-9]+[.][0-9]{{1,2}}') THEN 'point'"
        f" WHEN regexp_full_match({signed}, '{_EITHER}[.][0-9]{{3}}') THEN 'either_point'"
        f" WHEN regexp_full_match({signed}, '{_EITHER},[0-9]{{3}}') THEN 'either_comma'"
        f" WHEN NOT regexp_matches({value}, '[.,]') THEN 'other'"
        f" WHEN regexp_full_match({signed}, {_pattern('.')}) THEN 'point'"
        f" WHEN regexp_full_match({signed}, {_pattern(',')}) THEN 'comma' END"
    )
    firsts = (f"{name}: min(CASE WHEN {kind} = '{name}' THEN dv_row_number END)" for name in _KINDS)
    plain = f"bool_and({value} IS NULL OR regexp_full_match({value}, '-?[0-9]+([.{NATIVE_POINT}][0-9]+)?'))"
    return f"{{{', '.join(firsts)}, plain: {plain}, native: bool_or(contains({value}, '{NATIVE_POINT}'))}}"


def rewrites(evidence: Mapping[Column, Evidence], setting: str | None, suggests_comma: bool) -> dict[str, str]:
    in_file = {mark for found in evidence.values() for mark in _marks(found)}
    values = {}
    for column, found in evidence.items():
        mark = setting or _decide(column, found, _marks(found) or in_file, suggests_comma)
        if not found["plain"] or mark == ",":
            values[column.name] = _rewritten(identifier(column.name), mark)
        if found["native"]:
            values[column.name] = f"replace({values.get(column.name, identifier(column.name))}, '{NATIVE_POINT}', '.')"
    return values


def refuse_mixed_marks(evidence: Mapping[Column, Evidence]) -> None:
    """An export was written with points, so a comma that someone typed must not turn 1.250 into 1250."""
    doubted = [(column, found["either_point"]) for column, found in evidence.items() if found["either_point"]]
    if doubted and any(found["comma"] for found in evidence.values()):
        raise HeldError(
            f"It has decimal commas, and in '{doubted[0][0].name}' a point in row {doubted[0][1]}",
            "Write every number with a decimal point, as the export did.",
        )


_KINDS = ("point", "comma", "either_point", "either_comma")


def _marks(found: Evidence) -> set[str]:
    return {mark for mark, kind in ((".", "point"), (",", "comma")) if found[kind] is not None}


def _decide(column: Column, found: Evidence, marks: set[str], suggests_comma: bool) -> str:
    if len(marks) == 1:
        return next(iter(marks))
    point_is_doubtful = bool(marks) or suggests_comma or column.type.name == "integer"
    row = found["either_comma"] or (found["either_point"] if point_is_doubtful else None)
    if row is not None:
        raise HeldError(
            f"In '{column.name}', the mark in row {row} may be a decimal mark or a thousands separator, as in 1,234",
            'Set \'read: {decimal_mark: "."}\' or "," on the source.',
        )
    return "."


def _pattern(mark: str) -> str:
    group = "[,]" if mark == "." else "[.]"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]{{0,2}}([{_SPACES}'’][0-9]{{3}})+"
    whole += "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if mark == "." else ""  # lakhs and crores
    return literal(f"[+-]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?")


def _signed(value: str) -> str:
    """(5), 5- and a typographic minus as -5."""
    trimmed = f"replace(trim({value}, '{_SPACES}\t'), '−', '-')"
    return rf"regexp_replace({trimmed}, '^(?:\(([0-9.,][^()]*)\)|([0-9.,][^-]*)-)$', '-\1\2')"


def _rewritten(value: str, mark: str) -> str:
    signed, separators = _signed(value), literal(("," if mark == "." else ".") + _SPACES + "'’")
    plain = f"replace(translate({signed}, {separators}, ''), ',', '.')"
    # With a decimal comma, 1.5 is no number, and must not be left to be read as one.
    otherwise = value if mark == "." else f"CASE WHEN contains({value}, '.') THEN {value} || ' (?)' ELSE {value} END"
    return f"CASE WHEN regexp_full_match({signed}, {_pattern(mark)}) THEN {plain} ELSE {otherwise} END"
