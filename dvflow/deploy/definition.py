"""The definition and the fingerprint that a source's part of the manifest is stored as.

Every key and value that this module writes is part of the stored format. A key that is renamed without a migration is
no longer compared, which would switch off its check against unsafe edits.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dvflow.deploy.logic import logic_of
from dvflow.deploy.native_facts import native_facts
from dvflow.ledger.deployments import Definition, Facts
from dvflow.ledger.format import hashing_facts
from dvflow.model import names
from dvflow.model.columns import Column, header_key
from dvflow.model.entities import Entity, HubFeed, KeyArray, LinkFeed, Satellite
from dvflow.model.fingerprints import fingerprint
from dvflow.model.source import Source
from dvflow.model.storage import nameable_columns
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loaders, source_units
from dvflow.plan.units import loader_id
from dvflow.sqlgen.templates import templates_digest
from dvflow.version import __version__

OUTDATED = "outdated"
"""A fact of a table that had left the manifest when its source was rebuilt. It needs a rebuild if it comes back."""


def definition_of(model: SourceModel) -> Definition:
    """What the manifest says today, without the history that earlier deployments add."""
    source = model.source
    inputs: dict[str, list[str]] = {}
    for feed in model.hub_feeds:
        inputs.setdefault(loader_id(model, feed.hub), []).append(json.dumps(_key_facts(feed), sort_keys=True))
    payloads = {}
    for satellite in model.satellites:
        payloads[satellite.table] = _names(satellite.payload)
        if satellite.kind.tracks_satellites:
            inputs[satellite.table] = [tracked.table for tracked in model.tracked_by(satellite)]
    if source.family:
        table = names.persistent_staging(model).name
        payloads[table] = _names(source.columns)
        inputs[table] = [json.dumps([source.family.filter, source.family.detect_deletes])]
    return Definition(
        fixed=dict(_fixed_facts(model)),
        payloads=payloads,
        inputs=inputs,
        columns_from=dict.fromkeys(_names(source.columns), 1),
        aliases_from={header_key(alias): 1 for column in source.columns for alias in column.aliases},
        row_sql=row_sql_of(source),
        pooled_from=1 if source.is_appended else None,
        logic=logic_of(model),
        retired=tuple(satellite.table for satellite in model.satellites if satellite.is_retired),
        personal=tuple(column.name for column in source.columns if column.pii),
        filled=tuple(dict.fromkeys([*(unit.entity.table for unit in loaders(model)), *payloads])),
        native=native_facts(model),
    )


def row_sql_of(source: Source) -> dict[str, str]:
    """The source's conditions, expressions and markers, by their stored codes."""
    conditions = {"where": source.where, "deleted_when": source.deleted_when, "truncated_when": source.truncated_when}
    texts = {key: sql.text for key, sql in conditions.items() if sql}
    for column in source.columns:
        if column.expression:
            texts[f"expression:{column.name}"] = column.expression.text
        if column.unchanged_marker:
            texts[f"unchanged_marker:{column.name}"] = column.unchanged_marker
    return texts


def merged(deployed: Definition, wanted: Definition, next_delivery: int) -> Definition:
    """The definition after an edit. What is new in `wanted` counts from the delivery `next_delivery` on."""

    def counted_from(known: dict[str, int], declared: Iterable[str]) -> dict[str, int]:
        # What has left the manifest is forgotten, since deliveries land without it until it comes back.
        return {name: known.get(name, next_delivery) for name in declared}

    attributes_from = dict(deployed.attributes_from)
    for table, payload in wanted.payloads.items():
        added = payload[len(deployed.payloads.get(table, payload)) :]
        if added:
            attributes_from[table] = attributes_from.get(table, {}) | dict.fromkeys(added, next_delivery)
    narrower_types, old_types = dict(deployed.narrower_types), deployed.column_types
    for name, new_type in wanted.column_types.items():
        if old_types.get(name, new_type) != new_type:
            narrower_types[name] = [*narrower_types.get(name, []), old_types[name]]
    return Definition(
        fixed=deployed.fixed | wanted.fixed,
        payloads=deployed.payloads | wanted.payloads,
        inputs=deployed.inputs | wanted.inputs,
        satellites_from=counted_from(
            deployed.satellites_from, [name for name in wanted.payloads if name not in wanted.retired]
        ),
        retired=wanted.retired,
        attributes_from=attributes_from,
        columns_from=counted_from(deployed.columns_from, wanted.columns_from),
        aliases_from=counted_from(deployed.aliases_from, wanted.aliases_from),
        row_sql=wanted.row_sql,
        narrower_types=narrower_types,
        former_names=deployed.former_names,
        filled=wanted.filled,
        personal=wanted.personal,
        pooled_from=(deployed.pooled_from or next_delivery) if wanted.pooled_from else None,
        logic=wanted.logic,
        native=wanted.native,
        dvflow_version=__version__,
    )


