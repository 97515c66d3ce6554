"""A project as a Dagster Component, for a defs.yaml."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import dagster as dg
from dagster.components.utils.translation import TranslationFn, TranslationFnResolver
from pydantic import BaseModel, Field

from dvflow.dagster.assets import BLOCKING
from dvflow.dagster.definitions import vault_definitions
from dvflow.errors import UsageError
from dvflow.plan.units import SourceUnit, Unit
from dvflow.project import Project

_PARTITION_CLASSES = {
    "hourly": dg.HourlyPartitionsDefinition,
    "daily": dg.DailyPartitionsDefinition,
    "weekly": dg.WeeklyPartitionsDefinition,
    "monthly": dg.MonthlyPartitionsDefinition,
}
_ONLY_FOR = {
    "minute_offset": ("hourly", "daily", "weekly", "monthly"),
    "hour_offset": ("daily", "weekly", "monthly"),
    "day_offset": ("weekly", "monthly"),
    "cron_schedule": ("time_window",),
}


class Partitions(dg.Model, dg.Resolvable):
    """The arguments of one of Dagster's time partitions. Its own model for them has no `end_offset` and no months."""

    type: Literal["hourly", "daily", "weekly", "monthly", "time_window"]
    start_date: str
    end_date: str | None = None
    timezone: str | None = Field(
        default=None, description="Default: the sources' zone if they all have the same, else UTC."
    )
    end_offset: int | None = Field(None, description="With 1, the partition that has not ended yet exists too.")
    minute_offset: int | None = None
    hour_offset: int | None = None
    day_offset: int | None = None
    fmt: str | None = None
    cron_schedule: str | None = Field(default=None, description="For the type time_window: when each partition starts.")

    def definition(self, default_zone: str) -> dg.TimeWindowPartitionsDefinition:
        arguments = self.model_dump(exclude={"type"}, exclude_none=True)
        arguments.setdefault("timezone", default_zone)
        for key, types in _ONLY_FOR.items():
            if key in arguments and self.type not in types:  # Dagster would ignore it
                raise UsageError(f"Partitions of the type {self.type} have no '{key}'", "Remove it.")
        try:
            if self.type in _PARTITION_CLASSES:
                partitions: dg.TimeWindowPartitionsDefinition = _PARTITION_CLASSES[self.type](**arguments)
                return partitions
            start, end = arguments.pop("start_date"), arguments.pop("end_date", None)
            return dg.TimeWindowPartitionsDefinition(start=start, end=end, **arguments)
        except (TypeError, ValueError, KeyError) as error:
            raise UsageError(
                f"Dagster cannot make the {self.type} partitions ({error})", "Correct their dates, zone or offsets."
            ) from None


class Retries(dg.Model, dg.Resolvable):
    """The arguments of Dagster's `RetryPolicy`."""

    max_retries: int = 1
    delay: float | None = Field(None, description="The seconds before a retry.")
    backoff: Literal["linear", "exponential"] | None = None
    jitter: Literal["full", "plus_minus"] | None = None

    def policy(self) -> dg.RetryPolicy:
        backoff = dg.Backoff[self.backoff.upper()] if self.backoff else None
        jitter = dg.Jitter[self.jitter.upper()] if self.jitter else None
        return dg.RetryPolicy(self.max_retries, self.delay, backoff, jitter)


class ScaffoldOptions(BaseModel):
    manifest: str = Field("vault.yaml", description="The manifest's path, from the current folder.")


class VaultScaffolder(dg.Scaffolder[ScaffoldOptions]):
    @classmethod
    def get_scaffold_params(cls) -> type[ScaffoldOptions]:
        return ScaffoldOptions

    def scaffold(self, request: dg.ScaffoldRequest[ScaffoldOptions]) -> None:
        manifest = Path(os.path.relpath(request.params.manifest, request.target_path))
        dg.scaffold_component(request, {"manifest": manifest.as_posix()})


