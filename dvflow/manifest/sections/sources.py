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
    badge: Name = Field(description="The short name of a source system, such as 'crm'.")
    description: str = Field("", description="What the system is.")
    bkcc_value: KeyCode = Field(
        "default",
        description=(
            "The collision code of the system's business keys. Equal keys are one entity only if their codes are"
            " equal too."
        ),
    )
    tenant_id_value: KeyCode = Field("default", description="The tenant that the system's rows belong to.")


class ColumnSpec(Spec):
    noun = "a column"
    type: values.TypeName = Field(
        description="One of 'text', 'integer', 'decimal(p,s)', 'float', 'boolean', 'date', 'timestamp' and 'json'."
    )
    description: str = Field("", description="What the column means. This becomes its comment in the warehouse.")
    aliases: Lines = Field(
        (), description="Other headers under which the column may arrive. The alias '$' stands for a whole JSON record."
    )
    optional: bool = Field(False, description="Allow a delivery to lack the column, which is then NULL.")
    deprecated: bool = Field(
        False,
        description=(
            "The source no longer sends the column, so a delivery may lack it. A late delivery that has it is read as"
            " usual."
        ),
    )
    path: values.JsonPath | None = Field(
        None, description="Take the value from inside a 'json' column, as in 'payload.details.amount'."
    )
    expression: Text | None = Field(
        None, description="Compute the value with this SQL expression over the row's other columns."
    )
    unchanged_marker: Line | None = Field(
        None, description="The text that a change feed sends in place of a value that has not changed."
    )
    pii: bool = Field(
        False,
        description=(
            "Mark the column as personal data. It is stored in a separate '_pii' satellite, and left out of exports."
        ),
    )
    tokenise: bool = Field(
        False, description="Store a random token in place of each value. The column's type must be 'text'."
    )
    obfuscate: values.Obfuscation | None = Field(
        None, description="Store only a part of each value: 'year', 'month', 'domain', 'first(N)' or 'last(N)'."
    )


class CheckSpec(Spec):
    noun = "a check"
    code: Line | None = Field(
        None, description="The 'error_code' of a row that fails the check. A check with 'rule' needs one."
    )
    reason: Text | None = Field(None, description="The 'error_reason' of a row that fails the check.")
    rule: Text | None = Field(
        None,
        description="A SQL condition over one row. The row fails if it is false, and passes if it is true or NULL.",
    )
    column: Lines = Field((), description="The column or columns that the keys below test. Give this or 'rule'.")
    not_null: bool = Field(False, description="Require a value in the column.")
    unique: bool = Field(
        False, description="Require that no two rows of one delivery have the same values in the columns."
    )
    accepted_values: Lines = Field((), description="The only values that the column may have.")
    pattern: Line | None = Field(None, description="A regular expression that the whole text must match.")
    min: Line | None = Field(None, description="The smallest value that is allowed.")
    max: Line | None = Field(None, description="The largest value that is allowed.")


class FromColumnSpec(Spec):
    noun = "a choice of column"
    column: Line = Field(description="The name of the source's column that holds the value.")


class ReadSpec(Spec):
    noun = "'read'"
    encoding: values.Encoding | None = Field(
        None, description="The encoding of a file that has no byte order mark. Default: UTF-8."
    )
    delimiter: values.Delimiter | None = Field(
        None, description="The character between values, or 'tab'. Default: dvflow detects it in each file."
    )
    quote: values.Quote | None = Field(
        None, description="The character around a quoted value, or 'none'. Default: the double quote."
    )
    escape: values.Escape | None = Field(
        None, description="The character that escapes a quote inside a value. Default: the quote is written twice."
    )
    header: bool = Field(
        True,
        description="Whether a file starts with a header. Without one, its columns must be in the manifest's order.",
    )
    sheet: Line | None = Field(
        None, description="The name of the Excel sheet. Default: the only visible sheet that has the declared columns."
    )
    records: Line | None = Field(None, description="Where a JSON document has its array of rows, as in 'data.items'.")
    date_order: Literal["day_first", "month_first", "year_first"] | None = Field(
        None, description="The order of the parts in a date such as 01/02/2024. It applies to values and to file names."
    )
    decimal_mark: Literal[".", ","] | None = Field(
        None, description="The character before the decimals, which decides what 1,234 and 1.234 mean."
    )
    null_values: values.NullWords = Field(
        (), description="Words that mean NULL in every column. They are case-sensitive."
    )
    first_year: int | None = Field(
        None,
        ge=1,
        le=9900,
        description="The first of the hundred years in which two-digit years fall. With 1950, the year 49 is 2049.",
    )
    epoch: Literal["seconds", "milliseconds", "microseconds", "nanoseconds"] | None = Field(
        None, description="The unit of times that are written as a number since 1970-01-01 UTC."
    )


