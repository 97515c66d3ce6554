import os
from collections.abc import Sequence
from typing import Any

import dagster as dg

from dvflow.dagster.assets import BLOCKING, assets_of, python_name
from dvflow.dagster.resource import VaultResource
from dvflow.dagster.sensors import Sensors
from dvflow.dagster.specs import Translator, vault_tables
from dvflow.dagster.tags import ALL_PENDING
from dvflow.errors import UsageError
from dvflow.plan.selection import Selectors
from dvflow.project import Database, Project


def vault_definitions(
    project: Project,
    db: Database = None,
    *,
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
    **arguments: Any,
) -> dg.Definitions:
    """What `vault_assets` gives, with its resource, a job, the sensors, and a cron `schedule` if one is given."""
    tables = vault_tables(project, project.plan(select, exclude), translator, blocking)
    assets = assets_of(project, tables, partitions_def, resource_key, arguments, fail_on_held=fail_on_held)
    job = dg.define_asset_job(
        f"{python_name(project)}_load", dg.AssetSelection.assets(assets), description="Loads all that is pending."
    )
    status = dg.DefaultSensorStatus.RUNNING if sensors_running else dg.DefaultSensorStatus.STOPPED
    return dg.Definitions(
        assets=[assets],
        jobs=[job],
        schedules=[_schedule(job, schedule, partitions_def)] if schedule else [],
        sensors=list(Sensors(project, tables, job, partitions_def, resource_key, sensor_seconds, status).all()),
        resources={resource_key: VaultResource(db=_setting(db), ddl=ddl)},
    )


class VaultComponent(dg.Component, dg.Model, dg.Resolvable):
    """A dvflow manifest as assets, checks and sensors. Its path is relative to the defs.yaml."""

    manifest: str
    db: str | None = None
    db_env: str | None = None
    schedule: str | None = None
    select: str | None = None
    exclude: str | None = None
    daily_partitions_from: str | None = None
    blocking: list[str] = list(BLOCKING)  # noqa: RUF012 - pydantic copies it
    sensors_running: bool = False
    ddl: bool = True
    fail_on_held: bool = True
    resource_key: str = "vault"

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        settings = self.model_dump(exclude={"manifest", "db", "db_env", "daily_partitions_from"})
        start = self.daily_partitions_from
        partitions = dg.DailyPartitionsDefinition(start_date=start, end_offset=1) if start else None
        db = dg.EnvVar(self.db_env) if self.db_env else self.db
        return vault_definitions(Project.load(context.path / self.manifest), db, partitions_def=partitions, **settings)


def _setting(db: Database) -> str | None:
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
