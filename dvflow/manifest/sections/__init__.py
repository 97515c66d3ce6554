"""Every key of a manifest. The descriptions are published in the JSON Schema and the reference."""

from __future__ import annotations

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.business import (
    ActivityMartSpec,
    ActivityStreamSpec,
    BridgeSpec,
    BusinessHubSpec,
    BusinessLinkSpec,
    BusinessSatelliteSpec,
    PitSpec,
)
from dvflow.manifest.sections.dedup import DedupSpec
from dvflow.manifest.sections.dimensions import DimensionSpec
from dvflow.manifest.sections.raw_vault import HubSourceSpec, HubSpec, LinkSourceSpec, LinkSpec, SatelliteSpec
from dvflow.manifest.sections.references import ReferenceSpec
from dvflow.manifest.sections.settings import (
    ChannelSpec,
    HashSpec,
    RetentionSpec,
    RetriesSpec,
    SchemasSpec,
    TableSpec,
    TenantSpec,
    TimeoutsSpec,
    TokensSpec,
    WarehousesSpec,
)
from dvflow.manifest.sections.sources import BadgeSpec, SourceSpec
from dvflow.manifest.sections.sql_marts import SqlMartSpec
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import Line


class ManifestSpec(Spec):
    """A dvflow manifest, or a file that one includes."""

    noun = "the manifest"
    name: values.VaultName | None = Field(None, description="The vault's name. Required in exactly one file.")
    include: values.FilePatterns = Field((), description="Further files or globs, relative to this file.")
    hash: HashSpec | None = Field(None, description="How keys and hashdiffs are hashed.")
    tenant: TenantSpec | None = Field(None, description="Multi-tenancy.")
    jira_id: Line | None = Field(None, description="The dv_jira_id of loaded rows. Default: N/A.")
    delta_views: bool = Field(False, description="Keep a view per target of what the next load would insert.")
    database: values.DatabaseName | None = Field(
        None, description="The database of every layer and table that names none."
    )
    schemas: SchemasSpec | None = Field(None, description="Each layer's schema or database.schema.")
    tables: tuple[TableSpec, ...] = Field((), description="Tables with names of your own, or that already exist.")
    column_names: dict[Line, Line] = Field({}, description="Your name for each of dvflow's, in all of 'tables'.")
    retention: RetentionSpec | None = Field(None, description="How long landing rows and ledger entries are kept.")
    retries: RetriesSpec | None = Field(None, description="How transient failures are retried.")
    timeouts: TimeoutsSpec | None = Field(None, description="How long dvflow waits.")
    templates: values.LocalPath | None = Field(
        None, description="A directory of template overrides, relative to this file."
    )
    warehouses: WarehousesSpec | None = Field(None, description="On Snowflake: a warehouse for each kind of unit.")
    tokens: TokensSpec | None = Field(None, description="Where the values of tokenised columns are kept.")
    alerts: tuple[ChannelSpec, ...] = Field((), description="Who is told of rejects, drift and held deliveries.")
    badges: tuple[BadgeSpec, ...] = Field((), description="The source systems.")
    sources: tuple[SourceSpec, ...] = Field((), description="Where deliveries come from, and their columns.")
    hubs: tuple[HubSpec, ...] = Field((), description="The business keys.")
    hub_sources: tuple[HubSourceSpec, ...] = Field((), description="Which columns of which source feed a hub.")
    links: tuple[LinkSpec, ...] = Field((), description="Relationships between hubs. Each also feeds its hubs.")
    link_sources: tuple[LinkSourceSpec, ...] = Field((), description="Further sources of links.")
    satellites: tuple[SatelliteSpec, ...] = Field((), description="The history of hubs and links.")
    references: tuple[ReferenceSpec, ...] = Field((), description="Code lists, with their history and no hub.")
    dedup: tuple[DedupSpec, ...] = Field((), description="Raw tables with repeated keys, and their consumer views.")
    business_satellites: tuple[BusinessSatelliteSpec, ...] = Field((), description="Satellites that rules fill.")
    business_links: tuple[BusinessLinkSpec, ...] = Field((), description="Links that rules fill.")
    business_hubs: tuple[BusinessHubSpec, ...] = Field((), description="Hubs that rules fill.")
    activity_streams: tuple[ActivityStreamSpec, ...] = Field((), description="Events, as Activity Schema streams.")
    activity_marts: tuple[ActivityMartSpec, ...] = Field((), description="Activities, enriched with others.")
    pits: tuple[PitSpec, ...] = Field((), description="Point-in-time tables.")
    bridges: tuple[BridgeSpec, ...] = Field((), description="Paths through links, at each snapshot.")
    dimensions: tuple[DimensionSpec, ...] = Field((), description="A hub's satellites, merged into one table.")
    marts: tuple[SqlMartSpec, ...] = Field((), description="Views and tables that are written in SQL.")