@dg.scaffold_with(VaultScaffolder)
class VaultComponent(dg.Component, dg.Model, dg.Resolvable):
    """A dvflow manifest as assets, checks and sensors.

    Use it in a defs.yaml, where you would call `vault_definitions` in Python.

    Raises:
        DvflowError: When the definitions are built, as for `Project.load` and `vault_definitions`.
    """

    manifest: str = Field(description="The manifest's path, relative to the defs.yaml.")
    db: str | None = Field(None, description="The database. It must not hold a password.")
    db_env: str | None = Field(None, description="An environment variable that has the database. It overrides db.")
    storage_options: dict[str, dict[str, Any]] | None = Field(
        None, description="By source, the options of its files' storage. Write a secret as {env: NAME}."
    )
    schedule: str | None = Field(None, description="A cron string. Each of its runs loads all that is pending.")
    sensors_running: bool = Field(False, description="Whether the sensors start as running.")
    sensor_seconds: int = Field(30, description="The minimum seconds between a sensor's checks.")
    select: str | list[str] | None = Field(None, description="The units to run, such as tag:finance.")
    exclude: str | list[str] | None = Field(None, description="The units to leave out.")
    translation: Annotated[
        TranslationFn[Any] | None, TranslationFnResolver[Any](lambda units: {"units": units, "unit": units[0]})
    ] = Field(None, description="Changes each asset. Its templates can use spec, unit and units.")
    daily_partitions_from: str | None = Field(None, description="A partition for each day from this date to today.")
    partitions_def: Partitions | None = Field(None, description="Time partitions of any other kind.")
    blocking: list[str] = Field(list(BLOCKING), description="The checks that stop dependants, as for vault_assets.")
    jobs: int = Field(1, description="How many units may run at once.")
    retry_policy: Retries | None = Field(None, description="How Dagster retries the step after a transient failure.")
    ddl: bool = Field(True, description="With false, nothing is created or altered.")
    fail_on_held: bool = Field(True, description="Whether a held delivery fails the run, once all else has loaded.")
    resource_key: str = Field("vault", description="Projects in different databases need different keys.")
    multi_asset_kwargs: dict[str, Any] | None = Field(
        None, description="Further arguments of Dagster's multi_asset, such as name, pool or op_tags."
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        project = Project.load(context.path / self.manifest)
        further = dict(self.multi_asset_kwargs or {})
        if self.retry_policy:
            further["retry_policy"] = self.retry_policy.policy()
        return vault_definitions(
            project,
            dg.EnvVar(self.db_env) if self.db_env else self.db,
            storage_options=self.storage_options,
            schedule=self.schedule,
            sensors_running=self.sensors_running,
            sensor_seconds=self.sensor_seconds,
            ddl=self.ddl,
            select=self.select,
            exclude=self.exclude,
            translator=self.translation,
            blocking=self.blocking,
            partitions_def=self._partitions(project),
            resource_key=self.resource_key,
            fail_on_held=self.fail_on_held,
            jobs=self.jobs,
            **further,
        )

    def _partitions(self, project: Project) -> dg.TimeWindowPartitionsDefinition | None:
        partitions = self.partitions_def
        if self.daily_partitions_from:
            if partitions:
                raise UsageError("The component has both 'daily_partitions_from' and 'partitions_def'", "Keep one.")
            partitions = Partitions(type="daily", start_date=self.daily_partitions_from, end_offset=1)
        if partitions is None:
            return None
        units = project.plan(self.select, self.exclude)
        # Rules and marts have no zone of their own, so a selection of those alone follows the whole manifest.
        zones = _zones(units) or _zones(project.units)
        return partitions.definition(zones.pop() if len(zones) == 1 else "UTC")


def _zones(units: Sequence[Unit]) -> set[str]:
    return {unit.model.source.timezone for unit in units if isinstance(unit, SourceUnit) and not unit.is_derived}
