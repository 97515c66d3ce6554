"""What a query's columns are called, and what they are made of."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope


def name_outputs(tree: exp.Expr) -> None:
    """Gives an alias to each column that a column list, or a union's first branch, names by its position."""
    if isinstance(tree, exp.Create | exp.Insert) and isinstance(tree.this, exp.Schema) and tree.expression:
        _name(tree.expression, [column.name for column in tree.this.expressions])
    for union in list(tree.find_all(exp.SetOperation)):
        _name(union, union.named_selects)


def _name(query: exp.Expr, names: list[str]) -> None:
    for select in _branches(query):
        if not select.is_star and len(select.selects) == len(names):
            for column, name in zip(list(select.selects), names, strict=True):
                if name and column.alias_or_name.lower() != name.lower():
                    column.replace(exp.alias_(column.unalias().copy(), name))


def _branches(query: exp.Expr) -> Iterator[exp.Select]:
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        yield from (*_branches(query.left), *_branches(query.right))
    elif isinstance(query, exp.Select):
        yield query


class Lineage:
    def __init__(self, query: exp.Query) -> None:
        self._scopes = {id(scope.expression): scope for scope in traverse_scope(query)}

    def inlined(self, node: exp.Expr) -> exp.Expr:
        """A copy, in which each column of a subquery or a CTE is replaced by the expression behind it.

        Each such expression appears once, since a chain of them could otherwise grow without bound.
        """
        return self._inlined(node, set())

    def _inlined(self, node: exp.Expr, seen: set[int]) -> exp.Expr:
        scope = self._scopes.get(id(node.find_ancestor(exp.Select)))

        def replaced(one: exp.Expr) -> exp.Expr:
            if isinstance(one, exp.If) and one.this.find(exp.Column):  # a condition is no part of the value
                one.set("this", exp.true())
            if (
                not scope
                or not isinstance(one, exp.Column)
                or not (found := list(self._behind(scope, one.name, one.table)))
            ):
                return one
            fresh = [column for column in found if id(column) not in seen]
            seen.update(map(id, fresh))
            return exp.Tuple(expressions=[self._inlined(column.unalias(), seen) for column in fresh])

        return node.transform(replaced)

    def _behind(self, scope: Scope, name: str, table: str = "") -> Iterator[exp.Expr]:
        for alias, _ in scope.references:
            source = scope.sources.get(alias)
            if not isinstance(source, Scope) or table.lower() not in ("", alias.lower()):
                continue
            for select in _branches(source.expression):
                replaced = [one for star in select.selects if star.is_star for one in star.find_all(exp.Alias)]
                named = [one for one in (*replaced, *select.selects) if one.alias_or_name.lower() == name.lower()]
                inner = self._scopes.get(id(select))
                if named:
                    yield named[0]
                elif select.is_star and inner and inner is not scope:
                    yield from self._behind(inner, name)
