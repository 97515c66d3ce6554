"""The tasks that run units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from airflow.sdk import BaseNotifier, BaseOperator, Context

from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import run_options, without_vain_retries
from dvflow.errors import DvflowError, TransientError
from dvflow.plan.units import Unit
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.engines import Address
    from dvflow.session import RunResult, Session


class VaultOperator(BaseOperator):
    """Runs some units in order. Its SQL appears among the rendered templates, and its row counts in XCom."""

    template_fields: Sequence[str] = ("sql",)
    template_fields_renderers: ClassVar[dict[str, str]] = {"sql": "sql"}
    overwrite_rtif_after_execution = True
    ui_color = "#eceff4"

    def __init__(
        self,
        *,
        project: Project,
        units: Sequence[Unit],
        warehouse: Warehouse,
        ddl: bool = True,
        notifiers: Sequence[BaseNotifier] = (),
        sql: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project, self.units, self.warehouse, self.ddl, self.notifiers = project, units, warehouse, ddl, notifiers
        self.sql = sql
        self._session: Session | None = None
        self._address: Address | None = None

    def execute(self, context: Context) -> dict[str, Any]:
        from dvflow.runner.run import run_units

        with without_vain_retries():
            self._refuse_other_manifest(context)
            context["ti"].xcom_push("manifest", workspace_of(self.project).vault.digest)
            with self.warehouse.session(self.project, run_options(context, self.notifiers, ddl=self.ddl)) as session:
                self._session, self._address = session, session.address
                result = run_units(session, self.units)
            self._report(context, result)
            if result.held:
                context["ti"].xcom_push("held", [held.path for held in result.held])
            if result.failed:
                kind = TransientError if any(unit.is_transient for unit in result.failed) else DvflowError
                raise kind("; ".join(f"{unit.id}: {unit.error}" for unit in result.failed))
        counts = ("deliveries", "rows_read", "rows_inserted", "rows_trapped")
        totals = {name: sum(getattr(unit, name) for unit in result.units) for name in counts}
        return {**totals, "held": [held.path for held in result.held]}

    def on_kill(self) -> None:
        if self._session:
            self._session.cancel()

    def get_openlineage_facets_on_complete(self, task_instance: object) -> Any:
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset

        if self._address is None:
            return OperatorLineage()
        written = dict.fromkeys(unit.relation for unit in self.units)
        reads = workspace_of(self.project).tables_read
        read = dict.fromkeys(table for unit in self.units for table in reads[unit.id] if table not in written)
        namespace, database = self._address.lineage_names
        inputs, outputs = (
            [
                Dataset(namespace, ".".join(filter(None, (table.schema.database or database, str(table)))))
                for table in tables
            ]
            for tables in (read, written)
        )
        return OperatorLineage(inputs=inputs, outputs=outputs)

    def _refuse_other_manifest(self, context: Context) -> None:
        for task_id in sorted(self._nearest_upstream(self)):
            if context["ti"].xcom_pull(task_ids=task_id, key="manifest") not in (
                None,
                workspace_of(self.project).vault.digest,
            ):
                raise DvflowError(
                    f"The manifest has changed since {task_id} ran, so this task loaded nothing",
                    "Clear the whole run, or let the next one load with the new manifest.",
                )

    def _nearest_upstream(self, task: Any) -> set[str]:
        """Looks past the sensors."""
        found: set[str] = set()
        for other in task.upstream_list:
            if getattr(getattr(other, "project", None), "path", None) == self.project.path:
                found |= {other.task_id} if isinstance(other, VaultOperator) else self._nearest_upstream(other)
        return found

    def _report(self, context: Context, result: RunResult) -> None:
        self.sql = ";\n\n".join(unit.sql for unit in result.units if unit.sql)
        for unit in result.units:
            self.log.info(
                "%s %s: %s read, %s inserted, %s trapped",
                unit.id,
                unit.status,
                unit.rows_read,
                unit.rows_inserted,
                unit.rows_trapped,
            )
            for warning in (*unit.warnings, *map(str, unit.held), *(f"New column {name}" for name in unit.new_columns)):
                self.log.warning("%s", warning)
        for asset in self.outlets:
            own = [
                unit for unit in result.units if getattr(asset, "name", None) == f"{self.project.name}.{unit.target}"
            ]
            if own:
                context["outlet_events"][asset].extra = {"rows_inserted": sum(unit.rows_inserted for unit in own)}


class LandingOperator(VaultOperator):
    ui_color = "#e5e0d5"


class StagingOperator(VaultOperator):
    pass


class SecondaryStagingOperator(VaultOperator):
    pass


class HubOperator(VaultOperator):
    ui_color = "#bcd7f5"


class LinkOperator(VaultOperator):
    ui_color = "#c3e6cb"


class SatelliteOperator(VaultOperator):
    ui_color = "#fbeaa8"


class BusinessVaultOperator(VaultOperator):
    ui_color = "#f8cfa6"


class PersistentStagingOperator(VaultOperator):
    pass


class DedupRefreshOperator(VaultOperator):
    ui_color = "#e5e0d5"


class MartOperator(VaultOperator):
    ui_color = "#ddd0f0"


class ActivityOperator(MartOperator):
    pass


class PitOperator(MartOperator):
    pass


class BridgeOperator(MartOperator):
    pass


class HeldDeliveriesOperator(BaseOperator):
    """Fails the run while a delivery is held, as exit status 3 does. No load waits for it."""

    def execute(self, context: Context) -> None:
        reports = (context["ti"].xcom_pull(task_ids=task_id, key="held") for task_id in sorted(self.upstream_task_ids))
        with without_vain_retries():
            if held := [path for report in reports for path in report or ()]:
                raise DvflowError(f"Held: {', '.join(held)}", "The landing task's log gives each cause and its remedy.")


OPERATORS: dict[str, type[VaultOperator]] = {
    "landing": LandingOperator,
    "staging": StagingOperator,
    "secondary_staging": SecondaryStagingOperator,
    "hub": HubOperator,
    "link": LinkOperator,
    "satellite": SatelliteOperator,
    "persistent_staging": PersistentStagingOperator,
    "business_vault": BusinessVaultOperator,
    "dedup_refresh": DedupRefreshOperator,
    "activity": ActivityOperator,
    "mart": MartOperator,
    "pit": PitOperator,
    "bridge": BridgeOperator,
}
