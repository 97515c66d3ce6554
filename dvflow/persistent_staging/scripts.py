"""A staging family as the platforms' own procedures and notebooks, which run without dvflow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from dvflow.engines import DIALECTS
from dvflow.model import names
from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP
from dvflow.model.vault import SourceModel, Vault
from dvflow.persistent_staging.projection import Projection, roles_of
from dvflow.persistent_staging.tables import family_tables
from dvflow.sqlgen import ddl, templates
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.tables import Table, nullable

_STAMPS = {
    "snowflake": (":loaded_at", ":audit_id"),
    "databricks": ("", ":audit_id"),
    "fabric": ("@loaded_at", "@audit_id"),
}


def family_files(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Each file's path and text: one for every template under family/<dialect>/, a project's own included."""
    for model in (model for model in vault.source_models.values() if model.source.family):
        found = [
            name for name in templates.template_names(model.settings) if name.startswith(f"family/{dialect.name}/")
        ]
        for template in found:
            roles = roles_of(template, model)
            if roles.get("when") == "detect_deletes" and not (
                model.source.family and model.source.family.detect_deletes
            ):
                continue
            name = PurePosixPath(template).name
            yield (
                f"families/{model.source.name}/{name.removesuffix('.sql') if '.py.' in name else name}",
                projection(vault, model, dialect, template).render(template) + "\n",
            )
        if found:
            yield (
                f"families/{model.source.name}/0_tables.sql",
                "".join(f"{sql};\n\n" for sql in table_statements(dialect, model)),
            )
        if dialect.name == "fabric":
            lakehouse = DIALECTS["databricks"](dialect.functions)
            yield (
                f"families/{model.source.name}/0_lakehouse_tables.sql",
                "".join(f"{sql};\n\n" for sql in table_statements(lakehouse, model)),
            )


def projection(vault: Vault, model: SourceModel, dialect: Dialect, template: str) -> Projection:
    own = DIALECTS[roles_of(template, model).get("dialect", dialect.name)](dialect.functions)
    return Projection(own, model, vault.name, *_STAMPS.get(own.name, ("", "")))


def table_statements(dialect: Dialect, model: SourceModel) -> list[str]:
    columns = nullable(table_name=TEXT, audit_id=TEXT, status=TEXT, row_count=INTEGER, logged_at=TIMESTAMP)
    log = Table(names.load_staging(model).sibling("load_log"), columns)
    made = [ddl.create_table(dialect, model.settings, table) for table in (*family_tables(model), log)]
    return [dialect.create_schema(log.relation.schema), *made]
