"""What the start of a run finds out about its Kappa tables, in the same few statements however many there are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from dvflow.engines.snowflake import streams
from dvflow.errors import HeldError
from dvflow.intake.header import match_header
from dvflow.landing.readers.source_table import SourceTable, notes_of
from dvflow.ledger.arrivals import Arrival
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.session import Session


@dataclass(frozen=True)
class KappaLook:
    """One source whose stream can be read.

    Attributes:
        identity: Tells its stream from one that replaces it.
        arrivals: The newest arrival of each path and status, in order.
        lost_rows: How many rows fewer the table has than have been read.
        header: The table's columns at its last delivery.
        last_query_id: That of the last statement before the look ended.
    """

    identity: str
    has_data: bool
    arrivals: list[Arrival]
    lost_rows: int
    header: list[str]
    last_query_id: str | None

    @property
    def is_idle(self) -> bool:
        """Whether the last read went well, was of this very stream, and has left nothing in it."""
        if self.has_data or self.lost_rows or not self.arrivals:
            return False
        last = self.arrivals[-1]
        return last.status not in ("held", "stopped") and last.signature == self.identity

    def is_fresh(self, session: Session) -> bool:
        """Whether nothing was sent since. Only then may a read rely on it, as the stream might be replaced in time."""
        return session.engine.query_id == self.last_query_id

    def new_columns(self, table: SourceTable) -> list[str]:
        """Those of the last read, which spares an idle run the question."""
        columns = notes_of(self.arrivals[-1]).get("columns") or self.header
        try:
            return table.new_columns(match_header(columns, table.model.source))
        except HeldError:  # the manifest was edited since, and the next rows are judged by it
            return []


def look_queries(session: Session, models: Sequence[SourceModel]) -> list[str]:
    """What `look_at` sends. Their text never varies, so that Snowflake can answer from its result cache."""
    if not models:
        return []
    overview, sources = session.ledger.overview, [model.source.name for model in models]
    return [overview.last_arrivals_query(sources), overview.last_headers_query(sources), _lost_rows(session, models)]


def look_at(session: Session, models: Sequence[SourceModel]) -> dict[str, KappaLook]:
    """By source. One whose stream was not polled, or cannot be used, is left to its unit."""
    if not models:
        return {}
    overview, sources = session.ledger.overview, [model.source.name for model in models]
    arrivals, headers = overview.last_arrivals(sources), overview.last_headers(sources)
    lost_rows: dict[str, int | None] = dict(session.engine.rows(_lost_rows(session, models)))
    looks = {}
    for source, model in zip(sources, models, strict=True):
        poll = session.polls.get(names.capture_stream(model))
        if poll and poll.state and not streams.capture_problem(session.dialect, model, poll.state):
            looks[source] = KappaLook(
                identity=poll.state.identity,
                has_data=poll.has_data,
                arrivals=arrivals[source],
                lost_rows=max(int(lost_rows[source] or 0), 0),
                header=headers.get(source, []),
                last_query_id=session.engine.query_id,
            )
    return looks


def _lost_rows(session: Session, models: Sequence[SourceModel]) -> str:
    parts = []
    for model in models:
        source, lost = session.dialect.literal(model.source.name), SourceTable(session, model).lost_rows_query
        parts.append(f"SELECT {source} AS source, dv_lost FROM ({lost}) l")
    return " UNION ALL ".join(parts)
