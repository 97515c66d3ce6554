"""Snowflake's masking policies for personal columns, and the probe by which a load knows that it sees through them."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError, UsageError
from dvflow.model import names
from dvflow.model.columns import TEXT, ColumnType
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings, SourceModel, Vault
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.tables import landed_type
from dvflow.sqlgen.templates import render


def probe_table(settings: Settings) -> Relation:
    return settings.schemas.ledger.relation("mask_probe")


def create_probe(dialect: Dialect, settings: Settings) -> str:
    table = dialect.relation(probe_table(settings))
    return f"CREATE TABLE IF NOT EXISTS {table} AS SELECT CAST('unmasked' AS VARCHAR) AS probe"


def count_unmasked(dialect: Dialect, settings: Settings) -> str:
    """A query that returns 0 to a role that would read personal values as NULL."""
    return f"SELECT COUNT(probe) FROM {dialect.relation(probe_table(settings))}"


def is_masked(engine: Engine) -> bool:
    """Whether the connection's role reads personal values as NULL."""
    has_masks = engine.dialect.capabilities.masking_policies and bool(engine.columns(probe_table(engine.settings)))
    return has_masks and not engine.value(count_unmasked(engine.dialect, engine.settings))


def refuse_masked_role(engine: Engine) -> None:
    """Stops a role that personal values are masked for, since it would load them as NULL."""
    if is_masked(engine):
        raise DvflowError(
            "Personal columns are masked for this role, so it would load them as NULL",
            "Run as the role that `dvflow grants --loader` named, or grant that role to this one.",
        )


def masking_statements(vault: Vault, dialect: Dialect, loader: str | None, pii_reader: str | None) -> Iterator[str]:
    """The statements that mask every personal column for all roles but `loader` and `pii_reader`."""
    if not loader:
        raise UsageError("Masking needs the loader's role, which must see the values to hash them", "Add --loader.")
    masked: list[tuple[Relation, str, ColumnType]] = []
    for model in vault.source_models.values():
        if model.source.has_pii:
            masked += _personal_columns(model)
    probe = probe_table(vault.settings)
    masked.append((probe, "probe", TEXT))
    yield create_probe(dialect, vault.settings)
    yield dialect.grant("SELECT", "TABLE", probe, "PUBLIC")
    ledger = vault.settings.schemas.ledger
    policies = {column_type.name: ledger.relation(f"mask_{column_type.name}") for _, _, column_type in masked}
    allowed = [dialect.fold(role) for role in (loader, pii_reader) if role]
    for name, policy in policies.items():
        native = dialect.type(ColumnType(name, 38, 0)).partition("(")[0]
        yield render("deploy/masking_policy", dialect, vault.settings, policy=policy, type=native, roles=allowed)
    for table, column, column_type in masked:
        yield (
            f"ALTER TABLE {dialect.relation(table)} MODIFY COLUMN {dialect.quote(column)}"
            f" SET MASKING POLICY {dialect.relation(policies[column_type.name])} FORCE"
        )


def _personal_columns(model: SourceModel) -> Iterator[tuple[Relation, str, ColumnType]]:
    """Yields the table, name and type of each stored column that can hold one of the source's personal values."""
    yield names.landing(model), "dv_unmapped", TEXT
    yield names.rejected_rows(model), "dv_surplus", TEXT
    for column in model.source.columns:
        if not column.pii:
            continue
        yield names.landing(model), column.name, landed_type(column)
        yield names.rejected_rows(model), column.name, TEXT
        for satellite in model.satellites:
            if column in satellite.payload:
                named_table = model.settings.named(satellite.table)
                stored_name = named_table.stored_name(column.name) if named_table else column.name
                yield names.stored_table(model, satellite), stored_name, column.type
