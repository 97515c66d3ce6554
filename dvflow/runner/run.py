"""Runs one unit, or many in the order of their dependencies."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from graphlib import TopologicalSorter
from itertools import count
from queue import SimpleQueue

from dvflow.deploy.support import refuse_unsupported
from dvflow.engines.quoting import without_values
from dvflow.errors import DvflowError, TransientError
from dvflow.plan.units import Unit
from dvflow.progress import step
from dvflow.runner.deployment import deploy_unit, stop_leftovers
from dvflow.runner.idle import IdleUnits
from dvflow.runner.outcomes import is_interruption, record_failure, record_success
from dvflow.runner.publishing import publish_once
from dvflow.session import RunResult, Session, UnitResult

_log = logging.getLogger("dvflow")
Observer = Callable[[UnitResult], None]
Gate = Callable[[Session, UnitResult], None]


def run_unit(
    session: Session, unit: Unit, result: UnitResult | None = None, idle: IdleUnits | None = None
) -> UnitResult:
    """Deploys and runs the unit. If that raises `DvflowError`, `result` holds what it had committed until then."""
    result = result or UnitResult.of(unit)
    started = time.perf_counter()
    session.ledger.stopwatch.restart()
    try:
        if idle and idle.skips(session, unit, result):
            result.warnings += publish_once(session, unit) + stop_leftovers(session)
            return result
        session.retrying(lambda: session.engine.label(unit.id, unit.kind, session.options.run_id))
        session.retrying(session.refuse_masked_role)
        handler = (idle.handler(unit) if idle else None) or deploy_unit(session, unit)
        result.warnings += publish_once(session, unit) + stop_leftovers(session)
        handler.run(session, result)
    finally:
        result.seconds = round(time.perf_counter() - started, 3)
    return result


def attempt_unit(
    session: Session, unit: Unit, earlier: Mapping[str, UnitResult], idle: IdleUnits | None = None
) -> UnitResult:
    """Reports a failure, to the ledger too, instead of raising it. `earlier` has the results of the unit's parents."""
    result = UnitResult.of(unit)
    blockers = [parent for parent in unit.depends_on if earlier[parent].status in ("failed", "blocked")]
    if blockers:
        result.status = "blocked"
        result.error = f"This unit depends on {', '.join(blockers)}"
        return result
    try:
        run_unit(session, unit, result, idle)
    except DvflowError as error:
        _log.debug("%s failed", unit.id, exc_info=True)
        result.status = "failed"
        result.error = str(error)
        result.is_transient = isinstance(error, TransientError)
        stored_error = without_values(error)
    except Exception as error:
        if is_interruption(error):
            raise
        _log.debug("%s failed", unit.id, exc_info=True)
        result.status = "failed"
        # The error's own text may quote a credential or a delivered value.
        result.error = f"This unit met an unexpected {type(error).__name__}. Run with --debug for details."
        stored_error = result.error
    else:
        record_success(session, unit, result)
        return result
    record_failure(session, unit, result.seconds, stored_error)
    return result


def run_units(
    session: Session, units: Sequence[Unit], jobs: int = 1, observe: Observer | None = None, gate: Gate | None = None
) -> RunResult:
    """Runs up to `jobs` units at once. A failed unit blocks only its dependants. `observe` hears of each result.

    `gate` gets each result with the session that made it, before any dependant starts. It may mark it as blocked.
    """
    # Connecting comes first, so that a wrong address is one error and not one for each unit.
    dialect = session.retrying(lambda: session.dialect)
    refuse_unsupported(dialect, session.vault)
    idle = IdleUnits(session, units)
    results: dict[str, UnitResult] = {}
    numbers = count(1)

    def attempt(worker: Session, unit: Unit) -> None:
        with step(f"unit {next(numbers):,} of {len(units):,}: {unit.id}"):
            results[unit.id] = result = attempt_unit(worker, unit, results, idle)
        if gate:
            gate(worker, result)
        if observe:
            observe(result)

    if jobs > 1 and dialect.capabilities.parallel_writers:
        _in_parallel(session, units, jobs, attempt)
    else:
        session.units_in_turn = units
        for unit in units:
            attempt(session, unit)
    return RunResult(session.options.run_id, tuple(results[unit.id] for unit in units))


def _in_parallel(session: Session, units: Sequence[Unit], jobs: int, attempt: Callable[[Session, Unit], None]) -> None:
    by_id = {unit.id: unit for unit in units}
    order = TopologicalSorter({unit.id: unit.depends_on for unit in units})
    order.prepare()
    idle_workers: SimpleQueue[Session] = SimpleQueue()

    def work(unit_id: str) -> str:
        worker = idle_workers.get()
        try:
            attempt(worker, by_id[unit_id])
        finally:
            idle_workers.put(worker)
        return unit_id

    with ExitStack() as stack:
        workers = [session, *(stack.enter_context(session.another()) for _ in range(jobs - 1))]
        for worker in workers:
            idle_workers.put(worker)
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        running: set[Future[str]] = set()
        try:
            while order.is_active():
                running |= {pool.submit(work, unit_id) for unit_id in order.get_ready()}
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                order.done(*(future.result() for future in finished))
        except BaseException:
            session.cancel()
            raise
