"""All the definitions for a project, with its job, sensors and schedule."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from dvflow.dagster.assets import BLOCKING, assets_of, python_name
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.sensors import Sensors
from dvflow.dagster.specs import Translator, vault_tables
from dvflow.dagster.tags import ALL_PENDING
from dvflow.errors import UsageError
from dvflow.plan.selection import Selectors
from dvflow.project import Database, Project, workspace_of


def vault_definitions(
    project: Project,
    db: Database = None,
    *,
    storage_options: Mapping[str, Mapping[str, Any]] | None = None,
    schedule: str | None = None,
    sensors_running: bool = False,
    sensor_seconds: int = 30,
    ddl: bool = True,
    select: Selectors = None,
    exclude: Selectors = None,
    translator: Translator | None = None,
    blocking: Sequence[str] = BLOCKING,
    partitions_def: dg.TimeWindowPartitionsDefinition | None = None,
    resource_key: str = "vault",
    fail_on_held: bool = True,
    jobs: int = 1,
    **multi_asset_kwargs: Any,
) -> dg.Definitions:
    """Make all that Dagster needs to load a project. This opens no connection.

    Args:
        project: The vault to load.
        db: The database, as for `Project.run`. Give an address that holds a password as `dg.EnvVar`.
        storage_options: By source, the options of its files' storage, as for `VaultResource`.
        schedule: A cron string. Each of its runs loads all that is pending.
        sensors_running: Whether the sensors start as running. By default they are stopped.
        sensor_seconds: The minimum seconds between a sensor's checks.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
        select: The units to run, as for `Project.plan`.
        exclude: The units to leave out.
        translator: Changes each asset's spec, as for `vault_assets`.
        blocking: The checks that stop an asset's dependants, as for `vault_assets`.
        partitions_def: Time partitions, each of which is a window of applied time.
        resource_key: The key of the `VaultResource`. Projects in different databases need different keys.
        fail_on_held: Whether a run that leaves a delivery held fails, once all else has loaded.
        jobs: How many units may run at once. DuckDB and Databricks run one at a time.
        **multi_asset_kwargs: Further arguments of Dagster's `multi_asset`, such as `retry_policy`.

    Returns:
        `Definitions` with the assets of `vault_assets`, their resource, a job, the sensors and any schedule.

    Raises:
        DvflowError: If a selector matches no unit, `blocking` names an unknown check, `storage_options` names a
            source without remote files, or Dagster would show a secret.
    """
    workspace_of(project).check_storage(storage_options or {})
    resource = VaultResource(db=_db_setting(db), ddl=ddl, storage_options=dict(storage_options or {}))
    tables = vault_tables(project, project.plan(select, exclude), translator, blocking)
    assets = assets_of(
        project, tables, partitions_def, resource_key, multi_asset_kwargs, fail_on_held=fail_on_held, jobs=jobs
    )
    job = dg.define_asset_job(
        f"{python_name(project)}_load", dg.AssetSelection.assets(assets), description="Loads all that is pending."
    )
    status = dg.DefaultSensorStatus.RUNNING if sensors_running else dg.DefaultSensorStatus.STOPPED
    sensors = Sensors(
        project=project,
        tables=tables,
        job=job,
        partitions_def=partitions_def,
        resource_key=resource_key,
        seconds=sensor_seconds,
        status=status,
    )
    return dg.Definitions(
        assets=[assets],
        jobs=[job],
        schedules=[_schedule(job, schedule, partitions_def)] if schedule else [],
        sensors=list(sensors.all()),
        resources={resource_key: resource},
    )


def _db_setting(db: Database) -> str | None:
    """Return `db` as a setting of the resource, which Dagster shows in its UI."""
    if db is None or isinstance(db, dg.EnvVar):
        return db
    from dvflow.engines import parse_address

    if parse_address(db).has_secret:
        raise UsageError("Dagster would show this address, and it holds a password", "Pass db=dg.EnvVar('NAME').")
    return os.fspath(db)


def _schedule(job: Any, cron: str, partitions: dg.TimeWindowPartitionsDefinition | None) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        key = partitions.get_last_partition_key() if partitions else None
        return dg.RunRequest(partition_key=key, tags={ALL_PENDING: "true"})

    return dg.ScheduleDefinition(name=f"{job.name}_schedule", job=job, cron_schedule=cron, execution_fn=request)
