"""Connections. A driver is imported only when its engine is opened."""

from __future__ import annotations

from importlib import import_module

from dvflow.engines.address import Address
from dvflow.engines.base import Engine
from dvflow.model.vault import Settings

_CLASSES = {
    "duckdb": "DuckDBEngine",
    "postgres": "PostgresEngine",
    "snowflake": "SnowflakeEngine",
    "databricks": "DatabricksEngine",
}

__all__ = ["Address", "Engine", "engine_type", "open_engine"]


def engine_type(address: Address) -> type[Engine]:
    found: type[Engine] = getattr(import_module(f"dvflow.engines.{address.engine}"), _CLASSES[address.engine])
    return found


def open_engine(address: Address, settings: Settings) -> Engine:
    return engine_type(address)(address, settings)
