"""Lands a source's new files, each in a transaction of its own."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import takewhile

from dvflow.errors import HeldError
from dvflow.intake.files import FoundFile, find_files
from dvflow.intake.header import columns_by_key
from dvflow.intake.readiness import deliverable, waiting_for
from dvflow.intake.timestamps import applied_timestamp
from dvflow.landing.delivery import count_landed, land, under_landing_lock
from dvflow.landing.pending_rows import RAW, Label, PendingRows, placing_columns, raw_columns
from dvflow.landing.readers.base import SchemaDrift, SourceReader
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import not_retracted
from dvflow.loading.repair import landing_transaction
from dvflow.model.columns import header_key
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.session import Held, Session, UnitResult, new_load_id

# What opens a file imports DuckDB and the readers of every format. A run with nothing new needs none of that, so those
# imports are inside the functions.

_log = logging.getLogger("dvflow")


class FileReader(SourceReader):
    unit_of_count = "files"

    @cached_property
    def files(self) -> list[FoundFile]:
        """The files that match the source's pattern. They are listed once."""
        return _list_files(self.session, self.model)

    def land(self, result: UnitResult) -> None:
        session, source = self.session, self.model.source
        if not session.retrying(lambda: self.files):
            result.warnings.append(f"No file matches {_origin(self.model).pattern}")
        arrivals = session.retrying(lambda: session.ledger.arrivals(source.name))
        if unsettled := self._unsettled(arrivals):
            landing = _FileLanding(session, self.model, arrivals, result, new_load_id())
            landing.take_all(unsettled)
            count_landed(session, self.model, landing.load_id, result)
            session.retrying(arrivals.refresh)
        result.held += [Held(source.name, arrival.path, arrival.reason or "") for arrival in arrivals.held]

    def not_landed(self, arrivals: Arrivals | None) -> list[str]:
        """Leaves out a held file until either it or the manifest has changed."""
        still_held = {
            (arrival.path, arrival.signature)
            for arrival in (arrivals.held if arrivals else ())
            if arrival.held_under == self.session.vault.digest
        }
        return [file.name for file in self._unsettled(arrivals) if (file.name, file.signature) not in still_held]

    def ready(self, paths: Collection[str]) -> dict[str, str | None]:
        return {file.name: file.signature for file in self._named(paths) if not waiting_for(file, _origin(self.model))}

    def applied_times(self, paths: Collection[str]) -> dict[str, datetime | None]:
        times = {}
        for file in self._named(paths):
            with suppress(HeldError):
                times[file.name] = applied_timestamp(file, self.model.source)
        return times

    def drift(self, arrivals: Arrivals | None) -> SchemaDrift:
        from dvflow.intake.reading import read_file

        new_columns: list[str] = []
        held = []
        for file in self._unsettled(arrivals):
            try:
                with read_file(file, self.model.source) as contents:
                    new_columns += contents.new_columns
            except HeldError:
                held.append(file.name)
        return SchemaDrift(tuple(dict.fromkeys(new_columns)), held=tuple(held))

    def dismiss(self, path: str, reason: str) -> None:
        def commit() -> None:
            with landing_transaction(self.session, self.model):
                arrivals = self.session.ledger.arrivals(self.model.source.name)
                if arrivals.latest[path].status == "held":
                    arrivals.record(replace(arrivals.latest[path], status="dismissed", reason=reason))

        self.session.retrying(commit)

    def skip_until(self, until: datetime, reason: str) -> int:
        skipped = []
        for file in self.files:
            with suppress(HeldError):  # the first run reports it
                applied = applied_timestamp(file, self.model.source)
                if applied and applied <= until:
                    skipped.append(
                        Arrival(file.name, "dismissed", file.signature, file.digest(), applied, reason=reason)
                    )
        with landing_transaction(self.session, self.model):
            self.session.ledger.arrivals(self.model.source.name).record(*skipped)
        return len(skipped)

    def _unsettled(self, arrivals: Arrivals | None) -> list[FoundFile]:
        """The files that are new, changed or held. None is opened to tell."""

        def is_settled(file: FoundFile) -> bool:
            last = arrivals.latest.get(file.name) if arrivals else None
            return last is not None and last.signature == file.signature and last.status != "held"

        return [file for file in self.files if not is_settled(file)]

    def _named(self, paths: Collection[str]) -> list[FoundFile]:
        wanted = set(paths)
        return [file for file in self.files if file.name in wanted]


