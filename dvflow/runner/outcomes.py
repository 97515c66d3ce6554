"""Tells the ledger that a unit has failed, or has succeeded again. This is best effort, and never fails a unit."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from dvflow.deploy import foundation
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.migrations import latest_version
from dvflow.plan.units import Unit
from dvflow.session import Session, UnitResult

_log = logging.getLogger("dvflow.ledger")
_LOCK_WAIT = timedelta(seconds=2)
_LONGEST_ERROR = 2000


def record_failure(session: Session, unit: Unit, seconds: float, error: str) -> None:
    """Tries once. `error` must quote no delivered value."""
    if not session.can_connect:
        return
    with _best_effort(session, f"The failure of {unit.id}"), session.impatient(_LOCK_WAIT) as brief:
        brief.engine.label(unit.id, unit.kind, session.options.run_id)
        # This raises if the ledger is another vault's, or of a newer format.
        if foundation.survey_again(brief).format_version == latest_version():
            with brief.engine.transaction():
                brief.ledger.outcomes.record_failure(unit, seconds, session.address.redact(error)[:_LONGEST_ERROR])
            _prune_if_due(brief)


def record_success(session: Session, unit: Unit, result: UnitResult) -> None:
    """Sends nothing unless the survey, which every run makes anyway, has found the unit failing or outcomes expired."""
    # A backfill that finds nothing in its window has not tried the work that failed.
    has_tried = result.status == "loaded" or not session.options.window
    with _best_effort(session, f"The success of {unit.id}"):
        if has_tried and unit.id in session.outstanding.failing:
            with session.engine.transaction():
                session.ledger.outcomes.record_success(unit)
            session.outstanding.failing.discard(unit.id)
        _prune_if_due(session)


def _prune_if_due(session: Session) -> None:
    kept_for = session.vault.settings.retention.ledger
    if kept_for is not None and session.outstanding.has_expired:
        session.outstanding.has_expired = False
        with session.engine.transaction():
            session.ledger.outcomes.prune(session.engine.now() - kept_for)


@contextmanager
def _best_effort(session: Session, subject: str) -> Iterator[None]:
    try:
        yield
    except DvflowError as error:
        _log.info("%s was not recorded: %s", subject, error)
        if isinstance(error, TransientError):
            session.close()
    except Exception as error:
        if is_interruption(error):
            raise
        _log.debug("%s was not recorded", subject, exc_info=True)


def is_interruption(error: BaseException | None) -> bool:
    """A library may wrap Ctrl-C in an error of its own. That must still end the whole run."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            return True
        error = error.__context__ or error.__cause__
    return False
