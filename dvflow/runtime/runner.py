"""Runs one unit, or many in the order of their dependencies.

A task is a new process that runs one kind of unit, so each kind's code is imported where it is used.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from graphlib import TopologicalSorter
from queue import SimpleQueue

from dvflow.dialects import DIALECTS
from dvflow.errors import DvflowError, TransientError
from dvflow.plan.units import DedupUnit, LandingUnit, LoaderUnit, MartUnit, PersistentStagingUnit, SourceUnit, Unit
from dvflow.render.support import refuse_unsupported
from dvflow.runtime import deploy
from dvflow.runtime.loader import load
from dvflow.runtime.masking import refuse_masked_role
from dvflow.runtime.results import RunResult, UnitResult
from dvflow.runtime.session import Session

_log = logging.getLogger("dvflow")
Observer = Callable[[UnitResult], None]


def run_unit(session: Session, unit: Unit, result: UnitResult | None = None) -> UnitResult:
    """Raises `DvflowError` if the unit fails. `result` then holds what it had committed until then."""
    result = result or UnitResult(unit.id, unit.kind, unit.target)
    started = time.perf_counter()
    try:
        session.retrying(lambda: session.engine.label(unit.id, unit.kind, session.options.run_id))
        session.retrying(lambda: refuse_masked_role(session))
        _run(session, unit, result)
    finally:
        result.seconds = round(time.perf_counter() - started, 3)
    return result


def attempt_unit(session: Session, unit: Unit, earlier: Mapping[str, UnitResult]) -> UnitResult:
    """Reports a failure instead of raising it. `earlier` has the results of the units that this one depends on."""
    result = UnitResult(unit.id, unit.kind, unit.target)
    if blockers := [id for id in unit.depends_on if earlier[id].status in ("failed", "blocked")]:
        result.status, result.error = "blocked", f"It depends on {', '.join(blockers)}"
        return result
    try:
        run_unit(session, unit, result)
    except DvflowError as error:
        _log.debug("%s failed", unit.id, exc_info=True)
        result.status, result.error, result.is_transient = "failed", str(error), isinstance(error, TransientError)
    return result


def run_units(session: Session, units: Sequence[Unit], jobs: int = 1, observe: Observer | None = None) -> RunResult:
    """A failed unit blocks only its dependants. `observe` hears of each unit as it ends."""
    results: dict[str, UnitResult] = {}

    def attempt(worker: Session, unit: Unit) -> None:
        results[unit.id] = result = attempt_unit(worker, unit, results)
        if observe:
            observe(result)

    # Once, so that a wrong address is one error and not one for each unit.
    dialect = session.retrying(lambda: session.dialect)
    refuse_unsupported(dialect, session.vault)
    if jobs > 1 and dialect.capabilities.parallel_writers:
        _in_parallel(session, units, jobs, attempt)
    else:
        for unit in units:
            attempt(session, unit)
    return RunResult(session.options.run_id, tuple(results[unit.id] for unit in units))


def deploy_all(session: Session, units: Sequence[Unit]) -> None:
    from dvflow.runtime import marts
    from dvflow.runtime.dedup import refresh as dedup

    for unit in units:
        if isinstance(unit, SourceUnit):
            deploy.ensure_deployed(session, unit.model)
        elif isinstance(unit, MartUnit):
            session.retrying(partial(marts.deployed, session, unit.mart))
        elif isinstance(unit, DedupUnit):
            session.retrying(partial(dedup.deployed, session, unit.entry))


def planned_statements(session: Session) -> list[str]:
    from dvflow.render.scripts import scripts

    vault = session.vault
    if not session.address.exists:
        dialect = DIALECTS[session.address.engine](vault.settings.schemas.ledger)
        return [sql for path, statements in scripts(vault, dialect) if path.startswith("deploy/") for sql in statements]
    return deploy.planned_statements(session, vault.all_models)


def _run(session: Session, unit: Unit, result: UnitResult) -> None:
    if isinstance(unit, DedupUnit):
        from dvflow.runtime.dedup import refresh as dedup

        dedup.refresh(session, unit.entry, result)
    elif isinstance(unit, MartUnit):
        from dvflow.runtime import marts

        marts.refresh(session, unit.mart, result)
    elif isinstance(unit, SourceUnit):
        _run_in_flow(session, unit, result)


def _run_in_flow(session: Session, unit: SourceUnit, result: UnitResult) -> None:
    model = unit.model
    deploy.ensure_deployed(session, model)
    if isinstance(unit, LoaderUnit | PersistentStagingUnit):
        load(session, unit, result)
    elif isinstance(unit, LandingUnit):
        _land(session, unit, result)


def _land(session: Session, unit: LandingUnit, result: UnitResult) -> None:
    from dvflow.runtime.land_files import land_files
    from dvflow.runtime.land_tables import land_table
    from dvflow.runtime.prune import prune
    from dvflow.runtime.replay import replay

    model = unit.model
    try:
        (land_table if model.source.table else land_files)(session, model, result)
        if session.options.replay:
            replay(session, model, result)
        prune(session, model, result)
    except TransientError:
        raise
    except DvflowError:
        _alert(session, unit, result)  # a source that has stopped may be overdue, or its stream stale
        raise
    _alert(session, unit, result)


def _alert(session: Session, unit: LandingUnit, result: UnitResult) -> None:
    if session.vault.channels or session.options.channels:
        from dvflow.runtime.alerts import send_alerts

        result.warnings += send_alerts(session, unit.model)


def _in_parallel(session: Session, units: Sequence[Unit], jobs: int, attempt: Callable[[Session, Unit], None]) -> None:
    by_id = {unit.id: unit for unit in units}
    order = TopologicalSorter({unit.id: unit.depends_on for unit in units})
    order.prepare()
    idle: SimpleQueue[Session] = SimpleQueue()

    def work(unit_id: str) -> str:
        worker = idle.get()
        try:
            attempt(worker, by_id[unit_id])
        finally:
            idle.put(worker)
        return unit_id

    with ExitStack() as stack:
        workers = [session, *(stack.enter_context(session.another()) for _ in range(jobs - 1))]
        for worker in workers:
            idle.put(worker)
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
