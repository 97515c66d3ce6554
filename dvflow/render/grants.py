"""The least privileges that each role needs, as a script for the schemas' owner to run after a deploy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units, loaders
from dvflow.plan.units import MartUnit, SatelliteUnit, SourceUnit
from dvflow.render import objects
from dvflow.render.dedup import health_view, internal_relations
from dvflow.render.ledger_tables import ledger_tables
from dvflow.render.marts import MartSql
from dvflow.render.masking import masking_statements
from dvflow.render.timeline import Mapped

Grant = tuple[str, str, Relation]
"""Privileges, the kind of object, and the object."""


@dataclass(frozen=True)
class Roles:
    """The loader runs without DDL. The reader sees nothing that holds personal data; the PII reader sees that too.

    The loader owns a dedup entry's objects. The administrator inherits that role, and owns the health view.
    """

    loader: str | None = None
    reader: str | None = None
    pii_reader: str | None = None
    admin: str | None = None


def grant_statements(vault: Vault, dialect: Dialect, roles: Roles) -> Iterator[str]:
    """Every object is named: a grant on future tables would open up whatever is added later."""
    if not dialect.capabilities.roles:
        raise UsageError(f"{dialect.name} has no roles", "Protect the file, or choose another --dialect.")
    models = vault.all_models
    wanted = [
        (roles.loader, list(_loading(vault, dialect))),
        (roles.reader, list(_reading_all(vault, dialect, with_pii=False))),
        (roles.pii_reader, list(_reading_all(vault, dialect, with_pii=True))),
    ]
    for role, grants in wanted:
        if role:
            warehouses = [name for _, name in vault.settings.warehouses] if role == roles.loader else []
            schemas = dict.fromkeys(relation.schema for _, _, relation in grants)
            yield from dialect.usage_grants(list(schemas), warehouses, role)
            yield from dict.fromkeys(dialect.grant(*grant, role) for grant in grants)
    yield from _owning(vault, dialect, roles)
    if dialect.capabilities.masking_policies and any(model.source.has_pii for model in models):
        yield from masking_statements(vault, dialect, roles.loader, roles.pii_reader)


def _loading(vault: Vault, dialect: Dialect) -> Iterator[Grant]:
    settings = vault.settings
    pruning = ", DELETE" * (settings.retention.ledger is not None)
    further = {
        "deliveries": ", UPDATE",
        "loads": pruning,
        "arrivals": pruning,
        "dedups": ", UPDATE, DELETE",
        "refreshes": ", DELETE",
    }
    for name, table in ledger_tables(settings.schemas.ledger).items():
        is_owners = name in ("format", "deployments")
        yield "SELECT" if is_owners else f"SELECT, INSERT{further.get(name, '')}", "TABLE", table.relation
    yield "SELECT", "VIEW", objects.load_process_view(dialect, settings).relation
    for mart in vault.marts:
        is_dynamic = MartSql(dialect, settings, mart).is_dynamic
        yield (
            ("SELECT, OPERATE, MONITOR", "DYNAMIC TABLE", mart.relation)
            if is_dynamic
            else ("SELECT, INSERT, DELETE", "TABLE", mart.relation)
        )
    locked = [
        *(mart.relation for mart in vault.marts),
        *(settings.schemas.ledger.relation(f"dedup_{one.name}") for one in vault.dedups),
    ]
    for target in locked if dialect.capabilities.lock_tables else ():
        yield "SELECT, UPDATE", "TABLE", names.lock_table(settings, target)
    yield from (("SELECT, UPDATE" if one.version == "v1" else "SELECT", "TABLE", one.table) for one in vault.dedups)
    for model in vault.all_models:
        yield from (("SELECT", "TABLE", table) for table in (model.source.rule.outside if model.source.rule else ()))
        for table in objects.flow_tables(dialect, model):
            is_pruned = table.relation == names.landing(model) and settings.retention.landing is not None
            is_pruned |= table.relation == names.load_staging(model)
            yield f"SELECT, INSERT{', DELETE' * is_pruned}", "TABLE", table.relation
        yield from (("SELECT", "VIEW", view.relation) for view in objects.flow_views(dialect, model, Mapped()))
        for target in objects.flow_targets(model) if dialect.capabilities.lock_tables else ():
            yield "SELECT, UPDATE", "TABLE", names.lock_table(settings, target)
        yield from _reading_source(model, dialect)


def _reading_source(model: SourceModel, dialect: Dialect) -> Iterator[Grant]:
    table, ingest = model.source.table, model.source.ingest
    if table and ingest and ingest.method == "external_table":
        yield "SELECT", "EXTERNAL TABLE", table
    elif table:
        yield "SELECT, INSERT, EVOLVE SCHEMA" if ingest and ingest.method == "copy" else "SELECT", "TABLE", table
    if table and ingest:
        yield "USAGE" if ingest.url else "READ", "STAGE", ingest.stage
        yield "USAGE", "FILE FORMAT", table.sibling(f"ff_{table.name}")
    if model.source.is_kappa and dialect.capabilities.streams:
        yield "SELECT", "STREAM", names.capture_stream(model)
        yield from (("SELECT", "STREAM", names.stream(model, unit.entity)) for unit in loaders(model))


def _owning(vault: Vault, dialect: Dialect, roles: Roles) -> Iterator[str]:
    # First, since Snowflake gives an object only to a role that the giver inherits.
    if roles.admin and roles.loader:
        yield dialect.inherit(roles.loader, roles.admin)
    for source in vault.sources if roles.loader else ():
        if source.table and source.ingest and source.ingest.method == "external_table":  # only its owner may refresh it
            yield dialect.give("EXTERNAL TABLE", source.table, roles.loader or "")
    for entry in vault.dedups if roles.loader else ():
        for relation in (*[entry.view] * entry.has_view, entry.coverage):
            yield dialect.give("VIEW", relation, roles.loader or "")
        for relation in internal_relations(dialect, entry):
            kind = "TABLE"
            if dialect.capabilities.dynamic_tables and not relation.name.endswith("_hist"):
                kind = "DYNAMIC TABLE"
            is_view = dialect.capabilities.dynamic_tables and relation.name.startswith(f"{entry.name}_dup")
            yield dialect.give("VIEW" if is_view else kind, relation, roles.loader or "")
    if roles.admin and vault.dedups:
        yield dialect.give("VIEW", health_view(dialect, vault.settings).relation, roles.admin)


def _reading_all(vault: Vault, dialect: Dialect, *, with_pii: bool) -> Iterator[Grant]:
    hidden = set() if with_pii else personal_tables(vault)
    for model in vault.all_models:
        yield from _reading(model, hidden, with_pii=with_pii)
    for mart in (mart for mart in vault.marts if mart.relation not in hidden):
        yield "SELECT", "DYNAMIC TABLE" if MartSql(dialect, vault.settings, mart).is_dynamic else "TABLE", mart.relation
    for entry in vault.dedups:
        yield from (("SELECT", "VIEW" if entry.has_view else "TABLE", entry.view), ("SELECT", "VIEW", entry.coverage))
        yield from (("SELECT", "TABLE", table) for table in entry.reader_tables)


def personal_tables(vault: Vault) -> set[Relation]:
    """What is derived from personal data counts as personal. A PIT or a bridge holds only keys."""
    found: set[Relation] = set()
    for unit in derive_units(vault):
        rule = unit.model.source.rule if isinstance(unit, SourceUnit) else None
        reads = [*rule.inputs, *map(vault.settings.schemas.staging.relation, rule.rules)] if rule else []
        reads += unit.mart.inputs if isinstance(unit, MartUnit) and unit.kind not in ("pit", "bridge") else ()
        if (isinstance(unit, SatelliteUnit) and unit.satellite.has_pii) or found.intersection(reads):
            found |= {unit.relation, *([names.rule_view(unit.model)] if rule and isinstance(unit, SourceUnit) else [])}
    return found


def _reading(model: SourceModel, hidden: set[Relation], *, with_pii: bool) -> Iterator[Grant]:
    for unit in (unit for unit in loaders(model) if unit.relation not in hidden):
        yield "SELECT", "TABLE", names.stored_table(model, unit.entity)
        if model.settings.named(unit.entity.table):
            yield "SELECT", "VIEW", unit.relation
        if unit.entity in model.satellites:
            yield "SELECT", "VIEW", names.current_view(unit.relation)
            yield "SELECT", "VIEW", names.history_view(unit.relation)
    if (with_pii or not model.source.has_pii) and not model.source.rule:
        yield "SELECT", "VIEW", names.open_rejects(model)
        yield "SELECT", "VIEW", names.reject_history(model)
