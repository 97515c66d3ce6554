"""Comments and unenforced keys, as Snowflake's manual describes them. fakesnow drops the one and enforces the other.

Comments are DuckDB's own, so they go with a replaced view or a dropped column. Keys are kept in the account.
"""

import re
from typing import NamedTuple

import pyarrow
from snowflake.connector.errors import ProgrammingError

_QUOTED = r'"(?:[^"]|"")+"'
_NAME = rf"{_QUOTED}(?:\.{_QUOTED})*"
_TEXT = r"'(?:[^'\\]|''|\\.)*'"
_COLUMN = rf"COLUMN ({_QUOTED}) COMMENT ({_TEXT})"
_LISTED = rf"({_QUOTED})(?: COMMENT ({_TEXT}))?"
_LIST = rf"(?:{_QUOTED}(?: COMMENT {_TEXT})?(?:, )?)+"
_RESTATED = rf"CREATE OR ALTER VIEW ({_NAME}) \(({_LIST})\)(?: COMMENT = ({_TEXT}))? AS\n(.*)"
_OBJECTS = """
SELECT table_schema, table_name, name, comment, kind FROM (
    SELECT database_name, schema_name AS table_schema, table_name, '' AS name, comment, 'TABLE' AS kind
    FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, view_name, '', comment, 'VIEW' FROM duckdb_views()
    UNION ALL SELECT database_name, schema_name, table_name, column_name, comment, data_type FROM duckdb_columns()
) WHERE database_name = CURRENT_DATABASE() AND """
DONE = "SELECT 'ok'"


class Constraint(NamedTuple):
    table: tuple
    name: str
    columns: tuple
    parent: tuple | None = None
    parent_columns: tuple = ()


def translate(session, sql):
    """The statement for fakesnow, or None if this one is about neither comments nor keys."""
    if "information_schema.table_constraints" in sql or "column_name, comment FROM" in sql:
        return _listing(session, sql)
    if found := re.match(rf"DROP TABLE (?:IF EXISTS )?({_NAME})", sql):
        _drop(session, _parts(found[1])[-2:], lambda key: True)
    if found := re.fullmatch(_RESTATED, sql, re.S):
        return _restate(session, *found.groups())
    altering = re.fullmatch(rf"ALTER (TABLE|VIEW|DYNAMIC TABLE) ({_NAME}) (.*)", sql, re.S)
    if not altering:
        return None
    kind, name, action = altering.groups()
    table = _parts(name)[-2:]
    if action.startswith("DROP COLUMN"):
        _drop(session, table, lambda key: _parts(action)[0] in key.columns)
    if action.startswith("ADD CONSTRAINT"):
        _add(session, table, action)
    elif action == "DROP PRIMARY KEY CASCADE":
        _drop(session, table, lambda key: not key.parent)
    elif found := re.fullmatch(rf"SET COMMENT = ({_TEXT})|UNSET COMMENT", action, re.S):
        session.raw(f"COMMENT ON {_stored_kind(session, kind, table)} {name} IS {_text(found[1])}")
    elif re.fullmatch(rf"ALTER {_COLUMN}(?:, {_COLUMN})*", action, re.S):
        _require(_stored_kind(session, kind, table) != "VIEW", "The manual has no such statement for a view")
        for column, text in re.findall(_COLUMN, action, re.S):
            session.raw(f"COMMENT ON COLUMN {name}.{column} IS {_text(text)}")
    else:
        return None
    return DONE


def _restate(session, name, listed, own_comment, query):
    """A comment that the statement leaves out is removed. Its list would rename the columns, by their position."""
    columns = re.findall(_LISTED, listed, re.S)
    stored = [row[0] for row in session.raw(f"DESCRIBE {name}")]
    _require([_parts(column)[0] for column, _ in columns] == [one.upper() for one in stored], "The columns differ")
    _require(session.account.views[".".join(_parts(name)[-2:])].query == query, "The query differs")
    session.raw(f"COMMENT ON VIEW {name} IS {_text(own_comment)}")
    for column, text in columns:
        session.raw(f"COMMENT ON COLUMN {name}.{column} IS {_text(text)}")
    return DONE


def _listing(session, sql):
    rows = [row[:4] for row in session.raw(_OBJECTS + sql.rpartition("WHERE ")[2])]
    if "table_constraints" in sql:
        tables = {row[:2] for row in rows}
        rows = [(*table, "", "") for table in tables]
        for key in list(session.account.keys):
            if key.table in tables:
                rows.append((*key.table, key.name, "FOREIGN KEY" if key.parent else "PRIMARY KEY"))
    columns = {name: pyarrow.array([row[n] for row in rows], pyarrow.string()) for n, name in enumerate("abcd")}
    session.connection._duck_conn.register("dv_listing", pyarrow.table(columns))
    return "SELECT * FROM temp.main.dv_listing"


def _add(session, table, action):
    pattern = rf"ADD CONSTRAINT ({_QUOTED}) \w+ KEY \((.*?)\)(?: REFERENCES ({_NAME}) \((.*)\))? NOT ENFORCED"
    name, columns, parent, parent_columns = (_parts(part or "") for part in re.fullmatch(pattern, action).groups())
    key, keys = Constraint(table, *name, columns, parent[-2:] or None, parent_columns), session.account.keys
    types = _types(session, table)
    _require(types.get("") == "TABLE" and set(columns) <= set(types), "No such table or column")
    _require(all((other.table, other.name) != key[:2] for other in keys), "The constraint exists")
    primary = {other.table: other.columns for other in keys if not other.parent}
    if key.parent:
        _require(primary.get(key.parent) == parent_columns, "The referenced columns are no primary key")
        _require(types[columns[0]] == _types(session, key.parent)[parent_columns[0]], "The types differ")
    else:
        _require(table not in primary, "The table has a primary key")
    keys.append(key)


def _drop(session, table, is_dropped):
    keys = session.account.keys
    gone = [key for key in keys if key.table == table and is_dropped(key)]
    if any(not key.parent for key in gone):
        gone += [key for key in keys if key.parent == table]
    keys[:] = [key for key in keys if key not in gone]


def _stored_kind(session, kind, table):
    stored = _types(session, table).get("")
    actual = "DYNAMIC TABLE" if ".".join(table) in session.account.dynamic else stored
    _require(kind == actual, f"Object found is of type {actual}, not {kind}")
    return stored


def _types(session, table):
    rows = session.raw(_OBJECTS + "table_schema = '{}' AND table_name = '{}'".format(*table))
    return {name: kind for _, _, name, _, kind in rows}


def _require(condition, message):
    if not condition:
        raise ProgrammingError(msg=message, errno=2029, sqlstate="42601")


def _parts(names):
    return tuple(part[1:-1].replace('""', '"') for part in re.findall(_QUOTED, names))


def _text(literal):
    return re.sub(r"\\(.)", r"\1", literal) if literal else "NULL"
