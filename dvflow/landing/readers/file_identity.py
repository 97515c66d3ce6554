"""Whether a file is a new delivery, or one that the ledger already knows: unchanged, moved or sent twice."""

from __future__ import annotations

import math
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from dvflow.errors import HeldError
from dvflow.intake.compression import without_compression_suffix
from dvflow.intake.found_file import FoundFile
from dvflow.intake.timestamps import applied_timestamp
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.ledger.deliveries import Delivery
from dvflow.model.source import FileOrigin, Source
from dvflow.session import Session


@dataclass(frozen=True)
class FileIdentity:
    """`listed` are the paths that the source matches now. A sighting is an arrival that is not recorded yet."""

    session: Session
    source: Source
    arrivals: Arrivals
    listed: Collection[str]

    def digest_of(self, file: FoundFile) -> str:
        """A known file that has been compressed keeps its digest, and so stays the same delivery wherever it goes."""
        if without_compression_suffix(file.name) == file.name:
            return file.digest()
        applied = None
        with suppress(HeldError):
            applied = applied_timestamp(file, self.source)
        plain_digests = set()
        for earlier in self.arrivals.settled.values():
            if applied and earlier.applied_timestamp != applied and earlier.status != "dismissed":
                continue
            if earlier.digest == file.digest():
                return file.digest()
            if without_compression_suffix(earlier.path) == earlier.path:
                plain_digests.add(earlier.digest)
        # Unpacking takes time, and a source whose files all come compressed is spared it.
        if plain_digests and (unpacked := file.unpacked_digest()) in plain_digests:
            return unpacked
        return file.digest()

    def is_known(self, file: FoundFile) -> bool:
        """Whether a run would only note the file. Its rows are not read."""
        with suppress(HeldError):
            sighting = Arrival(file.name, "held", file.signature, self.digest_of(file))
            if self.source.applied_column:
                return self.with_known_time(sighting) is not None
            if self.is_dismissed(sighting):
                return True
            return self.as_known(replace(sighting, applied_timestamp=applied_timestamp(file, self.source))) is not None
        return False

    def with_known_time(self, sighting: Arrival) -> Arrival | None:
        """The sighting of a known file whose rows hold its time, with that time from the ledger. None for a new file.

        Its rows are not read again, since today's `read` settings may be other than those that it landed under.
        """
        for earlier in self.arrivals.settled.values():
            if earlier.digest == sighting.digest:
                dated = replace(sighting, applied_timestamp=earlier.applied_timestamp)
                if self.as_known(dated):
                    return dated
        return None

    def as_known(self, sighting: Arrival) -> Arrival | None:
        """What to record for a file that brings nothing new. None if it does bring something."""
        last = self.arrivals.settled.get(sighting.path)
        if last and _is_same_delivery(last, sighting):
            return replace(last, signature=sighting.signature)
        moved = self._before_move(sighting, newer_than=last.arrival_id if last else 0)
        if moved and moved.status == "landed":
            moved = replace(moved, status="duplicate", reason=f"Moved from {moved.path}")
        if moved:
            return replace(moved, path=sighting.path, signature=sighting.signature)
        return self._as_copy(sighting)

    def is_dismissed(self, sighting: Arrival) -> bool:
        """It can be asked before the file's applied timestamp is known."""
        known = self.as_known(sighting)
        return known is not None and known.status == "dismissed"

    def has_landed_before(self, path: str) -> bool:
        """Whether other bytes have been delivered under this path, so that the new ones correct them."""
        last = self.arrivals.settled.get(path)
        return last is not None and last.status in ("landed", "duplicate")

    def earlier_holds(self, sighting: Arrival) -> list[Arrival]:
        """The holds of this very file: at its path, or under a name that it had before."""
        holds = []
        for held in self.arrivals.held:
            if held.path == sighting.path:
                is_same_file = held.digest is None or sighting.digest in (None, held.digest)
            else:
                # Unless its name was what it lacked, the same bytes for another time are another delivery.
                is_same_time = held.applied_timestamp in (None, sighting.applied_timestamp)
                has_same_bytes = held.digest is not None and held.digest == sighting.digest
                is_same_file = has_same_bytes and is_same_time and self._may_be_old_name(held.path, sighting.path)
            if is_same_file:
                holds.append(held)
        return holds

    def reserved_id(self, sighting: Arrival) -> int | None:
        """The id that was reserved when this file was first held."""
        return max(filter(None, (held.delivery_id for held in self.earlier_holds(sighting))), default=None)

    def with_old_names_released(self, outcome: Arrival) -> list[Arrival]:
        """The arrivals that record an outcome, and end the holds of the same file under other names."""
        reason = f"Now at {outcome.path}"
        renamed = [held for held in self.earlier_holds(outcome) if held.path != outcome.path]
        renamed += [held for held in self.arrivals.held if held not in renamed and self._is_replaced(held, outcome)]
        return [outcome, *(Arrival(held.path, "gone", reason=reason) for held in renamed)]

    def awaited_hold(self, sighting: Arrival) -> Arrival | None:
        """The held file that decides whether this copy of a delivery is a repeat, or takes a correction back."""
        twin = self._uncorrected_twin(sighting)
        return self._hold_between(twin, sighting) if twin else None

    def refuse_possible_move(self, *sightings: Arrival) -> None:
        """For the unknown files of one delivery. Raises if they may be corrected or retracted ones that were archived.

        Where a move is a copy and a deletion, as on S3, that looks just like a delivery that is sent again.
        """
        old_paths = [self._vanished_namesake(sighting) for sighting in sightings]
        if all(old_paths):
            raise HeldError(
                f"This delivery repeats the name and the bytes of {old_paths[0]}, which was corrected or retracted and"
                " is now gone, so it is not known whether it was moved or sent again",
                "If it was moved, dismiss it. If it is to load again, give it another name.",
            )

    def below_folder(self, path: str) -> str:
        """The part of a path that follows the fixed folders of the source's pattern."""
        assert isinstance(self.source.origin, FileOrigin)
        fixed = re.split(r"[*?\[]", self.source.origin.pattern)[0]
        varying_depth = self.source.origin.pattern[fixed.rfind("/") + 1 :].count("/") + 1
        folder = fixed[: fixed.rfind("/") + 1]
        return path.removeprefix(folder) if path.startswith(folder) else "/".join(path.split("/")[-varying_depth:])

    def _vanished_namesake(self, sighting: Arrival) -> str | None:
        if sighting.path in self.arrivals.settled:
            return None
        name = _plain_name(sighting.path)
        for earlier in self.arrivals.settled.values():
            is_gone_twin = _is_same_delivery(earlier, sighting) and earlier.path not in self.listed
            if is_gone_twin and earlier.delivery_id and _plain_name(earlier.path) == name:
                return earlier.path
        return None

    def _is_replaced(self, held: Arrival, sighting: Arrival) -> bool:
        """Whether a held file was written anew, and its folder moved, before a run saw either."""
        if held.path in self.listed or held.applied_timestamp not in (None, sighting.applied_timestamp):
            return False
        return held.path != sighting.path and self.below_folder(held.path) == self.below_folder(sighting.path)

    def _may_be_old_name(self, old_path: str, path: str) -> bool:
        """When a folder moves, each of two files with the same bytes keeps its own place in it."""
        if old_path in self.listed:
            return False
        successors = [other for other in self.listed if f"/{old_path}".endswith(f"/{self.below_folder(other)}")]
        return not successors or path in successors

    def _before_move(self, sighting: Arrival, newer_than: int) -> Arrival | None:
        """The same file at a path that is listed no more.

        Equal bytes are not enough, since a new file may take a correction back. It must also have kept its place below
        the source's folder, or else its size and modification time.
        """
        place = f"/{self.below_folder(sighting.path)}"
        places = (place, without_compression_suffix(place))
        candidates = [
            earlier
            for earlier in self.arrivals.settled.values()
            if _is_same_delivery(earlier, sighting)
            and earlier.path not in self.listed
            and earlier.arrival_id > newer_than
            and (f"/{earlier.path}".endswith(places) or _stamp(earlier) == _stamp(sighting))
        ]
        return max(candidates, key=lambda earlier: earlier.arrival_id, default=None)

    def _as_copy(self, sighting: Arrival) -> Arrival | None:
        """A copy of a delivery is loaded once, unless it takes back a correction that came between the two."""
        twin = self._uncorrected_twin(sighting)
        if twin is None or self._hold_between(twin, sighting):
            return None
        return replace(sighting, status="duplicate", delivery_id=twin.delivery_id, reason=f"The same as {twin.path}")

    def _uncorrected_twin(self, sighting: Arrival) -> Delivery | None:
        """The delivery of the same bytes, unless it was corrected or retracted before this file was first seen.

        A correction counts even if it is retracted, so that it makes no difference when that happens.
        """
        ids = {other.delivery_id for other in self.arrivals.landed if _is_same_delivery(other, sighting)}
        if not ids or self.has_landed_before(sighting.path):
            return None
        rank = self._rank(sighting)
        deliveries = self.session.ledger.deliveries.of(self.source.name)
        retracted = {other.origin_id for other in deliveries if other.kind == "retraction" and other.delivery_id < rank}
        twins = [other for other in deliveries if other.delivery_id in ids and other.origin_id not in retracted]
        if not twins:
            return None
        # A file that could not be read at first may rank below all of its twins.
        earlier_twins = [twin for twin in twins if twin.origin_id <= rank]
        twin = max(earlier_twins, key=lambda other: other.origin_id, default=twins[0])
        first, last = sorted((twin.origin_id, rank))
        if any(other.is_original and first < other.origin_id < last and other.overlaps(twin) for other in deliveries):
            return None
        return twin

    def _hold_between(self, twin: Delivery, sighting: Arrival) -> Arrival | None:
        """A file that was first seen between the two, and may speak of their time once it is no longer held."""
        rank, own_holds = self._rank(sighting), self.earlier_holds(sighting)
        for held in self.arrivals.held:
            if held.delivery_id is None or held.path == sighting.path or held in own_holds:
                continue
            may_be_same_time = held.applied_timestamp in (None, sighting.applied_timestamp)
            if may_be_same_time and twin.origin_id < held.delivery_id < rank:
                return held
        return None

    def _rank(self, sighting: Arrival) -> float:
        return self.reserved_id(sighting) or math.inf


def _is_same_delivery(earlier: Arrival, sighting: Arrival) -> bool:
    if earlier.digest is None or earlier.digest != sighting.digest:
        return False
    # A file may have been dismissed because it has no applied timestamp.
    return earlier.status == "dismissed" or earlier.applied_timestamp == sighting.applied_timestamp


def _plain_name(path: str) -> str:
    return without_compression_suffix(posixpath.basename(path))


def _stamp(arrival: Arrival) -> list[str]:
    """The size and the modification time with which a signature starts. A rename keeps them."""
    return (arrival.signature or "").split(":")[:2]
