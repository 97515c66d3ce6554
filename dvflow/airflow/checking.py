"""Reconciliation as a task."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from airflow.sdk import Context

from dvflow.airflow.compat import Stats
from dvflow.airflow.connections import Warehouse
from dvflow.airflow.stopping import StoppableOperator
from dvflow.errors import DvflowError
from dvflow.plan.selection import Selectors
from dvflow.project import Database, Project, workspace_of

_FINDINGS_SHOWN = 10


class VaultCheckOperator(StoppableOperator):
    """Reconciles the vault with what was delivered, as `dvflow check` does. It needs only the right to read.

    On any finding it fails without a retry. Its XCom `findings` has each one's `check`, `table`, `count` and `meaning`.

    Args:
        project: The vault to check.
        db: The database, as for `Project.run`.
        conn_id: An Airflow connection, in place of `db`.
        select: The units whose tables to check, as for `Project.plan`. Default: all.
        exclude: The units to leave out.
        **operator_kwargs: The arguments of Airflow's `BaseOperator`, such as `task_id`.

    Raises:
        DvflowError: If a selector matches no unit, or both `db` and `conn_id` are given.
    """

    def __init__(
        self,
        *,
        project: Project,
        db: Database = None,
        conn_id: str | None = None,
        select: Selectors = None,
        exclude: Selectors = None,
        **operator_kwargs: Any,
    ) -> None:
        super().__init__(**operator_kwargs)
        self.project = project
        self.warehouse = Warehouse(db, conn_id)
        self.units = project.plan(select, exclude)

    def execute(self, context: Context) -> None:
        from dvflow.operations.check import check_units  # parsing a DAG does not need it

        with self.working_in(lambda: workspace_of(self.project).reading(self.warehouse.address())) as session:
            findings = check_units(session, self.units)
            context["ti"].xcom_push("findings", [asdict(finding) for finding in findings])
            Stats.gauge("dvflow.findings", len(findings), tags={"vault": self.project.name})
            for finding in findings:
                self.log.error("%s", finding)
            if findings:
                shown = "; ".join(map(str, findings[:_FINDINGS_SHOWN]))
                raise DvflowError(f"The vault differs from what was delivered. {shown}", "The log has every finding.")
        self.log.info("No findings")
