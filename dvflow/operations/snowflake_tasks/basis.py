"""What a source's tasks are written for. It is read from the warehouse, or else taken to be that of a new vault."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.deploy.definition import definition_of, merged, source_fingerprint
from dvflow.deploy.foundation import latest_deployment
from dvflow.deploy.logic import logic_of
from dvflow.engines.snowflake import stages
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.landing.readers.source_table import SourceTable
from dvflow.ledger.deployments import Definition
from dvflow.ledger.erasures import Scope
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.vault import SourceModel, Vault
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn

# How Snowflake describes a column that was declared as plain VARCHAR, INTEGER or TIMESTAMP.
_USUAL_TYPES = {"text": "VARCHAR(16777216)", "integer": "NUMBER(38,0)", "timestamp": "TIMESTAMP_NTZ(9)"}


@dataclass(frozen=True)
class Basis:
    """Each time a task runs, it checks that these facts still hold.

    Attributes:
        definition: The deployed definition, which says from which delivery on each later edit counts.
        columns: Those of the source's table. A row's fingerprint depends on all of their names and types.
        erased: What the keys meant that have been erased so far.
    """

    vault: Vault
    model: SourceModel
    context: SqlContext
    definition: Definition
    columns: list[StoredColumn]
    erased: tuple[Scope, ...] = ()

    @classmethod
    def assumed(cls, vault: Vault, model: SourceModel, dialect: Dialect) -> Basis:
        definition = merged(Definition(), definition_of(model), next_delivery=1)
        return cls(vault, model, SqlContext(dialect, model.settings), definition, _usual_columns(dialect, model))

    @classmethod
    def read(cls, session: Session, model: SourceModel) -> Basis:
        deployment = latest_deployment(session, model)
        wanted = (source_fingerprint(model), logic_of(model))
        if deployment is None or (deployment.fingerprint, deployment.definition.logic) != wanted:
            raise UsageError(
                f"Source '{model.source.name}' is not deployed as this manifest describes it",
                "Run `dvflow deploy` first.",
            )
        definition, columns = deployment.definition, SourceTable(session, model).columns()
        context = SqlContext(session.dialect, model.settings, definition.mapped, session.engine.columns)
        return cls(session.vault, model, context, definition, columns, tuple(session.ledger.erasures.scopes()))

    @property
    def dialect(self) -> Dialect:
        return self.context.dialect

    @property
    def landing(self) -> str:
        return self.dialect.relation(names.landing(self.model))

    @property
    def is_of_source(self) -> str:
        """The condition that picks the source's rows from a table of the ledger."""
        return f"source = {self.dialect.literal(self.model.source.name)}"

    def ledger(self, table: str) -> str:
        return self.dialect.relation(self.model.settings.schemas.ledger.relation(table))

    def of_source(self, table: str) -> str:
        """What follows FROM in a query for the source's rows in a table of the ledger."""
        return f"{self.ledger(table)} WHERE {self.is_of_source}"


def _usual_columns(dialect: Dialect, model: SourceModel) -> list[StoredColumn]:
    """The columns of the table that `ingest` makes, or of one that has just what the manifest declares."""

    def usual(column: Column) -> StoredColumn:
        return StoredColumn(dialect.fold(column.name), _USUAL_TYPES.get(column.type.name, dialect.type(column.type)))

    source = model.source
    if not source.ingest:
        return [usual(column) for column in source.columns if column.is_delivered and not column.deprecated]
    columns = [StoredColumn(dialect.fold(name), _USUAL_TYPES["text"]) for name in stages.column_names(dialect, model)]
    described = {"VARCHAR": _USUAL_TYPES["text"], "TIMESTAMP_NTZ": _USUAL_TYPES["timestamp"]}
    for name, (_, native) in stages.FILE_METADATA.items():
        columns.append(StoredColumn(dialect.fold(name), described.get(native, native)))
    return columns
