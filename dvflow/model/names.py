"""The name of every warehouse object that dvflow makes."""

from __future__ import annotations

from dvflow.model.dedup import Dedup
from dvflow.model.entities import Entity, HubFeed, LinkFeed, Satellite
from dvflow.model.relation import Relation, Schema
from dvflow.model.satellite_kinds import SATELLITE_KINDS, SatelliteType
from dvflow.model.source import Source
from dvflow.model.vault import Settings, SourceModel

LEDGER_TABLES = (
    "format",
    "deployments",
    "arrivals",
    "deliveries",
    "snapshots",
    "settlements",
    "gaps",
    "consumed",
    "loads",
    "outcomes",
    "failing",
    "turns",
    "alerts",
    "announcements",
    "dedups",
    "refreshes",
    "token_probes",
    "erasures",
    "comments",
)
RESERVED_PREFIX = "dv_"
RESERVED_COLUMNS = ("error_code", "error_reason")


def default_satellite_name(type: SatelliteType, parent: str, source: Source) -> str:
    return SATELLITE_KINDS[type].default_name.format(parent=parent, badge=source.badge.name, source=source.name)


def landing(model: SourceModel) -> Relation:
    return model.settings.schemas.landing.relation(model.source.name)


def seen_rows(model: SourceModel) -> Relation:
    """The table with the fingerprints of the rows already taken from an append-only table."""
    return model.settings.schemas.ledger.relation(f"seen_{model.source.name}")


def rejected_rows(model: SourceModel) -> Relation:
    return model.settings.schemas.errors.relation(f"rej_{model.source.name}")


def open_rejects(model: SourceModel) -> Relation:
    return model.settings.schemas.errors.relation(f"err_{model.source.name}")


def reject_history(model: SourceModel) -> Relation:
    return model.settings.schemas.errors.relation(f"err_{model.source.name}_history")


def rule_view(model: SourceModel) -> Relation:
    return model.settings.schemas.staging.relation(model.source.name)


def staging(model: SourceModel) -> Relation:
    return model.settings.schemas.staging.relation(f"stg_{_badged(model)}")


def staged(model: SourceModel, feed: HubFeed | LinkFeed) -> Relation:
    """The view that has the feed's hash key: base staging, or the one that unravels its array."""
    if array := feed.unravelled:
        name = f"stg_ar_{_badged(model)}_{array.staged_hashkey.removeprefix('dv_hashkey_')}"
        return model.settings.schemas.staging.relation(name)
    return staging(model)


def exceptions(model: SourceModel) -> Relation:
    """The view of the rows that were sent to review, with the verdict on each."""
    return model.settings.schemas.errors.relation(f"exc_{model.source.name}")


def load_staging(model: SourceModel) -> Relation:
    """The staging table that each load of persistent staging refills."""
    return model.settings.schemas.staging.relation(f"stage_{model.source.name}")


def persistent_staging(model: SourceModel) -> Relation:
    return model.settings.schemas.staging.relation(f"psa_{model.source.name}")


def trapped_keys(model: SourceModel) -> Relation:
    """The view with the hash keys of trapped rows."""
    return model.settings.schemas.staging.relation(f"trp_{_badged(model)}")


def secondary_staging(model: SourceModel, satellite: Satellite) -> Relation | None:
    """The view that turns deliveries into a satellite's observations, or None if it reads base staging directly."""
    name = _default_secondary_name(model, satellite)
    if name is None:
        return None
    # Where several satellites would share a name, the first one keeps it.
    first = next(other for other in model.satellites if _default_secondary_name(model, other) == name)
    if first.name != satellite.name:
        name = f"{name}_{satellite.name}"
    schemas = model.settings.schemas
    if satellite.kind.tracks_satellites and schemas.extended_staging:
        return schemas.extended_staging.relation(name)
    return schemas.staging.relation(name)


def vault_table(model: SourceModel, entity: Entity) -> Relation:
    return model.settings.schemas.vault.relation(entity.table)


def stored_table(model: SourceModel, entity: Entity) -> Relation:
    """The table that holds the entity's rows. If the user has named it, `vault_table` is a view of it."""
    named = model.settings.named(entity.table)
    return named.relation if named else vault_table(model, entity)


def current_view(table: Relation) -> Relation:
    return table.sibling(f"vc_{table.name}")


def history_view(table: Relation) -> Relation:
    return table.sibling(f"vh_{table.name}")


def delta_view(model: SourceModel, entity: Entity) -> Relation:
    return model.settings.schemas.staging.relation(f"delta_{entity.table}")


def stream(model: SourceModel, entity: Entity) -> Relation:
    """The stream that the entity's loader reads in Kappa mode."""
    return model.settings.schemas.staging.relation(f"str_{_badged(model)}_to_{entity.table}_{entity.hashkey}")


def capture_stream(model: SourceModel) -> Relation:
    """The stream from a Kappa or upserted table to its landing unit."""
    return model.settings.schemas.staging.relation(f"str_{_badged(model)}_to_landing")


def lock_table(settings: Settings, target: Relation) -> Relation:
    """The one-row table that a target's writer updates, on an engine with no other lock."""
    return settings.schemas.ledger.relation(f"lock_{target.schema.name}_{target.name}")


def deployment_lock(settings: Settings) -> Relation:
    """The name that a deploy or a migration locks, so that only one changes objects at a time."""
    return settings.schemas.ledger.relation("deployments")


def dedup_lock(settings: Settings, entry: Dedup) -> Relation:
    """The name that the writer of a dedup entry locks."""
    return settings.schemas.ledger.relation(f"dedup_{entry.name}")


def draft_schema(settings: Settings) -> Schema:
    """Where a rebuild makes the new tables. It exists only during one."""
    ledger = settings.schemas.ledger
    return Schema(f"{ledger.name}_new", ledger.database)


def kept_schema(settings: Settings) -> Schema:
    """Where a rebuild keeps the old tables."""
    ledger = settings.schemas.ledger
    return Schema(f"{ledger.name}_old", ledger.database)


def kept_copy(schema: Schema, table: Relation, moment: str) -> Relation:
    return schema.relation(f"{table.schema.name}_{table.name}_{moment}")


def _badged(model: SourceModel) -> str:
    """The source's name with its badge in front. A rule's name already starts with its badge."""
    return model.source.name if model.source.rule else f"{model.source.badge.name}_{model.source.name}"


def _default_secondary_name(model: SourceModel, satellite: Satellite) -> str | None:
    pattern = satellite.kind.staging_view
    if pattern is None:
        return None
    feed = satellite.feed
    return pattern.format(
        source=model.source.name,
        badged_source=_badged(model),
        satellite=satellite.table,
        parent_table=feed.parent.table,
        hashkey=feed.staged_hashkey,
        role_suffix=f"_{feed.role}" if isinstance(feed, HubFeed) and feed.role else "",
    )
