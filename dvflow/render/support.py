"""What an engine cannot do is refused by name, before anything is created."""

from __future__ import annotations

from collections.abc import Iterable

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model.vault import Flow


def refuse_unsupported(dialect: Dialect, flows: Iterable[Flow]) -> None:
    for flow in flows:
        if flow.source.ingest and not dialect.capabilities.stages:
            raise UsageError(
                f"Source '{flow.source.name}' has 'ingest', and {dialect.name} has no stages",
                "Use 'files' for this source, or run it on Snowflake.",
            )
