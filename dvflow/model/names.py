"""The name of every warehouse object that a flow owns."""

from __future__ import annotations

from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite, SatelliteType
from dvflow.model.relation import Relation
from dvflow.model.source import Source
from dvflow.model.vault import Flow, Settings

LEDGER_TABLES = (
    *("format", "deployments", "arrivals", "deliveries", "snapshots", "settlements"),
    *("gaps", "consumed", "loads", "turns", "alerts", "dedups", "refreshes"),
)
RESERVED_PREFIX = "dv_"
RESERVED_COLUMNS = ("error_code", "error_reason")


def default_satellite_name(type: SatelliteType, parent: str, source: Source) -> str:
    badge = source.badge.name
    return {
        "effectivity": f"{parent}_eff",
        "status_tracking": f"st_{parent}_{badge}",
        "record_tracking": f"rt_{parent}_{badge}",
        "extended_tracking": f"xt_{parent}_{badge}",
        "non_historised": f"nh_rv_{parent}_{badge}",
    }.get(type, f"{badge}_{source.name}")


def landing(flow: Flow) -> Relation:
    return flow.settings.schemas.landing.relation(flow.source.name)


def seen_rows(flow: Flow) -> Relation:
    """Fingerprints of the rows already taken from an append-only table."""
    return flow.settings.schemas.ledger.relation(f"seen_{flow.source.name}")


def rejected_rows(flow: Flow) -> Relation:
    return flow.settings.schemas.errors.relation(f"rej_{flow.source.name}")


def open_rejects(flow: Flow) -> Relation:
    return flow.settings.schemas.errors.relation(f"err_{flow.source.name}")


def reject_history(flow: Flow) -> Relation:
    return flow.settings.schemas.errors.relation(f"err_{flow.source.name}_history")


def rule_view(flow: Flow) -> Relation:
    return flow.settings.schemas.staging.relation(flow.source.name)


def staging(flow: Flow) -> Relation:
    return flow.settings.schemas.staging.relation(f"stg_{_badged(flow)}")


def staged(flow: Flow, feed: HubFeed | LinkFeed) -> Relation:
    """The view that has the feed's hash key: base staging, or the one that unravels its array."""
    if array := feed.unravelled:
        name = f"stg_ar_{_badged(flow)}_{array.staged_hashkey.removeprefix('dv_hashkey_')}"
        return flow.settings.schemas.staging.relation(name)
    return staging(flow)


def exceptions(flow: Flow) -> Relation:
    return flow.settings.schemas.errors.relation(f"exc_{flow.source.name}")


def load_staging(flow: Flow) -> Relation:
    return flow.settings.schemas.staging.relation(f"stage_{flow.source.name}")


def persistent_staging(flow: Flow) -> Relation:
    return flow.settings.schemas.staging.relation(f"psa_{flow.source.name}")


def trapped_keys(flow: Flow) -> Relation:
    return flow.settings.schemas.staging.relation(f"trp_{_badged(flow)}")


def secondary_staging(flow: Flow, satellite: Satellite) -> Relation | None:
    """None for the satellite types that read base staging directly."""
    usual = _usual_secondary_name(flow, satellite)
    if usual is None:
        return None
    first = next(other for other in flow.satellites if _usual_secondary_name(flow, other) == usual)
    name = usual if first.name == satellite.name else f"{usual}_{satellite.name}"
    schemas = flow.settings.schemas
    extended = schemas.extended_staging if satellite.type == "extended_tracking" else None
    return (extended or schemas.staging).relation(name)


def vault_table(flow: Flow, entity: Hub | Link | Satellite) -> Relation:
    return flow.settings.schemas.vault.relation(entity.table)


def stored_table(flow: Flow, entity: Hub | Link | Satellite) -> Relation:
    """Where the rows are. If that is not `vault_table`, the latter is a view."""
    named = flow.settings.named(entity.table)
    return named.relation if named else vault_table(flow, entity)


def current_view(table: Relation) -> Relation:
    return table.sibling(f"vc_{table.name}")


def history_view(table: Relation) -> Relation:
    return table.sibling(f"vh_{table.name}")


def delta_view(flow: Flow, entity: Hub | Link | Satellite) -> Relation:
    return flow.settings.schemas.staging.relation(f"delta_{entity.table}")


def stream(flow: Flow, entity: Hub | Link | Satellite) -> Relation:
    """A Kappa loader's own stream."""
    return flow.settings.schemas.staging.relation(f"str_{_badged(flow)}_to_{entity.table}_{entity.hashkey}")


def capture_stream(flow: Flow) -> Relation:
    """The stream from a Kappa source's table to its landing unit."""
    return flow.settings.schemas.staging.relation(f"str_{_badged(flow)}_to_landing")


def lock_table(settings: Settings, target: Relation) -> Relation:
    """The one-row table that a target's writer updates, on an engine with no other lock."""
    return settings.schemas.ledger.relation(f"lock_{target.schema.name}_{target.name}")


def _badged(flow: Flow) -> str:
    return flow.source.name if flow.source.rule else f"{flow.source.badge.name}_{flow.source.name}"


def _usual_secondary_name(flow: Flow, satellite: Satellite) -> str | None:
    feed: HubFeed | LinkFeed = satellite.feed
    role = f"_{feed.role}" if isinstance(feed, HubFeed) and feed.role else ""
    tracking = f"{flow.source.name}_{feed.parent.table}_{feed.staged_hashkey}"
    return {
        "effectivity": f"stg_ef_{_badged(flow)}",
        "status_tracking": f"stg_st_{_badged(flow)}_{feed.parent.table}{role}",
        "record_tracking": f"stg_rt_{tracking}",
        "extended_tracking": f"stg_xt_{tracking}",
        "multi_active": f"stg_ma_{_badged(flow)}_{satellite.table}",
    }.get(satellite.type)
