"""Rule 9 of the statement checker: the privileges that Snowflake's manual asks of the role that sends a statement.

Each entry follows the "Access control requirements" of the command's page. A statement of any other form is an error,
so that a new one cannot pass unexamined. Objects are known by schema and name, so a test keeps to one database.
"""

import re
from functools import lru_cache
from typing import NamedTuple

_PART = r'(?:"[^"]+"|[A-Za-z_][\w$]*)'
NAME = rf"{_PART}(?:\.{_PART})*"
KIND = r"(?:DYNAMIC TABLE|EXTERNAL TABLE|FILE FORMAT|MASKING POLICY|TABLE|VIEW|STREAM|STAGE|PIPE|TASK|SCHEMA)"
CREATE = re.compile(rf"CREATE (OR REPLACE |OR ALTER )?(TEMPORARY )?({KIND}) (IF NOT EXISTS )?({NAME})(.*)", re.S)
ALTER_OR_DROP = re.compile(rf"(ALTER|DROP) ({KIND}) (IF EXISTS )?({NAME})\s*(.*)", re.S)
GRANT = re.compile(
    rf"(GRANT|REVOKE) (.*?) ON (ACCOUNT|DATABASE|WAREHOUSE|INTEGRATION|{KIND}) ?({NAME})? (?:TO|FROM) ROLE ({NAME})"
)
ANY = "any privilege"
_WRITE = re.compile(rf"(INSERT|UPDATE|DELETE|TRUNCATE|COPY)(?: INTO| FROM| TABLE)? ({NAME})(.*)", re.S)
_TOKEN = re.compile(r"""("[^"]*")|'((?:[^'\\]|\\.|'')*)'|--[^\n]*""", re.S)
_NAMING = re.compile(r"(SYSTEM\$\w+\(|(NAME|LOCATION|FILE_FORMAT) ?=>? ?|LIST |FROM )$")
_IN_A_BLOCK = re.compile(
    r"\b(INSERT INTO|UPDATE|DELETE FROM|COPY INTO|CREATE|ALTER|DROP|SHOW|DESCRIBE|LIST|SELECT|WITH)\s.*", re.S
)


class Need(NamedTuple):
    """`on` is SCHEMA.NAME for an object of a schema, and otherwise like "WAREHOUSE W", "DATABASE" or "ACCOUNT"."""

    privilege: str
    on: str


def key(name):
    parts = [part[1:-1] if part[0] == '"' else part.upper() for part in re.findall(_PART, name)]
    return ".".join(parts[-2:])


def place(kind, name):
    if kind in ("ACCOUNT", "DATABASE"):
        return kind
    return f"{kind} {key(name).rpartition('.')[2]}" if kind in ("SCHEMA", "WAREHOUSE", "INTEGRATION") else key(name)


def schema_of(name):
    return f"SCHEMA {name.partition('.')[0]}"


def without_texts(sql):
    """Empties the strings and drops the comments, but for a string that names an object."""

    def replacement(found):
        if found[2] is None:
            return found[1] or ""
        return found[2] if _NAMING.search(sql[max(0, found.start() - 40) : found.start()]) else "''"

    return _TOKEN.sub(replacement, sql)


def named_in(sql, objects):
    return [name for name in _dotted_names(sql) if name in objects]


@lru_cache(maxsize=1000)  # a view's text is looked at whenever the view is read
def _dotted_names(sql):
    return list(dict.fromkeys(map(key, dict.fromkeys(re.findall(rf"(?<!\w){_PART}(?:\.{_PART})+", sql)))))


def reading(sql, objects):
    """What it takes to read each of the known objects that the text names."""
    for name in named_in(sql, objects):
        found = objects[name]
        if found.kind == "STAGE":
            yield Need("USAGE" if " URL" in found.text else "READ", name)
            yield from _using(found.text)
        elif found.kind == "FILE FORMAT":
            yield Need("USAGE", name)
        elif found.kind != "TEMPORARY":
            yield Need("SELECT", name)
        if found.kind == "STREAM":  # and on what the stream is on
            yield from reading(found.text, objects)


def owners_needs(found, objects):
    """A view is read, and a dynamic table is refreshed, with the privileges of its owner."""
    if found.kind in ("VIEW", "DYNAMIC TABLE"):
        yield from reading(found.text, objects)
        yield from _using(found.text)


def needs(sql, objects):
    """`objects` has what exists, each with its `kind` and the `text` that followed its name when it was created."""
    sql = sql.strip()
    head, is_block, body = sql.partition("EXECUTE IMMEDIATE ")
    if is_block and (not head or re.match(r"CREATE [A-Z ]*TASK", head)):
        yield from needs(head.removesuffix("AS "), objects) if head else ()
        yield from _of_block(body, objects)
    else:
        yield from _of_statement(without_texts(sql), sql, objects)


def _of_block(body, objects):
    """A task's body runs as the task's owner. Replacing a stale stream is only tried there, and may be refused."""
    body = body[2:-2] if body.startswith("$$") else body[1:-1].replace("''", "'").replace("\\\\", "\\")
    for piece in without_texts(body).split(";"):
        found = _IN_A_BLOCK.search(piece)
        if found and not found[0].startswith("CREATE OR REPLACE STREAM"):
            yield from _of_statement(found[0], found[0], objects)


