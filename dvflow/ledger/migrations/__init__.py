"""The steps that bring a ledger from each released format to the next.

A migration is a module with a function `upgrade(queries)`. Not every engine has transactions, so it must be safe to
kill after any statement and to run again. It spells out both formats itself and calls no code that may change later.
"""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass

from dvflow.ledger.queries import Queries


@dataclass(frozen=True)
class Migration:
    """The step to format `version`.

    Before its module runs, the ledger gets its `new_tables`, and its `new_columns`, each as a table and a column.
    """

    version: int
    module: str
    new_tables: tuple[str, ...] = ()
    new_columns: tuple[tuple[str, str], ...] = ()

    def run(self, queries: Queries) -> None:
        pkgutil.resolve_name(f"{self.module}:upgrade")(queries)


MIGRATIONS = [
    Migration(
        2,
        "dvflow.ledger.migrations.v2_fixed_codes",
        new_tables=("token_probes", "erasures", "comments", "announcements", "outcomes", "failing"),
        new_columns=(("deliveries", "started_at"), ("deliveries", "finished_at"), ("loads", "started_at")),
    ),
]


def latest_version() -> int:
    """The format that this dvflow writes."""
    return MIGRATIONS[-1].version


def after(version: int) -> list[Migration]:
    return [migration for migration in MIGRATIONS if migration.version > version]
