"""The table `settlements`: the rejects that were resubmitted or dismissed, each with the delivery that did it."""

from __future__ import annotations

from collections.abc import Iterable

from dvflow.ledger.queries import LedgerPart
from dvflow.model.relation import Relation


class Settlements(LedgerPart):
    def add(self, source: str, delivery_id: int, open_rejects: Relation, condition: str) -> None:
        """Settles the rows of the view `open_rejects` that meet the SQL `condition`."""
        engine = self._queries.engine
        insert = self._queries.sql(
            "INSERT INTO {settlements} (source, reject_id, delivery_id) SELECT {source}, dv_reject_id, {id}",
            source=source,
            id=delivery_id,
        )
        engine.execute(f"{insert} FROM {engine.dialect.relation(open_rejects)} WHERE {condition}")

    def count(self, source: str, delivery_ids: Iterable[int]) -> int:
        """How many rejects those deliveries settled."""
        query = "SELECT COUNT(*) FROM {settlements} WHERE source = {source} AND delivery_id IN ({ids})"
        return int(self._queries.value(query, source=source, ids=delivery_ids))

    def delivery_ids(self, source: str) -> set[int]:
        query = "SELECT DISTINCT delivery_id FROM {settlements} WHERE source = {source}"
        return {delivery_id for (delivery_id,) in self._queries.rows(query, source=source)}
