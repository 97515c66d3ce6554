"""The objects and statements of a dedup entry, for the columns that its raw table has."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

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

NEW, RANKED = "dv_new_rows", "dv_ranked_rows"


@dataclass(frozen=True)
class DedupSql:
    """One entry's SQL. The templates know it as `x`.

    `stored` has the raw table's columns. `seam` is the one in force, which a command may have moved from the manifest's.
    """

    dialect: Dialect
    settings: Settings
    entry: Dedup
    stored: tuple[StoredColumn, ...]
    seam: datetime | None

    def __post_init__(self) -> None:
        flags = (IS_DUPLICATE, FINISHED_AT) if self.entry.version == "v1" else ()
        for name in (*self.entry.key, *dict(self.entry.ranking), *flags):
            self.column(name)
        if not self.column(INGESTED_AT).native.upper().startswith("TIMESTAMP"):
            raise DvflowError(f"{INGESTED_AT} in {self.entry.table} is no timestamp", "Change its type.")

    def column(self, name: str) -> StoredColumn:
        for column in self.stored:
            if column.name.casefold() == name.casefold():
                return column
        known = [column.name for column in self.stored]
        raise DvflowError(
            f"Dedup '{self.entry.name}' needs the column {name} in {self.entry.table}", did_you_mean(name, known)
        )

    def ref(self, name: str, alias: str = "") -> str:
        return f"{alias}.{self.dialect.quote_exactly(self.column(name).name)}".lstrip(".")

    def listed(self, columns: list[StoredColumn], alias: str = "") -> str:
        return ", ".join(self.ref(column.name, alias) for column in columns)

    @property
    def key(self) -> list[StoredColumn]:
        return [self.column(name) for name in self.entry.key]

    @property
    def identity(self) -> list[StoredColumn]:
        """What is kept of a row that is not kept whole: enough to rank it, and to prune by."""
        return list(dict.fromkeys(map(self.column, (ID, INGESTED_AT, *self.entry.key, *dict(self.entry.ranking)))))

    @property
    def kept(self) -> list[StoredColumn]:
        return list(self.stored) if self.entry.version == "v2" else self.identity

    @property
    def parts(self) -> list[Relation]:
        """The winners of V2, or the losers of V3: HIST and then LIVE, or the one table."""
        return [self.entry.part("dedup" if self.entry.version == "v2" else "dup", side) for side in self.entry.sides]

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
        terms = []
        for name, is_descending in self.entry.ranking:
            value = self.ref(name, alias)
            value = self.dialect.bytewise(value) if self.column(name).type == TEXT else value
            terms.append(f"{value} {'DESC' if is_descending else 'ASC'} NULLS LAST")
        return f"ROW_NUMBER() OVER (PARTITION BY {self.listed(self.key, alias)} ORDER BY {', '.join(terms)})"

    def like(self, name: str, utc: str) -> str:
        """A time in UTC as the column's own kind of timestamp, so that a comparison leaves the column bare."""
        return self.dialect.instant(utc) if self.column(name).is_zoned else utc

    def on_side(self, position: int, alias: str) -> str:
        if self.seam is None:
            return "TRUE"
        arrived, seam = self.ref(INGESTED_AT, alias), self.like(INGESTED_AT, self.dialect.literal(self.seam))
        return f"({arrived} >= {seam} OR {arrived} IS NULL)" if position else f"{arrived} < {seam}"

    def shown(self) -> list[str]:
        """The consumer view's columns, from the row `r` and the coverage `c`."""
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
        temporary = {"new": self.dialect.temporary(NEW), "ranked": self.dialect.temporary(RANKED)}
        return render(
            f"dedup/{template}", self.dialect, self.settings, x=self, entry=self.entry, **temporary, **context
        )

    def coverage_view(self) -> View:
        return View(self.entry.coverage, self.render("coverage"))

    def consumer_view(self) -> View:
        return View(
            self.entry.view,
            self.render("consumer", survivors=self.render("flagged" if self.entry.version == "v1" else "survivors")),
        )


def internal_relations(dialect: Dialect, entry: Dedup) -> list[Relation]:
    """What no reader may see, but for the raw table."""
    if entry.version == "v1":
        return []
    parts = [entry.part("dedup" if entry.version == "v2" else "dup", side) for side in entry.sides]
    if not dialect.capabilities.dynamic_tables:
        return [*parts, entry.part("seen")]
    return parts + [entry.part("seen", side) for side in entry.sides if entry.version == "v3"]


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
