"""Judges an edit of the manifest against what is deployed, and puts the stored codes into words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dvflow.ledger.deployments import Definition, Facts

_SUBJECT_WORDS = {"source": "source", "column": "column", "persistent_staging": "the persistent staging of"}
_FACT_WORDS = {
    "applied_column": "applied timestamp",
    "order_by": "order_by",
    "pools_deliveries": "ranking of deliveries",
    "stored_name": "stored name of",
    "previous_key": "previous_key",
    "upserted": "landing",
    "ends_on_absence": "ends_on_absence",
    "start_date": "start_date",
    "end_date": "end_date",
}
# These facts are stored only where they have another value.
_SOURCE_DEFAULTS: Facts = {"key": [], "previous_key": [], "upserted": False}
_ENTITY_DEFAULTS: Facts = {"ends_on_absence": False, "start_date": None, "end_date": None}


def unsafe_edits(deployed: Definition, wanted: Definition) -> Iterator[str]:
    """Describes each edit that would change the hashes or the meaning of stored rows."""
    for subject, facts in wanted.fixed.items():
        if subject not in deployed.fixed:
            continue
        defaults = _SOURCE_DEFAULTS if subject.startswith("source:") else _ENTITY_DEFAULTS
        deployed_facts = defaults | deployed.fixed[subject]
        for fact, value in (defaults | facts).items():
            if fact in deployed_facts and deployed_facts[fact] != value:
                before, after = _value_words(fact, deployed_facts[fact]), _value_words(fact, value)
                yield f"the {_fact_words(fact)} of {_subject_words(subject)} was {before}, and is now {after}"
    if deployed.pooled_from and not wanted.pooled_from:
        yield "the source was an appended table, and is one no longer"
    for table, payload in wanted.payloads.items():
        deployed_payload = deployed.payloads.get(table, [])
        if payload[: len(deployed_payload)] != deployed_payload:
            yield (
                f"the attributes of {table} were {_listed(deployed_payload)}, and are now {_listed(payload)} (a new one"
                " goes last, and an old one keeps its place as a 'deprecated' column)"
            )


def restarted_loaders(deployed: Definition, wanted: Definition) -> list[str]:
    """The ids of the loaders that now read something which they did not, and so start from the first delivery."""
    return [
        unit_id
        for unit_id, inputs in wanted.inputs.items()
        if unit_id in deployed.inputs and not set(inputs) <= set(deployed.inputs[unit_id])
    ]


def hashing_words(hashing: Facts) -> str:
    words = f"{hashing['algorithm']}, recipe {hashing['recipe']}"
    if hashing["tenant"]:
        words += ", with tenants"
    if hashing["upper_hashdiffs"]:
        words += ", upper-cased hashdiffs"
    return words


def _subject_words(subject: str) -> str:
    code, colon, name = subject.partition(":")
    return f"{_SUBJECT_WORDS[code]} {name}" if colon else subject


def _fact_words(fact: str) -> str:
    code, _, name = fact.partition(":")
    return f"{_FACT_WORDS.get(code, code.replace('_', ' '))} {name}".rstrip()


def _value_words(fact: str, value: Any) -> str:
    if fact == "hashing":
        return hashing_words(value)
    if fact == "pools_deliveries":
        return "appended" if value else "separate"
    if fact == "applied_column":
        return f"column {value}" if value else "the delivery's"
    if fact == "upserted":
        return "upsert" if value else "another"
    if fact == "array":
        return _listed([f"{array['kind']} '{array['separator']}' {array['columns']}" for array in value])
    if isinstance(value, list):
        return _listed(value)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _listed(items: list[str]) -> str:
    return f"[{', '.join(items)}]"