@dataclass
class _FileLanding:
    """One run's pass over the files. An arrival starts out as a hold, and becomes something else if all goes well."""

    session: Session
    model: SourceModel
    arrivals: Arrivals
    result: UnitResult
    load_id: str

    def take_all(self, files: list[FoundFile]) -> None:
        from dvflow.engines.local import sharing_local_duckdb

        with sharing_local_duckdb() if len(files) > 1 else nullcontext():
            for file in files:
                if reason := waiting_for(file, _origin(self.model)):
                    self.result.warnings.append(f"{file.name} waits. {reason}")
                else:
                    self.session.retrying(partial(self._take, file))

    def _take(self, file: FoundFile) -> None:
        arrival = Arrival(file.name, "held", file.signature)
        try:
            arrival = replace(arrival, digest=file.digest())
            if self._is_dismissed(arrival):
                self._record_without_landing(arrival)
                return
            arrival = replace(arrival, applied_timestamp=applied_timestamp(file, self.model.source))
            if not self._is_in_window(arrival.applied_timestamp):
                return
            if self._as_known(arrival) and self._record_without_landing(arrival):
                return
            from dvflow.landing.readers.memory import in_flat_memory

            in_flat_memory(self.session, file.size, len(self.model.source.columns), partial(self._land, file, arrival))
        except HeldError as error:
            self._record_without_landing(replace(arrival, reason=str(error)))

    def _is_in_window(self, applied: datetime | None) -> bool:
        window = self.session.options.window
        return window is None or applied is None or applied in window

    def _is_dismissed(self, arrival: Arrival) -> bool:
        last = self.arrivals.settled.get(arrival.path)
        return last is not None and last.status == "dismissed" and last.digest == arrival.digest

    def _as_known(self, arrival: Arrival) -> Arrival | None:
        """What to record for a file that brings nothing new. None if it does bring something."""

        def has_same_content(other: Arrival) -> bool:
            return (other.digest, other.applied_timestamp) == (arrival.digest, arrival.applied_timestamp)

        last = self.arrivals.settled.get(arrival.path)
        if last and (has_same_content(last) or self._is_dismissed(arrival)):
            return replace(last, signature=arrival.signature)
        twins = {other.delivery_id: other for other in self.arrivals.landed if has_same_content(other)}
        if not twins or any(other.path == arrival.path for other in self.arrivals.landed):
            return None
        for delivery in not_retracted(self.session.ledger.deliveries.of(self.model.source.name)):
            if twin := twins.get(delivery.delivery_id):
                reason = f"The same as {twin.path}"
                return replace(arrival, status="duplicate", delivery_id=twin.delivery_id, reason=reason)
        return None

    def _record_without_landing(self, arrival: Arrival) -> bool:
        """Records a file that is known or held. Returns False if, under the lock, it turns out to be neither."""
        with landing_transaction(self.session, self.model):
            self.arrivals.refresh()
            outcome = self._as_known(arrival) or (arrival if arrival.reason else None)
            if outcome:
                self._record(outcome)
        if outcome and outcome.status == "duplicate":
            self.result.warnings.append(f"{arrival.path} is not loaded again. {outcome.reason}")
        return outcome is not None

    def _record(self, outcome: Arrival) -> None:
        """Also releases a file that was held for its name, and has been renamed to this one."""
        same_bytes = [
            held for held in self.arrivals.held if held.digest == outcome.digest and held.path != outcome.path
        ]
        released = []
        if same_bytes and outcome.status != "held":
            present = {file.name for file in _list_files(self.session, self.model)}
            reason = f"The same as {outcome.path}"
            released = [
                replace(held, status="duplicate", reason=reason, signature=None, digest=None)
                for held in same_bytes
                if held.path not in present
            ]
        self.arrivals.record(outcome, *released)

    def _land(self, file: FoundFile, arrival: Arrival) -> None:
        from dvflow.intake.protection import protected_rows
        from dvflow.intake.reading import read_file

        session, source = self.session, self.model.source
        _log.info("Landing %s", file.name)
        store = session.vault.token_store
        with read_file(file, source) as contents, protected_rows(contents.rows, source, store) as rows:
            session.engine.upload(RAW, raw_columns(source, rows.typed), rows.query, is_columnar=rows.is_columnar)
            pending = PendingRows(
                session.dialect,
                self.model,
                rows.typed,
                fixed_applied=session.dialect.literal(arrival.applied_timestamp) if arrival.applied_timestamp else None,
                movable=_movable(self.model, contents.header) - rows.typed,
            )
            label = Label("file", file.name, arrival.digest, contents.columns)
            under_landing_lock(session, self.model, partial(self._commit, file, arrival, pending, label))
        self.arrivals.refresh()
        self.result.warnings += [f"{file.name}: {warning}" for warning in contents.warnings]
        self.result.new_columns += [name for name in contents.new_columns if name not in self.result.new_columns]

    def _commit(self, file: FoundFile, arrival: Arrival, pending: PendingRows, label: Label) -> None:
        self.arrivals.refresh()
        if known := self._as_known(arrival):  # another run has landed it meanwhile
            self._record(known)
            return
        delivery = land(self.session, pending, label, self.load_id)
        if delivery is None and self.model.source.is_full:
            raise HeldError(
                "The file is a full delivery with no rows, which would mean that every key is gone",
                "Have it delivered again, or dismiss it.",
            )
        file.ensure_unchanged()
        if delivery:
            self._record(replace(arrival, status="landed", delivery_id=delivery.delivery_id))
        else:
            self._record(replace(arrival, status="empty"))


def _origin(model: SourceModel) -> FileOrigin:
    assert isinstance(model.source.origin, FileOrigin)
    return model.source.origin


def _list_files(session: Session, model: SourceModel) -> list[FoundFile]:
    return deliverable(find_files(session.vault.directory, _origin(model).pattern), _origin(model))


def _movable(model: SourceModel, header: Sequence[str]) -> frozenset[str]:
    """The key and time columns that follow another, whose stray delimiter would push a wrong value into them."""
    declared, placing = columns_by_key(model.source), placing_columns(model)
    columns_in_order = (declared.get(header_key(text)) for text in header)
    leading = set(takewhile(lambda column: column in placing, columns_in_order))
    return frozenset(column.name for column in placing if column not in leading)
