"""Puts the codes of a stored definition into words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from dvflow.deploy.definition import OUTDATED
from dvflow.deploy.logic import logic_words
from dvflow.ledger.deployments import Facts
from dvflow.model.source import Source

_SUBJECTS = {"source": "source", "column": "column", "persistent_staging": "the persistent staging of"}
_FACTS = {
    "applied_column": "applied timestamp",
    "timezone": "time zone",
    "pools_deliveries": "ranking of deliveries",
    "stored_name": "stored name of",
    "upserted": "landing",
}
_PLURALS = ("key_columns", "driver_keys", "participants", "schemas", "system_columns")
_MANIFEST_KEYS = ("order_by", "previous_key", "ends_on_absence", "start_date", "end_date")


def source_title(source: Source) -> str:
    return f"{'rule' if source.rule else 'source'} {source.name}"


def fact_change(subject: str, fact: str, before: Any, after: Any) -> str:
    if fact == OUTDATED:
        return f"{subject} was not in the manifest when its source was rebuilt."
    was, now = ("were", "are now") if fact in _PLURALS else ("was", "is now")
    return f"The {_fact(fact)} of {_subject(subject)} {was} {_value(fact, before)}, and {now} {_value(fact, after)}."


def logic_changes(before: dict[str, str] | None, after: dict[str, str] | None) -> Iterator[str]:
    """Both map a fingerprint to its code. Format 1 recorded none."""
    if before is None or after is None:
        return
    gone = [code for digest, code in before.items() if digest not in after]
    new = [code for digest, code in after.items() if digest not in before]
    for code in dict.fromkeys([*new, *gone]):
        kind, _, name = code.partition(":")
        if kind == "check":
            verb = "is new" if code not in gone else "has changed" if code in new else "is gone"
            yield f"The check {name} {verb}."
        elif kind not in ("required", "pii"):  # these are edits of the column itself
            yield f"It has {logic_words(code)} that differs from the deployed one."


def hashing(facts: Facts) -> str:
    text = f"{facts['algorithm']}, recipe {facts['recipe']}"
    if facts["tenant"]:
        text += ", with tenants"
    if facts["upper_hashdiffs"]:
        text += ", upper-cased hashdiffs"
    return text


def listed(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]"


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _subject(subject: str) -> str:
    code, colon, name = subject.partition(":")
    return f"{_SUBJECTS[code]} {name}" if colon else subject.removeprefix("dv_hashkey_")


def _fact(fact: str) -> str:
    code, _, name = fact.partition(":")
    plain = code if code in _MANIFEST_KEYS else code.replace("_", " ")
    return f"{_FACTS.get(code, plain)} {name}".rstrip()


def _value(fact: str, value: Any) -> str:
    if fact == "hashing":
        return hashing(value)
    if fact == "pools_deliveries":
        return "appended" if value else "separate"
    if fact == "applied_column":
        return f"column {value}" if value else "the delivery's"
    if fact == "upserted":
        return "upsert" if value else "another"
    if fact == "array":
        return listed([f"{array['kind']} '{array['separator']}' {array['columns']}" for array in value])
    if isinstance(value, list):
        return listed(value)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
