"""Judges rows together that landed apart: the rows of an appended table, or the parts of one delivery.

Rows of one key, applied timestamp and rank that contradict each other are all trapped. Where the runs fell between them
must make no difference, so a new row can get one trapped that landed, and was loaded, before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dvflow.landing.pending_rows import PendingRows
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.deployments import Definition
from dvflow.model import names
from dvflow.model.columns import JSON, TEXT, Column
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.change_sql import with_marker
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.row_rules import UNKNOWN_VALUE, Conflict
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class Pool:
    """Rows that are judged together.

    Attributes:
        members: A SQL condition on the ledger's deliveries `d`, which picks those that take part.
        trigger: A SQL condition on landing, which picks the rows that have just come or gone.
        definition: The deployed definition, which says since when each column is declared.
        reach: A SQL condition on landing, of constants, that all rows meet whose verdict can be at stake. It lets an
            engine skip the others.
        rejects: A SQL condition that picks other rejects than those of conflicts and unknown values.
    """

    dialect: Dialect
    model: SourceModel
    members: str
    trigger: str
    definition: Definition | None = None
    reach: str | None = None
    rejects: str | None = None

    @property
    def landing(self) -> str:
        """The landing table, as far as it is within reach."""
        landing = self.dialect.relation(names.landing(self.model))
        return f"(SELECT * FROM {landing} WHERE {self.reach})" if self.reach else landing

    @property
    def keyed_landing(self) -> str:
        """`landing` with all that the keys of `conflicts` read. Snowflake would allow no IN subquery in a key."""
        if self.definition is None or set(self.definition.columns_from.values()) <= {1}:
            return self.landing
        ledger = self.dialect.relation(self.model.settings.schemas.ledger.relation("deliveries"))
        is_replay = f"source = {self.dialect.literal(self.model.source.name)} AND kind = 'replay'"
        replays = f"SELECT delivery_id AS dv_replay_id FROM {ledger} WHERE {is_replay}"
        return f"(SELECT * FROM {self.landing} l LEFT JOIN ({replays}) r ON r.dv_replay_id = l.dv_delivery_id)"

    @cached_property
    def landed_rows(self) -> PendingRows:
        typed = frozenset(column.name for column in self.model.source.columns if column.type not in (TEXT, JSON))
        return PendingRows(self.dialect, self.model, typed, mapped=self.definition.mapped if self.definition else None)

    @cached_property
    def conflicts(self) -> tuple[Conflict, ...]:
        """Two rows are compared in the columns that both landed with, so a row that is sent again meets its equal."""
        if self.definition is None:
            return self.landed_rows.conflicts
        found: dict[tuple[str, str], Conflict] = {}
        for first in sorted(set(self.definition.columns_from.values())):
            for conflict in replace(self.landed_rows, unmapped=self.definition.declared_after(first)).conflicts:
                found.setdefault((conflict.name, conflict.state), self._from_delivery(first, conflict))
        return tuple(found.values())

    def _from_delivery(self, first: int, conflict: Conflict) -> Conflict:
        """Limits a conflict to the rows that came, or were replayed, from the delivery `first` on."""
        if first == 1:
            return conflict
        has_columns = f"dv_origin_id >= {first} OR dv_replay_id >= {first}"
        return replace(conflict, key=f"CASE WHEN {has_columns} THEN {conflict.key} END")

    @property
    def is_joint_reject(self) -> str:
        """A SQL condition on rejects: the row is sound in itself, and was trapped because of others."""
        codes = sorted({UNKNOWN_VALUE, *(conflict.code for conflict in self.conflicts)})
        return self.rejects or f"error_code IN ({', '.join(map(self.dialect.literal, codes))})"

    @property
    def of_unknown_values(self) -> Pool:
        """The same deliveries, at the rows that are trapped and have an `unchanged_marker`."""
        return replace(self, trigger="dv_is_trapped AND dv_unchanged <> ''")

    def as_delivered(self, alias: str, column: Column) -> str:
        """A landed value as the text that the error mart keeps."""
        return with_marker(self.dialect, column, self.landed_rows.as_delivered(alias, column))

    def trapping(self, delivery_id: str) -> Iterator[str]:
        """The statements that add the rejects."""
        for conflict in self.conflicts:
            yield self.render("trap_contradicted", conflict=conflict, delivery_id=delivery_id)

    def bringing_in_line(self, from_id: int = 0) -> Iterator[str]:
        """The statements that make landing's flags, and then the ledger's counts, agree with the rejects.

        They leave out the deliveries before `from_id`.
        """
        yield self.render(
            "update",
            table=names.landing(self.model),
            key=["dv_delivery_id", "dv_row_number"],
            changed=["dv_is_trapped"],
            changes=self.render("verdict_changes", from_id=from_id),
            only=f"t.dv_delivery_id >= {from_id}" if from_id else None,
        )
        yield self.render(
            "update",
            table=self.model.settings.schemas.ledger.relation("deliveries"),
            key=["source", "delivery_id"],
            changed=["rows_accepted", "rows_trapped"],
            changes=self.render("count_changes", from_id=from_id),
        )

    def render(self, template: str, **context: Any) -> str:
        return render(f"landing/{template}", self.dialect, self.model.settings, pool=self, **context)


def trap_contradicted(session: Session, model: SourceModel, first_new: Delivery, load_id: str) -> bool:
    """Under the landing lock: judges deliveries from `first_new` on with the rest. True if a row was trapped."""
    definition = session.deployed[model.source.name].definition
    engine, pooled_from = session.engine, definition.pooled_from
    if first_new.kind in ("resubmission", "confirmation"):
        # A corrected row never gets an accepted one trapped, unless that was corrected together with it.
        members = f"d.load_id = {session.dialect.literal(load_id)}"
    elif pooled_from:
        members = f"d.origin_id >= {pooled_from}"
    else:
        members = f"d.origin_id = {first_new.origin_id}"
    pool = Pool(session.dialect, model, members, f"dv_delivery_id >= {first_new.delivery_id}", definition)
    if not pool.conflicts:
        return False
    pool = replace(pool, reach=_reach(session, pool, first_new))
    new_rejects = sum(map(engine.execute, pool.trapping(str(first_new.delivery_id))))
    if not session.dialect.capabilities.transactions:
        from_id = 0  # a run that died may have left rejects anywhere, whose rows are not flagged yet
    elif new_rejects:
        from_id = int(engine.value(f"SELECT MIN(dv_delivery_id + 0) FROM {pool.landing} l"))  # + 0: not by its index
    else:
        return False
    for statement in pool.bringing_in_line(from_id):
        engine.execute(statement)
    return True


def _reach(session: Session, pool: Pool, first_new: Delivery) -> str | None:
    """New rows meet only those of their own times or, if they are parts, of their own delivery."""
    if not pool.model.source.is_appended:
        return f"dv_delivery_id >= {first_new.origin_id}" if first_new.is_original else None
    start, end = first_new.applied_from, first_new.applied_to
    if first_new.kind != "table" or not start:  # several amendments can land together
        return None
    return f"dv_applied_timestamp BETWEEN {session.dialect.literal(start)} AND {session.dialect.literal(end)}"


def release_uncontradicted(session: Session, model: SourceModel, retracted: Delivery, load_id: str) -> None:
    """Under the landing lock: accepts again the rows that were trapped only because of a delivery that is retracted."""
    definition = session.deployed[model.source.name].definition
    pooled_from = definition.pooled_from
    trigger = f"dv_origin_id = {retracted.origin_id}"
    pool = Pool(session.dialect, model, f"d.origin_id >= {pooled_from}", trigger, definition)
    if not pooled_from or not pool.conflicts:
        return
    rejects = session.engine.rows(pool.render("uncontradicted"))
    release(session, model, rejects, f"Delivery {retracted.delivery_id}, which contradicted it, was retracted", load_id)
    if rejects:
        for statement in pool.bringing_in_line():
            session.engine.execute(statement)


def release(session: Session, model: SourceModel, rejects: Iterable[Sequence[Any]], reason: str, load_id: str) -> None:
    """Ends rejects whose cause is gone. Each is given by its id and its origin."""
    source, ledger = model.source.name, session.ledger
    ids_by_origin: dict[int, list[str]] = {}
    for reject_id, origin_id in rejects:
        ids_by_origin.setdefault(origin_id, []).append(reject_id)
    for origin_id, reject_ids in sorted(ids_by_origin.items()):
        span = ledger.deliveries.span(source, origin_id)
        event_id = ledger.deliveries.add_event(
            source, "release", load_id, origin_id=origin_id, span=span, reason=reason
        )
        is_released = f"dv_reject_id IN ({', '.join(map(session.dialect.literal, reject_ids))})"
        ledger.settlements.add(source, event_id, names.open_rejects(model), is_released)
