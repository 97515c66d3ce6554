"""An interpreter of just the Snowflake Scripting that dvflow writes. Anything else in a block is an error.

As in the manual: a variable must be declared, SQL names it with a colon and an expression without, SELECT INTO needs
exactly one row, SQLROWCOUNT is NULL after anything but DML, and a condition that is NULL counts as false.
"""

import re
import uuid
from datetime import datetime
from decimal import Decimal

from snowflake.connector.errors import ProgrammingError

_TEXT = r"""'(?:[^'\\]|\\.|'')*'|"[^"]*\""""
_OPENING = re.compile(
    r"DECLARE\b|BEGIN\b(?! TRANSACTION)|REPEAT\b|EXCEPTION\s+WHEN (?:OTHER|STATEMENT_ERROR) THEN|FOR \w+ IN \w+ DO"
    rf"|ELSE\b|IF \((?:{_TEXT}|[^'\"])*?\) THEN"
)
_TYPES = {"INTEGER": (int, Decimal), "VARCHAR": str, "TIMESTAMP_NTZ": datetime, "RESULTSET": list}
_RESULT_SCAN = "TABLE(RESULT_SCAN(LAST_QUERY_ID()))"


def refusal(message, number=1003):
    return ProgrammingError(msg=message, errno=number, sqlstate="42000")


class RaisedError(ProgrammingError):
    """A declared exception, which is no STATEMENT_ERROR."""


def unquoted(text):
    if text.startswith("$$"):
        return text[2:-2]
    return re.sub(r"\\(.)|'(')", lambda found: found[1] or found[2], text[1:-1])


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, datetime):
        return f"CAST('{value.replace(tzinfo=None)}' AS TIMESTAMP_NTZ)"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
    return str(value)


def _pieces(text):
    """The statements, with each phrase that opens a construct as a piece of its own."""
    for found in re.finditer(rf"((?:{_TEXT}|--[^\n]*|[^;'\"])*);", text, re.S):
        rest = found[1].strip()
        while opening := _OPENING.match(rest):
            yield opening[0]
            rest = rest[opening.end() :].strip()
        yield rest


def _parse(pieces, *ends):
    """The nodes up to the first piece that starts with one of `ends`, and that piece."""
    nodes = []
    for piece in pieces:
        if piece.startswith(ends):
            return nodes, piece
        if piece.startswith("IF ("):
            then, end = _parse(pieces, "ELSE", "END IF")
            nodes.append(("if", piece[3:-5], then, _parse(pieces, "END IF")[0] if end == "ELSE" else []))
        elif piece == "REPEAT":
            body, end = _parse(pieces, "UNTIL")
            nodes.append(("repeat", body, re.fullmatch(r"UNTIL (\(.*\))\s+END REPEAT", end, re.S)[1]))
        elif piece.startswith("FOR "):
            nodes.append(("for", piece.split()[1], piece.split()[3], _parse(pieces, "END FOR")[0]))
        elif piece in ("DECLARE", "BEGIN"):
            declarations = _parse(pieces, "BEGIN")[0] if piece == "DECLARE" else []
            body, end = _parse(pieces, "EXCEPTION", "END")
            nodes.append(("block", declarations, body, end, _parse(pieces, "END")[0] if end != "END" else []))
        else:
            nodes.append(("statement", piece))
    if ends:
        raise refusal(f"The block ends without {ends}")
    return nodes, None


