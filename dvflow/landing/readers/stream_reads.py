"""The two ways to read a table through a Snowflake stream."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

from dvflow.engines.snowflake import streams
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.change_stream import ChangeStream
from dvflow.landing.readers.kappa_look import KappaLook
from dvflow.landing.readers.table_read import TableRead
from dvflow.ledger.arrivals import Arrival
from dvflow.model import names
from dvflow.model.relation import Relation


@dataclass
class KappaStreamRead(TableRead):
    """Reads a Kappa table's stream. The signature says which stream that was. A `look` spares it the questions."""

    look: KappaLook | None = None

    @property
    def relation(self) -> Relation:
        return names.capture_stream(self.table.model)

    @property
    def skips_comparing(self) -> bool:
        return self._continues_stream

    @property
    def leaves_rows(self) -> bool:
        """A new stream yields the rows that were there at its creation first, and the rest on a second pass."""
        return not self._continues_stream

    def is_idle(self) -> bool:
        look, renew = self.look, self.mode == "recover"
        self.signature = look.identity if look else streams.capture_identity(self.engine, self.table.model, renew=renew)
        # The last read may have had another name for the table: a stream follows a rename, and ignores case.
        reads = (self.arrivals.settled.get(self.table.path), self.previous)
        self._continues_stream = any(read and read.signature == self.signature for read in reads)
        if self._continues_stream:
            self.refuse_lost_rows(look.lost_rows if look else self.table.count_lost_rows())
        if not self._has_last_signature(self.signature):
            return False
        return not (look.has_data if look else streams.has_data(self.engine, self.relation))

    def _last_header(self) -> list[str]:
        return self.look.header if self.look else super()._last_header()

    def _signature_of_copy(self) -> str:
        return self.signature


@dataclass
class UpsertStreamRead(TableRead):
    """Reads the changes in an upserted table's stream, or else compares the table and brings the stream in step."""

    stream: ChangeStream

    @property
    def relation(self) -> Relation:
        return self.stream.relation if self.capture.reads_changes else self.table.relation

    @cached_property
    def capture(self) -> Capture:
        reads_changes = self.stream.is_in_step(self.arrivals) and not self.reads_whole
        return replace(self.table.capture(self.columns), reads_changes=reads_changes)

    def is_idle(self) -> bool:
        if not self.capture.reads_changes or self.arrivals.latest[self.table.path].status == "held":
            return False
        return not self.stream.has_data()

    def prepare(self) -> None:
        super().prepare()
        self._version = None if self.capture.reads_changes else self.stream.table_version()

    def copy(self) -> bool:
        super().copy()
        # The offset moves to the transaction's start, but a table is read as of the statement's.
        self._is_in_step = self.capture.reads_changes or self._version == self.stream.table_version()
        if not self.capture.reads_changes:
            self.stream.skip_changes()
        return True

    def noted(self, outcome: Arrival) -> Arrival:
        return replace(outcome, signature=self.stream.signature if self._is_in_step else None)

    def _reading(self) -> AbstractContextManager[None]:
        return self.stream.reading() if self.capture.reads_changes else nullcontext()
