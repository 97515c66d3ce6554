"""Snowflake, with its streams, stages, dynamic tables and masking policies. Only `driver` imports the connector."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, unquote

from dvflow.engines.address import Address, has_secret_setting
from dvflow.engines.backend import Backend
from dvflow.engines.snowflake.dialect import SnowflakeDialect
from dvflow.errors import UsageError


def _address(rest: str) -> Address:
    connection_name, _, query = rest.partition("?")
    options = dict(parse_qsl(query))
    # After a wrong separator, a secret becomes part of a name or a value, which errors quote.
    has_stray_secret = any(has_secret_setting(value) for value in options.values())
    if "@" in rest or not re.fullmatch(r"[^:;&=]+", connection_name) or has_stray_secret:
        raise UsageError(
            "A snowflake address is snowflake://CONNECTION_NAME",
            "Put the account, user and secret in a named connection: see docs/snowflake.md.",
        )
    return Address("snowflake", f"snowflake://{connection_name}", unquote(connection_name), options)


BACKEND = Backend(SnowflakeDialect, "dvflow.engines.snowflake.driver:SnowflakeEngine", {"snowflake": _address})
