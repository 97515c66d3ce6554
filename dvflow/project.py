"""A manifest, ready to plan and run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.operations.workspace import Database, Workspace
from dvflow.plan.selection import Selectors
from dvflow.plan.units import Unit
from dvflow.plan.window import Moment, Window

# Parsing a DAG runs no unit, so the runner is imported inside the methods.
if TYPE_CHECKING:
    from dvflow.operations.check import Finding
    from dvflow.session import RunOptions, RunResult, UnitResult

__all__ = ["Database", "Project", "workspace_of"]


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    """A valid manifest. Make one with `Project.load`.

    Attributes:
        path: The absolute path of the manifest.
    """

    path: Path
    _workspace: Workspace

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Project:
        """Read a manifest. This opens no connection, and imports no driver.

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
            select: One selector or several: `name`, `+name`, `name+`, `kind:hub` or `source:orders`. Default: all.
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
        """Deploy what is missing, land what is new, and load all that is pending.

        Args:
            db: A DuckDB file's path, `postgresql://…` or `snowflake://NAME`. It defaults to `$DVFLOW_DB`, and then to
                `<name>.duckdb` beside the manifest.
            select: The units to run, as for `plan`.
            exclude: The units to leave out.
            jobs: How many units may run at once. DuckDB and Databricks run one at a time.
            run_id: The `dv_task_id` of the loaded rows. By default, a new one is made.
            jira_id: Their `dv_jira_id`, in place of the manifest's.
            ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
            rescan: With True, each table that has a `cursor` is read whole, so that the rows it has missed load too.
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
