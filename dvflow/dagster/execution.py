"""Runs the selected assets in one step, since a Dagster step costs far more than an idle unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from dvflow.dagster import checks
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.specs import Table
from dvflow.dagster.tags import ALL_PENDING, JIRA_ID
from dvflow.errors import DvflowError, TransientError
from dvflow.operations.probes import is_deployed
from dvflow.plan.derive import in_dependency_order
from dvflow.plan.selection import only_units
from dvflow.plan.units import LandingUnit, Unit
from dvflow.plan.window import Window
from dvflow.project import Project
from dvflow.runner.handlers import handler_for
from dvflow.runner.run import attempt_unit
from dvflow.session import RunOptions, Session, UnitResult

Event = dg.MaterializeResult[Any] | dg.AssetCheckResult


def execute(
    context: dg.AssetExecutionContext,
    project: Project,
    tables: Sequence[Table],
    vault: VaultResource,
    *,
    fail_on_held: bool,
) -> Iterator[Event]:
    is_windowed = (context.has_partition_key or context.has_partition_key_range) and ALL_PENDING not in context.run.tags
    window = Window.between(*context.partition_time_window) if is_windowed else None
    options = RunOptions(context.run.run_id, context.run.tags.get(JIRA_ID), window, vault.ddl)
    try:
        with vault._session(project, options) as session:
            yield from _Step(context, session, project, tables).events(fail_on_held=fail_on_held)
    except DvflowError as error:
        # A terminal error uses up none of the retry policy.
        raise dg.Failure(str(error), allow_retries=isinstance(error, TransientError)) from None


def _in_running_order(project: Project, tables: dict[str, Table]) -> list[Unit]:
    """A blocking check runs after its table's last unit, so what reads that table waits for all of them."""
    units = {unit.id: unit for unit in only_units(project.units, {u.id for one in tables.values() for u in one.units})}
    guarded = {target: one.units for target, one in tables.items() if any(spec.blocking for spec in one.checks)}
    for unit in [unit for unit in units.values() if not isinstance(unit, LandingUnit)]:
        read = dict.fromkeys(units[id].target for id in unit.depends_on if units[id].target != unit.target)
        further = (other.id for target in read for other in guarded.get(target, ()))
        units[unit.id] = replace(unit, depends_on=tuple(dict.fromkeys((*unit.depends_on, *further))))
    return list(in_dependency_order(list(units.values())))


