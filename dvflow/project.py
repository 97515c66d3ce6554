"""A manifest, ready to plan and run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dvflow.errors import UsageError, did_you_mean
from dvflow.manifest import load_vault
from dvflow.model.dedup import Dedup
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units, tables_read
from dvflow.plan.selection import Selectors, select_units
from dvflow.plan.units import Unit
from dvflow.plan.window import Moment, Window

# The runtime is imported where it is used: building a DAG needs none of it.
if TYPE_CHECKING:
    from dvflow.engines import Address
    from dvflow.runtime.check import Finding
    from dvflow.runtime.results import RunResult, UnitResult
    from dvflow.runtime.session import RunOptions, Session

Database = str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    """Make one with `Project.load`. `db` is a DuckDB file's path, `postgresql://…` or `snowflake://NAME`.

    It defaults to `$DVFLOW_DB`, then to `<name>.duckdb` beside the manifest.
    """

    path: Path
    _vault: Vault

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Project:
        """Opens no connection. Raises `ManifestError` with every mistake in the manifest."""
        return cls(Path(path).absolute(), load_vault(path))

    @property
    def name(self) -> str:
        return self._vault.name

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        """Each comes after those that it depends on."""
        return derive_units(self._vault)

    def plan(self, select: Selectors = None, exclude: Selectors = None) -> tuple[Unit, ...]:
        return select_units(self.units, select, exclude)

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
        on_result: Callable[[UnitResult], None] | None = None,
    ) -> RunResult:
        """Deploys what is missing, lands, and loads all that is pending. A failed unit is reported, not raised."""
        from dvflow.runtime.session import RunOptions, new_run_id

        options = RunOptions(run_id or new_run_id(), jira_id, ddl=ddl)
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
        """As `run`, for deliveries with a row applied in [start, end). `replay` gives them newly mapped columns."""
        from dvflow.runtime.session import RunOptions, new_run_id

        options = RunOptions(run_id or new_run_id(), jira_id, Window.between(start, end), ddl, replay)
        return self._run(db, self.plan(select, exclude), options, jobs, on_result)

    def check(self, db: Database = None) -> list[Finding]:
        """Reconciles the vault with what was delivered. Empty if all is well."""
        from dvflow.runtime.check import check

        with self._session(db) as session:
            return check(session, self._vault.all_models)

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
        from dvflow.runtime.runner import run_units

        with self._session(db, options) as session:
            return run_units(session, units, jobs, on_result)

    def _address(self, db: Database | Address) -> Address:
        from dvflow.engines import Address

        if isinstance(db, Address):
            return db
        return Address.parse(db or os.environ.get("DVFLOW_DB") or self._vault.directory / f"{self.name}.duckdb")

    def _session(self, db: Database | Address, options: RunOptions | None = None) -> Session:
        from dvflow.runtime.session import Session

        return Session(self._vault, self._address(db), options)

    @cached_property
    def _reads(self) -> dict[str, list[Relation]]:
        return tables_read(self.units)

    def _dedup(self, name: str) -> Dedup:
        entries = {entry.name: entry for entry in self._vault.dedups}
        if name not in entries:
            raise UsageError(f"Unknown dedup entry '{name}'", did_you_mean(name, entries))
        return entries[name]

    def _flows(self, source: str | None = None) -> list[SourceModel]:
        """All of them, or the one named."""
        models = self._vault.source_models
        if source is not None and source not in models:
            raise UsageError(f"Unknown source '{source}'", did_you_mean(source, models))
        return list(models.values()) if source is None else [models[source]]
