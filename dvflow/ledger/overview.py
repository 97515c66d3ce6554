"""Questions about many sources at once, by which a run learns in a few statements which units have no work."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from dvflow.ledger.arrivals import Arrival
from dvflow.ledger.queries import LedgerPart, columns_of
from dvflow.plan.units import Unit

_IS_ORIGINAL = "kind IN ('file', 'table')"


class Totals(NamedTuple):
    """What one source has delivered.

    Attributes:
        newest_applied: The greatest applied timestamp, even of a delivery that was retracted.
        oldest_retained: The earliest time at which a delivery that still has its landing rows ends.
        last_landed_at: When the last original delivery landed.
        has_trapped: Whether any row was ever trapped.
        has_trapped_most: Whether most of the rows of any original delivery were, and more than one.
    """

    newest_applied: datetime | None = None
    oldest_retained: datetime | None = None
    last_landed_at: datetime | None = None
    has_trapped: bool = False
    has_trapped_most: bool = False


class LastChanges(NamedTuple):
    """The last deliveries that changed a source's accepted rows and its trapped ones, if any did.

    Each is named by its id and the time of the source's first, since a database that is made anew repeats the ids.
    """

    accepted: str | None = None
    trapped: str | None = None


class DeliveredHeader(NamedTuple):
    delivery_id: int
    path: str
    columns: dict[str, str]


class Overview(LedgerPart):
    """Each method is one statement. It reads only the rows of the sources or units that it is given."""

    def settled_files(self, sources: Collection[str]) -> dict[str, dict[str, str | None]]:
        """By source and path, the signature of each file that is dealt with. A source that has a hold is left out."""
        rows = sorted(self._queries.engine.rows(self.settled_files_query(sources)), key=itemgetter(0))
        settled: dict[str, dict[str, str | None]] = {source: {} for source in sources}
        held = set()
        for _, source, path, status, signature in rows:
            if status == "held":
                held.add((source, path))
            else:
                held.discard((source, path))
            if status in ("held", "gone"):
                settled[source].pop(path, None)
            else:
                settled[source][path] = signature
        for source, _ in held:
            settled.pop(source, None)
        return settled

    def settled_files_query(self, sources: Collection[str]) -> str:
        query = "SELECT arrival_id, source, path, status, signature FROM {arrivals} WHERE source IN ({sources})"
        return self._queries.sql(query, sources=sources)

    def last_arrivals(self, sources: Collection[str]) -> dict[str, list[Arrival]]:
        """By source, the newest arrival of each path and status, in order."""
        found: dict[str, list[Arrival]] = {source: [] for source in sources}
        for source, *fields in self._queries.engine.rows(self.last_arrivals_query(sources)):
            found[source].append(Arrival(*fields))
        return {source: sorted(arrivals, key=lambda one: one.arrival_id) for source, arrivals in found.items()}

    def last_arrivals_query(self, sources: Collection[str]) -> str:
        return self._queries.sql(
            f"SELECT a.source, {columns_of(Arrival, 'a.')} FROM {{arrivals}} a JOIN ("
            "SELECT source, MAX(arrival_id) AS arrival_id FROM {arrivals} WHERE source IN ({sources})"
            " GROUP BY source, path, status) n ON n.source = a.source AND n.arrival_id = a.arrival_id",
            sources=sources,
        )

    def last_headers(self, sources: Collection[str]) -> dict[str, list[str]]:
        """By source, the names of the columns that its table had at its last delivery."""
        rows = self._queries.engine.rows(self.last_headers_query(sources))
        return {source: list(json.loads(header or "{}")) for source, header in rows}

    def last_headers_query(self, sources: Collection[str]) -> str:
        return self._queries.sql(
            "SELECT d.source, d.header FROM {deliveries} d JOIN (SELECT source, MAX(delivery_id) AS delivery_id"
            " FROM {deliveries} WHERE source IN ({sources}) AND kind = 'table' GROUP BY source"
            ") n ON n.source = d.source AND n.delivery_id = d.delivery_id",
            sources=sources,
        )

    def first_pending(self, units: Sequence[Unit]) -> dict[str, int]:
        """By unit, the first delivery of its source that it has yet to consume. A unit with none is left out."""
        return dict(self._queries.engine.rows(self.first_pending_query(units)))

    def first_pending_query(self, units: Sequence[Unit]) -> str:
        literal = self._queries.engine.dialect.literal
        pairs = ", ".join(f"({literal(unit.id)}, {literal(unit.source)})" for unit in units)
        rest = self._queries.sql(
            "JOIN {deliveries} d ON d.source = u.source"
            " LEFT JOIN {consumed} c ON c.unit_id = u.unit_id AND c.delivery_id = d.delivery_id WHERE c.unit_id IS NULL"
        )
        return (
            f"SELECT u.unit_id, MIN(d.delivery_id) AS delivery_id FROM (VALUES {pairs}) u (unit_id, source) {rest}"
            " GROUP BY u.unit_id"
        )

    def totals(self, sources: Collection[str]) -> dict[str, Totals]:
        is_retained = "g.source IS NULL OR d.applied_to > g.applied_to OR d.delivery_id > g.last_delivery_id"
        rows = self._queries.rows(
            "SELECT d.source, MAX(d.applied_to),"
            f" MIN(CASE WHEN rows_read > 0 AND ({is_retained}) THEN d.applied_to END),"
            f" MAX(CASE WHEN {_IS_ORIGINAL} THEN landed_at END), MAX(rows_trapped) > 0,"
            f" MAX(CASE WHEN {_IS_ORIGINAL} AND rows_trapped * 2 > rows_read THEN rows_trapped ELSE 0 END) > 1"
            " FROM {deliveries} d LEFT JOIN ("
            "SELECT source, MAX(applied_to) AS applied_to, MAX(last_delivery_id) AS last_delivery_id FROM {gaps}"
            " WHERE source IN ({sources}) GROUP BY source"
            ") g ON g.source = d.source WHERE d.source IN ({sources}) GROUP BY d.source",
            sources=sources,
        )
        return dict.fromkeys(sources, Totals()) | {source: Totals(*totals) for source, *totals in rows}

    def last_changes(self, sources: Collection[str]) -> dict[str, LastChanges]:
        """By source. An amendment, such as a dismissal, changes the trapped rows if what it amends had any."""
        changes_accepted = "rows_accepted > 0 OR kind IN ('retraction', 'release', 'completion')"
        changes_trapped = f"rows_trapped > 0 OR (dv_origin_trapped > 0 AND NOT {_IS_ORIGINAL})"
        rows = self._queries.rows(
            f"SELECT source, MIN(landed_at), MAX(CASE WHEN {changes_accepted} THEN delivery_id END),"
            f" MAX(CASE WHEN {changes_trapped} THEN delivery_id END)"
            " FROM (SELECT source, delivery_id, landed_at, kind, rows_accepted, rows_trapped,"
            " MAX(rows_trapped) OVER (PARTITION BY source, origin_id) AS dv_origin_trapped"
            " FROM {deliveries} WHERE source IN ({sources})) d GROUP BY source",
            sources=sources,
        )
        changes = dict.fromkeys(sources, LastChanges())
        for source, first_landed_at, *ids in rows:
            changes[source] = LastChanges(*(number and f"delivery {number} since {first_landed_at}" for number in ids))
        return changes

    def header_changes(self, sources: Collection[str]) -> dict[str, list[DeliveredHeader]]:
        """By source, the header of its first delivery and each one that differs from the one before, in order."""
        rows = self._queries.rows(
            "SELECT source, delivery_id, path, header FROM (SELECT source, delivery_id, path, header,"
            " LAG(header) OVER (PARTITION BY source ORDER BY delivery_id) AS dv_before"
            f" FROM {{deliveries}} WHERE source IN ({{sources}}) AND {_IS_ORIGINAL}) h"
            " WHERE dv_before IS NULL OR dv_before <> header ORDER BY delivery_id",
            sources=sources,
        )
        headers = defaultdict(list)
        for source, delivery_id, path, header in rows:
            headers[source].append(DeliveredHeader(delivery_id, path or "", json.loads(header)))
        return headers

    def first_deployed(self, sources: Collection[str]) -> dict[str, datetime]:
        query = "SELECT source, MIN(deployed_at) FROM {deployments} WHERE source IN ({sources}) GROUP BY source"
        return dict(self._queries.rows(query, sources=sources))

    def alerts_sent(self, sources: Collection[str]) -> dict[tuple[str, str, str], dict[str, datetime]]:
        """By source, channel and kind: when the channel last heard of each finding."""
        rows = self._queries.rows(
            "SELECT source, channel, kind, finding, MAX(sent_at) FROM {alerts} WHERE source IN ({sources})"
            " GROUP BY source, channel, kind, finding",
            sources=sources,
        )
        sent: dict[tuple[str, str, str], dict[str, datetime]] = defaultdict(dict)
        for source, channel, kind, finding, sent_at in rows:
            sent[source, channel, kind][finding] = sent_at
        return sent

    def units_with_old_loads(self, unit_ids: Collection[str], before: datetime) -> set[str]:
        """The units of which `Loads.prune` would forget something."""
        rows = self._queries.rows(
            "SELECT unit_id FROM {loads} WHERE unit_id IN ({units}) GROUP BY unit_id HAVING"
            " MIN(CASE WHEN finished_at < {before} THEN load_number END)"
            " < MAX(CASE WHEN rows_inserted > 0 THEN load_number END)",
            units=unit_ids,
            before=before,
        )
        return {unit_id for (unit_id,) in rows}

    def sources_with_old_arrivals(self, sources: Collection[str], before: datetime) -> set[str]:
        """The sources of which `prune_arrivals` would forget something."""
        rows = self._queries.rows(
            "SELECT source FROM {arrivals} WHERE source IN ({sources}) AND status IN ('held', 'empty')"
            " GROUP BY source, path, status"
            " HAVING MIN(CASE WHEN seen_at < {before} THEN arrival_id END) < MAX(arrival_id)",
            sources=sources,
            before=before,
        )
        return {source for (source,) in rows}
