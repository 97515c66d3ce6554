"""Makes the tasks for a project's units, with their sensors and dependencies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from airflow.sdk import BaseNotifier, BaseOperator, TaskGroup

from dvflow.airflow.assets import asset_of
from dvflow.airflow.connections import Warehouse
from dvflow.airflow.operators import OPERATORS, VIEW_OPERATORS, HeldDeliveriesOperator, VaultOperator
from dvflow.airflow.sensors import (
    DedupCoverageSensor,
    ErrorMartSensor,
    SchemaDriftSensor,
    StreamHasDataSensor,
    VaultSensor,
)
from dvflow.airflow.storage import StorageConnections, connections_by_source
from dvflow.errors import UsageError, did_you_mean
from dvflow.model.source import Source
from dvflow.plan.grouping import Group, grouped
from dvflow.plan.lineage import updated_by
from dvflow.plan.selection import Selectors
from dvflow.plan.units import unit_kinds
from dvflow.project import Database, Project, workspace_of

Granularity = Literal["unit", "source", "vault"]
OperatorArgs = Mapping[str, Mapping[str, Any]]
# While a lock keeps the sensor from looking, it gives its worker back.
_LOOK_ONCE = {"skip_unless_ready": True, "mode": "reschedule", "poke_interval": 10, "timeout": 3600}


@dataclass(kw_only=True)
class TaskBuilder:
    """Checks the arguments that `VaultDag` and `VaultTaskGroup` share, and makes their tasks."""

    project: Project
    db: Database
    conn_id: str | None
    select: Selectors
    exclude: Selectors
    granularity: Granularity
    operator_args: OperatorArgs
    notifiers: Sequence[BaseNotifier]
    sensors: bool
    fail_on_held: bool
    ddl: bool
    jobs: int
    storage_conn_id: StorageConnections

    def __post_init__(self) -> None:
        self._check_operator_args()
        if not isinstance(self.jobs, int) or self.jobs < 1:
            raise UsageError(f"jobs= is {self.jobs!r}", "Give a whole number of at least 1.")
        self._workspace = workspace_of(self.project)
        self.warehouse = Warehouse(self.db, self.conn_id, connections_by_source(self._workspace, self.storage_conn_id))
        self.units = self.project.plan(self.select, self.exclude)
        self._work_of: dict[str, list[str]] = {}  # by source, the ids of the selected units that are more than views
        for unit in self.units:
            if not unit.is_only_a_view:
                self._work_of.setdefault(unit.source, []).append(unit.id)
        self._views_of = defaultdict(list)
        for unit in self.project.units:
            if unit.is_only_a_view:
                self._views_of[unit.source].append(unit)

    def build(self, root: TaskGroup) -> None:
        """Add the tasks to `root`, which must be Airflow's current task group."""
        groups = grouped(self.units, self.granularity, self.project.name)
        by_source = defaultdict(list)
        for group in groups:
            by_source[group.units[0].source].append(group)

        group_ids = {group.id for group in groups}
        first_tasks: dict[str, BaseOperator] = {}
        load_tasks: dict[str, BaseOperator] = {}
        for source, source_groups in by_source.items():
            # The UI shows a source's tasks in a box. The box must not change their ids, so it adds no prefix of its
            # own, and that of `root` has to be added by hand.
            is_boxed = len(by_source) > 1 and len(source_groups) > 1
            prefix = root.child_id("") if is_boxed else ""
            # Boxes and tasks share their ids, and a mart may have the name of a source.
            box_id = f"{source}-tasks" if source in group_ids else source
            with TaskGroup(group_id=box_id, prefix_group_id=False) if is_boxed else nullcontext():
                for group in source_groups:
                    first_tasks[group.id], load_tasks[group.id] = self._tasks(group, prefix)

        landing_tasks = []
        for group in groups:
            if group.depends_on:
                first_tasks[group.id].set_upstream([load_tasks[parent] for parent in group.depends_on])
            if any(unit.kind == "landing" for unit in group.units):
                landing_tasks.append(load_tasks[group.id])
        if landing_tasks and self.fail_on_held:
            arguments = self._arguments({"trigger_rule": "none_failed"})
            HeldDeliveriesOperator(task_id="held_deliveries", **arguments).set_upstream(landing_tasks)

    def _check_operator_args(self) -> None:
        kinds = unit_kinds()
        known = [*kinds, "sensor", "all"]
        for key in self.operator_args:
            if key not in known:
                raise UsageError(f"operator_args has the unknown kind '{key}'", did_you_mean(key, known))
        given_kinds = sorted(key for key in self.operator_args if key in kinds)
        if given_kinds and self.granularity != "unit":
            raise UsageError(
                f"operator_args has '{given_kinds[0]}', but at granularity '{self.granularity}' "
                "a task runs units of many kinds",
                "Give the arguments under 'all', or use granularity='unit'.",
            )

    def _tasks(self, group: Group, prefix: str) -> tuple[BaseOperator, BaseOperator]:
        """Make a group's tasks. Return the one that its dependencies lead to, and the one that runs its units."""
        first_unit = group.units[0]
        if first_unit.kind != "landing" or not self.sensors or self.granularity == "vault":
            task = self._load_task(group, prefix, has_gates=False)
            return task, task

        source = self._workspace.source_model(first_unit.source).source
        gates = self._gates(source, prefix, is_root=not group.depends_on)
        task = self._load_task(group, prefix, has_gates=bool(gates))
        chain: list[BaseOperator] = [*gates, task]
        for before, after in pairwise(chain):
            before.set_downstream(after)
        if source.checks or source.review:
            task_id = f"{prefix}rejects_{source.name}"
            self._sensor(ErrorMartSensor, task_id, source=source.name, **_LOOK_ONCE).set_upstream(task)
        return chain[0], task

    def _load_task(self, group: Group, prefix: str, *, has_gates: bool) -> BaseOperator:
        first_unit = group.units[0]
        is_one_unit = self.granularity == "unit"
        kind = first_unit.kind if is_one_unit else ""
        defaults = {}
        # A source that was skipped has no news, but a task that serves other sources too may still have work.
        follows_one_source = is_one_unit and first_unit.follows_one_source
        if group.depends_on and not has_gates and not follows_one_source:
            defaults["trigger_rule"] = "none_failed"
        arguments = self._arguments(defaults, kind)
        # Any other task of the source deploys its views, so Airflow need not start this one.
        if is_one_unit and first_unit.is_only_a_view and first_unit.source in self._work_of:
            return VIEW_OPERATORS[kind](task_id=prefix + group.id, project=self.project, **arguments)
        # The rows of staging views change when their source lands.
        views = [view for unit in group.units if unit.kind == "landing" for view in self._views_of[unit.source]]
        announced = list({unit.id: unit for unit in (*group.units, *views)}.values())
        assets = [asset_of(self.project, str(table)) for table in updated_by(announced)]
        arguments["outlets"] = [*assets, *arguments.get("outlets", ())]
        return OPERATORS.get(kind, VaultOperator)(
            task_id=prefix + group.id,
            project=self.project,
            units=group.units,
            announced=announced,
            warehouse=self.warehouse,
            ddl=self.ddl,
            jobs=self.jobs,
            notifiers=self.notifiers,
            **arguments,
        )

    def _gates(self, source: Source, prefix: str, *, is_root: bool) -> list[VaultSensor]:
        """Make the sensors that must pass, one after another, before the source lands."""
        gates: list[VaultSensor] = []

        def add(sensor_class: type[VaultSensor], label: str, **defaults: Any) -> None:
            # The first gate takes over the source's dependencies, some of which may have been skipped.
            trigger_rule = "all_success" if gates or is_root else "none_failed"
            gate = self._sensor(sensor_class, f"{prefix}{label}_{source.name}", trigger_rule=trigger_rule, **defaults)
            gate._gated = self._work_of[source.name]
            gates.append(gate)

        if source.dedup:
            up_to = "{{ dag_run.run_after }}"
            add(DedupCoverageSensor, "coverage", name=source.dedup, up_to=up_to, deferrable=True, timeout=3600)
        if source.table and not source.ingest:  # a file is judged as it lands, and is held on its own
            add(SchemaDriftSensor, "drift", source=source.name)
        if source.is_kappa:
            add(StreamHasDataSensor, "stream", source=source.name, skip_unless_ready=True)
        return gates

    def _sensor(self, sensor_class: type[VaultSensor], task_id: str, **defaults: Any) -> VaultSensor:
        return sensor_class(
            task_id=task_id,
            project=self.project,
            db=self.db,
            conn_id=self.conn_id,
            notifiers=self.notifiers,
            **self._arguments(defaults, "sensor"),
        )

    def _arguments(self, defaults: Mapping[str, Any], kind: str = "") -> dict[str, Any]:
        """Return a task's arguments. The user's for its kind override those for "all", which override the defaults."""
        return {**defaults, **self.operator_args.get("all", {}), **self.operator_args.get(kind, {})}