class HoldWhenSpec(Spec):
    noun = "'hold_when'"
    trapped_rows: int | None = Field(
        None, ge=0, description="Hold a delivery if more than this number of its rows are trapped."
    )
    trapped_share: values.Share | None = Field(
        None, description="Hold a delivery if more than this share of its rows are trapped. Write '5%' or '0.05'."
    )
    lost_keys_share: values.Share | None = Field(
        None, description="Hold a full delivery if it lacks more than this share of the previous snapshot's keys."
    )


class CursorSpec(Spec):
    noun = "'cursor'"
    column: Line = Field(
        description="A column of the table whose value grows with each change. It need not be under 'columns'."
    )
    lookback: values.Lookback | None = Field(
        None,
        description=(
            "How far to read back before the last value, to catch rows that commit late. Give a duration, or a number"
            " for a numeric column."
        ),
    )


class ReviewSpec(Spec):
    noun = "'review'"
    hubs: KeyColumns = Field(
        description="The hubs that must already have a row's key. If one does not, the row waits for review."
    )
    alert_above: values.Share | None = Field(
        None, description="Send an alert when more than this share of the reviewed rows is discarded or corrected."
    )


class IngestSpec(Spec):
    noun = "'ingest'"
    method: Literal["copy", "pipe", "external_table"] = Field(
        "copy", description="How Snowflake brings the files into the table."
    )
    stage: values.TableName = Field(description="The stage that has the files, as 'schema.name'.")
    format: Literal["csv", "parquet", "json", "avro", "orc"] = Field(description="The format of the files.")
    url: Line | None = Field(
        None, description="The location of an external stage. dvflow creates the stage if it is missing."
    )
    storage_integration: Line | None = Field(
        None, description="The storage integration through which Snowflake reaches 'url'."
    )
    notification_integration: Line | None = Field(
        None, description="The integration that tells a pipe of new files on Azure or Google Cloud."
    )
    pattern: Line | None = Field(None, description="A regular expression that a file's path must match.")
    infer_schema: bool = Field(
        False, description="Create the table with the columns of the files that are already on the stage."
    )


class KeyGroupSpec(Spec):
    noun = "a key group"
    name: Name = Field(description="The group's name. Its hash key is in the column '<name>_hk'.")
    columns: Lines = Field((), description="The columns to hash, if the group is a hub's key.")
    hubs: Lines = Field((), description="The names of earlier key groups to combine, if the group is a link's key.")


class FamilySpec(Spec):
    noun = "'persistent_staging'"
    key: KeyColumns = Field(description="The columns that identify a row.")
    staging_mode: Literal["delta", "all"] = Field(
        "delta", description="Whether the staging table gets only the new versions ('delta') or every row ('all')."
    )
    detect_deletes: bool = Field(False, description="Record a key as deleted when a full delivery lacks it.")
    filter: Text | None = Field(None, description="A SQL condition. Only the rows that meet it are staged.")
    high_water_mark: Line | None = Field(
        None,
        description=(
            "Skip the rows in which this column is below its stored maximum. This applies only to a delivery that is"
            " later than all loaded ones."
        ),
    )
    normalise_key: tuple[Normalisation, ...] = Field(
        ("trim", "upper"),
        description="What is done to the key before it is hashed. 'collapse' turns several spaces into one.",
    )
    key_groups: tuple[KeyGroupSpec, ...] = Field(
        (), description="Further hash keys to compute, for hubs and links that you load yourself."
    )
    system_columns: dict[Line, Name] = Field(
        default_factory=dict, description="Your own names for the system columns, by role, as in '{hash_key: row_hk}'."
    )
    custom: dict[Line, str] = Field(
        default_factory=dict, description="Values of your own that your templates can read."
    )


