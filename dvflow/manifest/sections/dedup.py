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
    name: Name = Field(
        description="The name of the view that shows each key once. It is created in the raw table's schema."
    )
    table: values.TableName = Field(
        description="The append-only raw table. It needs a unique '_id' column and an '_ingested_at' column."
    )
    key: KeyColumns = Field(description="The columns that make two rows duplicates. NULLs count as equal.")
    ranking: Lines = Field(
        (),
        description=(
            "The columns that choose a key's row. The greatest value wins, or the smallest with 'COLUMN asc'."
            " Default: '_ingested_at'."
        ),
    )
    version: Literal["v1", "v2", "v3"] = Field(
        "v3",
        description=(
            "What is stored: the ids of the duplicates ('v3'), the winning rows ('v2') or a flag in the raw table"
            " ('v1')."
        ),
    )
    seam: values.Moment | None = Field(
        None,
        description=(
            "An arrival time that splits the rows into a fixed history and a live part. A refresh usually works on"
            " the live part alone."
        ),
    )
    is_duplicate_column: bool = Field(
        False, description="Add a column '_IS_DUPLICATE' that is always false, for queries that were written for 'v1'."
    )
    batch_rows: int | None = Field(
        None, ge=1, description="How many new rows 'v1' flags in one transaction. Default: '1000000'."
    )
    lag: values.Duration | None = Field(
        None, description="On Snowflake, the target lag of the dynamic table. Default: '15m'."
    )
    initialize: Literal["on_create", "on_schedule"] = Field(
        "on_create", description="On Snowflake, when the dynamic table is first filled."
    )
    reader_tables: Lines = Field(
        (), description="Further tables that 'dvflow grants' opens to readers, each as 'schema.table'."
    )
    tags: Tags = ()
    owners: Owners = ()
