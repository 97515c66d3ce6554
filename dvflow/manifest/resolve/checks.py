"""A source's checks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal

from dvflow.manifest.conditions import columns_named, condition_mistake
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import DOUBTED_TYPE, Columns
from dvflow.manifest.sections.sources import CheckSpec, SourceSpec
from dvflow.model.columns import Column
from dvflow.model.source import Check

_TESTS = ("not_null", "unique", "accepted_values", "pattern", "min", "max")
_ORDERED = ("integer", "decimal", "float", "date", "timestamp")
# What the engines' regular expressions do not share.
_UNPORTABLE = re.compile(r"\(\?|\\[1-9bBAZzpP]|[*+?}][?+]")


def resolve_checks(source: SourceSpec, columns: Columns, report: Report) -> tuple[Check, ...]:
    checks: list[Check] = []
    for spec in source.checks:
        tests = [test for test in _TESTS if getattr(spec, test)]
        if spec.doubts("rule", "column", "code", *_TESTS):
            continue
        if bool(spec.rule) == bool(spec.column) or bool(tests) != bool(spec.column):
            remedy = f"Give either 'rule', or 'column' with any of: {', '.join(_TESTS)}."
            report.add(spec.at(), "This check does not say what it tests", remedy)
        elif spec.rule:
            checks.append(_rule(spec, spec.rule, columns, report))
        elif len(found := columns.listed(spec, "column")) == len(spec.column):
            checks += (check for test in tests for check in _tests(spec, test, found, report))
    return tuple(checks)


def _rule(spec: CheckSpec, rule: str, columns: Columns, report: Report) -> Check:
    if not spec.code:
        report.add(spec.at(), "Missing key 'code' in a check with a rule", "Add the error_code, like code: E_CREDIT.")
    read: tuple[Column, ...] = ()
    if not columns.is_partial:
        if mistake := condition_mistake(rule, list(columns)):
            report.add(spec.at("rule"), mistake.message, mistake.suggestion)
        else:
            named = columns_named(rule)
            read = tuple(one for name in columns if name.casefold() in named and (one := columns.get(name)))
    return Check(spec.code or "", spec.reason or f"The row breaks the rule {spec.code}", "rule", read, (rule,))


def _tests(spec: CheckSpec, test: str, columns: tuple[Column, ...], report: Report) -> Iterator[Check]:
    given = getattr(spec, test)
    arguments = () if given is True else (given,) if isinstance(given, str) else given
    code = spec.code or f"E_{'RANGE' if test in ('min', 'max') else test.upper()}"
    for group in [columns] if test == "unique" else [(column,) for column in columns]:
        if problem := _misfit(test, group[0], arguments):
            report.add(spec.at(test), problem, "Correct the check, or the column's type.")
        reason = {
            "not_null": "is empty",
            "unique": "is repeated in the delivery",
            "accepted_values": "is not an accepted value",
            "pattern": "does not match its pattern",
            "min": f"is less than {given}",
            "max": f"is greater than {given}",
        }[test]
        named = ", ".join(column.name for column in group)
        yield Check(code, spec.reason or f"{named} {reason}", test, group, arguments)  # type: ignore[arg-type]


def _misfit(test: str, column: Column, arguments: tuple[str, ...]) -> str | None:
    type = column.type.name
    if column.type == DOUBTED_TYPE or not arguments:
        return None
    if (test == "pattern" and type != "text") or (test in ("min", "max") and type not in _ORDERED) or type == "json":
        return f"'{test}' cannot test the {type} column {quote(column.name)}"
    if test == "pattern":
        try:
            re.compile(arguments[0])
        except re.error as error:
            return f"The pattern is not a regular expression: {error.msg}"
        found = _UNPORTABLE.search(re.sub(r"\\[^1-9bBAZzpP]|\[[^\]]*\]", "x", arguments[0]))
        return f"The pattern's {quote(found[0])} does not work on every engine" if found else None
    wrong = next((argument for argument in arguments if not _is_of_type(argument, column)), None)
    return f"{quote(wrong)} is not a value of the {column.type} column {quote(column.name)}" if wrong else None


def _is_of_type(text: str, column: Column) -> bool:
    type = column.type
    try:
        match type.name:
            case "integer":
                return bool(re.fullmatch("-?[0-9]{1,18}", text))
            case "decimal":
                return abs(Decimal(text)) < 10 ** (type.precision - type.scale) and bool(
                    re.fullmatch(rf"-?[0-9]+(\.[0-9]{{0,{type.scale}}})?", text)
                )
            case "float":
                return float(text) == float(text) and "_" not in text
            case "date":
                return date.fromisoformat(text).isoformat() == text
            case "timestamp":
                return datetime.fromisoformat(text).tzinfo is None and text[4] == "-"
    except (ValueError, ArithmeticError):
        return False
    return type.name != "boolean" or text in ("true", "false")
