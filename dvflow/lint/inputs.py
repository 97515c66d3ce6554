"""The SQL that is checked. Each text comes with its origin, which a violation names in place of a file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from dvflow.decoding import decode_or_refuse
from dvflow.deploy.change import views_in_order
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.model.vault import Vault
from dvflow.plan.derive import loaders
from dvflow.raw_vault.handler import loader_sql
from dvflow.runner.handlers import source_handlers
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp


def rendered_sql(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Yields the staging views, the views of business rules and the satellites' loads, as the project renders them."""
    stamp = Stamp(load_id="''", load_timestamp="NULL", run_id="''", jira_id="''", user_id="''")
    context = SqlContext(dialect, vault.settings)
    for model in vault.all_models:
        for view in views_in_order(source_handlers(model), context):
            name = view.relation.name
            if name.startswith(("stg_", "bv_")) and not name.startswith("stg_ar_"):
                yield f"rendered {view.relation}", f"CREATE VIEW {dialect.relation(view.relation)} AS {view.query}"
        for unit in loaders(model):
            if unit.kind in ("satellite", "reference"):
                sql = loader_sql(context, unit)
                yield f"rendered {unit.id}", sql.insert(sql.new_rows(), stamp)


def read_sql_file(path: Path) -> tuple[str, str]:
    try:
        return str(path), decode_or_refuse(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}", "Check the file.") from None
