"""The ledger: dvflow's record, kept in the warehouse, of what was deployed, delivered, loaded and alerted.

No other package queries its tables from Python. docs/tables.md says what each table is for.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime

from dvflow.engines.base import Engine
from dvflow.ledger.alerts import Alerts
from dvflow.ledger.announcements import Announcements
from dvflow.ledger.arrivals import Arrival, Arrivals, prune_arrivals
from dvflow.ledger.comments import CommentRecords
from dvflow.ledger.dedups import Dedups
from dvflow.ledger.deliveries import Deliveries
from dvflow.ledger.deployments import Deployments
from dvflow.ledger.drafts import LedgerDrafts
from dvflow.ledger.erasures import Erasures
from dvflow.ledger.format import Format
from dvflow.ledger.gaps import Gaps
from dvflow.ledger.loads import Loads
from dvflow.ledger.outcomes import Outcomes
from dvflow.ledger.overview import Overview
from dvflow.ledger.queries import Queries
from dvflow.ledger.refreshes import Refreshes
from dvflow.ledger.settlements import Settlements
from dvflow.ledger.stopwatch import Stopwatch
from dvflow.ledger.token_probes import TokenProbes


class Ledger:
    """The ledger's operations, grouped by table. They take part in whatever transaction the engine has open."""

    def __init__(self, get_engine: Callable[[], Engine], run_id: str, user_id: str, manifest_digest: str) -> None:
        self._queries = Queries(get_engine, run_id, user_id)
        self._manifest_digest = manifest_digest
        self.alerts = Alerts(self._queries)
        self.announcements = Announcements(self._queries)
        self.comments = CommentRecords(self._queries)
        self.dedups = Dedups(self._queries)
        self.deliveries = Deliveries(self._queries)
        self.deployments = Deployments(self._queries)
        self.drafts = LedgerDrafts(self._queries)
        self.erasures = Erasures(self._queries)
        self.format = Format(self._queries)
        self.gaps = Gaps(self._queries)
        self.loads = Loads(self._queries)
        self.outcomes = Outcomes(self._queries)
        self.overview = Overview(self._queries)
        self.refreshes = Refreshes(self._queries)
        self.settlements = Settlements(self._queries)
        self.stopwatch = Stopwatch(self._queries)
        self.token_probes = TokenProbes(self._queries)

    def arrivals(self, source: str, known: Sequence[Arrival] = ()) -> Arrivals:
        """Reads what became of each of the source's files, or of each read of its table."""
        return Arrivals(self._queries, source, self._manifest_digest, known)

    def prune_arrivals(self, source: str, before: datetime) -> None:
        """Forgets old holds and empty reads, but for the last of each path."""
        prune_arrivals(self._queries, source, before)
