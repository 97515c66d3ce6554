"""The subqueries that DuckDB runs and Snowflake's manual rules out."""

import sqlglot
from sqlglot import exp


def misplaced_subqueries(statements):
    """IN with a subquery, and a correlated EXISTS, must be conditions of WHERE that no OR or CASE encloses."""
    misplaced = []
    for sql in set(statements):
        if "SELECT" not in sql or not (" IN (" in sql or "EXISTS (" in sql):
            continue
        for node in sqlglot.parse_one(sql, "snowflake").find_all(exp.In, exp.Exists):
            is_limited = node.args.get("query") if isinstance(node, exp.In) else _is_correlated(node)
            if is_limited and not _is_condition_of_where(node):
                misplaced.append(node.sql())
    return misplaced


def _is_condition_of_where(node):
    place = node.parent
    while isinstance(place, exp.Not | exp.Paren):  # its own negation, but not that of an AND around it
        place = place.parent
    while isinstance(place, exp.And | exp.Paren):
        place = place.parent
    return isinstance(place, exp.Where)


def _is_correlated(query):
    own = {table.alias_or_name.upper() for table in query.find_all(exp.Table, exp.Subquery)}
    return any(column.table and column.table.upper() not in own for column in query.find_all(exp.Column))
