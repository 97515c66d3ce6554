"""Runs a vault in Dagster."""

from dvflow.errors import needs_extra

with needs_extra("dagster", "dagster"):
    import dagster  # noqa: F401

from dvflow.dagster.assets import vault_assets
from dvflow.dagster.component import VaultComponent
from dvflow.dagster.definitions import vault_definitions
from dvflow.dagster.resource import VaultResource

__all__ = ["VaultComponent", "VaultResource", "vault_assets", "vault_definitions"]
