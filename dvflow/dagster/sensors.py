"""The sensors: two ask for runs when there is work, and two report checks between runs."""

# No `from __future__ import annotations`: Dagster reads the context's annotation, and refuses a string.
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import dagster as dg

from dvflow.dagster.assets import python_name
from dvflow.dagster.locks import Locks
from dvflow.dagster.partitions import SourceCalendar
from dvflow.dagster.specs import Table
from dvflow.dagster.tags import ALL_PENDING, TOKEN, WATCHED
from dvflow.plan.selection import only_units, units_after
from dvflow.plan.units import DedupUnit, LandingUnit, Unit
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session

_TICKS_BEFORE_REPEATING = 2
_TRIES_COUNTED = 12


@dataclass(frozen=True)
class Sensors:
    """Makes the sensors for a project's selected tables."""

    project: Project
    tables: Sequence[Table]
    job: Any
    partitions_def: dg.TimeWindowPartitionsDefinition | None
    resource_key: str
    seconds: int
    status: dg.DefaultSensorStatus

    def all(self) -> Iterator[dg.SensorDefinition]:
        landing = [table for table in self.tables if table.units[0].kind == "landing"]
        deduplicated = [table for table in self.tables if table.units[0].kind == "dedup_refresh"]
        if landing:
            yield self._requesting("new_data", "Loads new files, stream rows and pending deliveries.", landing)
            yield self._checking(
                "drift", "Reports new columns and held deliveries.", landing, ("drift", "held_deliveries")
            )
            yield self._checking(
                "error_marts", "Reports open rejects and overdue deliveries.", landing, ("open_rejects", "freshness")
            )
        if deduplicated:
            yield self._requesting(
                "coverage", "Refreshes a dedup view that is behind, and what reads it.", deduplicated
            )

    def _sensor(self, name: str, description: str, **sensor_kwargs: Any) -> Any:
        """Return the decorator that turns a function into a sensor."""
        return dg.sensor(
            name=f"{python_name(self.project)}_{name}",
            description=description,
            minimum_interval_seconds=self.seconds,
            default_status=self.status,
            required_resource_keys={self.resource_key},
            **sensor_kwargs,
        )

    def _session(self, context: dg.SensorEvaluationContext) -> "Session":
        from dvflow.session import RunOptions

        vault = getattr(context.resources, self.resource_key)
        options = RunOptions(storage_options=vault._storage_options(self.project))
        return workspace_of(self.project).looking(vault.db, options)

    def _requesting(self, name: str, description: str, tables: Sequence[Table]) -> dg.SensorDefinition:
        """Make a sensor that asks for a run when one of the tables, or what follows it, has work."""

        def request(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            # A source whose run is under way is not asked, since that run is doing its work.
            units = [table.units[0] for table in tables if not self._is_running(context, table.units[0])]
            selected_ids = {unit.id for table in self.tables for unit in table.units}
            selected = only_units(self.project.units, selected_ids)
            # What several sources lead to is asked for once, and not while a run may be on its way there.
            derived_ids = {unit.id for unit in selected if unit.is_derived}
            is_any_running = len(units) < len(tables)
            taken = set(derived_ids) if is_any_running else set()
            requests: list[dg.RunRequest] = []
            locks = Locks(context)
            with self._session(context) as session:
                for unit in locks.while_few(units):
                    following = units_after(selected, unit.id)
                    watched = [later for later in selected if later.id in following and later.id not in taken]
                    with locks.skipping(unit.source):
                        requests += self._requests(context, session, unit, watched, following)
                    taken |= derived_ids & following
            if requests:
                return dg.SensorResult(requests)
            return dg.SensorResult(skip_reason=locks.reason or "Nothing to ask for now")

        sensor: dg.SensorDefinition = self._sensor(name, description, job=self.job)(request)
        return sensor

    def _requests(
        self,
        context: dg.SensorEvaluationContext,
        session: "Session",
        unit: Unit,
        watched: Sequence[Unit],
        following: set[str],
    ) -> Iterator[dg.RunRequest]:
        """Ask for a run of the `following` units if the `watched` ones have work.

        A request carries no run key, which a failed run would use up. The runs for the same work decide instead.
        """
        from dvflow.operations.waiting import dedup_waiting, source_waiting

        if isinstance(unit, DedupUnit):
            waiting = dedup_waiting(session, unit.entry, watched)
        else:
            assert isinstance(unit, LandingUnit)
            if self._waits_for_dedup(context, session, unit):
                return
            waiting = source_waiting(session, unit.model, watched)
        tables = [table for table in self.tables if any(loader.id in following for loader in table.units)]
        if not waiting.has_work and not self._has_unreported(context, session, unit, tables):
            return
        tags = {WATCHED: self._watched_tag(unit), TOKEN: waiting.token}
        if self._was_tried_lately(context, tags):
            return
        partition = self._partition(session, unit, watched)
        if self.partitions_def and partition is None:
            context.log.warning("%s has work, but no partition has begun and ended yet", unit.id)
            return
        keys = [spec.key for table in tables for spec in table.specs]
        yield dg.RunRequest(asset_selection=keys, tags=tags | {ALL_PENDING: "true"}, partition_key=partition)

    def _waits_for_dedup(self, context: dg.SensorEvaluationContext, session: "Session", unit: LandingUnit) -> bool:
        """Say whether the source reads a dedup view that the coverage sensor is refreshing, or has yet to fill."""
        from dvflow.operations.probes import coverage

        for table in self.tables:
            dedup = table.units[0]
            if isinstance(dedup, DedupUnit) and dedup.entry.name == unit.model.source.dedup:
                if self._is_running(context, dedup) or not session.address.exists:
                    return True
                return not session.retrying(partial(coverage, session, dedup.entry)).is_covered
        return False

    def _has_unreported(
        self, context: dg.SensorEvaluationContext, session: "Session", unit: Unit, tables: Sequence[Table]
    ) -> bool:
        """Say whether the sensor's last run for the unit has loaded rows, and then died before it reported them."""
        from dvflow.dagster.history import History
        from dvflow.operations.versions import table_versions

        runs = context.instance.get_runs(dg.RunsFilter(tags={WATCHED: self._watched_tag(unit)}), limit=1)
        if not runs or not runs[0].is_failure:
            return False
        history = History(context.instance, [table.spec.key for table in tables])
        targets = {table.units[0].target for table in tables}
        versions = table_versions(session, [one for one in self.project.units if one.target in targets])
        for table in tables:
            version = versions.get(table.units[0].relation)
            if version and version != history.version(table.spec.key):
                return True
        return False

    def _was_tried_lately(self, context: dg.SensorEvaluationContext, tags: dict[str, str]) -> bool:
        """Say whether it is too soon to ask for the same work again. The pause grows with each try."""
        from dvflow.operations.waiting import pause_after

        runs = context.instance.get_run_records(dg.RunsFilter(tags=tags), limit=_TRIES_COUNTED)
        if not runs:
            return False
        newest_end = runs[0].end_time or 0
        return time.time() - newest_end < pause_after(len(runs), self.seconds * _TICKS_BEFORE_REPEATING)

    def _partition(self, session: "Session", unit: Unit, watched: Sequence[Unit]) -> str | None:
        """Return the partition to launch the run for: that of the newest waiting delivery, or else the last one.

        The run loads the other deliveries too, and reports each in its own partition.
        """
        from dvflow.operations.waiting import waiting_times

        if self.partitions_def is None:
            return None
        if isinstance(unit, LandingUnit):
            newest = max(filter(None, waiting_times(session, unit.model, watched)), default=None)
            calendar = SourceCalendar(self.partitions_def, unit.model.source)
            if newest and (keys := calendar.keys([(newest, newest)])):
                return keys.pop()
        return self.partitions_def.get_last_partition_key()

    def _watched_tag(self, unit: Unit) -> str:
        return f"{self.project.name}.{unit.id}"

    def _is_running(self, context: dg.SensorEvaluationContext, unit: Unit) -> bool:
        statuses = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
        unfinished = dg.RunsFilter(tags={WATCHED: self._watched_tag(unit)}, statuses=statuses)
        return bool(context.instance.get_runs(unfinished, limit=1))

    def _checking(
        self, name: str, description: str, tables: Sequence[Table], check_names: Sequence[str]
    ) -> dg.SensorDefinition:
        """Make a sensor that sends the sources' due alerts, and reports the named checks when their results change."""

        def report(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            from dvflow.dagster.findings import new_findings

            with self._session(context) as session:
                return new_findings(context, session, tables, check_names)

        sensor: dg.SensorDefinition = self._sensor(name, description)(report)
        return sensor
