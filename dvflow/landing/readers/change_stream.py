"""The standard stream on an upserted table, which spares a run the comparison of the whole table.

The stream is in step when the seen rows are exactly the table at the stream's offset. Only then do its rows equal the
differences that a whole comparison would find. The ledger says so by storing the stream's signature with a read.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dvflow.engines.snowflake import column_types, streams
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.arrivals import Arrivals
from dvflow.model import names
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.stored import StoredColumn


class UnreadableStreamError(DvflowError):
    """Snowflake lists the stream but cannot read it, as after some changes to its table's columns."""


@dataclass(frozen=True)
class ChangeStream:
    """`signature` changes with the stream, and with all that a row's fingerprint depends on beside its values."""

    session: Session
    model: SourceModel
    signature: str

    @classmethod
    def of(cls, session: Session, model: SourceModel, columns: list[StoredColumn]) -> ChangeStream | None:
        """For a source that `streams.follows_upserts`. None if it has no stream that can be used now."""
        if any(column_types.is_geospatial(column.native) for column in columns):
            return None  # a standard stream cannot give such values
        state = streams.state(session.engine, names.capture_stream(model))
        if state is None or streams.capture_problem(session.dialect, model, state):
            return None
        shape = fingerprint([[column.name, column.native] for column in columns], model.source.ignore)
        return cls(session, model, f"{state.identity} {shape[:16]}")

    @property
    def relation(self) -> Relation:
        return names.capture_stream(self.model)

    def is_in_step(self, arrivals: Arrivals) -> bool:
        settled = arrivals.settled.get(str(self.model.source.table))
        return settled is not None and settled.signature == self.signature

    def has_data(self) -> bool:
        with self.reading():
            return streams.has_data(self.session.engine, self.relation)

    def table_version(self) -> str:
        """A text that changes with each commit to the table, and costs no scan."""
        assert self.model.source.table is not None
        with self.reading():
            return streams.last_change(self.session.engine, self.model.source.table)

    def skip_changes(self) -> None:
        """Moves the offset to the start of the open transaction, when that commits."""
        with self.reading():
            self.session.engine.execute(streams.drain(self.session.dialect, self.model.settings, self.relation))

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except TransientError:
            raise
        except DvflowError:  # its message may quote a value
            raise UnreadableStreamError(
                f"The stream {self.relation} cannot be read, so {self.model.source.table} was compared without it",
                "If this lasts, check that the role has what `dvflow grants` prints.",
            ) from None
