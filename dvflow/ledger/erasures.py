"""The table `erasures`: the business keys whose personal values were erased, and must not be stored again."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from dvflow.ledger.queries import LedgerPart
from dvflow.model.entities import KeyTreatment


@dataclass(frozen=True)
class Scope:
    """What some erased keys meant when they were erased. A rebuild may have changed any of it since.

    Attributes:
        codes: Their collision code and tenant.
        feeds: The feeds that had those codes.
        treatments: The treatments of the hub's keys.
        parts: The number of parts in a key.
    """

    hub: str
    codes: tuple[str, str]
    feeds: tuple[str, ...]
    treatments: tuple[KeyTreatment, ...]
    parts: int

    def to_json(self) -> str:
        facts = {"codes": self.codes, "feeds": self.feeds, "treatments": self.treatments, "parts": self.parts}
        return json.dumps(facts, sort_keys=True)

    @classmethod
    def from_json(cls, hub: str, text: str) -> Scope:
        facts = json.loads(text)
        return cls(hub, tuple(facts["codes"]), tuple(facts["feeds"]), tuple(facts["treatments"]), facts["parts"])


class Erasures(LedgerPart):
    def scopes(self) -> list[Scope]:
        rows = self._queries.rows("SELECT DISTINCT hub, scope FROM {erasures} ORDER BY hub, scope")
        return [Scope.from_json(hub, text) for hub, text in rows]

    def last_times(self) -> dict[str, datetime]:
        """By hub, when keys of it were last erased."""
        return dict(self._queries.rows("SELECT hub, MAX(erased_at) FROM {erasures} GROUP BY hub"))

    def keys_query(self, hub: str, scopes: Iterable[Scope], load_id: str | None = None) -> str:
        """The query that `KeyMatch` takes: of all the keys in those scopes, or of those that one command erased."""
        query = "SELECT DISTINCT 0 AS dv_key_id, business_key FROM {erasures} WHERE hub = {hub} AND scope IN ({scopes})"
        if load_id:
            query += " AND load_id = {load_id}"
        return self._queries.sql(query, hub=hub, scopes=[scope.to_json() for scope in scopes], load_id=load_id)

    def add(self, keys: Iterable[tuple[Scope, str]], load_id: str) -> None:
        """Records the keys, unless an earlier try of the same command has."""
        if self._queries.value("SELECT COUNT(*) FROM {erasures} WHERE load_id = {load_id}", load_id=load_id):
            return
        stamp = {"load_id": load_id, "user_id": self._queries.user_id, "erased_at": self._queries.engine.now()}
        rows = [{"hub": scope.hub, "business_key": key, "scope": scope.to_json(), **stamp} for scope, key in keys]
        self._queries.insert("erasures", *rows)
