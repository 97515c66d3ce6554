"""Parses SQL into statements, and finds the part of the manifest that each one's name refers to."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

import sqlglot
from sqlglot import exp

from dvflow.lint.lineage import name_outputs
from dvflow.model import names
from dvflow.model.entities import Satellite
from dvflow.model.vault import SourceModel, Vault

SECONDARY = ("stg_ef_", "stg_st_", "stg_rt_", "stg_xt_", "stg_ma_")
_SQLGLOT_DIALECTS = {"fabric": "tsql"}


@dataclass(frozen=True)
class Violation:
    """One broken rule, with its place. `severity` is "error" or "warning"."""

    rule: str
    severity: str
    file: str
    line: int
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity} {self.rule}: {self.message}. {self.remedy}"


@dataclass(frozen=True)
class Statement:
    """One parsed statement.

    Attributes:
        origin: The file that it came from, or what it was rendered for.
        name: The view or table that it creates or fills, or else its file's name, in lower case.
        tree: Its syntax tree.
        vault: The manifest that it is checked against.
        model: The source that has a staging view of that name, if there is one.
        satellite: The satellite whose secondary staging view has that name, if there is one.
        error: The violation to report if the text could not be parsed.
    """

    origin: str
    name: str
    tree: exp.Expr
    vault: Vault
    model: SourceModel | None = None
    satellite: Satellite | None = None
    error: Violation | None = None

    @property
    def query(self) -> exp.Query | None:
        """The query that defines the view or fills the staging table, or the statement itself if it is a query."""
        node: exp.Expr | None = self.tree
        if isinstance(node, exp.Create) or (isinstance(node, exp.Insert) and self.name.startswith("stg_")):
            node = node.expression
        return node.unnest() if isinstance(node, exp.Query) else None  # type: ignore[return-value]

    def named(self, *prefixes: str) -> Iterator[exp.Alias]:
        """Yields every aliased expression, at any depth, whose name starts with one of the prefixes."""
        return (alias for alias in self.tree.find_all(exp.Alias) if alias.alias.lower().startswith(prefixes))

    def violation(self, rule: str, node: exp.Expr, message: str, remedy: str, severity: str = "error") -> Violation:
        """A violation at the first line of `node`, or of its nearest ancestor that has a line."""
        lines = [part.meta["line"] for part in node.walk() if "line" in part.meta]
        if not lines and node.parent:
            return self.violation(rule, node.parent, message, remedy, severity)
        return Violation(rule, severity, self.origin, min(lines, default=1), message, remedy)


def statements_of(origin: str, text: str, dialect: str, vault: Vault) -> Iterator[Statement]:
    """Yields the statements to check in a text. One that cannot be parsed has an `error`."""

    def unreadable(line: int) -> Statement:
        remedy = "Correct it, or name its --dialect. Nothing in it was checked."
        violation = Violation("DV-SQL", "error", origin, line, f"This cannot be read as {dialect} SQL", remedy)
        return Statement(origin, "", exp.Null(), vault, error=violation)

    try:
        trees = _parsed(text, dialect)
    except sqlglot.errors.SqlglotError as error:
        yield unreadable(next((detail["line"] for detail in getattr(error, "errors", ())), 1))
        return
    creates_views = any(isinstance(tree, exp.Create) and tree.expression for tree in trees)
    for tree in trees:
        # sqlglot keeps a statement that it does not understand as a command, which may hide a query.
        if isinstance(tree, exp.Command) and re.search(r"(?i)\bselect\b", tree.text("expression")):
            if tree.name.upper() != "GRANT":
                start = max(text.find(tree.text("expression")), 0)
                yield unreadable(text[:start].count("\n") + 1)
            continue
        if isinstance(tree, exp.Query) and creates_views:
            continue
        written = tree.this.find(exp.Table) if isinstance(tree, exp.Create | exp.Insert) else None
        name = (written.name if written else PurePath(origin).stem).lower()
        model, satellite = _owner_of(name, vault)
        yield Statement(origin, name, tree, vault, model, satellite)


def _owner_of(view_name: str, vault: Vault) -> tuple[SourceModel | None, Satellite | None]:
    """The source that has a staging view of this name, and the satellite too if the view is a secondary one."""
    for model in reversed(vault.all_models):
        for satellite in reversed(model.satellites):
            view = names.secondary_staging(model, satellite)
            if view and view.name.lower() == view_name:
                return model, satellite
        if names.staging(model).name.lower() == view_name:
            return model, None
    return None, None


def _parsed(text: str, dialect: str) -> list[exp.Expr]:
    if dialect == "fabric":
        text = re.sub(r"(?im)^[ \t]*GO[ \t]*(?=\r?$)", ";", text)
    text = re.sub(r"(?im)^([ \t]*)ALTER(\s+VIEW\s+\S+\s+AS\b)", r"\1CREATE\2", text)
    log = logging.getLogger("sqlglot")
    level = log.level
    log.setLevel(logging.ERROR)  # what it cannot parse is reported as a violation
    try:
        trees = [tree for tree in sqlglot.parse(text, read=_SQLGLOT_DIALECTS.get(dialect, dialect)) if tree]
    finally:
        log.setLevel(level)
    for tree in trees:
        name_outputs(tree)
    return trees


def columns_in(node: exp.Expr) -> list[str]:
    """The lower-case names of the columns that a node reads, each once, in the order of the text."""
    return list(dict.fromkeys(column.name.lower() for column in node.find_all(exp.Column, bfs=False)))
