"""PostgreSQL."""

from __future__ import annotations

from dvflow.engines.address import Address
from dvflow.engines.backend import Backend
from dvflow.engines.postgres.dialect import PostgresDialect


def _address(rest: str) -> Address:
    server_and_database = rest.rpartition("@")[2].partition("?")[0]
    return Address("postgres", f"postgresql://{server_and_database}", f"postgresql://{rest}")


BACKEND = Backend(
    PostgresDialect, "dvflow.engines.postgres.driver:PostgresEngine", {"postgresql": _address, "postgres": _address}
)
