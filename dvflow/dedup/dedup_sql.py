"""The objects and statements of a dedup entry, for the columns that its raw table has."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dvflow.engines.snowflake import column_types
from dvflow.errors import DvflowError, did_you_mean
from dvflow.model import names
from dvflow.model.columns import TEXT
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT, IS_DUPLICATE, Dedup
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.session import Session
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.templates import render, templates_digest

# The temporary tables of a refresh.
NEW_ROWS = "dv_new_rows"
RANKED_ROWS = "dv_ranked_rows"

# The sides of a seam, as positions in `Dedup.sides`. Without a seam there is only position 0.
HIST = 0
LIVE = 1


@dataclass(frozen=True)
class DedupSql:
    """One entry's SQL. The templates know it as `x`.

    `stored` has the raw table's columns. `seam` is the seam in force, which differs from the manifest's once a command
    has moved it.
    """

    dialect: Dialect
    settings: Settings
    entry: Dedup
    stored: tuple[StoredColumn, ...]
    seam: datetime | None

    def __post_init__(self) -> None:
        flags = (IS_DUPLICATE, FINISHED_AT) if self.entry.version == "v1" else ()
        for name in (*self.entry.key, *dict(self.entry.ranking), *flags):
            self.column(name)  # raises if the raw table lacks it
        if not self.column(INGESTED_AT).is_timestamp:
            raise DvflowError(f"{INGESTED_AT} in {self.entry.table} is not a timestamp", "Change its type.")
        if self.dialect.capabilities.dynamic_tables:
            self._refuse_snowflake_types()

    def _refuse_snowflake_types(self) -> None:
        for column in self.kept:
            subject = f"Dedup '{self.entry.name}' cannot use {column.name}, which is of the type {column.native}"
            is_kept_badly = self.entry.version != "v1" and not column_types.fits_dynamic_table(column.native)
            if column in self.identity and (is_kept_badly or column_types.is_opaque(column.native)):
                raise DvflowError(f"{subject}, to group or rank rows", "Add a column with its text, and use that.")
            if is_kept_badly:
                raise DvflowError(
                    f"{subject}, in an incremental dynamic table",
                    "Use 'version: v3', which leaves such a column in the raw table.",
                )

    def column(self, name: str) -> StoredColumn:
        for column in self.stored:
            if column.name.casefold() == name.casefold():
                return column
        known = [column.name for column in self.stored]
        raise DvflowError(
            f"Dedup '{self.entry.name}' needs the column {name} in {self.entry.table}", did_you_mean(name, known)
        )

    def ref(self, name: str, alias: str = "") -> str:
        """Returns the column's name as the raw table spells it, quoted, and qualified by any alias."""
        quoted = self.dialect.quote_exactly(self.column(name).name)
        return f"{alias}.{quoted}" if alias else quoted

    def listed(self, columns: list[StoredColumn], alias: str = "") -> str:
        return ", ".join(self.ref(column.name, alias) for column in columns)

    @property
    def key(self) -> list[StoredColumn]:
        return [self.column(name) for name in self.entry.key]

    @property
    def identity(self) -> list[StoredColumn]:
        """The columns that are enough to recognise a row, to rank it and to prune by."""
        wanted = (ID, INGESTED_AT, *self.entry.key, *dict(self.entry.ranking))
        return list(dict.fromkeys(self.column(name) for name in wanted))

    @property
    def kept(self) -> list[StoredColumn]:
        """The columns of `parts`. V2 copies whole rows."""
        return list(self.stored) if self.entry.version == "v2" else self.identity

    @property
    def parts(self) -> list[Relation]:
        """The tables of V2's winners or V3's losers: one for each side of the seam."""
        return _parts(self.entry)

    @property
    def lock(self) -> Relation:
        return names.dedup_lock(self.settings, self.entry)

    @property
    def fingerprint(self) -> str:
        """A digest of all that shapes the entry's objects, then a space, then its `key_and_ranking`."""
        entry, engine = self.entry, self.dialect.name
        templates = ("dedup/", f"{engine}/dedup/", f"{engine}/deploy/dynamic_table.sql")
        facts = {
            "templates": templates_digest(self.settings, templates),
            "table": entry.table,
            "columns": [[column.name, column.native] for column in self.stored],
            "key": entry.key,
            "ranking": entry.ranking,
            "version": entry.version,
            "sides": entry.sides,
            "is_duplicate_column": entry.is_duplicate_column,
        }
        if self.dialect.capabilities.dynamic_tables:
            facts |= {"lag": entry.lag, "warehouse": self.settings.warehouse("dedup_refresh")}
        return f"{fingerprint(facts)} {key_and_ranking(entry)}"

    def rank(self, alias: str) -> str:
        """Returns a row's place among the rows of its key. The winner has 1."""
        terms = []
        for name, is_descending in self.entry.ranking:
            value = self.ref(name, alias)
            if self.column(name).type == TEXT:
                value = self.dialect.bytewise(value)
            terms.append(f"{value} {'DESC' if is_descending else 'ASC'} NULLS LAST")
        return f"ROW_NUMBER() OVER (PARTITION BY {self.listed(self.key, alias)} ORDER BY {', '.join(terms)})"

    def like(self, name: str, utc: str) -> str:
        """Converts a UTC time to the column's kind of timestamp, so that a comparison need not cast the column."""
        return self.dialect.instant(utc) if self.column(name).is_zoned else utc

    def on_side(self, position: int, alias: str) -> str:
        """Returns the condition that a row is on the side `HIST` or `LIVE` of the seam."""
        if self.seam is None:
            return "TRUE"
        arrived = self.ref(INGESTED_AT, alias)
        seam = self.like(INGESTED_AT, self.dialect.literal(self.seam))
        if position == HIST:
            return f"{arrived} < {seam}"
        return f"({arrived} >= {seam} OR {arrived} IS NULL)"

    def shown(self) -> list[str]:
        """Returns the consumer view's columns, from the row `r` and the coverage `c`."""
        values = {column.name.casefold(): self.ref(column.name, "r") for column in self.stored}
        if IS_DUPLICATE in values or self.entry.is_duplicate_column:
            values[IS_DUPLICATE] = f"FALSE AS {self.dialect.quote(IS_DUPLICATE)}"
        if self.entry.version != "v1":
            finished = "c.finished_at"
            if FINISHED_AT in values:
                finished = f"CAST({self.like(FINISHED_AT, finished)} AS {self.column(FINISHED_AT).native})"
            values[FINISHED_AT] = f"{finished} AS {self.dialect.quote(FINISHED_AT)}"
        return list(values.values())

    def render(self, template: str, **context: Any) -> str:
        temporary = {"new": self.dialect.temporary(NEW_ROWS), "ranked": self.dialect.temporary(RANKED_ROWS)}
        return render(
            f"dedup/{template}", self.dialect, self.settings, x=self, entry=self.entry, **temporary, **context
        )

    def coverage_view(self) -> View:
        return View(self.entry.coverage, self.render("coverage"))

    def consumer_view(self) -> View:
        survivors = self.render("flagged" if self.entry.version == "v1" else "survivors")
        return View(self.entry.view, self.render("consumer", survivors=survivors))


