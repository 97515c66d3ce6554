"""What a task does when it is stopped from outside, as when its pod is evicted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from airflow.sdk import BaseOperator

from dvflow.airflow.context import retry_only_if_transient
from dvflow.errors import DvflowError, TransientError

if TYPE_CHECKING:
    from dvflow.session import Session


class StoppableOperator(BaseOperator):
    """On SIGTERM it cancels its query, and fails in a way that keeps its retries."""

    _session: Session | None = None
    _is_stopped = False

    def on_kill(self) -> None:
        self._is_stopped = True
        if self._session:
            self._session.cancel()

    @contextmanager
    def working_in(self, open_session: Callable[[], Session]) -> Iterator[Session]:
        """Yield the session for the task's work. A terminal error in the block fails the task without a retry."""
        with retry_only_if_transient():
            try:
                with open_session() as self._session:
                    if self._is_stopped:  # the signal came before there was a session to cancel
                        self._session.cancel()
                    yield self._session
            except DvflowError:
                if self._is_stopped:
                    raise TransientError("The task was stopped from outside", "It left nothing half done.") from None
                raise
