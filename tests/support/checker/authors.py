"""Tells dvflow's own SQL from that of a test or a user, to which the rules do not apply."""

import re
import sys
from functools import wraps

from dvflow.model.business import Rule
from dvflow.model.columns import RowSql
from dvflow.model.source import Check

# These only pass on the statement that they are given.
_CARRIERS = {"run", "execute", "rows", "value", "_send"}
_being_sent_by_tests = []
_queries, _expressions = set(), set()


def is_of_a_test(sql):
    return sql in _being_sent_by_tests


def without_users_sql(sql):
    """The statement with a stand-in for each rule, mart and expression that a manifest has given."""
    words = " ".join(sql.split())
    for parts in list(_queries):
        if not all(" ".join(part.split()) in words for part in parts if isinstance(part, str)):
            continue
        table = r'(?:"[^"]+"\.?)+(?: AS "[^"]+")?'
        pattern = r"\s*".join(_loosely(part) if isinstance(part, str) else table for part in parts)
        sql = re.sub(pattern, "SELECT NULL", sql)
    for text in list(_expressions):
        if " ".join(text.split()) in words:
            sql = re.sub(rf"\({_loosely(text)}\s*\n\s*\)", "(NULL)", sql)
    return sql


def _loosely(text):
    return r"\s+".join(map(re.escape, text.split()))


def watch_manifests():
    _after_init(Rule, lambda rule: rule.parts and _queries.add(rule.parts))
    _after_init(RowSql, lambda sql: _expressions.add(sql.text))
    _after_init(Check, lambda check: check.kind == "rule" and _expressions.update(check.arguments[:1]))


def _after_init(owner, note):
    real = owner.__init__

    @wraps(real)
    def init(self, *arguments, **options):
        real(self, *arguments, **options)
        note(self)

    owner.__init__ = init


def watch_connector():
    """A statement is a test's if none of dvflow's code asked for it. Another process can only be dvflow."""
    from snowflake.connector.cursor import SnowflakeCursor

    real = SnowflakeCursor.execute

    @wraps(real)
    def execute(cursor, command, *arguments, **options):
        if _has_caller_in_dvflow():
            return real(cursor, command, *arguments, **options)
        _being_sent_by_tests.append(command.strip())
        try:
            return real(cursor, command, *arguments, **options)
        finally:
            _being_sent_by_tests.remove(command.strip())

    SnowflakeCursor.execute = execute


def _has_caller_in_dvflow():
    frame = sys._getframe()
    while frame := frame.f_back:
        module = frame.f_globals.get("__name__", "")
        is_carrier = module.startswith("dvflow.engines.") and frame.f_code.co_name in _CARRIERS
        if module.startswith("dvflow.") and not is_carrier:
            return True
    return False
