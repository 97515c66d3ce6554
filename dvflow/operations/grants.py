"""The least privileges that each role needs, as a script for the schemas' owner to run after a deploy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace

from dvflow.dedup.dedup_sql import health_view
from dvflow.engines.snowflake import maskable, masking
from dvflow.errors import UsageError
from dvflow.handler import Grant, SqlContext
from dvflow.ledger.tables import load_history_view, load_process_view, loader_privileges
from dvflow.model.vault import Vault
from dvflow.operations import snowflake_grants
from dvflow.plan.derive import derive_units
from dvflow.plan.lineage import updated_by
from dvflow.plan.personal_data import personal_tables
from dvflow.plan.units import DedupUnit, RuleUnit, SourceUnit, SqlMartUnit, Unit
from dvflow.runner.handlers import handler_for
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class Roles:
    """The names of the roles to write grants for.

    Attributes:
        loader: Runs loads without DDL, and owns the objects of dedup entries.
        reader: Reads all that holds no personal data.
        pii_reader: Reads personal data too.
        admin: Deploys. It inherits the loader, and owns the dedup health view.
        inspector: Runs the commands that only read. It sees personal data, since `check` hashes the landed values.
    """

    loader: str | None = None
    reader: str | None = None
    pii_reader: str | None = None
    admin: str | None = None
    inspector: str | None = None


def grant_statements(
    vault: Vault, dialect: Dialect, roles: Roles, *, with_masking: bool = True, with_tasks: bool = False
) -> Iterator[str]:
    """Every object is named, since a grant on future tables would open up whatever is added later."""
    if not dialect.capabilities.roles:
        raise UsageError(f"{dialect.name} has no roles", "Protect the file, or choose another --dialect.")
    if with_tasks and not dialect.capabilities.streams:
        raise UsageError(f"{dialect.name} has no tasks", "Use --dialect snowflake, or leave out --tasks.")
    if with_tasks and not roles.loader:
        raise UsageError("Tasks run as the loader's role, and none is named", "Add --loader.")
    yield from dialect.database_checks(vault.named_schemas)
    context = SqlContext(dialect, vault.settings)
    if roles.loader:
        warehouses = [name for _, name in vault.settings.warehouses]
        yield from _granting(dialect, roles.loader, _loader_grants(vault, context), warehouses)
    if roles.reader:
        yield from _granting(dialect, roles.reader, _reader_grants(vault, context, with_pii=False), [])
        if roles.reader not in astuple(replace(roles, reader=None)):
            yield from _closing(vault, context, roles.reader)
    if roles.pii_reader:
        yield from _granting(dialect, roles.pii_reader, _reader_grants(vault, context, with_pii=True), [])
    if roles.inspector:
        warehouse = vault.settings.warehouse("default")
        yield from _granting(
            dialect, roles.inspector, _inspector_grants(vault, context), [warehouse] if warehouse else []
        )
    if dialect.capabilities.stages:
        for role in filter(None, (roles.loader, roles.inspector)):
            yield from snowflake_grants.integration_grants(vault, dialect, role, is_deployer=False)
    yield from _ownership(vault, context, roles)
    if with_tasks and roles.loader:
        yield from snowflake_grants.task_grants(vault, dialect, roles.loader)
    # These come last, so that all else is granted on an edition that refuses them.
    if with_masking and _can_mask(vault, dialect):
        if not roles.loader:
            raise UsageError(
                "Masking needs the loader's role, which must see the values to hash them",
                "Add --loader, or --no-masking.",
            )
        seeing = [role for role in dict.fromkeys([roles.loader, roles.pii_reader, roles.inspector]) if role]
        yield from masking.masking_statements(dialect, vault.settings, maskable.of_vault(vault), seeing, roles.admin)


def deployer_statements(vault: Vault, dialect: Dialect, role: str) -> Iterator[str]:
    """What the role needs to deploy. These name none of dvflow's objects, so they can run before there are any."""
    if not dialect.capabilities.streams:
        raise UsageError(
            f"There is no script to run before a deploy on {dialect.name}", "Deploy as the owner of the schemas."
        )
    context, units = SqlContext(dialect, vault.settings), list(_deployed_units(vault))
    grants = _loader_grants(vault, context) + _loader_owns(vault, context)
    made = {*updated_by(units), *(source.table for source in vault.sources if source.ingest)}
    made.update(grant.relation for unit in units for grant in _own_objects(unit, context))
    theirs = {table for unit in units for table in unit.outside_inputs} - made
    theirs.update(entry.table for entry in vault.dedups)
    yield from snowflake_grants.creation_grants(
        vault, dialect, [grant for grant in grants if grant.relation not in theirs], role
    )
    warehouses = [name for _, name in vault.settings.warehouses]
    yield from _granting(dialect, role, [grant for grant in grants if grant.relation in theirs], warehouses)
    yield from snowflake_grants.integration_grants(vault, dialect, role, is_deployer=True)


