"""Takes generated scripts apart, down to the statements in the bodies of tasks and procedures, and checks those."""

import re

from tests.support.checker.checker import Checker, Database
from tests.support.sql_text import body_of, split, without_quoted

# What Snowflake Scripting puts before a statement.
_CONTROL = re.compile(
    r"\s*(?:(?P<opens>IF)\s*(?=\()|(?P<other>ELSE)\b|THEN\b"
    r"|(?:EXCEPTION\s+)?WHEN\s+[\w ]+?\s+THEN\b|DECLARE\b|BEGIN\b(?!\s+TRANSACTION|\s*$)"
    r"|(?:FOR|WHILE)\b.*?\bDO\b|LOOP\b|REPEAT\b)",
    re.S,
)
_VALUE = re.compile(r"(?:LET\s+)?\w+(?:\s+[\w(), ]+?)?\s*(?::=|\sDEFAULT\s)\s*(.*)|RETURN\s+(.*)", re.S)
_CURSOR = re.compile(r"(?:LET\s+)?\w+\s+CURSOR\s+FOR\s+(.*)", re.S)


def script_violations(texts):
    """`texts` has the scripts of one vault by their paths. Each is run in a session of its own, deploy/ first."""
    database, violations = Database(), []
    for path in sorted(texts, key=lambda path: ("deploy/" not in path, path)):
        checker = Checker(database, violations.append)
        for sql in split(texts[path]):
            _statement(checker, sql)
        checker.finish(script=path)
    return list(dict.fromkeys(violations))


def _statement(checker, sql):
    body = body_of(sql)
    if body and sql.startswith("EXECUTE IMMEDIATE"):
        _block(checker, body)
        return
    checker.check(sql)
    checker.follow(sql)
    if body:
        inner = Checker(checker.database, checker.report, is_task=bool(re.match(r"CREATE (OR REPLACE )?TASK", sql)))
        _block(inner, body)
        inner.finish(script=sql)


def _block(checker, body):
    """Goes through every branch in turn. One that leaves the block has no bearing on what follows it."""
    before_branches, has_left = [], False
    for sql in split(body):
        blanked, start = without_quoted(sql), 0
        while found := _CONTROL.match(blanked, start):
            start = found.end()
            if found["opens"]:
                before_branches.append((checker.is_open, checker.is_loading))
                start = _end_of_brackets(blanked, start)
                _expression(checker, sql[found.end() : start])
            elif found["other"]:
                checker.is_open, checker.is_loading = before_branches[-1]
        sql, checker.is_in_branch = sql[start:].strip(), bool(before_branches)
        if sql == "END IF":
            before = before_branches.pop()
            if has_left:
                checker.is_open, checker.is_loading = before
        elif found := _CURSOR.match(sql):
            _statement(checker, found[1])
        elif not re.match(r"(CREATE|ALTER|INSERT|UPDATE|SELECT)\b", sql) and (found := _VALUE.match(sql)):
            _expression(checker, found[1] or found[2])
        else:
            _statement(checker, re.sub(r"\sINTO :\w+(, :\w+)*", "", sql))
        has_left = sql.startswith(("RETURN", "RAISE"))


def _end_of_brackets(text, start):
    depth = 0
    for position in range(start, len(text)):
        depth += {"(": 1, ")": -1}.get(text[position], 0)
        if not depth:
            return position + 1
    return len(text)


def _expression(checker, sql):
    if re.match(r"\(\s*(SHOW|DESC|EXECUTE|CALL)", sql):
        _statement(checker, sql.strip()[1:-1].strip())
    elif "SELECT" in sql:
        checker.check(f"SELECT {sql}")
