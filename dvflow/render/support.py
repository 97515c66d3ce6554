"""What an engine cannot do is refused by name, before anything is created."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model.vault import Flow, Vault


def refuse_unsupported(dialect: Dialect, vault: Vault) -> None:
    found = [
        f"{what} (source '{flow.source.name}')" for flow in vault.flows.values() for what in _lacking(dialect, flow)
    ]
    if not dialect.capabilities.derived:
        found += [f"the rule {flow.source.name}" for flow in vault.rules]
        found += ["'tables'"] * bool(vault.settings.named_tables)
        found += [f"the mart {mart.name}" for mart in vault.marts] + [f"dedup '{one.name}'" for one in vault.dedups]
    if found:
        raise UsageError(
            f"{dialect.name} cannot do {'; '.join(found)}", "Use another engine for these: see docs/engines.md."
        )


def _lacking(dialect: Dialect, flow: Flow) -> Iterator[str]:
    source, can = flow.source, dialect.capabilities
    if source.ingest and not can.stages:
        yield "'ingest', since it has no stages"
    if not can.derived and any(feed.array for feed in flow.hub_feeds):
        yield "'unravel'"
    if can.vault:
        return
    kinds = {column.type.name for column in source.columns}
    needs = {
        "hubs, links or satellites": flow.hub_feeds,
        "'files'": not source.table,
        "float or json columns": kinds & {"float", "json"},
        "'checks' or 'hold_when'": source.checks
        or any(limit is not None for limit in vars(source.thresholds).values()),
        "protected columns": source.protected_columns,
        "'timezone'": source.timezone != "UTC",
        "a source without 'persistent_staging'": not source.family,
    }
    yield from (what for what, is_used in needs.items() if is_used)
