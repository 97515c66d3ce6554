"""Where the strings, quoted names and comments of Snowflake's SQL begin and end."""

import re
from functools import wraps

STRING = r"'(?:[^'\\]++|''|\\.)*+'"
QUOTED_NAME = r'"(?:[^"]++|"")*+"'
COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = re.compile(f"{STRING}|{QUOTED_NAME}|{COMMENT}", re.S)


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