def source_fingerprint(model: SourceModel) -> str:
    """Changes with anything that shapes the source's tables and views: the manifest, a template or dvflow's version."""
    settings, source, schemas = model.settings, model.source, model.settings.schemas
    key_groups = source.family.key_groups if source.family else ()
    facts = {
        "version": __version__,
        "templates": templates_digest(settings),
        "units": [unit.id for unit in source_units(model)],
        "definition": replace(definition_of(model), logic=None).to_json(),  # an edit of the logic needs no DDL
        "schemas": [
            schemas.landing,
            schemas.staging,
            schemas.extended_staging,
            schemas.vault,
            schemas.errors,
            schemas.marts,
            schemas.ledger,
        ],
        "jira_id": settings.jira_id,
        "delta_views": settings.delta_views,
        "badge": [source.badge.tenant, source.badge.collision_code],
        "table": source.table,
        "kappa": source.is_kappa,
        "overwritten": source.is_overwritten,
        "cursor": bool(source.cursor),
        "key": _names(source.key),
        "complete_when": source.complete_when,
        "review": bool(source.review),
        "rule": source.rule.fingerprint if source.rule else None,
        "code_columns": [[feed.code_column, feed.tenant_column] for feed in model.hub_feeds],
        "key_groups": [[group.name, [_names(part) for part in group.parts]] for group in key_groups],
        "satellites": [[satellite.table, names.secondary_staging(model, satellite)] for satellite in model.satellites],
    }
    return fingerprint(facts)


def _fixed_facts(model: SourceModel) -> Iterator[tuple[str, Facts]]:
    source, schemas = model.source, model.settings.schemas
    source_facts = {
        "badge": source.badge.name,
        "hashing": hashing_facts(model.settings.hash),
        "delivery": source.delivery,
        "applied_column": source.applied_column.name if source.applied_column else None,
        "timezone": source.timezone,
        "order_by": _names(source.order_by),
        "pools_deliveries": source.pools_deliveries,
        "schemas": [schemas.landing.name, schemas.vault.name, schemas.errors.name],
    }
    if source.is_change_feed:
        source_facts |= {"key": _names(source.key), "previous_key": _names(source.previous_key)}
        source_facts["upserted"] = source.is_upserted
    yield f"source:{source.name}", source_facts
    if source.family:
        family_facts = {
            "key": _names(source.family.key),
            "normalisation": list(source.family.normalise_key),
            "system_columns": [name for _, name in source.family.system_columns],
        }
        yield f"persistent_staging:{source.name}", family_facts
    for column in source.columns:
        yield f"column:{column.name}", {"type": str(column.type), "protection": column.protection}
    for feed in model.hub_feeds:
        yield feed.hub.table, {"business_key": list(feed.hub.business_key)} | _storage_facts(model, feed.hub)
        yield feed.staged_hashkey, _key_facts(feed)
    for link_feed in model.link_feeds:
        link = link_feed.link
        participants: Facts = {"participants": list(link.participant_columns)}
        yield link.table, participants | _key_facts(link_feed) | _storage_facts(model, link)
    for satellite in model.satellites:
        yield satellite.table, _satellite_facts(satellite) | _storage_facts(model, satellite)


def _storage_facts(model: SourceModel, entity: Entity) -> Facts:
    facts = {"place": str(names.stored_table(model, entity))}
    named = model.settings.named(entity.table)
    if named:
        for column in nameable_columns(entity):
            facts[f"stored_name:{column}"] = named.stored_name(column)
    return facts


def _key_facts(feed: HubFeed | LinkFeed) -> Facts:
    hub_feeds = feed.participants if isinstance(feed, LinkFeed) else (feed,)
    return {
        "key_columns": _names(feed.key_columns),
        "key_treatment": [hub_feed.treatment for hub_feed in hub_feeds],
        "array": [_array_facts(hub_feed.array) for hub_feed in hub_feeds if hub_feed.array],
        "collision_code": [hub_feed.collision_code for hub_feed in hub_feeds],
        "tenant": [hub_feed.tenant for hub_feed in hub_feeds],
    }


def _array_facts(array: KeyArray) -> Facts:
    return {"kind": array.kind, "separator": array.separator, "columns": ", ".join(_names(array.columns))}


def _satellite_facts(satellite: Satellite) -> Facts:
    endings = {
        "ends_on_absence": satellite.ends_on_absence,
        "start_date": satellite.start_date and satellite.start_date.name,
        "end_date": satellite.end_date and satellite.end_date.name,
    }
    return {
        **{fact: value for fact, value in endings.items() if value},
        "type": satellite.type,
        "variant": satellite.variant,
        "parent": satellite.feed.parent.table,
        "sequence": _names(satellite.sequence),
        "child_key": _names(satellite.child_key),
        "driver_keys": [driver.link_column for driver in satellite.drivers],
        **_key_facts(satellite.feed),
    }


def _names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
