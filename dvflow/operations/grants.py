"""The least privileges that each role needs, as a script for the schemas' owner to run after a deploy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dvflow.dedup.dedup_sql import health_view
from dvflow.engines.snowflake.masking import masking_statements
from dvflow.errors import UsageError
from dvflow.handler import Grant, SqlContext
from dvflow.ledger.tables import load_history_view, load_process_view, loader_privileges
from dvflow.model.sql_marts import sql_marts
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.personal_data import personal_tables
from dvflow.plan.units import MartUnit, SqlMartUnit
from dvflow.runner.handlers import handler_for
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class Roles:
    """The names of the roles to write grants for.

    Attributes:
        loader: Runs loads without DDL, and owns the objects of dedup entries.
        reader: Reads all that holds no personal data.
        pii_reader: Reads personal data too.
        admin: Inherits the loader, and owns the dedup health view.
        inspector: Runs the commands that only read. It sees personal data, since `check` hashes the landed values.
    """

    loader: str | None = None
    reader: str | None = None
    pii_reader: str | None = None
    admin: str | None = None
    inspector: str | None = None


def grant_statements(vault: Vault, dialect: Dialect, roles: Roles) -> Iterator[str]:
    """Every object is named, since a grant on future tables would open up whatever is added later."""
    if not dialect.capabilities.roles:
        raise UsageError(f"{dialect.name} has no roles", "Protect the file, or choose another --dialect.")
    yield from dialect.database_checks(vault.named_schemas)
    context = SqlContext(dialect, vault.settings)
    if roles.loader:
        warehouses = [name for _, name in vault.settings.warehouses]
        yield from _granting(dialect, roles.loader, _loader_grants(vault, context), warehouses)
    if roles.reader:
        yield from _granting(dialect, roles.reader, _reader_grants(vault, context, with_pii=False), [])
    if roles.pii_reader:
        yield from _granting(dialect, roles.pii_reader, _reader_grants(vault, context, with_pii=True), [])
    if roles.inspector:
        warehouse = vault.settings.warehouse("default")
        yield from _granting(
            dialect, roles.inspector, _inspector_grants(vault, context), [warehouse] if warehouse else []
        )
    yield from _ownership(vault, context, roles)
    if dialect.capabilities.masking_policies and any(model.source.has_pii for model in vault.all_models):
        yield from masking_statements(vault, dialect, roles.loader, roles.pii_reader or roles.inspector)
        if roles.pii_reader and roles.inspector and roles.pii_reader != roles.inspector:
            yield dialect.inherit(roles.pii_reader, roles.inspector)  # which lets it see through the masks


def _granting(dialect: Dialect, role: str, grants: Iterable[Grant], warehouses: list[str]) -> Iterator[str]:
    distinct_grants = dict.fromkeys(grants)
    schemas = dict.fromkeys(grant.relation.schema for grant in distinct_grants)
    yield from dialect.usage_grants(list(schemas), warehouses, role)
    yield from dict.fromkeys(dialect.grant(*grant, role) for grant in distinct_grants)


def _loader_grants(vault: Vault, context: SqlContext) -> Iterator[Grant]:
    for privileges, table in loader_privileges(vault.settings):
        yield Grant(privileges, "TABLE", table)
    yield Grant("SELECT", "VIEW", load_process_view(vault.settings))
    yield Grant("SELECT", "VIEW", load_history_view(vault.settings))
    for unit in derive_units(vault):
        yield from handler_for(unit).loader_grants(context)


def _inspector_grants(vault: Vault, context: SqlContext) -> Iterator[Grant]:
    """SELECT on what the loader reads, but for the locks of loads, and the marts that no command inspects."""
    for _, table in loader_privileges(vault.settings):
        yield Grant("SELECT", "TABLE", table)
    yield Grant("SELECT", "VIEW", load_history_view(vault.settings))
    read_by_sql = {table for mart in sql_marts(vault.marts) for table in mart.inputs}
    for unit in derive_units(vault):
        if isinstance(unit, MartUnit) and not (isinstance(unit, SqlMartUnit) or unit.relation in read_by_sql):
            continue
        handler = handler_for(unit)
        lock_grants = set(handler.lock_grants(context))
        for grant in handler.loader_grants(context):
            if "SELECT" in grant.privileges and grant not in lock_grants:
                yield grant._replace(privileges="SELECT")


def _reader_grants(vault: Vault, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
    yield Grant("SELECT", "VIEW", load_history_view(vault.settings))
    hidden = set() if with_pii else personal_tables(vault)
    for unit in derive_units(vault):
        if unit.relation not in hidden:
            yield from handler_for(unit).reader_grants(context, with_pii=with_pii)


def _ownership(vault: Vault, context: SqlContext, roles: Roles) -> Iterator[str]:
    dialect = context.dialect
    if roles.loader:
        # This comes first, since Snowflake gives an object only to a role that the giver inherits.
        if roles.admin:
            yield dialect.inherit(roles.loader, roles.admin)
        for unit in derive_units(vault):
            for object_type, relation in handler_for(unit).owned_by_loader(context):
                yield dialect.give(object_type, relation, roles.loader)
    if roles.admin and vault.dedups:
        yield dialect.give("VIEW", health_view(dialect, vault.settings).relation, roles.admin)
