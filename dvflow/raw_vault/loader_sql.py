"""The SQL that hubs, links and satellites share. `keys` and `satellites` have the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from dvflow.handler import CheckQuery, SqlContext
from dvflow.loading.in_order import InOrder
from dvflow.loading.transaction import Claim
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.units import LoaderUnit
from dvflow.session import Session
from dvflow.sqlgen import row_rules
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.layout import Layout
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.tables import Table, vault_table
from dvflow.sqlgen.templates import render

LoaderType = TypeVar("LoaderType", bound=LoaderUnit)


@dataclass(frozen=True)
class LoaderSql(ABC, Generic[LoaderType]):
    """The table, the views and the statements of one loader.

    Attributes:
        id_range: The deliveries that one load needs. Without it, the statements serve any load.
        stream: What an in-order load reads in place of the staging view.
    """

    context: SqlContext
    unit: LoaderType
    id_range: DeliveryRange | None = None
    stream: Relation | None = None

    @property
    @abstractmethod
    def can_read_stream(self) -> bool:
        """Whether all that an in-order load needs of staging is the claimed rows of the base view."""

    @abstractmethod
    def new_rows(self, *, is_audit: bool = False) -> str:
        """A query for what the next load inserts. In an audit: for what past loads should have, and did not."""

    @abstractmethod
    def new_rows_in_order(self, batch: InOrder) -> str | None:
        """A cheaper query for the same rows as `new_rows`, or None if there is none."""

    @property
    @abstractmethod
    def key_names(self) -> set[str]:
        """The keys, as the ledger names them, of which any one being unique makes the table's own key unique."""

    @abstractmethod
    def can_share_rows(self, batch: InOrder) -> bool:
        """Whether `new_rows_in_order` can take its rows from the batch's `shared_rows`."""

    @abstractmethod
    def table_checks(self) -> Iterator[CheckQuery]:
        """The checks that need only the table and its parents."""

    def has_single_keys(self, batch: InOrder) -> bool:
        """Whether no key of the table comes twice in the batch."""
        return not self.key_names.isdisjoint(batch.single_keys)

    def repeats(self, batch: InOrder) -> Iterator[tuple[str, str]]:
        """Each of its keys that may come only once in the batch, with a query that counts those that come twice."""
        model = self.unit.model
        recipe = recipe_for(self.dialect, model.settings.hash)
        for conflict in row_rules.conflicts(recipe, model.satellites, mapped=self.context.mapped):
            if conflict.name in self.key_names & batch.distinct_keys:
                yield conflict.name, self.render("load/repeats", flow=model, batch=batch, conflict=conflict)

    @abstractmethod
    def new_rows_by_key(self, claim: Claim) -> str | None:
        """A query for the same rows as `new_rows` that looks up the keys of a small claim, or None if there is none."""

    def new_rows_in_steps(self, session: Session, claim: Claim) -> Iterator[str]:
        """One or more queries for the same rows as `new_rows`. Insert the rows of each before asking for the next."""
        yield self.new_rows()

    def reader_views(self) -> Iterable[View]:
        """The views on the table that people read."""
        return ()

    def ghost(self) -> dict[str, str] | None:
        """The values of the table's ghost row, if it has one."""
        return None

    def unchecked_rows(self, first_checked: int) -> Iterable[tuple[str, str]]:
        """Each reason for which the table traps a row, with a query for such a row before delivery `first_checked`."""
        return ()

    def constant_values(self) -> dict[str, str]:
        """The columns that `new_rows` leaves out because all rows have the same value."""
        return {}

    @property
    def dialect(self) -> Dialect:
        return self.context.dialect

    @cached_property
    def table(self) -> Table:
        """The table under dvflow's own names."""
        return vault_table(self.unit.model, self.unit.entity)

    @cached_property
    def layout(self) -> Layout | None:
        """How the table is stored, if the manifest gives it other names."""
        model, entity = self.unit.model, self.unit.entity
        named = model.settings.named(entity.table)
        return Layout.of(self.dialect, model, entity, self.context.columns_of(named.relation)) if named else None

    def insert(self, rows: str, stamp: Stamp, numbered_deliveries: Sequence[int] = ()) -> str:
        """The statement that inserts the result of the query `rows`.

        If those rows still have their numbers from `numbered_deliveries`, dv_sid is counted from these. It then has
        gaps, but the engine need not line the rows up.
        """
        dialect, stored_table = self.dialect, names.stored_table(self.unit.model, self.unit.entity)
        ordinal = self._ordinal(numbered_deliveries) if numbered_deliveries else dialect.row_counter
        supplied = {
            "dv_load_timestamp": stamp.load_timestamp,
            "dv_task_id": stamp.run_id,
            "dv_jira_id": stamp.jira_id,
            "dv_user_id": stamp.user_id,
            "dv_sid": f"(SELECT COALESCE(MAX(dv_sid), 0) FROM {dialect.relation(stored_table)}) + {ordinal}",
            **self.constant_values(),
        }
        values: dict[str, str] = {}
        for name in self.table.column_names:
            value = supplied.get(name) or dialect.quote(name)
            values.update(self.layout.written(name, value) if self.layout else [(dialect.quote(name), value)])
        return self.render("load/insert", table=stored_table, values=values, new_rows=rows)

    def checks(self) -> Iterator[CheckQuery]:
        yield from self.table_checks()
        meaning = f"keys or states that the deliveries of source {self.unit.source} call for, and the table lacks"
        query = f"SELECT COUNT(*) FROM (\n{self.new_rows(is_audit=True)}\n) missing"
        yield CheckQuery("missing_rows", self.unit.relation, meaning, query)

    def check(self, name: str, template: str, meaning: str, **context: Any) -> CheckQuery:
        query = self.render(f"check/{template}", flow=self.unit.model, table=self.unit.relation, **context)
        return CheckQuery(name, self.unit.relation, meaning, query)

    def render(self, template: str, **context: Any) -> str:
        return render(template, self.dialect, self.unit.model.settings, **context)

    def _ordinal(self, delivery_ids: Sequence[int]) -> str:
        if len(delivery_ids) == 1:
            return "dv_row_number"
        landing = self.dialect.relation(names.landing(self.unit.model))
        rows = f"{landing} WHERE dv_delivery_id IN ({', '.join(map(str, delivery_ids))})"
        return f"dv_row_number + (dv_delivery_id - {min(delivery_ids)}) * (SELECT MAX(dv_row_number) FROM {rows})"
