"""Polls in the triggerer. Each poll opens a connection and closes it, so a DuckDB file is never kept."""

from __future__ import annotations

import asyncio
import glob
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from itertools import count, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.triggers.base import BaseEventTrigger, BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.packing import PackedManifest, unpack
from dvflow.airflow.questions import ask
from dvflow.errors import DvflowError, TransientError
from dvflow.model.alerting import Channel
from dvflow.model.source import FileOrigin
from dvflow.operations import Workspace
from dvflow.plan.derive import landing_unit
from dvflow.plan.selection import Selectors, units_after

if TYPE_CHECKING:
    from dvflow.session import Session

T = TypeVar("T")
_POLLS_BEFORE_REPEATING = 10
_log = logging.getLogger("dvflow")


async def _poll(arguments: dict[str, Any], scratch: str, probe: Callable[[Session, Workspace], T]) -> T:
    """Run `probe` in a thread, so that the triggerer's event loop is not blocked."""

    def blocking() -> T:
        from dvflow.session import RunOptions

        workspace = unpack(arguments["manifest"], arguments["packed"], Path(scratch))
        source = arguments.get("source") or arguments["question"].get("source")
        storage = {source: arguments["storage_conn_id"]} if arguments["storage_conn_id"] else {}
        warehouse = Warehouse(arguments["db"], arguments["conn_id"], storage)
        names = zip_longest(arguments.get("channels", ()), arguments.get("former_channels", ()))
        options = RunOptions(channels=tuple(Channel(name, former_name=former_name) for name, former_name in names))
        with workspace.looking(warehouse.address(), warehouse.with_storage(workspace, options, [source])) as session:
            reads_only_ledger = arguments.get("question", {}).get("probe") == "rejects"
            _check_folders(session, None if reads_only_ledger else source)
            return probe(session, workspace)

    return await sync_to_async(blocking, thread_sensitive=False)()


def _check_folders(session: Session, source: str | None) -> None:
    """In a folder that is not on this machine, nothing would ever seem to arrive."""
    folders = [Path(session.address.target).parent] if session.address.is_file else []
    origin = session.vault.source_models[source].source.origin if source else None
    if isinstance(origin, FileOrigin) and origin.pattern and not origin.is_remote:
        pattern = Path(origin.pattern)
        if not pattern.anchor:
            folders.append(session.vault.directory)
        elif not (fixed := next(parent for parent in pattern.parents if not glob.has_magic(str(parent)))).is_dir():
            # This is no error, since the first delivery may make the folder.
            _log.warning("The triggerer cannot see %s. If it exists elsewhere, mount it.", fixed)
    for folder in folders:
        if not folder.is_dir():
            raise DvflowError(
                f"The triggerer cannot see {folder}, which has the source's files or the DuckDB file",
                "Mount that folder, or use a URL for the files and a server for the database.",
            )


class ProbeTrigger(BaseTrigger):
    """Fires once, when a sensor's question has its answer."""

    def __init__(
        self,
        *,
        manifest: str,
        db: str | None,
        conn_id: str | None,
        question: dict[str, Any],
        poll_seconds: float,
        packed: PackedManifest | None = None,
        storage_conn_id: str | None = None,
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._arguments: dict[str, Any] = {
            "manifest": manifest,
            "db": db,
            "conn_id": conn_id,
            "question": question,
            "poll_seconds": poll_seconds,
            "packed": packed,
            "storage_conn_id": storage_conn_id,
        }

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.ProbeTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        with TemporaryDirectory(prefix="dvflow-") as scratch:
            while (payload := await self._look(scratch)) is None:
                await asyncio.sleep(self._arguments["poll_seconds"])
        yield TriggerEvent(payload)

    async def _look(self, scratch: str) -> dict[str, Any] | None:
        try:
            answer = await _poll(self._arguments, scratch, partial(ask, question=self._arguments["question"]))
        except TransientError as error:
            self.log.warning("Not now: %s", error)
            return None
        except DvflowError as error:
            return {"error": str(error)}
        return None if answer is None else {"answer": answer}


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
        packed: PackedManifest | None = None,
        storage_conn_id: str | None = None,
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
            "packed": packed,
            "storage_conn_id": storage_conn_id,
        }

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.ArrivalTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        with TemporaryDirectory(prefix="dvflow-") as scratch:
            async for event in self._watch(scratch):
                yield event

    async def _watch(self, scratch: str) -> AsyncIterator[TriggerEvent]:
        from dvflow.operations.waiting import pause_after

        poll_seconds = self._arguments["poll_seconds"]
        announced_token = None
        announced_at = 0.0
        tries = 0  # how often the same work has been announced
        for poll_number in count():
            looks_for_alerts = poll_number % _POLLS_BEFORE_REPEATING == 0
            probe = partial(self._work_token, looks_for_alerts=looks_for_alerts)
            try:
                token = await _poll(self._arguments, scratch, probe)
            except DvflowError as error:
                self.log.warning("Not now: %s", error)
            else:
                is_new = token != announced_token
                pause = pause_after(tries, poll_seconds * _POLLS_BEFORE_REPEATING)
                if token and (is_new or time.monotonic() - announced_at > pause):
                    tries = 1 if is_new else tries + 1
                    announced_token = token
                    announced_at = time.monotonic()
                    yield TriggerEvent({"source": self._arguments["source"]})
                elif not token and looks_for_alerts:
                    announced_token = None
            await asyncio.sleep(poll_seconds)

    def _work_token(self, session: Session, workspace: Workspace, *, looks_for_alerts: bool) -> str | None:
        """Return a text that stands for what a run would have to do, or None if there is nothing."""
        from dvflow.landing.alerts import has_due_alerts
        from dvflow.operations.waiting import source_waiting

        model = workspace.source_model(self._arguments["source"])
        selected = workspace.plan(self._arguments["select"], self._arguments["exclude"])
        following = units_after(selected, landing_unit(model).id)
        watched = [unit for unit in selected if unit.id in following or unit.kind == "dedup_refresh"]
        waiting = source_waiting(session, model, watched)
        if waiting.has_work:
            return waiting.token
        return "alerts" if looks_for_alerts and has_due_alerts(session, model) else None
