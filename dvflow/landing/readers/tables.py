"""Lands what is new in a table that something else fills. On Snowflake, a Kappa table is read through its stream."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from dvflow.engines.snowflake import stages, streams
from dvflow.errors import DvflowError, HeldError, TooLargeError
from dvflow.intake.header import HeaderMatch, match_header
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import count_landed, land, under_landing_lock
from dvflow.landing.pending_rows import RAW, Label
from dvflow.landing.readers import tokenising
from dvflow.landing.readers.base import SchemaDrift, SourceReader
from dvflow.landing.readers.capture import Capture
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import Delivery
from dvflow.loading import landing_history
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT, IS_DUPLICATE
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import landing_unit
from dvflow.session import Held, UnitResult, new_load_id
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.templates import render


def technical_columns(model: SourceModel) -> tuple[str, ...]:
    """The columns that are no drift when the manifest leaves them out."""
    if model.source.ingest:
        return (*stages.FILE_METADATA, "value")
    return (ID, INGESTED_AT) if model.source.dedup else ()


class TableReader(SourceReader):
    unit_of_count = "rows"

    @property
    def table(self) -> Relation:
        assert self.model.source.table is not None
        return self.model.source.table

    @property
    def is_streamed(self) -> bool:
        return streams.is_streamed(self.session.dialect, self.model)

    def land(self, result: UnitResult, mode: Literal["land", "recover"] = "land") -> None:
        """With `recover`, it accepts that rows are gone from under a stream."""
        if self.model.source.ingest:
            result.held = self.session.retrying(self._fetch_staged_files)
        landing = _TableLanding(self, result, new_load_id(), mode)
        if self.session.retrying(landing.take):
            count_landed(self.session, self.model, landing.load_id, result)

    def not_landed(self, arrivals: Arrivals | None) -> list[str]:
        last, ingest = arrivals.latest.get(str(self.table)) if arrivals else None, self.model.source.ingest
        if last is None or last.status == "held" or (ingest and ingest.method != "pipe"):
            has_new_rows = True
        elif self.is_streamed:
            has_new_rows = streams.has_data(self.session.engine, names.capture_stream(self.model))
        else:
            has_new_rows = last.signature != self._signature()
        return [str(self.table)] if has_new_rows else []

    def ready(self, paths: Collection[str]) -> dict[str, str | None]:
        return {path: None if self.is_streamed else self._signature() for path in paths}

    def applied_times(self, paths: Collection[str]) -> dict[str, datetime | None]:
        return dict.fromkeys(paths)

    def drift(self, arrivals: Arrivals | None) -> SchemaDrift:
        try:
            return SchemaDrift(tuple(self.new_columns(self.match(self.columns()))))
        except HeldError as error:
            return SchemaDrift(breaking=str(error))

    def dismiss(self, paths: Collection[str], reason: str) -> None:
        """The table's rows count as seen, and none is landed."""
        result = UnitResult.of(landing_unit(self.model))
        self.session.retrying(_TableLanding(self, result, new_load_id(), "dismiss", reason).take)
        if result.held:
            raise DvflowError(f"This hold cannot be dismissed. {result.held[0].reason}")

    def skip_until(self, until: datetime, reason: str) -> int:
        """It reads the table itself, so that no stream moves."""
        session, engine = self.session, self.session.engine
        capture = self.capture(self.columns())
        rows = capture.pending_rows()
        engine.create_temporary(RAW, capture.columns)
        with landing_transaction(session, self.model):
            arrivals = session.ledger.arrivals(self.model.source.name)
            engine.execute(capture.insert(self.table, is_all_new=False))
            engine.execute(render("adopt/old_rows", session.dialect, self.model.settings, intake=rows, until=until))
            engine.execute(capture.remember(arrivals.last_id + 1))
            arrivals.record(Arrival(str(self.table), "dismissed", reason=reason))
            return int(engine.value(f"SELECT COUNT(*) FROM {rows.raw} WHERE dv_change > 0"))

    def hold(self, reason: str) -> None:
        with landing_transaction(self.session, self.model):
            self.session.ledger.arrivals(self.model.source.name).record(Arrival(str(self.table), "held", reason=reason))

    def columns(self) -> list[StoredColumn]:
        columns = self.session.engine.columns(self.table)
        if not columns:
            raise DvflowError(
                f"Source '{self.model.source.name}' reads {self.table}, which does not exist or may not be read",
                "Create the table and grant SELECT on it, or correct 'table' in the manifest.",
            )
        if self.model.source.dedup:  # these two change with each refresh, and say nothing of a row
            return [column for column in columns if column.name.casefold() not in (IS_DUPLICATE, FINISHED_AT)]
        return columns

    def match(self, columns: list[StoredColumn]) -> HeaderMatch:
        """Raises `HeldError` if a required column is missing."""
        return match_header([column.name for column in columns], self.model.source)

    def new_columns(self, match: HeaderMatch) -> list[str]:
        return [name for name in match.new_columns if name.casefold() not in technical_columns(self.model)]

    def capture(self, columns: list[StoredColumn]) -> Capture:
        match = self.match(columns)
        return Capture(
            self.session.dialect,
            self.model,
            declared={name: columns[position] for name, position in match.positions.items()},
            unmapped={name: columns[position] for name, position in match.unmapped.items()},
            synonyms={name: [columns[index] for index in positions] for name, positions in match.synonyms.items()},
        )

    def _signature(self) -> str:
        return self.session.engine.table_signature(self.table, self.columns())

    def _fetch_staged_files(self) -> list[Held]:
        reason = (
            f"The file's rows are not in {self.table}: it is empty or malformed, or Snowflake takes it for loaded. See"
            " COPY_HISTORY, then correct the file, rename it, or remove it from the stage."
        )
        skipped = stages.fetch_files(self.session.engine, self.model)
        return [Held(self.model.source.name, name, reason) for name in skipped]


