"""Profiles columns of text in the engine. No value leaves it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dvflow.model.columns import DATE, FLOAT, JSON, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.parsing import parsed

_BOOLEAN_WORDS = "'true', 'false', 'yes', 'no'"
# Neither a number nor a float may look like a code (007) or a phone number (+47…).
_NUMBER = "-?(0|[1-9][0-9]*)([.][0-9]+)?|[+](0|[1-9][0-9]*)[.][0-9]+"
_ONLY_PARSES_AS_FLOAT = "[+-]?0[0-9].*|[+][0-9]+|[0-9]+[eE][0-9]+|[A-Za-z]+"
_PII_VALUES = {
    "email address": "[^@ ]+@[^@ ]+[.][A-Za-z]{2,}",
    "phone number": "[+(][0-9][0-9 ()./-]{6,18}[0-9]|[0-9]{3}[-. ][0-9]{3}[-. ][0-9]{4}",
    "bank account": "[A-Z]{2}[0-9]{2}( ?[A-Z0-9]{4}){3,7}( ?[A-Z0-9]{1,3})?",
    "card number": "[3-6][0-9]{3}([ -]?[0-9]{4}){3}",
    "national id": "[0-9]{3}-[0-9]{2}-[0-9]{4}",
    "IP address": "([0-9]{1,3}[.]){3}[0-9]{1,3}",
}
_PII_NAMES = {
    "email address": r"e ?mail",
    "phone number": r"phone|mobile|telephone|fax|msisdn",
    "person's name": r"(first|last|full|middle|given|family|maiden|customer|contact|employee|patient) ?name|surname",
    "date of birth": r"dob|born|birth ?(date|day)?",
    "postal address": r"address|street|post ?code|postal|zip ?(code)?",
    "national id": r"ssn|passport|national id|tax id|social security|licen[cs]e (no|number)",
    "bank account": r"iban",
    "card number": r"card (no|number)|pan",
    "sensitive attribute": r"gender|sex|ethnicity|religion|salary|diagnosis",
}


@dataclass(frozen=True)
class ColumnProfile:
    """What a column's values look like.

    `type` is the narrowest that holds every value. `pii` is the kind of personal data that its values or its name
    suggest.
    """

    name: str
    type: str
    rows: int
    nulls: int
    distinct: int
    pii: str | None

    @property
    def can_be_key_part(self) -> bool:
        has_key_type = self.type not in ("float", "json", "boolean") and not self.type.startswith("decimal")
        return has_key_type and self.rows > 0 and not self.nulls

    @property
    def is_likely_key(self) -> bool:
        return self.can_be_key_part and self.distinct == self.rows


def profile_query(dialect: Dialect, text: str, rows: str) -> str:
    """Returns a query of one row for `read_profile`, about the expression `text` over the table or subquery `rows`."""
    is_float = f"{parsed(dialect, 'v', FLOAT)} IS NOT NULL AND NOT {dialect.matches('v', _ONLY_PARSES_AS_FLOAT)}"
    is_json = f"SUBSTR(v, 1, 1) IN ('{{', '[') AND {parsed(dialect, 'v', JSON)} IS NOT NULL"
    conditions = [
        f"LOWER(v) IN ({_BOOLEAN_WORDS})",
        dialect.matches("v", _NUMBER),
        is_float,
        f"{parsed(dialect, 'v', DATE)} IS NOT NULL",
        f"{parsed(dialect, 'v', TIMESTAMP)} IS NOT NULL",
        is_json,
        *(dialect.matches("v", pattern) for pattern in _PII_VALUES.values()),
    ]
    digits = dialect.replace_matches("v", "^[+-]?0*|[.].*", "")
    decimals = dialect.replace_matches("v", "^[^.]*[.]?", "")
    counts = ", ".join(f"COUNT(CASE WHEN {condition} THEN 1 END)" for condition in conditions)
    return (
        f"SELECT COUNT(*), COUNT(v), COUNT(DISTINCT UPPER(v)), MAX(LENGTH({digits})), MAX(LENGTH({decimals})), {counts}"
        f" FROM (SELECT NULLIF({dialect.trim(text)}, '') AS v FROM {rows}) profiled"
    )


def read_profile(name: str, row: Sequence[int]) -> ColumnProfile:
    rows, filled, distinct, digits, decimals, booleans, numbers, floats, dates, timestamps, objects, *personal = row
    are_numbers = numbers == filled
    if not filled:
        type_name = "text"
    elif are_numbers and not decimals:
        type_name = "integer" if digits <= 18 else "text"
    elif are_numbers and digits <= 26 and decimals <= 10:
        scale = max(decimals, 2)  # a spreadsheet drops the last zero of 1.50, and a type cannot be widened later
        type_name = str(ColumnType("decimal", 18 if digits + scale <= 14 else 38, scale))
    else:
        counts = {"boolean": booleans, "float": floats, "date": dates, "timestamp": timestamps, "json": objects}
        type_name = next((candidate for candidate, count in counts.items() if count == filled), "text")
    pii_by_value = next((kind for kind, count in zip(_PII_VALUES, personal, strict=True) if count * 2 > filled), None)
    return ColumnProfile(name, type_name, rows, rows - filled, distinct, pii_by_value or _pii_by_name(name))


def personal_kind(name: str, values: Sequence[str]) -> str | None:
    """Returns the kind of personal data that some of a column's values, or else its name, suggest."""
    for kind, pattern in _PII_VALUES.items():
        if 2 * sum(bool(re.fullmatch(pattern, value)) for value in values) > len(values):
            return kind
    return _pii_by_name(name)


def _pii_by_name(name: str) -> str | None:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return next((kind for kind, pattern in _PII_NAMES.items() if re.search(rf"\b({pattern})\b", words)), None)
