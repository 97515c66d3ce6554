"""The plain way to read a source's table: compare its rows with the seen ones. The other ways extend it."""

from __future__ import annotations

import json
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from dvflow.errors import StoppedError
from dvflow.landing.readers import tokenising
from dvflow.landing.readers.capture import Capture
from dvflow.landing.readers.old_tasks import take_over_from_old_tasks
from dvflow.landing.readers.renames import earlier_names
from dvflow.landing.readers.source_table import SourceTable, notes_of
from dvflow.ledger.arrivals import STAGED, Arrival, Arrivals
from dvflow.loading.repair import landing_transaction
from dvflow.model.relation import Relation
from dvflow.sqlgen.stored import StoredColumn

Mode = Literal["land", "recover", "dismiss"]


@dataclass
class TableRead:
    """One pass over the table. `is_idle` and `prepare` come before the landing lock, `copy` and `noted` under it.

    Attributes:
        reads_whole: Every row is compared, whatever a signature, a cursor or a stream says.
        notes: What the next read needs to know of this one.
    """

    table: SourceTable
    arrivals: Arrivals
    columns: list[StoredColumn]
    mode: Mode
    reads_whole: bool
    notes: dict[str, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.session = self.table.session
        self.engine = self.session.engine
        self.source = self.table.model.source
        self.last_notes = self.table.last_read(self.arrivals)

    @property
    def relation(self) -> Relation:
        """What the rows are read from."""
        return self.table.relation

    @property
    def skips_comparing(self) -> bool:
        """Whether all rows that it reads are taken as new, without a look at the seen ones."""
        return bool(self.capture.checksum) and (self.previous is None or "checksum" in notes_of(self.previous))

    @property
    def previous(self) -> Arrival | None:
        """The source's last read that was not held. After an edit of the manifest, it may be of another table."""
        reads = [arrival for path, arrival in self.arrivals.settled.items() if not path.startswith(STAGED)]
        return max(reads, key=lambda arrival: arrival.arrival_id, default=None)

    @property
    def leaves_rows(self) -> bool:
        """Whether another pass must follow."""
        return False

    @cached_property
    def capture(self) -> Capture:
        capture, cursor = self._whole_capture(), self.table.cursor(self.columns)
        if cursor and not self.reads_whole:
            return replace(capture, only_rows=cursor.rows_from(self.last_notes.get("cursor")))
        return capture

    def is_idle(self) -> bool:
        if cursor := self.table.cursor(self.columns):
            self.notes["cursor"] = cursor.position()
        self.signature = self.table.signature(self.columns, self.notes.get("cursor"))
        return self._has_last_signature(self.signature) and not self.reads_whole

    def prepare(self) -> None:
        """Does what cannot be done in the landing's transaction."""
        if not self.skips_comparing:
            take_over_from_old_tasks(self.session, self.capture)
        self._follow_renames()
        with self._reading():
            tokenising.upload_tokens(self.session, self.capture, self.relation, is_all_new=self.skips_comparing)

    def copy(self) -> bool:
        """Fills the raw table. False if those rows cannot be used, and the table must be looked at again."""
        with self._reading():
            self.engine.execute(self._insert)
        return True

    def noted(self, outcome: Arrival) -> Arrival:
        """The outcome, with what tells the next read whether, and where, the table has changed."""
        notes = self.notes | {"columns": None if outcome.delivery_id else [column.name for column in self.columns]}
        digest = json.dumps({key: value for key, value in notes.items() if value})
        return replace(outcome, signature=self._signature_of_copy(), digest=digest)

    def refuse_lost_rows(self, lost: int) -> None:
        if lost and self.source.is_kappa and self.mode != "recover":
            if self.previous and self.previous.path != self.table.path:  # the manifest has named another table
                return
            raise StoppedError(
                f"{self.table.relation} was truncated, replaced or rewritten under its stream:"
                f" {lost} rows already read are gone",
                "Restore what you can of them. Then, if some are still gone, run"
                f" `dvflow recover --source {self.source.name}` to go on from the table as it is.",
            )

    @property
    def _insert(self) -> str:
        return self.capture.insert(self.relation, is_all_new=self.skips_comparing)

    def _whole_capture(self) -> Capture:
        capture = self.table.capture(self.columns)
        # A snapshot lands whole or not at all, so one checksum can stand in for all its seen rows.
        return capture.with_checksum() if self.source.replaces_snapshots and not self.source.dedup else capture

    def _reading(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _signature_of_copy(self) -> str | None:
        # The table may have changed since its signature was taken, and may change back.
        is_steady = self.signature == self.table.signature(self.columns, self.notes.get("cursor"))
        return self.signature if is_steady else None

    def _has_last_signature(self, signature: str) -> bool:
        last = self.arrivals.latest.get(self.table.path)
        return last is not None and last.status not in ("held", "stopped") and last.signature == signature

    def _last_header(self) -> list[str]:
        return self.session.ledger.deliveries.last_header(self.source.name)

    def _follow_renames(self) -> None:
        if not self.source.is_appended:
            return
        before = self.last_notes.get("columns") or self._last_header()
        if renamed := earlier_names(self.source, before, [column.name for column in self.columns]):
            with landing_transaction(self.session, self.table.model):
                self.engine.execute(self.capture.renaming(renamed, self.arrivals.last_id + 1))
