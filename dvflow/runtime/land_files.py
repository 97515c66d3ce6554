"""Lands a source's new files, each in a transaction of its own."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import takewhile

from dvflow.errors import HeldError
from dvflow.intake.files import FoundFile, find_files
from dvflow.intake.header import columns_by_key
from dvflow.intake.readiness import deliverable, waiting_for
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model.columns import header_key
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.render.landing import RAW, Label, PendingRows, placing_columns, raw_columns
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.landing import count_landed, land, under_landing_lock
from dvflow.runtime.ledger import Arrival, not_retracted
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.results import Held, UnitResult
from dvflow.runtime.session import Session, new_load_id

_log = logging.getLogger("dvflow")


def source_files(session: Session, model: SourceModel) -> list[FoundFile]:
    origin = model.source.origin
    assert isinstance(origin, FileOrigin)
    return deliverable(find_files(session.vault.directory, origin.pattern), origin)


def unsettled(files: list[FoundFile], latest: dict[str, Arrival]) -> list[FoundFile]:
    """The files that are new, changed or held. None is opened to tell."""

    def is_settled(file: FoundFile) -> bool:
        last = latest.get(file.name)
        return last is not None and last.signature == file.signature and last.status != "held"

    return [file for file in files if not is_settled(file)]


def _movable(model: SourceModel, header: Sequence[str]) -> frozenset[str]:
    """The key and time columns that follow another, whose stray delimiter would push a wrong value into them."""
    declared, placing = columns_by_key(model.source), placing_columns(model)
    leading = takewhile(lambda column: column in placing, (declared.get(header_key(text)) for text in header))
    return frozenset(column.name for column in placing - set(leading) if column)


def land_files(session: Session, model: SourceModel, result: UnitResult) -> None:
    source = model.source
    assert isinstance(source.origin, FileOrigin)
    files = session.retrying(lambda: source_files(session, model))
    if not files:
        result.warnings.append(f"No file matches {source.origin.pattern}")
    arrivals = session.retrying(lambda: Arrivals(session, source.name))
    landing = _FileLanding(session, model, arrivals, result, new_load_id())
    waiting = unsettled(files, arrivals.latest)
    if waiting:
        landing.take_all(waiting)
        count_landed(session, model, landing.load_id, result)
        session.retrying(arrivals.refresh)
    result.held += [Held(source.name, held.path, held.reason or "") for held in arrivals.held]


@dataclass
class _FileLanding:
    session: Session
    model: SourceModel
    arrivals: Arrivals
    result: UnitResult
    load_id: str

    def take_all(self, files: list[FoundFile]) -> None:
        from dvflow.engines.local import sharing_local_duckdb

        origin = self.model.source.origin
        assert isinstance(origin, FileOrigin)
        with sharing_local_duckdb() if len(files) > 1 else nullcontext():
            for file in files:
                if reason := waiting_for(file, origin):
                    self.result.warnings.append(f"{file.name} waits. {reason}")
                else:
                    self.session.retrying(partial(self._take, file))

    def _take(self, file: FoundFile) -> None:
        seen = Arrival(file.name, "held", file.signature)
        try:
            seen = replace(seen, digest=file.digest())
            if self._is_dismissed(seen):
                self._note(seen)
                return
            seen = replace(seen, applied_timestamp=applied_timestamp(file, self.model.source))
            if self._is_wanted(seen.applied_timestamp) and not (self._as_known(seen) and self._note(seen)):
                from dvflow.runtime.memory import in_flat_memory

                columns = len(self.model.source.columns)
                in_flat_memory(self.session, file.size, columns, partial(self._land, file, seen))
        except HeldError as error:
            self._note(replace(seen, reason=str(error)))

    def _is_wanted(self, applied: datetime | None) -> bool:
        window = self.session.options.window
        return window is None or applied is None or applied in window

    def _is_dismissed(self, seen: Arrival) -> bool:
        last = self.arrivals.settled.get(seen.path)
        return last is not None and last.status == "dismissed" and last.digest == seen.digest

    def _as_known(self, seen: Arrival) -> Arrival | None:
        """What to record for a file that brings nothing new."""

        def is_same(other: Arrival) -> bool:
            return (other.digest, other.applied_timestamp) == (seen.digest, seen.applied_timestamp)

        last = self.arrivals.settled.get(seen.path)
        if last and (is_same(last) or self._is_dismissed(seen)):
            return replace(last, signature=seen.signature, arrival_id=0)
        twins = {other.delivery_id: other for other in self.arrivals.landed if is_same(other)}
        if not twins or any(other.path == seen.path for other in self.arrivals.landed):
            return None
        for delivery in not_retracted(self.session.ledger.deliveries(self.model.source.name)):
            if twin := twins.get(delivery.delivery_id):
                reason = f"The same as {twin.path}"
                return replace(seen, status="duplicate", delivery_id=twin.delivery_id, reason=reason)
        return None

    def _note(self, seen: Arrival) -> bool:
        """Records a known or held file. False if, under the lock, it turns out to be neither."""
        with landing_transaction(self.session, self.model):
            self.arrivals.refresh()
            outcome = self._as_known(seen) or (seen if seen.reason else None)
            if outcome:
                self._record(outcome)
        if outcome and outcome.status == "duplicate":
            self.result.warnings.append(f"{seen.path} is not loaded again. {outcome.reason}")
        return outcome is not None

    def _record(self, outcome: Arrival) -> None:
        """A file that was held for its name, and then renamed, is held no more."""
        renamed = [
            replace(held, status="duplicate", reason=f"The same as {outcome.path}", signature=None, arrival_id=0)
            for held in self.arrivals.held
            if outcome.status != "held" and held.digest == outcome.digest and held.path != outcome.path
        ]
        present = {file.name for file in source_files(self.session, self.model)} if renamed else set()
        self.arrivals.record(outcome, *(replace(one, digest=None) for one in renamed if one.path not in present))

    def _land(self, file: FoundFile, seen: Arrival) -> None:
        from dvflow.intake.protection import protected_rows
        from dvflow.intake.reading import read_file

        session, source = self.session, self.model.source
        _log.info("Landing %s", file.name)
        store = session.vault.token_store
        with read_file(file, source) as contents, protected_rows(contents.rows, source, store) as rows:
            session.engine.upload(RAW, raw_columns(source, rows.typed), rows.query, is_columnar=rows.is_columnar)
            applied = session.dialect.literal(seen.applied_timestamp) if seen.applied_timestamp else None
            intake = PendingRows(
                session.dialect,
                self.model,
                rows.typed,
                fixed_applied=applied,
                movable=_movable(self.model, contents.header) - rows.typed,
            )
            label = Label("file", file.name, seen.digest, contents.columns)

            def commit() -> None:
                self.arrivals.refresh()
                if known := self._as_known(seen):
                    self._record(known)
                    return
                delivery = land(session, intake, label, self.load_id)
                if delivery is None and source.is_full:
                    raise HeldError(
                        "It is a full delivery with no rows, which would mean that every key is gone",
                        "Have it delivered again, or dismiss it.",
                    )
                file.ensure_unchanged()
                delivery_id = delivery.delivery_id if delivery else None
                self._record(replace(seen, status="landed" if delivery else "empty", delivery_id=delivery_id))

            under_landing_lock(session, self.model, commit)
        self.arrivals.refresh()
        self.result.warnings += [f"{file.name}: {warning}" for warning in contents.warnings]
        self.result.new_columns += [name for name in contents.new_columns if name not in self.result.new_columns]
