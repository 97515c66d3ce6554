"""What an engine cannot do is refused by name, before anything is created."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel, Vault
from dvflow.sqlgen.dialect import Dialect


def refuse_unsupported(dialect: Dialect, vault: Vault) -> None:
    found = [
        f"{what} (source '{model.source.name}')"
        for model in vault.source_models.values()
        for what in _lacking(dialect, model)
    ]
    if not dialect.capabilities.derived:
        found += [f"the rule {model.source.name}" for model in vault.rules]
        found += ["'tables'"] * bool(vault.settings.named_tables)
        found += [f"the mart {mart.name}" for mart in vault.marts] + [f"dedup '{one.name}'" for one in vault.dedups]
    if dialect.capabilities.databases:
        _refuse_mixed_databases(dialect, vault)
    if found:
        raise UsageError(
            f"{dialect.name} cannot do {'; '.join(found)}", "Use another engine for these: see docs/engines.md."
        )


def _refuse_mixed_databases(dialect: Dialect, vault: Vault) -> None:
    """In a view, a name without a database means the view's own, and creating a schema moves the session there."""
    tables = [*(one.table for one in vault.dedups), *(one.relation for one in vault.settings.named_tables)]
    schemas = [*filter(None, vars(vault.settings.schemas).values()), *(table.schema for table in tables)]
    read = [table for model in vault.rules if model.source.rule for table in model.source.rule.outside]
    read += filter(None, (source.table for source in vault.sources))
    placed = [schema for schema in schemas if schema.database]
    if placed and (loose := [one for one in (*schemas, *(table.schema for table in read)) if not one.database]):
        raise UsageError(
            f"The schema {placed[0]} names its database and {loose[0]} does not, so {dialect.name} would look for it"
            " in the wrong one",
            "Add 'database' to the manifest.",
        )


def _lacking(dialect: Dialect, model: SourceModel) -> Iterator[str]:
    source, can = model.source, dialect.capabilities
    if source.ingest and not can.stages:
        yield "'ingest', since it has no stages"
    if not can.derived and any(feed.array for feed in model.hub_feeds):
        yield "'unravel'"
    if can.vault:
        return
    kinds = {column.type.name for column in source.columns}
    needs = {
        "hubs, links or satellites": model.hub_feeds,
        "'files'": not source.table,
        "float or json columns": kinds & {"float", "json"},
        "'checks' or 'hold_when'": source.checks
        or any(limit is not None for limit in vars(source.thresholds).values()),
        "protected columns": source.protected_columns,
        "'timezone'": source.timezone != "UTC",
        "a source without 'persistent_staging'": not source.family,
    }
    yield from (what for what, is_used in needs.items() if is_used)
