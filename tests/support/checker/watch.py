"""Checks what the stand-in receives and what the CLI writes for Snowflake, and keeps what it finds for the test."""

import threading
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.support.checker import authors, grammar
from tests.support.checker.checker import Checker, Database
from tests.support.checker.scripts import script_violations
from tests.support.sql_text import split

_databases, _checkers, _violations, _statements = defaultdict(Database), {}, [], []
_running = defaultdict(list)
_current = threading.local()


@contextmanager
def statement(connection, sql):
    """Wraps the stand-in's work on one statement."""
    sql = sql.strip()
    if connection not in _checkers:
        _checkers[connection] = Checker(_databases[connection.database], _report_unless_unreadable)
    checker = _current.checker = _checkers[connection]
    # The statements of a task are dvflow's, whoever starts it. Those of another block are its sender's.
    enclosing = _running[connection]
    checker.is_task = any(outer.startswith("EXECUTE TASK") for outer in enclosing)
    is_own = checker.is_task or not any(map(authors.is_of_a_test, (sql, *enclosing)))
    if is_own:
        checker.check(sql)
    if sql in ("COMMIT", "ROLLBACK"):  # even one that fails is the end of the transaction
        checker.follow(sql)
    enclosing.append(sql)
    try:
        yield
    finally:
        enclosing.pop()
    checker.follow(sql, is_own=is_own)
    if is_own:
        _statements.append(sql)


def command_output(arguments, printed):
    """Takes the scripts of a command that has succeeded."""
    if "snowflake" not in arguments or arguments[0] not in ("sql", "grants"):
        return
    texts = {"grants": printed}
    if "--out" in arguments:
        out = Path(arguments[arguments.index("--out") + 1])
        files = out.rglob("*.sql") if out.is_dir() else [out]
        texts = {path.relative_to(out.parent).as_posix(): path.read_text() for path in files}
    _violations.extend(script_violations(texts))
    _statements.extend(sql for text in texts.values() for sql in split(text))


def take_findings(*, with_grammar, excused=()):
    """What was found since the last call, as sentences."""
    for checker in list(_checkers.values()):
        checker.finish()
    findings = [str(found) for found in _violations if found.rule not in excused]
    for sql in dict.fromkeys(_statements) if with_grammar else ():
        findings += [f"sqlfluff: {fault}\n    in {sql[:120]!r}" for fault in grammar.snowflake_faults(sql)]
    for kept in (_checkers, _running, _violations, _statements):
        kept.clear()
    return list(dict.fromkeys(findings))


def _report_unless_unreadable(violation):
    """The stand-in itself refuses a statement that cannot be read."""
    if violation.rule != 0:
        _violations.append(violation)


def install():
    """Hands fakesnow the tree that the checker has parsed, if the shim left the statement as it was."""
    from fakesnow import cursor

    real = cursor.parse_one

    def parse_one(sql):
        checker = getattr(_current, "checker", None)
        if checker is None or checker.parsed is None:
            return real(sql)
        (text, tree), checker.parsed = checker.parsed, None
        return tree if text == sql else real(sql)

    cursor.parse_one = parse_one
    authors.watch_connector()
