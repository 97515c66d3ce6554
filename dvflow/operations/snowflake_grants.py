"""The privileges that only Snowflake has: to create each kind of object, to run tasks, and to use integrations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dvflow.handler import Grant
from dvflow.model.relation import Schema
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import SourceUnit
from dvflow.sqlgen.dialect import Dialect


def creation_grants(vault: Vault, dialect: Dialect, objects: Sequence[Grant], role: str) -> Iterator[str]:
    """Makes the schemas of dvflow's `objects`, and lets the role create in each the kinds that belong there."""
    kinds: dict[Schema, set[str]] = defaultdict(set)
    # A deploy makes these schemas even if they stay empty.
    schemas = vault.settings.schemas
    for schema in (schemas.ledger, schemas.landing, schemas.staging, schemas.vault, schemas.errors):
        kinds[schema] = set()
    if schemas.extended_staging:
        kinds[schemas.extended_staging] = set()
    for grant in objects:
        kinds[grant.relation.schema].add(grant.object_type.removesuffix(" IF EXISTS"))
    for source in vault.sources:
        if source.table and source.ingest and source.ingest.method == "pipe":
            kinds[source.table.schema].add("PIPE")
    yield from map(dialect.create_schema, kinds)
    yield from dialect.usage_grants(list(kinds), [], role)
    for schema, names in kinds.items():
        if names:
            privileges = ", ".join(f"CREATE {name}" for name in sorted(names))
            yield _grant(dialect, privileges, f"SCHEMA {dialect.schema(schema)}", role)
    if schemas.ledger.database:  # `rebuild` and `doctor` work in schemas of their own
        yield _grant(dialect, "CREATE SCHEMA", f"DATABASE {dialect.quote(schemas.ledger.database)}", role)


def integration_grants(vault: Vault, dialect: Dialect, role: str, *, is_deployer: bool) -> Iterator[str]:
    """Reading a stage takes its storage integration. Only creating a pipe takes its notification integration."""
    integrations = []
    for ingest in (source.ingest for source in vault.sources if source.ingest and not source.is_retired):
        integrations += [ingest.storage_integration, ingest.notification_integration if is_deployer else None]
    for name in dict.fromkeys(filter(None, integrations)):
        yield _grant(dialect, "USAGE", f"INTEGRATION {dialect.quote(name)}", role)


def task_grants(vault: Vault, dialect: Dialect, role: str) -> Iterator[str]:
    """A task runs as the role that created it. One without a warehouse is serverless."""
    yield _grant(dialect, "CREATE TASK", f"SCHEMA {dialect.schema(vault.settings.schemas.ledger)}", role)
    yield _grant(dialect, "EXECUTE TASK", "ACCOUNT", role)
    units = [unit for unit in derive_units(vault) if isinstance(unit, SourceUnit) and unit.model.source.table]
    if any(unit.layer in ("landing", "raw_vault") and not vault.settings.warehouse(unit.kind) for unit in units):
        yield _grant(dialect, "EXECUTE MANAGED TASK", "ACCOUNT", role)


def _grant(dialect: Dialect, privileges: str, place: str, role: str) -> str:
    return f"GRANT {privileges} ON {place} TO ROLE {dialect.quote(role)}"
