"""Rule 7: dates, times and binary values become text only by an explicit format, and geospatial ones by a function.

It follows a column through subqueries and views to its table. What it cannot follow, it lets pass.
"""

from sqlglot import exp

from tests.support.checker.catalogue import Definition, branches

_KINDS = {
    "time": ("DATE", "TIME", "PERIOD"),
    "binary": ("BINARY", "VARBINARY"),
    "geospatial": ("GEOGRAPHY", "GEOMETRY"),
    "text": ("VARCHAR", "TEXT", "STRING", "CHAR"),
}
_RESULTS = {
    "time": (
        exp.CurrentTimestamp,
        exp.CurrentDate,
        exp.CurrentTime,
        exp.ConvertTimezone,
        exp.DateAdd,
        exp.TsOrDsToDate,
    ),
    "binary": (exp.MD5Digest, exp.SHA1Digest, exp.SHA2Digest, exp.Unhex, exp.ToBinary),
}
_PASSES_ON = (exp.Alias, exp.Paren, exp.Window, exp.IgnoreNulls, exp.Nullif, exp.Min, exp.Max, exp.AnyValue)
_PASSES_ON += (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue)
_TAKES_TEXT = (exp.DPipe, exp.Concat, exp.GroupConcat, exp.Replace, exp.Trim, exp.Upper, exp.Lower, exp.Substring)


class TextConversions:
    def __init__(self, catalogue):
        self._catalogue, self._kinds = catalogue, {}

    def unformatted(self, tree):
        for node in tree.find_all(exp.Cast, exp.ToChar, exp.HashAgg, exp.Insert, *_TAKES_TEXT):
            if isinstance(node, exp.Insert):
                yield from self._inserted_as_text(node)
            elif refused := self._refused_by(node):
                operands = [node.this, node.args.get("expression"), *node.expressions]
                if any(self._kind(operand) in refused for operand in operands):
                    yield node

    def _refused_by(self, node):
        if isinstance(node, exp.Cast) and _kind_of_type(node.to.this.name) != "text":
            return ()
        if isinstance(node, exp.HashAgg) or node.args.get("format"):
            return ("geospatial",)
        if isinstance(node, _TAKES_TEXT):  # these give binary values for binary ones
            return ("time", "geospatial")
        return ("time", "binary", "geospatial")

    def _inserted_as_text(self, insert):
        table = self._catalogue.behind(insert.this.this) if isinstance(insert.this, exp.Schema) else None
        for select in branches(insert.expression) if isinstance(table, Definition) else ():
            for column, value in () if select.is_star else zip(insert.this.expressions, select.selects, strict=False):
                is_text = _kind_of_type(table.types.get(column.name.upper(), "")) == "text"
                if is_text and self._kind(value) not in (None, "text"):
                    yield value

    def _kind(self, value):
        if isinstance(value, exp.Cast):
            return _kind_of_type(value.to.this.name)
        if isinstance(value, _PASSES_ON):
            return self._kind(value.this)
        if isinstance(value, exp.Coalesce | exp.Greatest | exp.Least):
            return _first(map(self._kind, (value.this, *value.expressions)))
        if isinstance(value, exp.Case):
            return _first(
                map(self._kind, [*(when.args["true"] for when in value.args["ifs"]), value.args.get("default")])
            )
        if isinstance(value, exp.Subquery):
            return _first(self._kind(select.selects[0]) for select in branches(value))
        if isinstance(value, exp.Star) and isinstance(value.parent, exp.HashAgg):
            tables = [source for _, source in self._catalogue.sources(value.parent_select)]
            types = [type for table in tables if isinstance(table, Definition) for type in table.types.values()]
            return "geospatial" if "geospatial" in map(_kind_of_type, types) else None
        if isinstance(value, exp.Column) and (select := value.parent_select):
            return self._in_sources(select, value.table.upper(), value.name.upper())
        return _first(kind for kind, calls in _RESULTS.items() if isinstance(value, calls))

    def _in_sources(self, select, qualifier, name):
        if (key := (id(select), qualifier, name)) not in self._kinds:
            self._kinds[key] = None
            sources = [source for alias, source in self._catalogue.sources(select) if qualifier in ("", alias)]
            self._kinds[key] = _first(self._in_source(source, name) for source in sources)
        return self._kinds[key]

    def _in_source(self, source, name):
        if isinstance(source, Definition):
            return self._in_source(source.query, name) if source.query else _kind_of_type(source.types.get(name, ""))
        for select in branches(source)[:1]:
            for value in select.selects:
                if value.alias_or_name.upper() == name:
                    return self._kind(value)
            stars = [value for value in select.selects if isinstance(value, exp.Star | exp.Column) and value.is_star]
            return _first(self._in_sources(select, star.text("table").upper(), name) for star in stars)
        return None


def _kind_of_type(name):
    return _first(kind for kind, starts in _KINDS.items() if name.startswith(starts))


def _first(kinds):
    return next(filter(None, kinds), None)
