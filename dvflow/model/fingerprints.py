"""Fingerprints, by which dvflow tells whether something has changed since it was stored."""

from __future__ import annotations

import hashlib
import json
from datetime import datetime, timedelta

from dvflow.model.relation import Relation, Schema


def fingerprint(*facts: object) -> str:
    """Return the SHA-256 of the facts as sorted JSON, in hex.

    A fact is plain data, a time, a duration, or the name of a schema or table. Any other object is refused, so that the
    caller must list its fields, and renaming a class or a field never changes what is stored.
    """
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, Relation):
        return [value.schema.database, value.schema.name, value.name]
    if isinstance(value, Schema):
        return [value.database, value.name]
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    raise TypeError(f"A {type(value).__name__} cannot be part of a fingerprint. List its fields instead.")
