"""Lands a source with `parts: true`. The files of one applied timestamp land in one transaction, or none of them does.

A new part extends the delivery that is in force for its time. A part whose bytes have changed corrects that delivery,
so all the parts that are there land again, as a new one.
"""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath

from dvflow.errors import HeldError
from dvflow.intake.found_file import FoundFile, VanishedError
from dvflow.intake.timestamps import applied_timestamp
from dvflow.landing.delivery import land_parts, under_landing_lock
from dvflow.landing.pending_rows import RAW
from dvflow.landing.readers.file_landing import FileLanding, Upload, holding_bad_rows, no_rows_error, outcome_of
from dvflow.landing.readers.memory import in_flat_memory
from dvflow.landing.readers.shared_keys import count_shared_keys
from dvflow.ledger.arrivals import Arrival
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.progress import each
from dvflow.sqlgen.templates import render

_log = logging.getLogger("dvflow.ledger")


@dataclass(frozen=True)
class _Part:
    """A file as this run found it. Its sighting has a `reason` if it cannot land."""

    file: FoundFile
    sighting: Arrival
    is_waiting: bool = False

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.file.name).parent


class _PartError(HeldError):
    """One part's fault, which holds the other parts too."""

    def __init__(self, path: str, error: HeldError) -> None:
        super().__init__(error.cause, error.remedy)
        self.path = path


class _OvertakenError(Exception):
    """Another run has landed files of the source since this one decided what to land."""