class _Step:
    def __init__(
        self, context: dg.AssetExecutionContext, session: Session, project: Project, tables: Sequence[Table]
    ) -> None:
        self._context, self._session = context, session
        selected = [table for table in tables if table.spec.key in context.selected_asset_keys]
        self._checked_only = [table for table in tables if table.spec.key not in context.selected_asset_keys]
        self._done = self._done_before({table.spec.key: table for table in tables})
        self._results: dict[str, UnitResult] = {}
        self._began = session.retrying(lambda: session.engine.now())
        stopped = self._stopped_sources({unit.source for table in selected for unit in table.units})
        trimmed = [replace(one, units=tuple(u for u in one.units if u.source not in stopped)) for one in selected]
        self._tables = {table.units[0].target: table for table in trimmed if table.units}
        self._refusals = list(stopped.values()) if len(self._tables) < len(selected) else []
        self._units = _in_running_order(project, self._tables)

    def events(self, *, fail_on_held: bool) -> Iterator[Event]:
        # Dagster refuses an asset that is reported after one which depends on it, so each waits its turn.
        targets = {table.spec.key: target for target, table in self._tables.items()}
        order = TopologicalSorter(
            {
                t: [targets[d.asset_key] for d in table.spec.deps if d.asset_key in targets]
                for t, table in self._tables.items()
            }
        )
        order.prepare()
        ready, finished = set(order.get_ready()), dict[str, list[Event]]()
        for unit in self._units:
            self._results[unit.id] = result = attempt_unit(self._session, unit, self._results)
            self._log(result)
            table = self._tables[unit.target]
            if all(own.id in self._results for own in table.units):
                finished[unit.target] = self._finish(table)
            while due := sorted(ready & set(finished)):
                yield from (event for target in due for event in finished[target])
                order.done(*due)
                ready = (ready - set(due)) | set(order.get_ready())
        for table in self._checked_only:
            yield from self._checks(table, is_alone=True)
        if failed := [result for result in self._results.values() if result.status == "failed"]:
            kind = TransientError if any(result.is_transient for result in failed) else DvflowError
            raise kind("; ".join(f"{result.id}: {result.error}" for result in failed))
        if self._refusals:
            raise DvflowError("; ".join(self._refusals), "Mend what the check names, and run again.")
        if fail_on_held and (held := [one.path for result in self._results.values() for one in result.held]):
            raise DvflowError(
                f"All else has loaded. Held: {', '.join(held)}", "The log gives each cause and its remedy."
            )

    def _stopped_sources(self, sources: set[str]) -> dict[str, str]:
        """A hub's asset has every source's unit, so a run may reach a source whose landing it has not selected."""
        stopped = {}
        for table in self._checked_only:
            unit = table.units[0]
            if not isinstance(unit, LandingUnit) or unit.source not in sources:
                continue
            for spec in (one for one in table.checks if one.blocking and is_deployed(self._session, unit.model)):
                if not checks.evaluate(self._session, table, spec, None).passed:
                    stopped[unit.source] = f"Source '{unit.source}' is stopped by its check {spec.name}"
                    self._context.log.warning("%s", stopped[unit.source])
        return stopped

    def _finish(self, table: Table) -> list[Event]:
        results = [self._results[unit.id] for unit in table.units]
        if any(result.status in ("failed", "blocked") for result in results):
            return []
        if table.spec.key in self._done and all(result.status == "idle" for result in results):
            return []
        materialized = self._session.retrying(lambda: self._materialization(table, results))
        evaluated = list(self._checks(table, is_alone=False))
        blocking = {spec.name for spec in table.checks if spec.blocking}
        # Inside one step, Dagster would let the dependants go on.
        if any(not one.passed and one.check_name in blocking for one in evaluated):
            for result in results:
                result.status = "blocked"
        return [materialized, *evaluated]

    def _checks(self, table: Table, *, is_alone: bool) -> Iterator[dg.AssetCheckResult]:
        for spec in table.checks:
            if spec.key in self._context.selected_asset_check_keys and (
                is_alone or spec.blocking or spec.name != "reconciliation"
            ):
                yield checks.evaluate(self._session, table, spec, None if is_alone else self._began)

    def _materialization(self, table: Table, results: list[UnitResult]) -> dg.MaterializeResult[Any]:
        session, unit = self._session, table.units[0]
        metadata: dict[str, Any] = {
            name: sum(getattr(one, name) for one in results) for name in ("rows_read", "rows_inserted", "rows_trapped")
        }
        if sql := ";\n\n".join(result.sql for result in results if result.sql):
            fence = "`" * (sql.count("`") + 3)
            metadata["sql"] = dg.MetadataValue.md(f"{fence}sql\n{sql}\n{fence}")
        if metadata["rows_inserted"]:
            metadata["dagster/row_count"] = int(
                session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(unit.relation)}")
            )
        version = handler_for(unit).data_version(session)
        return dg.MaterializeResult(asset_key=table.spec.key, metadata=metadata, data_version=dg.DataVersion(version))

    def _done_before(self, tables: dict[dg.AssetKey, Table]) -> set[dg.AssetKey]:
        """What this run's earlier tries, and the failed runs that it re-executes, have already materialized.

        Their units run all the same, since only the ledger knows what is left. An idle one is not reported again.
        """
        context, done = self._context, set()
        run: dg.DagsterRun | None = context.run
        while run is not None and (run is context.run or not run.is_success):
            entries = context.instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
            done |= {entry.asset_materialization.asset_key for entry in entries if entry.asset_materialization}
            run = context.instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
        # One with a blocking check must pass it again.
        return {key for key in done if key in tables and not any(spec.blocking for spec in tables[key].checks)}

    def _log(self, result: UnitResult) -> None:
        log = self._context.log
        if result.status != "idle":
            log.info(
                "%s %s: %s read, %s inserted, %s trapped",
                result.id,
                result.status,
                result.rows_read,
                result.rows_inserted,
                result.rows_trapped,
            )
        for warning in (*result.warnings, *map(str, result.held)):
            log.warning("%s", warning)
