"""Snowflake's masking policies for personal columns, and the probe by which a load knows that it sees through them.

The script of `dvflow grants` turns masking on, and says who sees the values. From then on, deploys keep the policies on
the right columns.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dvflow.engines.base import Engine
from dvflow.engines.snowflake.maskable import Maskable
from dvflow.errors import DvflowError, TransientError
from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, JSON, TEXT, TIMESTAMP, ColumnType
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.templates import render

# A policy fits one type. There is one for each, so that a deploy finds one for whatever type a column gets.
_TYPES = (TEXT, INTEGER, ColumnType("decimal", 38, 0), FLOAT, BOOLEAN, DATE, TIMESTAMP, JSON)


def probe_table(settings: Settings) -> Relation:
    return settings.schemas.ledger.relation("mask_probe")


def create_probe(dialect: Dialect, settings: Settings) -> str:
    table = dialect.relation(probe_table(settings))
    return f"CREATE TABLE IF NOT EXISTS {table} AS SELECT CAST('unmasked' AS VARCHAR) AS probe"


def count_unmasked(dialect: Dialect, settings: Settings) -> str:
    """A query that returns 0 to a role that would read personal values as NULL."""
    return f"SELECT COUNT(probe) FROM {dialect.relation(probe_table(settings))}"


def is_on(engine: Engine) -> bool:
    """Whether the script of `dvflow grants` has turned masking on for this vault."""
    if not engine.dialect.capabilities.masking_policies:
        return False
    return any(column.masking_policy for column in engine.columns(probe_table(engine.settings)))


def is_masked(engine: Engine) -> bool:
    """Whether the connection's role reads personal values as NULL."""
    has_masks = engine.dialect.capabilities.masking_policies and bool(engine.columns(probe_table(engine.settings)))
    return has_masks and not engine.value(count_unmasked(engine.dialect, engine.settings))


def refuse_masked_role(engine: Engine) -> None:
    """Stops a role that personal values are masked for, since it would write them as NULL."""
    if is_masked(engine):
        raise DvflowError(
            "Personal columns are masked for this role, so it would load them as NULL",
            "Run as the role that `dvflow grants --loader` named, or grant that role to this one.",
        )


def masking_statements(
    dialect: Dialect, settings: Settings, columns: Iterable[Maskable], seeing: Sequence[str], deployer: str | None
) -> Iterator[str]:
    """The statements that mask the personal columns for all roles but those `seeing`. They are safe to repeat."""
    for type in _TYPES:
        yield from policy_statements(dialect, settings, type, seeing)
        if deployer:
            yield dialect.grant("APPLY", "MASKING POLICY", _policy(dialect, type), deployer)
    # The probe comes first, so that no load reads a masked column without knowing it.
    probe = probe_table(settings)
    yield create_probe(dialect, settings)
    yield dialect.grant("SELECT", "TABLE", probe, "PUBLIC")
    yield set_policy(dialect, probe, "probe", TEXT)
    for column in columns:
        if column.is_personal:
            yield set_policy(dialect, column.table, column.name, column.type, may_be_absent=column.is_retired)


def policy_statements(dialect: Dialect, settings: Settings, type: ColumnType, seeing: Sequence[str]) -> tuple[str, str]:
    """One creates the policy, and one sets its roles if it exists. A policy that is on a column cannot be replaced."""
    policy, native = _policy(dialect, type), dialect.type(type).partition("(")[0]
    roles = [dialect.fold(role) for role in seeing]
    creation = render("deploy/masking_policy", dialect, settings, policy=policy, type=native, roles=roles)
    return creation, f"ALTER MASKING POLICY {dialect.relation(policy)} SET BODY ->{creation.partition('->')[2]}"


def set_policy(dialect: Dialect, table: Relation, column: str, type: ColumnType, *, may_be_absent: bool = False) -> str:
    altering = f"ALTER TABLE {'IF EXISTS ' if may_be_absent else ''}{dialect.relation(table)}"
    policy = dialect.relation(_policy(dialect, type))
    return f"{altering} MODIFY COLUMN {dialect.quote(column)} SET MASKING POLICY {policy} FORCE"


def carry_over(dialect: Dialect, table: Relation, old: StoredColumn, name: str, type: ColumnType) -> Iterator[str]:
    """Masks the column `name`, which is about to get the values of `old`, if that one is masked."""
    if old.masking_policy and not _has_own_policy(dialect, old):
        raise DvflowError(
            f"The column {old.name} of {table} must be copied to get another type, and that would lose its masking"
            f" policy {old.masking_policy}",
            "Unset that policy, run this command again, and then set one for the new type.",
        )
    if old.masking_policy:
        yield set_policy(dialect, table, name, type)


def follow(engine: Engine, columns: Iterable[Maskable]) -> None:
    """If masking is on, masks those of the columns that are personal, and takes dvflow's policies off the others."""
    if not is_on(engine):
        return
    for column, statement in list(differences(engine, columns)):
        try:
            engine.execute(statement)
        except TransientError:
            raise
        except DvflowError as error:
            raise DvflowError(
                f"The masking of {column.name} in {column.table} could not be changed. {error.cause}",
                "Run the masking statements of `dvflow grants` again, with --admin naming this role.",
            ) from None


def follow_copy(engine: Engine, table: Relation, copy: Relation, personal_names: Iterable[str]) -> None:
    """Masks in a table's `copy` what is masked in the table, and the columns that have become personal since."""
    if not engine.dialect.capabilities.masking_policies:
        return
    personal = {engine.dialect.fold(name) for name in personal_names}
    masked = [column for column in engine.columns(table) if column.masking_policy or column.name in personal]
    if masked:
        follow(engine, [Maskable(copy, column.name, TEXT, is_personal=True) for column in masked])


def differences(engine: Engine, columns: Iterable[Maskable]) -> Iterator[tuple[Maskable, str]]:
    """Each stored column that is masked wrongly, with the statement that mends it. It leaves a user's policy alone."""
    dialect = engine.dialect
    by_table: dict[Relation, dict[str, Maskable]] = defaultdict(dict)
    for column in columns:
        by_table[column.table][dialect.fold(column.name)] = column
    for table, wanted in by_table.items():
        for stored in engine.columns(table):
            if stored.name not in wanted:
                continue
            column = replace(wanted[stored.name], type=_type_of(stored))
            if column.is_personal and not stored.masking_policy:
                yield column, set_policy(dialect, table, column.name, column.type)
            elif not column.is_personal and _has_own_policy(dialect, stored):
                altering = f"ALTER TABLE {dialect.relation(table)} MODIFY COLUMN {dialect.quote(column.name)}"
                yield column, f"{altering} UNSET MASKING POLICY"


def _policy(dialect: Dialect, type: ColumnType) -> Relation:
    return dialect.functions.relation(f"mask_{type.name}")


def _has_own_policy(dialect: Dialect, column: StoredColumn) -> bool:
    """Snowflake names a column's policy with its database and schema."""
    full_name = (column.masking_policy or "").replace('"', "")
    return any(full_name.endswith(dialect.fold(f".{_policy(dialect, type)}")) for type in _TYPES)


def _type_of(column: StoredColumn) -> ColumnType:
    return TIMESTAMP if column.is_timestamp else column.type or JSON
