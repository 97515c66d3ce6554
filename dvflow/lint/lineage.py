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
        """A copy, in which each column of a subquery or a CTE is replaced by the expression behind it."""
        scope = self._scopes.get(id(node.find_ancestor(exp.Select)))
        if scope is None:
            return node
        return node.transform(
            lambda one: (
                (self._behind(scope, one.name.lower(), one.table) or one) if isinstance(one, exp.Column) else one
            )
        )

    def _behind(self, scope: Scope, name: str, table: str = "") -> exp.Expr | None:
        for alias, (_, source) in scope.selected_sources.items():
            if not isinstance(source, Scope) or table.lower() not in ("", alias.lower()):
                continue
            select = next(_branches(source.expression), None)
            inner = self._scopes.get(id(select))
            if select is None or inner is None or inner is scope:
                continue
            replaced = [one for star in select.selects if star.is_star for one in star.find_all(exp.Alias)]
            for column in (*replaced, *select.selects):
                if column.alias_or_name.lower() == name:
                    return self.inlined(column.unalias())
            if select.is_star and (found := self._behind(inner, name)):
                return found
        return None
