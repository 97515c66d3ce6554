"""Lands files one by one, each in a transaction of its own and in the order of their rank."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import pairwise, takewhile
from pathlib import PurePosixPath

from dvflow.engines.local import sharing_local_duckdb
from dvflow.errors import BadValueError, HeldError, OutOfMemoryError, TooLargeError
from dvflow.intake.contents import FileContents
from dvflow.intake.found_file import FoundFile, VanishedError
from dvflow.intake.header import declared_columns
from dvflow.intake.protection import protected_rows
from dvflow.intake.readiness import waiting_for
from dvflow.intake.reading import read_file
from dvflow.intake.timestamps import applied_timestamp
from dvflow.landing.delivery import land, under_landing_lock
from dvflow.landing.pending_rows import RAW, Label, PendingRows, placing_columns, raw_columns
from dvflow.landing.readers.file_identity import FileIdentity
from dvflow.landing.readers.memory import in_flat_memory
from dvflow.landing.readers.shared_keys import count_shared_keys
from dvflow.landing.token_check import checked_token_store
from dvflow.landing.unreadable_values import with_unreadable
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.loading.repair import landing_transaction
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.progress import each
from dvflow.session import Session, UnitResult

_log = logging.getLogger("dvflow.ledger")


@dataclass(frozen=True)
class Upload:
    """A file whose rows are in one of the session's raw tables."""

    rows: PendingRows
    label: Label
    contents: FileContents


