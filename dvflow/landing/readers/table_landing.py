"""One run's read of a source's table, from the look at whether it has changed to the commit of its delivery."""

from __future__ import annotations

import json
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from dvflow.engines.snowflake import streams
from dvflow.errors import HeldError, StoppedError, TooLargeError
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import holding_bad_sql, land, under_landing_lock
from dvflow.landing.pending_rows import RAW, Label, PendingRows
from dvflow.landing.readers import tokenising
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.change_stream import ChangeStream, UnreadableStreamError
from dvflow.landing.readers.renames import earlier_names
from dvflow.landing.readers.source_table import SourceTable
from dvflow.landing.readers.upserts import UpsertedRead
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.session import Held, UnitResult
from dvflow.sqlgen.stored import StoredColumn


@dataclass
class TableLanding:
    """`reason` is that of a dismissal. With `recover`, it accepts that rows are gone from under a stream."""

    source_table: SourceTable
    result: UnitResult
    load_id: str
    mode: Literal["land", "recover", "dismiss"]
    reason: str | None = None
    may_have_landed: bool = False

    def __post_init__(self) -> None:
        self.session = self.source_table.session
        self.model = self.source_table.model
        self.source = self.model.source
        self.table = self.source_table.relation
        self.path = str(self.table)
        self.reads_whole = self.session.options.rescan or self.mode == "recover"
        self.wants_change_stream = streams.follows_upserts(self.session.dialect, self.model)

    def take(self) -> bool:
        """Returns False if neither this try nor an earlier one can have landed anything."""
        arrivals = self.session.ledger.arrivals(self.source.name)
        try:
            while self._read(arrivals):
                arrivals.refresh()
        except (HeldError, TooLargeError) as error:
            self.source_table.record(Arrival(self.path, "held", reason=str(error)))
            self.result.held.append(Held(self.source.name, self.path, str(error)))
        except StoppedError as error:
            self.source_table.record(Arrival(self.path, "stopped", reason=str(error)))
            raise
        return self.may_have_landed

    def _read(self, arrivals: Arrivals) -> bool:
        """Reads once, and returns whether another pass is needed."""
        table = self.source_table
        columns = table.columns()
        self.result.new_columns = table.new_columns(table.match(columns))
        if stream := self._change_stream(columns):
            try:
                return self._read_with_stream(stream, arrivals, columns)
            except UnreadableStreamError as error:
                self.result.warn_once(str(error))
                self.wants_change_stream = False
                return True
        return self._read_table(arrivals, columns)

    def _change_stream(self, columns: list[StoredColumn]) -> ChangeStream | None:
        if not self.wants_change_stream:
            return None
        if stream := ChangeStream.of(self.session, self.model, columns):
            return stream
        if not self.session.options.ddl:
            self.result.warn_once(f"{self.table} has no stream, so its rows are compared. `dvflow deploy` makes one.")
        elif warning := streams.renew_upsert_stream(self.session.engine, self.model):
            self.result.warn_once(warning)
        return ChangeStream.of(self.session, self.model, columns)

    def _read_with_stream(self, stream: ChangeStream, arrivals: Arrivals, columns: list[StoredColumn]) -> bool:
        """Lands the changes in an upserted table's stream, or else compares the table and brings the stream in step."""
        session, engine = self.session, self.session.engine
        last_arrival_id = arrivals.last_id
        reads_changes = stream.is_in_step(arrivals) and not self.reads_whole
        capture = replace(self.source_table.capture(columns), reads_changes=reads_changes)
        if reads_changes and arrivals.latest[self.path].status != "held" and not stream.has_data():
            return False
        read_from, reading = (stream.relation, stream.reading) if reads_changes else (self.table, nullcontext)
        with reading():
            tokenising.upload_tokens(session, capture, read_from, is_all_new=False)
        engine.create_temporary(RAW, capture.columns)
        version = None if reads_changes else stream.table_version()

        def commit() -> bool:
            arrivals.refresh()
            if arrivals.last_id != last_arrival_id:  # this transaction would still see what that run has consumed
                return True
            read_at = session.options.read_at or engine.now()
            with reading():
                engine.execute(capture.insert(read_from, is_all_new=False))
            # The offset moves to the transaction's start, but a table is read as of the statement's.
            is_in_step = reads_changes or version == stream.table_version()
            if not reads_changes:
                stream.skip_changes()
            tokenising.require_tokens(session, capture)
            label = Label("table", self.path, header=tuple(columns))
            outcome = self._land_upserts(capture, label, read_at, last_arrival_id + 1)
            if outcome is None:
                return self._read_whole_next(arrivals)
            arrivals.record(replace(outcome, signature=stream.signature if is_in_step else None))
            return False

        self.may_have_landed = True
        return under_landing_lock(session, self.model, commit)

    def _read_table(self, arrivals: Arrivals, columns: list[StoredColumn]) -> bool:
        """Reads the table itself, or a Kappa table's stream."""
        session, engine, table = self.session, self.session.engine, self.source_table
        is_streamed, last_arrival_id = table.is_streamed, arrivals.last_id
        cursor = table.cursor(columns)
        position = cursor.position() if cursor else None
        if is_streamed:
            signature = streams.capture_identity(engine, self.model, renew=self.mode == "recover")
        else:
            signature = table.signature(columns, position)

        def continues_stream() -> bool:
            settled = arrivals.settled.get(self.path)
            return is_streamed and settled is not None and settled.signature == signature

        if continues_stream():
            self._refuse_lost_rows(table.count_lost_rows())
        if self._is_unchanged(arrivals, signature):
            return False
        capture = table.capture(columns)
        if cursor and not self.reads_whole:
            capture = replace(capture, only_rows=cursor.rows_from(table.last_read(arrivals).get("cursor")))
        self._follow_renames(capture, arrivals, [column.name for column in columns])
        read_from = names.capture_stream(self.model) if is_streamed else self.table
        tokenising.upload_tokens(session, capture, read_from, is_all_new=continues_stream())
        engine.create_temporary(RAW, capture.columns)

        def commit() -> bool:
            arrivals.refresh()
            if is_streamed and arrivals.last_id != last_arrival_id:  # as in `_read_with_stream`
                return True
            read_at, is_all_new = session.options.read_at or engine.now(), continues_stream()
            engine.execute(capture.insert(read_from, is_all_new=is_all_new))
            tokenising.require_tokens(session, capture)
            engine.analyze(capture.pending_rows().raw)
            label = Label("table", self.path, header=tuple(columns))
            land_changes = self._land_upserts if self.source.is_upserted else self._land
            outcome = land_changes(capture, label, read_at, arrivals.last_id + 1)
            if outcome is None:
                return self._read_whole_next(arrivals)
            # The table may have changed since its signature was taken, and may change back.
            is_steady = is_streamed or signature == table.signature(columns, position)
            notes = {"cursor": position, "columns": None if outcome.delivery_id else [c.name for c in columns]}
            noted = json.dumps({key: value for key, value in notes.items() if value})
            arrivals.record(replace(outcome, signature=signature if is_steady else None, digest=noted))
            # A new stream yields the rows that were there at its creation first, and the rest on a second pass.
            return is_streamed and not is_all_new

        self.may_have_landed = True
        needs_second_pass = under_landing_lock(session, self.model, commit)
        if (self.mode == "recover" or is_streamed) and arrivals.last_id == last_arrival_id:
            self.mode = "land"
        return needs_second_pass

    def _read_whole_next(self, arrivals: Arrivals) -> bool:
        """An arrival with no signature and no cursor makes the next read whole, even if this run dies before it."""
        arrivals.record(Arrival(self.path, "empty"))
        return True

    def _is_unchanged(self, arrivals: Arrivals, signature: str) -> bool:
        last = arrivals.latest.get(self.path)
        if last is None or last.status in ("held", "stopped") or last.signature != signature:
            return False
        if self.source_table.is_streamed:
            return not streams.has_data(self.session.engine, names.capture_stream(self.model))
        return not self.reads_whole

    def _follow_renames(self, capture: Capture, arrivals: Arrivals, column_names: list[str]) -> None:
        if not self.source.is_appended:
            return
        before = self.source_table.last_read(arrivals).get("columns")
        before = before or self.session.ledger.deliveries.last_header(self.source.name)
        if renamed := earlier_names(self.source, before, column_names):
            with landing_transaction(self.session, self.model):
                self.session.engine.execute(capture.renaming(renamed, arrivals.last_id + 1))

    def _land(self, capture: Capture, label: Label, read_at: datetime, arrival_id: int) -> Arrival:
        session, source = self.session, self.source
        rows = self._pending_rows(capture, read_at)
        ((present, added, lost),) = session.engine.rows(
            "SELECT COUNT(dv_row_number), COUNT(CASE WHEN dv_change > 0 THEN 1 END),"
            f" COALESCE(SUM(CASE WHEN dv_change < 0 THEN -dv_change END), 0) FROM {rows.raw}"
        )
        self._refuse_lost_rows(lost)
        if added and lost and source.is_appended and self.mode == "land":
            self.result.warn_once(
                f"{lost:,} rows already read are gone from {self.table}. If they were changed, they land again"
            )
        if source.replaces_snapshots and not present and self.mode != "dismiss":
            raise _empty_table_error()
        delivery = None
        if self.mode != "dismiss" and (added or (lost and not source.is_appended)):
            delivery = land(session, rows, label, self.load_id)
            self._hold_mixed_snapshot(delivery)
            record_completions(session, self.model, self.load_id)
        if added or lost:
            session.engine.execute(capture.remember(arrival_id))
        return self._outcome(delivery)

    def _pending_rows(self, capture: Capture, read_at: datetime) -> PendingRows:
        ledger, source, literal = self.session.ledger, self.source, self.session.dialect.literal
        rows = replace(capture.pending_rows(), fixed_applied=None if source.applied_column else literal(read_at))
        if source.is_appended:
            closed_until = landing_history.closed_until(self.model, ledger.gaps.of(source.name))
            return replace(rows, gap=literal(closed_until) if closed_until else None)
        reads = [past for past in not_retracted(ledger.deliveries.of(source.name)) if past.kind == "table"]
        return replace(rows, repeats_rejects_of=reads[-1].delivery_id) if reads and reads[-1].rows_trapped else rows

    def _land_upserts(self, capture: Capture, label: Label, read_at: datetime, arrival_id: int) -> Arrival | None:
        """None if the table must be read again, and whole, before anything can land."""
        read = UpsertedRead(self.session, capture.pending_rows(), read_at, arrival_id, is_whole=not capture.only_rows)
        if capture.reads_changes and read.contradicts_seen_rows():
            return None
        if self.session.options.rescan and read.forget_retracted():
            return None
        with holding_bad_sql(self.source):
            read.match_keys()
        if read.may_have_lost_rows() or read.forget_namesakes():
            return None
        keys_before = read.count_keys() if self.source.thresholds.lost_keys_share is not None else 0
        self.session.engine.execute(capture.remember(arrival_id))
        if self.mode == "dismiss":
            return self._outcome(None)
        if self.source.delivery == "full" and not read.count_keys():
            raise _empty_table_error()
        delivery = land(self.session, read.pending_rows(), label, self.load_id)
        read.hold_for_lost_keys(delivery, keys_before)
        return self._outcome(delivery)

    def _outcome(self, delivery: Delivery | None) -> Arrival:
        if delivery:
            return Arrival(self.path, "landed", delivery_id=delivery.delivery_id)
        return Arrival(self.path, "dismissed" if self.mode == "dismiss" else "empty", reason=self.reason)

    def _hold_mixed_snapshot(self, delivery: Delivery | None) -> None:
        """Each applied timestamp is a snapshot, so a time of last change would delete all keys that have another."""
        source = self.source
        if not (delivery and source.replaces_snapshots and source.applied_column):
            return
        keeps_each_snapshot = any(
            entry.name == source.dedup and source.applied_column.name.casefold() in map(str.casefold, entry.key)
            for entry in self.session.vault.dedups
        )
        if delivery.applied_from != delivery.applied_to and not keeps_each_snapshot:
            raise HeldError(
                f"{self.table} is one full snapshot, but its rows differ in {source.applied_column.name}, from"
                f" {delivery.applied_from} to {delivery.applied_to}, so keys would be recorded as deleted",
                "Take 'applied_timestamp' from a column that holds the time of the snapshot, and is the same in every"
                " row. If the table has only a time of last change, use 'landing: upsert' or 'delivery: delta'.",
            )

    def _refuse_lost_rows(self, lost: int) -> None:
        if lost and self.source.is_kappa and self.mode != "recover":
            raise StoppedError(
                f"{self.table} was truncated, replaced or rewritten under its stream:"
                f" {lost} rows already read are gone",
                "Restore what you can of them. Then, if some are still gone, run"
                f" `dvflow recover --source {self.source.name}` to go on from the table as it is.",
            )


def _empty_table_error() -> HeldError:
    return HeldError(
        "The table is empty, which in a full delivery would mean that every key is gone",
        "Fill it and run again, or dismiss this read.",
    )
