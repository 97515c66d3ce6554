"""What can be asked of a source's table or view without landing anything."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from dvflow.engines.snowflake import stages, streams
from dvflow.errors import DvflowError
from dvflow.intake.header import HeaderMatch, match_header
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.change_stream import ChangeStream
from dvflow.landing.readers.cursor import CursorColumn
from dvflow.landing.readers.dedup_view import demand_signature, view_signature
from dvflow.landing.readers.row_marks import RowMarks
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT, IS_DUPLICATE
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.stored import StoredColumn


def technical_columns(model: SourceModel) -> tuple[str, ...]:
    """The columns that are no drift when the manifest leaves them out."""
    source = model.source
    cursor = (source.cursor.column.casefold(),) if source.cursor else ()
    if source.ingest:
        return (*stages.FILE_METADATA, "value", *cursor)
    return (ID, INGESTED_AT, *cursor) if source.dedup else cursor


def notes_of(arrival: Arrival | None) -> dict[str, Any]:
    """What a read left for the next one. A file, which the source may have had before, has no notes.

    They are the `cursor` position, the `boundary` of the rows' marks, a snapshot's `checksum`, the number of seen
    `rows` of an upserted table and, if no delivery has the read's header, its `columns`.
    """
    digest = arrival.digest if arrival and arrival.digest else ""
    return dict(json.loads(digest)) if digest.startswith("{") else {}


@dataclass(frozen=True)
class SourceTable:
    session: Session
    model: SourceModel

    @property
    def relation(self) -> Relation:
        assert self.model.source.table is not None
        return self.model.source.table

    @property
    def path(self) -> str:
        """Its name in the ledger."""
        return str(self.relation)

    @property
    def is_streamed(self) -> bool:
        return streams.is_streamed(self.session.dialect, self.model)

    def columns(self) -> list[StoredColumn]:
        columns = self.session.engine.columns(self.relation)
        if not columns:
            raise DvflowError(
                f"Source '{self.model.source.name}' reads {self.relation}, which does not exist or may not be read",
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
        return Capture.of(self.session.dialect, self.model, columns)

    def change_stream(self) -> ChangeStream | None:
        """The stream on an upserted table, if it has one that can be used."""
        if not streams.follows_upserts(self.session.dialect, self.model):
            return None
        return ChangeStream.of(self.session, self.model, self.columns())

    def cursor(self, columns: list[StoredColumn]) -> CursorColumn | None:
        """None for a table that is read whole, or through a Kappa stream, which misses nothing."""
        return None if self.is_streamed else CursorColumn.of(self.session.engine, self.model.source, columns)

    def marks(self, columns: list[StoredColumn]) -> RowMarks | None:
        """None with a cursor, since a survey of the marks scans the whole table."""
        return None if self.model.source.cursor else RowMarks.of(self.session.engine, self.relation, columns)

    def signature(self, columns: list[StoredColumn], position: str | None) -> str:
        """A text that changes when the rows do that a read would look at, after one that ended at `position`."""
        if not self.model.source.dedup:
            return self._signature_of_rows(columns, position)
        of_view = view_signature(self.session, self.model, columns) or self._signature_of_rows(columns, position)
        return f"{of_view}:{demand_signature(self.session, self.model)}"

    def _signature_of_rows(self, columns: list[StoredColumn], position: str | None) -> str:
        engine, cursor = self.session.engine, self.cursor(columns)
        only_rows = cursor.rows_from(position) if cursor else None
        source = self.model.source
        if not source.dedup and (token := engine.change_token(self.relation)):
            return "token " + fingerprint(token, [[column.name, column.native] for column in columns], only_rows)
        signature = engine.table_signature(self.relation, columns, only_rows)
        if only_rows and source.is_upserted and source.delivery == "full":  # a row may have left from anywhere
            signature += f":{engine.count_rows(self.relation)}"
        return signature

    def current_signature(self) -> str:
        columns = self.columns()
        if marks := self.marks(columns):
            return marks.survey().signature
        cursor = self.cursor(columns)
        return self.signature(columns, cursor.position() if cursor else None)

    def count_lost_rows(self) -> int:
        """How many rows fewer the table has than have been read."""
        return max(int(self.session.engine.value(self.lost_rows_query) or 0), 0)

    @property
    def lost_rows_query(self) -> str:
        relation = self.session.dialect.relation
        seen_rows, table = relation(names.seen_rows(self.model)), relation(self.relation)
        return f"SELECT SUM(dv_copies) - (SELECT COUNT(*) FROM {table}) AS dv_lost FROM {seen_rows}"

    def last_read(self, arrivals: Arrivals) -> dict[str, Any]:
        return notes_of(arrivals.settled.get(self.path))

    def record(self, arrival: Arrival) -> None:
        with landing_transaction(self.session, self.model):
            self.session.ledger.arrivals(self.model.source.name).record(arrival)
