"""The user's assets that depend on the vault's, and what they need in order to run when they should."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import dagster as dg

from dvflow.dagster.history import History
from dvflow.dagster.tags import VAULT_OP
from dvflow.plan.selection import reachable


class Dependants:
    """The other steps of the job, and the assets that an automation condition starts."""

    def __init__(self, context: dg.AssetExecutionContext) -> None:
        self._own = context.selected_asset_keys
        job_graph = context.job_def.asset_layer.asset_graph
        others = [step for step in job_graph.assets_defs if step.is_executable and self._own.isdisjoint(step.keys)]
        self._steps = {str(number): step for number, step in enumerate(others)}
        try:
            self._graph = context.repository_def.asset_graph
        except Exception:  # a job that is executed in the caller's own process knows no repository
            self._graph = job_graph

    def keys(self) -> set[dg.AssetKey]:
        """The assets whose history the other methods need."""
        keys = {key for step in self._steps.values() for key in (*step.keys, *_inputs(step))}
        return keys.union(*map(self.awaited_with, self._own))

    def awaited_with(self, key: dg.AssetKey) -> set[dg.AssetKey]:
        """Return the other parents of the asset's automated dependants, which do not run while it is missing."""
        siblings: set[dg.AssetKey] = set()
        if self._graph.has(key):
            for child in map(self._graph.get, self._graph.get(key).child_keys - self._own):
                if child.automation_condition:
                    siblings |= child.parent_keys
        return siblings - {key}

    def inputs_to_pass(self, history: History, reported: Collection[dg.AssetKey], *, to_all: bool) -> set[dg.AssetKey]:
        """Return the assets of this step that must yield an output, so that the steps which have work are run.

        Dagster skips a step if any one of its inputs has no output, and then all the steps that follow it.
        """
        step_of = {key: name for name, step in self._steps.items() for key in step.keys}
        parents: dict[str, list[str]] = defaultdict(list)
        children: dict[str, list[str]] = defaultdict(list)
        for name, step in self._steps.items():
            for parent in {step_of[key] for key in _inputs(step) if key in step_of}:
                parents[name].append(parent)
                children[parent].append(name)
        readers = {name for name, step in self._steps.items() if not self._own.isdisjoint(_inputs(step))}
        following = readers | reachable(readers, children)
        due = set()
        for name, step in self._steps.items():
            # A step that does not follow this one runs whatever this one finds. Another vault has inputs of its own.
            if to_all or name not in following or _loads_vault(step) or _is_behind(step, history, reported):
                due.add(name)
        due |= reachable(due, children)
        due |= reachable(due, parents)
        return {key for name in due for key in _inputs(self._steps[name]) if key in self._own}


def _inputs(step: dg.AssetsDefinition) -> set[dg.AssetKey]:
    checked = {check.asset_key for check in step.check_keys}
    return (set(step.dependency_keys) | checked) - set(step.keys)


def _loads_vault(step: dg.AssetsDefinition) -> bool:
    return VAULT_OP in step.node_def.tags


def _is_behind(step: dg.AssetsDefinition, history: History, reported: Collection[dg.AssetKey]) -> bool:
    """Whether one of the step's assets is missing, or is older than one of its parents."""
    if not _inputs(step).isdisjoint(reported):
        return True
    for key in step.keys:
        newest_parent = max(map(history.position, step.asset_deps[key] - {key}), default=0)
        if not history.position(key) or history.position(key) < newest_parent:
            return True
    return False
