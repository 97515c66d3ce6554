"""A Kappa loader's stream on the staging view. The ledger says what is loaded, and the stream may supply the rows."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from dvflow.engines.snowflake import polling, streams
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.deliveries import Delivery
from dvflow.model import names
from dvflow.plan.units import LoaderUnit
from dvflow.session import Session
from dvflow.sqlgen.templates import render

_log = logging.getLogger("dvflow")


class _Tally(NamedTuple):
    """One delivery's rows in landing and in the stream, and whether the stream's are those that staging has."""

    landed: int
    streamed: int
    is_same: bool


class LoaderStream:
    """Serves one try of one load. Whatever is wrong with the stream, the load goes on without it.

    Attributes:
        can_supply_rows: Whether the loader's SQL can take the rows of an in-order load from the stream.
        warning: Set once the stream has been left aside.
    """

    def __init__(self, session: Session, unit: LoaderUnit, *, can_supply_rows: bool) -> None:
        self.relation = names.stream(unit.model, unit.entity)
        self.can_supply_rows = can_supply_rows
        self.warning: str | None = None
        self._session, self._unit = session, unit
        self._tallies: dict[int, _Tally] = {}
        polled = session.polls.pop(self.relation, None)
        self._poll = polled or polling.poll(session.engine, [self.relation])[self.relation]

    @property
    def needs_care(self) -> bool:
        """Whether it must be moved or made anew, even if the ledger shows nothing pending."""
        return self._poll.has_data if self._poll.is_usable else self._session.options.ddl

    @property
    def landed_rows(self) -> dict[int, int]:
        """By delivery, the rows that `tally` found in landing."""
        return {delivery_id: tally.landed for delivery_id, tally in self._tallies.items() if tally.landed}

    def prepare(self) -> None:
        """Replaces a stream that is stale or gone. Nothing is lost with it, since the backlog is in the ledger."""
        if self._poll.is_usable:
            return
        if not self._session.options.ddl:
            self.warning = f"The stream {self.relation} is stale or gone, so the load went by the ledger alone."
            if self._poll.state is None:
                self.warning += f" {streams.MAY_BE_HIDDEN}"
            return
        with self._left_aside_on_failure():
            self._session.engine.execute(streams.create_loader_stream(self._session.dialect, self._unit))

    def tally_query(self, first_id: int | None) -> str | None:
        """None if this load cannot read the stream. `first_id` is that of the first pending delivery."""
        if self.warning or first_id is None or not self.can_supply_rows:
            return None
        model = self._unit.model
        return render(
            "load/tally", self._session.dialect, model.settings, flow=model, stream=self.relation, first_id=first_id
        )

    def tally(self, query: str) -> None:
        """Call it in the load's transaction, all of whose statements see the stream as it was at BEGIN."""
        with self._left_aside_on_failure():
            self._tallies = {delivery_id: _Tally(*rest) for delivery_id, *rest in self._session.engine.rows(query)}

    def holds_exactly(self, claimed: Sequence[Delivery]) -> bool:
        """Whether its rows are those that staging has for these deliveries, and no others."""
        with_rows = {delivery_id for delivery_id, tally in self._tallies.items() if tally.streamed}
        if not with_rows <= {delivery.delivery_id for delivery in claimed}:
            return False
        for delivery in claimed:
            tally = self._tallies.get(delivery.delivery_id)
            if tally is None or tally.landed != delivery.rows_read or not tally.is_same:
                return False
        return True

    def skip(self) -> None:
        """Moves the offset when the transaction commits, for a load that does not read the stream."""
        if not self.warning:
            with self._left_aside_on_failure():
                self._session.engine.execute(streams.consume_loader_stream(self._session.dialect, self._unit))

    @contextmanager
    def _left_aside_on_failure(self) -> Iterator[None]:
        """On Snowflake, a statement that fails leaves its transaction open."""
        try:
            yield
        except TransientError:
            raise
        except DvflowError:  # its message may quote a value
            _log.debug("The stream %s has failed", self.relation, exc_info=True)
            self.warning = (
                f"The stream {self.relation} cannot be used, so the load went by the ledger alone."
                " If this lasts, check that the role has what `dvflow grants` prints."
            )
