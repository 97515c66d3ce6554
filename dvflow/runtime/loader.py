"""One load of a hub, link or satellite: its rows, its offset and its ledger entry, in one transaction."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dvflow.errors import BadValueError, DvflowError, TransientError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.units import LoaderUnit, PersistentStagingUnit, SatelliteUnit
from dvflow.render import loads
from dvflow.render.loads import InOrder, Stamp
from dvflow.runtime import evidence, family, streams
from dvflow.runtime.deploy import Deployment, changed_under_us, ensure_deployed, is_empty, stored_columns
from dvflow.runtime.in_order import in_order
from dvflow.runtime.ledger import Delivery, Gap, not_retracted
from dvflow.runtime.repair import repair
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session, new_load_id

_LONGEST_CLOCK_WAIT = timedelta(seconds=30)


def load(session: Session, unit: LoaderUnit | PersistentStagingUnit, result: UnitResult) -> None:
    deployment = ensure_deployed(session, unit.model)
    try:
        session.retrying(_Load(session, unit, deployment, result, new_load_id()).run)
    except BadValueError:
        if not (
            isinstance(unit, PersistentStagingUnit) and unit.model.source.family and unit.model.source.family.filter
        ):
            raise
        # The engine's own message quotes the value, which may be personal.
        raise DvflowError(
            f"The 'filter' of {unit.relation} cannot be computed for a landed row",
            "Guard its casts and divisions with CASE. The deliveries then load.",
        ) from None


def later_than(session: Session, target: Relation, previous: datetime | None, moment: datetime) -> datetime:
    while previous is not None and moment <= previous:
        if previous - moment > _LONGEST_CLOCK_WAIT:
            raise TransientError(
                f"The engine's clock says {moment}, but {target} was last loaded at {previous}",
                "Correct the clock, or wait until it has passed that time.",
            )
        time.sleep((previous - moment).total_seconds() + 0.001)
        moment = session.engine.now()
    return moment


@dataclass
class _Load:
    session: Session
    unit: LoaderUnit | PersistentStagingUnit
    deployment: Deployment
    result: UnitResult
    load_id: str
    was_tried: bool = False

    def run(self) -> None:
        session, unit = self.session, self.unit
        pending = session.ledger.unconsumed(unit.source, [unit.id]).get(unit.id, set())
        counts = None
        if pending or self._stream_has_data() or self._rule_is_outdated():
            consume = None if isinstance(unit, PersistentStagingUnit) else streams.consumption(session, unit)
            if isinstance(unit, PersistentStagingUnit):
                family.prepare(session, unit)
            earlier, self.was_tried = self.was_tried, True
            with session.engine.transaction(unit.relation):
                repair(session, unit.model)
                # Under the lock, an earlier try has either committed or is gone for good.
                counts = self._committed() if earlier else None
                if counts is None:
                    if consume:
                        session.engine.execute(consume)
                    if unit.model.source.rule:
                        from dvflow.runtime import rules

                        rules.evaluate(session, unit.model, self.load_id)
                    counts = self._write()
        elif self.was_tried:
            counts = self._committed()
        if counts:
            self.result.count(*counts)
        if pending and not counts and (first := loads.follows(unit)) and not session.options.window:
            self._warn_if_waiting(first)

    def _rule_is_outdated(self) -> bool:
        session, model = self.session, self.unit.model
        if not model.source.rule:
            return False
        from dvflow.runtime import rules

        return rules.is_outdated(session, model, rules.input_signature(session, model))

    def _stream_has_data(self) -> bool:
        """Asking also keeps an empty stream from going stale."""
        session, unit = self.session, self.unit
        if (
            isinstance(unit, PersistentStagingUnit)
            or not streams.is_streamed(session, unit.model)
            or session.options.window
        ):
            return False
        stream = names.stream(unit.model, unit.entity)
        found = streams.state(session, stream)
        return found is None or found.is_stale or streams.has_data(session, stream)

    def _warn_if_waiting(self, first: str) -> None:
        if self.session.ledger.unconsumed(self.unit.source, [first]):
            self.result.warnings.append(f"It waits for {first}, which has deliveries to load first")

    def _committed(self) -> tuple[int, int, int] | None:
        query = "SELECT deliveries, rows_read, rows_inserted FROM {loads} WHERE target = {target} AND load_id = {id}"
        found = self.session.ledger.rows(query, target=self.unit.target, id=self.load_id)
        return found[0] if found else None

    def _write(self) -> tuple[int, int, int] | None:
        session, unit = self.session, self.unit
        engine, ledger, dialect = session.engine, session.ledger, session.dialect
        ((number, previous, gaps, revision, moment),) = ledger.rows(
            "SELECT (SELECT COALESCE(MAX(load_number), 0) + 1 FROM {loads} WHERE unit_id = {unit}),"
            " (SELECT MAX(load_timestamp) FROM {loads} WHERE target = {target}),"
            " (SELECT COUNT(*) FROM {gaps} WHERE source = {source}),"
            f" (SELECT MAX(revision) FROM {{deployments}} WHERE source = {{source}}), {dialect.clock}",
            unit=unit.id,
            target=unit.target,
            source=unit.source,
        )
        if revision != self.deployment.revision:
            raise changed_under_us(unit.model)
        window = None if unit.model.source.rule else session.options.window
        taken = engine.execute(loads.claim(dialect, unit, str(number), window))
        if not taken and dialect.capabilities.transactions:
            return None
        known = ledger.consumed(unit.source, unit.id)
        # Without transactions, these include the claim of a load that failed, whose rows may or may not be there.
        claimed = [delivery for delivery, load_number in known if load_number == number]
        if not claimed:
            return None
        stamp = session.stamp(self.load_id, later_than(session, unit.relation, previous, moment))
        gap, deliveries = ledger.gap(unit.source) if gaps else None, [delivery for delivery, _ in known]
        self._refuse_missing_rows(deliveries, claimed, gap)
        looks_back = dialect.capabilities.late_projection and unit.model.source.is_full
        batch = in_order(deliveries, claimed, gap, looks_back=looks_back) if taken == len(claimed) else None
        if isinstance(unit, PersistentStagingUnit) and previous and len(claimed) == len(deliveries):
            batch = None  # it starts again after an edit, over what it has stored
        if batch and batch.applied and (previous is None or batch.previous) and self._is_empty():
            batch = replace(batch, is_first=True, previous=None)
        statements = self._statements(stamp, claimed, batch)
        self.result.sql = ";\n\n".join(statements)
        inserted = [engine.execute(statement) for statement in statements][-1]
        now = "" if dialect.clock_runs_in_transaction else dialect.literal(engine.now())
        engine.execute(loads.record(dialect, unit, str(number), stamp, str(inserted), engine.query_id, now))
        return len(claimed), sum(delivery.rows_accepted for delivery in claimed), inserted

    def _is_empty(self) -> bool:
        """If so, the load leaves out its comparison, for which an engine would compute each hash a second time."""
        unit = self.unit
        has_ghost = isinstance(unit, SatelliteUnit)
        return not isinstance(unit, PersistentStagingUnit) and is_empty(
            self.session, unit.relation, has_ghost=has_ghost
        )

    def _statements(self, stamp: Stamp, claimed: list[Delivery], batch: InOrder | None) -> list[str]:
        session, unit, mapped = self.session, self.unit, self.deployment.definition.mapped
        rows = (
            None
            if isinstance(unit, PersistentStagingUnit)
            else batch and loads.new_rows_in_order(session.dialect, unit, mapped, batch)
        )
        if not (rows and batch and batch.is_small):
            session.engine.expect_bulk()
        if isinstance(unit, PersistentStagingUnit):
            return family.statements(session, unit, stamp, is_late=batch is None)
        self._refuse_unscreened(claimed)
        numbered = batch.ids if rows and batch else ()
        rows = rows or loads.new_rows(session.dialect, unit, mapped)
        found = stored_columns(session, unit)
        return [loads.insert(session.dialect, unit, rows, stamp, numbered=numbered, found=found)]

    def _refuse_missing_rows(self, known: list[Delivery], claimed: list[Delivery], gap: Gap | None) -> None:
        model = self.unit.model
        times = [delivery.applied_from for delivery in claimed if delivery.applied_from]
        if not times:
            return
        needed = evidence.needed_from(known, min(times), gap)
        if gap and any(gap.covers(delivery) for delivery in claimed):
            self.result.warnings.append(f"Landing rows up to {gap.applied_to} are gone, so its history starts after")
        if not isinstance(self.unit, SatelliteUnit | PersistentStagingUnit):
            needed = [delivery for delivery in needed if delivery in claimed]
        # A retraction that is landed, but not yet claimed, is how a user lets go of a delivery.
        if missing := evidence.missing_from_landing(self.session, model, needed):
            still = not_retracted(self.session.ledger.deliveries(model.source.name))
            if lost := [delivery for delivery in missing if delivery in still]:
                raise DvflowError(
                    f"{names.landing(model)} no longer has the {lost[0].rows_read} rows of delivery"
                    f" {lost[0].delivery_id} ({lost[0].path}), which this load needs",
                    f"Restore them, or run `dvflow retract --source {model.source.name} --delivery"
                    f" {lost[0].delivery_id}` and have them delivered again.",
                )

    def _refuse_unscreened(self, claimed: list[Delivery]) -> None:
        """A satellite that was added later meets deliveries that were never checked on its behalf."""
        unit = self.unit
        first = self.deployment.definition.satellites_from.get(unit.relation.name, 0)
        if not isinstance(unit, SatelliteUnit) or claimed[0].delivery_id >= first or unit.model.source.rule:
            return
        for reason, query in loads.unscreened(self.session.dialect, unit, first):
            for delivery_id, row_number in self.session.engine.rows(query):
                raise DvflowError(
                    f"Row {row_number} of delivery {delivery_id} landed before {unit.entity.table} existed, and does"
                    f" not fit it. {reason}",
                    "Check the satellite's type and keys, or retract that delivery and have it delivered again.",
                )
