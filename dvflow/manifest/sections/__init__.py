"""Every key of a manifest.

The descriptions are published in the JSON Schema and in docs/manifest.md, which shows words in single quotes as code.
"""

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
    name: values.VaultName | None = Field(
        None, description="The vault's name. Exactly one file of the manifest must have it."
    )
    include: values.FilePatterns = Field(
        (), description="Further manifest files, as paths or globs relative to this file."
    )
    hash: HashSpec | None = Field(None, description="How hash keys and hashdiffs are computed.")
    tenant: TenantSpec | None = Field(None, description="Whether the keys of different tenants are kept apart.")
    jira_id: Line | None = Field(
        None, description="A ticket number that each loaded row gets in 'dv_jira_id'. Default: 'N/A'."
    )
    delta_views: bool = Field(
        False, description="Create a view for each target that shows what the next load would insert."
    )
    database: values.DatabaseName | None = Field(
        None, description="The database of each schema and table whose name does not include one."
    )
    schemas: SchemasSpec | None = Field(None, description="The schemas in which dvflow creates its tables.")
    tables: tuple[TableSpec, ...] = Field(
        (), description="Vault tables that have names of your own, or that already exist."
    )
    column_names: dict[Line, Line] = Field(
        {}, description="Maps dvflow's column names to your own, in every table under 'tables'."
    )
    retention: RetentionSpec | None = Field(None, description="How long landing rows and ledger entries are kept.")
    retries: RetriesSpec | None = Field(None, description="How transient failures are retried.")
    timeouts: TimeoutsSpec | None = Field(None, description="How long dvflow waits for a lock or a statement.")
    templates: values.LocalPath | None = Field(
        None, description="A directory with your overrides of dvflow's SQL templates, relative to this file."
    )
    warehouses: WarehousesSpec | None = Field(
        None, description="On Snowflake, the warehouse that each kind of unit uses."
    )
    tokens: TokensSpec | None = Field(None, description="Where the values of tokenised columns are kept.")
    alerts: tuple[ChannelSpec, ...] = Field(
        (), description="The channels that receive alerts about rejects, new columns and held deliveries."
    )
    badges: tuple[BadgeSpec, ...] = Field((), description="The source systems.")
    sources: tuple[SourceSpec, ...] = Field(
        (), description="The files and tables that dvflow reads, with their columns."
    )
    hubs: tuple[HubSpec, ...] = Field((), description="The business entities, each with its business key.")
    hub_sources: tuple[HubSourceSpec, ...] = Field((), description="Which columns of which source feed a hub.")
    links: tuple[LinkSpec, ...] = Field((), description="The relationships between hubs. A link also feeds its hubs.")
    link_sources: tuple[LinkSourceSpec, ...] = Field(
        (), description="Further sources for a link that has more than one."
    )
    satellites: tuple[SatelliteSpec, ...] = Field((), description="The tables that keep the history of hubs and links.")
    references: tuple[ReferenceSpec, ...] = Field((), description="Code lists, which have a history and no hub.")
    dedup: tuple[DedupSpec, ...] = Field(
        (), description="Raw tables with duplicate keys, each with a view that shows every key once."
    )
    business_satellites: tuple[BusinessSatelliteSpec, ...] = Field(
        (), description="Satellites that are computed by your SQL."
    )
    business_links: tuple[BusinessLinkSpec, ...] = Field((), description="Links that are computed by your SQL.")
    business_hubs: tuple[BusinessHubSpec, ...] = Field((), description="Hubs that are computed by your SQL.")
    activity_streams: tuple[ActivityStreamSpec, ...] = Field(
        (), description="JSON events that are mapped to named activities, as in Activity Schema."
    )
    activity_marts: tuple[ActivityMartSpec, ...] = Field(
        (), description="Tables with a row for each occurrence of an activity, and columns from other activities."
    )
    pits: tuple[PitSpec, ...] = Field(
        (), description="Point-in-time tables, which point at each satellite's row at regular times."
    )
    bridges: tuple[BridgeSpec, ...] = Field(
        (), description="Tables of the paths through several links, at regular times."
    )
    dimensions: tuple[DimensionSpec, ...] = Field(
        (), description="Tables that merge a hub's satellites into one row for each version of a key."
    )
    marts: tuple[SqlMartSpec, ...] = Field((), description="Views and tables that you write in SQL.")
