"""Polls in the triggerer. Each poll opens a connection and closes it, so a DuckDB file is never kept."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from itertools import count, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.triggers.base import BaseEventTrigger, BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.questions import ask
from dvflow.errors import DvflowError, TransientError
from dvflow.model.alerting import Channel
from dvflow.plan.derive import landing_unit
from dvflow.plan.selection import Selectors, units_after
from dvflow.plan.units import DedupUnit
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session

T = TypeVar("T")
_POLLS_BEFORE_REPEATING = 10


async def _poll(arguments: dict[str, Any], probe: Callable[[Session, Project], T]) -> T:
    def blocking() -> T:
        from dvflow.session import RunOptions

        project = Project.load(arguments["manifest"])
        names = zip_longest(arguments.get("channels", ()), arguments.get("former_channels", ()))
        options = RunOptions(channels=tuple(Channel(name, former_name=former_name) for name, former_name in names))
        with Warehouse(arguments["db"], arguments["conn_id"]).session(project, options) as session:
            return probe(session, project)

    return await sync_to_async(blocking, thread_sensitive=False)()


class ProbeTrigger(BaseTrigger):
    """Fires once, when a sensor's question has its answer."""

    def __init__(
        self, *, manifest: str, db: str | None, conn_id: str | None, question: dict[str, Any], poll_seconds: float
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._arguments: dict[str, Any] = {
            "manifest": manifest,
            "db": db,
            "conn_id": conn_id,
            "question": question,
            "poll_seconds": poll_seconds,
        }

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.ProbeTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while True:
            try:
                answer = await _poll(
                    self._arguments, lambda session, project: ask(session, project, self._arguments["question"])
                )
            except TransientError as error:
                self.log.warning("%s", error)
                answer = None
            except DvflowError as error:
                yield TriggerEvent({"error": str(error)})
                return
            if answer is not None:
                yield TriggerEvent({"answer": answer})
                return
            await asyncio.sleep(self._arguments["poll_seconds"])


class ArrivalTrigger(BaseEventTrigger):
    """Fires whenever a source has something new, or an alert that only a task can send.

    Work that stays undone, as after a failed run, fires it again, at ever longer intervals.
    """

    def __init__(
        self,
        *,
        manifest: str,
        db: str | None,
        conn_id: str | None,
        source: str,
        poll_seconds: float,
        select: Selectors = None,
        exclude: Selectors = None,
        channels: Sequence[str] = (),
        former_channels: Sequence[str] = (),
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._arguments: dict[str, Any] = {
            "manifest": manifest,
            "db": db,
            "conn_id": conn_id,
            "source": source,
            "poll_seconds": poll_seconds,
            "select": select,
            "exclude": exclude,
            "channels": list(channels),
            "former_channels": list(former_channels),
        }

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.ArrivalTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        from dvflow.operations.waiting import pause_after

        pause = self._arguments["poll_seconds"]
        announced, announced_at, tries = None, 0.0, 0
        for number in count():
            looks_for_alerts = number % _POLLS_BEFORE_REPEATING == 0
            try:
                token = await _poll(self._arguments, partial(self._reason, looks_for_alerts=looks_for_alerts))
            except DvflowError as error:
                self.log.warning("%s", error)
            else:
                is_due = time.monotonic() - announced_at > pause_after(tries, pause * _POLLS_BEFORE_REPEATING)
                if token and (token != announced or is_due):
                    tries = tries + 1 if token == announced else 1
                    announced, announced_at = token, time.monotonic()
                    yield TriggerEvent({"source": self._arguments["source"]})
                elif not token and looks_for_alerts:
                    announced = None
            await asyncio.sleep(pause)

    def _reason(self, session: Session, project: Project, *, looks_for_alerts: bool) -> str | None:
        """A token of what a run would have to do."""
        from dvflow.landing.alerts import has_due_alerts
        from dvflow.operations.waiting import source_waiting

        model = workspace_of(project).source_model(self._arguments["source"])
        chosen = project.plan(self._arguments["select"], self._arguments["exclude"])
        following = units_after(chosen, landing_unit(model).id)
        units = [unit for unit in chosen if unit.id in following or isinstance(unit, DedupUnit)]
        if (found := source_waiting(session, model, units)).has_work:
            return found.token
        return "alerts" if looks_for_alerts and has_due_alerts(session, model) else None
