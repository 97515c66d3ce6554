"""The delta views of hubs and links, which several sources may feed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from dvflow.handler import SqlContext
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders
from dvflow.raw_vault.handler import loader_sql
from dvflow.raw_vault.keys import HubSql, LinkSql
from dvflow.sqlgen.ddl import View


def key_delta_views(context: SqlContext, models: Iterable[SourceModel]) -> Iterator[View]:
    """For each hub and link that the sources feed, a view of the keys that their next loads would insert."""
    if not context.settings.delta_views:
        return
    feeders: dict[Relation, list[HubSql | LinkSql]] = defaultdict(list)
    for model in models:
        for unit in loaders(model):
            sql = loader_sql(context, unit)
            if isinstance(sql, HubSql | LinkSql):
                feeders[names.delta_view(model, unit.entity)].append(sql)
    for view, (first, *others) in feeders.items():
        query = first.new_rows()
        if others:
            _, own_columns = first.staged_values()[0]
            query = first.render(
                "deploy/shared_delta_view",
                hashkey=first.unit.entity.hashkey,
                columns=[*own_columns, "dv_applied_timestamp", "dv_delivery_id", "dv_recordsource"],
                queries=[query, *(other.new_rows() for other in others)],
            )
        yield View(view, query)
