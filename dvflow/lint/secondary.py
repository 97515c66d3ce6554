"""DV-STG-SEC-001 to 005."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from dvflow.lint.statement import SECONDARY, Statement, Violation, columns_in
from dvflow.model.entities import LinkFeed

_COMPARING = (exp.EQ, exp.NEQ, exp.Group, exp.Window)
_OWN_COLUMNS = {"dv_status", "dv_start_date", "dv_end_date"}


def check(statement: Statement) -> Iterator[Violation]:
    tables = list(statement.tree.find_all(exp.Table))
    if isinstance(statement.tree, exp.Insert | exp.Merge | exp.Update | exp.Delete):
        if any(table.name.lower().startswith(SECONDARY) for table in tables):
            yield from _loader(statement)
    elif statement.query and statement.name.startswith(SECONDARY):
        landing = statement.vault.settings.schemas.landing.name.lower()
        wrong = [
            table
            for table in tables
            if table.db.lower() == landing and not table.name.lower().startswith(("stg_", "trp_"))
        ]
        if wrong or not any(
            table.name.lower().startswith("stg_") and table.name.lower() != statement.name for table in tables
        ):
            yield statement.violation(
                "DV-STG-SEC-001",
                wrong[0] if wrong else statement.query,
                f"{statement.name} goes past base staging",
                "Read the base staging view, and not landing.",
            )
        yield from _effectivity(statement) if statement.name.startswith("stg_ef_") else ()
        yield from _status(statement) if statement.name.startswith("stg_st_") else ()


def _effectivity(statement: Statement) -> Iterator[Violation]:
    compared = {name for node in statement.tree.find_all(*_COMPARING) for name in columns_in(node)}
    feed = statement.satellite.feed if statement.satellite else None
    if isinstance(feed, LinkFeed):
        lacking = [
            one.link_column
            for one in feed.participants
            if not compared & {one.link_column.lower(), one.staged_hashkey.lower()}
        ]
    else:
        lacking = ["the second participant"] * (sum(name.startswith("dv_hashkey_hub_") for name in compared) < 2)
    if lacking:
        yield statement.violation(
            "DV-STG-SEC-002",
            statement.tree,
            f"It does not compare {', '.join(lacking)}",
            "Compare every participant's hash key.",
        )
    for select in statement.tree.find_all(exp.Select):
        values = {one.alias_or_name.lower(): one.unalias() for one in select.selects}
        start, end = values.get("dv_start_date"), values.get("dv_end_date")
        is_closing = end is not None and columns_in(end) not in ([], ["dv_end_date"])
        if is_closing and start is not None and columns_in(start) != ["dv_start_date"]:
            yield statement.violation(
                "DV-STG-SEC-004",
                start,
                "A closing row gets a new start date",
                "Carry dv_start_date over from the open row.",
            )


def _status(statement: Statement) -> Iterator[Violation]:
    algorithm = statement.vault.settings.hash.algorithm
    for alias in statement.named("dv_hashdiff"):
        if isinstance(alias.this, exp.Column):
            continue
        letters = {one.name for one in alias.find_all(exp.Literal) if one.is_string} - {"hex", "UTF8"}
        text = alias.this.sql().lower().replace("_", "")
        used = "md5" if "md5" in text else "sha256" if "sha2" in text else "sha1" if "sha" in text else None
        if columns_in(alias) or not letters or not letters <= {"I", "D"} or used != algorithm:
            yield statement.violation(
                "DV-STG-SEC-003",
                alias,
                "The status hashdiff is not that of 'I' or 'D'",
                f"Hash the letter alone, with {algorithm}.",
            )


def _loader(statement: Statement) -> Iterator[Violation]:
    remedy = "Load with the one standard INSERT, and keep the logic in secondary staging."
    if not isinstance(statement.tree, exp.Insert):
        yield statement.violation("DV-STG-SEC-005", statement.tree, "The loader changes stored rows", remedy)
    for node in statement.tree.find_all(exp.Predicate):
        sides = (side for side in (node.this, node.expression) if isinstance(side, exp.Column))
        if used := _OWN_COLUMNS.intersection(side.name.lower() for side in sides):
            yield statement.violation(
                "DV-STG-SEC-005", node, f"The loader decides by {', '.join(sorted(used))}", remedy
            )
