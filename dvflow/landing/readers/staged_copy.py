"""Decides which of a stage's files are copied into the source's table, and records what became of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from dvflow.engines.snowflake import stages
from dvflow.engines.snowflake.staged_files import Stage, StagedFile
from dvflow.errors import HeldError
from dvflow.intake.header import match_header
from dvflow.ledger.arrivals import STAGED, Arrival, Arrivals
from dvflow.loading.repair import landing_transaction
from dvflow.model.vault import SourceModel
from dvflow.session import Session

_PIPE_PATIENCE = timedelta(minutes=30)


def has_rows_in_table(arrival: Arrival | None) -> bool:
    """Whether it is the hold of a file whose rows are in the table. Its digest then names those rows."""
    return arrival is not None and arrival.status == "held" and "|" in (arrival.digest or "")


@dataclass(frozen=True)
class StagedCopy:
    """One look at the stage. The ledger has each file as `@<stage>/<name>`, and knows it by its name alone."""

    session: Session
    model: SourceModel

    @cached_property
    def files(self) -> list[StagedFile]:
        return self.stage.files()

    @property
    def stage(self) -> Stage:
        return Stage(self.session.engine, self.model)

    def path(self, name: str) -> str:
        return f"{STAGED}{stages.ingest_of(self.model)[0].stage}/{name.removeprefix('/')}"

    def copied(self, path: str, signature: str | None) -> Arrival:
        """It names the table, since it says nothing about another."""
        return Arrival(path, "copied", signature, str(self.model.source.table))

    def unsettled(self, arrivals: Arrivals | None) -> list[tuple[StagedFile, Arrival | None]]:
        """The files that are new, changed or held, each with the last arrival of its name, on whichever stage."""
        by_name: dict[str, Arrival] = {}
        for arrival in sorted(arrivals.latest.values() if arrivals else (), key=lambda arrival: arrival.arrival_id):
            if arrival.path.startswith(STAGED) and arrival.status != "gone":
                by_name[arrival.path.partition("/")[2]] = arrival
        unsettled = []
        for file in self.files:
            last = by_name.get(file.name.removeprefix("/"))
            if last and last.status == "copied" and last.digest != str(self.model.source.table):
                last = None
            if last is None or last.status == "held" or last.signature != file.signature:
                unsettled.append((file, last))
        return unsettled

    def is_left_to_pipe(self, file: StagedFile, last: Arrival | None) -> bool:
        """A pipe ignores a name that it has had in the last 14 days, so only a new name is worth waiting for."""
        is_young = datetime.now(UTC).replace(tzinfo=None) - file.modified < _PIPE_PATIENCE
        return stages.ingest_of(self.model)[0].method == "pipe" and last is None and is_young

    def copy_new_files(self, arrivals: Arrivals, *, waits_for_pipe: bool = True) -> list[str]:
        """Copies the files that the table lacks, but for those that must be held. Returns the names of the copied."""
        unsettled = []
        for file, last in self.unsettled(arrivals):
            if not (has_rows_in_table(last) and last and last.signature == file.signature):
                unsettled.append((file, last))
        in_table = self.stage.in_table([file for file, _ in unsettled])
        outcomes = [self._arrival(file) for file, _ in unsettled if file in in_table]
        due = []
        for file, last in unsettled:
            if file not in in_table and not (waits_for_pipe and self.is_left_to_pipe(file, last)):
                due.append(file)
        faults = dict(self.faults(due))
        outcomes += [self._arrival(file, fault) for file, fault in faults.items()]
        sound = [file for file in due if file not in faults]
        loaded = self.stage.copy(sound)
        # Another run may have copied a file meanwhile.
        loaded |= self.stage.in_table([file for file in sound if file not in loaded])
        outcomes += [self._arrival(file, None if file in loaded else self._skipped()) for file in sound]
        self._record([*self._removed(arrivals), *outcomes], arrivals)
        return [file.name for file in sound if file in loaded]

    def faults(
        self, files: Sequence[StagedFile], *, only_names: Sequence[str] | None = None
    ) -> Iterator[tuple[StagedFile, HeldError]]:
        """The files whose headers do not fit the manifest. `only_names` leaves out every other header."""
        source = self.model.source
        supplied = [column.name for column in source.columns if column.name.casefold() in stages.FILE_METADATA]
        readable = None if only_names is None else {name.casefold() for name in only_names}
        for file, header in self.stage.headers(files):
            if isinstance(header, HeldError):
                yield file, header
            elif header or source.is_full:  # a file without a record has no columns, and lacks nothing
                names = [name for name in header if readable is None or name.casefold() in readable]
                try:
                    match_header([*names, *supplied], source)
                except HeldError as error:
                    yield file, error

    def _arrival(self, file: StagedFile, fault: HeldError | None = None) -> Arrival:
        if fault is None:
            return self.copied(self.path(file.name), file.signature)
        return Arrival(self.path(file.name), "held", file.signature, file.signature, reason=str(fault))

    def _skipped(self) -> HeldError:
        return HeldError(
            f"COPY did not load the file into {self.model.source.table}: it is malformed, or Snowflake takes it for"
            " loaded",
            "See COPY_HISTORY. Then correct the file, rename it, remove it from the stage, or dismiss it.",
        )

    def _removed(self, arrivals: Arrivals) -> Iterator[Arrival]:
        """Ends the hold of each file that has left the stage, and of which the table has nothing."""
        listed = {self.path(file.name) for file in self.files}
        for held in arrivals.held:
            if held.path.startswith(STAGED) and held.path not in listed and not has_rows_in_table(held):
                yield Arrival(held.path, "gone")

    def _record(self, outcomes: Sequence[Arrival], arrivals: Arrivals) -> None:
        if not outcomes:
            return
        last_id = arrivals.last_id
        with landing_transaction(self.session, self.model):
            arrivals.refresh()
            # What another run has found meanwhile, such as a hold, is the newer.
            newer = {path for path, arrival in arrivals.latest.items() if arrival.arrival_id > last_id}
            arrivals.record(*(outcome for outcome in outcomes if outcome.path not in newer))
        arrivals.refresh()
