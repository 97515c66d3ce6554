"""A connection that is opened when first needed, and again after a transient failure."""

from __future__ import annotations

import getpass
import logging
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from dvflow.engines import Address, Engine, open_engine
from dvflow.engines.catalog import Catalog
from dvflow.engines.snowflake import masking
from dvflow.engines.snowflake.polling import Poll
from dvflow.errors import DvflowError, LockedError, TransientError
from dvflow.ledger import Ledger
from dvflow.ledger.comments import Commented
from dvflow.ledger.deployments import Deployment
from dvflow.ledger.outcomes import Outstanding
from dvflow.model.alerting import Channel
from dvflow.model.relation import Relation
from dvflow.model.sql_marts import sql_marts
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import Unit
from dvflow.session.options import RunOptions
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp

if TYPE_CHECKING:
    from tenacity import RetryCallState

T = TypeVar("T")
_log = logging.getLogger("dvflow")


@dataclass(frozen=True)
class Survey:
    """What the warehouse held when it was last looked at. `format_version` is None if it has no ledger yet."""

    catalog: Catalog
    format_version: int | None
    deployments: dict[str, Deployment]
    made_through: Engine

    @property
    def views(self) -> Iterator[Relation]:
        """The views of all sources and rules."""
        return (view for deployment in self.deployments.values() for view in deployment.definition.views)


class Session:
    """One run's connection to the warehouse, for one thread. Closing it releases a DuckDB file for other processes."""

    def __init__(self, vault: Vault, address: Address, options: RunOptions | None = None) -> None:
        self.vault = vault
        self.address = address
        self.options = options or RunOptions()
        self.ledger = Ledger(lambda: self.engine, self.options.run_id, _user(), vault.digest)
        self.survey: Survey | None = None
        self.deployed: dict[str, Deployment] = {}  # by source, once the runner has found it up to date
        self.commented: dict[str, Commented] = {}  # the ledger's record of comments, by subject. A survey reads it
        self.outstanding = Outstanding()  # a survey reads this too
        self.published: set[str] = set()  # the subjects whose comments and keys this run has seen to
        self.units_in_turn: Sequence[Unit] = ()  # those that will run on this connection, as far as that is known
        self.found_whole: dict[object, set[int]] = {}  # the deliveries whose landing rows this run has counted
        # What the start of the run found. Each entry is taken out when it is used, so that a retry asks again.
        self.polls: dict[Relation, Poll] = {}  # by stream
        self.first_pending: dict[str, int | None] = {}  # by loader, the first delivery that it has yet to consume
        self.is_supported = False  # true once the engine is known to support all of the manifest
        self.has_sought_leftovers = False  # true once the run has looked for pipes and the like that no unit owns
        self._sees_personal_data = False
        self._failed_to_connect = False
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
            self._failed_to_connect = True
            self._engine = open_engine(self.address, self.vault.settings)
            self._failed_to_connect = False
            self._engine.sql_marts = [mart.relation for mart in sql_marts(self.vault.marts)]
            try:
                self._engine.refuse_other_databases(self.vault.named_schemas)
            except DvflowError:
                self.close()
                raise
        return self._engine

    @property
    def can_connect(self) -> bool:
        """False once the run is cancelled, and while its last attempt to connect has failed."""
        return not (self._is_cancelled or self._failed_to_connect)

    @property
    def dialect(self) -> Dialect:
        return self.engine.dialect

    @property
    def channels(self) -> tuple[Channel, ...]:
        """Every receiver of this run's alerts."""
        return (*self.vault.channels, *self.options.channels)

    @cached_property
    def whole_plan(self) -> dict[str, Unit]:
        """Every unit of the manifest by its id, whatever the run has selected."""
        return {unit.id: unit for unit in derive_units(self.vault)}

    def stamp(self, load_id: str, moment: datetime) -> Stamp:
        jira_id = self.options.jira_id or self.vault.settings.jira_id
        values: list[str | datetime | None] = [load_id, moment, self.options.run_id, jira_id, _user()]
        return Stamp(*map(self.dialect.literal, values))

    def require_ddl(self, subject: str) -> None:
        """Raises if the run may not deploy `subject`, which starts the error's sentence."""
        if not self.options.ddl:
            raise DvflowError(
                f"{subject} is not deployed as the manifest describes it, and this run may not use DDL",
                "Run `dvflow deploy` as the owner of the schemas first.",
            )

    def refuse_masked_role(self) -> None:
        """Raises if masking hides personal values from this role. The warehouse is asked only once."""
        if self._sees_personal_data or not self.dialect.capabilities.masking_policies:
            return
        if any(source.has_pii for source in self.vault.sources):
            masking.refuse_masked_role(self.engine)
        self._sees_personal_data = True

    def retrying(self, work: Callable[[], T]) -> T:
        """Repeats `work` whole, on a new connection, after a transient failure. It must be safe to repeat."""
        try:
            return self._attempt(work)
        except TransientError as error:
            if self.address.lock_wait and isinstance(error, LockedError):
                raise  # a sensor looks again later
            failures = [error]
        # Imported late: most runs never retry.
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

        def again() -> T:
            # The first failure is raised once more, so that it counts as an attempt and is followed by a wait.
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
        other = Session(self.vault, self.address, self.options)
        other.deployed = dict(self.deployed)
        other.commented, other.published = self.commented, self.published
        other.outstanding = self.outstanding
        other.polls, other.first_pending = self.polls, self.first_pending
        self._others.append(other)
        return other

    @contextmanager
    def impatient(self, lock_wait: timedelta) -> Iterator[Session]:
        """A session of the same run that waits only so long for a lock. This one connects again when next used."""
        if self._engine and self._engine.excludes_others:  # it has nobody to wait for
            yield self
            return
        self.close()  # or the other might wait for its lease, or for its place in a pool
        with Session(self.vault, replace(self.address, lock_wait=lock_wait), self.options) as other:
            self._others.append(other)
            yield other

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
