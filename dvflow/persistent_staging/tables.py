"""The tables of a staging family."""

from __future__ import annotations

from dataclasses import replace

from dvflow.model import names
from dvflow.model.columns import BOOLEAN, TEXT, TIMESTAMP, Column
from dvflow.model.family import Family
from dvflow.model.vault import SourceModel
from dvflow.sqlgen.tables import Table, landed_type

WORK_TABLES = ("temp_work", "temp_work_current", "temp_work_delta", "temp_work_unchanged")
_STAMPED = ("load_timestamp", "record_source", "audit_id")


def family_tables(model: SourceModel) -> list[Table]:
    """The staging table, and the persistent one."""
    family, digest = family_of(model), model.settings.hash.type
    types = {"hash_key": digest, "hash_diff": digest, "is_deleted": BOOLEAN, "record_source": TEXT, "audit_id": TEXT}
    system = tuple(Column(name, types.get(role, TIMESTAMP)) for role, name in family.system_columns)
    data = tuple(Column(column.name, landed_type(column), optional=True) for column in model.source.columns)
    columns = (*system, *(Column(group.name, digest, optional=True) for group in family.key_groups), *data)
    return [
        Table(names.load_staging(model), columns),
        Table(names.persistent_staging(model), columns, ((system[0].name,),)),
    ]


def work_columns(model: SourceModel) -> list[Column]:
    roles = dict(family_of(model).system_columns)
    stamped = [roles[role] for role in _STAMPED]
    return [replace(column, optional=True) for column in family_tables(model)[0].columns if column.name not in stamped]


def family_of(model: SourceModel) -> Family:
    assert model.source.family is not None
    return model.source.family