@dataclass
class FileLanding:
    """One run's pass over a source's files. A sighting starts out as a hold, and is recorded as what it turns into."""

    session: Session
    model: SourceModel
    arrivals: Arrivals
    listed: Sequence[FoundFile]
    result: UnitResult
    load_id: str

    def __post_init__(self) -> None:
        self.source = self.model.source
        assert isinstance(self.source.origin, FileOrigin)
        self.origin = self.source.origin
        self.identity = FileIdentity(self.session, self.source, self.arrivals, {file.name for file in self.listed})
        self._undecided_copies: set[str] = set()

    def take_all(self, files: list[FoundFile]) -> None:
        """Files that are first seen together rank by their modification time, and then by their path."""
        in_rank_order = sorted(files, key=lambda file: (file.modified or datetime.min, file.name))
        with sharing_local_duckdb():
            self.take_in_order(in_rank_order)

    def take_in_order(self, files: list[FoundFile]) -> None:
        ready = [file for file in files if not self.must_wait(file)]
        ready.sort(key=lambda file: self.session.retrying(partial(self._reserved_id, file)) or math.inf)
        refusals = self.session.retrying(partial(self._unrelated_snapshots, ready)) if self.source.is_full else {}
        for file in each("file", ready, lambda file: file.name):
            self.session.retrying(partial(self._take, file, refusals.get(file.name)))
        # The held file that a copy waited for may have been sent again, and so have landed after it.
        for file in ready:
            if file.name in self._undecided_copies:
                self.session.retrying(partial(self._take, file, refusals.get(file.name)))

    def must_wait(self, file: FoundFile) -> bool:
        reason = waiting_for(file, self.origin)
        if reason:
            self.result.warn_once(f"{file.name} waits. {reason}")
        return reason is not None

    def is_in_window(self, applied: datetime | None) -> bool:
        window = self.session.options.window_of(self.source.name)
        return window is None or applied is None or applied in window

    @contextmanager
    def uploaded(self, file: FoundFile, sighting: Arrival, table: str = RAW) -> Iterator[Upload]:
        """Only the table `RAW` may read the file in place. Any other outlasts the block."""
        session, source = self.session, self.source
        with (
            read_file(file, source) as contents,
            protected_rows(contents.rows, source, checked_token_store(session, source)) as rows,
        ):
            in_place = rows.is_columnar and table == RAW
            session.engine.upload(table, raw_columns(source, rows.typed), rows.query, is_columnar=in_place)
            applied = None if source.applied_column else sighting.applied_timestamp
            pending = PendingRows(
                session.dialect,
                self.model,
                rows.typed,
                fixed_applied=session.dialect.literal(applied) if applied else None,
                table=table,
                plain=rows.plain,
                movable=_movable(self.model, contents.header) - rows.typed,
            )
            if rows.has_unreadable:
                pending = with_unreadable(session, pending)
            yield Upload(pending, Label("file", file.name, sighting.digest, contents.columns), contents)

    def report(self, upload: Upload) -> None:
        self.result.warnings += [f"{upload.label.path}: {warning}" for warning in upload.contents.warnings]
        self.result.new_columns += [name for name in upload.contents.new_columns if name not in self.result.new_columns]

    def record_without_landing(self, *sightings: Arrival) -> bool:
        """Records files that are known, or held for their `reason`. Returns False if one turns out to be neither."""
        with landing_transaction(self.session, self.model):
            self.arrivals.refresh()
            outcomes = [self.identity.as_known(sighting) or self._as_held(sighting) for sighting in sightings]
            self.record(*filter(None, outcomes))
        self.arrivals.refresh()
        for outcome in outcomes:
            if outcome and outcome.status == "duplicate":
                self.result.warn_once(f"{outcome.path} is not loaded again. {outcome.reason}")
        return all(outcomes)

    def record(self, *outcomes: Arrival) -> None:
        arrivals = [arrival for outcome in outcomes for arrival in self.identity.with_old_names_released(outcome)]
        self.arrivals.record(*arrivals)

    def _reserved_id(self, file: FoundFile) -> int | None:
        """The rank of a file that an earlier run held, also if its folder has moved since."""
        name = PurePosixPath(file.name).name
        if not any(held.path.endswith(name) for held in self.arrivals.held):  # which spares reading it
            return None
        with suppress(HeldError):
            applied = applied_timestamp(file, self.source)
            sighting = Arrival(file.name, "held", file.signature, self.identity.digest_of(file), applied)
            return self.identity.reserved_id(sighting)
        return None

    def _take(self, file: FoundFile, refusal: HeldError | None) -> None:
        sighting = Arrival(file.name, "held", file.signature)
        try:
            with holding_bad_rows():
                sighting = replace(sighting, digest=self.identity.digest_of(file))
                if self.identity.is_dismissed(sighting):
                    self.record_without_landing(sighting)
                    return
                sighting = replace(sighting, applied_timestamp=applied_timestamp(file, self.source))
                if not self.is_in_window(sighting.applied_timestamp):
                    return
                if self.identity.as_known(sighting) and self.record_without_landing(sighting):
                    return
                if held := self.identity.awaited_hold(sighting):
                    self._undecided_copies.add(file.name)
                    raise _undecided_error(held.path)
                self.identity.refuse_possible_move(sighting)
                if refusal:
                    raise refusal
                self.land_file(file, sighting)
        except VanishedError:
            self.result.warn_once(f"{file.name} was removed before it could be read")
        except HeldError as error:
            self.record_without_landing(replace(sighting, reason=str(error)))

    def _as_held(self, sighting: Arrival) -> Arrival | None:
        """A held file reserves the id that it would have had, and keeps it for as long as it is held."""
        if not sighting.reason:
            return None
        if self.source.has_parts:  # the parts of one time share a rank, whenever they land
            return sighting
        reserved_id = self.identity.reserved_id(sighting)
        if reserved_id is None:
            last_id = self.session.ledger.deliveries.last_id(self.source.name)
            reserved_id = max(last_id, self.arrivals.last_reserved_id(but_for=[sighting.path])) + 1
        return replace(sighting, delivery_id=reserved_id)

    def land_file(self, file: FoundFile, sighting: Arrival) -> None:
        in_flat_memory(self.session, file.size, len(self.source.columns), partial(self._land, file, sighting))

    def _land(self, file: FoundFile, sighting: Arrival) -> None:
        _log.info("Landing %s", file.name)
        with self.uploaded(file, sighting) as upload:
            under_landing_lock(self.session, self.model, partial(self.commit_file, file, sighting, upload))
        self.arrivals.refresh()
        self.report(upload)

    def commit_file(self, file: FoundFile, sighting: Arrival, upload: Upload) -> None:
        self.arrivals.refresh()
        if known := self.identity.as_known(sighting):  # another run has landed it meanwhile
            self.record(known)
            return
        rows = replace(upload.rows, origin_id=self.identity.reserved_id(sighting))
        last_reserved_id = self.arrivals.last_reserved_id(but_for=[file.name])
        delivery = land(self.session, rows, upload.label, self.load_id, last_reserved_id=last_reserved_id)
        if delivery is None and self.source.is_full:
            raise no_rows_error()
        if delivery and self.source.is_full and not self.identity.has_landed_before(file.name):
            self.hold_unrelated_snapshot(delivery)
        file.ensure_unchanged()
        self.record(outcome_of(sighting, delivery))

    def hold_unrelated_snapshot(self, new: Delivery) -> None:
        """A full file replaces another of its time. If it shares no key with it, it is more likely a further part."""
        earlier_times = {arrival.applied_timestamp for arrival in self.arrivals.landed}
        if not self.source.applied_column and new.applied_from not in earlier_times:
            return
        deliveries = not_retracted(self.session.ledger.deliveries.of(self.source.name))
        rivals = [other for other in deliveries if other.is_original and other != new and other.overlaps(new)]
        if rivals and count_shared_keys(self.session, self.model, rivals, [new]) == 0:
            raise _unrelated_error(rivals[-1].path or "")

    def _unrelated_snapshots(self, files: list[FoundFile]) -> dict[str, HeldError]:
        """Finds such parts among files that are seen together, so that not even the first of them lands."""
        by_time: dict[datetime, list[FoundFile]] = {}
        for file in files:
            with suppress(HeldError):
                applied = applied_timestamp(file, self.source)
                if applied and self.is_in_window(applied) and not self.identity.has_landed_before(file.name):
                    by_time.setdefault(applied, []).append(file)
        refusals = {}
        for applied, same_time in by_time.items():
            if len(same_time) > 1 and (pair := self._first_unrelated_pair(same_time, applied)):
                for file in same_time:
                    refusals[file.name] = _unrelated_error(pair[1] if file.name == pair[0] else pair[0])
        return refusals

    def _first_unrelated_pair(self, files: list[FoundFile], applied: datetime) -> tuple[str, str] | None:
        for first, second in pairwise(self._new_uploads(files, applied)):
            if count_shared_keys(self.session, self.model, first.rows, second.rows) == 0:
                return first.label.path, second.label.path
        return None

    def _new_uploads(self, files: list[FoundFile], applied: datetime) -> Iterator[Upload]:
        """Uploads each file that is new and can be read. Only the last two are kept."""
        count = 0
        for file in files:
            with suppress(HeldError), holding_bad_rows():
                sighting = Arrival(file.name, "held", file.signature, self.identity.digest_of(file), applied)
                if not self.identity.as_known(sighting):
                    with self.uploaded(file, sighting, f"{RAW}_{count % 2}") as upload:
                        count += 1
                    yield upload


