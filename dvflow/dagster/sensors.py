# No `from __future__ import annotations`: Dagster reads the context's annotation, and refuses a string.
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING, Any

import dagster as dg

from dvflow.dagster.assets import python_name
from dvflow.dagster.specs import Table
from dvflow.dagster.tags import ALL_PENDING, TOKEN, WATCHED
from dvflow.model.fingerprints import fingerprint
from dvflow.plan.selection import only_units, units_after
from dvflow.plan.units import DedupUnit, LandingUnit, Unit
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import Session

_TICKS_BEFORE_REPEATING = 2
_TRIES_COUNTED = 12


def _finding_token(spec: dg.AssetCheckSpec, result: dg.AssetCheckResult) -> str:
    """Stands in a sensor's cursor for what a check has found, so that the same finding is reported once."""
    metadata = {name: value.value for name, value in result.metadata.items()}
    return fingerprint(spec.asset_key.path, spec.name, metadata)[:12]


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
            chosen = only_units(self.project.units, {unit.id for table in self.tables for unit in table.units})
            # What several sources lead to is asked for once, and not while a run may be on its way there.
            taken = {one.id for one in chosen if len(units) < len(tables) and one.is_derived}
            requests: list[dg.RunRequest] = []
            with self._session(context) as session:
                for unit in units:
                    following = units_after(chosen, unit.id)
                    watched = [one for one in chosen if one.id in following and one.id not in taken]
                    requests += self._requests(context, session, unit, watched, following)
                    taken |= {one.id for one in watched if one.is_derived}
            return dg.SensorResult(requests) if requests else dg.SensorResult(skip_reason="Nothing to ask for now")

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
        """They carry no run key, which a failed run would use up. The runs for the same work decide instead."""
        from dvflow.operations import waiting

        if isinstance(unit, DedupUnit):
            found = waiting.dedup_waiting(session, unit.entry, watched)
        else:
            assert isinstance(unit, LandingUnit)
            found = waiting.source_waiting(session, unit.model, watched)
        if not found.has_work:
            return
        tags = {WATCHED: f"{self.project.name}.{unit.id}", TOKEN: found.token}
        partitions = self._partitions(session, unit, watched)
        if not partitions:
            context.log.warning("%s has work, but no partition has begun and ended yet", unit.id)
        elif tried := context.instance.get_run_records(
            dg.RunsFilter(tags=tags), limit=_TRIES_COUNTED * len(partitions)
        ):
            pause = waiting.pause_after(math.ceil(len(tried) / len(partitions)), self.seconds * _TICKS_BEFORE_REPEATING)
            if time.time() - (tried[0].end_time or 0) < pause:
                return
        keys = [table.spec.key for table in self.tables if any(one.id in following for one in table.units)]
        for partition in partitions:
            yield dg.RunRequest(asset_selection=keys, tags=tags | {ALL_PENDING: "true"}, partition_key=partition)

    def _partitions(self, session: "Session", unit: Unit, watched: Sequence[Unit]) -> list[str | None]:
        """A delivery asks for its own. Work that has none, or whose time is not known yet, asks for the latest."""
        from dvflow.operations.waiting import waiting_times

        if (partitions := self.partitions_def) is None:
            return [None]
        times = waiting_times(session, unit.model, watched) if isinstance(unit, LandingUnit) else []
        first, last = partitions.get_first_partition_window(), partitions.get_last_partition_window()
        if first is None or last is None:
            return []
        moments = (one and one.replace(tzinfo=UTC) for one in times or [None])
        inside = (one if one and first.start <= one < last.end else last.start for one in moments)
        return list(dict.fromkeys(partitions.get_partition_key_for_timestamp(one.timestamp()) for one in inside))

    def _is_running(self, context: dg.SensorEvaluationContext, unit: Unit) -> bool:
        statuses = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
        return bool(
            context.instance.get_runs(
                dg.RunsFilter(tags={WATCHED: f"{self.project.name}.{unit.id}"}, statuses=statuses), limit=1
            )
        )

    def _checking(
        self, name: str, description: str, tables: Sequence[Table], checks: Sequence[str]
    ) -> dg.SensorDefinition:
        def report(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            from dvflow.dagster.checks import evaluate
            from dvflow.landing.alerts import send_alerts_if_deployed
            from dvflow.operations import probes

            before, now, events = set((context.cursor or "").split()), [], []
            with self._session(context) as session:
                for table in tables:
                    model = workspace_of(self.project).source_model(table.units[0].source)
                    for warning in send_alerts_if_deployed(session, model):
                        context.log.warning("%s", warning)
                    for spec in (
                        one for one in table.checks if one.name in checks and probes.is_deployed(session, model)
                    ):
                        result = evaluate(session, table, spec, None)
                        now.append(_finding_token(spec, result))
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
