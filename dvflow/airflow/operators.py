"""The tasks that run units."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import BaseNotifier, BaseOperator, Context

from dvflow.airflow.compat import IS_AIRFLOW_3_1
from dvflow.airflow.connections import Warehouse
from dvflow.airflow.context import retry_only_if_transient, run_options
from dvflow.airflow.metrics import COUNTS, send_metrics
from dvflow.airflow.stopping import StoppableOperator
from dvflow.errors import DvflowError, TransientError
from dvflow.model.relation import Relation
from dvflow.plan.lineage import updated_by
from dvflow.plan.units import Unit
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import RunResult, Session


class VaultOperator(StoppableOperator):
    """Runs some units. Its SQL appears among the rendered templates, and its row counts in XCom.

    Its outlets are the assets of the `announced` units. Only those whose rows have changed get an event.
    """

    template_fields: Sequence[str] = ("sql",)
    template_fields_renderers: ClassVar[dict[str, str]] = {"sql": "sql"}
    overwrite_rtif_after_execution = not IS_AIRFLOW_3_1  # which crashes at it when a try is to be retried
    ui_color = "#eceff4"

    def __init__(
        self,
        *,
        project: Project,
        units: Sequence[Unit],
        announced: Sequence[Unit],
        warehouse: Warehouse,
        ddl: bool = True,
        jobs: int = 1,
        notifiers: Sequence[BaseNotifier] = (),
        sql: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project = project
        self.units = units
        self.announced = announced
        self.warehouse = warehouse
        self.ddl = ddl
        self.jobs = jobs
        self.notifiers = notifiers
        self.sql = sql

    def execute(self, context: Context) -> dict[str, Any]:
        from dvflow.operations.announcing import start_following, take_changes
        from dvflow.runner.run import run_units

        with self.working_in(lambda: self._open_session(context)) as session:
            self._refuse_other_manifest(context, session.vault.digest)
            context["ti"].xcom_push("manifest", session.vault.digest)
            start_following(session, self.announced)
            result = run_units(session, self.units, min(self.jobs, len(self.units)))
            self._report(result)
            held_paths = [held.path for held in result.held]
            if held_paths:
                context["ti"].xcom_push("held", held_paths)
            if result.failed:
                error_class = TransientError if any(unit.is_transient for unit in result.failed) else DvflowError
                raise error_class("; ".join(f"{unit.id}: {unit.error}" for unit in result.failed))
            changed = take_changes(session, self.announced, is_retry=self._is_retry(context))
        self._update_only(changed, context, result)
        self.overwrite_rtif_after_execution = True  # no retry follows now, so Airflow 3.1 can store the SQL too
        totals = {name: sum(getattr(unit, name) for unit in result.units) for name in COUNTS}
        return {**totals, "held": held_paths}

    def get_openlineage_facets_on_complete(self, task_instance: object) -> Any:
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset

        if self._session is None:
            return OperatorLineage()
        written = updated_by(self.announced)
        tables_read = workspace_of(self.project).tables_read
        read = dict.fromkeys(table for unit in self.units for table in tables_read[unit.id] if table not in written)
        namespace, default_database = self._session.address.lineage_names

        def datasets(tables: Iterable[Relation]) -> list[Dataset]:
            named = []
            for table in tables:
                database = table.schema.database or default_database
                named.append(Dataset(namespace, f"{database}.{table}" if database else str(table)))
            return named

        return OperatorLineage(inputs=datasets(read), outputs=datasets(written))

    def _open_session(self, context: Context) -> Session:
        workspace = workspace_of(self.project)
        sources = [unit.source for unit in self.units if unit.kind == "landing"]
        options = self.warehouse.with_storage(workspace, run_options(context, self.notifiers, ddl=self.ddl), sources)
        return workspace.session(self.warehouse.address(), options)

    def _is_retry(self, context: Context) -> bool:
        """Whether the try before this one failed. Clearing a task gives it all of its retries again."""
        instance = context["ti"]
        return bool(instance.try_number > instance.max_tries - (self.retries or 0) + 1)

    def _refuse_other_manifest(self, context: Context, digest: str) -> None:
        for task_id in sorted(self._nearest_upstream(self)):
            upstream_digest = context["ti"].xcom_pull(task_ids=task_id, key="manifest")
            if upstream_digest not in (None, digest):
                raise DvflowError(
                    f"The manifest has changed since {task_id} ran, so this task loaded nothing",
                    "Clear the whole run, or let the next one load with the new manifest.",
                )

    def _nearest_upstream(self, task: Any) -> set[str]:
        """Return the ids of this project's loading tasks that come just before `task`, looking past its sensors."""
        task_ids: set[str] = set()
        for upstream in task.upstream_list:
            project = getattr(upstream, "project", None)
            if getattr(project, "path", None) != self.project.path:
                continue
            if isinstance(upstream, VaultOperator):
                task_ids.add(upstream.task_id)
            else:
                task_ids |= self._nearest_upstream(upstream)
        return task_ids

    def _report(self, result: RunResult) -> None:
        """Show what the units did: in the rendered SQL, in the log and in Airflow's metrics."""
        self.sql = ";\n\n".join(unit.sql for unit in result.units if unit.sql)
        for unit in result.units:
            send_metrics(self.project.name, unit)
            self.log.info(
                "%s %s: %s read, %s inserted, %s trapped, %s filtered",
                unit.id,
                unit.status,
                unit.rows_read,
                unit.rows_inserted,
                unit.rows_trapped,
                unit.rows_filtered,
            )
            for warning in (*unit.warnings, *unit.held):
                self.log.warning("%s", str(warning))
            for column in unit.new_columns:
                self.log.warning("New column %s", column)

    def _update_only(self, changed: set[str], context: Context, result: RunResult) -> None:
        """Airflow gives an event to every outlet that a task has when it ends, so the unchanged ones are taken away."""
        tables = {f"{self.project.name}.{table}": str(table) for table in updated_by(self.announced)}
        outlets = []
        for outlet in self.outlets:
            table = tables.get(getattr(outlet, "name", ""))
            if table is None or table in changed:  # the user's own outlets stay
                outlets.append(outlet)
            inserted = [unit.rows_inserted for unit in result.units if unit.target == table]
            if inserted and table in changed:
                context["outlet_events"][outlet].extra = {"rows_inserted": sum(inserted)}
        self.outlets = outlets


