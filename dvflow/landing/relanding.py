"""For a rebuild: lands all of a source's deliveries again, in their order, and judges them by today's manifest.

Each keeps its id and its rank. What people decided stands: a retraction, a dismissal and a resubmission are repeated
at their place. Nothing is held, and a replay is left out, since every row now gets all its values at once.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from dvflow.deploy.columns import StoredTable
from dvflow.errors import DvflowError, HeldError
from dvflow.intake.late_values import LATE_COLUMNS, treated_values
from dvflow.intake.timestamps import timestamp_of_path
from dvflow.landing import joint_verdicts
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import holding_bad_sql, write_rows
from dvflow.landing.erased_keys import without_erased
from dvflow.landing.mended_values import MendedValues, mended_values
from dvflow.landing.old_rows import Header, OldRows
from dvflow.landing.pending_rows import RAW, VERDICT_COLUMNS, VERDICTS, Label, PendingRows, raw_columns
from dvflow.landing.rejects import affected_span
from dvflow.landing.replay import LATE_VALUES, late_text
from dvflow.landing.resubmission import rows_amending
from dvflow.landing.retraction import follow_retraction
from dvflow.landing.token_check import checked_token_store
from dvflow.landing.unchanged_values import fill_unchanged
from dvflow.landing.unreadable_values import with_unreadable
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.deployments import Definition
from dvflow.ledger.stopwatch import WorkTimes
from dvflow.model import names
from dvflow.model.columns import BOOLEAN, INTEGER, JSON, TEXT, TIMESTAMP, Column
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.progress import each
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen.protection import WITHHELD
from dvflow.sqlgen.row_rules import UNKNOWN_KEY, RowRule
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import nullable
from dvflow.sqlgen.templates import render

Record = dict[str, Any]
_CARRIED = nullable(
    dv_original_time=TIMESTAMP,
    dv_origin=INTEGER,
    dv_old_code=TEXT,
    dv_old_zoned=TEXT,
    dv_old_kind=TEXT,
    dv_was_filtered=BOOLEAN,
)
_SETTLING_KINDS = ("dismissal", "resubmission", "confirmation")
_KINDS_WITH_ROWS = ("file", "table", "resubmission", "confirmation")


def doubts(session: Session, model: SourceModel, deployed: Definition) -> Iterator[str]:
    """Says what a rebuild must suppose, since landing does not tell."""
    old = _old_rows(session, model, deployed)
    headers = session.ledger.deliveries.headers(model.source.name).values() if old.has_other_zone else ()
    columns = [
        column.name
        for column in old.timestamp_columns()
        if any(old.states_zone(column, header) is None for header in headers)
    ]
    is_unknown = "dv_zoned IS NULL" if old.landing.find("dv_zoned") else ""
    if columns and (count := session.engine.count_rows(names.landing(model), is_unknown)):
        yield (
            f"{count:,} rows of {names.landing(model)} landed before dvflow noted which times name their own zone."
            f" Their {', '.join(columns)} is taken to have named none, and is moved to {model.source.timezone}."
        )


def _old_rows(session: Session, model: SourceModel, deployed: Definition) -> OldRows:
    landing = names.landing(model)
    stored = StoredTable(session.dialect, landing, session.engine.columns(landing))
    return OldRows(session.dialect, model.source, deployed, stored)


@dataclass
class Relanding:
    """Make it with `of` while the session names the real tables, and `run` it while it names the drafts."""

    model: SourceModel
    old: OldRows
    old_tables: dict[str, str]
    records: list[Record]
    token_store: Path | str | None

    @classmethod
    def of(cls, session: Session, model: SourceModel, deployed: Definition) -> Relanding:
        source, relation = model.source, session.dialect.relation
        old_tables = {
            "old_landing": relation(names.landing(model)),
            "old_rejects": relation(names.rejected_rows(model)),
            "old_settlements": session.ledger.drafts.settled_ids_query(source.name),
        }
        records = sorted(session.ledger.drafts.records("deliveries", source.name), key=lambda row: row["delivery_id"])
        store = checked_token_store(session, source)
        return cls(model, _old_rows(session, model, deployed), old_tables, records, store)

    def run(self, session: Session, result: UnitResult) -> None:
        engine, ledger, source = session.engine, session.ledger, self.model.source
        self._session = session
        self._headers: dict[int, dict[str, str | None]] = {}
        self._late: dict[int, dict[Column, list[str]]] = {}
        self._last_read: Delivery | None = None
        self._newest = datetime.min
        with engine.transaction():
            ledger.drafts.start_again(source.name, self.records[-1]["delivery_id"])
        engine.create_temporary(VERDICTS, VERDICT_COLUMNS)
        for record in each("delivery", self.records, lambda record: record["path"] or record["kind"]):
            try:
                self._repeat(record)
            except HeldError as error:
                cause = f"Delivery {record['delivery_id']} of source '{source.name}' cannot land again. {error.cause}"
                raise DvflowError(cause, f"Nothing was changed. {error.remedy}") from None
        with engine.transaction():
            record_completions(session, self.model, new_load_id())
            ledger.drafts.end_reservation(source.name)
            if self.old.has_other_times and self._is_dated_by_path is not None:
                ledger.drafts.redate_arrivals(source.name, self._time_of_path)
        engine.analyze(engine.dialect.relation(names.landing(self.model)))
        for delivery in ledger.deliveries.of(source.name):
            if delivery.rows_read:
                result.count(1, delivery.rows_read, delivery.rows_accepted, delivery.rows_trapped)

    def _repeat(self, record: Record) -> None:
        session, model, kind = self._session, self.model, record["kind"]
        if kind not in (*_KINDS_WITH_ROWS, "dismissal", "retraction"):  # the others come about again by themselves
            return
        source, delivery_id, origin_id = model.source.name, record["delivery_id"], record["origin_id"]
        fill_raw_table = self._prepare_rows(record) if kind in _KINDS_WITH_ROWS else None
        with session.engine.transaction():
            session.engine.expect_bulk()
            if kind in _SETTLING_KINDS:
                self._keep_trapped(delivery_id)
            if fill_raw_table:
                session.engine.execute(fill_raw_table)
                self._land(record)
            else:
                session.ledger.drafts.add_delivery(record | {"applied_from": None, "applied_to": None})
            if kind not in ("file", "table"):
                session.ledger.deliveries.set_span(source, delivery_id, affected_span(session, model, origin_id))
            if kind in _SETTLING_KINDS:
                is_settled = f"dv_reject_id IN ({self.old_tables['old_settlements']} AND delivery_id = {delivery_id})"
                session.ledger.settlements.add(source, delivery_id, names.open_rejects(model), is_settled)
            if kind == "retraction":
                self._follow_retraction(record)
            if kind not in ("file", "table"):
                record_completions(session, model, record["load_id"])

    def _prepare_rows(self, record: Record) -> str:
        """Makes the temporary tables, and returns the statement that fills the raw one."""
        session, source, old = self._session, self.model.source, self.old
        header, late = self._headers.setdefault(record["origin_id"], {}), self._late.setdefault(record["origin_id"], {})
        if record["kind"] in ("file", "table"):  # an amendment has the columns of all its delivery's parts
            own_header: Header = json.loads(record["header"] or "{}")
            header.update(own_header)
            for column, texts in old.late_headers(own_header, record["delivery_id"]).items():
                late[column] = [*late.get(column, []), *texts]
        mended = self._mended_rejects(record)
        values, unread = {}, {}
        for column in source.columns:
            landed = old.text(column, header, mended.value(column) if column in mended.stored_names else None)
            late_value = late_text(session.dialect, late[column], column, source) if column in late else None
            is_typed_in_file = column.type not in (TEXT, JSON) and not source.table
            if landed and old.needs_reading(column):
                unread[column], landed, late_value = _first_of(landed, late_value), None, None
            elif late_value and (column.protection or is_typed_in_file):
                unread[column], late_value = late_value, None
            read = f"dv_late_{len(unread) - 1}.dv_value" if column in unread else None
            values[column.name] = _first_of(landed, late_value, read, session.dialect.cast("NULL", TEXT))
        if unread:
            self._upload_read_values(record, unread)
        session.engine.create_temporary(RAW, (*raw_columns(source, frozenset()), *_CARRIED))
        context = {"values": values, "unread": [*unread.values()], "unmapped": old.unmapped(header, late)}
        return self._step("rows", record, mended=mended, **context)

    def _mended_rejects(self, record: Record) -> MendedValues:
        """A column that `needs_reading` has all its values read anew in any case."""
        old, source = self.old, self.model.source
        columns = [column for column in source.columns if old.has_values(column) and not old.needs_reading(column)]
        stored_names = {column: old.name_of(column) for column in columns} if record["rows_trapped"] else {}
        rejects = f"(SELECT * FROM {self.old_tables['old_rejects']} WHERE dv_delivery_id = {record['delivery_id']})"
        return mended_values(self._session, source, rejects, stored_names)

    def _upload_read_values(self, record: Record, unread: dict[Column, str]) -> None:
        """As when they arrive, spellings are read and personal values are replaced in this process."""
        engine, texts = self._session.engine, {}
        for column, value in unread.items():
            texts[column] = [text for (text,) in engine.rows(self._step("values", record, value=value)) if text]
        path = next((row["path"] for row in self.records if row["delivery_id"] == record["origin_id"]), None)
        with treated_values(texts, self.model.source, path or record["path"] or "", self.token_store) as query:
            engine.upload(LATE_VALUES, LATE_COLUMNS, query)

    def _land(self, record: Record) -> None:
        session, model, source = self._session, self.model, self.model.source
        delivery_id, load_id, literal = record["delivery_id"], record["load_id"], session.dialect.literal
        header = tuple(StoredColumn(*column) for column in json.loads(record["header"] or "{}").items())
        label = Label(record["kind"], record["path"], record["digest"], header)
        stamp = Stamp(*map(literal, (load_id, record["landed_at"], record["run_id"], None, record["user_id"])))
        times = WorkTimes(*(session.dialect.cast(literal(record[name]), TIMESTAMP) for name in WorkTimes._fields))
        if source.is_upserted:
            session.engine.execute(self._step("absences", record))
        with holding_bad_sql(source):
            rows = self._pending_rows(record)
            if record["rows_trapped"]:  # only a reject keeps the mark of an unreadable value
                rows = with_unreadable(session, rows)
            (rows,) = without_erased(session, [rows])
            write_rows(session, rows, label, delivery_id, stamp, lambda: times)
        landed = self._landed(record)
        if landed is None:
            return
        if source.arrives_in_pieces and landed.applied_from and landed.applied_from <= self._newest:
            joint_verdicts.trap_contradicted(session, model, landed, load_id)
        self._newest = max(self._newest, landed.applied_to or datetime.min)
        fill_unchanged(session, model, f"dv_delivery_id = {delivery_id}", delivery_id, load_id)
        if landed.kind == "table":
            self._last_read = landed

    def _pending_rows(self, record: Record) -> PendingRows:
        session, source = self._session, self.model.source
        if record["kind"] in ("file", "table"):
            rows = PendingRows(session.dialect, self.model, origin_id=record["origin_id"])
            if source.is_overwritten and self._last_read and self._last_read.rows_trapped:
                rows = replace(rows, repeats_rejects_of=self._last_read.delivery_id)
        else:
            rows = rows_amending(session, self.model, record["origin_id"], is_reviewed=True)
        # These verdicts rested on what the hubs or the source's table held at the time.
        kept = [RowRule("E_DUPLICATE_KEY", "Another row of the table had the same key", "")] * source.is_upserted
        kept += [RowRule(UNKNOWN_KEY, "The key was not known when the row landed", "")] * bool(source.review)
        kept = [replace(rule, broken_when=f"dv_old_code = '{rule.code}'") for rule in kept]
        return replace(
            rows,
            carried=tuple(column.name for column in _CARRIED),
            further_rules=(*rows.further_rules, *kept),
            fixed_applied=self._applied(record),
            is_reviewed=True,
            zoned="dv_old_zoned",
            first_judged={"dv_is_filtered": "dv_was_filtered", "dv_row_kind": "dv_old_kind"},
        )

    def _applied(self, record: Record) -> str | None:
        """SQL for the rows' applied timestamp, unless that is their column's."""
        source, literal = self.model.source, self._session.dialect.literal
        is_original = record["kind"] in ("file", "table")
        if source.is_upserted or not (is_original or self.old.has_other_times):
            return "dv_original_time"
        if source.applied_column:
            return None
        if not is_original:
            return literal(self._session.ledger.deliveries.span(source.name, record["origin_id"])[0])
        if self._is_dated_by_path and (self.old.has_other_times or record["applied_from"] is None):
            return literal(timestamp_of_path(record["path"], source))
        was_dated_as_a_whole = self.old.facts["applied_column"] is None and record["applied_from"]
        return literal(record["applied_from"] if was_dated_as_a_whole else record["landed_at"])

    def _keep_trapped(self, settling_id: int) -> None:
        """The rows that this delivery settled are trapped under their old ids, even if they would pass today."""
        session, record = self._session, {"delivery_id": settling_id}
        is_settled = f"dv_reject_id IN ({self.old_tables['old_settlements']} AND delivery_id = {settling_id})"
        pool = joint_verdicts.Pool(session.dialect, self.model, "TRUE", "TRUE", rejects=is_settled)
        key = ["dv_delivery_id", "dv_row_number"]
        rejects, landing = names.rejected_rows(self.model), names.landing(self.model)
        new_ids = self._step("old_ids", record)
        session.engine.execute(
            pool.render("update", table=rejects, key=[*key, "error_code"], changed=["dv_reject_id"], changes=new_ids)
        )
        if session.engine.execute(self._step("old_rejects", record, pool=pool)):
            flags = self._step("old_flags", record)
            session.engine.execute(
                pool.render("update", table=landing, key=key, changed=["dv_is_trapped"], changes=flags)
            )
            for statement in pool.bringing_in_line():
                session.engine.execute(statement)

    def _follow_retraction(self, record: Record) -> None:
        deliveries = self._session.ledger.deliveries.of(self.model.source.name)
        originals = [delivery for delivery in deliveries if delivery.is_original]
        for wrong in [delivery for delivery in originals if delivery.origin_id == record["origin_id"]][:1]:
            follow_retraction(self._session, self.model, wrong, record["load_id"], record["delivery_id"])
        if self._last_read and self._last_read.origin_id == record["origin_id"]:
            self._last_read = next(reversed([one for one in not_retracted(deliveries) if one.kind == "table"]), None)

    def _landed(self, record: Record) -> Delivery | None:
        of_load = self._session.ledger.deliveries.of(self.model.source.name, load_id=record["load_id"])
        return next((delivery for delivery in of_load if delivery.delivery_id == record["delivery_id"]), None)

    @property
    def _is_dated_by_path(self) -> bool | None:
        """None if its arrivals are no files, or keep their times."""
        source = self.model.source
        if not isinstance(source.origin, FileOrigin) or source.is_pushed:
            return None
        if source.applied_column:
            return False
        return True if source.origin.dated_by == "filename" else None

    def _time_of_path(self, path: str) -> datetime | None:
        with suppress(HeldError):  # the file is held or dismissed for its name
            return timestamp_of_path(path, self.model.source) if self._is_dated_by_path else None
        return None

    def _step(self, step: str, record: Record, **context: Any) -> str:
        dialect = self._session.dialect
        return render(
            "landing/reland",
            dialect,
            self.model.settings,
            step=step,
            flow=self.model,
            old=self.old,
            delivery_id=record["delivery_id"],
            raw=dialect.temporary(RAW),
            late_values=dialect.temporary(LATE_VALUES),
            withheld=WITHHELD,
            **self.old_tables,
            **context,
        )


def _first_of(*values: str | None) -> str:
    given = [value for value in values if value]
    return f"COALESCE({', '.join(given)})" if len(given) > 1 else given[0]
