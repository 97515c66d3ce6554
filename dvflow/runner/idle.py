"""Finds the units of a run that have no work, in a few statements however many sources there are."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

from dvflow.deploy import foundation
from dvflow.engines.catalog import Catalog
from dvflow.engines.snowflake import polling
from dvflow.engines.snowflake.streams import is_streamed
from dvflow.errors import DvflowError
from dvflow.handler import Handler
from dvflow.model import names
from dvflow.plan.units import LandingUnit, SourceUnit, Unit
from dvflow.runner.deployment import source_deployer
from dvflow.runner.handlers import handler_for
from dvflow.session import Session, UnitResult

_log = logging.getLogger("dvflow")


class IdleUnits:
    """What the ledger said when the run started. The run's threads share it.

    It only ever spares work. Whatever it cannot tell, or fails to find out, is left to the unit, which reports it.
    """

    def __init__(self, session: Session, units: Sequence[Unit]) -> None:
        self._handlers: dict[str, Handler[Any]] = {}  # of the units that were asked about
        self._without_work: set[str] = set()
        self._skipped: set[str] = set()
        of_sources = [unit for unit in units if isinstance(unit, SourceUnit) and not unit.is_derived]
        session.polls.clear()
        session.first_pending.clear()
        # The units of one source need no more statements to ask for themselves, unless each has a stream.
        has_streams = any(is_streamed(session.dialect, unit.model) for unit in of_sources)
        is_worth_asking = has_streams or len({unit.source for unit in of_sources}) > 1
        # Without transactions, a claim in the ledger does not show that its load has finished.
        if is_worth_asking and session.dialect.capabilities.transactions:
            try:
                self._handlers, self._without_work = session.retrying(lambda: _ask(session, of_sources))
            except DvflowError:
                _log.debug("The question which units are idle has failed", exc_info=True)

    def skips(self, session: Session, unit: Unit, result: UnitResult) -> bool:
        """Whether the unit need not run. It is asked when the unit's turn has come."""
        handler = self._handlers[unit.id] if unit.id in self._without_work else None
        # A unit that ran may have left work for those that follow it, whatever its status.
        if handler is None or not self._skipped.issuperset(unit.depends_on) or not handler.is_idle(session, result):
            return False
        self._skipped.add(unit.id)
        return True

    def handler(self, unit: Unit) -> Handler[Any] | None:
        """The handler that was asked, if any. Its unit is deployed, and it keeps what it has found out."""
        return self._handlers.get(unit.id)


def _ask(session: Session, units: Sequence[SourceUnit]) -> tuple[dict[str, Handler[Any]], set[str]]:
    """Returns the handlers of the units that are deployed, by id, and the ids of those that have no work."""
    session.engine.label(units[0].id, units[0].kind, session.options.run_id)
    session.refuse_masked_role()
    models = {unit.source: unit.model for unit in units}
    # Landing is asked first, and its streams before the ledger. Otherwise what another run lands in between would be
    # work for no unit of this one. All of a source's streams are polled, whatever is selected, to keep them fresh.
    kappa_streams = {
        name: polling.kappa_streams(model) for name, model in models.items() if is_streamed(session.dialect, model)
    }
    polls = polling.poll(session.engine, list(chain(*kappa_streams.values())))
    handlers = [handler_for(unit) for unit in sorted(units, key=lambda unit: not isinstance(unit, LandingUnit))]

    def queries(catalog: Catalog) -> list[str]:
        made = [handler for handler in handlers if names.landing(handler.unit.model) in catalog]
        return [query for kind, some in _by_type(made).items() for query in kind.queries_about_work(session, some)]

    with foundation.surveying(session, queries):
        if foundation.needs_migration(session):
            return {}, set()
        for name, model in models.items():
            if deployment := source_deployer(session, model).recorded():  # any other may get new streams
                session.deployed[name] = deployment
                session.polls.update({stream: polls[stream] for stream in kappa_streams.get(name, ())})
        deployed = [handler for handler in handlers if handler.unit.source in session.deployed]
        without_work: set[str] = set()
        for kind, some in _by_type(deployed).items():
            without_work.update(handler.unit.id for handler in kind.without_work(session, some))
    return {handler.unit.id: handler for handler in deployed}, without_work


def _by_type(handlers: Sequence[Handler[Any]]) -> dict[type[Handler[Any]], list[Handler[Any]]]:
    by_type = defaultdict(list)
    for handler in handlers:
        by_type[type(handler)].append(handler)
    return by_type