def unmasked_warning(vault: Vault, dialect: Dialect, *, with_masking: bool) -> str | None:
    """Says which personal data the script leaves without a mask, on an engine where one might be expected."""
    if not _can_mask(vault, dialect):
        return None
    remedy = "The script closes them to --reader, but any other role that can select from them sees the values."
    if not with_masking:
        return f"This script masks none of the tables that hold personal data. {remedy}"
    personal, tables = personal_tables(vault), []
    for unit in derive_units(vault):
        stores_rows = isinstance(unit, RuleUnit) or (isinstance(unit, SqlMartUnit) and not unit.is_view)
        if stores_rows and unit.relation in personal:
            tables.append(unit.target)
    if not tables:
        return None
    return f"Your own SQL fills these tables from personal data, and they have no masks: {', '.join(tables)}. {remedy}"


def _can_mask(vault: Vault, dialect: Dialect) -> bool:
    return dialect.capabilities.masking_policies and any(source.has_pii for source in vault.sources)


def _granting(dialect: Dialect, role: str, grants: Iterable[Grant], warehouses: list[str]) -> Iterator[str]:
    distinct_grants = dict.fromkeys(grants)
    schemas = dict.fromkeys(grant.relation.schema for grant in distinct_grants)
    yield from dialect.usage_grants(list(schemas), warehouses, role)
    yield from dict.fromkeys(dialect.grant(*grant, role) for grant in distinct_grants)


def _deployed_units(vault: Vault) -> Iterator[Unit]:
    """The units whose objects every deploy makes. Those of a retired source are made only if something reads them."""
    units = derive_units(vault, with_retired=True)
    read = {table for unit in units if not unit.is_retired for table in unit.inputs}
    read_sources = {unit.source for unit in units if unit.relation in read}
    for unit in units:
        if not (isinstance(unit, SourceUnit) and unit.model.source.is_retired) or unit.source in read_sources:
            yield unit


def _own_objects(unit: Unit, context: SqlContext) -> Iterator[Grant]:
    handler = handler_for(unit)
    yield from (Grant("SELECT", "TABLE", table.relation) for table in handler.tables(context))
    yield from (Grant("SELECT", "VIEW", view.relation) for view in handler.views(context))


def _loader_grants(vault: Vault, context: SqlContext) -> list[Grant]:
    grants = [Grant(privileges, "TABLE", table) for privileges, table in loader_privileges(vault, context.dialect)]
    grants.append(Grant("SELECT", "VIEW", load_process_view(vault.settings)))
    grants.append(Grant("SELECT", "VIEW", load_history_view(vault.settings)))
    for unit in _deployed_units(vault):
        # A run takes an object that it may not see for a missing one, even if it is retired.
        grants += _own_objects(unit, context) if unit.is_retired else handler_for(unit).loader_grants(context)
    # A handler takes what it reads for a table, although it may be a view or a dynamic table of another unit.
    known = [*grants, *_loader_owns(vault, context)]
    kinds = {grant.relation: grant.object_type for grant in known if grant.object_type != "TABLE"}
    return [
        grant._replace(object_type=kinds.get(grant.relation, "TABLE")) if grant.object_type == "TABLE" else grant
        for grant in grants
    ]


def _inspector_grants(vault: Vault, context: SqlContext) -> Iterator[Grant]:
    """SELECT on what the loader reads or owns, but for the locks of loads."""
    locks = {grant for unit in derive_units(vault) for grant in handler_for(unit).lock_grants(context)}
    for grant in _loader_grants(vault, context):
        if grant.object_type in ("STAGE", "FILE FORMAT"):  # `status` lists the files that wait
            yield grant
        elif "SELECT" in grant.privileges and grant not in locks:
            yield grant._replace(privileges="SELECT")
    yield from _loader_owns(vault, context)


def _loader_owns(vault: Vault, context: SqlContext) -> list[Grant]:
    """What it takes another role to read the objects that the loader is given."""
    return [
        Grant("SELECT", *owned) for unit in derive_units(vault) for owned in handler_for(unit).owned_by_loader(context)
    ]


def _reader_grants(vault: Vault, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
    yield Grant("SELECT", "VIEW", load_history_view(vault.settings))
    hidden = set() if with_pii else personal_tables(vault)
    for unit in _deployed_units(vault):
        # Of a dedup entry only the view has the rows. The other units' views show the same values as their tables.
        if unit.relation not in hidden or isinstance(unit, DedupUnit):
            grants = handler_for(unit).reader_grants(context, with_pii=with_pii)
            yield from (grant for grant in grants if grant.relation not in hidden)


def _closing(vault: Vault, context: SqlContext, reader: str) -> Iterator[str]:
    """Takes back what an earlier script may have granted, before those objects held personal data."""
    open_to_all = set(_reader_grants(vault, context, with_pii=False))
    for grant in dict.fromkeys(_reader_grants(vault, context, with_pii=True)):
        if grant not in open_to_all:
            yield context.dialect.revoke_reading(grant.relation, reader, grant.object_type)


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
