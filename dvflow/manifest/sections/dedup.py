"""The keys of dedup entries."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyColumns, Lines, Name


class DedupSpec(Spec):
    noun = "a dedup entry"
    name: Name = Field(description="The consumer view's name, in the schema of the raw table.")
    table: values.TableName = Field(description="The append-only raw table, with a unique _id and _ingested_at.")
    key: KeyColumns = Field(description="The columns of which each value is shown once. NULLs count as equal.")
    ranking: Lines = Field(
        (), description="Which row wins: columns, greatest first, or 'COLUMN asc'. Default: _ingested_at."
    )
    version: Literal["v1", "v2", "v3"] = Field("v3", description="v2 stores winners, v3 losers' identities, v1 flags.")
    seam: values.Moment | None = Field(None, description="The arrival time at which HIST ends and LIVE begins.")
    is_duplicate_column: bool = Field(False, description="Give the view a column FALSE AS _IS_DUPLICATE.")
    batch_rows: int | None = Field(
        None, ge=1, description="For v1: new rows flagged in one transaction. Default: 1000000."
    )
    lag: values.Duration | None = Field(None, description="On Snowflake: the dynamic table's target lag. Default: 15m.")
    initialize: Literal["on_create", "on_schedule"] = Field(
        "on_create", description="On Snowflake: when it first fills."
    )
    reader_tables: Lines = Field(
        (), description="Further tables, as schema.table, that `dvflow grants` opens to readers."
    )
    tags: Tags = ()
    owners: Owners = ()
