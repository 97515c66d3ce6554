"""Lands pushed data as a file. It differs from one only in how it is dated, and in how a repeat is known."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from dvflow.errors import HeldError
from dvflow.intake.found_file import FoundFile
from dvflow.landing.readers.file_identity import FileIdentity
from dvflow.landing.readers.file_landing import FileLanding, Upload, holding_bad_rows
from dvflow.landing.readers.shared_keys import may_contradict
from dvflow.ledger.arrivals import Arrival
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.model.vault import SourceModel


def pushed_path(applied: datetime | None) -> str:
    """The name in the ledger. As with a file that is written anew, the next data under a name ends its hold."""
    return f"pushed/{applied.isoformat() if applied else 'undated'}"


@dataclass(frozen=True)
class PushedIdentity(FileIdentity):
    """`applied` is the time that the caller gave. A retracted delivery counts as if it had never come."""

    model: SourceModel
    applied: datetime | None

    def as_known(self, sighting: Arrival) -> Arrival | None:
        if not any(earlier.digest == sighting.digest for earlier in self.arrivals.landed):
            return None
        in_force = not_retracted(self.session.ledger.deliveries.of(self.source.name))
        deliveries = [one for one in in_force if one.is_original]
        if self.applied or self.source.applied_column:
            twin = self._uncorrected(deliveries, sighting)
        else:
            twin = self._newest(deliveries)
        if twin is None or twin.digest != sighting.digest:
            return None
        reason = f"It is the same as delivery {twin.delivery_id}"
        return replace(sighting, status="duplicate", delivery_id=twin.delivery_id, reason=reason)

    def has_landed_before(self, path: str) -> bool:
        """A shared name says only that two deliveries are for one time, and not that one corrects the other."""
        return False

    def earlier_holds(self, sighting: Arrival) -> list[Arrival]:
        return [held for held in self.arrivals.held if (held.path, held.digest) == (sighting.path, sighting.digest)]

    def with_old_names_released(self, outcome: Arrival) -> list[Arrival]:
        """In a series of deltas, an empty one or the repeat of an old one does not stand in for one that is held."""
        is_other_held = any(held.path == outcome.path and held.digest != outcome.digest for held in self.arrivals.held)
        brings_nothing = outcome.status in ("duplicate", "empty") and not self.source.is_full
        return [] if is_other_held and brings_nothing else [outcome]

    def _times(self) -> dict[int | None, datetime | None]:
        return {arrival.delivery_id: arrival.applied_timestamp for arrival in self.arrivals.landed}

    def _newest(self, deliveries: list[Delivery]) -> Delivery | None:
        """The delivery that data for the present time would follow."""
        times, now = self._times(), self.session.engine.now()
        past = {}
        for delivery in deliveries:
            applied = times.get(delivery.delivery_id)
            if applied and applied <= now:
                past[applied, delivery.origin_id] = delivery
        return past[max(past)] if past else None

    def _uncorrected(self, deliveries: list[Delivery], sighting: Arrival) -> Delivery | None:
        """The delivery of the same data for the same time, unless the data now takes a correction of it back."""
        times = self._times()
        twins = [one for one in deliveries if one.digest == sighting.digest and times[one.delivery_id] == self.applied]
        if not twins:
            return None
        twin = max(twins, key=lambda one: one.origin_id)
        later = [other for other in deliveries if other.origin_id > twin.origin_id and other.overlaps(twin)]
        return None if later and may_contradict(self.session, self.model, [twin], later) else twin


@dataclass
class PushedLanding(FileLanding):
    applied: datetime | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.identity = PushedIdentity(self.session, self.source, self.arrivals, (), self.model, self.applied)

    def take(self, file: FoundFile, digest: str) -> str | None:
        """Returns the reason if the data is held."""
        sighting = Arrival(file.name, "held", digest=digest, applied_timestamp=self.applied)
        self.arrivals.refresh()
        try:
            if not (self.identity.as_known(sighting) and self.record_without_landing(sighting)):
                with holding_bad_rows():
                    self.land_file(file, sighting)
        except HeldError as error:
            reason = f"{error} Pushed data is not kept while it is held, so it must be delivered again to load."
            self.record_without_landing(replace(sighting, reason=reason))
            return reason
        return None

    def commit_file(self, file: FoundFile, sighting: Arrival, upload: Upload) -> None:
        if not (self.applied or self.source.applied_column):
            # The clock is read under the lock, so that of two deliveries the one that ranks later also applies later.
            now = self.session.engine.now()
            sighting = replace(sighting, applied_timestamp=now)
            upload = replace(upload, rows=replace(upload.rows, fixed_applied=self.session.dialect.literal(now)))
        super().commit_file(file, sighting, upload)

    def hold_unrelated_snapshot(self, new: Delivery) -> None:
        try:
            super().hold_unrelated_snapshot(new)
        except HeldError:
            raise HeldError(
                "This data shares no key with the full delivery that has landed for the same time, so the keys of that"
                " one would be recorded as deleted",
                "If they are parts of one snapshot, deliver them together. If it replaces the other, retract that.",
            ) from None
