"""Lets Dagster terminate a run in the middle of a statement.

Dagster raises its interruption in the main thread. Inside a driver, that would leave the statement running on the
server, and a failed rollback could replace the interruption by an ordinary error. So the main thread only waits.
"""

from __future__ import annotations

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from dvflow.session import Session

T = TypeVar("T")
_POLL_SECONDS = 0.2
_GRACE_SECONDS = 10


def cancellable(session: Session, work: Callable[[], T]) -> T:
    """Return what `work` returns. If the run is interrupted meanwhile, cancel the session's statements first."""
    outcome: Future[T] = Future()
    is_abandoned = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        if is_abandoned.is_set():
            session.close()

    # A daemon, since nothing can cancel a wait for a connection or for a DuckDB file.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name="dvflow-step", daemon=True)
    try:
        thread.start()
        # A wait without a timeout would miss a signal that the system hands to another thread.
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
    except BaseException:
        deadline = time.monotonic() + _GRACE_SECONDS
        # An engine forgets a cancellation that comes between two statements.
        while not outcome.done() and time.monotonic() < deadline:
            session.cancel()
            wait([outcome], _POLL_SECONDS)
        is_abandoned.set()
        raise
    return outcome.result()
