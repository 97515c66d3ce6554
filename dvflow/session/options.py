"""What a caller decides for one run."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from dvflow.errors import UsageError
from dvflow.model.alerting import Channel
from dvflow.plan.window import Window


def new_run_id() -> str:
    return f"run_{datetime.now(UTC):%Y%m%dT%H%M%S}_{uuid.uuid4().hex[:8]}"


def is_switched_on(name: str, value: object) -> bool:
    """Reads a switch of an orchestrator's run, which may have been typed as text."""
    text = str(value or "false").strip().lower()
    if text not in ("true", "false"):
        raise UsageError(f"The run's '{name}' is neither true nor false", "Give one of the two.")
    return text == "true"


@dataclass(frozen=True)
class RunOptions:
    """The settings of one run.

    Attributes:
        run_id: The `dv_task_id` of the rows that the run loads.
        jira_id: Their `dv_jira_id`, in place of the manifest's.
        window: For a backfill, the span of applied time to load.
        ddl: False runs on what a deploy has left, and refuses a manifest that differs from it.
        replay: Whether the deliveries of the window land again, with the columns that were mapped since.
        rescan: Whether tables are read whole, whatever their `cursor` says, and rules are evaluated for all keys.
        read_at: For a trial, the time at which tables count as read, in place of the engine's clock.
        channels: Receivers of alerts, beside those of the manifest.
        storage_options: By source, the options for the fsspec driver of its files, such as credentials.
        source_windows: By source, the span that stands in for `window`, where its days begin at another time.
    """

    run_id: str = field(default_factory=new_run_id)
    jira_id: str | None = None
    window: Window | None = None
    ddl: bool = True
    replay: bool = False
    channels: tuple[Channel, ...] = ()
    rescan: bool = False
    read_at: datetime | None = None
    storage_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    source_windows: Mapping[str, Window] = field(default_factory=dict)

    def window_of(self, source: str) -> Window | None:
        return self.source_windows.get(source, self.window)
