"""The statements that turn raw rows into a delivery."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from dvflow.landing.row_values import RowValues
from dvflow.ledger.stopwatch import WorkTimes
from dvflow.model.columns import INTEGER, TEXT, Column
from dvflow.model.source import Source
from dvflow.model.vault import HashSettings, SourceModel
from dvflow.sqlgen import change_sql, row_rules
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.misfits import hint_for
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.row_rules import Conflict, RowRule
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import change_columns, required
from dvflow.sqlgen.templates import render
from dvflow.sqlgen.unreadable import FLAWS, UNREADABLE

RAW = "dv_raw"
VERDICTS = "dv_verdicts"
VERDICT_COLUMNS = required(dv_row_number=INTEGER, dv_verdict=INTEGER)
AS_ACCEPTED = {"dv_is_filtered": "FALSE", "dv_row_kind": "NULL"}


def raw_columns(source: Source, typed: frozenset[str]) -> tuple[Column, ...]:
    declared = (Column(column.name, column.type if column.name in typed else TEXT) for column in source.columns)
    return (*declared, *required(dv_row_number=INTEGER, dv_unmapped=TEXT, dv_surplus=TEXT))


def placing_columns(model: SourceModel) -> set[Column]:
    """The columns by which a trapped row still says which key it is about, and when."""
    return {*model.key_columns, *model.source.key, *filter(None, [model.source.applied_column])}


@dataclass(frozen=True)
class Label:
    """How the ledger describes a delivery."""

    kind: Literal["file", "table", "resubmission", "confirmation", "replay"]
    path: str
    digest: str | None = None
    header: tuple[StoredColumn, ...] = ()

    @property
    def header_json(self) -> str:
        """Each column's name, with its type where the delivery has types."""
        return json.dumps({column.name: column.native for column in self.header})


