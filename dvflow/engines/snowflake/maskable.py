"""The stored columns that hold a source's values as they are, and so are masked if those are personal.

What a user's own SQL makes of personal values is not among them, since dvflow cannot tell which columns those are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dvflow.model import names
from dvflow.model.columns import TEXT, Column, ColumnType
from dvflow.model.entities import Satellite
from dvflow.model.marts import Dimension, EnrichedMart, Mart
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.sqlgen.tables import landed_type


@dataclass(frozen=True)
class Maskable:
    """`is_retired` says that the column is a retired source's, whose tables a new database does not get."""

    table: Relation
    name: str
    type: ColumnType
    is_personal: bool
    is_retired: bool = False


def of_vault(vault: Vault) -> list[Maskable]:
    return [column for model in vault.source_models.values() for column in of_source(model, vault.marts)]


def of_source(model: SourceModel, marts: Iterable[Mart]) -> Iterator[Maskable]:
    """Those in the source's own tables, and those that the marts take from its satellites."""
    for table, name, column_type, is_personal in _stored_by(model):
        yield Maskable(table, name, column_type, is_personal, model.source.is_retired)
    for mart in marts:
        for satellite, column, name in _copied_by(mart):
            if satellite.source.name == model.source.name:
                yield Maskable(mart.relation, name, column.type, column.pii)


def personal_in(mart: Mart) -> list[Maskable]:
    return [Maskable(mart.relation, name, column.type, True) for _, column, name in _copied_by(mart) if column.pii]


def _stored_by(model: SourceModel) -> Iterator[tuple[Relation, str, ColumnType, bool]]:
    source = model.source
    yield names.landing(model), "dv_unmapped", TEXT, source.has_pii
    yield names.rejected_rows(model), "dv_surplus", TEXT, source.has_pii
    if source.is_upserted:
        yield names.seen_rows(model), "dv_row_key", TEXT, any(column.pii for column in source.key)
    landed_in = [names.landing(model)]
    if source.family:
        landed_in += [names.load_staging(model), names.persistent_staging(model)]
    for column in source.columns:
        for table in landed_in:
            yield table, column.name, landed_type(column), column.pii
        yield names.rejected_rows(model), column.name, TEXT, column.pii
    for satellite in model.satellites:
        named_table = model.settings.named(satellite.table)
        for column in satellite.payload:
            stored_name = named_table.stored_name(column.name) if named_table else column.name
            yield names.stored_table(model, satellite), stored_name, column.type, column.pii


def _copied_by(mart: Mart) -> Iterator[tuple[Satellite, Column, str]]:
    """Each satellite's column that the mart has, with its name there."""
    if isinstance(mart, Dimension):
        for attribute in mart.attributes:
            yield attribute.satellite, attribute.column, attribute.name
    elif isinstance(mart, EnrichedMart):
        for satellite, columns in mart.as_of:
            yield from ((satellite, column, column.name) for column in columns)
