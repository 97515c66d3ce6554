"""A project's units as a DAG, or as a group in one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, Literal

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseNotifier, BaseOperator, Param, TaskGroup

from dvflow.airflow.assets import arrival_asset, asset_of
from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import PARAMS, channel_names, former_channel_names
from dvflow.airflow.operators import OPERATORS, HeldDeliveriesOperator, VaultOperator
from dvflow.airflow.sensors import (
    DedupCoverageSensor,
    ErrorMartSensor,
    SchemaDriftSensor,
    StreamHasDataSensor,
    VaultSensor,
)
from dvflow.errors import UsageError, did_you_mean
from dvflow.plan.grouping import Group, grouped
from dvflow.plan.selection import Selectors
from dvflow.plan.units import LandingUnit, unit_kinds
from dvflow.project import Database, Project

Granularity = Literal["unit", "source", "vault"]


@dataclass(kw_only=True)
class _Builder:
    """The arguments that `VaultDag` and `VaultTaskGroup` share."""

    project: Project
    db: Database = None
    conn_id: str | None = None
    select: Selectors = None
    exclude: Selectors = None
    granularity: Granularity = "unit"
    operator_args: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    notifiers: Sequence[BaseNotifier] = ()
    sensors: bool = True
    fail_on_held: bool = True
    ddl: bool = True

    def __post_init__(self) -> None:
        known = [*unit_kinds(), "sensor", "all"]
        for kind in set(self.operator_args) - set(known):
            raise UsageError(f"operator_args has the unknown kind '{kind}'", did_you_mean(kind, known))
        if self.granularity != "unit" and (kinds := sorted(set(self.operator_args) & set(unit_kinds()))):
            raise UsageError(
                f"operator_args has '{kinds[0]}', but at granularity '{self.granularity}' a task runs units of many kinds",
                "Give the arguments under 'all', or use granularity='unit'.",
            )
        self.warehouse = Warehouse(self.db, self.conn_id)
        self.units = self.project.plan(self.select, self.exclude)

    @classmethod
    def taking(cls, arguments: dict[str, Any]) -> _Builder:
        return cls(**{name: arguments.pop(name) for name in cls.__dataclass_fields__ if name in arguments})

    def build(self, root: TaskGroup) -> None:
        groups = grouped(self.units, self.granularity, self.project.name)
        by_source = defaultdict(list)
        for group in groups:
            by_source[group.units[0].source].append(group)
        entries: dict[str, BaseOperator] = {}
        tasks: dict[str, BaseOperator] = {}
        for source, own in by_source.items():
            is_boxed = len(by_source) > 1 and len(own) > 1
            with TaskGroup(group_id=source, prefix_group_id=False) if is_boxed else nullcontext() as box:
                for group in own:
                    prefix = root.child_id("") if box else ""
                    entries[group.id], tasks[group.id] = self._tasks(group, prefix)
        for group in groups:
            if group.depends_on:
                entries[group.id].set_upstream([tasks[id] for id in group.depends_on])
        landing = [tasks[group.id] for group in groups if any(isinstance(unit, LandingUnit) for unit in group.units)]
        if landing and self.fail_on_held:
            arguments = self._arguments(usual={"trigger_rule": "none_failed"})
            HeldDeliveriesOperator(task_id="held_deliveries", **arguments).set_upstream(landing)

    def _tasks(self, group: Group, prefix: str) -> tuple[BaseOperator, BaseOperator]:
        """The task that the group's dependencies lead to, and the one that runs its units."""
        first = group.units[0]
        is_single = self.granularity == "unit"
        landing = first if isinstance(first, LandingUnit) and self.sensors and self.granularity != "vault" else None
        chain = self._gates(landing, prefix, is_root=not group.depends_on) if landing else []
        # A source that was skipped has no news, and what reads it may have other work.
        follows_others = not is_single or not first.follows_one_source
        arguments = {"trigger_rule": "none_failed"} if follows_others and group.depends_on and not chain else {}
        task = (OPERATORS.get(first.kind, VaultOperator) if is_single else VaultOperator)(
            task_id=prefix + group.id,
            project=self.project,
            units=group.units,
            warehouse=self.warehouse,
            ddl=self.ddl,
            notifiers=self.notifiers,
            **self._arguments(
                first.kind if is_single else "", arguments, [asset_of(self.project, target) for target in group.targets]
            ),
        )
        for before, after in zip(chain, [*chain[1:], task], strict=False):
            before.set_downstream(after)
        if landing and (landing.model.source.checks or landing.model.source.review):
            rejects = self._sensor(
                ErrorMartSensor, f"{prefix}rejects_{first.source}", source=first.source, skip_unless_ready=True
            )
            rejects.set_upstream(task)
        return (chain or [task])[0], task

    def _gates(self, unit: LandingUnit, prefix: str, *, is_root: bool) -> list[BaseOperator]:
        source, wanted = unit.model.source, list[tuple[type[VaultSensor], str, dict[str, Any]]]()
        if source.dedup:
            up_to = "{{ dag_run.run_after }}"
            wanted.append(
                (
                    DedupCoverageSensor,
                    "coverage",
                    {"name": source.dedup, "up_to": up_to, "deferrable": True, "timeout": 3600},
                )
            )
        if source.table and not source.ingest:  # a file is judged as it lands, and is held on its own
            wanted.append((SchemaDriftSensor, "drift", {"source": source.name}))
        if source.is_kappa:
            wanted.append((StreamHasDataSensor, "stream", {"source": source.name, "skip_unless_ready": True}))
        gates: list[VaultSensor] = []
        for kind, name, own in wanted:
            rule = "all_success" if gates or is_root else "none_failed"
            gates.append(gate := self._sensor(kind, f"{prefix}{name}_{source.name}", **own, trigger_rule=rule))
            gate._is_gate = True
        return list(gates)

    def _sensor(self, kind: type[VaultSensor], task_id: str, **own: Any) -> VaultSensor:
        shared: dict[str, Any] = {
            "project": self.project,
            "db": self.db,
            "conn_id": self.conn_id,
            "notifiers": self.notifiers,
        }
        return kind(task_id=task_id, **shared, **self._arguments("sensor", own))

    def _arguments(
        self, kind: str = "", usual: Mapping[str, Any] | None = None, outlets: Sequence[Any] = ()
    ) -> dict[str, Any]:
        arguments = {**(usual or {}), **self.operator_args.get("all", {}), **self.operator_args.get(kind, {})}
        return arguments | {"outlets": [*outlets, *arguments.get("outlets", ())]} if outlets else arguments


