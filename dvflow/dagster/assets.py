# No `from __future__ import annotations`: Dagster reads the context's annotation, and refuses a string.
import re
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from dvflow.dagster.specs import Table, Translator, vault_tables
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
    **arguments: Any,
) -> dg.AssetsDefinition:
    """One asset for each table, any subset of which can be materialized. It needs a `VaultResource`.

    `translator(spec, units)` may change any asset's spec, its key included. `blocking` names the checks that stop an
    asset's dependants. A partition is a window of applied time. With `fail_on_held`, a run that leaves a delivery held
    fails once all else has loaded. Other arguments go to `multi_asset`.
    """
    tables = vault_tables(project, project.plan(select, exclude), translator, blocking)
    return assets_of(project, tables, partitions_def, resource_key, arguments, fail_on_held=fail_on_held)


def assets_of(
    project: Project,
    tables: Sequence[Table],
    partitions_def: dg.TimeWindowPartitionsDefinition | None,
    resource_key: str,
    arguments: dict[str, Any],
    *,
    fail_on_held: bool,
) -> dg.AssetsDefinition:
    usual: dict[str, Any] = {
        "name": f"{python_name(project)}_vault",
        "backfill_policy": partitions_def and dg.BackfillPolicy.single_run(),
    }

    @dg.multi_asset(
        specs=[table.spec for table in tables],
        check_specs=[check for table in tables for check in table.checks],
        partitions_def=partitions_def,
        can_subset=True,
        required_resource_keys={resource_key},
        **usual | arguments,
    )
    def load(context: dg.AssetExecutionContext) -> Iterator[Any]:
        from dvflow.dagster.execution import execute

        yield from execute(
            context, project, tables, getattr(context.resources, resource_key), fail_on_held=fail_on_held
        )

    return load


def python_name(project: Project) -> str:
    return re.sub(r"\W", "_", project.name)
