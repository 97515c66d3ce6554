"""Hubs, links and satellites that are stored under names of the user's choosing."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.relation import Relation

_METADATA = (
    "dv_applied_timestamp",
    "dv_load_timestamp",
    "dv_recordsource",
    "dv_tenant_id",
    "dv_task_id",
    "dv_jira_id",
    "dv_user_id",
)


@dataclass(frozen=True)
class NamedTable:
    """A vault `table` whose rows are stored in the user's `relation`.

    `column_names` pairs dvflow's name of a column with its stored name. A view with dvflow's names stands where the
    table would otherwise be.
    """

    table: str
    relation: Relation
    column_names: tuple[tuple[str, str], ...] = ()

    def stored_name(self, column: str) -> str:
        return next((stored for name, stored in self.column_names if name == column), column)


def nameable_columns(entity: Hub | Link | Satellite) -> tuple[str, ...]:
    """Return the entity's columns that a user may store under another name."""
    if isinstance(entity, Hub):
        columns = (*entity.business_key, "dv_collisioncode")
    elif isinstance(entity, Link):
        columns = (*entity.participant_columns, *entity.identity)
    else:
        computed = () if entity.kind.holds_sets else entity.kind.state_columns  # dvflow numbers a set's rows itself
        columns = ("dv_hashdiff", *(column.name for column in (*computed, *entity.payload)))
    return (entity.hashkey, *columns, *_METADATA)
