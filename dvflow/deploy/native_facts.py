"""What a definition stores about Snowflake's own objects. Every key and value here is part of the stored format."""

from __future__ import annotations

from dvflow.engines.snowflake import stages
from dvflow.ledger.deployments import Facts
from dvflow.model import names
from dvflow.model.dedup import Dedup
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import active_loaders


def native_facts(model: SourceModel) -> Facts:
    """Empty for a source that has no table. A retired one keeps its settings, but has no stream and no pipe."""
    source, ingest = model.source, model.source.ingest
    if source.table is None:
        return {}
    streams, pipes = [], []
    if not source.is_retired:
        if source.is_kappa:
            streams = [
                names.capture_stream(model),
                *(names.stream(model, unit.entity) for unit in active_loaders(model)),
            ]
        elif source.is_upserted and not (source.dedup or ingest):
            streams = [names.capture_stream(model)]
        if ingest and ingest.method == "pipe":
            pipes = [stages.pipe(source.table)]
    facts: Facts = {"table": _stored([source.table]), "streams": _stored(streams), "pipes": _stored(pipes)}
    if ingest:
        facts["ingest"] = {
            "method": ingest.method,
            "stage": f"{ingest.stage.schema}.{ingest.stage.name}",
            "format": ingest.format,
            "url": ingest.url,
            "storage_integration": ingest.storage_integration,
            "notification_integration": ingest.notification_integration,
            "pattern": ingest.pattern,
            "infer_schema": ingest.infer_schema,
        }
    return facts


def dedup_facts(entry: Dedup) -> Facts:
    return {} if entry.version == "v1" else {"dynamic_tables": _stored([entry.live_table])}


def relations(facts: Facts, kind: str) -> list[Relation]:
    """The `table`, `streams`, `pipes` or `dynamic_tables` of those facts."""
    return [Schema(schema, database).relation(name) for database, schema, name in facts.get(kind, ())]


def no_longer_wanted(deployed: Facts, wanted: Facts, kind: str) -> list[Relation]:
    """An object stays the same if the manifest only starts or stops to name its database."""
    kept = relations(wanted, kind)
    return [old for old in relations(deployed, kind) if not any(_is_same(old, new) for new in kept)]


def changed_keys(deployed: Facts, wanted: Facts) -> list[str]:
    """The keys of `ingest` that differ. There are none unless both have `ingest`."""
    before, after = deployed.get("ingest"), wanted.get("ingest")
    return [key for key in after if before[key] != after[key]] if before and after else []


def _is_same(one: Relation, other: Relation) -> bool:
    databases = {relation.schema.database.casefold() for relation in (one, other) if relation.schema.database}
    return len(databases) < 2 and str(one).casefold() == str(other).casefold()


def _stored(found: list[Relation]) -> list[list[str | None]]:
    return [[relation.schema.database, relation.schema.name, relation.name] for relation in found]
