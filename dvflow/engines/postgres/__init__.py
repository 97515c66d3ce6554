"""PostgreSQL."""

from __future__ import annotations

from dvflow.engines.backend import Backend
from dvflow.engines.postgres.address import read_address
from dvflow.engines.postgres.dialect import PostgresDialect

BACKEND = Backend(
    PostgresDialect,
    "dvflow.engines.postgres.driver:PostgresEngine",
    {"postgresql": read_address, "postgres": read_address},
)