class SourceSpec(Spec):
    noun = "a source"
    name: Name = Field(description="The source's name, which is also the name of its landing table.")
    badge: Line = Field(description="The badge of the system that the data comes from.")
    description: str = Field("", description="What the source holds.")
    tags: Tags = ()
    owners: Owners = ()
    retired: bool = Field(False, description="Stop reading the source. Its tables and their views stay.")
    files: values.FilePattern | None = Field(
        None, description="The files to read, as a glob relative to this file or as a URL. Each file is one delivery."
    )
    table: values.TableName | None = Field(
        None,
        description="The table or view to read, as 'schema.table' or 'database.schema.table'. Another tool fills it.",
    )
    pushed: bool = Field(
        False,
        description="Your program hands the data to 'Project.deliver'. The source then has no 'files' or 'table'.",
    )
    landing: Literal["append_only", "overwrite", "upsert"] = Field(
        "append_only",
        description=(
            "How the other tool writes 'table': it only appends rows, it replaces them all, or it updates them in"
            " place."
        ),
    )
    cursor: CursorSpec | None = Field(
        None, description="Read only the table's newest rows, and not the whole table on each run."
    )
    mode: Literal["batch", "kappa"] = Field(
        "batch", description="With 'kappa', each loader of an append-only table reads from a stream of its own."
    )
    complete_when: Text | None = Field(
        None,
        description=(
            "A SQL aggregate condition that says when a snapshot in an append-only table has all of its rows. It"
            " needs 'delivery: full'."
        ),
    )
    delivery: Literal["delta", "full"] = Field(
        "delta",
        description=(
            "A 'full' delivery lists every key, so a missing key is deleted. In a 'delta' delivery, a missing key"
            " means nothing."
        ),
    )
    applied_timestamp: Literal["filename", "modified", "read"] | FromColumnSpec | None = Field(
        None,
        description=(
            "When a row was true: the date in the file's name, the time when the file was modified, the time when the"
            " table is read, or '{column: NAME}'. Only a pushed source may leave it out."
        ),
    )
    order_by: Lines = Field(
        (), description="The columns that put the rows of one key and applied timestamp in order. The last row wins."
    )
    key: Lines = Field((), description="The columns that identify a row of a change feed or an upserted table.")
    previous_key: Lines = Field(
        (), description="The columns that hold a row's old key, if an update can change the key."
    )
    deleted_when: Text | None = Field(
        None, description="A SQL condition that is true for a row which reports a deletion. It needs 'key'."
    )
    truncated_when: Text | None = Field(
        None, description="A SQL condition that is true for a row which reports that all rows were deleted."
    )
    where: Text | None = Field(
        None, description="A SQL condition. Rows that do not meet it are filtered out, and reach no vault table."
    )
    ignore: Lines = Field(
        (), description="Delivered columns that are neither kept nor reported as new. A '*' matches any text."
    )
    columns: dict[values.ColumnName, values.TypeName | ColumnSpec] = Field(
        description="The name of each column, with its type or a mapping of its details."
    )
    checks: tuple[CheckSpec, ...] = Field(
        (), description="Conditions that every row must meet. A row that fails one is trapped."
    )

    timezone: values.Zone | None = Field(
        None, description="The time zone of timestamps that do not name one, such as 'Europe/Oslo'. Default: UTC."
    )
    read: ReadSpec | None = Field(
        None, description="How the files are written, for what dvflow cannot tell from a file itself."
    )
    parts: bool = Field(False, description="Treat all files with the same applied timestamp as one delivery.")
    marker: Line | None = Field(
        None,
        description=(
            "Read a file only once this file exists beside it, such as '{name}.done', or '_SUCCESS' for a whole folder."
        ),
    )
    settle: values.Duration | None = Field(None, description="Read a file only once it has not changed for this long.")
    hold_when: HoldWhenSpec | None = Field(None, description="Limits beyond which dvflow holds a whole delivery back.")
    expect_every: values.Duration | None = Field(
        None, description="Send an alert when nothing has landed for this long."
    )
    record_source: FromColumnSpec | None = Field(
        None,
        description="The column from which 'dv_recordsource' is taken. Without it, the value is '<badge>.<source>'.",
    )
    review: ReviewSpec | None = Field(
        None, description="Set aside the rows whose key no hub knows, until a person confirms them."
    )
    ingest: IngestSpec | None = Field(None, description="On Snowflake, fill 'table' from files on a stage.")
    persistent_staging: FamilySpec | None = Field(
        None, description="Keep each change of each row in a persistent staging table."
    )
