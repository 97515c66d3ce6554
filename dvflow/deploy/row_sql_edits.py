"""Judges an edit of `where`, `deleted_when`, an `expression` or a marker by what it says of the rows that have landed.

An edit that gives each of them the result that it has is safe. So a condition can learn of a new code, and a cast can
get a guard.
"""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.errors import BadValueError
from dvflow.ledger.deployments import Definition
from dvflow.model import names
from dvflow.model.columns import TEXT, Column
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.change_sql import IS_ORDINARY, expression_value, stated_by_deletions
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.tables import landed_type


def row_sql_of(source: Source) -> dict[str, str]:
    """The texts, by their stored codes."""
    conditions = {"where": source.where, "deleted_when": source.deleted_when, "truncated_when": source.truncated_when}
    texts = {key: sql.text for key, sql in conditions.items() if sql}
    for column in source.columns:
        if column.expression:
            texts[f"expression:{column.name}"] = column.expression.text
        if column.unchanged_marker:
            texts[f"unchanged_marker:{column.name}"] = column.unchanged_marker
    return texts


def unsafe_row_sql(session: Session, model: SourceModel, deployed: Definition) -> Iterator[str]:
    """Describes each edit under which some landed row would have been read differently."""
    dialect, wanted = session.dialect, row_sql_of(model.source)
    for code, differs in _differences(dialect, model.source, deployed):
        if wanted.get(code) == deployed.row_sql.get(code):
            continue
        key, _, name = code.partition(":")
        subject = f"the {key} of {name}" if name else f"'{key}'"
        try:
            count = session.engine.value(f"SELECT COUNT(*) FROM {_landed_rows(session, model)} WHERE {differs}")
        except BadValueError:
            yield f"{subject} was edited, and cannot be computed for a row that has landed"
            return
        if count:
            yield f"{subject} was edited, and gives another result for {count:,} of the rows that have landed"


def _differences(dialect: Dialect, source: Source, deployed: Definition) -> Iterator[tuple[str, str]]:
    """Each code, with a condition for the landed rows that today's manifest would treat in another way."""
    kind = "COALESCE(dv_row_kind, '')"
    was_judged = f"{kind} = 'filtered' OR (NOT dv_is_trapped AND {kind} <> 'absence')"
    passes = f"COALESCE({source.where or 'TRUE'}, FALSE)"
    yield "where", f"CASE WHEN {was_judged} THEN {passes} = ({kind} = 'filtered') END"
    for key, stored, others in (("truncated_when", "truncation", "''"), ("deleted_when", "deletion", "'truncation'")):
        holds = f"COALESCE({getattr(source, key) or 'FALSE'}, FALSE)"
        was_judged = f"NOT dv_is_trapped AND COALESCE(dv_row_kind, 'row') NOT IN ('absence', {others})"
        yield key, f"CASE WHEN {was_judged} THEN {holds} <> ({kind} = '{stored}') END"
    for column in source.columns:
        if column.name not in deployed.columns_from:
            continue
        name = dialect.quote(column.name)
        has_value = f"({_stating(source, column)}) AND dv_delivery_id >= {deployed.columns_from[column.name]}"
        if column.expression:
            value = expression_value(dialect, column)
            if column.unchanged_marker:
                has_value += f" AND COALESCE({value}, '') <> {dialect.literal(column.unchanged_marker)}"
            yield f"expression:{column.name}", f"CASE WHEN {has_value} THEN ({name} IS DISTINCT FROM {value}) END"
        if column.unchanged_marker and column.type == TEXT:
            marker = dialect.literal(column.unchanged_marker)
            yield f"unchanged_marker:{column.name}", f"{has_value} AND {name} = {marker}"


def _stating(source: Source, column: Column) -> str:
    """A condition for the landed rows in which the column's value counted."""
    if column not in source.with_inputs(stated_by_deletions(source)):
        return f"NOT dv_is_trapped AND {IS_ORDINARY}"
    accepted = "NOT dv_is_trapped AND COALESCE(dv_row_kind, '') <> 'absence'"
    filters = source.where and column in source.with_inputs(source.where.reads)
    return f"({accepted}) OR dv_row_kind = 'filtered'" if filters else accepted


def _landed_rows(session: Session, model: SourceModel) -> str:
    """The rows that are not retracted. A column that the edit is about to add is NULL in them."""
    dialect, landing = session.dialect, names.landing(model)
    stored = {column.name.casefold() for column in session.engine.columns(landing)}
    values = ["l.*"]
    for column in (Column("dv_row_kind", TEXT), *model.source.columns):
        if column.name.casefold() not in stored:
            values.append(f"{dialect.cast('NULL', landed_type(column))} AS {dialect.quote(column.name)}")
    retracted = session.ledger.deliveries.retracted_origins_query(model.source.name)
    return f"(SELECT {', '.join(values)} FROM {dialect.relation(landing)} l WHERE dv_origin_id NOT IN ({retracted})) r"
