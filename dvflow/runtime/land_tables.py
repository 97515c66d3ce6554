"""Lands what is new in a table that something else fills."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from dvflow.errors import DvflowError, HeldError
from dvflow.intake.header import HeaderMatch, match_header
from dvflow.model import names
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT, IS_DUPLICATE
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.render.capture import Capture
from dvflow.render.ingest import FILE_METADATA
from dvflow.render.landing import RAW, Label
from dvflow.render.stored import StoredColumn
from dvflow.render.templates import render
from dvflow.runtime import evidence, protect, streams
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.completions import settle_completions
from dvflow.runtime.ingest import fetch_files
from dvflow.runtime.landing import count_landed, land, under_landing_lock
from dvflow.runtime.ledger import Arrival
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.results import Held, UnitResult
from dvflow.runtime.session import Session, new_load_id


def source_columns(session: Session, model: SourceModel) -> list[StoredColumn]:
    assert model.source.table is not None
    columns = session.engine.columns(model.source.table)
    if not columns:
        raise DvflowError(
            f"Source '{model.source.name}' reads {model.source.table}, which does not exist or may not be read",
            "Create the table and grant SELECT on it, or correct 'table' in the manifest.",
        )
    # A dedup view's own columns change with each refresh, and say nothing of a row.
    return [
        column
        for column in columns
        if not (model.source.dedup and column.name.casefold() in (IS_DUPLICATE, FINISHED_AT))
    ]


def technical_columns(model: SourceModel) -> tuple[str, ...]:
    """Those that are no drift when the manifest leaves them out."""
    return (*FILE_METADATA, "value") if model.source.ingest else (ID, INGESTED_AT) if model.source.dedup else ()


def new_columns(model: SourceModel, match: HeaderMatch) -> list[str]:
    return [name for name in match.new_columns if name.casefold() not in technical_columns(model)]


def table_signature(session: Session, table: Relation, columns: list[StoredColumn]) -> str:
    dialect = session.dialect
    (row,) = session.engine.rows(
        dialect.table_signature(dialect.relation(table), [dialect.quote_exactly(one.name) for one in columns])
    )
    return ":".join(map(str, (*row, len(columns))))


def has_new_rows(session: Session, model: SourceModel, last: Arrival | None) -> bool:
    """May be wrongly true, never wrongly false."""
    assert model.source.table is not None
    if last is None or last.status == "held" or (model.source.ingest and model.source.ingest.method != "pipe"):
        return True
    if streams.is_streamed(session, model):
        return streams.has_data(session, names.capture_stream(model))
    return last.signature != table_signature(session, model.source.table, source_columns(session, model))


def land_table(
    session: Session, model: SourceModel, result: UnitResult, mode: Literal["land", "recover"] = "land"
) -> None:
    """`recover` accepts that rows are gone from under a stream."""
    if model.source.ingest:
        session.retrying(lambda: fetch_files(session, model, result))
    landing = _TableLanding(session, model, result, new_load_id(), mode)
    if session.retrying(landing.take):
        count_landed(session, model, landing.load_id, result)


def hold_table(session: Session, model: SourceModel, reason: str) -> None:
    with landing_transaction(session, model):
        Arrivals(session, model.source.name).record(Arrival(str(model.source.table), "held", reason=reason))


def skip_table_rows(session: Session, model: SourceModel, reason: str) -> None:
    """Dismisses a held read: its rows count as seen, and none is landed."""
    result = UnitResult("", "", "")
    session.retrying(_TableLanding(session, model, result, new_load_id(), "dismiss", reason).take)
    if result.held:
        raise DvflowError(f"This hold cannot be dismissed. {result.held[0].reason}")


def skip_rows_until(session: Session, model: SourceModel, until: datetime, reason: str) -> int:
    """Counts the rows applied up to then as seen, and lands none. The table is read, so that no stream moves."""
    assert model.source.table is not None
    table, engine, columns = model.source.table, session.engine, source_columns(session, model)
    capture = _capture(session, model, columns, match_header([column.name for column in columns], model.source))
    intake = capture.intake(None)
    engine.create_temporary(RAW, capture.columns)
    with landing_transaction(session, model):
        arrivals = Arrivals(session, model.source.name)
        engine.execute(capture.insert(table, is_all_new=False))
        engine.execute(render("adopt/old_rows", session.dialect, model.settings, intake=intake, until=until))
        engine.execute(capture.remember(arrivals.next_id))
        arrivals.record(Arrival(str(table), "dismissed", reason=reason))
        return int(engine.value(f"SELECT COUNT(*) FROM {intake.raw} WHERE dv_change > 0"))


def _capture(session: Session, model: SourceModel, columns: list[StoredColumn], match: HeaderMatch) -> Capture:
    declared = {name: columns[position] for name, position in match.positions.items()}
    unmapped = {name: columns[position] for name, position in match.unmapped.items()}
    synonyms = {name: [columns[one] for one in positions] for name, positions in match.synonyms.items()}
    return Capture(session.dialect, model, declared, unmapped, synonyms)


@dataclass
class _TableLanding:
    session: Session
    model: SourceModel
    result: UnitResult
    load_id: str
    mode: Literal["land", "recover", "dismiss"]
    reason: str | None = None
    has_written: bool = False

    @property
    def table(self) -> Relation:
        assert self.model.source.table is not None
        return self.model.source.table

    def take(self) -> bool:
        """False if nothing can have landed."""
        arrivals = Arrivals(self.session, self.model.source.name)
        try:
            # A new stream yields the rows that were there at its creation first, and the rest on a second pass.
            while self._read(arrivals):
                arrivals.refresh()
        except HeldError as error:
            hold_table(self.session, self.model, str(error))
            self.result.held.append(Held(self.model.source.name, str(self.table), str(error)))
        return self.has_written

    def _read(self, arrivals: Arrivals) -> bool:
        session, model, path = self.session, self.model, str(self.table)
        columns = source_columns(session, model)
        match = match_header([column.name for column in columns], model.source)
        self.result.new_columns = new_columns(model, match)
        is_streamed = streams.is_streamed(session, model)
        if is_streamed:
            signature = streams.capture_identity(session, model, renew=self.mode == "recover")
        else:
            signature = table_signature(session, self.table, columns)
        last = arrivals.latest.get(path)
        is_known = last is not None and last.status != "held" and last.signature == signature
        if is_known and not (is_streamed and self._stream_has_rows()):
            return False
        capture = _capture(session, model, columns, match)
        read = names.capture_stream(model) if is_streamed else self.table
        if model.source.protected_columns:
            protect.upload_tokens(session, capture, read, is_all_new=is_known)
        session.engine.create_temporary(RAW, capture.columns)

        def commit() -> bool:
            arrivals.refresh()
            settled = arrivals.settled.get(path)
            continues_stream = is_streamed and settled is not None and settled.signature == signature
            session.engine.execute(capture.insert(read, is_all_new=continues_stream))
            protect.require_tokens(session, capture)
            outcome = self._land(capture, Label("table", path, header=tuple(columns)), arrivals.next_id)
            # The table may have changed since its signature was taken, and may change back.
            is_steady = is_streamed or signature == table_signature(session, self.table, columns)
            arrivals.record(replace(outcome, signature=signature if is_steady else None))
            return is_streamed and not continues_stream

        self.has_written = True
        again = under_landing_lock(session, model, commit)
        self.mode = "land"
        return again

    def _stream_has_rows(self) -> bool:
        dialect = self.session.dialect
        seen, table = dialect.relation(names.seen_rows(self.model)), dialect.relation(self.table)
        lost = self.session.engine.value(f"SELECT SUM(dv_copies) - (SELECT COUNT(*) FROM {table}) FROM {seen}")
        self._refuse_lost_rows(max(int(lost or 0), 0))
        return streams.has_data(self.session, names.capture_stream(self.model))

    def _land(self, capture: Capture, label: Label, arrival_id: int) -> Arrival:
        session, source = self.session, self.model.source
        until = evidence.closed_until(self.model, session.ledger.gap(source.name))
        intake = capture.intake(session.dialect.literal(until) if until and source.is_appended else None)
        session.engine.analyze(intake.raw)
        ((present, added, lost),) = session.engine.rows(
            "SELECT COUNT(dv_row_number), COUNT(CASE WHEN dv_change > 0 THEN 1 END),"
            f" COALESCE(SUM(CASE WHEN dv_change < 0 THEN -dv_change END), 0) FROM {intake.raw}"
        )
        self._refuse_lost_rows(lost)
        if added and lost and source.is_appended and self.mode == "land":
            warning = f"{lost:,} rows already read are gone from {self.table}. If they were changed, they land again"
            self.result.warnings += [warning] * (warning not in self.result.warnings)
        if source.replaces_snapshots and not present and self.mode != "dismiss":
            raise HeldError(
                "The table is empty, which in a full delivery would mean that every key is gone",
                "Fill it and run again, or dismiss this read.",
            )
        delivery = None
        if self.mode != "dismiss" and (added or (lost and not source.is_appended)):
            delivery = land(session, intake, label, self.load_id)
            settle_completions(session, self.model, self.load_id)
        if added or lost:
            session.engine.execute(capture.remember(arrival_id))
        if delivery:
            return Arrival(label.path, "landed", delivery_id=delivery.delivery_id)
        return Arrival(label.path, "dismissed" if self.mode == "dismiss" else "empty", reason=self.reason)

    def _refuse_lost_rows(self, lost: int) -> None:
        if lost and self.model.source.is_kappa and self.mode != "recover":
            raise DvflowError(
                f"{self.table} was truncated, replaced or rewritten under its stream: {lost} rows already read are gone",
                f"Restore what you can of them. Then, if some are still gone, run `dvflow recover --source"
                f" {self.model.source.name}` to go on from the table as it is.",
            )
