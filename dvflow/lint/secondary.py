"""The rules for secondary staging views and for the loads that read them: DV-STG-SEC-001 to 005."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from dvflow.lint.statement import SECONDARY, Statement, Violation, columns_in
from dvflow.model import names
from dvflow.model.entities import LinkFeed

_COMPARING = (exp.EQ, exp.NEQ, exp.Group, exp.Window)
_STATE_COLUMNS = {"dv_status", "dv_start_date", "dv_end_date"}


def check(statement: Statement) -> Iterator[Violation]:
    tables = list(statement.tree.find_all(exp.Table))
    if isinstance(statement.tree, exp.Insert | exp.Merge | exp.Update | exp.Delete):
        if any(table.name.lower().startswith(SECONDARY) for table in tables):
            yield from _check_loader(statement)
    elif statement.query and statement.name.startswith(SECONDARY):
        yield from _check_reads_base_staging(statement, statement.query, tables)
        if statement.name.startswith("stg_ef_"):
            yield from _check_participants(statement)
            yield from _check_closing_rows(statement)
        if statement.name.startswith("stg_st_"):
            yield from _check_status_hashdiff(statement)


def _check_reads_base_staging(statement: Statement, query: exp.Query, tables: list[exp.Table]) -> Iterator[Violation]:
    landing = statement.vault.settings.schemas.landing.name.lower()
    landing_tables = [
        table for table in tables if table.db.lower() == landing and not table.name.lower().startswith(("stg_", "trp_"))
    ]
    if statement.model and statement.model.source.is_change_feed:
        # Deletions are not staged, so only the feed's own landing table can tell when a row went.
        own = names.landing(statement.model).name.lower()
        landing_tables = [table for table in landing_tables if table.name.lower() != own]
    other_names = {table.name.lower() for table in tables} - {statement.name}
    reads_staging = any(name.startswith("stg_") for name in other_names)
    if landing_tables or not reads_staging:
        yield statement.violation(
            "DV-STG-SEC-001",
            landing_tables[0] if landing_tables else query,
            f"{statement.name} goes past base staging",
            "Read the base staging view, and not landing.",
        )


def _check_participants(statement: Statement) -> Iterator[Violation]:
    """Checks that an effectivity view compares the hash key of every participant in its link."""
    compared = {name for node in statement.tree.find_all(*_COMPARING) for name in columns_in(node)}
    satellite = statement.satellite
    if satellite and not satellite.drivers and satellite.hashkey.lower() in compared:
        return  # without a driver, the link's own hash key stands for all of them
    feed = satellite.feed if satellite else None
    lacking = []
    if isinstance(feed, LinkFeed):
        for participant in feed.participants:
            if compared.isdisjoint({participant.link_column.lower(), participant.staged_hashkey.lower()}):
                lacking.append(participant.link_column)
    elif sum(name.startswith("dv_hashkey_hub_") for name in compared) < 2:
        lacking.append("the second participant")
    if lacking:
        yield statement.violation(
            "DV-STG-SEC-002",
            statement.tree,
            f"{statement.name} does not compare {', '.join(lacking)}",
            "Compare every participant's hash key.",
        )


def _check_closing_rows(statement: Statement) -> Iterator[Violation]:
    for select in statement.tree.find_all(exp.Select):
        values = {column.alias_or_name.lower(): column.unalias() for column in select.selects}
        start = values.get("dv_start_date")
        end = values.get("dv_end_date")
        is_closing = end is not None and columns_in(end) not in ([], ["dv_end_date"])
        if is_closing and start is not None and columns_in(start) != ["dv_start_date"]:
            yield statement.violation(
                "DV-STG-SEC-004",
                start,
                "A closing row gets a new start date",
                "Carry dv_start_date over from the open row.",
            )


def _check_status_hashdiff(statement: Statement) -> Iterator[Violation]:
    algorithm = statement.vault.settings.hash.algorithm
    for alias in statement.named("dv_hashdiff"):
        if isinstance(alias.this, exp.Column):
            continue
        strings = {literal.name for literal in alias.find_all(exp.Literal) if literal.is_string}
        letters = strings - {"hex", "UTF8"}  # these two are arguments of PostgreSQL's digests
        hashes_only_a_letter = letters and letters <= {"I", "D"} and not columns_in(alias)
        if not hashes_only_a_letter or _algorithm_of(alias.this) != algorithm:
            yield statement.violation(
                "DV-STG-SEC-003",
                alias,
                "The status hashdiff is not that of 'I' or 'D'",
                f"Hash the letter alone, with {algorithm}.",
            )


def _algorithm_of(expression: exp.Expr) -> str | None:
    """The hash algorithm that an expression names, in any engine's spelling."""
    text = expression.sql().lower().replace("_", "")
    for spelling, algorithm in (("md5", "md5"), ("sha2", "sha256"), ("sha", "sha1")):
        if spelling in text:
            return algorithm
    return None


def _check_loader(statement: Statement) -> Iterator[Violation]:
    remedy = "Load with the one standard INSERT, and keep the logic in secondary staging."
    if not isinstance(statement.tree, exp.Insert):
        yield statement.violation("DV-STG-SEC-005", statement.tree, "The loader changes stored rows", remedy)
    for node in statement.tree.find_all(exp.Predicate):
        sides = (side for side in (node.this, node.expression) if isinstance(side, exp.Column))
        if used := _STATE_COLUMNS.intersection(side.name.lower() for side in sides):
            yield statement.violation(
                "DV-STG-SEC-005", node, f"The loader decides by {', '.join(sorted(used))}", remedy
            )
