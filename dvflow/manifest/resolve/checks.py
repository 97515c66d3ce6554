"""A source's checks."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal

from dvflow.manifest.conditions import columns_named, condition_mistake
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import UNKNOWN_TYPE, Columns
from dvflow.manifest.sections.sources import CheckSpec, SourceSpec
from dvflow.model.columns import Column, ColumnType
from dvflow.model.source import Check

_TESTS = ("not_null", "unique", "accepted_values", "pattern", "min", "max")
_ORDERED = ("integer", "decimal", "float", "date", "timestamp")
# What the engines' regular expressions do not share.
_UNPORTABLE = re.compile(r"\(\?|\\[1-9bBAZzpP]|[*+?}][?+]")


def resolve_checks(source: SourceSpec, columns: Columns, report: Report) -> tuple[Check, ...]:
    checks: list[Check] = []
    for spec in source.checks:
        tests = [test for test in _TESTS if getattr(spec, test)]
        if spec.has_mistake_in("rule", "column", "code", *_TESTS):
            continue
        is_rule = spec.rule and not spec.column and not tests
        is_column_test = spec.column and tests and not spec.rule
        if not (is_rule or is_column_test):
            remedy = f"Give either 'rule', or 'column' with any of: {', '.join(_TESTS)}."
            report.add(spec.at(), "This check does not say what it tests", remedy)
        elif spec.rule:
            checks.append(_rule_check(spec, spec.rule, columns, report))
        else:
            tested = columns.listed(spec, "column")
            if len(tested) == len(spec.column):
                for test in tests:
                    checks += _column_checks(spec, test, tested, report)
    return tuple(checks)


def _rule_check(spec: CheckSpec, rule: str, columns: Columns, report: Report) -> Check:
    if not spec.code:
        report.add(spec.at(), "Missing key 'code' in a check with a rule", "Add the error_code, like code: E_CREDIT.")
    read: tuple[Column, ...] = ()
    if not columns.is_partial:
        if mistake := condition_mistake(rule, list(columns)):
            report.add(spec.at("rule"), mistake.message, mistake.suggestion)
        else:
            named = columns_named(rule)
            read = tuple(column for column in columns.values() if column.name.casefold() in named)
    return Check(spec.code or "", spec.reason or f"The row breaks the rule {spec.code}", "rule", read, (rule,))


def _column_checks(spec: CheckSpec, test: str, columns: tuple[Column, ...], report: Report) -> Iterator[Check]:
    """Yield a check of each column for one test. `unique` yields a single check, of the columns together."""
    given = getattr(spec, test)
    arguments: tuple[str, ...]
    if given is True:
        arguments = ()
    elif isinstance(given, str):
        arguments = (given,)
    else:
        arguments = given
    code = spec.code or ("E_RANGE" if test in ("min", "max") else f"E_{test.upper()}")
    failure = {
        "not_null": "is empty",
        "unique": "is repeated in the delivery",
        "accepted_values": "is not an accepted value",
        "pattern": "does not match its pattern",
        "min": f"is less than {given}",
        "max": f"is greater than {given}",
    }[test]
    groups = [columns] if test == "unique" else [(column,) for column in columns]
    for group in groups:
        if message := _argument_mistake(test, group[0], arguments):
            report.add(spec.at(test), message, "Correct the check, or the column's type.")
        named = ", ".join(column.name for column in group)
        yield Check(code, spec.reason or f"{named} {failure}", test, group, arguments)  # type: ignore[arg-type]


def _argument_mistake(test: str, column: Column, arguments: tuple[str, ...]) -> str | None:
    """Return why a test with these arguments cannot be applied to the column, or None if it can."""
    if column.type == UNKNOWN_TYPE or not arguments:
        return None
    if not _can_test(test, column.type):
        return f"'{test}' cannot test the {column.type.name} column {quote(column.name)}"
    if test == "pattern":
        return _pattern_mistake(arguments[0])
    for argument in arguments:
        if not _is_of_type(argument, column.type):
            return f"{quote(argument)} is not a value of the {column.type} column {quote(column.name)}"
    return None


def _can_test(test: str, column_type: ColumnType) -> bool:
    if test == "pattern":
        return column_type.name == "text"
    if test in ("min", "max"):
        return column_type.name in _ORDERED
    return column_type.name != "json"


def _pattern_mistake(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except re.error as error:
        return f"The pattern is not a regular expression: {error.msg}"
    # Portable escapes and character classes are masked, so that the characters in them are not taken for syntax.
    masked = re.sub(r"\\[^1-9bBAZzpP]|\[[^\]]*\]", "x", pattern)
    unportable = _UNPORTABLE.search(masked)
    return f"The pattern's {quote(unportable[0])} does not work on every engine" if unportable else None


def _is_of_type(text: str, column_type: ColumnType) -> bool:
    try:
        match column_type.name:
            case "integer":
                return bool(re.fullmatch("-?[0-9]{1,18}", text))
            case "decimal":
                is_in_range = abs(Decimal(text)) < 10 ** (column_type.precision - column_type.scale)
                return is_in_range and bool(re.fullmatch(rf"-?[0-9]+(\.[0-9]{{0,{column_type.scale}}})?", text))
            case "float":
                return not math.isnan(float(text)) and "_" not in text
            case "date":
                return date.fromisoformat(text).isoformat() == text
            case "timestamp":
                return datetime.fromisoformat(text).tzinfo is None and text[4] == "-"
            case "boolean":
                return text in ("true", "false")
    except (ValueError, ArithmeticError):
        return False
    return True
