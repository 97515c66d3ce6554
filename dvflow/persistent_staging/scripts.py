"""A staging family as the platforms' own procedures and notebooks, which run without dvflow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from dvflow.engines import DIALECTS
from dvflow.model import names
from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP
from dvflow.model.vault import SourceModel, Vault
from dvflow.persistent_staging.header import read_header
from dvflow.persistent_staging.projection import Projection
from dvflow.persistent_staging.tables import family_of, family_tables
from dvflow.sqlgen import ddl, templates
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.tables import Table, nullable

# The variables that hold the load timestamp and the audit id in each platform's scripts.
_STAMPS = {
    "snowflake": (":loaded_at", ":audit_id"),
    "databricks": ("", ":audit_id"),
    "fabric": ("@loaded_at", "@audit_id"),
}


def family_files(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text: one for every template under family/<dialect>/, a project's own included."""
    for model in vault.source_models.values():
        if model.source.family:
            for name, text in _source_files(vault, model, dialect):
                yield f"families/{model.source.name}/{name}", text


def projection(vault: Vault, model: SourceModel, dialect: Dialect, template: str) -> Projection:
    """Returns the projection for a script, in the dialect that the template's header names, if it names one."""
    dialect_name = read_header(template, model).get("dialect", dialect.name)
    script_dialect = DIALECTS[dialect_name](dialect.functions)
    load_timestamp, audit_id = _STAMPS.get(script_dialect.name, ("", ""))
    return Projection(script_dialect, model, vault.name, load_timestamp, audit_id)


def _source_files(vault: Vault, model: SourceModel, dialect: Dialect) -> Iterator[tuple[str, str]]:
    folder = f"family/{dialect.name}/"
    platform_templates = [name for name in templates.template_names(model.settings) if name.startswith(folder)]
    for template in platform_templates:
        if read_header(template, model).get("when") == "detect_deletes" and not family_of(model).detect_deletes:
            continue
        name = PurePosixPath(template).name
        if ".py." in name:  # a notebook
            name = name.removesuffix(".sql")
        yield name, projection(vault, model, dialect, template).render(template) + "\n"
    if platform_templates:
        yield "0_tables.sql", _tables_script(dialect, model)
    if dialect.name == "fabric":
        lakehouse = DIALECTS["databricks"](dialect.functions)
        yield "0_lakehouse_tables.sql", _tables_script(lakehouse, model)


def _tables_script(dialect: Dialect, model: SourceModel) -> str:
    """Returns the DDL of the family's tables, and of the log that its scripts write."""
    columns = nullable(table_name=TEXT, audit_id=TEXT, status=TEXT, row_count=INTEGER, logged_at=TIMESTAMP)
    log = Table(names.load_staging(model).sibling("load_log"), columns)
    statements = [dialect.create_schema(log.relation.schema)]
    statements += [ddl.create_table(dialect, model.settings, table) for table in (*family_tables(model), log)]
    return "".join(f"{statement};\n\n" for statement in statements)
