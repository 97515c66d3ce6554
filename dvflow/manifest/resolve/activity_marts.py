"""Enriched marts, which add the values of other activities and of satellites to one activity's rows."""

from __future__ import annotations

from collections.abc import Mapping

from dvflow.manifest.report import quote
from dvflow.manifest.resolve.mart_scope import MartScope
from dvflow.manifest.sections.business import ActivityMartSpec, AppendSpec, AsOfSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.values import parse_type
from dvflow.model.business import REVENUE, JsonPath
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import Hub, Satellite
from dvflow.model.marts import ActivityTable, Appended, EnrichedMart
from dvflow.model.relation import Relation


def resolve_activity_mart(scope: MartScope, spec: ActivityMartSpec, relation: Relation) -> EnrichedMart:
    hub = scope.find("hub", scope.hubs, spec.entity, spec.at("entity"))
    tables = {
        mart.activity: mart
        for mart in scope.vault.marts
        if isinstance(mart, ActivityTable) and mart.stream.feed.parent == hub
    }
    cohort = scope.find("activity", tables, spec.activity, spec.at("activity"))
    appended = tuple(_appended(scope, entry, tables) for entry in spec.append)
    as_of = tuple(_as_of(scope, entry, hub) for entry in spec.as_of)
    names = [column.name for column in (*cohort.stream.carried, *cohort.stream.payload)]
    inputs = [cohort.relation, *(column.table for column in appended)]
    for satellite, attributes in as_of:
        names += [column.name for column in attributes]
        inputs += scope.tables(satellite)
    for column in appended:
        names += [column.name, f"{column.name}_at", f"{column.name}_id"]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        message = f"The mart would have two columns called {quote(repeated)}"
        raise scope.wrong(spec.at(), message, "Rename or leave out one.")
    return EnrichedMart(
        name=relation.name,
        relation=relation,
        inputs=tuple(dict.fromkeys(inputs)),
        description=spec.description,
        labels=labels_of(spec),
        cohort=cohort,
        occurrence=spec.occurrence,
        appended=appended,
        as_of=as_of,
    )


def _appended(scope: MartScope, spec: AppendSpec, tables: Mapping[str, ActivityTable]) -> Appended:
    table = scope.find("activity", tables, spec.activity, spec.at("activity"))
    feature = None
    value_type = REVENUE
    if spec.feature:
        feature = scope.find("feature", _features(table), spec.feature, spec.at("feature"))
        value_type = parse_type(spec.type) if spec.type else TEXT
    if spec.aggregate in ("sum", "avg") and not value_type.is_numeric:
        raise scope.wrong(spec.at("aggregate"), f"'{spec.aggregate}' needs a number", "Give the feature's 'type'.")
    if spec.gives("aggregate") and not spec.relationship.startswith("aggregate"):
        raise scope.wrong(spec.at("aggregate"), f"{spec.relationship} takes one row", "Remove 'aggregate'.")
    return Appended(spec.name, table.relation, spec.relationship, value_type, spec.aggregate, feature)


def _as_of(scope: MartScope, spec: AsOfSpec, hub: Hub) -> tuple[Satellite, tuple[Column, ...]]:
    satellite = scope.satellite(hub, spec.satellite, spec.at("satellite"), allow_sets=False)
    attributes = {column.name: column for column in satellite.attributes}
    names = spec.attributes or tuple(attributes)
    return satellite, tuple(scope.find("attribute", attributes, name, spec.at("attributes")) for name in names)


def _features(table: ActivityTable) -> dict[str, JsonPath]:
    """Map each feature of the table's activity to its path in `feature_json`."""
    rule = table.stream.source.rule
    assert rule is not None
    activities = [activity for feed in rule.events for activity in feed.activities if activity.name == table.activity]
    return {name: (name,) for activity in activities for name, _ in activity.features}