def internal_relations(dialect: Dialect, entry: Dedup) -> list[Relation]:
    """Returns the tables and views that dvflow keeps behind the consumer view, and that no reader may see."""
    if entry.version == "v1":
        return []
    relations = _parts(entry)
    if not dialect.capabilities.dynamic_tables:
        relations.append(entry.part("seen"))
    elif entry.version == "v3":
        relations += [entry.part("seen", side) for side in entry.sides]
    return relations


def _parts(entry: Dedup) -> list[Relation]:
    return [entry.part("dedup" if entry.version == "v2" else "dup", side) for side in entry.sides]


def key_and_ranking(entry: Dedup) -> str:
    """The JSON, stored in the ledger, that says which rows compete and which of them wins."""
    ranking = [f"{name} {'desc' if is_descending else 'asc'}" for name, is_descending in entry.ranking]
    facts = {"key": ", ".join(sorted(entry.key)).casefold(), "ranking": ", ".join(ranking).casefold()}
    return json.dumps(facts, sort_keys=True)


def dedup_sql_for(session: Session, entry: Dedup, seam: datetime | None) -> DedupSql:
    """The entry's SQL, for the columns that its raw table has now."""
    columns = session.engine.columns(entry.table)
    if not columns:
        raise DvflowError(
            f"Dedup '{entry.name}' reads {entry.table}, which does not exist or may not be read",
            f"Create it, or correct 'table'. If {entry.view} is still a V1 table, run `dvflow cutover`.",
        )
    return DedupSql(session.dialect, session.vault.settings, entry, tuple(columns), seam)


def health_view(dialect: Dialect, settings: Settings) -> View:
    return View(settings.schemas.ledger.relation("dedup_health"), render("dedup/health", dialect, settings))
