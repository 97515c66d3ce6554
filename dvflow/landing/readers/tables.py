"""The reader of a table that something else fills. On Snowflake, a Kappa or upserted one is read through a stream."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from dvflow.engines.snowflake import streams
from dvflow.errors import DvflowError, HeldError
from dvflow.landing.delivery import count_landed
from dvflow.landing.pending_rows import RAW
from dvflow.landing.readers.base import SchemaDrift, SourceReader
from dvflow.landing.readers.change_stream import UnreadableStreamError
from dvflow.landing.readers.kappa_look import KappaLook
from dvflow.landing.readers.source_table import SourceTable
from dvflow.landing.readers.table_landing import TableLanding
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.plan.derive import landing_unit
from dvflow.session import UnitResult, new_load_id
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class TableReader(SourceReader):
    """`look` is what the start of the run has found out about a Kappa table."""

    unit_of_count = "rows"

    look: KappaLook | None = None

    @property
    def table(self) -> SourceTable:
        return SourceTable(self.session, self.model)

    @property
    def path(self) -> str:
        return self.table.path

    def land(self, result: UnitResult, mode: Literal["land", "recover"] = "land") -> None:
        """With `recover`, it accepts that rows are gone from under a stream."""
        if self.is_idle({}, result):
            return
        landing = TableLanding(self.table, result, new_load_id(), mode, look=self.look)
        if self.session.retrying(landing.take):
            count_landed(self.session, self.model, landing.load_id, result, landing.committed)

    def is_idle(self, settled: Mapping[str, str | None], result: UnitResult) -> bool:
        if not (self.look and self.look.is_idle):
            return False
        result.new_columns = self.look.new_columns(self.table)
        return True

    def not_landed(self, arrivals: Arrivals | None) -> list[str]:
        last = arrivals.latest.get(self.path) if arrivals else None
        if last is None or last.status in ("held", "stopped"):
            has_new_rows = True
        elif self.table.is_streamed:
            has_new_rows = streams.has_data(self.session.engine, names.capture_stream(self.model))
        else:
            has_new_rows = self._differs_from(last)
        return [self.path] if has_new_rows else []

    def ready(self, paths: Collection[str]) -> dict[str, str | None]:
        return {path: None if self.table.is_streamed else self._signature() for path in paths}

    def applied_times(self, paths: Collection[str]) -> dict[str, datetime | None]:
        return dict.fromkeys(paths)

    def drift(self, arrivals: Arrivals | None) -> SchemaDrift:
        table = self.table
        try:
            columns = table.columns()
            if arrivals is None or not table.change_stream():
                table.cursor(columns)
            return SchemaDrift(tuple(table.new_columns(table.match(columns))))
        except HeldError as error:
            return SchemaDrift(breaking=str(error))

    def dismiss(self, paths: Collection[str], reason: str) -> None:
        """The table's rows count as seen, and none is landed. The hold of any other path only ends."""
        for held in self.session.ledger.arrivals(self.model.source.name).held:
            if held.path in paths and held.path != self.path:
                self.table.record(replace(held, status="dismissed", reason=reason))
        if self.path not in paths:
            return
        result = UnitResult.of(landing_unit(self.model))
        self.session.retrying(TableLanding(self.table, result, new_load_id(), "dismiss", reason).take)
        if result.held:
            raise DvflowError(f"This hold cannot be dismissed. {result.held[0].reason}")

    def skip_until(self, until: datetime, reason: str) -> int:
        """It reads the table itself, so that no stream moves."""
        session, engine = self.session, self.session.engine
        capture = self.table.capture(self.table.columns())
        rows = capture.pending_rows()
        engine.create_temporary(RAW, capture.columns)
        with landing_transaction(session, self.model):
            arrivals = session.ledger.arrivals(self.model.source.name)
            engine.execute(capture.insert(self.table.relation, is_all_new=False))
            engine.execute(render("adopt/old_rows", session.dialect, self.model.settings, intake=rows, until=until))
            engine.execute(capture.remember(arrivals.last_id + 1))
            arrivals.record(Arrival(self.path, "dismissed", reason=reason))
            return int(engine.value(f"SELECT COUNT(*) FROM {rows.raw} WHERE dv_change > 0"))

    def hold(self, reason: str) -> None:
        self.table.record(Arrival(self.path, "held", reason=reason))

    def missed_rows(self) -> str | None:
        """A query that counts the changes which the next run will not find. None if it would look at every row."""
        table, source = self.table, self.model.source
        columns = table.columns()
        arrivals, stream = self.session.ledger.arrivals(source.name), table.change_stream()
        try:
            cursor, capture = None if stream else table.cursor(columns), table.capture(columns)
        except HeldError:  # every run says so
            return None
        if stream and stream.is_in_step(arrivals):  # a view can change by itself, or a masking policy can
            is_idle = f"NOT EXISTS (SELECT 1 FROM {self.session.dialect.relation(stream.relation)})"
            return capture.count_differences(f"dv_change <> 0 AND {is_idle}")
        last = arrivals.latest.get(self.path)
        if source.dedup and not cursor and last and last.signature == table.signature(columns, None):
            return capture.count_differences("dv_change > 0")  # no refresh notices a raw row that was updated in place
        only_rows = cursor.rows_from(table.last_read(arrivals).get("cursor")) if cursor else None
        return replace(capture, only_rows=f"NOT {only_rows}").count_differences("dv_change > 0") if only_rows else None

    def _differs_from(self, last: Arrival) -> bool:
        if stream := self.table.change_stream():
            with suppress(UnreadableStreamError):
                return stream.has_data() or last.signature != stream.signature
        return last.signature != self._signature(may_ask_stream=False)

    def _signature(self, *, may_ask_stream: bool = True) -> str | None:
        if may_ask_stream and (stream := self.table.change_stream()):
            with suppress(UnreadableStreamError):
                return stream.table_version()
        try:
            return self.table.current_signature()
        except HeldError:  # a run will hold the table, and name the cause
            return None
