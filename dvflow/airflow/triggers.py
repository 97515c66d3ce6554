"""Polls in the triggerer. Each poll opens a connection and closes it, so a DuckDB file is never kept."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.triggers.base import BaseEventTrigger, BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.questions import ask
from dvflow.errors import DvflowError, TransientError
from dvflow.project import Project

if TYPE_CHECKING:
    from dvflow.runtime.session import Session

T = TypeVar("T")
_POLLS_BEFORE_REPEATING = 10


async def _poll(arguments: dict[str, Any], probe: Callable[[Session, Project], T]) -> T:
    def blocking() -> T:
        project = Project.load(arguments["manifest"])
        with Warehouse(arguments["db"], arguments["conn_id"]).session(project) as session:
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
    """Fires whenever a source has something new. Work that stays undone, as after a failed run, fires it again."""

    def __init__(self, *, manifest: str, db: str | None, conn_id: str | None, source: str, poll_seconds: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._arguments: dict[str, Any] = {
            "manifest": manifest,
            "db": db,
            "conn_id": conn_id,
            "source": source,
            "poll_seconds": poll_seconds,
        }

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.ArrivalTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        from dvflow.runtime import probes

        source, pause = self._arguments["source"], self._arguments["poll_seconds"]
        announced, announced_at = None, 0.0
        while True:
            try:
                found = await _poll(
                    self._arguments, lambda session, project: probes.waiting(session, project._flows(source)[0])
                )
            except DvflowError as error:
                self.log.warning("%s", error)
            else:
                is_forgotten = time.monotonic() - announced_at > pause * _POLLS_BEFORE_REPEATING
                if found.has_work and (found.token != announced or is_forgotten):
                    announced, announced_at = found.token, time.monotonic()
                    yield TriggerEvent({"source": source})
            await asyncio.sleep(pause)
