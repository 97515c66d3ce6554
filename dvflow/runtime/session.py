"""A connection that is opened when first needed, and again after a transient failure."""

from __future__ import annotations

import getpass
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dvflow.dialects import Dialect
from dvflow.engines import Address, Engine, open_engine
from dvflow.errors import DvflowError, TransientError
from dvflow.model.alerting import Channel
from dvflow.model.vault import Vault
from dvflow.plan.window import Window
from dvflow.render.loads import Stamp
from dvflow.runtime.ledger import Ledger

if TYPE_CHECKING:
    from tenacity import RetryCallState

T = TypeVar("T")
_log = logging.getLogger("dvflow")


def new_run_id() -> str:
    return f"run_{datetime.now(UTC):%Y%m%dT%H%M%S}_{uuid.uuid4().hex[:8]}"


@dataclass(frozen=True)
class RunOptions:
    """`ddl` False runs on what a deploy has left, and refuses a manifest that differs from it."""

    run_id: str = field(default_factory=new_run_id)
    jira_id: str | None = None
    window: Window | None = None
    ddl: bool = True
    replay: bool = False
    channels: tuple[Channel, ...] = ()  # beside the manifest's


class Session:
    """For one thread. Closing it releases the connection, and a DuckDB file with it."""

    def __init__(self, vault: Vault, address: Address, options: RunOptions | None = None) -> None:
        self.vault = vault
        self.address = address
        self.options = options or RunOptions()
        self.verified: dict[str, Any] = {}  # by source: what this session has found deployed
        self.facts: dict[str, Any] = {}  # what else it need not ask twice
        self._engine: Engine | None = None
        self._is_cancelled = False
        self._others: list[Session] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def engine(self) -> Engine:
        if self._is_cancelled:
            raise DvflowError("The run was cancelled", "Run again: it left nothing half done.")
        if self._engine is None:
            self._engine = open_engine(self.address, self.vault.settings)
        return self._engine

    @property
    def dialect(self) -> Dialect:
        return self.engine.dialect

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.engine, self.options.run_id, _user())

    def stamp(self, load_id: str, moment: datetime) -> Stamp:
        jira_id = self.options.jira_id or self.vault.settings.jira_id
        values: list[str | datetime | None] = [load_id, moment, self.options.run_id, jira_id, _user()]
        return Stamp(*map(self.dialect.literal, values))

    def retrying(self, work: Callable[[], T]) -> T:
        """Repeats `work` whole, on a new connection, after a transient failure. It must be safe to repeat."""
        try:
            return self._attempt(work)
        except TransientError as error:
            failures = [error]
        # Imported late: most runs never retry.
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

        def again() -> T:
            if failures:
                raise failures.pop()
            return self._attempt(work)

        policy = self.vault.settings.retries
        return Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(policy.attempts),
            wait=wait_random_exponential(policy.first_wait.total_seconds(), policy.max_wait.total_seconds()),
            before_sleep=_announce_retry,
            sleep=time.sleep,
            reraise=True,
        )(again)

    def cancel(self) -> None:
        """Stops the running statement and all later work. Safe in a signal handler and from another thread."""
        self._is_cancelled = True
        if engine := self._engine:
            engine.cancel()
        for other in self._others:
            other.cancel()

    def another(self) -> Session:
        """A session of the same run, for another thread."""
        self._others.append(Session(self.vault, self.address, self.options))
        return self._others[-1]

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            with suppress(TransientError):
                engine.close()

    def _attempt(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except TransientError:
            self.close()
            raise


def new_load_id() -> str:
    """Made outside a retry, so that the ledger can tell whether a commit whose answer was lost took effect."""
    return uuid.uuid4().hex


def _announce_retry(state: RetryCallState) -> None:
    error = state.outcome.exception() if state.outcome else None
    _log.warning("%s. Trying again in %.1f s", getattr(error, "cause", error), state.upcoming_sleep)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
