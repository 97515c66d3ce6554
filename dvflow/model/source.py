"""Sources: where deliveries come from, and what they must look like."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Literal

from dvflow.model.business import Rule
from dvflow.model.columns import Column, RowSql
from dvflow.model.family import Family
from dvflow.model.labels import Labels
from dvflow.model.relation import Relation


@dataclass(frozen=True)
class Badge:
    """A source system. Its sources' keys take its collision code and tenant, unless a feed sets its own."""

    name: str
    description: str = field(default="", compare=False)
    collision_code: str = "default"
    tenant: str = "default"


@dataclass(frozen=True)
class Check:
    """A condition that every row must meet. A row that fails is trapped with this `code` and `reason`.

    `arguments` depend on `kind`: a rule's SQL, the accepted values, a pattern, a bound, or an event code and a path.
    """

    code: str
    reason: str
    kind: Literal["rule", "not_null", "unique", "accepted_values", "pattern", "min", "max", "revenue"]
    columns: tuple[Column, ...] = ()
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """How a source's files are written.

    The delimiter, the sheet, the date order and the decimal mark are worked out from each file unless they are stated,
    and a file that leaves one in doubt is held. Nothing else is ever guessed.
    """

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    records: str | None = None  # the dotted path of the array of rows in a JSON document
    date_order: Literal["day_first", "month_first", "year_first"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    null_values: tuple[str, ...] = ()
    first_year: int | None = None  # a two-digit year falls in the hundred years from this one
    epoch: Literal["seconds", "milliseconds", "microseconds", "nanoseconds"] | None = None
    quote: str | None = None  # empty if values are never quoted, and None for a double quote that is only assumed
    escape: str | None = None  # None if a quote inside a value is written twice
    header: bool = True


@dataclass(frozen=True)
class FileOrigin:
    """The files that a source is delivered in.

    Attributes:
        pattern: A glob, which is a URL, an absolute path, or a path relative to the vault's directory.
        marker: A file waits until a file of this name is beside it. {name} and {stem} refer to the waiting file.
        settle: A file waits until it has not changed for this long.
        dated_by: Where the applied timestamp comes from, when no column holds it.
        has_parts: The files of one applied timestamp are one delivery.
    """

    pattern: str
    reading: Reading = Reading()
    marker: str | None = None
    settle: timedelta | None = None
    dated_by: Literal["filename", "modified"] = "filename"
    has_parts: bool = False

    @property
    def is_remote(self) -> bool:
        return is_url(self.pattern)


def is_url(pattern: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", pattern))


@dataclass(frozen=True)
class PushedOrigin(FileOrigin):
    """Data that a program hands to `Project.deliver`. Each delivery lands as a file does, but none is ever listed."""

    pattern: str = ""


@dataclass(frozen=True)
class Thresholds:
    """The limits beyond which a whole delivery is held.

    They are the number of trapped rows, their share of all rows, and the share of keys that a full delivery has lost.
    """

    trapped_rows: int | None = None
    trapped_share: float | None = None
    lost_keys_share: float | None = None


@dataclass(frozen=True)
class Review:
    """A source's review settings. A row waits for a person's verdict if one of `hubs` does not know its key."""

    hubs: tuple[str, ...]
    alert_above: float | None = None


@dataclass(frozen=True)
class Ingest:
    """How Snowflake fills a source's table from the files on a stage."""

    method: Literal["copy", "pipe", "external_table"]
    stage: Relation
    format: str
    url: str | None = None
    storage_integration: str | None = None
    notification_integration: str | None = None
    pattern: str | None = None
    infer_schema: bool = False

    @property
    def is_text(self) -> bool:
        """Whether the files are text, and so do not declare their columns' types."""
        return self.format in ("csv", "json")


@dataclass(frozen=True)
class Cursor:
    """A read takes only the rows in which the table's `column` is at least its last greatest value, less `lookback`."""

    column: str
    lookback: timedelta | int | None = None


@dataclass(frozen=True)
class TableOrigin:
    """The table that a source is read from. Something other than dvflow's loaders fills it."""

    table: Relation
    landing: Literal["append_only", "overwrite", "upsert"] = "append_only"
    mode: Literal["batch", "kappa"] = "batch"
    complete_when: str | None = None
    ingest: Ingest | None = None
    dedup: str | None = None  # the name of the dedup entry, if the table is that entry's view
    cursor: Cursor | None = None


@dataclass(frozen=True)
class Source:
    """A series of deliveries with one data contract. They come from files, a table, a program or a rule.

    Attributes:
        applied_column: None when each file, or each read of the table, has one applied timestamp.
        timezone: The zone of times that name none.
        key: The columns that identify a row of the source.
        previous_key: The columns in which a row gives the key that it had before.
        where: Rows that do not meet it are filtered out.
        deleted_when: A row that meets it says that the row with its key is gone.
        truncated_when: A row that meets it says that all rows are gone.
        ignore: Patterns for the headers that are neither kept nor reported.
        is_retired: It keeps its tables and its views, but has no unit.
    """

    name: str
    badge: Badge
    origin: FileOrigin | TableOrigin | Rule
    columns: tuple[Column, ...]
    delivery: Literal["full", "delta"] = "delta"
    applied_column: Column | None = None
    order_by: tuple[Column, ...] = ()
    checks: tuple[Check, ...] = ()
    description: str = field(default="", compare=False)
    labels: Labels = field(default=Labels(), compare=False, repr=False)
    timezone: str = "UTC"
    thresholds: Thresholds = Thresholds()
    expect_every: timedelta | None = None
    record_source_column: Column | None = None
    review: Review | None = None
    family: Family | None = None
    key: tuple[Column, ...] = ()
    previous_key: tuple[Column, ...] = ()
    where: RowSql | None = None
    deleted_when: RowSql | None = None
    truncated_when: RowSql | None = None
    ignore: tuple[str, ...] = ()
    is_retired: bool = False

    def ignores(self, header: str) -> bool:
        return any(fnmatchcase(header.strip().casefold(), pattern.casefold()) for pattern in self.ignore)

    def with_inputs(self, names: Iterable[str]) -> list[Column]:
        """The columns of these names, and all from which their expressions compute them, in the manifest's order."""
        wanted = set(names)
        for column in reversed(self.columns):  # an expression reads no computed column that comes after it
            if column.name in wanted and column.expression:
                wanted.update(column.expression.reads)
        return [column for column in self.columns if column.name in wanted]

    @property
    def marked_columns(self) -> list[Column]:
        return [column for column in self.columns if column.unchanged_marker]

    @property
    def protected_columns(self) -> list[Column]:
        return [column for column in self.columns if column.protection]

    @property
    def has_pii(self) -> bool:
        return any(column.pii for column in self.columns)

    @property
    def reading(self) -> Reading:
        return self.origin.reading if isinstance(self.origin, FileOrigin) else Reading()

    @property
    def dedup(self) -> str | None:
        return self.origin.dedup if isinstance(self.origin, TableOrigin) else None

    @property
    def ingest(self) -> Ingest | None:
        return self.origin.ingest if isinstance(self.origin, TableOrigin) else None

    @property
    def record_source(self) -> str:
        return self.name if self.rule else f"{self.badge.name}.{self.name}"

    @property
    def rule(self) -> Rule | None:
        return self.origin if isinstance(self.origin, Rule) else None

    @property
    def table(self) -> Relation | None:
        return self.origin.table if isinstance(self.origin, TableOrigin) else None

    @property
    def files_url(self) -> str | None:
        """The pattern of its files, if they are on remote storage."""
        return self.origin.pattern if isinstance(self.origin, FileOrigin) and self.origin.is_remote else None

    @property
    def is_pushed(self) -> bool:
        return isinstance(self.origin, PushedOrigin)

    @property
    def is_read_as_it_stands(self) -> bool:
        """Whether a platform's own job could take its rows straight from its table, without dvflow's landing."""
        is_computed = self.where or any(column.expression for column in self.columns)
        return bool(self.table and self.applied_column and not is_computed)

    @property
    def is_full(self) -> bool:
        """Whether each delivery that lands is a whole snapshot. Of an upserted table, only the changes land."""
        return self.delivery == "full" and not self.is_upserted

    @property
    def is_upserted(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.landing == "upsert"

    @property
    def is_overwritten(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.landing == "overwrite"

    @property
    def cursor(self) -> Cursor | None:
        return self.origin.cursor if isinstance(self.origin, TableOrigin) else None

    @property
    def is_change_feed(self) -> bool:
        """Whether its state at any time is each key's latest row. An upserted table lands as such a feed."""
        return bool(self.key) and not self.is_full

    @property
    def tells_absence(self) -> bool:
        """Whether it can say that a key is gone."""
        return self.delivery == "full" or bool(self.deleted_when or self.truncated_when or self.previous_key)

    @property
    def has_row_kinds(self) -> bool:
        """Whether a row may be anything but ordinary, such as a deletion. Landing then has the column dv_row_kind."""
        return bool(self.key or self.where)

    @property
    def is_kappa(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.mode == "kappa"

    @property
    def is_appended(self) -> bool:
        return isinstance(self.origin, TableOrigin) and self.origin.landing == "append_only"

    @property
    def replaces_snapshots(self) -> bool:
        """Whether the latest delivery for an applied timestamp is the whole snapshot."""
        return self.is_full and not self.is_appended

    @property
    def has_parts(self) -> bool:
        return isinstance(self.origin, FileOrigin) and self.origin.has_parts

    @property
    def arrives_in_pieces(self) -> bool:
        """Whether rows that must be judged together can land in different runs."""
        return self.is_appended or self.has_parts

    @property
    def revisits_rows(self) -> bool:
        """Whether a new row can change the verdict on, or a value of, one that has landed."""
        return self.arrives_in_pieces or bool(self.marked_columns)

    @property
    def pools_deliveries(self) -> bool:
        """Whether rows of one key and timestamp belong together even in deliveries from before `pooled_from`."""
        return self.is_appended and (self.is_full or bool(self.order_by))

    @property
    def complete_when(self) -> str | None:
        return self.origin.complete_when if isinstance(self.origin, TableOrigin) else None
