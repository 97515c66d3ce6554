"""Alerts, and who hears of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

AlertKind = Literal["rejects", "held", "drift", "overdue", "stale_stream", "false_positives"]


@dataclass(frozen=True)
class Alert:
    """A message about a source that needs attention. It never contains a delivered value.

    `record_ids` are the ids of the first rejected rows that it is about.
    """

    vault: str
    source: str
    kind: AlertKind
    title: str
    body: str
    record_ids: tuple[str, ...] = ()
    is_reminder: bool = False


@dataclass(frozen=True)
class Channel:
    """A destination for alerts: either an Apprise `url`, or a `callback`, which may be given as module:function.

    `sources` and `kinds` limit which alerts it receives. When one is empty, it sets no limit.
    """

    name: str
    url: str | None = field(default=None, repr=False)
    callback: str | Callable[[Alert], object] | None = None
    sources: tuple[str, ...] = ()
    kinds: tuple[AlertKind, ...] = ()
    remind_after: timedelta = timedelta(hours=24)
    former_name: str | None = None  # what the ledger called this channel in format 1, where that was another name
