"""Snowflake, with its streams, stages, dynamic tables and masking policies. Only `driver` imports the connector."""

from __future__ import annotations

from urllib.parse import parse_qsl, unquote

from dvflow.engines.address import Address
from dvflow.engines.backend import Backend
from dvflow.engines.snowflake.dialect import SnowflakeDialect
from dvflow.errors import UsageError


def _address(rest: str) -> Address:
    connection_name, _, query = rest.partition("?")
    if "@" in rest or not connection_name:
        raise UsageError(
            "A snowflake address is snowflake://CONNECTION_NAME",
            "Put the account, user and secret in a named connection: see docs/engines.md.",
        )
    return Address("snowflake", f"snowflake://{connection_name}", unquote(connection_name), dict(parse_qsl(query)))


BACKEND = Backend(SnowflakeDialect, "dvflow.engines.snowflake.driver:SnowflakeEngine", {"snowflake": _address})
