"""Checks the staging doctrine in the manifest, the project's templates, the SQL that they render and any SQL files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dvflow.lint import base_staging, manifest, overrides, secondary
from dvflow.lint.inputs import read_sql_file, rendered_sql
from dvflow.lint.statement import Violation, statements_of
from dvflow.model.vault import Vault
from dvflow.sqlgen.dialect import Dialect

__all__ = ["Violation", "lint"]


def lint(vault: Vault, dialect: Dialect, files: Sequence[Path]) -> list[Violation]:
    """Returns each violation once. Raises a `UsageError` if a file cannot be read or a template fails."""
    violations = [*manifest.check(vault), *overrides.check(vault)]
    texts = [*rendered_sql(vault, dialect), *map(read_sql_file, files)]
    for origin, text in texts:
        for statement in statements_of(origin, text, dialect.name, vault):
            violations += base_staging.check(statement)
            violations += secondary.check(statement)
    return list(dict.fromkeys(violations))
