"""Runs the selected assets in one step, since a Dagster step costs far more than an idle unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import dagster as dg

from dvflow.dagster.changes import Changes
from dvflow.dagster.dependants import Dependants
from dvflow.dagster.events import Event, asset_events, load_metadata
from dvflow.dagster.history import History
from dvflow.dagster.loading import Load
from dvflow.dagster.partitions import SourceCalendar
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.run_partitions import RunPartitions
from dvflow.dagster.specs import Table
from dvflow.dagster.stopping import cancellable
from dvflow.dagster.tags import JIRA_ID, RESCAN
from dvflow.errors import DvflowError, TransientError
from dvflow.plan.window import Window
from dvflow.project import Project, workspace_of
from dvflow.session import RunOptions, Session
from dvflow.session.options import is_switched_on


def execute(
    context: dg.AssetExecutionContext,
    project: Project,
    tables: Sequence[Table],
    vault: VaultResource,
    *,
    fail_on_held: bool,
    jobs: int,
) -> Iterator[Event]:
    """Run the selected assets and checks, and yield their results.

    Nothing is reported until all units have ended. Dagster wants an asset's output before those of its dependants, and
    whether a later step needs that output depends on what else has changed.
    """
    try:
        partitions = RunPartitions.of(context)
        with workspace_of(project).session(vault.db, _options(context, project, vault, partitions)) as session:
            load = Load(context, session, project, tables)
            cancellable(session, lambda: load.run(jobs))
            yield from cancellable(
                session, lambda: session.retrying(lambda: _events(context, session, tables, load, partitions))
            )
            load.raise_failures(fail_on_held=fail_on_held)
    except DvflowError as error:
        # A terminal error uses up none of the retry policy.
        raise dg.Failure(str(error), allow_retries=isinstance(error, TransientError)) from None


def _options(
    context: dg.AssetExecutionContext, project: Project, vault: VaultResource, partitions: RunPartitions | None
) -> RunOptions:
    tags = context.run.tags
    options = RunOptions(
        context.run.run_id,
        tags.get(JIRA_ID),
        ddl=vault.ddl,
        rescan=is_switched_on(RESCAN, tags.get(RESCAN)),
        storage_options=vault._storage_options(project),
    )
    if partitions is None or partitions.window is None:
        return options
    source_windows = {
        source.name: SourceCalendar(partitions.definition, source).window(partitions.window)
        for source in workspace_of(project).vault.sources
    }
    return replace(options, window=Window.between(*partitions.window), source_windows=source_windows)


def _events(
    context: dg.AssetExecutionContext,
    session: Session,
    tables: Sequence[Table],
    load: Load,
    partitions: RunPartitions | None,
) -> list[Event]:
    dependants = Dependants(context)
    selected = context.selected_asset_keys
    own = {spec.key for table in tables for spec in table.specs}
    history = History(context.instance, own.union(context.assets_def.dependency_keys, dependants.keys()))
    states = Changes(context, session, tables, load, partitions).find(history, dependants)
    reported = {key for key, state in states.items() if state.to_report}
    # Whoever asks for partitions by name wants them of every selected asset.
    needed = dependants.inputs_to_pass(history, reported, to_all=bool(partitions and partitions.window))
    events: list[Event] = []
    for key, state in states.items():
        output_partitions: set[Any] = set()
        if key in selected:
            output_partitions = partitions.keys if partitions and None not in state.to_report else {None}
        metadata = load_metadata(session, state, load) if key in reported else {}
        events += asset_events(state, metadata, output_partitions, is_needed=key in needed)
    # A check's result belongs to the materialization before it.
    return events + [evaluation for evaluations in load.evaluations.values() for evaluation in evaluations]
