"""A rule's view, and the staging view over it."""

from __future__ import annotations

import json

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.business import REVENUE, Activity, JsonPath, Rule
from dvflow.model.columns import TEXT
from dvflow.model.vault import SourceModel
from dvflow.render import staging
from dvflow.render.parsing import parsed
from dvflow.render.peer_recipes import recipe_for
from dvflow.render.tables import landed_type
from dvflow.render.templates import render
from dvflow.render.timeline import END_OF_TIME, Mapped, staged_name


def rule_query(dialect: Dialect, model: SourceModel) -> str:
    rule = model.source.rule
    assert rule is not None
    if rule.events:
        return _activities(dialect, model, rule)
    if not rule.parts:
        listed = ", ".join(dialect.quote(column.name) for column in model.source.columns)
        return f"SELECT {listed}, dv_applied_timestamp FROM {dialect.relation(rule.outside[0])}"
    return "".join(part if isinstance(part, str) else dialect.relation(part) for part in rule.parts).strip()


def rule_staging(dialect: Dialect, model: SourceModel, mapped: Mapped) -> str:
    values = {}
    for column in model.source.columns:
        value = dialect.cast(dialect.quote(column.name), landed_type(column))
        values[column.name] = (
            f"CASE WHEN {dialect.trim(value)} <> '' THEN {value} END" if column.type == TEXT else value
        )
    hashes = staging.hashes(recipe_for(dialect, model.settings.hash), model, mapped)
    return render("business/rule_staging", dialect, model.settings, flow=model, values=values, hashes=hashes)


def faults(dialect: Dialect, model: SourceModel) -> str:
    feed = (model.link_feeds or model.hub_feeds)[0]
    identity, hashdiff = [feed.staged_hashkey], None
    for satellite in model.satellites:
        identity += [staged_name("childkey", satellite)] * satellite.has_child_key
        hashdiff = staged_name("hashdiff", satellite)
    return render(
        "business/faults",
        dialect,
        model.settings,
        flow=model,
        key=feed.key_columns,
        identity=identity,
        hashdiff=hashdiff,
    )


def _activities(dialect: Dialect, model: SourceModel, rule: Rule) -> str:
    def text_at(path: JsonPath | None) -> str:
        return dialect.json_text("e.dv_object", path) if path else dialect.cast("NULL", TEXT)

    def features_of(activity: Activity) -> str:
        """Written out, so that a feature without a value keeps its key."""
        members = (
            f"{dialect.literal(json.dumps(name, ensure_ascii=False) + ':')} || COALESCE({dialect.json_member('e.dv_object', path)}, 'null')"
            for name, path in activity.features
        )
        return " || ".join(filter(None, ("'{'", " || ',' || ".join(members), "'}'")))

    hub = model.hub_feeds[0].hub
    return render(
        "business/activities",
        dialect,
        model.settings,
        events=rule.events,
        hub=hub,
        hub_table=names.vault_table(model, hub),
        end_of_time=END_OF_TIME,
        text_at=text_at,
        features_of=features_of,
        name_of=lambda activity: dialect.literal(activity.name),
        revenue_of=lambda one: (
            parsed(dialect, text_at(one.revenue), REVENUE) if one.revenue else dialect.cast("NULL", REVENUE)
        ),
    )
