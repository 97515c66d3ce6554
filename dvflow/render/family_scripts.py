"""A staging family as the platforms' own procedures and notebooks, which run without dvflow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from dvflow.dialects import DIALECTS, Dialect
from dvflow.model import names
from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP
from dvflow.model.vault import Flow, Vault
from dvflow.render import objects, templates
from dvflow.render.family import Projection, family_tables, roles_of
from dvflow.render.tables import Table, nullable

_STAMPS = {
    "snowflake": (":loaded_at", ":audit_id"),
    "databricks": ("", ":audit_id"),
    "fabric": ("@loaded_at", "@audit_id"),
}


def family_files(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Each file's path and text: one for every template under family/<dialect>/, a project's own included."""
    for flow in (flow for flow in vault.flows.values() if flow.source.family):
        found = [name for name in templates.template_names(flow.settings) if name.startswith(f"family/{dialect.name}/")]
        for template in found:
            roles = roles_of(template, flow)
            if roles.get("when") == "detect_deletes" and not (flow.source.family and flow.source.family.detect_deletes):
                continue
            name = PurePosixPath(template).name
            yield (
                f"families/{flow.source.name}/{name.removesuffix('.sql') if '.py.' in name else name}",
                projection(vault, flow, dialect, template).render(template) + "\n",
            )
        if found:
            yield (
                f"families/{flow.source.name}/0_tables.sql",
                "".join(f"{sql};\n\n" for sql in table_statements(dialect, flow)),
            )
        if dialect.name == "fabric":
            lakehouse = DIALECTS["databricks"](dialect.functions)
            yield (
                f"families/{flow.source.name}/0_lakehouse_tables.sql",
                "".join(f"{sql};\n\n" for sql in table_statements(lakehouse, flow)),
            )


def projection(vault: Vault, flow: Flow, dialect: Dialect, template: str) -> Projection:
    own = DIALECTS[roles_of(template, flow).get("dialect", dialect.name)](dialect.functions)
    return Projection(own, flow, vault.name, *_STAMPS.get(own.name, ("", "")))


def table_statements(dialect: Dialect, flow: Flow) -> list[str]:
    columns = nullable(table_name=TEXT, audit_id=TEXT, status=TEXT, row_count=INTEGER, logged_at=TIMESTAMP)
    log = Table(names.load_staging(flow).sibling("load_log"), columns)
    made = [objects.create_table(dialect, flow.settings, table) for table in (*family_tables(flow), log)]
    return [objects.create_schema(dialect, log.relation.schema), *made]