class Interpreter:
    """`send` runs one statement and gives its rows as dicts, and its row count. `duck` evaluates plain expressions."""

    def __init__(self, send, duck, run_id=None):
        self.send, self.duck, self.run_id = send, duck, run_id
        self.values, self.types, self.exceptions = {"SQLROWCOUNT": None}, {}, {}
        self.last_rows, self.handled = [], None

    def execute(self, text):
        self._all(_parse(_pieces(text))[0])

    def _all(self, nodes):
        for kind, *parts in nodes:
            getattr(self, f"_{kind}")(*parts)

    def _block(self, declarations, body, catches, handler):
        for _, declaration in declarations:
            self._declare(declaration)
        try:
            self._all(body)
        except ProgrammingError as error:
            if catches == "END" or ("STATEMENT_ERROR" in catches and isinstance(error, RaisedError)):
                raise
            self.handled = error
            self._all(handler)

    def _if(self, condition, then, otherwise):
        self._all(then if self._evaluate(condition) else otherwise)

    def _repeat(self, body, until):
        for _ in range(10):
            self._all(body)
            if self._evaluate(until):
                return
        raise refusal("The loop does not end")

    def _for(self, name, rows, body):
        for row in self.values[rows]:
            self.values.update({f"{name}.{column.lower()}": value for column, value in row.items()})
            self._all(body)

    def _declare(self, declaration):
        if found := re.fullmatch(r"(\w+) EXCEPTION \((-20\d{3}), ('[^\"]*')\)", declaration):
            assert found[2] not in (number for number, _ in self.exceptions.values())
            self.exceptions[found[1]] = found[2], unquoted(found[3])
            return
        name, type, default = re.fullmatch(r"(\w+) (\w+)(?: DEFAULT (.*))?", declaration, re.S).groups()
        assert name not in self.types, f"{name} is declared twice"
        self.types[name] = _TYPES[type]
        self._set(name, self._evaluate(default or "NULL"))

    def _statement(self, text):
        if text == "RAISE":
            raise self.handled
        if found := re.fullmatch(r"RAISE (\w+)", text):
            message = f"Uncaught exception of type '{found[1].upper()}': {self.exceptions[found[1]][1]}"
            raise RaisedError(msg=message, errno=20001, sqlstate="P0001")
        if found := re.fullmatch(r"(\w+) := (.*)", text, re.S):
            is_rows = self.types.get(found[1]) is list
            self._set(found[1], self._sql(found[2][1:-1].strip()) if is_rows else self._evaluate(found[2]))
        elif found := re.fullmatch(r"(SELECT .*?)\sINTO (:[:\w, ]+)(\sFROM .*)", text, re.S):
            (row,) = self._sql(f"SELECT * FROM ({found[1]}{found[3]})")
            for name, value in zip(re.findall(r"\w+", found[2]), row.values(), strict=True):
                self._set(name, value)
        elif text.startswith("EXECUTE IMMEDIATE "):
            self._sql(self._evaluate(text.removeprefix("EXECUTE IMMEDIATE ")))
        else:
            self._sql(text)

    def _set(self, name, value):
        if isinstance(value, float) and value.is_integer():  # how DuckDB hands over a sum of integers
            value = int(value)
        if name not in self.types or not (value is None or isinstance(value, self.types[name])):
            raise refusal(f"The variable {name} is not declared, or cannot take {value!r}")
        self.values[name] = value

    def _evaluate(self, expression):
        if expression == "UUID_STRING()":
            return str(uuid.uuid4())
        if "SYSTEM$TASK_RUNTIME_INFO" in expression:
            assert self.run_id, "It fails outside a task"
            return self.run_id
        if expression.startswith("(SELECT"):
            (row,) = self._sql(expression[1:-1])
            (value,) = row.values()
            return value

        def value_of(found):
            if found[1]:
                return "'" + unquoted(found[1]).replace("'", "''") + "'"
            if found[0] in ("AND", "OR", "IS", "NOT", "NULL"):
                return found[0]
            return literal(self.values[found[0]]).replace("\\\\", "\\").replace("TIMESTAMP_NTZ)", "TIMESTAMP)")

        return self.duck("SELECT " + re.sub(rf"({_TEXT})|[A-Za-z_][\w.]*", value_of, expression))

    def _sql(self, sql):
        sql = re.sub(rf"({_TEXT}|::)|:([a-z_]\w*)", lambda found: found[1] or literal(self.values[found[2]]), sql)
        if _RESULT_SCAN in sql:
            sql = sql.replace(_RESULT_SCAN, self._last_result(sql))
        self.last_rows, count = self.send(sql)
        self.values["SQLROWCOUNT"] = count if sql.startswith(("INSERT", "UPDATE", "DELETE")) else None
        return self.last_rows

    def _last_result(self, reader):
        """The last statement's rows as a subquery, with the columns that the reader names in lower case."""
        names = set(re.findall(r'"([a-z_]+)"', re.sub(r"'[^']*'", "", reader)))
        selects = []
        for row in self.last_rows or [dict.fromkeys(names, "") | {"created_on": datetime(2000, 1, 1).astimezone()}]:
            values = {name: literal(row[name]) for name in names}
            if "created_on" in names:
                values["created_on"] = f"CAST('{row['created_on'].isoformat()}' AS TIMESTAMP_TZ)"
            selects.append("SELECT " + ", ".join(f'{value} AS "{name}"' for name, value in values.items()))
        return f"({' UNION ALL '.join(selects)}{'' if self.last_rows else ' WHERE FALSE'})"
