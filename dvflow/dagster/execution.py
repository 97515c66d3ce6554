"""Runs the selected assets in one step, since a Dagster step costs far more than an idle unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from dvflow.dagster import checks
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.specs import Table
from dvflow.errors import DvflowError, TransientError
from dvflow.plan.selection import only_units
from dvflow.plan.units import FlowUnit, LoaderUnit, MartUnit
from dvflow.plan.window import Window
from dvflow.project import Project
from dvflow.runtime.results import UnitResult
from dvflow.runtime.rules import last_changes
from dvflow.runtime.runner import attempt_unit
from dvflow.runtime.session import RunOptions, Session

Event = dg.MaterializeResult[Any] | dg.AssetCheckResult


def execute(
    context: dg.AssetExecutionContext, project: Project, tables: Sequence[Table], vault: VaultResource
) -> Iterator[Event]:
    is_windowed = context.has_partition_key or context.has_partition_key_range
    window = Window.between(*context.partition_time_window) if is_windowed else None
    options = RunOptions(context.run.run_id, context.run.tags.get("dvflow/jira_id"), window, vault.ddl)
    try:
        with vault._session(project, options) as session:
            yield from _Step(context, session, project, tables).events()
    except DvflowError as error:
        # A terminal error uses up none of the retry policy.
        raise dg.Failure(str(error), allow_retries=isinstance(error, TransientError)) from None


class _Step:
    def __init__(
        self, context: dg.AssetExecutionContext, session: Session, project: Project, tables: Sequence[Table]
    ) -> None:
        self._context, self._session = context, session
        wanted = context.selected_asset_keys - self._done_before({table.spec.key: table for table in tables})
        self._tables = {table.units[0].target: table for table in tables if table.spec.key in wanted}
        self._checked_only = [table for table in tables if table.spec.key not in context.selected_asset_keys]
        ids = {unit.id for table in self._tables.values() for unit in table.units}
        self._units = only_units(project.units, ids)
        self._results: dict[str, UnitResult] = {}
        self._began = session.retrying(lambda: session.engine.now())

    def events(self) -> Iterator[Event]:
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

    def _finish(self, table: Table) -> list[Event]:
        results = [self._results[unit.id] for unit in table.units]
        if any(result.status in ("failed", "blocked") for result in results):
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
        if isinstance(unit, LoaderUnit | MartUnit):
            version = str(last_changes(session, [unit.relation]).get(unit.target, "empty"))
        elif isinstance(unit, FlowUnit):
            version = f"delivery {session.ledger.last_delivery_id(unit.source)}"
        else:
            version = str(
                session.ledger.value("SELECT finished_at FROM {dedups} WHERE name = {name}", name=unit.relation.name)
            )
        return dg.MaterializeResult(asset_key=table.spec.key, metadata=metadata, data_version=dg.DataVersion(version))

    def _done_before(self, tables: dict[dg.AssetKey, Table]) -> set[dg.AssetKey]:
        """What this run's earlier tries, and the failed runs that it re-executes, have already materialized."""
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
