"""A loaded manifest, as the CLI and the orchestrators use it. `Project` is its public face."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from dvflow.errors import UsageError, did_you_mean
from dvflow.manifest import load_vault
from dvflow.model.dedup import Dedup
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units, tables_read
from dvflow.plan.selection import Selectors, select_units
from dvflow.plan.units import Unit

# Parsing a DAG needs no connection, so all that leads to one is imported inside the methods.
if TYPE_CHECKING:
    from dvflow.engines import Address
    from dvflow.session import RunOptions, Session

Database = str | os.PathLike[str] | None
_SENSOR_LOCK_WAIT = timedelta(seconds=2)  # enough for another sensor's look to end


def refuse_retired(model: SourceModel) -> None:
    if model.source.is_retired:
        raise UsageError(
            f"Source '{model.source.name}' is retired, so nothing would load this", "Remove 'retired' first."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Workspace:
    vault: Vault

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Workspace:
        return cls(load_vault(path))

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        return derive_units(self.vault)

    @cached_property
    def tables_read(self) -> dict[str, list[Relation]]:
        """The tables that each unit's rows come from, by unit id."""
        return tables_read(self.units)

    def plan(self, select: Selectors = None, exclude: Selectors = None) -> tuple[Unit, ...]:
        return select_units(self.units, select, exclude)

    def source_model(self, name: str) -> SourceModel:
        models = self.vault.source_models
        if name not in models:
            raise UsageError(f"Unknown source '{name}'", did_you_mean(name, models))
        return models[name]

    def source_models(self, name: str | None = None) -> list[SourceModel]:
        """The one that is named, or else all of them."""
        return list(self.vault.source_models.values()) if name is None else [self.source_model(name)]

    def dedup(self, name: str) -> Dedup:
        entries = {entry.name: entry for entry in self.vault.dedups}
        if name not in entries:
            raise UsageError(f"Unknown dedup entry '{name}'", did_you_mean(name, entries))
        return entries[name]

    def address(self, db: Database | Address) -> Address:
        """`db` defaults to `$DVFLOW_DB`, and then to `<name>.duckdb` beside the manifest."""
        from dvflow.engines import Address, parse_address

        if isinstance(db, Address):
            return db
        return parse_address(db or os.environ.get("DVFLOW_DB") or self.vault.directory / f"{self.vault.name}.duckdb")

    def session(self, db: Database | Address, options: RunOptions | None = None) -> Session:
        """It connects at its first statement."""
        from dvflow.session import Session

        return Session(self.vault, self.address(db), options)

    def reading(self, db: Database | Address) -> Session:
        """A session for work that writes nothing. A database file is opened read-only, and is never created."""
        return self.session(self.address(db).for_reading())

    def looking(self, db: Database | Address, options: RunOptions | None = None) -> Session:
        """A session for a sensor. It raises `LockedError` rather than wait more than a moment for any lock."""
        return self.session(replace(self.address(db), lock_wait=_SENSOR_LOCK_WAIT), options)

    def check_storage(self, sources: Iterable[str]) -> None:
        """Raises unless each of the sources has files on a storage that can take credentials."""
        for name in sources:
            if not self.source_model(name).source.files_url:
                raise UsageError(
                    f"Storage credentials are given for source '{name}', which has no remote files",
                    "Give them only for a source whose 'files' is a URL, such as s3://bucket/folder/*.csv.",
                )

    @contextmanager
    def amending(self, db: Database | Address, model: SourceModel) -> Iterator[Session]:
        """A session in which the source is deployed, so that its deliveries can be amended."""
        from dvflow.runner.deployment import deploy_source

        refuse_retired(model)
        with self.session(db) as session:
            deploy_source(session, model)
            yield session
