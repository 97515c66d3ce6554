"""What the ledger remembers of the files and table reads of one source."""

from __future__ import annotations

from dataclasses import asdict, replace

from dvflow.runtime.ledger import Arrival
from dvflow.runtime.session import Session


class Arrivals:
    """`latest` is by path. `settled` is too, and leaves out holds, so that undoing a bad edit is no new delivery."""

    def __init__(self, session: Session, source: str) -> None:
        self.latest: dict[str, Arrival] = {}
        self.settled: dict[str, Arrival] = {}
        self.landed: list[Arrival] = []
        self._session = session
        self._source = source
        self._last_id = 0
        self.refresh()

    @property
    def held(self) -> list[Arrival]:
        return [arrival for arrival in self.latest.values() if arrival.status == "held"]

    @property
    def next_id(self) -> int:
        return self._last_id + 1

    def refresh(self) -> None:
        """Call it under the landing table's lock before deciding anything."""
        for arrival in self._session.ledger.arrivals(self._source, self._last_id):
            self.latest[arrival.path] = arrival
            if arrival.status != "held":
                self.settled[arrival.path] = arrival
            if arrival.status == "landed":
                self.landed.append(arrival)
            self._last_id = arrival.arrival_id

    def record(self, *arrivals: Arrival) -> None:
        """Once per transaction, after `refresh`. It is not remembered here until it is read back, committed."""
        ledger = self._session.ledger
        digest = self._session.vault.digest
        stamped = (replace(one, held_under=digest if one.status == "held" else None) for one in arrivals)
        news = [new for new in stamped if replace(self.latest.get(new.path, _NOTHING), arrival_id=0) != new]
        if news:
            shared = {"source": self._source, "run_id": ledger.run_id, "seen_at": ledger.engine.now()}
            numbered = (replace(new, arrival_id=id) for id, new in enumerate(news, self._last_id + 1))
            ledger.insert("arrivals", *(asdict(arrival) | shared for arrival in numbered))


_NOTHING = Arrival("", "empty")