class VaultDag(DAG):
    """A DAG of a project's units. It takes `DAG`'s arguments, those of `VaultTaskGroup`, and these:

    `watch` runs it whenever a source has new data, instead of on a schedule; `watch_seconds` is how often that is asked.
    """

    def __init__(
        self, dag_id: str, *, project: Project, watch: bool = False, watch_seconds: float = 60, **kwargs: Any
    ) -> None:
        kwargs["project"] = project
        builder = _Builder.taking(kwargs)
        if watch:
            if kwargs.get("schedule"):
                raise UsageError(
                    "Both watch= and schedule= are given", "Keep one, or make a DAG for each: they may overlap."
                )
            sources = [unit.source for unit in builder.units if isinstance(unit, LandingUnit)]
            if not sources:
                raise UsageError("The selection has no source to watch", "Select a landing unit.")
            watching = {
                "poll_seconds": watch_seconds,
                "select": builder.select,
                "exclude": builder.exclude,
                "channels": channel_names(builder.notifiers),
                "former_channels": former_channel_names(builder.notifiers),
            }
            assets = (arrival_asset(project, name, builder.warehouse, **watching) for name in sources)
            kwargs["schedule"] = reduce(or_, assets)
            kwargs.setdefault("max_active_runs", 1)
        super().__init__(dag_id, **{"catchup": False, "tags": {"dvflow"}, **kwargs})
        with self:
            builder.build(self.task_group)
        # Last, since each task takes a deep copy of the params that its DAG has by then.
        for name in (name for name in PARAMS if name not in self.params):
            self.params[name] = Param(None, type=["null", "string"], description=PARAMS[name])


class VaultTaskGroup(TaskGroup):
    """A project's units inside a DAG of your own. Beside `TaskGroup`'s arguments it takes:

    - `db` or `conn_id`: the warehouse. `select`, `exclude`: the units.
    - `granularity`: a task for each "unit", for each "source", or one for the whole "vault".
    - `operator_args`: by kind of unit, "sensor" or "all", arguments such as a pool, retries or callbacks.
    - `notifiers`: Airflow notifiers, which are given each alert as `{{ alert }}`.
    - `sensors`, `fail_on_held`, `ddl`: set False to leave out the sensors, the task that fails on a hold, or all DDL.
    """

    def __init__(self, group_id: str = "", *, project: Project, **kwargs: Any) -> None:
        kwargs["project"] = project
        builder = _Builder.taking(kwargs)
        super().__init__(group_id=group_id or project.name, **kwargs)
        with self:
            builder.build(self)
            # What follows a group waits for its leaves. It is skipped with the group, but not with one idle source.
            roots, leaves = list(self.get_roots()), list(self.get_leaves())
            start, loaded = EmptyOperator(task_id="start"), EmptyOperator(task_id="loaded", trigger_rule="none_failed")
            start.set_downstream(roots)
            loaded.set_upstream(leaves)
            EmptyOperator(task_id="done").set_upstream([start, loaded])