@contextmanager
def holding_bad_rows() -> Iterator[None]:
    """What the engine cannot do with one file's rows holds that file, so that the files after it go on."""
    try:
        yield
    except (TooLargeError, OutOfMemoryError) as error:
        raise HeldError(f"The file is too large for the engine. {error.cause}", error.remedy) from None
    except BadValueError:
        # The engine's own message quotes the value, which may be personal.
        raise HeldError(
            "The engine could not store one of the file's values",
            "Run with --debug to see the statement that failed. Then correct the file, or dismiss it.",
        ) from None


def outcome_of(sighting: Arrival, delivery: Delivery | None) -> Arrival:
    if delivery is None:
        return replace(sighting, status="empty")
    return replace(sighting, status="landed", delivery_id=delivery.delivery_id)


def no_rows_error() -> HeldError:
    return HeldError(
        "This is a full delivery with no rows, which would mean that every key is gone",
        "Have it delivered again, or dismiss it.",
    )


def _undecided_error(held_path: str) -> HeldError:
    return HeldError(
        f"This file is a copy of a delivery, and {held_path}, which came between the two, is held. Until that one is"
        " settled, it is not known whether the copy takes a correction back",
        "Mend or dismiss the other file. This one then needs nothing.",
    )


def _unrelated_error(other_path: str) -> HeldError:
    return HeldError(
        f"This file and {other_path} are both full deliveries for one time, and the files of that time do not all share"
        " keys, so the keys of one would be recorded as deleted",
        "If they are parts of one snapshot, give the source 'parts: true'. If one replaces the other, deliver it under"
        " the other's name, or dismiss or retract the other.",
    )


def _movable(model: SourceModel, header: Sequence[str]) -> frozenset[str]:
    """The key and time columns that follow another, whose stray delimiter would push a wrong value into them."""
    placing = placing_columns(model)
    columns_in_order = declared_columns(header, model.source)
    leading = set(takewhile(lambda column: column in placing, columns_in_order))
    return frozenset(column.name for column in placing if column not in leading)
