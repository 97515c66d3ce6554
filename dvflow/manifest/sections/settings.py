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
        None,
        description="The hash function. Default: 'sha1', or 'md5' with the recipes 'automate_dv' and 'datavault4dbt'.",
    )
    recipe: RecipeName = Field(
        "dvflow",
        description=(
            "How values become the text that is hashed. Choose another recipe to keep an existing vault's keys."
        ),
    )
    upper_hashdiffs: bool | None = Field(
        None,
        description="Whether hashdiffs ignore case. Only 'automate_dv' and 'datavault4dbt' take it. Default: 'true'.",
    )


class TenantSpec(Spec):
    noun = "'tenant'"
    enabled: bool = Field(
        False, description="Include the tenant in every hash key, so that two tenants can use the same business key."
    )


class SchemasSpec(Spec):
    noun = "'schemas'"
    landing: SchemaName | None = Field(None, description="The schema of the delivered rows. Default: 'landing'.")
    staging: SchemaName | None = Field(
        None, description="The schema of the staging views and streams. Default: 'staging'."
    )
    extended_staging: SchemaName | None = Field(
        None, description="The schema of the staging views of extended tracking satellites. Default: as 'staging'."
    )
    vault: SchemaName | None = Field(
        None, description="The schema of hubs, links, satellites and their views. Default: 'vault'."
    )
    errors: SchemaName | None = Field(None, description="The schema of the rejected rows. Default: 'errors'.")
    marts: SchemaName | None = Field(None, description="The schema of dimensions and other marts. Default: 'marts'.")
    ledger: SchemaName | None = Field(
        None, description="The schema of dvflow's record of deliveries and loads. Default: 'dvflow'."
    )


class TableSpec(Spec):
    noun = "a table"
    name: Line = Field(description="The name that dvflow gives the hub, link or satellite, such as 'hub_customer'.")
    stored_as: values.TableName = Field(description="Your table that holds its rows, as 'schema.table'.")
    column_names: dict[Line, Line] = Field(
        {}, description="Maps dvflow's column names to your own, in this table only."
    )


class RetentionSpec(Spec):
    noun = "'retention'"
    landing: values.Lifetime = Field(
        None,
        description=(
            "How long landing rows are kept, counted back from the source's newest applied timestamp. Default: 'keep'."
        ),
    )
    ledger: values.Lifetime = Field(
        None, description="How long the ledger keeps its log of loads, counted back from now. Default: 'keep'."
    )


class RetriesSpec(Spec):
    noun = "'retries'"
    attempts: int | None = Field(
        None, ge=1, description="How many times a transaction is tried, including the first time. Default: '5'."
    )
    first_wait: values.Duration | None = Field(
        None, description="The first wait is a random time up to this limit. Default: '1s'."
    )
    max_wait: values.Duration | None = Field(
        None, description="The limit doubles with each retry, until it reaches this. Default: '60s'."
    )


class TimeoutsSpec(Spec):
    noun = "'timeouts'"
    lock: values.Timeout | None = Field(
        None, description="How long to wait for another writer of the same table. Default: '15m'."
    )
    statement: values.Timeout | None = Field(None, description="How long one statement may run. Default: '6h'.")


class WarehousesSpec(Spec):
    noun = "'warehouses'"
    default: Line | None = Field(
        None,
        description="The warehouse for tasks, and for each kind of unit that names none. Default: the connection's.",
    )
    landing: Line | None = Field(None, description="The warehouse that lands deliveries.")
    hub: Line | None = Field(None, description="The warehouse that loads hubs.")
    link: Line | None = Field(None, description="The warehouse that loads links.")
    satellite: Line | None = Field(None, description="The warehouse that loads satellites.")
    reference: Line | None = Field(None, description="The warehouse that loads reference tables.")
    business_vault: Line | None = Field(None, description="The warehouse that runs business rules.")
    dedup_refresh: Line | None = Field(
        None, description="The warehouse that refreshes dedup entries and their dynamic tables."
    )
    activity: Line | None = Field(None, description="The warehouse that refreshes each activity's dynamic table.")
    mart: Line | None = Field(None, description="The warehouse that fills the tables under 'activity_marts'.")
    sql_mart: Line | None = Field(None, description="The warehouse that fills the tables under 'marts'.")
    pit: Line | None = Field(None, description="The warehouse that fills PITs.")
    bridge: Line | None = Field(None, description="The warehouse that fills bridges.")
    dimension: Line | None = Field(None, description="The warehouse that fills dimensions.")


class ChannelSpec(Spec):
    noun = "an alert channel"
    name: Name = Field(description="The channel's name. The ledger records under it which alerts were sent.")
    url: str | None = Field(
        None,
        description=(
            "The Apprise URL to send alerts to. It is a secret, so read it from the environment: '${SLACK_URL}'."
        ),
    )
    callback: values.Importable | None = Field(
        None, description="A function to call with each alert, as 'module:function'. Give this or 'url'."
    )
    sources: Lines = Field((), description="The sources whose alerts the channel receives. Default: all.")
    kinds: tuple[AlertKind, ...] = Field((), description="The kinds of alert that the channel receives. Default: all.")
    remind_after: values.Duration | None = Field(
        None, description="The time between reminders of a problem that stays open. Default: '24h'."
    )


class TokensSpec(Spec):
    noun = "'tokens'"
    path: values.LocalPath | None = Field(
        None, description="The SQLite file of the built-in token store, relative to the manifest."
    )
    store: values.Importable | None = Field(
        None, description="A function that returns your own token store, as 'module:function'. Give this or 'path'."
    )
