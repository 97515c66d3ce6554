"""Databricks and other Spark engines, through Spark Connect."""

from __future__ import annotations

import re

from dvflow.engines.address import SERVER_PATTERN, Address
from dvflow.engines.backend import Backend
from dvflow.engines.databricks.dialect import DatabricksDialect
from dvflow.errors import UsageError

# Spark's client quotes an address or a setting that it cannot read, so it is given none.
_ADDRESS = rf"{SERVER_PATTERN}/?(?:;location=[^;]*|;[\w.-]+=[^;=]*)*;?"


def _address(rest: str) -> Address:
    """Reads `SERVER;KEY=VALUE;…`. The setting `location` is dvflow's own, and the others go to Spark."""
    if not re.fullmatch(_ADDRESS, rest) or rest.startswith((":", "/", ";")):
        raise UsageError(
            "The Spark Connect address cannot be read. It is not shown, as it may hold a token",
            "Write sc://HOST:PORT/;token=TOKEN;KEY=VALUE. In a value, write = as %3D and ; as %3B.",
        )
    server, *settings = rest.split(";")
    options = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key in ("location", "token"):
            options[key] = value
    for_spark = [setting for setting in settings if not setting.startswith("location=")]
    # Without the slash, Spark's client would take the settings for a part of the host or port.
    target = ";".join([f"sc://{server.removesuffix('/')}/", *filter(None, for_spark)])
    return Address("databricks", f"sc://{server}", target, options)


BACKEND = Backend(
    DatabricksDialect, "dvflow.engines.databricks.driver:DatabricksEngine", {"sc": _address, "databricks": _address}
)
