"""SQL for what a source's rows mean: their kind, their key, their order and their computed values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dvflow.model.columns import TEXT, Column
from dvflow.model.source import Source
from dvflow.model.vault import HashSettings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.recipe import Operand, Recipe

IS_ORDINARY = "dv_row_kind IS NULL"
"""Landing's dv_row_kind is otherwise 'filtered', 'deletion', 'truncation', or 'absence' for a row that left a table."""


def expression_value(dialect: Dialect, column: Column) -> str:
    """A computed column in its declared type. Blank text is NULL, as it is in a delivered column."""
    value = dialect.cast(str(column.expression), column.type)
    return f"CASE WHEN {dialect.trim(value)} <> '' THEN {value} END" if column.type == TEXT else value


def row_key(dialect: Dialect, columns: Sequence[Column]) -> str:
    """The text that identifies a row of the source, or NULL if all of its key is. It is part of the stored format."""
    recipe = Recipe(dialect, HashSettings())
    return f"NULLIF({recipe.diff_input(recipe.operands(columns))}, '')"


def position(dialect: Dialect, column: Column) -> str:
    """A change feed's `order_by` column, in a form that sorts. Log positions that come as text sort as numbers.

    Letters count as digits, or the hexadecimal 10 would be padded and 0F not.
    """
    value = dialect.quote(column.name)
    if column.type != TEXT:
        return value
    text = dialect.trim(value)
    halves = (f"LPAD(UPPER(SPLIT_PART({text}, '/', {half})), 8, '0')" for half in (1, 2))
    return dialect.bytewise(
        f"(CASE WHEN {dialect.matches(text, '[0-9][0-9A-Za-z]{0,63}')} THEN LPAD({text}, 64, '0')"
        f" WHEN {dialect.matches(text, '[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}')} THEN {' || '.join(halves)}"
        f" ELSE {value} END)"
    )


def unchanged_entry(dialect: Dialect, column: Column) -> str:
    """What landing's dv_unchanged holds for each column in which the row had the `unchanged_marker`."""
    return dialect.literal(f"[{column.name}]")


def is_unchanged(dialect: Dialect, column: Column) -> str:
    return f"POSITION({unchanged_entry(dialect, column)} IN dv_unchanged) > 0"


def with_marker(dialect: Dialect, column: Column, text: str) -> str:
    """The text of a landed value, or the marker again if that is what the row had."""
    if not column.unchanged_marker:
        return text
    return f"CASE WHEN {is_unchanged(dialect, column)} THEN {dialect.literal(column.unchanged_marker)} ELSE {text} END"


def as_stated(dialect: Dialect, columns: Iterable[Column]) -> list[Operand]:
    """The columns as the row stated them, without the values that dvflow has filled in for markers."""
    operands = []
    for column in columns:
        value = dialect.quote(column.name)
        if column.unchanged_marker:
            operands.append((f"CASE WHEN {is_unchanged(dialect, column)} THEN 'unchanged' END", TEXT))
            value = f"CASE WHEN {is_unchanged(dialect, column)} THEN NULL ELSE {value} END"
        operands.append((value, column.type))
    return operands


def stated_by_deletions(source: Source) -> set[str]:
    """The names of the columns that even a deletion must have right."""
    placing = (*source.key, *source.order_by, source.applied_column, source.record_source_column)
    conditions = (source.where, source.deleted_when, source.truncated_when)
    return {column.name for column in placing if column} | {name for sql in conditions if sql for name in sql.reads}
