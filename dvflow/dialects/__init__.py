"""Pure SQL fragments: all that differs between engines in a generated statement."""

from __future__ import annotations

from dvflow.dialects.base import Dialect
from dvflow.dialects.databricks import DatabricksDialect
from dvflow.dialects.duckdb import DuckDBDialect
from dvflow.dialects.fabric import FabricDialect
from dvflow.dialects.postgres import PostgresDialect
from dvflow.dialects.snowflake import SnowflakeDialect

DIALECTS: dict[str, type[Dialect]] = {
    dialect.name: dialect
    for dialect in (DuckDBDialect, PostgresDialect, SnowflakeDialect, DatabricksDialect, FabricDialect)
}

__all__ = ["DIALECTS", "Dialect"]
