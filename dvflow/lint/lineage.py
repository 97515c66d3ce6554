"""What a query's columns are called, and what they are made of."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope


def name_outputs(tree: exp.Expr) -> None:
    """Gives an alias to each column that a column list, or a union's first branch, names by its position."""
    if isinstance(tree, exp.Create | exp.Insert) and isinstance(tree.this, exp.Schema) and tree.expression:
        _name_columns(tree.expression, [column.name for column in tree.this.expressions])
    for union in list(tree.find_all(exp.SetOperation)):
        _name_columns(union, union.named_selects)


def _name_columns(query: exp.Expr, names: list[str]) -> None:
    for select in _branches(query):
        if not select.is_star and len(select.selects) == len(names):
            for column, name in zip(list(select.selects), names, strict=True):
                if name and column.alias_or_name.lower() != name.lower():
                    column.replace(exp.alias_(column.unalias().copy(), name))


def _branches(query: exp.Expr) -> Iterator[exp.Select]:
    """Yields each SELECT of a union, or the query itself if it is a plain SELECT."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        yield from (*_branches(query.left), *_branches(query.right))
    elif isinstance(query, exp.Select):
        yield query


class Lineage:
    """Follows a query's columns back through its subqueries and CTEs."""

    def __init__(self, query: exp.Query) -> None:
        self._scopes = {id(scope.expression): scope for scope in traverse_scope(query)}

    def inlined(self, node: exp.Expr) -> exp.Expr:
        """Returns a copy, in which each column of a subquery or a CTE is replaced by the expression behind it.

        Each such expression appears once, since a chain of them could otherwise grow without bound.
        """
        return self._inlined(node, set())

    def _inlined(self, node: exp.Expr, seen: set[int]) -> exp.Expr:
        scope = self._scopes.get(id(node.find_ancestor(exp.Select)))

        def inline(part: exp.Expr) -> exp.Expr:
            if isinstance(part, exp.If) and part.this.find(exp.Column) and not _chooses_among_constants(part):
                # The condition is no part of the value, and would put its columns out of order.
                part.set("this", exp.true())
            if not scope or not isinstance(part, exp.Column):
                return part
            definitions = list(self._definitions(scope, part.name, part.table))
            if not definitions:
                return part
            unseen = [definition for definition in definitions if id(definition) not in seen]
            seen.update(map(id, unseen))
            return exp.Tuple(expressions=[self._inlined(definition.unalias(), seen) for definition in unseen])

        return node.transform(inline)

    def _definitions(self, scope: Scope, name: str, table: str = "") -> Iterator[exp.Expr]:
        """Yields the expressions that define the column `name` in the subqueries and CTEs that `scope` reads."""
        for alias, _ in scope.references:
            source = scope.sources.get(alias)
            if not isinstance(source, Scope) or table.lower() not in ("", alias.lower()):
                continue
            for select in _branches(source.expression):
                inner_scope = self._scopes.get(id(select))
                definition = _selected(select, name)
                if definition is not None:
                    yield definition
                elif select.is_star and inner_scope and inner_scope is not scope:
                    yield from self._definitions(inner_scope, name)


def _chooses_among_constants(branch: exp.If) -> bool:
    """Whether the conditions alone decide the value, as in the CASE that spells a boolean as 'true' or 'false'."""
    if isinstance(branch.parent, exp.Case) and branch.arg_key == "ifs":
        results = [other.args["true"] for other in branch.parent.args["ifs"]]
        results.append(branch.parent.args.get("default"))
    else:
        results = [branch.args.get("true"), branch.args.get("false")]
    return not any(result.find(exp.Column) for result in results if result)


def _selected(select: exp.Select, name: str) -> exp.Expr | None:
    """The expression that is selected as `name`. One in `* REPLACE (…)` comes before the others."""
    candidates: list[exp.Expr] = []
    for column in select.selects:
        if column.is_star:
            candidates += column.find_all(exp.Alias)
    candidates += select.selects
    return next((column for column in candidates if column.alias_or_name.lower() == name.lower()), None)