@dataclass
class _TableLanding:
    """One run's read of the table. `reason` is that of a dismissal."""

    reader: TableReader
    result: UnitResult
    load_id: str
    mode: Literal["land", "recover", "dismiss"]
    reason: str | None = None
    may_have_landed: bool = False

    def __post_init__(self) -> None:
        self.session = self.reader.session
        self.model = self.reader.model
        self.table = self.reader.table

    def take(self) -> bool:
        """Returns False if neither this try nor an earlier one can have landed anything."""
        arrivals = self.session.ledger.arrivals(self.model.source.name)
        try:
            # A new stream yields the rows that were there at its creation first, and the rest on a second pass.
            while self._read(arrivals):
                arrivals.refresh()
        except (HeldError, TooLargeError) as error:
            self.reader.hold(str(error))
            self.result.held.append(Held(self.model.source.name, str(self.table), str(error)))
        return self.may_have_landed

    def _read(self, arrivals: Arrivals) -> bool:
        """Reads once, and returns whether another pass is needed."""
        session, engine, model, path = self.session, self.session.engine, self.model, str(self.table)
        columns, is_streamed = self.reader.columns(), self.reader.is_streamed
        self.result.new_columns = self.reader.new_columns(self.reader.match(columns))
        if is_streamed:
            signature = streams.capture_identity(engine, model, renew=self.mode == "recover")
        else:
            signature = engine.table_signature(self.table, columns)
        last = arrivals.latest.get(path)
        is_known = last is not None and last.status != "held" and last.signature == signature
        if is_known and not (is_streamed and self._stream_has_rows()):
            return False
        capture = self.reader.capture(columns)
        read_from = names.capture_stream(model) if is_streamed else self.table
        tokenising.upload_tokens(session, capture, read_from, is_all_new=is_known)
        engine.create_temporary(RAW, capture.columns)

        def commit() -> bool:
            arrivals.refresh()
            settled = arrivals.settled.get(path)
            continues_stream = is_streamed and settled is not None and settled.signature == signature
            engine.execute(capture.insert(read_from, is_all_new=continues_stream))
            tokenising.require_tokens(session, capture)
            outcome = self._land(capture, Label("table", path, header=tuple(columns)), arrivals.last_id + 1)
            # The table may have changed since its signature was taken, and may change back.
            is_steady = is_streamed or signature == engine.table_signature(self.table, columns)
            arrivals.record(replace(outcome, signature=signature if is_steady else None))
            return is_streamed and not continues_stream

        self.may_have_landed = True
        needs_second_pass = under_landing_lock(session, model, commit)
        self.mode = "land"
        return needs_second_pass

    def _stream_has_rows(self) -> bool:
        engine, relation = self.session.engine, self.session.dialect.relation
        seen_rows, table = relation(names.seen_rows(self.model)), relation(self.table)
        lost = engine.value(f"SELECT SUM(dv_copies) - (SELECT COUNT(*) FROM {table}) FROM {seen_rows}")
        self._refuse_lost_rows(max(int(lost or 0), 0))
        return streams.has_data(engine, names.capture_stream(self.model))

    def _land(self, capture: Capture, label: Label, arrival_id: int) -> Arrival:
        session, source = self.session, self.model.source
        closed_until = landing_history.closed_until(self.model, session.ledger.gaps.of(source.name))
        rows = capture.pending_rows(
            session.dialect.literal(closed_until) if closed_until and source.is_appended else None
        )
        session.engine.analyze(rows.raw)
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
            raise HeldError(
                "The table is empty, which in a full delivery would mean that every key is gone",
                "Fill it and run again, or dismiss this read.",
            )
        delivery = None
        if self.mode != "dismiss" and (added or (lost and not source.is_appended)):
            delivery = land(session, rows, label, self.load_id)
            self._hold_mixed_snapshot(delivery)
            record_completions(session, self.model, self.load_id)
        if added or lost:
            session.engine.execute(capture.remember(arrival_id))
        if delivery:
            return Arrival(label.path, "landed", delivery_id=delivery.delivery_id)
        return Arrival(label.path, "dismissed" if self.mode == "dismiss" else "empty", reason=self.reason)

    def _hold_mixed_snapshot(self, delivery: Delivery | None) -> None:
        """Each applied timestamp is a snapshot, so a time of last change would delete all keys that have another."""
        source = self.model.source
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
                " row. If the table has only a time of last change, use 'delivery: delta'.",
            )

    def _refuse_lost_rows(self, lost: int) -> None:
        if lost and self.model.source.is_kappa and self.mode != "recover":
            raise DvflowError(
                f"{self.table} was truncated, replaced or rewritten under its stream:"
                f" {lost} rows already read are gone",
                "Restore what you can of them. Then, if some are still gone, run"
                f" `dvflow recover --source {self.model.source.name}` to go on from the table as it is.",
            )