@dataclass(frozen=True)
class PendingRows(RowValues):
    """Rows that wait in the session's raw table to be checked and landed. The templates know them as `intake`.

    The raw table has the columns that `RawRows` describes. `RowValues` reads their values.

    Attributes:
        condition: SQL that picks these rows from the raw table.
        fixed_applied: SQL for an applied timestamp that does not come from the source's own column.
        gap: SQL for the time up to which a row is trapped as too late.
        carried: Further columns of the raw table, which the SQL above may name.
        table: The name of the raw table. The parts of one delivery each have their own.
        amends: The origin of the delivery that these rows amend.
        origin_id: For rows that amend nothing, their origin, if it is not their own id.
        pooled_from: In an appended table, the first origin whose accepted rows a resubmitted row must agree with.
        further_rules: Reasons to trap a row, beside those of the source.
        is_reviewed: A person has accepted the rows' keys, so that none is trapped as unknown.
        unmapped: The columns that were declared only after these rows came, so that they cannot conflict in them.
        absent_at: For an upserted table, SQL for the time from which the rows that have left it are gone.
        repeats_rejects_of: For an overwritten table, its last delivery, or SQL for it. A row trapped there too keeps
            that reject's id.
        standing_rows: In its place, for a dedup view, a query for the landed rows that the view had at the last read.
        mapped: What was deployed later, of which the widened child keys count here.
    """

    condition: str = "TRUE"
    fixed_applied: str | None = None
    gap: str | None = None
    carried: tuple[str, ...] = ()
    table: str = RAW
    amends: int | None = None
    origin_id: int | None = None
    pooled_from: int | None = None
    further_rules: tuple[RowRule, ...] = ()
    is_reviewed: bool = False
    unmapped: frozenset[str] = frozenset()
    absent_at: str | None = None
    repeats_rejects_of: int | str | None = None
    standing_rows: str | None = None
    mapped: Mapped | None = None

    @property
    def flow(self) -> SourceModel:
        """`model`, under the name that the SQL templates use."""
        return self.model

    @property
    def raw(self) -> str:
        return self.dialect.temporary(self.table)

    @property
    def verdicts(self) -> str:
        return self.dialect.temporary(VERDICTS)

    @property
    def record_source(self) -> str:
        default = self.dialect.literal(self.source.record_source)
        column = self.source.record_source_column
        return f"COALESCE(typed.{self.dialect.quote(column.name)}, {default})" if column else default

    @property
    def landed_columns(self) -> tuple[Column, ...]:
        """The columns that go from a typed row to landing under their own names."""
        return (*change_columns(self.source), *self.source.columns)

    def landed(self, name: str) -> str:
        """What landing keeps of a column of the row `typed`."""
        value = f"typed.{name if name == 'dv_unmapped' else self.dialect.quote(name)}"
        return self.erased.landed(name, value, "typed.dv_row_number") if self.erased else value

    def rejected(self, name: str, text: str) -> str:
        """What the error mart keeps of a text of the raw row `r`."""
        return self.erased.rejected(name, text, "r.dv_row_number") if self.erased else text

    @property
    def applied(self) -> str:
        """SQL for a row's applied timestamp."""
        column = self.source.applied_column
        if column is None:
            return self.fixed_applied or "NULL"
        delivered = row_rules.stated_time(self.dialect, column, self.source.timezone)
        return f"COALESCE({self.fixed_applied}, {delivered})" if self.fixed_applied else delivered

    def trusted_time(self, verdict: str) -> str:
        """A timestamp that fails a check of its own counts as unreadable, and so makes no snapshot."""
        doubts = " OR ".join(f"({rule.broken_when})" for rule in self.row_rules if rule.doubts_time)
        if not doubts:
            return "typed.dv_applied_timestamp"
        known = self.fixed_applied or "NULL"
        return f"CASE WHEN {verdict} IS NOT NULL AND ({doubts}) THEN {known} ELSE typed.dv_applied_timestamp END"

    def row_text(self, alias: str) -> str:
        """One text for all the values of a row of the error mart."""
        values = [(f"{alias}.{self.dialect.quote(column.name)}", TEXT) for column in self.source.columns]
        return Recipe(self.dialect, HashSettings()).diff_input(values)

    @cached_property
    def row_rules(self) -> tuple[RowRule, ...]:
        recipe = recipe_for(self.dialect, self.model.settings.hash)
        of_values = [
            *row_rules.null_key_rules(recipe, self.model.active_satellites),
            *row_rules.unhashable_key_rules(recipe, self.model),
            *row_rules.family_key_rules(self.dialect, self.model),
            *row_rules.array_rules(self.dialect, self.model),
            *row_rules.date_rules(self.dialect, self.model),
        ]
        of_review = () if self.is_reviewed else row_rules.unknown_key_rules(recipe, self.model)
        return (
            RowRule("E_EXTRA_VALUES", "The row has more values than the header has names", "dv_surplus IS NOT NULL"),
            *self._unreadable_rules(),
            *self._type_rules(),
            RowRule("E_NO_TIMESTAMP", "The row has no applied timestamp", "dv_applied_timestamp IS NULL"),
            *self._gap_rules(),
            *self.further_rules,
            *row_rules.row_key_rules(self.dialect, self.source),
            *map(self._for_ordinary_rows, of_values),
            *map(self._sparing_erased, row_rules.check_rules(self.dialect, self.model)),
            *map(self._for_ordinary_rows, of_review),
        )

    @cached_property
    def conflicts(self) -> tuple[Conflict, ...]:
        recipe = recipe_for(self.dialect, self.model.settings.hash)
        return (
            *row_rules.conflicts(recipe, self.model.active_satellites, self.unmapped, self.mapped),
            *row_rules.row_key_conflicts(self.dialect, self.model, self.unmapped),
            *row_rules.family_conflicts(recipe, self.model),
            *row_rules.unique_conflicts(recipe, self.model),
        )

    @property
    def rules(self) -> tuple[RowRule | Conflict, ...]:
        """Every reason to trap a row. A verdict is a position in this list."""
        return (*self.row_rules, *self.conflicts)

    @cached_property
    def misfits(self) -> dict[int, str]:
        """For each verdict that a value is not of its type, that value in the raw row `r`."""
        return {verdict: self.given(rule.misfit, "r") for verdict, rule in enumerate(self.row_rules) if rule.misfit}

    def hints(self, text: str) -> dict[str, list[int]]:
        """SQL for what a reject says of the misfit `text` after its reason, and the verdicts that share that SQL."""
        verdicts: dict[str, list[int]] = {}
        for verdict, rule in enumerate(self.row_rules):
            if rule.misfit and (hint := hint_for(self.dialect, text, rule.misfit, self.source)):
                verdicts.setdefault(hint, []).append(verdict)
        return verdicts

    def repeats(self, conflict: Conflict) -> str:
        """A query that tells whether any key of the conflict comes twice."""
        return render("landing/repeats", self.dialect, self.model.settings, intake=self, conflict=conflict)

    def judging(self, delivery_id: str, label: Label, distinct_keys: Sequence[str] = ()) -> Iterator[str]:
        """The statements that note a verdict for each row that must be trapped."""
        yield self._step("judge_rows", delivery_id, label)
        for verdict, conflict in enumerate(self.conflicts, len(self.row_rules)):
            if conflict.name not in distinct_keys:
                yield self._step("judge_conflicts", delivery_id, label, conflict=conflict, verdict=verdict)

    def landing(
        self,
        delivery_id: str,
        label: Label,
        stamp: Stamp,
        times: Callable[[], WorkTimes],
        distinct_keys: Sequence[str] = (),
        *,
        has_verdicts: bool = True,
    ) -> Iterator[str]:
        """The statements that land the judged rows, copy the trapped ones to the error mart, and tell the ledger.

        `times` is asked only when the statements that land the rows have been taken.
        """
        yield self._step("land", delivery_id, label, stamp=stamp, has_verdicts=has_verdicts)
        if has_verdicts:
            yield self._step("trap", delivery_id, label)
        if self.absent_at:
            yield self._step("absent_rows", delivery_id, label, stamp=stamp)
        keys = json.dumps(list(distinct_keys))
        yield self._step("record", delivery_id, label, stamp=stamp, times=times(), distinct_keys=keys)
        if self.source.is_full and not self.amends and not self.source.complete_when:
            yield self._step("snapshots", delivery_id, label)

    def statements(self, delivery_id: str, label: Label, stamp: Stamp) -> list[str]:
        """All the statements, for a script, which cannot leave any out."""
        times = WorkTimes(stamp.load_timestamp, self.dialect.clock)
        return [*self.judging(delivery_id, label), *self.landing(delivery_id, label, stamp, lambda: times)]

    def _step(self, name: str, delivery_id: str, label: Label, **context: Any) -> str:
        shared = {
            "intake": self,
            "delivery_id": delivery_id,
            "origin_id": self.amends or self.origin_id or delivery_id,
            "label": label,
        }
        return render(f"landing/{name}", self.dialect, self.model.settings, **shared, **context)

    def _unreadable_rules(self) -> Iterator[RowRule]:
        needed_by_deletions = self.source.with_inputs(change_sql.stated_by_deletions(self.source))
        for position, column in enumerate(self.source.columns):
            for number, flaw in enumerate(FLAWS if column.name in self.unreadable else ()):
                rule = RowRule(UNREADABLE, f"{column.name} {flaw.reason}", f"dv_flaw_{position} = {number}")
                yield rule if column in needed_by_deletions else self._for_ordinary_rows(rule)

    def _type_rules(self) -> Iterator[RowRule]:
        needed_by_deletions = self.source.with_inputs(change_sql.stated_by_deletions(self.source))
        for column in self.source.columns:
            if is_misread := self._is_misread(column):
                rule = RowRule("E_TYPE", f"{column.name} is not a valid {column.type}", is_misread, misfit=column)
                yield rule if column in needed_by_deletions else self._for_ordinary_rows(rule)
            if column == self.source.applied_column:  # a time zone can take even a valid text beyond these years
                first, last = map(self.dialect.literal, (datetime.min, datetime.max))
                beyond = f"dv_applied_timestamp NOT BETWEEN {first} AND {last}"
                yield RowRule("E_TYPE", f"{column.name} is not in the years 1 to 9999", beyond, doubts_time=True)

    def _for_ordinary_rows(self, rule: RowRule) -> RowRule:
        return rule.only_if(change_sql.IS_ORDINARY) if self.source.has_row_kinds else rule

    def _sparing_erased(self, rule: RowRule) -> RowRule:
        """A row is not trapped for a value that is erased."""
        checks = [check for check in self.source.checks if (check.code, check.reason) == (rule.code, rule.reason)]
        tested = [column.name for check in checks for column in check.columns]
        is_erased = self.erased and self.erased.lacks_any(tested)
        return rule.only_if(f"NOT {is_erased}") if is_erased else rule

    def _gap_rules(self) -> Iterator[RowRule]:
        if self.gap:
            reason = "The row is older than the landing rows that are retained, so what followed it cannot be restored"
            yield RowRule("E_TOO_LATE", reason, f"dv_applied_timestamp <= {self.gap}")