class ViewOperator(EmptyOperator):
    """Stands for a staging view in the graph. The scheduler marks it as done without starting a worker."""

    ui_color = VaultOperator.ui_color

    def __init__(self, *, project: Project, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.project = project


class LandingOperator(VaultOperator):
    ui_color = "#e5e0d5"


class StagingOperator(ViewOperator):
    pass


class SecondaryStagingOperator(ViewOperator):
    pass


class HubOperator(VaultOperator):
    ui_color = "#bcd7f5"


class LinkOperator(VaultOperator):
    ui_color = "#c3e6cb"


class SatelliteOperator(VaultOperator):
    ui_color = "#fbeaa8"


class ReferenceOperator(SatelliteOperator):
    pass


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


class DimensionOperator(MartOperator):
    pass


class SqlMartOperator(MartOperator):
    pass


class HeldDeliveriesOperator(BaseOperator):
    """Fails the run while a delivery is held, as exit status 3 does. No load waits for it."""

    def execute(self, context: Context) -> None:
        held_paths: list[str] = []
        for task_id in sorted(self.upstream_task_ids):
            held_paths += context["ti"].xcom_pull(task_ids=task_id, key="held") or []
        if held_paths:
            with retry_only_if_transient():
                raise DvflowError(
                    f"Held: {', '.join(held_paths)}", "The landing task's log gives each cause and its remedy."
                )


# A kind's own class only gives its tasks a name and a colour in the UI. Any other kind runs as a VaultOperator.
OPERATORS: dict[str, type[VaultOperator]] = {
    "landing": LandingOperator,
    "hub": HubOperator,
    "link": LinkOperator,
    "satellite": SatelliteOperator,
    "reference": ReferenceOperator,
    "persistent_staging": PersistentStagingOperator,
    "business_vault": BusinessVaultOperator,
    "dedup_refresh": DedupRefreshOperator,
    "activity": ActivityOperator,
    "mart": MartOperator,
    "pit": PitOperator,
    "bridge": BridgeOperator,
    "dimension": DimensionOperator,
    "sql_mart": SqlMartOperator,
}
VIEW_OPERATORS: dict[str, type[ViewOperator]] = {
    "staging": StagingOperator,
    "secondary_staging": SecondaryStagingOperator,
}
