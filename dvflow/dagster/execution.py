"""Runs the selected assets in one step, since a Dagster step costs far more than an idle unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from dvflow.dagster import checks
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.specs import Table
from dvflow.dagster.tags import ALL_PENDING, JIRA_ID, RESCAN
from dvflow.errors import DvflowError, TransientError
from dvflow.model.relation import Relation
from dvflow.operations.probes import is_deployed
from dvflow.operations.versions import table_versions
from dvflow.plan.derive import in_dependency_order
from dvflow.plan.lineage import add_unless_circular
from dvflow.plan.selection import only_units
from dvflow.plan.units import LandingUnit, Unit
from dvflow.plan.window import Window
from dvflow.project import Project
from dvflow.runner.run import attempt_unit
from dvflow.session import RunOptions, Session, UnitResult
from dvflow.session.options import is_switched_on

Event = dg.MaterializeResult[Any] | dg.AssetMaterialization | dg.AssetCheckResult
_VERSION_TAG = "dagster/data_version"
_COUNTS = ("rows_read", "rows_inserted", "rows_trapped", "rows_filtered")
# A view loads nothing itself, but a user's code may read these from every event of the step.
_NO_ROWS = dict.fromkeys(_COUNTS, 0)


def execute(
    context: dg.AssetExecutionContext,
    project: Project,
    tables: Sequence[Table],
    vault: VaultResource,
    *,
    fail_on_held: bool,
) -> Iterator[Event]:
    """Run the selected assets and checks, and yield their results."""
    is_partitioned = context.has_partition_key or context.has_partition_key_range
    window = None
    if is_partitioned and ALL_PENDING not in context.run.tags:
        window = Window.between(*context.partition_time_window)
    tags = context.run.tags
    try:
        rescan = is_switched_on(RESCAN, tags.get(RESCAN))
        options = RunOptions(context.run.run_id, tags.get(JIRA_ID), window, ddl=vault.ddl, rescan=rescan)
        with vault._session(project, options) as session:
            yield from _Step(context, session, project, tables).events(fail_on_held=fail_on_held)
    except DvflowError as error:
        # A terminal error uses up none of the retry policy.
        raise dg.Failure(str(error), allow_retries=isinstance(error, TransientError)) from None


def _in_running_order(project: Project, tables: dict[str, Table]) -> list[Unit]:
    """Sort the units of the tables, which are given by target.

    A blocking check runs after its table's last unit, so what reads that table waits for all of its units.
    """
    selected_ids = {unit.id for table in tables.values() for unit in table.units}
    units = only_units(project.units, selected_ids)
    target_of = {unit.id: unit.target for unit in units}
    parents = {unit.id: list(unit.depends_on) for unit in units}
    for unit in units:
        if unit.kind != "landing":
            for target in dict.fromkeys(target_of[parent] for parent in unit.depends_on):
                if target != unit.target and tables[target].blocking_checks:
                    add_unless_circular(parents, unit.id, [loader.id for loader in tables[target].units])
    return list(in_dependency_order([replace(unit, depends_on=tuple(parents[unit.id])) for unit in units]))


class _Step:
    """One execution of the multi-asset."""

    def __init__(
        self, context: dg.AssetExecutionContext, session: Session, project: Project, tables: Sequence[Table]
    ) -> None:
        self._context = context
        self._session = session
        selected = [table for table in tables if table.spec.key in context.selected_asset_keys]
        self._unselected = [table for table in tables if table.spec.key not in context.selected_asset_keys]
        self._already_materialized = self._materialized_before(tables)
        self._results: dict[str, UnitResult] = {}
        self._began = session.retrying(lambda: session.engine.now())

        stopped = self._stopped_sources({unit.source for table in selected for unit in table.units})
        self._tables: dict[str, Table] = {}
        for table in selected:
            units = tuple(unit for unit in table.units if unit.source not in stopped)
            if units:
                self._tables[units[0].target] = replace(table, units=units)
        # A stopped source fails the run only if it leaves a selected asset with no unit to run.
        self._refusals = list(stopped.values()) if len(self._tables) < len(selected) else []
        self._units = _in_running_order(project, self._tables)

    def events(self, *, fail_on_held: bool) -> Iterator[Event]:
        for table in self._unselected:
            yield from self._views_alone(table)
        yield from self._run_units()
        for table in self._unselected:
            yield from self._checks(table, is_alone=True)
        self._raise_failures(fail_on_held=fail_on_held)

    def _run_units(self) -> Iterator[Event]:
        # Dagster refuses an asset that is reported after one which depends on it, so each waits its turn.
        order = self._reporting_order()
        ready = set(order.get_ready())
        finished: dict[str, list[Event]] = {}
        self._session.units_in_turn = self._units
        for unit in self._units:
            result = attempt_unit(self._session, unit, self._results)
            self._results[unit.id] = result
            self._log(result)
            table = self._tables[unit.target]
            if all(loader.id in self._results for loader in table.units):
                finished[unit.target] = self._finish(table)
            while due := sorted(ready & set(finished)):
                for target in due:
                    yield from finished[target]
                order.done(*due)
                ready = (ready - set(due)) | set(order.get_ready())

    def _reporting_order(self) -> TopologicalSorter[str]:
        """Return the targets, to be taken in the order of their assets' dependencies."""
        target_of = {spec.key: target for target, table in self._tables.items() for spec in table.specs}
        order: TopologicalSorter[str] = TopologicalSorter()
        for target, table in self._tables.items():
            parents = [target_of[dep.asset_key] for dep in table.spec.deps if dep.asset_key in target_of]
            order.add(target, *parents)
        order.prepare()
        return order

    def _raise_failures(self, *, fail_on_held: bool) -> None:
        failed = [result for result in self._results.values() if result.status == "failed"]
        if failed:
            error_class = TransientError if any(result.is_transient for result in failed) else DvflowError
            raise error_class("; ".join(f"{result.id}: {result.error}" for result in failed))
        if self._refusals:
            raise DvflowError("; ".join(self._refusals), "Mend what the check names, and run again.")
        held_paths = [held.path for result in self._results.values() for held in result.held]
        if fail_on_held and held_paths:
            raise DvflowError(
                f"All else has loaded. Held: {', '.join(held_paths)}", "The log gives each cause and its remedy."
            )

    def _stopped_sources(self, sources: set[str]) -> dict[str, str]:
        """Return, with the reason, each of the sources whose landing is not selected and fails a blocking check.

        A hub's asset has every source's unit, so a run may reach a source whose landing it has not selected.
        """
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
                    self._context.log.warning("%s", stopped[unit.source])
        return stopped

    def _finish(self, table: Table) -> list[Event]:
        """Check a table whose units have all ended, and return what there is to report of it."""
        results = [self._results[unit.id] for unit in table.units]
        if any(result.status in ("failed", "blocked") for result in results):
            return []
        materialized = self._session.retrying(lambda: self._materialization(table, results))
        # The unit of a view is idle even when the view has new rows, so the version counts too.
        is_idle = all(result.status == "idle" for result in results)
        if is_idle and (table.spec.key, materialized.data_version) in self._already_materialized:
            return []
        evaluations = list(self._checks(table, is_alone=False))
        failed_checks = {evaluation.check_name for evaluation in evaluations if not evaluation.passed}
        # Inside one step, Dagster would let the dependants go on.
        if any(spec.name in failed_checks for spec in table.blocking_checks):
            for result in results:
                result.status = "blocked"
            # What reads a view knows nothing of its table's checks. The rejects are wanted most when one has failed.
            if not isinstance(table.units[0], LandingUnit):
                return [materialized, *evaluations]
        return [materialized, *evaluations, *self._views(table, materialized.data_version)]

    def _views(self, table: Table, version: dg.DataVersion | None) -> Iterator[Event]:
        """Report the views of a table that was loaded. Their rows have changed with it, selected or not."""
        context = self._context
        is_partitioned = context.has_partition_key or context.has_partition_key_range
        tags = {_VERSION_TAG: version.value} if version else {}
        for spec in table.views.values():
            if spec.key in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=spec.key, metadata=_NO_ROWS, data_version=version)
                continue
            for partition in context.partition_keys if is_partitioned else [None]:
                yield dg.AssetMaterialization(spec.key, metadata=_NO_ROWS, partition=partition, tags=tags)

    def _views_alone(self, table: Table) -> Iterator[Event]:
        """Report the selected views of a table that is not selected. That loads nothing."""
        for view, spec in table.views.items():
            if spec.key not in self._context.selected_asset_keys:
                continue
            version = self._session.retrying(partial(self._version_if_deployed, table.units[0], view))
            if version is None:
                self._context.log.warning("%s does not exist yet. Materialize %s first.", view, table.units[0].target)
            else:
                yield dg.MaterializeResult(asset_key=spec.key, metadata=_NO_ROWS, data_version=dg.DataVersion(version))

    def _version_if_deployed(self, unit: Unit, view: Relation) -> str | None:
        engine = self._session.engine
        both_exist = engine.columns(unit.relation) and engine.columns(view)
        return table_versions(self._session, [unit]).get(unit.relation, "empty") if both_exist else None

    def _checks(self, table: Table, *, is_alone: bool) -> Iterator[dg.AssetCheckResult]:
        """Run the table's selected checks. `is_alone` says that its asset is not being materialized."""
        for spec in table.checks:
            if spec.key not in self._context.selected_asset_check_keys:
                continue
            if spec.name == "reconciliation" and not spec.blocking and not is_alone:
                continue  # It scans the vault, which is too much for every load.
            yield checks.evaluate(self._session, table, spec, None if is_alone else self._began)

    def _materialization(self, table: Table, results: list[UnitResult]) -> dg.MaterializeResult[Any]:
        session = self._session
        unit = table.units[0]
        metadata: dict[str, Any] = {name: sum(getattr(result, name) for result in results) for name in _COUNTS}
        if sql := ";\n\n".join(result.sql for result in results if result.sql):
            fence = "`" * (sql.count("`") + 3)  # longer than any run of backticks in the SQL
            metadata["sql"] = dg.MetadataValue.md(f"{fence}sql\n{sql}\n{fence}")
        if metadata["rows_inserted"]:
            relation = session.dialect.relation(unit.relation)
            metadata["dagster/row_count"] = int(session.engine.value(f"SELECT COUNT(*) FROM {relation}"))
        version = table_versions(session, [unit]).get(unit.relation, "empty")
        return dg.MaterializeResult(asset_key=table.spec.key, metadata=metadata, data_version=dg.DataVersion(version))

    def _materialized_before(self, tables: Sequence[Table]) -> set[tuple[dg.AssetKey, dg.DataVersion]]:
        """Return the assets that this run's earlier tries, and the failed runs that it re-executes, have materialized.

        Each comes with its data version. Their units run all the same, since only the ledger knows what is left, but
        an unchanged one is not reported again.
        """
        context = self._context
        materialized = set()
        run: dg.DagsterRun | None = context.run
        while run is not None and (run is context.run or not run.is_success):
            entries = context.instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
            for entry in entries:
                if event := entry.asset_materialization:
                    materialized.add((event.asset_key, dg.DataVersion((event.tags or {}).get(_VERSION_TAG, ""))))
            run = context.instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
        # An asset with a blocking check must pass it again, and Dagster skips a step whose input is not reported.
        spared = [table for table in tables if not table.blocking_checks and not self._is_read_by_other_step(table)]
        spared_keys = {table.spec.key for table in spared}
        return {(key, version) for key, version in materialized if key in spared_keys}

    def _is_read_by_other_step(self, table: Table) -> bool:
        graph = self._context.job_def.asset_layer.asset_graph
        own_keys = self._context.selected_asset_keys
        return any(graph.get(spec.key).child_keys - own_keys for spec in table.specs if spec.key in own_keys)

    def _log(self, result: UnitResult) -> None:
        log = self._context.log
        if result.status != "idle":
            log.info(
                "%s %s: %s read, %s inserted, %s trapped, %s filtered",
                result.id,
                result.status,
                result.rows_read,
                result.rows_inserted,
                result.rows_trapped,
                result.rows_filtered,
            )
        for warning in (*result.warnings, *map(str, result.held)):
            log.warning("%s", warning)
