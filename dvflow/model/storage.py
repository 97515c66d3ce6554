"""Hubs, links and satellites that are stored under names of the user's choosing."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.model.entities import Hub, Link, Satellite
from dvflow.model.relation import Relation

_METADATA = (
    *("dv_applied_timestamp", "dv_load_timestamp", "dv_recordsource"),
    *("dv_tenant_id", "dv_task_id", "dv_jira_id", "dv_user_id"),
)


@dataclass(frozen=True)
class NamedTable:
    """The rows of `table` are stored in `relation`. A view with dvflow's own names stands where the table would."""

    table: str
    relation: Relation
    column_names: tuple[tuple[str, str], ...] = ()

    def stored_name(self, column: str) -> str:
        return next((stored for own, stored in self.column_names if own == column), column)


def nameable_columns(entity: Hub | Link | Satellite) -> tuple[str, ...]:
    if isinstance(entity, Hub):
        own = (*entity.business_key, "dv_collisioncode")
    elif isinstance(entity, Link):
        own = (*entity.participant_columns, *entity.identity)
    else:
        computed = () if entity.kind.holds_sets else entity.kind.state_columns  # dvflow numbers a set's rows itself
        own = ("dv_hashdiff", *(column.name for column in (*computed, *entity.payload)))
    return (entity.hashkey, *own, *_METADATA)
