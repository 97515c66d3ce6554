"""One run's read of a source's table, from the look at whether it has changed to the commit of its delivery."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.engines.snowflake import streams
from dvflow.errors import HeldError, StoppedError, TooLargeError
from dvflow.landing.delivery import under_landing_lock
from dvflow.landing.pending_rows import RAW
from dvflow.landing.readers import tokenising
from dvflow.landing.readers.change_stream import ChangeStream, UnreadableStreamError
from dvflow.landing.readers.kappa_look import KappaLook
from dvflow.landing.readers.marked_read import MarkedRead
from dvflow.landing.readers.source_table import SourceTable
from dvflow.landing.readers.stream_reads import KappaStreamRead, UpsertStreamRead
from dvflow.landing.readers.table_delivery import TableDelivery
from dvflow.landing.readers.table_read import Mode, TableRead
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import Delivery
from dvflow.session import Held, UnitResult
from dvflow.sqlgen.stored import StoredColumn


@dataclass
class TableLanding:
    """`reason` is that of a dismissal. With `recover`, it accepts that rows are gone from under a stream.

    Attributes:
        look: What the start of the run has found out. It serves only the first pass.
        committed: What it has landed, if that is known without asking: it took one transaction, and saw that commit.
    """

    source_table: SourceTable
    result: UnitResult
    load_id: str
    mode: Mode
    reason: str | None = None
    may_have_landed: bool = False
    look: KappaLook | None = None
    committed: list[Delivery] | None = None

    def __post_init__(self) -> None:
        self.session = self.source_table.session
        self.model = self.source_table.model
        self.source = self.model.source
        self.table = self.source_table.relation
        self.path = self.source_table.path
        self._transactions = 0
        self.reads_whole = self.session.options.rescan or self.mode == "recover"
        self.wants_change_stream = streams.follows_upserts(self.session.dialect, self.model)

    def take(self) -> bool:
        """Returns False if neither this try nor an earlier one can have landed anything."""
        if self.look and not self.look.is_fresh(self.session):
            self.look = None
        arrivals = self.session.ledger.arrivals(self.source.name, self.look.arrivals if self.look else ())
        try:
            while self._pass(arrivals):
                arrivals.refresh()
        except (HeldError, TooLargeError) as error:
            self.source_table.record(Arrival(self.path, "held", reason=str(error)))
            self.result.held.append(Held(self.source.name, self.path, str(error)))
        except StoppedError as error:
            self.source_table.record(Arrival(self.path, "stopped", reason=str(error)))
            raise
        return self.may_have_landed

    def _pass(self, arrivals: Arrivals) -> bool:
        """Reads once, and returns whether another pass is needed."""
        table = self.source_table
        columns = table.columns()
        self.result.new_columns = table.new_columns(table.match(columns))
        read = self._way_to_read(arrivals, columns)
        try:
            return not read.is_idle() and self._land(read, arrivals)
        except UnreadableStreamError as error:
            self.result.warn_once(str(error))
            self.wants_change_stream = False
            return True

    def _way_to_read(self, arrivals: Arrivals, columns: list[StoredColumn]) -> TableRead:
        table = self.source_table
        given = (table, arrivals, columns, self.mode, self.reads_whole)
        if table.is_streamed:
            look, self.look = self.look, None
            return KappaStreamRead(*given, look)
        if stream := self._change_stream(columns):
            return UpsertStreamRead(*given, stream)
        if marks := table.marks(columns):
            return MarkedRead(*given, marks)
        return TableRead(*given)

    def _screen(self, read: TableRead) -> list[Arrival]:
        """May take rows out of the raw table before they land. Returns what is to be recorded about them."""
        return []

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

    def _land(self, read: TableRead, arrivals: Arrivals) -> bool:
        session, engine, last_arrival_id = self.session, self.session.engine, arrivals.last_id
        read.prepare()
        engine.create_temporary(RAW, read.capture.columns)
        delivery = TableDelivery(read, self.result, self.load_id, self.reason)

        def commit() -> bool:
            self._transactions += 1
            self.committed = None
            arrivals.refresh()
            # The read was planned from the last one. Also, a stream would still show what another run has consumed.
            if arrivals.last_id != last_arrival_id:
                return True
            needs_time = self.source.is_upserted or not self.source.applied_column
            read_at = (session.options.read_at or engine.now()) if needs_time else None
            if not read.copy():
                return True
            files = self._screen(read)
            tokenising.require_tokens(session, read.capture)
            engine.analyze(read.capture.pending_rows().raw)
            outcome = delivery.land(read_at)
            if outcome is None:  # with no signature and no cursor, the next read is whole, even if this run dies first
                arrivals.record(Arrival(self.path, "empty"))
                return True
            arrivals.record(read.noted(outcome), *files)
            return read.leaves_rows

        self.may_have_landed = True
        needs_another_pass = under_landing_lock(session, self.model, commit)
        if self._transactions == 1 and not self.source.dedup:  # a dedup view's read may land several
            self.committed = [delivery.landed] if delivery.landed else []
        if (self.mode == "recover" or self.source_table.is_streamed) and arrivals.last_id == last_arrival_id:
            self.mode = "land"
        return needs_another_pass
