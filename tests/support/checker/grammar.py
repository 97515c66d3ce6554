"""sqlfluff's grammar, over each distinct shape of statement once. It is too slow to be given them all."""

import hashlib
import re
from functools import cache

from tests.support.sql_text import QUOTED_NAME, body_of, shape

# Where the workers of one run note the shapes that they have taken. Without it, each process knows only its own.
shared_folder = None
_faults = {}
# What the grammar lacks, and the nearest thing that it has.
_GAPS = {
    r"ALTER VIEW (\S+ ALTER COLUMN)": r"ALTER TABLE \1",  # the manual, too, has this only for tables
    r"SHOW DYNAMIC TABLES": "SHOW TABLES",
    r"NULL_IF = \(\)": "NULL_IF = ('')",
    r"DROP PRIMARY KEY CASCADE": "DROP PRIMARY KEY",
}


def faults_of(text, dialect):
    return [violation.desc() for violation in _linter(dialect).parse_string(text).violations]


def snowflake_faults(sql):
    """The faults of one statement. To the grammar a body is only a string, so that is parsed apart."""
    digest = hashlib.sha1(_without_repeats(re.sub(QUOTED_NAME, '"X"', shape(sql))).encode()).hexdigest()
    if digest not in _faults:
        _faults[digest] = faults_of(_as_the_grammar_has_it(sql) + ";\n", "snowflake") if _take(digest) else []
    body = body_of(sql)
    return _faults[digest] + (snowflake_faults(body.strip().removesuffix(";")) if body else [])


def _without_repeats(text):
    """Lists that differ only in their length have one shape."""
    return re.sub(r'((?:\w+\.)?"X", )\1+', r"\1", " ".join(text.split()))


def _take(digest):
    try:
        if shared_folder:
            (shared_folder / digest).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _as_the_grammar_has_it(sql):
    for pattern, nearest in _GAPS.items():
        sql = re.sub(pattern, nearest, sql)
    return sql


@cache
def _linter(dialect):
    from sqlfluff.core import FluffConfig, Linter

    limits = {"large_file_skip_byte_limit": 0, "max_parse_nodes": 0, "max_parse_depth": 0}
    return Linter(config=FluffConfig(overrides={"dialect": dialect, "templater": "raw", **limits}))
