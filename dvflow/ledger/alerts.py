"""The table `alerts`: which findings each channel has been told of, and when."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from dvflow.ledger.queries import LedgerPart
from dvflow.model.alerting import AlertKind, Channel


class Alerts(LedgerPart):
    def last_sent(self, source: str, channel: Channel, kind: AlertKind) -> dict[str, datetime]:
        """By the key of each finding, when the channel last heard of it."""
        rows = self._queries.rows(
            "SELECT finding, MAX(sent_at) FROM {alerts}"
            " WHERE source = {source} AND channel IN ({channels}) AND kind = {kind} GROUP BY finding",
            source=source,
            channels=filter(None, (channel.name, channel.former_name)),
            kind=kind,
        )
        return dict(rows)

    def record(self, source: str, channel: Channel, kind: AlertKind, keys: Iterable[str]) -> None:
        shared = {"source": source, "channel": channel.name, "kind": kind, "sent_at": self._queries.engine.now()}
        self._queries.insert("alerts", *({**shared, "finding": key} for key in keys))
