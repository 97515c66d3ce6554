"""A project's tables as one multi-asset."""

# No `from __future__ import annotations`: Dagster reads the context's annotation, and refuses a string.
import re
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from dvflow.dagster.specs import Table, Translator, vault_tables
from dvflow.dagster.tags import VAULT_OP
from dvflow.errors import UsageError
from dvflow.plan.selection import Selectors
from dvflow.project import Project

BLOCKING = ("coverage",)


def vault_assets(
    project: Project,
    *,
    select: Selectors = None,
    exclude: Selectors = None,
    translator: Translator | None = None,
    blocking: Sequence[str] = BLOCKING,
    partitions_def: dg.TimeWindowPartitionsDefinition | None = None,
    resource_key: str = "vault",
    fail_on_held: bool = True,
    jobs: int = 1,
    **multi_asset_kwargs: Any,
) -> dg.AssetsDefinition:
    """Make assets of a project's tables and views, for use in definitions of your own. This opens no connection.

    Args:
        project: The vault to load.
        select: The units to run, as for `Project.plan`.
        exclude: The units to leave out.
        translator: Called as `translator(spec, units)` for each table and view. It returns the asset's spec, in which
            it may change anything, the key included.
        blocking: The names of the checks that stop an asset's dependants when they fail: any of "drift",
            "open_rejects", "held_deliveries", "freshness", "coverage" and "reconciliation".
        partitions_def: Time partitions, each of which is a window of applied time.
        resource_key: The key under which your definitions have a `VaultResource`.
        fail_on_held: Whether a run that leaves a delivery held fails, once all else has loaded.
        jobs: How many units may run at once. DuckDB and Databricks run one at a time.
        **multi_asset_kwargs: Further arguments of Dagster's `multi_asset`, such as `retry_policy`.

    Returns:
        One `AssetsDefinition` with the assets and their checks. Any subset of it can be materialized.

    Raises:
        DvflowError: If a selector matches no unit, or `blocking` names an unknown check.
    """
    tables = vault_tables(project, project.plan(select, exclude), translator, blocking)
    return assets_of(
        project, tables, partitions_def, resource_key, multi_asset_kwargs, fail_on_held=fail_on_held, jobs=jobs
    )


def assets_of(
    project: Project,
    tables: Sequence[Table],
    partitions_def: dg.TimeWindowPartitionsDefinition | None,
    resource_key: str,
    multi_asset_kwargs: dict[str, Any],
    *,
    fail_on_held: bool,
    jobs: int,
) -> dg.AssetsDefinition:
    if not isinstance(jobs, int) or jobs < 1:
        raise UsageError(f"'jobs' is {jobs!r}", "Give the number of units that may run at once, which is at least 1.")
    arguments: dict[str, Any] = {
        "name": f"{python_name(project)}_vault",
        "backfill_policy": dg.BackfillPolicy.single_run() if partitions_def else None,
        **multi_asset_kwargs,
        "op_tags": {**(multi_asset_kwargs.get("op_tags") or {}), VAULT_OP: project.name},
    }

    @dg.multi_asset(
        specs=[spec for table in tables for spec in table.specs],
        check_specs=[check for table in tables for check in table.checks],
        partitions_def=partitions_def,
        can_subset=True,
        required_resource_keys={resource_key},
        **arguments,
    )
    def load(context: dg.AssetExecutionContext) -> Iterator[Any]:
        from dvflow.dagster.execution import execute

        vault = getattr(context.resources, resource_key)
        yield from execute(context, project, tables, vault, fail_on_held=fail_on_held, jobs=jobs)

    return load


def python_name(project: Project) -> str:
    """Return the project's name in the form that Dagster allows for an op, a job or a sensor."""
    return re.sub(r"\W", "_", project.name)
