"""Rules 3, 5, 6 and 8, on what a query may hold. Each yields the parts that break it."""

import re

from sqlglot import exp

from tests.support.checker.catalogue import Definition, branches

_UNTRACKABLE = (exp.Group, exp.Having, exp.Distinct, exp.Qualify, exp.Limit, exp.Fetch, exp.Window, exp.AggFunc)
_UNTRACKABLE += (exp.Lateral, exp.Explode, exp.Except, exp.Intersect)
_TAKES_PATTERN = (exp.RegexpLike, exp.RegexpFullMatch, exp.RegexpReplace, exp.RegexpExtract, exp.RegexpExtractAll)
_TAKES_PATTERN += (exp.RegexpCount, exp.RegexpInstr)
_COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE)


def untrackable_parts(view, catalogue):
    """Rule 3: a view under a stream, fully expanded, only projects, filters, inner joins and uses UNION ALL."""
    for node in view.walk():
        is_outer_join = isinstance(node, exp.Join) and node.side
        is_distinct_union = isinstance(node, exp.Union) and node.args.get("distinct")
        is_own_function = isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func)
        is_subquery = isinstance(node, exp.Select) and not _is_source_of_rows(node)
        if isinstance(node, _UNTRACKABLE) or is_outer_join or is_distinct_union or is_own_function or is_subquery:
            yield node
        elif isinstance(node, exp.Table) and node.db and isinstance(inner := catalogue.behind(node), exp.Query):
            yield from untrackable_parts(inner, catalogue)


def _is_source_of_rows(select):
    node = select
    while isinstance(node.parent, exp.Subquery | exp.SetOperation):
        node = node.parent
    return node.parent is None or (isinstance(node.parent, exp.From | exp.Join | exp.CTE) and node.arg_key == "this")


def misplaced_subqueries(tree):
    """Rule 5: IN, ANY and ALL with a subquery, and a correlated EXISTS, are conditions of WHERE, and not under OR."""
    for node in tree.find_all(exp.In, exp.Exists, exp.Any, exp.All):
        if isinstance(node, exp.In):
            is_limited, condition = node.args.get("query"), node
        elif isinstance(node, exp.Exists):
            is_limited, condition = _is_correlated(node), node
        else:
            is_limited, condition = node.find(exp.Select), node.parent
        if is_limited and not _is_condition_of_where(condition):
            yield condition


def _is_condition_of_where(node):
    place = node.parent
    while isinstance(place, exp.Not | exp.Paren):  # its own negation, but not that of an AND around it
        place = place.parent
    while isinstance(place, exp.And | exp.Paren):
        place = place.parent
    return isinstance(place, exp.Where)


def _is_correlated(query):
    own = {table.alias_or_name.upper() for table in query.find_all(exp.Table, exp.Subquery, exp.Lateral)}
    return any(column.table and column.table.upper() not in own for column in query.find_all(exp.Column))


def unsupported_patterns(tree):
    """Rule 6: a pattern has no lazy quantifier and no back-reference. A replacement may have the latter."""
    for call in tree.find_all(*_TAKES_PATTERN):
        for text in call.expression.find_all(exp.Literal, exp.RawString):
            syntax = re.sub(r"\\[^1-9]|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]", "x", text.name)
            if re.search(r"[*+?}]\?|\\[1-9]", syntax):
                yield text


class UnboundedScans:
    """Rule 8: each scan of landing compares dv_delivery_id with literals or bound variables.

    The comparison may stand outside a view or a subquery that holds the scan, since Snowflake moves it inside.
    """

    def __init__(self, catalogue):
        self._catalogue, self._found = catalogue, {}

    def of_statement(self, tree):
        if isinstance(tree, exp.Query):
            return self._of(tree)
        outermost = [select for select in tree.find_all(exp.Select) if not select.find_ancestor(exp.Select, exp.CTE)]
        return [scan for select in outermost for scan in self._of(select)]

    def _of(self, query):
        """The SELECTs that scan landing for this query without a bound."""
        if id(query) not in self._found:
            self._found[id(query)] = [scan for select in branches(query) for scan in self._of_select(select)]
        return self._found[id(query)]

    def _of_select(self, select):
        joins = [join for join in select.args.get("joins") or () if join.args.get("on")]
        where = [select.args["where"].this] if select.args.get("where") else []
        for alias, source in self._catalogue.sources(select):
            filtering = [join for join in joins if not join.side or join.alias_or_name.upper() == alias]
            is_bounded = any(_bounds(condition, alias) for condition in where + [j.args["on"] for j in filtering])
            if isinstance(source, Definition):
                yield from [select] if source.is_landing and not is_bounded else []
            elif source is not None:
                yield from (scan for scan in self._of(source) if not (is_bounded and self._feeds(scan, source)))
        for inner in select.walk(prune=lambda node: node is not select and isinstance(node, exp.Select | exp.With)):
            if inner is not select and isinstance(inner, exp.Select) and not _is_source_of_rows(inner):
                yield from self._of(inner)

    def _feeds(self, scan, query):
        """Whether the query's rows come from the scan, and not only a condition's."""
        for select in branches(query):
            inner = (source for _, source in self._catalogue.sources(select) if isinstance(source, exp.Query))
            if select is scan or any(self._feeds(scan, source) for source in inner):
                return True
        return False


def _bounds(condition, alias):
    condition = condition.unnest()
    if isinstance(condition, exp.And | exp.Or):
        combine = any if isinstance(condition, exp.And) else all
        return combine(_bounds(part, alias) for part in condition.flatten())
    if condition == exp.false() or (isinstance(condition, exp.EQ) and condition.sql() in ("0 = 1", "1 = 0")):
        return True
    if not isinstance(condition, (exp.In, exp.Between, *_COMPARISONS)) or condition.find(exp.Select):
        return False
    column, *others = list(condition.find_all(exp.Column)) or [None]
    if others or column is None or column.parent is not condition:
        return False
    return column.name.upper() == "DV_DELIVERY_ID" and column.table.upper() in ("", alias)
