"""Where the strings, quoted names and comments of Snowflake's SQL begin and end."""

import re
from functools import wraps

NAME = r'(?:"[^"]+"|\w+)(?:\.(?:"[^"]+"|\w+))*'
STRING = r"'(?:[^'\\]++|''|\\.)*+'"
QUOTED_NAME = r'"(?:[^"]++|"")*+"'
COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = re.compile(f"{STRING}|{QUOTED_NAME}|{COMMENT}", re.S)
_QUOTED_OR_BODY = re.compile(rf"{_QUOTED.pattern}|\$\$.*?\$\$", re.S)
_PATTERN = r"(?='[^'?\\]*+[?\\])" + STRING
_VALUES = re.compile(rf"({QUOTED_NAME}|{COMMENT}|{_PATTERN}|0 = 1|1 = 0)|{STRING}|\b\d+(?:, \d+)*\b", re.S)


def outside_strings(rewrite):
    """Keeps a rewrite of SQL, its first argument that is text, away from strings that themselves hold SQL."""

    @wraps(rewrite)
    def guarded(*arguments):
        position = next(n for n, argument in enumerate(arguments) if isinstance(argument, str))
        hidden = []

        def hide(found):
            if found[0][0] != "'" or not ("(" in found[0] or "FROM " in found[0]):
                return found[0]
            hidden.append(found[0])
            return f"'\0{len(hidden) - 1}'"

        sql = _QUOTED.sub(hide, arguments[position])
        sql = rewrite(*arguments[:position], sql, *arguments[position + 1 :])
        return re.sub("'\0([0-9]+)'", lambda found: hidden[int(found[1])], sql) if hidden else sql

    return guarded


def key_of(name):
    """A name without its quotes and its database, in upper case."""
    return ".".join(name.replace('"', "").upper().split(".")[-2:])


def shape(sql):
    """The statement without its numbers and strings, except for the strings that may be regular expressions."""
    return "".join(filter(None, _VALUES.split(sql)))


def without_quoted(sql):
    """A text of the same length, with blanks for comments and for what is in quotes."""
    return _QUOTED_OR_BODY.sub(lambda found: (" " if found[0][0] in "-/" else "'").ljust(len(found[0])), sql)


def split(script):
    """The statements of a script, without the comments before them."""
    statements = re.finditer(r"[^;\s][^;]*", without_quoted(script))
    return [script[found.start() : found.end()].strip() for found in statements]


def body_of(sql):
    """What a task, a procedure or EXECUTE IMMEDIATE runs. None for any other statement, or one that builds its text."""
    if not re.match(r"EXECUTE IMMEDIATE|CREATE (OR REPLACE )?(TASK|PROCEDURE)", sql):
        return None
    start = re.search(r"(?:IMMEDIATE|\bAS)\s+(?=' *$)", without_quoted(sql))
    text = sql[start.end() :] if start else ""
    if text.startswith("$$"):
        return text[2:-2]
    return re.sub(r"\\(.)|'(')", lambda found: found[1] or found[2], text[1:-1]) or None
