"""Runs the units of a step, and stops those that follow a failed blocking check."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import dagster as dg

from dvflow.dagster import checks
from dvflow.dagster.specs import Table
from dvflow.errors import DvflowError, TransientError
from dvflow.operations.probes import is_deployed
from dvflow.plan.derive import in_dependency_order
from dvflow.plan.lineage import add_unless_circular
from dvflow.plan.selection import only_units
from dvflow.plan.units import LandingUnit, Unit
from dvflow.project import Project
from dvflow.runner.run import run_units
from dvflow.session import Session, UnitResult


class Load:
    """The work of one step in the warehouse.

    Attributes:
        results: What each unit did, by its id.
        evaluations: The results of the checks, by the key of their asset.
    """

    def __init__(
        self, context: dg.AssetExecutionContext, session: Session, project: Project, tables: Sequence[Table]
    ) -> None:
        self.results: dict[str, UnitResult] = {}
        self.evaluations: dict[dg.AssetKey, list[dg.AssetCheckResult]] = {table.spec.key: [] for table in tables}
        self._log = context.log
        self._selected_checks = context.selected_asset_check_keys
        self._session = session
        self._project = project
        self._selected = [table for table in tables if table.spec.key in context.selected_asset_keys]
        self._unselected = [table for table in tables if table.spec.key not in context.selected_asset_keys]
        self._running: dict[str, Table] = {}  # by target, with only the units that may run
        self._succeeded: set[str] = set()
        self._refusals: list[str] = []
        self._began: datetime | None = None
        self._lock = threading.Lock()

    def run(self, jobs: int) -> None:
        session = self._session
        self._began = session.retrying(lambda: session.engine.now())
        stopped = self._stopped_sources()
        for table in self._selected:
            if units := tuple(unit for unit in table.units if unit.source not in stopped):
                self._running[units[0].target] = replace(table, units=units)
        # A stopped source fails the run only if it leaves a selected asset with no unit to run.
        if len(self._running) < len(self._selected):
            self._refusals = list(stopped.values())
        if self._running:
            run_units(session, self._in_running_order(), jobs, gate=self._after_unit)
        for table in filter(self.has_loaded, self._selected):
            for spec in self._checks_of(table):
                # Reconciliation scans the vault, which is too much for every load.
                if not spec.blocking and spec.name != "reconciliation":
                    self.evaluations[table.spec.key].append(checks.evaluate(session, table, spec, self._began))
        for table in self._unselected:
            for spec in self._checks_of(table):
                self.evaluations[table.spec.key].append(checks.evaluate(session, table, spec, None))

    def has_loaded(self, table: Table) -> bool:
        """Whether any of the table's units has run without failing, even if it had nothing to do."""
        return any(unit.id in self._succeeded for unit in table.units)

    def has_loaded_whole(self, table: Table) -> bool:
        return all(unit.id in self._succeeded for unit in table.units)

    def has_held(self, table: Table) -> bool:
        """Whether a delivery of one of the table's sources is held."""
        sources = {unit.source for unit in table.units}
        return any(held.source in sources for result in self.results.values() for held in result.held)

    def fails_blocking_check(self, table: Table) -> bool:
        failed = {evaluation.check_name for evaluation in self.evaluations[table.spec.key] if not evaluation.passed}
        return any(spec.name in failed for spec in table.blocking_checks)

    def raise_failures(self, *, fail_on_held: bool) -> None:
        failed = [result for result in self.results.values() if result.status == "failed"]
        if failed:
            error_class = TransientError if any(result.is_transient for result in failed) else DvflowError
            raise error_class("; ".join(f"{result.id}: {result.error}" for result in failed))
        if self._refusals:
            raise DvflowError("; ".join(self._refusals), "Mend what the check names, and run again.")
        held_paths = [held.path for result in self.results.values() for held in result.held]
        if fail_on_held and held_paths:
            raise DvflowError(
                f"All else has loaded. Held: {', '.join(held_paths)}", "The log gives each cause and its remedy."
            )

    def _stopped_sources(self) -> dict[str, str]:
        """Return, with the reason, each source to load whose landing is not selected and fails a blocking check.

        A hub's asset has every source's unit, so a run may reach a source whose landing it has not selected.
        """
        sources = {unit.source for table in self._selected for unit in table.units}
        stopped = {}
        for table in self._unselected:
            unit = table.units[0]
            if not isinstance(unit, LandingUnit) or unit.source not in sources:
                continue
            for spec in table.blocking_checks:
                if not is_deployed(self._session, unit.model):
                    break
                if not checks.evaluate(self._session, table, spec, None).passed:
                    stopped[unit.source] = f"Source '{unit.source}' is stopped by its check {spec.name}"
                    self._log.warning("%s", stopped[unit.source])
        return stopped

    def _in_running_order(self) -> list[Unit]:
        """A blocking check runs after its table's last unit, so what reads that table waits for all of its units."""
        tables = self._running
        units = only_units(self._project.units, {unit.id for table in tables.values() for unit in table.units})
        target_of = {unit.id: unit.target for unit in units}
        parents = {unit.id: list(unit.depends_on) for unit in units}
        for unit in units:
            if unit.kind != "landing":
                for target in dict.fromkeys(target_of[parent] for parent in unit.depends_on):
                    if target != unit.target and tables[target].blocking_checks:
                        add_unless_circular(parents, unit.id, [loader.id for loader in tables[target].units])
        return list(in_dependency_order([replace(unit, depends_on=tuple(parents[unit.id])) for unit in units]))

    def _after_unit(self, worker: Session, result: UnitResult) -> None:
        """Note a unit's result, and run the blocking checks after a table's last unit. Any worker thread calls it."""
        table = self._running[result.target]
        with self._lock:
            self.results[result.id] = result
            if result.status in ("idle", "loaded"):
                self._succeeded.add(result.id)
            is_last = all(unit.id in self.results for unit in table.units)
            self._log_result(result)
        if not is_last or not self.has_loaded(table):
            return
        for spec in self._checks_of(table):
            if spec.blocking:
                self.evaluations[table.spec.key].append(checks.evaluate(worker, table, spec, self._began))
        # Inside one step, Dagster would let the dependants go on.
        if self.fails_blocking_check(table):
            for unit in table.units:
                if unit.id in self._succeeded:
                    self.results[unit.id].status = "blocked"

    def _checks_of(self, table: Table) -> Iterator[dg.AssetCheckSpec]:
        return (spec for spec in table.checks if spec.key in self._selected_checks)

    def _log_result(self, result: UnitResult) -> None:
        if result.status != "idle":
            self._log.info(
                "%s %s: %s read, %s inserted, %s trapped, %s filtered",
                result.id,
                result.status,
                result.rows_read,
                result.rows_inserted,
                result.rows_trapped,
                result.rows_filtered,
            )
        for warning in (*result.warnings, *map(str, result.held)):
            self._log.warning("%s", warning)
