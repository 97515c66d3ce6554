"""Follows the statements of one session or script. It has rules 1, 2 and 4, and asks the others about each query."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot.errors import SqlglotError

from tests.support.checker import authors, query_rules
from tests.support.checker.catalogue import Catalogue, parse, query_of
from tests.support.checker.text_rule import TextConversions
from tests.support.sql_text import NAME, key_of, shape

RULES = {
    0: "the checker cannot read this",
    1: "DDL inside a transaction",
    2: "a write outside a transaction",
    3: "a stream cannot track this",
    4: "a stream that does not fit its object",
    5: "a subquery where Snowflake allows none",
    6: "a lazy quantifier or a back-reference",
    7: "a text that depends on the session, or does not exist",
    8: "a loader's scan of landing that cannot be pruned",
}
_BEGINS = re.compile(r"(BEGIN( TRANSACTION| WORK)?|START TRANSACTION)$", re.I)
_DDL = re.compile(r"(CREATE|ALTER(?! SESSION)|DROP|UNDROP|COMMENT|GRANT|REVOKE)\b", re.I)
_WRITE = re.compile(r"(INSERT|UPDATE|DELETE|MERGE|TRUNCATE|COPY INTO)\b", re.I)
_STREAM = re.compile(rf"CREATE (OR REPLACE )?STREAM (?:IF NOT EXISTS )?({NAME}).*?\sON (TABLE|VIEW) ({NAME})", re.S)
_CLAIM = re.compile(r"INSERT [^;]*?INTO \S*CONSUMED\S* \(unit_id")
_LOADS_VAULT = re.compile(r'INSERT INTO \S*\."(HUB|LNK|SAT|REF)_')
_RECORDS_DEPLOYMENT = re.compile(r'INSERT INTO \S*\."DEPLOYMENTS"')
_MAY_BREAK_A_RULE = re.compile(r"SELECT|REGEXP|RLIKE|CHAR|\|\|", re.I)
_verdicts = {}


class Violation(NamedTuple):
    rule: int
    part: str
    statement: str

    def __str__(self):
        return f"Rule {self.rule}, {RULES[self.rule]}: {_brief(self.part, 400)}\n    in {_brief(self.statement, 120)}"


def _brief(sql, length):
    return " ".join(sql.split())[:length]


@dataclass
class Database:
    """`streams` has the object of each stream, and `stale` the statement that replaced the view under one."""

    objects: dict = field(default_factory=dict)
    streams: dict = field(default_factory=dict)
    stale: dict = field(default_factory=dict)


class Checker:
    """`report` is called with each violation. `parsed` is the last query that had to be parsed, with its tree."""

    def __init__(self, database, report, *, is_task=False):
        self.database, self.catalogue, self.report = database, Catalogue(database.objects), report
        self.is_task, self.is_open, self.is_loading = is_task, False, False
        self.is_in_branch = False  # of a script, which may choose a stream's ON when it runs
        self.parsed = None
        self._replaced, self._deployed = set(), set()

    def check(self, sql):
        """Looks at one of dvflow's statements, before it runs."""
        if self.is_open and _DDL.match(sql):
            self.report(Violation(1, sql, sql))
        if not (self.is_open or self.is_task) and _WRITE.match(sql):
            self.report(Violation(2, sql, sql))
        if found := _STREAM.match(sql):
            self._check_stream(sql, kind=found[3], on=self.catalogue.get(found[4]))
        elif (query := query_of(sql)) and _MAY_BREAK_A_RULE.search(query):
            is_load = self.is_loading or bool(_LOADS_VAULT.match(sql))
            if self._faults(query, is_load):  # only now is it worth looking for a user's SQL
                for rule, part in self._faults(authors.without_users_sql(query), is_load):
                    self.report(Violation(rule, part, sql))

    def follow(self, sql, *, is_own=True):
        """Notes what a statement has done. One that failed has done nothing, but an end is an end."""
        if _BEGINS.match(sql):
            self.is_open = True
        elif re.match("COMMIT|ROLLBACK", sql, re.I) or _DDL.match(sql):
            self.is_open = self.is_loading = False
        elif _CLAIM.match(sql):
            self.is_loading = True
        elif _RECORDS_DEPLOYMENT.match(sql):
            self._deployed |= self._replaced
        if not _DDL.match(sql):
            return
        streams, stale = self.database.streams, self.database.stale
        if found := _STREAM.match(sql):
            if found[1] or key_of(found[2]) not in streams:
                streams[key_of(found[2])] = key_of(found[4])
                stale.pop(key_of(found[2]), None)
        elif found := re.match(rf"DROP STREAM (?:IF EXISTS )?({NAME})", sql):
            streams.pop(key_of(found[1]), None)
            stale.pop(key_of(found[1]), None)
        elif (view := self.catalogue.note(sql, is_own)) and is_own:
            for stream in [stream for stream, on in list(streams.items()) if on == view]:
                stale[stream] = sql
                self._replaced.add(stream)

    def finish(self, *, script=None):
        """A deploy that was interrupted may leave a stream stale. One that was recorded, or a script, may not."""
        for stream in sorted(self._replaced if script else self._deployed):
            if sql := self.database.stale.pop(stream, None):
                self.report(Violation(4, f"{stream} was not replaced with its view", sql))
        if script and self.is_open:
            self.report(Violation(2, "the transaction has no end", script))

    def _check_stream(self, sql, kind, on):
        if on and on.kind != kind and not self.is_in_branch:
            self.report(Violation(4, f"ON {kind} names a {on.kind.lower()}", sql))
        if on and on.kind == "VIEW" and on.is_own and on.query:
            if (key := ("stream", on.version)) not in _verdicts:
                _verdicts[key] = [_text(part) for part in query_rules.untrackable_parts(on.query, self.catalogue)]
            for part in _verdicts[key]:
                self.report(Violation(3, part, sql))

    def _faults(self, query, is_load):
        key = hash((shape(query), is_load, self.catalogue.versions(query)))
        if key not in _verdicts:
            try:
                tree = parse(query)
            except SqlglotError as error:
                return [(0, str(error))]
            parts = {
                5: query_rules.misplaced_subqueries(tree),
                6: query_rules.unsupported_patterns(tree),
                7: TextConversions(self.catalogue).unformatted(tree),
                8: query_rules.UnboundedScans(self.catalogue).of_statement(tree) if is_load else (),
            }
            _verdicts[key] = sorted({(rule, _text(part)) for rule in parts for part in parts[rule]})
            self.parsed = query, tree
        return _verdicts[key]


def _text(part):
    """A SELECT is known by what it reads."""
    clauses = [part.args[name] for name in ("from_", "where") if part.args.get(name)]
    return " ".join(clause.sql("snowflake") for clause in clauses or [part])
