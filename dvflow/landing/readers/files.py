"""A source of files. `file_landing` and `parts` land them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from dvflow.errors import HeldError
from dvflow.intake.files import FoundFile, find_files
from dvflow.intake.found_file import without_secrets
from dvflow.intake.readiness import deliverable, waiting_for
from dvflow.intake.timestamps import applied_timestamp
from dvflow.landing.delivery import count_landed
from dvflow.landing.readers.base import SchemaDrift, SourceReader
from dvflow.ledger.arrivals import Arrival, Arrivals
from dvflow.loading.repair import landing_transaction
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.session import Held, UnitResult, new_load_id

# What opens a file imports DuckDB and the readers of every format. A run with nothing new needs none of that, so those
# imports are inside the functions.


class FileReader(SourceReader):
    unit_of_count = "files"

    @cached_property
    def files(self) -> list[FoundFile]:
        """The files that match the source's pattern. They are listed once."""
        origin = _origin(self.model)
        storage_options = self.session.options.storage_options.get(self.model.source.name)
        return deliverable(find_files(self.session.vault.directory, origin.pattern, storage_options), origin)

    def land(self, result: UnitResult) -> None:
        session, source = self.session, self.model.source
        self._list_files(result)
        arrivals = session.retrying(lambda: session.ledger.arrivals(source.name))
        if unsettled := session.retrying(lambda: self._unsettled(arrivals)):
            from dvflow.landing.readers.file_landing import FileLanding
            from dvflow.landing.readers.parts import PartsLanding

            landing_type = PartsLanding if source.has_parts else FileLanding
            landing = landing_type(session, self.model, arrivals, self.files, result, new_load_id())
            landing.take_all(unsettled)
            count_landed(session, self.model, landing.load_id, result)
            session.retrying(arrivals.refresh)
        session.retrying(lambda: self._forget_unread_files(arrivals, result))
        result.held += [Held(source.name, arrival.path, arrival.reason or "") for arrival in arrivals.held]

    def is_idle(self, settled: Mapping[str, str | None], result: UnitResult) -> bool:
        self._list_files(result)
        return self.session.retrying(
            lambda: all(file.name in settled and file.matches(settled[file.name]) for file in self.files)
        )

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
        from dvflow.landing.readers.file_identity import FileIdentity

        listed = {file.name for file in self.files}
        identity = FileIdentity(self.session, self.model.source, arrivals, listed) if arrivals else None
        new_columns: list[str] = []
        held = []
        for file in self._unsettled(arrivals):
            try:
                with read_file(file, self.model.source) as contents:
                    unmapped, is_held = contents.new_columns, False
            except HeldError:
                unmapped, is_held = (), True
            # A known file will not land, so it need not fit today's manifest. Asking may fetch it once more.
            if (unmapped or is_held) and not (identity and identity.is_known(file)):
                new_columns += unmapped
                if is_held:
                    held.append(file.name)
        return SchemaDrift(tuple(dict.fromkeys(new_columns)), held=tuple(held))

    def dismiss(self, paths: Collection[str], reason: str) -> None:
        def commit() -> None:
            with landing_transaction(self.session, self.model):
                arrivals = self.session.ledger.arrivals(self.model.source.name)
                chosen = [held for held in arrivals.held if held.path in paths]
                arrivals.record(
                    *(replace(held, status="dismissed", reason=reason, delivery_id=None) for held in chosen)
                )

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

    def _list_files(self, result: UnitResult) -> None:
        if not self.session.retrying(lambda: self.files):
            result.warn_once(f"No file matches {without_secrets(_origin(self.model).pattern)}")

    def _forget_unread_files(self, arrivals: Arrivals, result: UnitResult) -> None:
        """Ends the hold of a file that could never be read and is now gone. One that was read stays held if removed."""
        listed = {file.name for file in self.files}
        paths = [held.path for held in arrivals.held if held.digest is None and held.path not in listed]
        if not paths:
            return
        with landing_transaction(self.session, self.model):
            arrivals.refresh()
            arrivals.record(*(Arrival(held.path, "gone") for held in arrivals.held if held.path in paths))
        arrivals.refresh()
        for path in paths:
            result.warn_once(f"{path} could never be read and is now gone, so it is held no more")

    def _unsettled(self, arrivals: Arrivals | None) -> list[FoundFile]:
        """The files that are new, changed or held. One is opened only if its listing cannot tell."""

        def is_settled(file: FoundFile) -> bool:
            last = arrivals.latest.get(file.name) if arrivals else None
            return last is not None and file.matches(last.signature) and last.status not in ("held", "gone")

        return [file for file in self.files if not is_settled(file)]

    def _named(self, paths: Collection[str]) -> list[FoundFile]:
        wanted = set(paths)
        return [file for file in self.files if file.name in wanted]


def _origin(model: SourceModel) -> FileOrigin:
    assert isinstance(model.source.origin, FileOrigin)
    return model.source.origin
