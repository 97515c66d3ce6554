"""Runs a vault in Airflow 3."""

from dvflow.errors import needs_extra

with needs_extra("airflow", "airflow"):
    import airflow.sdk  # noqa: F401

from dvflow.airflow.assets import table_asset
from dvflow.airflow.checking import VaultCheckOperator
from dvflow.airflow.graph import VaultDag, VaultTaskGroup
from dvflow.airflow.pushing import deliver
from dvflow.airflow.sensors import DedupCoverageSensor, ErrorMartSensor, SchemaDriftSensor, StreamHasDataSensor

__all__ = [
    "DedupCoverageSensor",
    "ErrorMartSensor",
    "SchemaDriftSensor",
    "StreamHasDataSensor",
    "VaultCheckOperator",
    "VaultDag",
    "VaultTaskGroup",
    "deliver",
    "table_asset",
]
