"""The keys that hold for the whole vault."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import Line, Lines, Name, SchemaName
from dvflow.model.alerting import AlertKind
from dvflow.model.vault import RecipeName


class HashSpec(Spec):
    noun = "'hash'"
    algorithm: Literal["sha1", "md5", "sha256"] | None = Field(
        None, description="The digest of hash keys and hashdiffs. Default: sha1, or md5 with a dbt package's recipe."
    )
    recipe: RecipeName = Field("dvflow", description="How values become the text that is hashed.")
    upper_hashdiffs: bool | None = Field(
        None, description="With a dbt package's recipe: hashdiffs ignore case. Default: true."
    )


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


class TableSpec(Spec):
    noun = "a table"
    name: Line = Field(description="dvflow's name of a hub, link or satellite, such as hub_customer.")
    stored_as: values.TableName = Field(description="The schema.table that holds its rows.")
    column_names: dict[Line, Line] = Field({}, description="Your name for each of dvflow's, in this table.")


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


class WarehousesSpec(Spec):
    noun = "'warehouses'"
    default: Line | None = Field(None, description="For every other kind, and for tasks. Default: the connection's.")
    landing: Line | None = Field(None, description="For landing units.")
    hub: Line | None = Field(None, description="For hubs.")
    link: Line | None = Field(None, description="For links.")
    satellite: Line | None = Field(None, description="For satellites.")
    reference: Line | None = Field(None, description="For reference tables.")
    business_vault: Line | None = Field(None, description="For rules.")
    dedup_refresh: Line | None = Field(None, description="For dedup units and their dynamic tables.")
    activity: Line | None = Field(None, description="For per-activity dynamic tables.")
    mart: Line | None = Field(None, description="For enriched marts.")
    sql_mart: Line | None = Field(None, description="For SQL marts.")
    pit: Line | None = Field(None, description="For PITs.")
    bridge: Line | None = Field(None, description="For bridges.")
    dimension: Line | None = Field(None, description="For dimensions.")


class ChannelSpec(Spec):
    noun = "an alert channel"
    name: Name = Field(description="The name under which the ledger remembers what the channel was told.")
    url: str | None = Field(None, description="An Apprise URL. Take it from the environment: ${SLACK_URL}.")
    callback: values.Importable | None = Field(None, description="Instead of a URL: module:function, given each alert.")
    sources: Lines = Field((), description="The sources that it hears of. Default: all.")
    kinds: tuple[AlertKind, ...] = Field((), description="The kinds of alert that it hears of. Default: all.")
    remind_after: values.Duration | None = Field(
        None, description="Between reminders of what stays open. Default: 24h."
    )


class TokensSpec(Spec):
    noun = "'tokens'"
    path: values.LocalPath | None = Field(
        None, description="The built-in store's SQLite file, relative to the manifest."
    )
    store: values.Importable | None = Field(
        None, description="Instead of a path: module:function that returns a store."
    )
