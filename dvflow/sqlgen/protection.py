"""What is stored in place of a tokenised or obfuscated value. Applying it twice changes nothing."""

from __future__ import annotations

from dvflow.model.columns import Column
from dvflow.sqlgen.dialect import Dialect

WITHHELD = "(withheld)"
NO_TOKEN = "(no token)"

# For each kind of protection, the pattern that a value must match and the part of the match that is kept.
_KEPT_PARTS = {
    "year": ("^(.*[^0-9])?([12][0-9]{3})([^0-9].*|[01][0-9][0-3][0-9])?$", "\\2"),
    "month": ("^([12][0-9]{3})[-/.](0[1-9]|1[0-2])([^0-9].*)?$", "\\1-\\2"),
    "domain": ("^[^@]*(@[^@ ]+)$", "\\1"),
}


def protected(dialect: Dialect, text: str, column: Column, tokens: str) -> str:
    """The expression that protects `text` as its column asks. `tokens` is a table of `dv_digest` and `dv_token`."""
    value = dialect.trim(text)
    kind, _, size = (column.protection or "").removesuffix(")").partition("(")
    if kind == "token":
        token = f"(SELECT MAX(dv_token) FROM {tokens} k WHERE k.dv_digest = {dialect.digest(value, 'sha256')})"
        kept = f"COALESCE({token}, '{NO_TOKEN}')"
    elif kind == "first":
        kept = f"LEFT({value}, {size})"
    elif kind == "last":
        kept = f"RIGHT({value}, {size})"
    else:
        pattern, replacement = _KEPT_PARTS[kind]
        first_day = {"year": "-01-01", "month": "-01"}[kind] if column.type.name == "date" else ""
        part = dialect.replace_matches(value, pattern, replacement)
        is_readable = dialect.matches(value, pattern)
        kept = f"CASE WHEN {is_readable} THEN {part} || '{first_day}' ELSE '{WITHHELD}' END"
    return f"CASE WHEN {value} <> '' THEN {kept} END"
