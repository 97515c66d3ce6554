"""Checks a SQL condition that a user wrote, which dvflow places inside its own statements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dvflow.errors import did_you_mean
from dvflow.manifest.report import Mistake, quote

if TYPE_CHECKING:
    from sqlglot import exp

_DIALECTS = ("duckdb", "snowflake", "postgres")


def parse_sql(text: str) -> exp.Expr:
    """Parse one statement or expression, in the first dialect that can read it. Raise `Mistake` if none can."""
    import sqlglot  # slow to import, so only a manifest with SQL loads it

    failures = []
    for dialect in _DIALECTS:
        try:
            trees = [tree for tree in sqlglot.parse(text, read=dialect) if tree and tree.key != "semicolon"]
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            failures.append(error)
            continue
        if len(trees) != 1:
            raise Mistake(f"The SQL has {len(trees)} statements", "Write exactly one.")
        return trees[0]
    where = ""
    if details := getattr(failures[0], "errors", None):
        where = f" near {quote(details[0]['highlight'])} on its line {details[0]['line']}"
    raise Mistake(f"The SQL cannot be read{where}", "Check its brackets, quotes and keywords.")


def condition_mistake(text: str, columns: Iterable[str], *, is_aggregate: bool = False) -> Mistake | None:
    """Return what is wrong with a condition over these columns, or None if nothing is."""
    from sqlglot import exp  # slow to import, so only a manifest with SQL loads it

    try:
        tree = parse_sql(text)
    except Mistake as mistake:
        return mistake
    if not isinstance(tree, exp.Condition) or isinstance(tree, exp.Query) or text.rstrip().endswith(";"):
        return Mistake("The SQL is not a condition", "Write one like credit >= 0, without a semicolon.")
    known = {name.casefold() for name in (*columns, "dv_applied_timestamp")}
    for node in tree.walk(prune=lambda node: isinstance(node, exp.Query | exp.Lambda)):
        if isinstance(node, exp.Column) and node.name.casefold() not in known and not node.table:
            return Mistake(f"The SQL names the unknown column {quote(node.name)}", did_you_mean(node.name, columns))
        if isinstance(node, exp.AggFunc) and not is_aggregate and not node.find_ancestor(exp.Window):
            return Mistake("A check sees one row at a time", "Remove the aggregate, or give it an OVER clause.")
    return None


def columns_named(text: str) -> set[str]:
    """Return the columns that a valid condition reads, in lower case."""
    from sqlglot import exp  # slow to import, so only a manifest with SQL loads it

    return {column.name.casefold() for column in parse_sql(text).find_all(exp.Column)}
