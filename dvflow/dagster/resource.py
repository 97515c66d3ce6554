"""The resource that tells the assets and sensors where the warehouse is."""

from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from dvflow.dagster.storage import as_setting, resolved
from dvflow.plan.window import Moment
from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import UnitResult


class VaultResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The warehouse that a vault is loaded into.

    Args:
        db: The database, as for `Project.run`. Dagster shows a resource's settings, so give an address that holds a
            password as `dg.EnvVar`.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
        storage_options: By source, the options for the fsspec driver of its files. Give each secret as `dg.EnvVar`.
    """

    db: str | None = Field(None, description="Default: $DVFLOW_DB, then <name>.duckdb beside the manifest.")
    ddl: bool = Field(True, description="False runs on what a deploy has left, and creates nothing.")
    storage_options: dict[str, Any] = Field({}, description="By source, the options of its files' storage.")

    def __init__(self, **settings: Any) -> None:
        # Dagster keeps the arguments as they are given, and resolves no variable inside a free-form mapping.
        if by_source := settings.get("storage_options"):
            settings["storage_options"] = {name: as_setting(name, options) for name, options in by_source.items()}
        super().__init__(**settings)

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

    def _storage_options(self, project: Project) -> dict[str, Any]:
        workspace_of(project).check_storage(self.storage_options)
        return {source: resolved(source, setting) for source, setting in self.storage_options.items()}