def _of_statement(sql, whole, objects):
    if re.match(r"(BEGIN|COMMIT|ROLLBACK|USE ROLE|USE SECONDARY|SHOW FUTURE|SHOW GRANTS TO)\b", sql):
        return
    if found := re.match(rf"USE WAREHOUSE ({NAME})", sql):
        yield Need("USAGE", place("WAREHOUSE", found[1]))
    elif "dynamic_table_refresh_history" in sql or "SYSTEM$PIPE_STATUS" in sql:
        yield from (Need("MONITOR", name) for name in named_in(sql, objects))
    elif re.match(r"\(*(SELECT|WITH|LIST)\b", sql):
        yield from reading(sql, objects)
    elif found := _WRITE.match(sql):
        yield from _writing(found[1], key(found[2]), objects)
        yield from reading(found[3], objects)
    elif found := re.match(rf"PUT '' @({NAME})(\.%)?", sql):
        # The stage of a table is its owner's, and dvflow uses only those of its own temporary tables.
        yield Need("USAGE", place("SCHEMA", found[1])) if found[2] else Need("WRITE", key(found[1]))
    elif re.match(r"SHOW [A-Z ]+ IN DATABASE", sql):
        yield Need("USAGE", "DATABASE")
    elif found := re.match(rf"SHOW ([A-Z ]+?)(?: LIKE '(.*)')? IN SCHEMA ({NAME})", whole):
        # What a role has no privilege on is left out in silence.
        yield Need("USAGE", place("SCHEMA", found[3]))
        if (name := key(f'{found[3]}."{found[2]}"')) in objects:
            yield Need("MONITOR" if found[1] == "DYNAMIC TABLES" else ANY, name)
    elif found := re.match(rf"(?:DESCRIBE|SHOW GRANTS ON) {KIND} ({NAME})", sql):
        yield from (Need(ANY, name) for name in named_in(found[1], objects) if objects[name].kind != "TEMPORARY")
    elif found := CREATE.match(sql):
        yield from _creating(found, objects)
    elif found := ALTER_OR_DROP.match(sql):
        yield from _altering(found, objects)
    elif found := GRANT.match(sql):
        yield Need("OWNERSHIP", place(found[3], found[4]))
    elif found := re.match(rf"EXECUTE TASK ({NAME})", sql):
        yield from (Need("OPERATE", key(found[1])), Need("EXECUTE TASK", "ACCOUNT"))
    else:
        yield Need("a rule in snowflake_needs.py", "this kind of statement")


def _writing(verb, table, objects):
    if table not in objects or objects[table].kind == "TEMPORARY":
        return
    yield Need("INSERT" if verb == "COPY" else verb, table)
    if verb == "COPY" and "ENABLE_SCHEMA_EVOLUTION = TRUE" in objects[table].text:
        yield Need("EVOLVE SCHEMA", table)


def _creating(found, objects):
    replaces, is_temporary, kind, _, name, rest = found.groups()
    if kind == "SCHEMA":
        yield Need("CREATE SCHEMA", "DATABASE")
        return
    name = key(name)
    yield Need("USAGE" if is_temporary else f"CREATE {kind}", schema_of(name))
    if replaces and name in objects and not is_temporary:
        yield Need("OWNERSHIP", name)
    if kind == "TASK":
        rest = re.sub(rf"AFTER {NAME}", "", rest)
        if "WAREHOUSE =" not in rest:
            yield Need("EXECUTE MANAGED TASK", "ACCOUNT")
    if copy := re.search(rf"COPY INTO ({NAME})", rest):
        yield from _writing("COPY", key(copy[1]), objects)
    yield from _using(rest)
    yield from reading(rest, objects)


def _altering(found, objects):
    verb, kind, _, name, action = found.groups()
    name = place(kind, name)
    if name not in objects or objects[name].kind == "TEMPORARY":
        return
    is_operation = re.match("REFRESH|RESUME|SUSPEND|SET PIPE_EXECUTION_PAUSED", action) and kind != "EXTERNAL TABLE"
    yield Need("OPERATE" if is_operation else "OWNERSHIP", name)
    if verb == "DROP":
        return
    if kind == "TASK" and action.startswith("RESUME"):
        yield Need("EXECUTE TASK", "ACCOUNT")
    if kind == "EXTERNAL TABLE" and action.startswith("REFRESH"):
        yield from reading(objects[name].text, objects)
    if parent := re.search(rf"REFERENCES ({NAME})", action):
        yield Need("REFERENCES", key(parent[1]))
    if policy := re.search(rf"\bSET MASKING POLICY ({NAME})", action):
        yield Need("APPLY", key(policy[1]))
    if column := re.match(rf"MODIFY COLUMN ({NAME}) UNSET MASKING POLICY", action):
        yield Need("APPLY", objects[name].masks[key(column[1])])
    yield from _using(action)


def _using(text):
    for kind, name in re.findall(rf"(WAREHOUSE|STORAGE_INTEGRATION) = ({NAME})", text):
        yield Need("USAGE", place(kind.removeprefix("STORAGE_"), name))
