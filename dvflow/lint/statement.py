"""One statement under inspection, and what its name says that it is."""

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
_READERS = {"fabric": "tsql"}


@dataclass(frozen=True)
class Violation:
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
    """`name` is that of the view which it creates, or else of its file. `flow` is the manifest's source of that name."""

    origin: str
    name: str
    tree: exp.Expr
    vault: Vault
    model: SourceModel | None = None
    satellite: Satellite | None = None
    error: Violation | None = None

    @property
    def query(self) -> exp.Query | None:
        found: exp.Expr | None = self.tree
        if isinstance(found, exp.Create) or (isinstance(found, exp.Insert) and self.name.startswith("stg_")):
            found = found.expression
        return found.unnest() if isinstance(found, exp.Query) else None  # type: ignore[return-value]

    def named(self, *starts: str) -> Iterator[exp.Alias]:
        """Every expression, at any depth, whose name starts so."""
        return (alias for alias in self.tree.find_all(exp.Alias) if alias.alias.lower().startswith(starts))

    def violation(self, rule: str, node: exp.Expr, message: str, remedy: str, severity: str = "error") -> Violation:
        lines = [part.meta["line"] for part in node.walk() if "line" in part.meta]
        if not lines and node.parent:
            return self.violation(rule, node.parent, message, remedy, severity)
        return Violation(rule, severity, self.origin, min(lines, default=1), message, remedy)


def statements_of(origin: str, text: str, dialect: str, vault: Vault) -> Iterator[Statement]:
    def unreadable(line: int) -> Statement:
        remedy = "Correct it, or name its --dialect. Nothing in it was checked."
        violation = Violation("DV-SQL", "error", origin, line, f"This cannot be read as {dialect} SQL", remedy)
        return Statement(origin, "", exp.Null(), vault, error=violation)

    try:
        trees = _parsed(text, dialect)
    except sqlglot.errors.SqlglotError as error:
        yield unreadable(next((one["line"] for one in getattr(error, "errors", ())), 1))
        return
    creates_views = any(isinstance(tree, exp.Create) and tree.expression for tree in trees)
    for tree in trees:
        if isinstance(tree, exp.Command) and re.search(r"(?i)\bselect\b", rest := tree.text("expression")):
            if tree.name.upper() != "GRANT":
                yield unreadable(text[: max(text.find(rest), 0)].count("\n") + 1)
            continue
        if isinstance(tree, exp.Query) and creates_views:
            continue
        written = tree.this.find(exp.Table) if isinstance(tree, exp.Create | exp.Insert) else None
        name = (written.name if written else PurePath(origin).stem).lower()
        model, satellite = None, None
        for one in vault.all_models:
            views = {view.name.lower(): own for own in one.satellites if (view := names.secondary_staging(one, own))}
            if name == names.staging(one).name.lower() or name in views:
                model, satellite = one, views.get(name)
        yield Statement(origin, name, tree, vault, model, satellite)


def _parsed(text: str, dialect: str) -> list[exp.Expr]:
    text = re.sub(r"(?im)^[ \t]*GO[ \t]*(?=\r?$)", ";", text) if dialect == "fabric" else text
    text = re.sub(r"(?im)^([ \t]*)ALTER(\s+VIEW\s+\S+\s+AS\b)", r"\1CREATE\2", text)
    log = logging.getLogger("sqlglot")
    level = log.level
    log.setLevel(logging.ERROR)  # what it cannot parse is reported as a violation
    try:
        trees = [tree for tree in sqlglot.parse(text, read=_READERS.get(dialect, dialect)) if tree]
    finally:
        log.setLevel(level)
    for tree in trees:
        name_outputs(tree)
    return trees


def columns_in(node: exp.Expr) -> list[str]:
    """In the order of the text."""
    return list(dict.fromkeys(column.name.lower() for column in node.find_all(exp.Column, bfs=False)))
