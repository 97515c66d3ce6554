"""Databricks and other Spark engines, through Spark Connect."""

from __future__ import annotations

from dvflow.engines.address import Address
from dvflow.engines.backend import Backend
from dvflow.engines.databricks.dialect import DatabricksDialect


def _address(rest: str) -> Address:
    """Reads `SERVER;KEY=VALUE;…`. The setting `location` is dvflow's own, and the others go to Spark."""
    server, *settings = rest.split(";")
    options = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key in ("location", "token"):
            options[key] = value
    for_spark = [setting for setting in settings if not setting.startswith("location=")]
    return Address("databricks", f"sc://{server}", ";".join([f"sc://{server}", *for_spark]), options)


BACKEND = Backend(
    DatabricksDialect, "dvflow.engines.databricks.driver:DatabricksEngine", {"sc": _address, "databricks": _address}
)
