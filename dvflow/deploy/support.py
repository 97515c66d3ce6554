"""Refuses, before anything is created, the parts of a manifest that the engine does not support."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel, Vault
from dvflow.session import Session
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect


def refuse_unsupported(dialect: Dialect, vault: Vault) -> None:
    """Raises a `UsageError` that names every feature which the vault uses and the engine lacks."""
    if dialect.capabilities.databases:
        _refuse_mixed_databases(dialect, vault)
    unsupported = list(_unsupported_in_vault(dialect.capabilities, vault))
    if unsupported:
        raise UsageError(
            f"{dialect.name} cannot do {'; '.join(unsupported)}", "Use another engine for these: see docs/engines.md."
        )


def refuse_unsupported_once(session: Session) -> None:
    """The check covers the whole vault, so a session that deploys many sources does not repeat it for each."""
    if not session.is_supported:
        refuse_unsupported(session.dialect, session.vault)
        session.is_supported = True


def _refuse_mixed_databases(dialect: Dialect, vault: Vault) -> None:
    """Refuses a manifest in which some schemas name their database and others do not.

    In a view, a name without a database means the view's own, and creating a schema moves the connection there.
    """
    with_database = [schema for schema in vault.written_schemas if schema.database]
    without_database = [schema for schema in vault.written_schemas + vault.read_schemas if not schema.database]
    if with_database and without_database:
        raise UsageError(
            f"The schema {with_database[0]} names its database and {without_database[0]} does not,"
            f" so {dialect.name} would look for it in the wrong one",
            "Add 'database' to the manifest.",
        )


def _unsupported_in_vault(capabilities: Capabilities, vault: Vault) -> Iterator[str]:
    for model in vault.source_models.values():
        for feature in _unsupported_in_source(capabilities, model):
            yield f"{feature} (source '{model.source.name}')"
    if capabilities.derived:
        return
    for model in vault.rules:
        yield f"the rule {model.source.name}"
    if vault.settings.named_tables:
        yield "'tables'"
    for mart in vault.marts:
        yield f"the mart {mart.name}"
    for dedup in vault.dedups:
        yield f"dedup '{dedup.name}'"


def _unsupported_in_source(capabilities: Capabilities, model: SourceModel) -> Iterator[str]:
    source = model.source
    if source.ingest and not capabilities.stages:
        yield "'ingest', since it has no stages"
    if not capabilities.derived and any(feed.array for feed in model.hub_feeds):
        yield "'unravel'"
    if not capabilities.derived:
        changes = {
            "'landing: upsert'": source.is_upserted,
            "a change feed with 'key'": source.is_change_feed and not source.is_upserted,
            "'cursor'": source.cursor,
        }
        yield from (feature for feature, is_used in changes.items() if is_used)
    if capabilities.vault:
        return
    # What remains is an engine that only gets the scripts of persistent staging.
    if model.hub_feeds:
        yield "hubs, links or satellites"
    if model.reference_feeds:
        yield "reference tables"
    if not source.table:
        yield "'pushed'" if source.is_pushed else "'files'"
    elif not source.is_read_as_it_stands:
        yield "'where', 'expression' or 'applied_timestamp: read'"
    if any(column.type.name in ("float", "json") for column in source.columns):
        yield "float or json columns"
    if source.checks or any(limit is not None for limit in vars(source.thresholds).values()):
        yield "'checks' or 'hold_when'"
    if source.protected_columns:
        yield "protected columns"
    if source.timezone != "UTC":
        yield "'timezone'"
    if not source.family:
        yield "a source without 'persistent_staging'"
