"""Where tables live."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Schema:
    name: str
    database: str | None = None

    def relation(self, name: str) -> Relation:
        return Relation(self, name)

    def __str__(self) -> str:
        return f"{self.database}.{self.name}" if self.database else self.name


@dataclass(frozen=True)
class Relation:
    """A table, view, stream or function."""

    schema: Schema
    name: str

    def sibling(self, name: str) -> Relation:
        return Relation(self.schema, name)

    def __str__(self) -> str:
        return f"{self.schema.name}.{self.name}"


@dataclass(frozen=True)
class Schemas:
    """One schema per layer. `extended_staging` holds the `stg_xt_*` views, when they are kept apart."""

    landing: Schema = Schema("landing")
    staging: Schema = Schema("staging")
    extended_staging: Schema | None = None
    vault: Schema = Schema("vault")
    errors: Schema = Schema("errors")
    marts: Schema = Schema("marts")
    ledger: Schema = Schema("dvflow")
