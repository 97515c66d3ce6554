"""The table `token_probes`: how a token store of the user's own answered one made-up value, when a source used it."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.ledger.queries import Queries


@dataclass(frozen=True)
class TokenProbes:
    _queries: Queries

    def latest(self) -> dict[str, str]:
        """By source, the fingerprint of the last answer."""
        return dict(self._queries.rows("SELECT source, fingerprint FROM {token_probes} ORDER BY noted_at"))

    def add(self, source: str, fingerprint: str) -> None:
        row = {"source": source, "fingerprint": fingerprint, "noted_at": self._queries.engine.now()}
        self._queries.insert("token_probes", row)
