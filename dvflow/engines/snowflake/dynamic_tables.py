"""Creates and refreshes Snowflake's dynamic tables. Neither may happen inside a transaction."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dvflow.engines.base import Engine
from dvflow.errors import DvflowError
from dvflow.model.relation import Relation
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class Refreshed:
    """What Snowflake reports after a refresh. `action` is INCREMENTAL, NO_DATA, FULL or REINITIALIZE."""

    mode: str
    state: str
    data_timestamp: datetime
    action: str


def create(
    engine: Engine,
    table: Relation,
    query: str,
    kind: str,
    *,
    lag: timedelta | None,
    mode: str,
    initialize: str = "on_create",
) -> None:
    """Creates a dynamic table on the warehouse for this `kind` of unit. Without a `lag`, only its unit refreshes it."""
    settings = engine.settings
    warehouse = settings.warehouse(kind) or engine.value("SELECT CURRENT_WAREHOUSE()")
    if not warehouse:
        raise DvflowError(f"The dynamic table {table} needs a warehouse", "Name one under 'warehouses'.")
    context = {"table": table, "query": query, "lag": lag, "mode": mode, "initialize": initialize}
    engine.execute(render("deploy/dynamic_table", engine.dialect, settings, warehouse=warehouse, **context))


def follow_warehouse(engine: Engine, table: Relation, kind: str) -> None:
    """Moves the table's refreshes to the warehouse that the manifest names for this `kind` of unit, if any."""
    if warehouse := engine.settings.warehouse(kind):
        _alter(engine, table, f"SET WAREHOUSE = {engine.dialect.quote(warehouse)}")


def suspend(engine: Engine, table: Relation) -> None:
    _alter(engine, table, "SUSPEND")


def resume(engine: Engine, table: Relation) -> None:
    _alter(engine, table, "RESUME")


def drop(engine: Engine, table: Relation) -> None:
    engine.execute(f"DROP DYNAMIC TABLE IF EXISTS {engine.dialect.relation(table)}")


def _alter(engine: Engine, table: Relation, action: str) -> None:
    engine.execute(f"ALTER DYNAMIC TABLE IF EXISTS {engine.dialect.relation(table)} {action}")


def refresh(engine: Engine, table: Relation) -> Refreshed:
    """Refreshes the table, waits for that to finish, and returns what Snowflake reports."""
    dialect = engine.dialect
    engine.run(f"ALTER DYNAMIC TABLE {dialect.relation(table)} REFRESH")
    name = dialect.fold(table.name)
    reply = engine.run(f"SHOW DYNAMIC TABLES LIKE {dialect.literal(name)} IN SCHEMA {dialect.schema(table.schema)}")
    shown = next((row for row in reply.records if row["name"] == name), None)
    catalog = f"{dialect.quote(table.schema.database)}." if table.schema.database else ""
    history = engine.rows(
        f"SELECT state, refresh_action FROM TABLE({catalog}information_schema.dynamic_table_refresh_history("
        f"NAME => {dialect.literal(dialect.relation(table))}))"
        " WHERE state IN ('SUCCEEDED', 'FAILED', 'UPSTREAM_FAILED') ORDER BY data_timestamp DESC LIMIT 1"
    )
    outcome, action = history[0] if history else (None, "")
    if not shown or not shown["data_timestamp"] or outcome != "SUCCEEDED":
        raise DvflowError(
            f"Snowflake reports no successful refresh of {table}",
            "See DYNAMIC_TABLE_REFRESH_HISTORY, and check that the role has MONITOR and OPERATE on it.",
        )
    moment = shown["data_timestamp"].astimezone(UTC).replace(tzinfo=None)
    return Refreshed(shown["refresh_mode"], shown["scheduling_state"], moment, action)
