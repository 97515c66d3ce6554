"""The tables of a staging family."""

from __future__ import annotations

from dataclasses import replace

from dvflow.model import names
from dvflow.model.columns import BOOLEAN, TEXT, TIMESTAMP, Column
from dvflow.model.family import Family
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.tables import Table, landed_type

WORK_TABLES = ("temp_work", "temp_work_current", "temp_work_delta", "temp_work_unchanged")
_STAMPED_ROLES = ("load_timestamp", "record_source", "audit_id")


def family_tables(model: SourceModel) -> list[Table]:
    """Returns the staging table and the persistent one."""
    columns = family_columns(model)
    hash_key = columns[0]
    return [
        Table(names.load_staging(model), columns),
        Table(names.persistent_staging(model), columns, ((hash_key.name,),)),
    ]


def family_columns(model: SourceModel) -> tuple[Column, ...]:
    """Returns the columns of both tables: the system columns, a hash for each key group, and the source's columns."""
    family = family_of(model)
    digest = model.settings.hash.type
    types = {"hash_key": digest, "hash_diff": digest, "is_deleted": BOOLEAN, "record_source": TEXT, "audit_id": TEXT}
    return (
        *(Column(name, types.get(role, TIMESTAMP)) for role, name in family.system_columns),
        *(Column(group.name, digest, optional=True) for group in family.key_groups),
        *(Column(column.name, landed_type(column), optional=True) for column in model.source.columns),
    )


def work_columns(model: SourceModel) -> list[Column]:
    """Returns the columns of the work tables, which leave out those that a load stamps on every row."""
    stamped = [name for role, name in family_of(model).system_columns if role in _STAMPED_ROLES]
    return [replace(column, optional=True) for column in family_columns(model) if column.name not in stamped]


def family_of(model: SourceModel) -> Family:
    assert model.source.family is not None
    return model.source.family
