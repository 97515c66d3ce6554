"""The tables and views that the statements so far have made, and where a query's columns come from."""

import re
from collections import ChainMap
from functools import cached_property, lru_cache

import sqlglot
from sqlglot import exp

from tests.support.checker.authors import without_users_sql
from tests.support.sql_text import NAME, key_of, shape

_QUERY_START = re.compile(r"\sAS\s+(?=SELECT\b|WITH\b|\(|--|/\*)", re.I)
_DEFINES = re.compile(
    rf"(CREATE|ALTER|DROP) (OR REPLACE )?(TEMPORARY |DYNAMIC |EXTERNAL )?(TABLE|VIEW) (IF (?:NOT )?EXISTS )?({NAME})",
    re.I,
)
_QUALIFIED = re.compile(r'"([^"]+)"\."([^"]+)"(?!\.)')
_COLUMN = re.compile(r'(?:[(,]|ADD COLUMN)\s*(?:IF NOT EXISTS )?("[^"]+"|\w+) ([A-Za-z_]+)')
_COLUMN_ACTION = re.compile(
    rf"\s(ADD|DROP|RENAME|ALTER) COLUMN\s+(?:IF (?:NOT )?EXISTS )?({NAME})(?!\S| COMMENT| (?:UN)?SET MASKING)", re.I
)


def query_of(sql):
    """The part of a statement that reads or writes rows, or None."""
    if re.match(r"(SELECT|WITH|INSERT|UPDATE|DELETE|MERGE)\b|\(", sql, re.I):
        return sql
    defines = _DEFINES.match(sql)
    found = defines and defines[1].upper() == "CREATE" and defines[3] != "EXTERNAL " and _QUERY_START.search(sql)
    return sql[found.end() :] if found else None


def parse(sql):
    return sqlglot.parse_one(sql, "snowflake")


@lru_cache(maxsize=256)
def _parse_definition(sql):
    return parse(without_users_sql(sql))


class Definition:
    """A table or a view. Two with the same `version` are the same to every rule."""

    def __init__(self, kind, sql, is_own, version):
        self.kind, self.sql, self.is_own, self.version = kind, sql, is_own, version
        self._alterations = []
        self.is_landing = kind == "TABLE" and bool(re.search(r'"DV_IS_TRAPPED" BOOLEAN.*"DV_UNMAPPED"', sql, re.S))

    @cached_property
    def query(self):
        text = query_of(self.sql)
        try:
            return text and _parse_definition(text)
        except sqlglot.errors.SqlglotError:
            return None

    @cached_property
    def types(self):
        """The first word of each listed column's type."""
        types = {} if query_of(self.sql) else {key_of(name): type.upper() for name, type in _COLUMN.findall(self.sql)}
        for action in self._alterations:
            verb, column = _COLUMN_ACTION.match(action).groups()
            if verb.upper() == "ADD":
                types = {key_of(name): type.upper() for name, type in _COLUMN.findall(action)} | types
                continue
            former_type = types.pop(key_of(column), "")
            if verb.upper() == "RENAME":
                types[key_of(action.split()[-1])] = former_type
        return types

    def alter(self, action):
        """A column that is retyped in place counts as unknown from then on."""
        self._alterations.append(action)
        self.version = hash((self.version, shape(action)))
        vars(self).pop("types", None)


class Catalogue:
    """What one session sees: its temporary tables, and the `shared` objects of its database."""

    def __init__(self, shared):
        self._temporary, self._shared = {}, shared
        self._all = ChainMap(self._temporary, shared)

    def get(self, name):
        return self._all.get(key_of(name))

    def versions(self, sql):
        """Stands for all that the statement names."""
        found = (self._all.get(f"{schema}.{name}") for schema, name in sorted(set(_QUALIFIED.findall(sql))))
        return tuple(definition and definition.version for definition in found)

    def note(self, sql, is_own):
        """Follows a statement that has succeeded. Returns the name of a view that it replaced."""
        if schema := re.match(rf"DROP SCHEMA (?:IF EXISTS )?({NAME})", sql, re.I):
            prefix = key_of(schema[1]).rpartition(".")[2] + "."
            for key in [key for key in list(self._shared) if key.startswith(prefix)]:
                del self._shared[key]
        found = _DEFINES.match(sql)
        if not found:
            return None
        verb, _, modifier, kind, if_exists, name = (part and part.upper() for part in found.groups())
        key, old, rest = key_of(name), self.get(name), sql[found.end() :]
        objects = self._temporary if modifier == "TEMPORARY " or key in self._temporary else self._shared
        if verb == "CREATE" and not (old and if_exists):
            objects[key] = Definition(kind, sql, is_own, hash((shape(sql), *self.versions(rest))))
        elif verb == "DROP":
            objects.pop(key, None)
        elif old and (renamed := re.match(rf" RENAME TO ({NAME})", rest, re.I)):
            objects[key_of(renamed[1])] = objects.pop(key)
        elif old and (swapped := re.match(rf" SWAP WITH ({NAME})", rest, re.I)):
            objects[key], objects[key_of(swapped[1])] = objects.get(key_of(swapped[1])), old
        elif old and _COLUMN_ACTION.match(rest):
            old.alter(rest)
        return key if old and verb == "CREATE" and kind == "VIEW" and not if_exists else None

    def sources(self, select):
        """For each item of the FROM clause: its alias, and a query or a table's `Definition`, if either is known."""
        clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
        for item in (clause.this for clause in clauses if clause):
            yield item.alias_or_name.upper(), self.behind(item)

    def behind(self, item):
        if isinstance(item, exp.Subquery):
            return item.unnest()
        if not isinstance(item, exp.Table):
            return None
        if not item.db:
            return _common_table(item)
        definition = self._all.get(f"{item.db}.{item.name}".upper())
        return definition.query if definition and definition.kind == "VIEW" else definition


def branches(query):
    """The SELECTs that a query unites."""
    if isinstance(query, exp.SetOperation):
        return [*branches(query.this), *branches(query.expression)]
    if isinstance(query, exp.Subquery):
        return branches(query.this)
    return [query] if isinstance(query, exp.Select) else []


def _common_table(table):
    node, within = table, []
    while node := node.parent:
        within.append(node)
        for common in node.args["with_"].expressions if node.args.get("with_") else ():
            if common.alias.upper() == table.name.upper() and not any(common is outer for outer in within):
                return common.this
    return None
