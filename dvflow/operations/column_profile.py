"""Profiles columns of text in the engine. No value leaves it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dvflow.model.columns import DATE, FLOAT, JSON, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.parsing import parsed

_WORDS = "'true', 'false', 'yes', 'no'"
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
    """`type` is the narrowest that holds every value. `pii` names a kind of personal data, by values or by name."""

    name: str
    type: str
    rows: int
    nulls: int
    distinct: int
    pii: str | None

    @property
    def is_likely_key(self) -> bool:
        is_keyable = self.type not in ("float", "json", "boolean") and not self.type.startswith("decimal")
        return is_keyable and self.rows > 0 and not self.nulls and self.distinct == self.rows


def profile_query(dialect: Dialect, text: str, rows: str, *, is_deployed: bool = True) -> str:
    """One row for `read_profile`, about the expression `text` over the table or subquery `rows`.

    Where nothing is deployed, floats and JSON count as text: telling them may need dvflow's own functions.
    """
    is_number = dialect.matches(
        "v", "-?(0|[1-9][0-9]*)([.][0-9]+)?|[+](0|[1-9][0-9]*)[.][0-9]+"
    )  # 007 is a code, and +47… a phone number
    digits = dialect.replace_matches("v", "^[+-]?0*|[.].*", "")
    decimals = dialect.replace_matches("v", "^[^.]*[.]?", "")
    conditions = [
        f"LOWER(v) IN ({_WORDS})",
        is_number,
        f"{parsed(dialect, 'v', FLOAT)} IS NOT NULL AND NOT {dialect.matches('v', '[+-]?0[0-9].*|[+][0-9]+|[0-9]+[eE][0-9]+|[A-Za-z]+')}"
        if is_deployed
        else "FALSE",
        *(f"{parsed(dialect, 'v', type)} IS NOT NULL" for type in (DATE, TIMESTAMP)),
        f"SUBSTR(v, 1, 1) IN ('{{', '[') AND {parsed(dialect, 'v', JSON)} IS NOT NULL" if is_deployed else "FALSE",
        *(dialect.matches("v", pattern) for pattern in _PII_VALUES.values()),
    ]
    counts = ", ".join(f"COUNT(CASE WHEN {condition} THEN 1 END)" for condition in conditions)
    return (
        f"SELECT COUNT(*), COUNT(v), COUNT(DISTINCT UPPER(v)), MAX(LENGTH({digits})), MAX(LENGTH({decimals})), {counts}"
        f" FROM (SELECT NULLIF({dialect.trim(text)}, '') AS v FROM {rows}) profiled"
    )


def read_profile(name: str, row: Sequence[int]) -> ColumnProfile:
    rows, filled, distinct, digits, decimals, booleans, numbers, floats, dates, timestamps, objects, *personal = row
    type = "text"
    if filled and numbers == filled and (digits + decimals <= 18 if not decimals else digits <= 26 and decimals <= 10):
        scale = max(decimals, 2)  # a spreadsheet drops the last zero of 1.50, and a type cannot be widened later
        type = str(ColumnType("decimal", 18 if digits + scale <= 14 else 38, scale)) if decimals else "integer"
    elif filled and (numbers < filled or decimals):
        fits = {"boolean": booleans, "float": floats, "date": dates, "timestamp": timestamps, "json": objects}
        type = next((name for name, count in fits.items() if count == filled), "text")
    by_value = next((kind for kind, count in zip(_PII_VALUES, personal, strict=True) if count * 2 > filled), None)
    return ColumnProfile(name, type, rows, rows - filled, distinct, by_value or _pii_by_name(name))


def _pii_by_name(name: str) -> str | None:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return next((kind for kind, pattern in _PII_NAMES.items() if re.search(rf"\b({pattern})\b", words)), None)
