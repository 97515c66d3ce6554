"""Decides what the rows that a read of a table has copied amount to, and lands them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from dvflow.errors import HeldError
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import holding_bad_sql, land
from dvflow.landing.pending_rows import Label, PendingRows
from dvflow.landing.readers.changed_rows import ChangedRows
from dvflow.landing.readers.source_table import notes_of
from dvflow.landing.readers.table_read import TableRead
from dvflow.landing.readers.upserts import UpsertedRead
from dvflow.ledger.arrivals import Arrival
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.loading import landing_history
from dvflow.session import UnitResult


@dataclass
class TableDelivery:
    """Used under the landing lock. `reason` is that of a dismissal."""

    read: TableRead
    result: UnitResult
    load_id: str
    reason: str | None

    def __post_init__(self) -> None:
        self.table, self.capture = self.read.table, self.read.capture
        self.session, self.model = self.table.session, self.table.model
        self.source = self.model.source
        self.is_dismissal = self.read.mode == "dismiss"
        self.arrival_id = self.read.arrivals.last_id + 1
        self.label = Label("table", self.table.path, header=tuple(self.read.columns))
        self.landed: Delivery | None = None

    def land(self, read_at: datetime | None) -> Arrival | None:
        """None if the table must be read again, and whole, before anything can land."""
        if self.source.is_upserted:
            assert read_at is not None
            return self._land_upserts(read_at)
        with self.session.engine.reading_ahead(self._first_queries(read_at)):
            return self._land_rows(read_at)

    def _first_queries(self, read_at: datetime | None) -> list[str]:
        """What landing an appended table's rows asks before it writes."""
        source, ledger = self.source, self.session.ledger
        if not source.is_appended or source.dedup or self.is_dismissal:
            return []
        queries = [
            self._counts_query,
            ledger.gaps.query(source.name),
            ledger.deliveries.landing_position_query(source.name),
        ]
        rows = replace(self._rows_at(read_at), mapped=self.session.deployed[source.name].definition.mapped)
        if not rows.computed:  # the manifest's own SQL may fail on a value, which only `land` can report
            queries += map(rows.repeats, rows.conflicts)
        return list(dict.fromkeys(queries))

    @property
    def _counts_query(self) -> str:
        total = "SUM(dv_checksum)" if self.capture.checksum else "0"
        return (
            "SELECT COUNT(dv_row_number) AS dv_present, COUNT(CASE WHEN dv_change > 0 THEN 1 END) AS dv_added,"
            " COALESCE(SUM(CASE WHEN dv_change < 0 THEN -dv_change END), 0) AS dv_lost,"
            f" {total} AS dv_total FROM {self.capture.pending_rows().raw}"
        )

    def _land_rows(self, read_at: datetime | None) -> Arrival:
        session, source = self.session, self.source
        ((present, added, lost, total),) = session.engine.rows(self._counts_query)
        has_changed = added or (lost and not source.is_appended)
        if self.capture.checksum:
            self.read.notes["checksum"] = f"{present}:{total}"
            if self.read.skips_comparing:
                has_changed = self.read.notes["checksum"] != notes_of(self.read.previous).get("checksum")
        self.read.refuse_lost_rows(lost)
        if added and lost and source.is_appended and self.read.mode == "land":
            self.result.warn_once(
                f"{lost:,} rows already read are gone from {self.table.relation}. If they were changed, they land again"
            )
        if source.replaces_snapshots and not present and not self.is_dismissal:
            raise _empty_table_error()
        delivery = None
        if source.dedup and not self.is_dismissal:
            changes = ChangedRows(session, self.capture, self._pending_rows(read_at), self.read.arrivals, self.label)
            delivery = changes.land(self.load_id, self.result, added=added, lost=lost)
            self._hold_mixed_snapshot(delivery)
        elif has_changed and not self.is_dismissal:
            delivery = land(session, self._pending_rows(read_at), self.label, self.load_id)
            self._hold_mixed_snapshot(delivery)
            record_completions(session, self.model, self.load_id, delivery)
        if not self.capture.checksum and (added or lost):
            session.engine.execute(self.capture.remember(self.arrival_id))
        elif self.capture.checksum and not self.read.skips_comparing:  # the seen rows would go stale from here on
            session.engine.execute(self.capture.forget(self.arrival_id))
        return self._outcome(delivery)

    def _rows_at(self, read_at: datetime | None) -> PendingRows:
        fixed_applied = None if self.source.applied_column else self.session.dialect.literal(read_at)
        return replace(self.capture.pending_rows(), fixed_applied=fixed_applied)

    def _pending_rows(self, read_at: datetime | None) -> PendingRows:
        ledger, source, literal = self.session.ledger, self.source, self.session.dialect.literal
        rows = self._rows_at(read_at)
        if source.is_appended:
            closed_until = landing_history.closed_until(self.model, ledger.gaps.of(source.name))
            return replace(rows, gap=literal(closed_until) if closed_until else None)
        reads = [past for past in not_retracted(ledger.deliveries.of(source.name)) if past.kind == "table"]
        return replace(rows, repeats_rejects_of=reads[-1].delivery_id) if reads and reads[-1].rows_trapped else rows

    def _land_upserts(self, read_at: datetime) -> Arrival | None:
        session, capture = self.session, self.capture
        read = UpsertedRead(session, capture.pending_rows(), read_at, self.arrival_id, is_whole=not capture.only_rows)
        if capture.reads_changes and read.contradicts_seen_rows():
            return None
        if session.options.rescan and read.forget_retracted():
            return None
        with holding_bad_sql(self.source):
            read.match_keys()
        if self._may_have_lost_rows(read) or read.forget_namesakes():
            return None
        # Only a whole read finds that keys are gone.
        limits_losses = read.is_whole and self.source.thresholds.lost_keys_share is not None
        keys_before = read.count_keys() if limits_losses else 0
        session.engine.execute(capture.remember(self.arrival_id))
        if self.is_dismissal:
            return self._outcome(None)
        if read.is_whole and self.source.delivery == "full" and not read.count_keys():
            raise _empty_table_error()
        delivery = land(session, read.pending_rows(), self.label, self.load_id)
        read.hold_for_lost_keys(delivery, keys_before)
        return self._outcome(delivery)

    def _may_have_lost_rows(self, read: UpsertedRead) -> bool:
        """Whether a read by the cursor needs a whole one after it, since the table has too few rows."""
        if self.source.delivery != "full" or "cursor" not in self.read.notes:
            return False
        rows_before = None if read.is_whole else notes_of(self.read.previous).get("rows")
        expected = self.read.notes["rows"] = read.expected_rows(rows_before)
        return not read.is_whole and expected > self.session.engine.count_rows(self.table.relation)

    def _outcome(self, delivery: Delivery | None) -> Arrival:
        self.landed = delivery
        if delivery:
            return Arrival(self.table.path, "landed", delivery_id=delivery.delivery_id)
        return Arrival(self.table.path, "dismissed" if self.is_dismissal else "empty", reason=self.reason)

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
                f"{self.table.relation} is one full snapshot, but its rows differ in {source.applied_column.name},"
                f" from {delivery.applied_from} to {delivery.applied_to}, so keys would be recorded as deleted",
                "Take 'applied_timestamp' from a column that holds the time of the snapshot, and is the same in every"
                " row. If the table has only a time of last change, use 'landing: upsert' or 'delivery: delta'.",
            )


def _empty_table_error() -> HeldError:
    return HeldError(
        "The table is empty, which in a full delivery would mean that every key is gone",
        "Fill it and run again, or dismiss this read.",
    )
