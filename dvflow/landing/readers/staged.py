"""The reader of a table that `ingest` fills from a stage. A file that does not fit the manifest is held on its own."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal

from dvflow.engines.snowflake import stages
from dvflow.errors import DvflowError
from dvflow.landing.delivery import count_landed
from dvflow.landing.readers.staged_copy import StagedCopy, has_rows_in_table
from dvflow.landing.readers.staged_landing import StagedLanding
from dvflow.landing.readers.table_read import Mode
from dvflow.landing.readers.tables import TableReader
from dvflow.ledger.arrivals import STAGED, Arrival, Arrivals
from dvflow.model.fingerprints import fingerprint
from dvflow.plan.derive import landing_unit
from dvflow.session import Held, UnitResult, new_load_id


class StagedReader(TableReader):
    @cached_property
    def staged(self) -> StagedCopy:
        return StagedCopy(self.session, self.model)

    def land(self, result: UnitResult, mode: Literal["land", "recover"] = "land") -> None:
        session, source = self.session, self.model.source
        arrivals = session.retrying(lambda: session.ledger.arrivals(source.name))
        session.retrying(lambda: self._fetch(arrivals, result))
        to_judge_again = [held for held in arrivals.held if has_rows_in_table(held) and self._has_changed(held)]
        self._read(result, mode)
        if to_judge_again and not result.held:
            self._read(result, "land", to_judge_again)
        session.retrying(arrivals.refresh)
        if self._is_external and not self._has_listing(arrivals):
            session.retrying(lambda: self.table.record(self._listing))
        for held in arrivals.held:
            if held.path.startswith(STAGED):
                result.held.append(Held(source.name, held.path, held.reason or ""))

    def not_landed(self, arrivals: Arrivals | None) -> list[str]:
        """Leaves out a held file until either it or the manifest has changed, and one that the pipe has yet to load."""
        if arrivals is None:  # there may be no stage yet
            return [self.path]
        if self._is_external:
            return [] if self._has_listing(arrivals) else [self.path]
        paths = [held.path for held in arrivals.held if held.path.startswith(STAGED) and self._has_changed(held)]
        for file, last in self.staged.unsettled(arrivals):
            if (last is None or last.signature != file.signature) and not self.staged.is_left_to_pipe(file, last):
                paths.append(self.staged.path(file.name))
        return [*dict.fromkeys(paths), *super().not_landed(arrivals)]

    def ready(self, paths: Collection[str]) -> dict[str, str | None]:
        if self._is_external:
            return dict.fromkeys(paths, self._listing.signature)
        of_files = {path: self._signatures.get(path) for path in paths if path != self.path}
        return of_files | super().ready([path for path in paths if path == self.path])

    def dismiss(self, paths: Collection[str], reason: str) -> None:
        result = UnitResult.of(landing_unit(self.model))
        holds = [held for held in self.session.ledger.arrivals(self.model.source.name).held if held.path in paths]
        if with_rows := [held for held in holds if has_rows_in_table(held)]:
            self._read(result, "dismiss", with_rows, reason)
        if self.path in paths:
            self._read(result, "dismiss", reason=reason)
        if result.held:
            raise DvflowError(f"This hold cannot be dismissed. {result.held[0].reason}")
        super().dismiss([path for path in paths if path != self.path], reason)

    def _fetch(self, arrivals: Arrivals, result: UnitResult) -> None:
        # The stage is listed first, so that a file which arrives later is left as work for the next run.
        signatures = self._signatures
        if self._is_external:
            self.session.engine.run(
                f"ALTER EXTERNAL TABLE {self.session.dialect.relation(self.table.relation)} REFRESH"
            )
            return
        replaced = []
        for held in filter(has_rows_in_table, arrivals.held):
            if signatures.get(held.path, held.signature) != held.signature:
                replaced.append(held)
        if replaced:
            self._read(result, "dismiss", replaced, "A new version of the file has been staged.")
            if result.held:  # the read that follows finds the table held too
                result.held.clear()
                return
            arrivals.refresh()
        copied = self.staged.copy_new_files(arrivals)
        if copied and stages.ingest_of(self.model)[0].method == "pipe":
            result.warn_once(
                f"The pipe had not loaded {len(copied):,} staged files, such as {copied[0]}, so this run has. A pipe"
                " ignores a file that is staged again. For any other, see SYSTEM$PIPE_STATUS and the stage's events."
            )

    def _read(self, result: UnitResult, mode: Mode, holds: Sequence[Arrival] = (), reason: str | None = None) -> None:
        landing = StagedLanding(self.table, result, new_load_id(), mode, reason, staged=self.staged, holds=holds)
        if self.session.retrying(landing.take):
            count_landed(self.session, self.model, landing.load_id, result, landing.committed)

    def _has_changed(self, held: Arrival) -> bool:
        """Whether the manifest has changed since the file was held, or the file that an external table reads."""
        is_other_file = self._is_external and self._signatures.get(held.path) != held.signature
        return is_other_file or held.held_under != self.session.vault.digest

    @cached_property
    def _signatures(self) -> dict[str, str]:
        return {self.staged.path(file.name): file.signature for file in self.staged.files}

    @property
    def _is_external(self) -> bool:
        return stages.ingest_of(self.model)[0].method == "external_table"

    @property
    def _listing(self) -> Arrival:
        """An external table holds whatever is on the stage, so one arrival stands for all its files."""
        return Arrival(STAGED, "copied", fingerprint(self._signatures, self.session.vault.digest))

    def _has_listing(self, arrivals: Arrivals) -> bool:
        last = arrivals.latest.get(STAGED)
        return last is not None and last.signature == self._listing.signature
