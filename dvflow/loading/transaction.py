"""One load: its claim on deliveries, its rows and its ledger entry, committed together under the target's lock."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self, TypeVar

from dvflow.errors import DvflowError
from dvflow.handler import Handler
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.deployments import redeployed_meanwhile
from dvflow.ledger.gaps import Gap
from dvflow.ledger.loads import Consumption, Counts, LoadPosition
from dvflow.loading import landing_history
from dvflow.loading.clock import next_load_timestamp
from dvflow.loading.in_order import InOrder, in_order
from dvflow.loading.loader_stream import LoaderStream
from dvflow.loading.repair import repair
from dvflow.loading.small_load import SmallLoad, small_load
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.units import ConsumerUnit
from dvflow.plan.window import Window
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.stamp import Stamp

ConsumerType = TypeVar("ConsumerType", bound=ConsumerUnit)
_log = logging.getLogger("dvflow.ledger")


@dataclass(frozen=True)
class Claim:
    """The deliveries that one load takes.

    Attributes:
        in_order: Set if they all come after what the unit has consumed, so that the load may skip the history.
        small: Set if they touch so few keys that the load should look those up.
        stands_alone: They are all original, and none of them is retracted.
        is_first_of_unit: The unit has consumed no other delivery.
        is_first_of_target: No unit has loaded the target before.
        erasures: How many keys have been erased. Each erasure changes rows that have landed.
        id_range: The part of landing that the load needs. None on an engine that finds deliveries by an index.
        stream: Set if this stream holds exactly the claimed rows. The load must then read them from it, which moves it.
    """

    deliveries: list[Delivery]
    in_order: InOrder | None
    small: SmallLoad | None
    stands_alone: bool
    is_first_of_unit: bool
    is_first_of_target: bool
    erasures: int = 0
    id_range: DeliveryRange | None = None
    stream: Relation | None = None


class ConsumerHandler(Handler[ConsumerType], ABC):
    """The handler of a unit that consumes deliveries. A subclass supplies the steps, and the transaction is shared."""

    def run(self, session: Session, result: UnitResult) -> None:
        session.retrying(_Load(session, self, result, new_load_id()).attempt)

    @classmethod
    def without_work(cls, session: Session, handlers: Sequence[Self]) -> Iterable[Self]:
        pending = session.ledger.overview.first_pending([handler.unit for handler in handlers])
        session.first_pending.update({handler.unit.id: pending.get(handler.unit.id) for handler in handlers})
        return [handler for handler in handlers if handler.unit.id not in pending]

    @classmethod
    def queries_about_work(cls, session: Session, handlers: Sequence[Self]) -> list[str]:
        return [session.ledger.overview.first_pending_query([handler.unit for handler in handlers])]

    def is_idle(self, session: Session, result: UnitResult) -> bool:
        def has_work() -> bool:
            stream = self.stream(session)
            return bool(stream and stream.needs_care) or self.has_other_work(session)

        return not session.retrying(has_work)

    def locks(self) -> Iterable[Relation]:
        return [self.unit.relation]

    @property
    def reads_history(self) -> bool:
        """Whether a late delivery makes it read the landing rows of other deliveries."""
        return True

    def awaits_joint_verdicts(self, session: Session) -> bool:
        """Whether a delivery that it has yet to consume may have trapped rows of one that it has consumed."""
        unit, source = self.unit, self.unit.model.source
        return (source.revisits_rows or source.is_upserted) and bool(
            session.ledger.loads.unconsumed(unit.source, [unit.id])
        )

    def window(self, session: Session) -> Window | None:
        """The span of applied time to which its claim is limited."""
        return session.options.window_of(self.unit.source)

    def has_other_work(self, session: Session) -> bool:
        """Whether to start a transaction although no delivery is pending."""
        return False

    def stream(self, session: Session) -> LoaderStream | None:
        """The stream that its load moves, if it has one."""
        return None

    def prepare(self, session: Session) -> None:
        """Called before the transaction, which is the place for DDL."""

    def before_claim(self, session: Session, load_id: str) -> None:
        """Called under the lock."""

    @abstractmethod
    def steps(self, session: Session, claim: Claim, stamp: Stamp) -> Iterator[list[str]]:
        """Yields the statements that load the claimed deliveries, in one or more steps.

        The last statement of a step inserts into the target. A step is asked for only when those before it have run.
        """


@dataclass
class _Load:
    session: Session
    handler: ConsumerHandler[Any]
    result: UnitResult
    load_id: str
    was_tried: bool = False
    first_pending: int | None = None
    stream: LoaderStream | None = None

    @property
    def unit(self) -> ConsumerUnit:
        unit: ConsumerUnit = self.handler.unit
        return unit

    def attempt(self) -> None:
        """One try. After a transient failure it is called again, and first asks whether the last try committed."""
        session, unit = self.session, self.unit
        self.first_pending = session.first_pending.pop(unit.id, None) or self._ask_first_pending()
        self.stream = stream = self.handler.stream(session)
        is_pending = self.first_pending is not None
        counts = None
        if is_pending or (stream and stream.needs_care) or self.handler.has_other_work(session):
            counts = self._transaction()
            if stream and stream.warning:
                self.result.warn_once(stream.warning)
        elif self.was_tried:
            counts = session.ledger.loads.committed(unit.target, self.load_id)
        if counts:
            _log.info("%s committed %d rows from %d deliveries", unit.id, counts.rows_inserted, counts.deliveries)
            self.result.count(*counts)
        elif is_pending and not session.options.window:
            self._warn_if_waiting()

    def _ask_first_pending(self) -> int | None:
        unit = self.unit
        return min(self.session.ledger.loads.unconsumed(unit.source, [unit.id]).get(unit.id, ()), default=None)

    def _transaction(self) -> Counts | None:
        session, unit = self.session, self.unit
        self.handler.prepare(session)
        if self.stream:
            self.stream.prepare()
        is_retry, self.was_tried = self.was_tried, True
        with session.engine.transaction(unit.relation):
            repair(session, unit.model)
            # Under the lock, an earlier try has either committed or is gone for good.
            if is_retry and (counts := session.ledger.loads.committed(unit.target, self.load_id)):
                return counts
            self.handler.before_claim(session, self.load_id)
            return self._claim_and_write()

    def _claim_and_write(self) -> Counts | None:
        session, unit = self.session, self.unit
        engine, ledger, capabilities = session.engine, session.ledger, session.dialect.capabilities
        position = self._position()
        if position.revision != session.deployed[unit.source].revision:
            raise redeployed_meanwhile(unit.source)
        newly_claimed = ledger.loads.claim(unit, position.load_number, self.handler.window(session))
        if not newly_claimed and capabilities.transactions:
            if self.stream:
                self.stream.skip()
            return None
        engine.expect_bulk()
        consumption = ledger.loads.consumption(unit, position.load_number)
        if consumption is None:
            return None
        # Without transactions, these include the claim of a load that failed, whose rows may or may not be there.
        claimed = consumption.claimed
        _log.info("%s claimed %d deliveries, up to number %d", unit.id, len(claimed), claimed[-1].delivery_id)

        load_timestamp = next_load_timestamp(engine, unit.relation, position.previous_load, position.now)
        stamp = session.stamp(self.load_id, load_timestamp)
        gap = ledger.gaps.of(unit.source) if position.gap_count else None
        self._refuse_missing_rows(consumption, gap)
        is_full = unit.model.source.is_full
        small = small_load(consumption, position.target_rows, is_full=is_full)
        batch = in_order(consumption, gap, looks_back=capabilities.late_projection and is_full, is_small=bool(small))
        standing = set(not_retracted(consumption.nearby))
        claim = Claim(
            deliveries=claimed,
            in_order=batch if newly_claimed == len(claimed) else None,
            small=small,
            stands_alone=all(delivery.is_original and delivery in standing for delivery in claimed),
            is_first_of_unit=consumption.is_first,
            is_first_of_target=position.previous_load is None,
            erasures=position.erasures,
            id_range=None if capabilities.indexes else consumption.id_range,
            stream=self._stream_to_read(claimed, is_in_order=batch is not None),
        )
        rows_inserted, query_id = self._write(claim, stamp)
        ledger.loads.record(unit, position.load_number, stamp, rows_inserted, query_id, ledger.stopwatch.lap())
        return Counts(len(claimed), sum(delivery.rows_accepted for delivery in claimed), rows_inserted)

    def _position(self) -> LoadPosition:
        """Where the loader stands. Its stream is tallied in the same statement."""
        loads, stream = self.session.ledger.loads, self.stream
        tally_query = stream.tally_query(self.first_pending) if stream else None
        if not (stream and tally_query):
            return loads.position(self.unit)
        with self.session.engine.reading_ahead([loads.position_query(self.unit), tally_query]):
            stream.tally(tally_query)
            return loads.position(self.unit)

    def _stream_to_read(self, claimed: list[Delivery], *, is_in_order: bool) -> Relation | None:
        """The stream, if it can supply the claimed rows. Otherwise it is moved past whatever it holds."""
        if self.stream is None:
            return None
        if is_in_order and self.stream.holds_exactly(claimed):
            return self.stream.relation
        self.stream.skip()
        return None

    def _write(self, claim: Claim, stamp: Stamp) -> tuple[int, str | None]:
        """Returns the number of rows inserted, and the engine's id of the first insert."""
        engine, rows_inserted, query_id = self.session.engine, 0, None
        sent: list[str] = []
        for *preparations, insert in self.handler.steps(self.session, claim, stamp):
            sent += [*preparations, insert]
            self.result.sql = ";\n\n".join(sent)
            for statement in preparations:
                engine.execute(statement)
            rows_inserted += engine.execute(insert)
            query_id = query_id or engine.query_id
        return rows_inserted, query_id

    def _refuse_missing_rows(self, consumption: Consumption, gap: Gap | None) -> None:
        model, source, claimed = self.unit.model, self.unit.source, consumption.claimed
        if consumption.since is None:
            return
        if gap and any(gap.covers(delivery) for delivery in claimed):
            self.result.warnings.append(
                f"Landing rows up to {gap.applied_to} are gone, so the history of {self.unit.target} starts after that"
            )
        needed = landing_history.needed_from(consumption.nearby, consumption.since, gap)
        claimed_ids = {delivery.delivery_id for delivery in claimed}
        # A feed's state rests on each key's latest row, however old that is.
        needs_all = self.handler.reads_history and model.source.is_change_feed
        if needs_all and not landing_history.is_whole(self.session, model, consumption.last_id, gap):
            needed = landing_history.needed_from(list(self.session.ledger.loads.consumed(self.unit)), datetime.min, gap)
        elif needs_all or not self.handler.reads_history:
            needed = [delivery for delivery in needed if delivery.delivery_id in claimed_ids]
        # The engine may not yet know of a deletion, and this load is the only one that would read the claimed rows.
        counted = self.stream.landed_rows if self.stream else None
        missing = landing_history.missing_from_landing(self.session, model, needed, claimed_ids, counted)
        # A retraction that is landed, but not yet claimed, is how a user lets go of a delivery.
        still_wanted = not_retracted(self.session.ledger.deliveries.of(source)) if missing else []
        for delivery in missing:
            if delivery in still_wanted:
                raise DvflowError(
                    f"{names.landing(model)} no longer has the {delivery.rows_read} rows of delivery"
                    f" {delivery.delivery_id} ({delivery.path}), which this load needs",
                    f"Restore them, or run `dvflow retract --source {source} --delivery {delivery.delivery_id}` and"
                    " have them delivered again.",
                )

    def _warn_if_waiting(self) -> None:
        other = self.unit.waits_for
        if other and self.session.ledger.loads.unconsumed(self.unit.source, [other]):
            self.result.warnings.append(f"This unit waits for {other}, which has deliveries to load first")
