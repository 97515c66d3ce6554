"""Decides which assets a step reports, and for which partitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from dvflow.dagster.dependants import Dependants
from dvflow.dagster.history import History
from dvflow.dagster.loaded_partitions import BOOKMARK, LoadedPartitions, PartitionFinder, from_parents
from dvflow.dagster.loading import Load
from dvflow.dagster.run_partitions import RunPartitions
from dvflow.dagster.specs import Table
from dvflow.model.relation import Relation
from dvflow.operations.versions import table_versions
from dvflow.plan.units import LandingUnit
from dvflow.session import Session

_EMPTY = "empty"  # the version of what has never had a row


@dataclass
class AssetState:
    """A table or view that the step has brought up to date.

    Attributes:
        to_report: The partitions that get a materialization. For an asset without partitions, that is `{None}`.
        is_complete: Whether all of its units have succeeded.
    """

    key: dg.AssetKey
    table: Table
    relation: Relation
    version: str
    is_complete: bool
    loaded: LoadedPartitions = field(default_factory=LoadedPartitions)
    to_report: set[Any] = field(default_factory=set)


class Changes:
    """Compares the warehouse with the instance. What the step's own units did plays no part in that.

    So a change is reported once, whether this step made it, or a try that crashed, or the command line.
    """

    def __init__(
        self,
        context: dg.AssetExecutionContext,
        session: Session,
        tables: Sequence[Table],
        load: Load,
        run_partitions: RunPartitions | None,
    ) -> None:
        self._context = context
        self._session = session
        self._tables = tables
        self._load = load
        self._run = run_partitions
        self._finder = PartitionFinder(session, run_partitions.definition) if run_partitions else None

    def find(self, history: History, dependants: Dependants) -> dict[dg.AssetKey, AssetState]:
        """Return the assets that are up to date, each after those that it depends on."""
        states = self._states()
        for state in states.values():
            has_changed = state.version != (history.version(state.key) or _EMPTY)
            if self._run and self._is_partitioned(state.key):
                state.loaded = self._loaded_partitions(state, states, history)
                state.to_report = self._partitions_to_report(state, self._run, history, has_changed=has_changed)
            elif has_changed:
                state.to_report = {None}
        for state in states.values():
            if self._load.has_loaded_whole(state.table) and (siblings := dependants.awaited_with(state.key)):
                self._add_awaited(state, siblings, states, history)
        return states

    def _states(self) -> dict[dg.AssetKey, AssetState]:
        visited = [(table, relation, spec) for table in self._tables for relation, spec in self._visited(table)]
        # The units that another selection has count too, so that a shared table has one version.
        targets = {table.units[0].target for table, _, _ in visited}
        versions = table_versions(
            self._session, [unit for unit in self._session.whole_plan.values() if unit.target in targets]
        )
        states = {}
        parents = {}
        for table, relation, spec in visited:
            is_alone = table.spec.key not in self._context.selected_asset_keys
            is_complete = is_alone or self._load.has_loaded_whole(table)
            states[spec.key] = AssetState(spec.key, table, relation, versions.get(relation, _EMPTY), is_complete)
            parents[spec.key] = [dep.asset_key for dep in spec.deps]
        return {key: states[key] for key in TopologicalSorter(parents).static_order() if key in states}

    def _visited(self, table: Table) -> list[tuple[Relation, dg.AssetSpec]]:
        """Return those of a table and its views that the step may report."""
        unit, selected = table.units[0], self._context.selected_asset_keys
        if table.spec.key not in selected:
            return [(view, spec) for view, spec in table.views.items() if spec.key in selected and self._exists(view)]
        if not self._load.has_loaded(table):
            return []
        # What reads a view knows nothing of its table's checks. The rejects are wanted most when one has failed.
        if self._load.fails_blocking_check(table) and not isinstance(unit, LandingUnit):
            return [(unit.relation, table.spec)]
        # The rows of a view change with its table, whether the view is selected or not.
        return [(unit.relation, table.spec), *table.views.items()]

    def _exists(self, view: Relation) -> bool:
        if self._session.engine.columns(view):
            return True
        self._context.log.warning("%s does not exist yet. Materialize its table first.", view)
        return False

    def _is_partitioned(self, key: dg.AssetKey) -> bool:
        spec = self._context.assets_def.specs_by_key.get(key)
        return spec is None or spec.partitions_def is not None

    def _loaded_partitions(
        self, state: AssetState, states: dict[dg.AssetKey, AssetState], history: History
    ) -> LoadedPartitions:
        assert self._finder is not None and self._run is not None
        unit = state.table.units[0]
        if unit.is_derived:
            parents = [dep.asset_key for dep in state.table.spec.deps]
            loaded = from_parents(states[parent].loaded for parent in parents if parent in states)
            # It has read all that its parents have, including what earlier runs reported while it was left out.
            of_parents = {key for parent in parents for key in history.partitions(parent)}
            loaded.covered |= self._run.own_among(of_parents - history.partitions(state.key))
            return loaded
        of_rejects = isinstance(unit, LandingUnit) and state.relation != unit.relation
        return self._finder.since(history.metadata(state.key, BOOKMARK), state.table.units, of_rejects=of_rejects)

    def _partitions_to_report(
        self, state: AssetState, run: RunPartitions, history: History, *, has_changed: bool
    ) -> set[str]:
        loaded = state.loaded
        asked_for = loaded.without_held(run.keys) if run.window and state.is_complete else set()
        # A day is loaded even if it changed nothing here, and a dependant's partition waits for all of its parents.
        covered = asked_for | (loaded.covered - loaded.held)
        partitions = covered - history.partitions(state.key) if covered else set()
        if run.is_backfill:  # it counts a partition as failed unless one of its own runs reports it
            partitions |= asked_for
        if has_changed:
            # A change that lies in no partition, or whose time is not known, goes to those of the run.
            partitions |= loaded.changed or run.keys
        return partitions

    def _add_awaited(
        self, state: AssetState, siblings: set[dg.AssetKey], states: dict[dg.AssetKey, AssetState], history: History
    ) -> None:
        """Report what has nothing to show, once, if an automated dependant has other parents that are there."""
        if self._run and self._is_partitioned(state.key):
            present: set[Any] = set()
            for sibling in siblings:
                present |= history.partitions(sibling) | (states[sibling].to_report if sibling in states else set())
            missing = present - history.partitions(state.key)
            covered = missing & self._run.keys if self._run.window else self._run.own_among(missing)
            state.to_report |= state.loaded.without_held(covered)
        elif not history.position(state.key):
            is_any_reported = any(states[sibling].to_report for sibling in siblings if sibling in states)
            is_any_present = is_any_reported or any(map(history.position, siblings))
            if is_any_present and not self._load.has_held(state.table):
                state.to_report = {None}
