"""The staging doctrine, checked on syntax trees: of dvflow's own SQL as a project renders it, and of hand-written SQL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from dvflow.deploy.change import views_in_order
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.lint import base_staging, secondary
from dvflow.lint.overrides import idle_overrides
from dvflow.lint.statement import Violation, statements_of
from dvflow.model.vault import Vault
from dvflow.persistent_staging.projection import undeclared_roots
from dvflow.plan.derive import loaders
from dvflow.raw_vault.handler import loader_sql
from dvflow.runner.handlers import source_handlers
from dvflow.sqlgen import templates
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp

__all__ = ["Violation", "lint"]


def lint(vault: Vault, dialect: Dialect, files: Sequence[Path]) -> list[Violation]:
    found = list(_manifest(vault))
    for origin, text in (*_rendered(vault, dialect), *map(_read, files)):
        for statement in statements_of(origin, text, dialect.name, vault):
            found += [*base_staging.check(statement), *secondary.check(statement)]
    return list(dict.fromkeys(found))


def _manifest(vault: Vault) -> Iterator[Violation]:
    for satellite in vault.satellites:
        if (
            (applied := satellite.source.applied_column) in satellite.attributes
            and satellite.kind.has_one_row_per_key
            and applied
        ):
            message = (
                f"{satellite.table} hashes {applied.name}, its applied timestamp, so every delivery is a new version"
            )
            yield Violation(
                "DV-STG-HASHDIFF", "warning", "the manifest", satellite.line, message, "Take it out of 'attributes'."
            )
    for name, problem in idle_overrides(vault.settings):
        yield Violation("DV-TPL-UNUSED", "warning", name, 1, "This override has no effect", problem)
    for model in (model for model in vault.source_models.values() if model.source.family):
        for name in (
            name
            for name in templates.template_names(vault.settings)
            if name.startswith("family/") and "extraction" not in name
        ):
            for root in undeclared_roots(name, model):
                yield Violation(
                    "DV-TPL-ROOT",
                    "warning",
                    name,
                    1,
                    f"It reads '{root}', which is not one of its roots",
                    "Use a declared root.",
                )
        break


def _rendered(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, str]]:
    stamp = Stamp("''", "NULL", "''", "''", "''")
    context = SqlContext(dialect, vault.settings)
    for model in vault.all_models:
        for view in views_in_order(source_handlers(model), context):
            if view.relation.name.startswith(("stg_", "bv_")) and not view.relation.name.startswith("stg_ar_"):
                yield f"rendered {view.relation}", f"CREATE VIEW {dialect.relation(view.relation)} AS {view.query}"
        for unit in (unit for unit in loaders(model) if unit.kind == "satellite"):
            sql = loader_sql(context, unit)
            yield f"rendered {unit.id}", sql.insert(sql.new_rows(), stamp)


def _read(path: Path) -> tuple[str, str]:
    try:
        data = path.read_bytes()
        return str(path), data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(
            f"{path} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8')}", "Check the file."
        ) from None
