"""The keys of badges and sources."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyCode, KeyColumns, Line, Lines, Name, Text
from dvflow.model.family import Normalisation


class BadgeSpec(Spec):
    noun = "a badge"
    badge: Name = Field(description="The short name of a source system.")
    description: str = Field("", description="What the system is.")
    bkcc_value: KeyCode = Field("default", description="The collision code of its business keys.")
    tenant_id_value: KeyCode = Field("default", description="The tenant of its rows.")


class ColumnSpec(Spec):
    noun = "a column"
    type: values.TypeName = Field(description="text, integer, decimal(p,s), float, boolean, date, timestamp or json.")
    description: str = Field("", description="What it means. It becomes the column's comment in the warehouse.")
    aliases: Lines = Field((), description="Other headers under which the column may arrive. $ is a whole JSON record.")
    optional: bool = Field(False, description="A delivery may lack the column.")
    deprecated: bool = Field(
        False,
        description=(
            "The source no longer sends the column, so a delivery may lack it. A late one that has it is read as usual."
        ),
    )
    path: values.JsonPath | None = Field(None, description="Take the value from inside a json column: COLUMN.key.key.")
    expression: Text | None = Field(None, description="Compute the value with this SQL over the row's other columns.")
    unchanged_marker: Line | None = Field(None, description="A value that means: as in this key's row before.")
    pii: bool = Field(False, description="Personal data: it goes to a _pii satellite, and is withheld from exports.")
    tokenise: bool = Field(False, description="Store a token in place of each value. The column must be text.")
    obfuscate: values.Obfuscation | None = Field(
        None, description="Store only a part of each value: year, month, domain, first(N) or last(N)."
    )


class CheckSpec(Spec):
    noun = "a check"
    code: Line | None = Field(None, description="The error_code of a row that fails. Required with 'rule'.")
    reason: Text | None = Field(None, description="The error_reason of a row that fails.")
    rule: Text | None = Field(None, description="A SQL condition over one row. It fails when false, not when NULL.")
    column: Lines = Field((), description="Instead of a rule: the column, or columns, that the keys below test.")
    not_null: bool = Field(False, description="The column has a value.")
    unique: bool = Field(False, description="No two rows of one delivery share the columns' values.")
    accepted_values: Lines = Field((), description="The only values that the column may have.")
    pattern: Line | None = Field(None, description="A regular expression that the whole text must match.")
    min: Line | None = Field(None, description="The least value.")
    max: Line | None = Field(None, description="The greatest value.")


class FromColumnSpec(Spec):
    noun = "a choice of column"
    column: Line = Field(description="One of the source's columns.")


class ReadSpec(Spec):
    noun = "'read'"
    encoding: values.Encoding | None = Field(
        None, description="The encoding of a file without a byte order mark. Default: UTF-8."
    )
    delimiter: values.Delimiter | None = Field(None, description="One character, or tab. Default: found in each file.")
    quote: values.Quote | None = Field(None, description='The character around a value, or none. Default: ".')
    escape: values.Escape | None = Field(
        None, description="The character before a quote inside a value. Default: the quote is written twice."
    )
    header: bool = Field(
        True, description="With false, a file has no header, and its columns are in the manifest's order."
    )
    sheet: Line | None = Field(
        None, description="The Excel sheet. Default: the only visible one with the declared columns."
    )
    records: Line | None = Field(None, description="The dotted path of the array of rows in a JSON document.")
    date_order: Literal["day_first", "month_first", "year_first"] | None = Field(
        None, description="How to read 01/02/2024 and 01/02/24, in values and in the names of files."
    )
    decimal_mark: Literal[".", ","] | None = Field(None, description="How to read 1,234 and 1.234.")
    null_values: values.NullWords = Field((), description="Words that mean NULL, in every column. Case counts.")
    first_year: int | None = Field(
        None, ge=1, le=9900, description="A two-digit year falls in the hundred years from this one."
    )
    epoch: Literal["seconds", "milliseconds", "microseconds", "nanoseconds"] | None = Field(
        None, description="The unit of times that are written as a number since 1970-01-01 UTC."
    )


class HoldWhenSpec(Spec):
    noun = "'hold_when'"
    trapped_rows: int | None = Field(None, ge=0, description="More rows than this are trapped.")
    trapped_share: values.Share | None = Field(None, description="A greater share of rows is trapped: 5% or 0.05.")
    lost_keys_share: values.Share | None = Field(None, description="A full delivery lacks a greater share of keys.")


class CursorSpec(Spec):
    noun = "'cursor'"
    column: Line = Field(description="A column of the table that grows with each change, declared or not.")
    lookback: values.Lookback | None = Field(
        None, description="Read this far back too, for rows that commit late: a duration, or a number for a number."
    )


class ReviewSpec(Spec):
    noun = "'review'"
    hubs: KeyColumns = Field(description="The hubs that must already know a row's key, or the row waits for review.")
    alert_above: values.Share | None = Field(None, description="Alert when a greater share of verdicts is 'discard'.")


class IngestSpec(Spec):
    noun = "'ingest'"
    method: Literal["copy", "pipe", "external_table"] = Field("copy", description="How files become the table.")
    stage: values.TableName = Field(description="The stage, as schema.name.")
    format: Literal["csv", "parquet", "json", "avro", "orc"] = Field(description="The files' format.")
    url: Line | None = Field(None, description="The location of an external stage, which is created if it is missing.")
    storage_integration: Line | None = Field(None, description="The integration that reaches 'url'.")
    notification_integration: Line | None = Field(None, description="For a pipe on Azure or Google Cloud.")
    pattern: Line | None = Field(None, description="A regular expression that the files' paths match.")
    infer_schema: bool = Field(False, description="Take the table's columns from the files that are there.")


class KeyGroupSpec(Spec):
    noun = "a key group"
    name: Name = Field(description="Its column is <name>_hk.")
    columns: Lines = Field((), description="For a hub's key: its columns.")
    hubs: Lines = Field((), description="For a link's key: earlier key groups.")


class FamilySpec(Spec):
    noun = "'persistent_staging'"
    key: KeyColumns = Field(description="The columns that identify a row.")
    staging_mode: Literal["delta", "all"] = Field("delta", description="Staging keeps only new versions, or every row.")
    detect_deletes: bool = Field(False, description="Record a key that a full delivery lacks as deleted.")
    filter: Text | None = Field(None, description="A SQL condition that the extracted rows meet.")
    high_water_mark: Line | None = Field(
        None,
        description=(
            "Of a delivery that follows all loaded ones, skip the rows where this column is below its stored maximum."
        ),
    )
    normalise_key: tuple[Normalisation, ...] = Field(
        ("trim", "upper"), description="Any of trim, upper and collapse (spaces)."
    )
    key_groups: tuple[KeyGroupSpec, ...] = Field((), description="Further hash keys, for hubs and links.")
    system_columns: dict[Line, Name] = Field(default_factory=dict, description="A column name for any system role.")
    custom: dict[Line, str] = Field(default_factory=dict, description="Attributes of your own, for templates.")


class SourceSpec(Spec):
    noun = "a source"
    name: Name = Field(description="The source's name, which its landing table takes.")
    badge: Line = Field(description="The badge of the system that it comes from.")
    description: str = Field("", description="What it holds.")
    tags: Tags = ()
    owners: Owners = ()
    retired: bool = Field(False, description="Read it no more. Its tables and their views stay.")
    files: values.FilePattern | None = Field(
        None, description="A glob, relative to this file, or a URL. A file is a delivery."
    )
    table: values.TableName | None = Field(
        None, description="Instead of files: the schema.table or database.schema.table that something else fills."
    )
    pushed: bool = Field(False, description="Instead of files or a table: a program hands its data to Project.deliver.")
    landing: Literal["append_only", "overwrite", "upsert"] = Field(
        "append_only", description="How the table is filled. upsert means that its rows are updated in place."
    )
    cursor: CursorSpec | None = Field(None, description="Read only the rows from a column's last greatest value on.")
    mode: Literal["batch", "kappa"] = Field("batch", description="kappa gives each loader of a table its own stream.")
    complete_when: Text | None = Field(
        None, description="A SQL aggregate condition over one snapshot's rows in a full, append-only table."
    )
    delivery: Literal["delta", "full"] = Field("delta", description="In a full delivery, an absent key is gone.")
    applied_timestamp: Literal["filename", "modified", "read"] | FromColumnSpec | None = Field(
        None,
        description=(
            "When a row was true: filename (a date in the file's name), modified (the file's time), read (the time at"
            " which the table is read) or {column: NAME}. Only a pushed source may leave it out."
        ),
    )
    order_by: Lines = Field((), description="Columns that rank the rows of one key and applied timestamp.")
    key: Lines = Field((), description="For a change feed or an upserted table: the columns that identify a row.")
    previous_key: Lines = Field((), description="The columns that hold a row's old key, where an update changed it.")
    deleted_when: Text | None = Field(None, description="A SQL condition: this row says that its key's row is gone.")
    truncated_when: Text | None = Field(None, description="A SQL condition: this row says that all rows are gone.")
    where: Text | None = Field(None, description="A SQL condition. Rows that do not meet it are filtered out.")
    ignore: Lines = Field((), description="Headers that are neither kept nor reported as drift. * matches anything.")
    columns: dict[values.ColumnName, values.TypeName | ColumnSpec] = Field(
        description="The data contract: each column's name, with its type or its details."
    )
    checks: tuple[CheckSpec, ...] = Field((), description="Conditions that every row must meet.")

    timezone: values.Zone | None = Field(None, description="The zone of times that name none. Default: UTC.")
    read: ReadSpec | None = Field(None, description="How the files are written, where a file itself cannot tell.")
    parts: bool = Field(False, description="The files of one applied timestamp are parts of one delivery.")
    marker: Line | None = Field(
        None, description="A file waits for this one beside it, such as {name}.done, or _SUCCESS for a whole folder."
    )
    settle: values.Duration | None = Field(None, description="A file waits until it has not changed for this long.")
    hold_when: HoldWhenSpec | None = Field(None, description="Limits beyond which a whole delivery is held.")
    expect_every: values.Duration | None = Field(None, description="Alert when nothing has landed for this long.")
    record_source: FromColumnSpec | None = Field(None, description="Where dv_recordsource is. Default: badge.source.")
    review: ReviewSpec | None = Field(None, description="For extracted documents: keys that a person must confirm.")
    ingest: IngestSpec | None = Field(None, description="On Snowflake: fill 'table' from files on a stage.")
    persistent_staging: FamilySpec | None = Field(None, description="A staging table and a persistent one.")