class PartsLanding(FileLanding):
    def take_in_order(self, files: list[FoundFile]) -> None:
        by_time: dict[datetime | None, list[_Part]] = {}
        for file in each("file", files, lambda file: file.name):
            part = self.session.retrying(partial(self._sight, file))
            by_time.setdefault(part.sighting.applied_timestamp, []).append(part)
        undated = by_time.pop(None, [])
        deliveries = sorted(by_time.items(), key=lambda item: item[0] or datetime.min)
        for applied, parts in each("delivery", deliveries, lambda item: item[0]):
            assert applied is not None
            # Where the rows say the time, a file that cannot be read may belong to any delivery in its folder.
            folders = {part.folder for part in parts} if self.source.applied_column else set()
            doubtful = [part for part in undated if part.folder in folders and self._blocks_others(part)]
            if self.is_in_window(applied) and not any(part.is_waiting for part in (*parts, *doubtful)):
                self.session.retrying(partial(self._take_delivery, applied, parts, doubtful))
        settled = [part.sighting for part in undated if not part.is_waiting]
        if settled:
            self.session.retrying(partial(self._record_undated, settled))

    def _sight(self, file: FoundFile) -> _Part:
        sighting = Arrival(file.name, "held", file.signature)
        is_waiting = self.must_wait(file)
        try:
            with holding_bad_rows():
                sighting = replace(sighting, applied_timestamp=applied_timestamp(file, self.source))
        except HeldError as error:
            sighting = replace(sighting, reason=str(error))
        if is_waiting:
            return _Part(file, sighting, is_waiting=True)
        try:
            with holding_bad_rows():
                sighting = replace(sighting, digest=self.identity.digest_of(file))
                if self.source.applied_column:
                    known = self.identity.with_known_time(sighting)
                    sighting = known or replace(sighting, applied_timestamp=self._time_in_rows(file, sighting))
        except VanishedError:  # its writer is still at work, so the next run looks again
            self.result.warn_once(f"{file.name} was removed before it could be read")
            return _Part(file, sighting, is_waiting=True)
        except HeldError as error:
            sighting = replace(sighting, reason=str(error))
        return _Part(file, sighting)

    def _time_in_rows(self, file: FoundFile, sighting: Arrival) -> datetime | None:
        """None for a file without rows."""
        with self.uploaded(file, sighting) as upload:
            query = render("landing/applied_times", self.session.dialect, self.model.settings, intake=upload.rows)
            ((first, last, count),) = self.session.engine.rows(query)
        if count and (first is None or first != last):
            raise HeldError(
                "The rows of this file do not have one applied timestamp, so it is not a part of one delivery",
                "With 'parts: true', write a file for each time. Otherwise leave 'parts' out.",
            )
        applied: datetime | None = first
        return applied

    def _blocks_others(self, undated: _Part) -> bool:
        return undated.is_waiting or (
            bool(undated.sighting.reason) and not self.identity.is_dismissed(undated.sighting)
        )

    def _record_undated(self, sightings: list[Arrival]) -> None:
        """Each is known or held, or else has no rows."""
        known_or_held = [sighting for sighting in sightings if sighting.reason or self.identity.as_known(sighting)]
        self.record_without_landing(*known_or_held)
        empty = [outcome_of(sighting, None) for sighting in sightings if sighting not in known_or_held]

        def commit() -> None:
            self.arrivals.refresh()
            self.record(*empty)

        if empty:
            under_landing_lock(self.session, self.model, commit)

    def _take_delivery(self, applied: datetime, parts: list[_Part], doubtful: list[_Part]) -> None:
        while True:
            self.arrivals.refresh()
            known = [part for part in parts if self.identity.as_known(part.sighting)]
            new = [part for part in parts if part not in known]
            if known:
                self.record_without_landing(*(part.sighting for part in known))
            if not new:
                return
            try:
                for part in (*new, *doubtful):
                    if part.sighting.reason:
                        raise _PartError(part.file.name, HeldError(part.sighting.reason))
                self.identity.refuse_possible_move(*(part.sighting for part in new))
                size = sum(part.file.size for part in new)
                with holding_bad_rows():
                    in_flat_memory(
                        self.session, size, len(self.source.columns), partial(self._land_parts, applied, new)
                    )
            except _OvertakenError:
                continue
            except VanishedError:
                self.result.warn_once(f"A part for {applied} was removed before it could be read")
            except HeldError as error:
                self.record_without_landing(*(self._held_for(part, error) for part in new))
            return

    def _held_for(self, part: _Part, error: HeldError) -> Arrival:
        if isinstance(error, _PartError) and error.path != part.file.name:
            error = HeldError(f"Another part of this delivery, {error.path}, cannot land. {error.cause}", error.remedy)
        return replace(part.sighting, reason=str(error))

    def _land_parts(self, applied: datetime, new: list[_Part]) -> None:
        planned_at = self.arrivals.last_id
        deliveries = self.session.ledger.deliveries.of(self.source.name)
        in_force = self._latest(applied, not_retracted(deliveries))
        latest = self._latest(applied, deliveries)
        uploads: dict[str, Upload] = {}
        self._upload(new, uploads)
        if latest != in_force and self._still_there(latest):
            self._hold_for_retracted(latest, new)
            in_force = []
        origin_id = None
        if in_force and not self._is_correction(in_force, new, list(uploads.values())):
            origin_id, landing = in_force[0].origin_id, new
        else:
            # A dismissed file beside a whole delivery was never a part of it. Otherwise the delivery may need it.
            is_whole = bool(latest) and self._still_there(latest) == latest
            landing = [*self._settled_parts(applied, but_for=new, with_dismissed=not is_whole), *new]
            self._upload(landing, uploads)
        # Two parts with the same bytes are one part sent twice.
        distinct = list({part.sighting.digest: part for part in reversed(landing)}.values())[::-1]

        def commit() -> None:
            self.arrivals.refresh()
            if self.arrivals.last_id != planned_at:
                raise _OvertakenError
            rows = [
                (replace(uploads[p.file.name].rows, origin_id=origin_id), uploads[p.file.name].label) for p in distinct
            ]
            deliveries = land_parts(self.session, rows, self.load_id)
            if self.source.is_full and origin_id is None and not any(deliveries):
                raise no_rows_error()
            for part in landing:
                part.file.ensure_unchanged()
            by_digest = {part.sighting.digest: delivery for part, delivery in zip(distinct, deliveries, strict=True)}
            self.record(*(outcome_of(part.sighting, by_digest[part.sighting.digest]) for part in landing))

        under_landing_lock(self.session, self.model, commit)
        self.arrivals.refresh()
        for upload in uploads.values():
            self.report(upload)

    def _upload(self, parts: list[_Part], uploads: dict[str, Upload]) -> None:
        for part in each("part", parts, lambda part: part.file.name):
            if part.file.name in uploads:
                continue
            _log.info("Landing %s", part.file.name)
            try:
                with self.uploaded(part.file, part.sighting, f"{RAW}_{len(uploads)}") as upload:
                    uploads[part.file.name] = upload
            except VanishedError:
                raise
            except HeldError as error:
                raise _PartError(part.file.name, error) from None

    def _latest(self, applied: datetime, deliveries: list[Delivery]) -> list[Delivery]:
        """The parts of the latest of these deliveries for that time."""
        ids = {arrival.delivery_id for arrival in self.arrivals.landed if arrival.applied_timestamp == applied}
        of_time = [
            delivery
            for delivery in deliveries
            if delivery.delivery_id in ids
            or (delivery.is_original and delivery.applied_from == applied == delivery.applied_to)
        ]
        latest_origin = max((delivery.origin_id for delivery in of_time), default=None)
        return [delivery for delivery in of_time if delivery.origin_id == latest_origin]

    def _settled_parts(self, applied: datetime, but_for: list[_Part], *, with_dismissed: bool) -> list[_Part]:
        """The files of that time that are there, and have not changed since they were recorded."""
        left_out = {part.file.name for part in but_for}
        parts = []
        for file in self.listed:
            last = self.arrivals.settled.get(file.name)
            if last is None or last.applied_timestamp != applied or file.name in left_out:
                continue
            if with_dismissed or last.status != "dismissed":
                parts.append(_Part(file, Arrival(file.name, "held", file.signature, last.digest, applied)))
        return parts

    def _still_there(self, parts: list[Delivery]) -> list[Delivery]:
        return self._parts_at([file.name for file in self.listed], parts)

    def _has_changed(self, parts: list[Delivery], new: list[_Part]) -> bool:
        return bool(self._parts_at([part.file.name for part in new], parts))

    def _parts_at(self, paths: list[str], parts: list[Delivery]) -> list[Delivery]:
        """The parts that came from these paths, or from the same places in a folder that has moved since."""
        settled, place_of = self.arrivals.settled, self.identity.below_folder
        part_ids = {part.delivery_id for part in parts}
        ids = {settled[path].delivery_id for path in paths if path in settled}
        new_places = {place_of(path) for path in paths if path not in settled}
        for last in settled.values():
            if last.delivery_id in part_ids and place_of(last.path) in new_places:
                ids.add(last.delivery_id)
        return [part for part in parts if part.delivery_id in ids]

    def _hold_for_retracted(self, retracted: list[Delivery], new: list[_Part]) -> None:
        """Once a retracted part is corrected or removed, the files that are there are a new delivery."""
        if self._still_there(retracted) == retracted and not self._has_changed(retracted, new):
            raise HeldError(
                "This file is a further part of a delivery that was retracted, whose files, such as"
                f" {retracted[0].path}, are all still there and would load again with it",
                "Remove or correct the parts that were wrong, or dismiss this one.",
            )

    def _is_correction(self, in_force: list[Delivery], new: list[_Part], uploads: list[Upload]) -> bool:
        """Whether the files that are there now replace the delivery. Raises `HeldError` if that cannot be told."""
        has_changed, still_there = self._has_changed(in_force, new), self._still_there(in_force)
        gone = [part for part in in_force if part not in still_there]
        if not gone:
            return has_changed
        # Spark writes a folder again under new names. An archiving job leaves the same picture, but for the keys.
        shared_keys = (count_shared_keys(self.session, self.model, gone, upload.rows) for upload in uploads)
        if not has_changed and not any(shared_keys):
            return False
        if self.origin.marker is None:
            raise HeldError(
                f"This file changes a delivery whose part {gone[0].path} is no longer there, so it is not known whether"
                " the files that are there now are the whole delivery",
                "Put the missing parts back. If the folder was written anew, retract the earlier delivery, or give the"
                " source a 'marker' such as _SUCCESS, which says that a folder is whole.",
            )
        return True
