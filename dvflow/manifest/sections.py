"""Every key of a manifest. The descriptions are published in the JSON Schema."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyCode, KeyColumns, Line, Lines, Name, SchemaName, Text
from dvflow.model.entities import SatelliteType


class HashSpec(Spec):
    noun = "'hash'"
    algorithm: Literal["sha1", "md5", "sha256"] = Field("sha1", description="The digest of hash keys and hashdiffs.")
    recipe: Literal["dvflow", "dvos"] = Field("dvflow", description="How values become the text that is hashed.")


class TenantSpec(Spec):
    noun = "'tenant'"
    enabled: bool = Field(False, description="Whether the tenant is part of every hash key.")


class SchemasSpec(Spec):
    noun = "'schemas'"
    landing: SchemaName | None = Field(None, description="Delivered rows. Default: landing.")
    staging: SchemaName | None = Field(None, description="Staging views and streams. Default: staging.")
    extended_staging: SchemaName | None = Field(None, description="The stg_xt_* views. Default: with staging.")
    vault: SchemaName | None = Field(None, description="Hubs, links, satellites and their views. Default: vault.")
    errors: SchemaName | None = Field(None, description="Trapped rows. Default: errors.")
    marts: SchemaName | None = Field(None, description="Information marts. Default: marts.")
    ledger: SchemaName | None = Field(None, description="dvflow's record of deliveries and loads. Default: dvflow.")


class RetentionSpec(Spec):
    noun = "'retention'"
    landing: values.Lifetime = Field(
        None, description="keep (default), or a duration back from a source's newest applied timestamp."
    )
    ledger: values.Lifetime = Field(None, description="keep (default), or a duration back from now.")


class RetriesSpec(Spec):
    noun = "'retries'"
    attempts: int | None = Field(None, ge=1, description="Tries of a transaction, the first included. Default: 5.")
    first_wait: values.Duration | None = Field(None, description="The bound of the first random wait. Default: 1s.")
    max_wait: values.Duration | None = Field(None, description="The bound doubles up to this. Default: 60s.")


class TimeoutsSpec(Spec):
    noun = "'timeouts'"
    lock: values.Timeout | None = Field(None, description="How long to wait for another writer. Default: 15m.")
    statement: values.Timeout | None = Field(None, description="How long one statement may run. Default: 6h.")


class BadgeSpec(Spec):
    noun = "a badge"
    badge: Name = Field(description="The short name of a source system.")
    description: str = Field("", description="What the system is.")
    bkcc_value: KeyCode = Field("default", description="The collision code of its business keys.")
    tenant_id_value: KeyCode = Field("default", description="The tenant of its rows.")


class ColumnSpec(Spec):
    noun = "a column"
    type: values.TypeName = Field(description="text, integer, decimal(p,s), float, boolean, date, timestamp or json.")
    aliases: Lines = Field((), description="Other headers under which the column may arrive.")
    optional: bool = Field(False, description="A delivery may lack the column.")
    deprecated: bool = Field(False, description="The source no longer sends the column, so a delivery may lack it.")


class CheckSpec(Spec):
    noun = "a check"
    code: Line = Field(description="The error_code of a row that fails.")
    rule: Text = Field(description="A SQL condition over one row. The row is trapped when it is false, not when NULL.")
    reason: Text = Field(description="The error_reason of a row that fails.")


class AppliedColumnSpec(Spec):
    noun = "'applied_timestamp'"
    column: Line = Field(description="A column of type date or timestamp.")


class SourceSpec(Spec):
    noun = "a source"
    name: Name = Field(description="The source's name, which its landing table takes.")
    badge: Line = Field(description="The badge of the system that it comes from.")
    description: str = Field("", description="What it holds.")
    files: values.FilePattern | None = Field(None, description="A glob, relative to this file. A file is a delivery.")
    table: values.TableName | None = Field(
        None, description="Instead of files: the schema.table or database.schema.table that something else fills."
    )
    landing: Literal["append_only", "overwrite"] = Field("append_only", description="How the table is filled.")
    mode: Literal["batch", "kappa"] = Field("batch", description="kappa gives each loader of a table its own stream.")
    complete_when: Text | None = Field(
        None, description="A SQL aggregate condition over one snapshot's rows in a full, append-only table."
    )
    delivery: Literal["delta", "full"] = Field("delta", description="In a full delivery, an absent key is gone.")
    applied_timestamp: Literal["filename"] | AppliedColumnSpec = Field(
        description="When a row was true: filename for a date in the file's name, or {column: NAME}."
    )
    order_by: Lines = Field((), description="Columns that rank the rows of one key and applied timestamp.")
    columns: dict[values.ColumnName, values.TypeName | ColumnSpec] = Field(
        description="The data contract: each column's name, with its type or its details."
    )
    checks: tuple[CheckSpec, ...] = Field((), description="Conditions that every row must meet.")


class HubSpec(Spec):
    noun = "a hub"
    name: Name = Field(description="Its table is hub_<name>.")
    business_key: values.KeyNames = Field(description="The key's column in the hub, or a list for a composite key.")
    description: str = Field("", description="What the key identifies.")


class ParticipantSpec(Spec):
    noun = "a participant"
    hub: Line = Field(description="The hub that the columns feed.")
    bk_column: KeyColumns = Field(description="The source's column for each part of the hub's business key.")
    role: Name | None = Field(None, description="Tells apart several uses of one hub.")
    bkcc_value: KeyCode | None = Field(None, description="A collision code in place of the inherited one.")
    tenant_id_value: KeyCode | None = Field(None, description="A tenant in place of the inherited one.")


class HubSourceSpec(ParticipantSpec):
    noun = "a hub source"
    source: Line = Field(description="The source that feeds the hub.")


class LinkSpec(Spec):
    noun = "a link"
    name: Name = Field(description="Its table is lnk_<name>.")
    source: Line = Field(description="The source that feeds the link.")
    participants: tuple[ParticipantSpec, ...] = Field(description="Two or more, or one with an identity.")
    description: str = Field("", description="What the relationship means.")
    type: Literal["standard", "non_historised"] = Field("standard", description="non_historised records events.")
    identity: Lines = Field((), description="Required for non_historised: the columns that tell events apart.")
    attributes: Lines = Field((), description="For non_historised: columns to store in the satellite nh_<name>.")


class LinkSourceSpec(Spec):
    noun = "a link source"
    link: Line = Field(description="The link to feed.")
    source: Line = Field(description="A further source of the link.")
    participants: tuple[ParticipantSpec, ...] = Field(description="The link's hubs and roles, in any order.")
    identity: Lines = Field((), description="This source's column for each column of the link's identity.")


class SatelliteSpec(Spec):
    noun = "a satellite"
    name: Name | None = Field(None, description="Its table is sat_<name>. The default depends on the type.")
    type: SatelliteType = Field("standard", description="What the satellite records.")
    parent: Line = Field(description="A hub or a link. Write hub_<name> or lnk_<name> if they share a name.")
    source: Line = Field(description="A source that feeds the parent.")
    role: Name | None = Field(None, description="Which key to use, if the source feeds the hub in several ways.")
    description: str = Field("", description="What it describes.")
    attributes: Lines = Field((), description="The columns to store, in hashdiff order.")
    sequence: Lines = Field((), description="Required for multi_active: the columns that tell a set's members apart.")
    variant: Literal["delta", "standard"] = Field(
        "delta", description="For multi_active: store a set when it changes (delta), or on every delivery."
    )
    dependent_key: Lines = Field((), description="Required for dependent_child: the columns that extend the key.")
    identity: Lines = Field((), description="For non_historised: the columns that tell events apart.")
    driver_keys: Lines = Field((), description="Required for effectivity: the driving participants' hubs or roles.")
    allow_null_key: bool = Field(False, description="Load rows whose parent or driver key is all NULL.")


class ManifestSpec(Spec):
    """A dvflow manifest, or a file that one includes."""

    noun = "the manifest"
    name: values.VaultName | None = Field(None, description="The vault's name. Required in exactly one file.")
    include: values.FilePatterns = Field((), description="Further files or globs, relative to this file.")
    hash: HashSpec | None = Field(None, description="How keys and hashdiffs are hashed.")
    tenant: TenantSpec | None = Field(None, description="Multi-tenancy.")
    jira_id: Line | None = Field(None, description="The dv_jira_id of loaded rows. Default: N/A.")
    delta_views: bool = Field(False, description="Keep a view per target of what the next load would insert.")
    database: values.DatabaseName | None = Field(None, description="The database of every layer that names none.")
    schemas: SchemasSpec | None = Field(None, description="Each layer's schema or database.schema.")
    retention: RetentionSpec | None = Field(None, description="How long landing rows and ledger entries are kept.")
    retries: RetriesSpec | None = Field(None, description="How transient failures are retried.")
    timeouts: TimeoutsSpec | None = Field(None, description="How long dvflow waits.")
    badges: tuple[BadgeSpec, ...] = Field((), description="The source systems.")
    sources: tuple[SourceSpec, ...] = Field((), description="Where deliveries come from, and their columns.")
    hubs: tuple[HubSpec, ...] = Field((), description="The business keys.")
    hub_sources: tuple[HubSourceSpec, ...] = Field((), description="Which columns of which source feed a hub.")
    links: tuple[LinkSpec, ...] = Field((), description="Relationships between hubs. Each also feeds its hubs.")
    link_sources: tuple[LinkSourceSpec, ...] = Field((), description="Further sources of links.")
    satellites: tuple[SatelliteSpec, ...] = Field((), description="The history of hubs and links.")
