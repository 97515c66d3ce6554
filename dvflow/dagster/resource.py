"""The resource that tells the assets and sensors where the warehouse is."""

from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from dvflow.plan.window import Moment
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import RunOptions, Session, UnitResult


class VaultResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The warehouse that a vault is loaded into.

    Args:
        db: The database, as for `Project.run`. Dagster shows a resource's settings, so give an address that holds a
            password as `dg.EnvVar`.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
    """

    db: str | None = Field(None, description="Default: $DVFLOW_DB, then <name>.duckdb beside the manifest.")
    ddl: bool = Field(True, description="False runs on what a deploy has left, and creates nothing.")

    def deliver(
        self,
        project: Project,
        source: str,
        data: Any,
        *,
        applied_timestamp: Moment | None = None,
        run_id: str | None = None,
    ) -> "UnitResult":
        """Do what `Project.deliver` does, in this resource's warehouse. An upstream asset calls it.

        Args:
            project: The vault that has the source.
            source: The name of a source that has `pushed: true`.
            data: A pandas or Polars frame, an Arrow table, or a list of dicts.
            applied_timestamp: When the data was true, as for `Project.deliver`.
            run_id: The run id that the ledger notes, such as `context.run.run_id`.

        Returns:
            The `UnitResult` of the source's landing unit.

        Raises:
            DvflowError: If the delivery is held, or the arguments do not fit the source.
        """
        return project.deliver(
            source, data, applied_timestamp=applied_timestamp, db=self.db, run_id=run_id, ddl=self.ddl
        )

    def _session(self, project: Project, options: "RunOptions | None" = None) -> "Session":
        return workspace_of(project).session(self.db, options)
