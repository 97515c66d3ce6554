# No `from __future__ import annotations`: Dagster reads the context's annotation, and refuses a string.
import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import dagster as dg

from dvflow.dagster.assets import python_name
from dvflow.dagster.specs import Table
from dvflow.plan.units import DedupUnit, LandingUnit, Unit
from dvflow.project import Project

if TYPE_CHECKING:
    from dvflow.runtime.session import Session

_WATCHED, _TOKEN = "dvflow/watched", "dvflow/token"
_TICKS_BEFORE_REPEATING = 2


@dataclass(frozen=True)
class Sensors:
    project: Project
    tables: Sequence[Table]
    job: Any
    partitions_def: dg.TimeWindowPartitionsDefinition | None
    resource_key: str
    seconds: int
    status: dg.DefaultSensorStatus

    def all(self) -> Iterator[dg.SensorDefinition]:
        landing = [table for table in self.tables if isinstance(table.units[0], LandingUnit)]
        deduplicated = [table for table in self.tables if isinstance(table.units[0], DedupUnit)]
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

    def _sensor(self, name: str, description: str, **target: Any) -> Any:
        return dg.sensor(
            name=f"{python_name(self.project)}_{name}",
            description=description,
            minimum_interval_seconds=self.seconds,
            default_status=self.status,
            required_resource_keys={self.resource_key},
            **target,
        )

    def _session(self, context: dg.SensorEvaluationContext) -> "Session":
        session: Session = getattr(context.resources, self.resource_key)._session(self.project)
        return session

    def _requesting(self, name: str, description: str, tables: Sequence[Table]) -> dg.SensorDefinition:
        def request(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            # A source whose run is under way is not asked, which would wait for that run's DuckDB file.
            units = [table.units[0] for table in tables if not self._is_running(context, table.units[0])]
            with self._session(context) as session:
                requests = [one for unit in units for one in self._requests(context, session, unit)]
            return dg.SensorResult(requests) if requests else dg.SensorResult(skip_reason="Nothing new")

        sensor: dg.SensorDefinition = self._sensor(name, description, job=self.job)(request)
        return sensor

    def _requests(self, context: dg.SensorEvaluationContext, session: "Session", unit: Unit) -> Iterator[dg.RunRequest]:
        """They carry no run key, which a failed run would use up. The latest run for the same work decides instead."""
        from dvflow.runtime import probes

        if isinstance(unit, DedupUnit):
            found = probes.dedup_waiting(session, unit.entry)
        else:
            assert isinstance(unit, LandingUnit)
            found = probes.waiting(session, unit.flow, with_dedup=False)
        if not found.has_work:
            return
        tags = {_WATCHED: f"{self.project.name}.{unit.id}", _TOKEN: found.token}
        for record in context.instance.get_run_records(dg.RunsFilter(tags=tags), limit=1):
            if time.time() - (record.end_time or 0) < self.seconds * _TICKS_BEFORE_REPEATING:
                return
        downstream = {one.target for one in self.project.plan(f"{unit.id}+")}
        keys = [table.spec.key for table in self.tables if table.units[0].target in downstream]
        for partition in self._partitions(session, unit):
            yield dg.RunRequest(asset_selection=keys, tags=tags, partition_key=partition)

    def _partitions(self, session: "Session", unit: Unit) -> list[str | None]:
        """A delivery asks for its own. One whose time is not known until it has landed asks for the latest."""
        from dvflow.runtime import probes

        if (partitions := self.partitions_def) is None:
            return [None]
        times: list[datetime | None] = (
            probes.waiting_times(session, unit.flow) if isinstance(unit, LandingUnit) else [None]
        )
        keys = (
            partitions.get_partition_key_for_timestamp(one.replace(tzinfo=UTC).timestamp())
            if one
            else partitions.get_last_partition_key()
            for one in times
        )
        return [key for key in dict.fromkeys(keys) if key and partitions.has_partition_key(key)]

    def _is_running(self, context: dg.SensorEvaluationContext, unit: Unit) -> bool:
        statuses = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
        return bool(
            context.instance.get_runs(
                dg.RunsFilter(tags={_WATCHED: f"{self.project.name}.{unit.id}"}, statuses=statuses), limit=1
            )
        )

    def _checking(
        self, name: str, description: str, tables: Sequence[Table], checks: Sequence[str]
    ) -> dg.SensorDefinition:
        def report(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            from dvflow.dagster.checks import evaluate
            from dvflow.runtime import probes
            from dvflow.runtime.alerts import send_alerts_if_deployed

            before, now, events = set((context.cursor or "").split()), [], []
            with self._session(context) as session:
                for table in tables:
                    (flow,) = self.project._flows(table.units[0].source)
                    for warning in send_alerts_if_deployed(session, flow):
                        context.log.warning("%s", warning)
                    for spec in (
                        one for one in table.checks if one.name in checks and probes.is_deployed(session, flow)
                    ):
                        result = evaluate(session, table, spec, None)
                        now.append(hashlib.sha256(repr((spec.key, result.metadata)).encode()).hexdigest()[:12])
                        if now[-1] not in before:
                            events.append(
                                dg.AssetCheckEvaluation(
                                    spec.asset_key, spec.name, result.passed, result.metadata, severity=result.severity
                                )
                            )
            return dg.SensorResult(
                asset_events=events, cursor=" ".join(now), skip_reason=None if events else "No change"
            )

        sensor: dg.SensorDefinition = self._sensor(name, description)(report)
        return sensor
