"""The resource that tells the assets and sensors where the warehouse is."""

from typing import TYPE_CHECKING

import dagster as dg
from pydantic import Field

from dvflow.project import Project, workspace_of

if TYPE_CHECKING:
    from dvflow.session import RunOptions, Session


class VaultResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The warehouse that a vault is loaded into.

    Args:
        db: The database, as for `Project.run`. Dagster shows a resource's settings, so give an address that holds a
            password as `dg.EnvVar`.
        ddl: With False, nothing is created or altered, and a unit that is not deployed fails.
    """

    db: str | None = Field(None, description="Default: $DVFLOW_DB, then <name>.duckdb beside the manifest.")
    ddl: bool = Field(True, description="False runs on what a deploy has left, and creates nothing.")

    def _session(self, project: Project, options: "RunOptions | None" = None) -> "Session":
        return workspace_of(project).session(self.db, options)
