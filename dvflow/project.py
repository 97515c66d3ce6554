"""A manifest, ready to plan and run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.errors import UsageError
from dvflow.operations.workspace import Database, Workspace
from dvflow.plan.selection import Selectors
from dvflow.plan.units import Unit
from dvflow.plan.window import Moment, Window

# Parsing a DAG runs no unit, so the runner is imported inside the methods.
if TYPE_CHECKING:
    from dvflow.model.edit import Edit
    from dvflow.operations.check import Finding
    from dvflow.rebuild.run import RebuildResult
    from dvflow.session import RunOptions, RunResult, UnitResult

__all__ = ["Database", "Project", "workspace_of"]


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    """A valid manifest. Make one with `Project.load`.

    Attributes:
        path: The absolute path of the manifest.
        name: The manifest's `name`.
        units: Every unit, each after those that it depends on.
    """

    path: Path
    _workspace: Workspace

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Project:
        """Read a manifest. This opens no connection, and imports no driver.

        Args:
            path: The manifest's path.

        Returns:
            The project.

        Raises:
            ManifestError: With every mistake in the manifest.
            DvflowError: If the file cannot be opened.
        """
        return cls(Path(path).absolute(), Workspace.load(path))

    @property
    def name(self) -> str:
        """The manifest's `name`."""
        return self._workspace.vault.name

    @property
    def units(self) -> tuple[Unit, ...]:
        """Every load unit, each after those that it depends on."""
        return self._workspace.units

    def plan(self, select: Selectors = None, exclude: Selectors = None) -> tuple[Unit, ...]:
        """Return the units that a run with this selection would run, in order.

        Args:
            select: One selector or several: `name`, `+name`, `name+`, `kind:hub`, `source:orders` or `tag:finance`.
                Default: all.
            exclude: Selectors for the units to leave out.

        Raises:
            DvflowError: If a selector matches no unit.
        """
        return self._workspace.plan(select, exclude)

    def run(
        self,
        db: Database = None,
        *,
        select: Selectors = None,
        exclude: Selectors = None,
        jobs: int = 1,
        run_id: str | None = None,
        jira_id: str | None = None,
        ddl: bool = True,
        rescan: bool = False,
        on_result: Callable[[UnitResult], None] | None = None,
    ) -> RunResult:
        """Create any missing tables, read the new deliveries, and load them into the vault.

        Args:
            db: A DuckDB file's path, `postgresql://…` or `snowflake://NAME`. It defaults to `$DVFLOW_DB`, and then to
                `<name>.duckdb` beside the manifest.
            select: The units to run, as for `plan`.
            exclude: The units to leave out.
            jobs: How many units may run at once. DuckDB and Databricks run one at a time.
            run_id: The `dv_task_id` of the loaded rows. By default, a new one is made.
            jira_id: The `dv_jira_id` of the loaded rows, in place of the manifest's.
            ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
            rescan: With True, each table that has a `cursor` is read whole, so that the rows it has missed load too.
                Rules with `per_key` and activity streams are evaluated for all keys.
            on_result: Called with each unit's result as soon as that unit ends.

        Returns:
            A `RunResult`, which lists failed units and held deliveries instead of raising their errors.

        Raises:
            DvflowError: If the run cannot start: a selector or the address is wrong, or the database is unreachable.
        """
        from dvflow.session.options import RunOptions, new_run_id

        options = RunOptions(run_id or new_run_id(), jira_id, ddl=ddl, rescan=rescan)
        return self._run(db, self.plan(select, exclude), options, jobs, on_result)

    def backfill(
        self,
        db: Database = None,
        *,
        start: Moment,
        end: Moment,
        replay: bool = False,
        select: Selectors = None,
        exclude: Selectors = None,
        jobs: int = 1,
        run_id: str | None = None,
        jira_id: str | None = None,
        ddl: bool = True,
        on_result: Callable[[UnitResult], None] | None = None,
    ) -> RunResult:
        """Load the deliveries that have a row applied at or after `start` and before `end`.

        The other arguments, the result and the errors are those of `run`.

        Args:
            start: A date, a datetime, or either as ISO text. Without a time zone it is taken as UTC.
            end: The end of the window, which is not included.
            replay: Land the window's earlier deliveries again, so that they get the columns that were mapped since.
        """
        from dvflow.session.options import RunOptions, new_run_id

        options = RunOptions(run_id or new_run_id(), jira_id, Window.between(start, end), ddl=ddl, replay=replay)
        return self._run(db, self.plan(select, exclude), options, jobs, on_result)

    def deliver(
        self,
        source: str,
        data: Any,
        *,
        applied_timestamp: Moment | None = None,
        db: Database = None,
        run_id: str | None = None,
        ddl: bool = True,
    ) -> UnitResult:
        """Land data as one delivery of a source that has `pushed: true`. The next run loads it.

        Sending the same data again lands nothing, unless another delivery has replaced it meanwhile. The order of the
        rows and the kind of frame make no difference.

        Args:
            source: The source's name.
            data: A pandas or Polars frame, an Arrow table, or a list of dicts. None, NaN and NaT are NULL, and so is a
                key that only some dicts have. A named pandas index counts as a column.
            applied_timestamp: When the data was true: a date, a datetime, or either as ISO text. Without a time zone
                it is in the source's. It defaults to the engine's clock. A source that has it in a column takes none.
            db: The database, as for `run`.
            run_id: The run id that the ledger notes. By default, a new one is made.
            ddl: With False, nothing is created or altered, and a source that is not deployed fails.

        Returns:
            The `UnitResult` of the source's landing unit. Its `deliveries` is 0 if nothing has landed.

        Raises:
            DvflowError: If the delivery is held, or the arguments do not fit the source. Nothing has then landed, and
                dvflow keeps no copy of the data.
        """
        from dvflow.operations.pushing import push
        from dvflow.session.options import RunOptions, new_run_id

        with self._workspace.session(db, RunOptions(run_id or new_run_id(), ddl=ddl)) as session:
            return push(session, self._workspace.source_model(source), data, applied_timestamp)

    def check(self, db: Database = None) -> list[Finding]:
        """Reconcile the vault with what was delivered. This changes nothing, and needs only the right to read.

        Args:
            db: The database, as for `run`.

        Returns:
            A `Finding` for each check that fails. The list is empty if all is well.

        Raises:
            DvflowError: If the database does not have the manifest deployed.
        """
        from dvflow.operations.check import check

        with self._workspace.reading(db) as session:
            return check(session, self._workspace.vault.all_models)

    def diff(self, db: Database = None, *, against: str | os.PathLike[str] | Project | None = None) -> list[Edit]:
        """List how this manifest differs from the deployed one, and what that means for stored data. It only reads.

        Args:
            db: The database to compare with, as for `run`.
            against: Instead of a database, the manifest as it was. No connection is then opened.

        Returns:
            An `Edit` for each difference, with its `object`, `change`, `effect` and `outcome`. The effect is `safe`,
            `rebuild` or `refused`.
        """
        from dvflow.operations.diff import diff, diff_against

        if against is None:
            with self._workspace.reading(db) as session:
                return session.retrying(lambda: diff(session))
        if db is not None:
            raise UsageError("A diff is against either a database or a manifest", "Give only one of them.")
        old = against if isinstance(against, Project) else Project.load(against)
        return diff_against(self._workspace.vault, old._workspace.vault)

    def rebuild(
        self,
        db: Database = None,
        *,
        select: Selectors = None,
        dry_run: bool = False,
        on_result: Callable[[UnitResult], None] | None = None,
    ) -> RebuildResult:
        """Reload tables from the landing rows under this manifest, and all tables that depend on them.

        Other loads wait until it has finished.

        Args:
            db: The database, as for `run`.
            select: The units whose tables to rebuild, as for `plan`. Default: all that `diff` marks as `rebuild`.
            dry_run: With True, nothing is changed, and the result only lists the tables.
            on_result: Called with each unit's result as soon as its new table is filled.

        Returns:
            A `RebuildResult`, with the `tables`, the names under which the old ones are `kept`, and any `warnings`.

        Raises:
            DvflowError: If an edit is refused, landing no longer has all of the delivered rows, or a unit fails. The
                vault is then unchanged.
        """
        from dvflow.rebuild.run import preview_rebuild, rebuild

        selected = self.plan(select) if select else None
        if dry_run:
            with self._workspace.reading(db) as session:
                return session.retrying(lambda: preview_rebuild(session, selected))
        with self._workspace.session(db) as session:
            return rebuild(session, selected, on_result)

    def retract(self, source: str, delivery: int | str, *, reason: str, db: Database = None) -> RunResult:
        """Make the vault answer as if a delivery had never come. No row is deleted.

        Args:
            source: The source's name.
            delivery: The delivery's id, or the end of its path.
            reason: Why you retract it. The ledger records this text.
            db: The database, as for `run`.

        Returns:
            The `RunResult` of the loads that insert the correcting rows.

        Raises:
            DvflowError: If there is no such delivery, or landing no longer has the rows that came after it.
        """
        from dvflow.operations.amending import retract

        return retract(self._workspace, db, source, delivery, reason)[1]

    def recover(self, source: str, *, db: Database = None) -> RunResult:
        """Resume loading after a Kappa source's table was truncated or replaced, or its stream went stale.

        This lands the rows that dvflow has never seen, and the next run loads them.

        Args:
            source: The source's name.
            db: The database, as for `run`.

        Returns:
            The `RunResult` of the source's landing unit.

        Raises:
            DvflowError: If the source does not have `mode: kappa`.
        """
        from dvflow.operations.amending import recover

        return recover(self._workspace, db, source)

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def _run(
        self,
        db: Database,
        units: tuple[Unit, ...],
        options: RunOptions,
        jobs: int,
        on_result: Callable[[UnitResult], None] | None,
    ) -> RunResult:
        from dvflow.runner.run import run_units

        with self._workspace.session(db, options) as session:
            return run_units(session, units, jobs, on_result)


def workspace_of(project: Project) -> Workspace:
    """For dvflow's own packages. It is not part of the public API."""
    return project._workspace
