"""Owners, grants and masking policies for the stand-in, as Snowflake's manual describes them.

Inside `acting_as`, each statement is held against rule 9, and what the role lacks is listed when the block ends.
Nothing is refused on the spot, since a sensor or a clean-up would swallow the error. Outside it, all is allowed.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow
from snowflake.connector.errors import ProgrammingError

from tests.support import snowflake_needs as rule
from tests.support.snowflake_needs import ANY, NAME, Need, key

DONE = "SELECT 'ok'"
_SUPERUSER = "ACCOUNTADMIN"
_CATALOGS = {"SELECT table_schema, table_name FROM": (0, 1), "SHOW TERSE OBJECTS": ("schema_name", "name")}
_READING = (ANY, "SELECT", "USAGE", "READ", "MONITOR")


@dataclass
class Securable:
    """`grants` has pairs of a privilege and a role. `masks` has the policy of each masked column."""

    kind: str
    owner: str = _SUPERUSER
    text: str = ""
    grants: set = field(default_factory=set)
    masks: dict = field(default_factory=dict)


@dataclass
class Roles:
    objects: dict = field(default_factory=dict)
    inherited: set = field(default_factory=set)  # pairs of a role and a role that it was granted
    future: list = field(default_factory=list)  # SCHEMA or DATABASE, privilege, type, role
    has_masking: bool = True
    role: str | None = None
    faults: list = field(default_factory=list)
    used: set = field(default_factory=set)

    @contextmanager
    def acting_as(self, role):
        self.role, self.faults = role.upper(), []
        try:
            yield
        finally:
            self.role = None
            if self.faults:
                raise AssertionError("\n".join(dict.fromkeys(self.faults)))

    def examine(self, sql):
        """Notes what the role lacks for the statement, and a privilege that it uses for work that is done already."""
        shown = " ".join(sql.split())[:120]
        for need in rule.needs(sql, self.objects):
            self.faults += [
                f"{role} lacks {lack[0]} on {lack[1]}: {shown}" for role, lack in self._lacks(self.role, need)
            ]
        found = rule.CREATE.match(sql)
        if found and found[4] and rule.place(found[3], found[5]) in self.objects:
            self.faults.append(f"It exists already: {shown}")

    def can(self, role, privilege, name):
        return not any(self._lacks(role.upper(), Need(privilege, name.upper())))

    def unused_writes(self, role):
        """The role's privileges, other than to read, that none of its statements has needed."""
        held = {Need(what, name) for name, one in self.objects.items() for what, to in one.grants if to == role.upper()}
        return {need for need in held if need.privilege not in _READING and (role.upper(), need) not in self.used}

    def masked(self):
        return {f"{name}.{column}".lower() for name, one in self.objects.items() for column in one.masks}

    def receive(self, session, sql):
        """The statement for the rest of the shim, after what this one does to the objects and their grants."""
        if self.role:
            self.examine(sql)
        if found := re.match(r"EXECUTE IMMEDIATE \$\$\s*BEGIN\s*(GRANT [^;]*)", sql):  # which skips what is missing
            granting = rule.GRANT.match(found[1])
            return self._grant(granting) if key(granting[4]) in self.objects else DONE
        if found := rule.GRANT.match(sql):
            return self._grant(found)
        if found := re.match(rf"GRANT ROLE ({NAME}) TO ROLE ({NAME})", sql):
            self.inherited.add((key(found[2]), key(found[1])))
            return DONE
        if sql.startswith(("SHOW GRANTS", "SHOW FUTURE")):
            return self._show(session, sql)
        if sql.startswith(("CREATE", "ALTER", "DROP")):
            return self._define(sql) or sql
        return self._as_seen(sql)

    def correct_answer(self, sql, cursor):
        """A catalog leaves out what the role has no privilege on, and DESCRIBE TABLE names each column's policy."""
        listed = next((names for start, names in _CATALOGS.items() if sql.startswith(start)), None)
        if listed and self.role:
            answer = cursor._arrow_table
            names = map(".".join, zip(*(answer[column].to_pylist() for column in listed), strict=True))
            is_seen = [name not in self.objects or self.can(self.role, ANY, name) for name in names]
            cursor._arrow_table = answer.filter(pyarrow.array(is_seen, "bool"))
        found = re.match(rf"DESCRIBE TABLE ({NAME})", sql)
        if masks := found and self.objects.get(key(found[1]), Securable("")).masks:
            answer = cursor._arrow_table
            policies = [masks.get(name) and f"DB.{masks[name]}" for name in answer["name"].to_pylist()]
            position = answer.column_names.index("policy name")
            cursor._arrow_table = answer.set_column(position, answer.field(position), pyarrow.array(policies, "string"))

    def _held(self, role):
        held = {role, "PUBLIC"}
        while more := {granted for heir, granted in self.inherited if heir in held} - held:
            held |= more
        return held

    def _lacks(self, role, need):
        if role == _SUPERUSER:
            return
        found, held = self.objects.get(need.on, Securable("")), self._held(role)
        privileges = {privilege for privilege, to in found.grants if to in held}
        privileges |= {"MONITOR"} if "OPERATE" in privileges else set()
        self.used.add((role, need))
        if not (found.owner in held or need.privilege in privileges or (privileges and need.privilege == ANY)):
            yield role, need
        if need.on in self.objects and "." in need.on:
            yield from self._lacks(role, Need("USAGE", rule.schema_of(need.on)))
        if need.on.startswith("SCHEMA "):
            yield from self._lacks(role, Need("USAGE", "DATABASE"))
        if need.privilege in ("SELECT", "OPERATE"):
            for inner in rule.owners_needs(found, self.objects):
                yield from self._lacks(found.owner, inner)

    def _grant(self, found):
        verb, privileges, kind, name, role = found.groups()
        name, role = rule.place(kind, name), key(role)
        if "." not in name:
            self.objects.setdefault(name, Securable(kind))
        target = self._existing(name, kind)
        pairs = {(privilege, role) for privilege in privileges.split(", ")}
        if privileges == "OWNERSHIP":
            target.owner = role
        else:
            target.grants = target.grants | pairs if verb == "GRANT" else target.grants - pairs
        return DONE

    def _existing(self, name, kind):
        if name not in self.objects:
            raise ProgrammingError(msg=f"{name} does not exist or not authorized", errno=2003, sqlstate="02000")
        if self.objects[name].kind != kind:
            raise ProgrammingError(msg=f"{name} is not of type '{kind}'", errno=2203, sqlstate="02000")
        return self.objects[name]

    def _define(self, sql):
        bare = rule.without_texts(sql)
        if "MASKING POLICY" in bare and not self.has_masking:
            raise ProgrammingError(msg="Unsupported feature 'MASKING POLICY'.", errno=2, sqlstate="0A000")
        if found := rule.CREATE.match(bare):
            self._create(found, sql)
            return DONE if found[3] == "MASKING POLICY" else None
        if not (found := rule.ALTER_OR_DROP.match(bare)):
            return None
        verb, kind, may_be_absent, name, action = found.groups()
        name = rule.place(kind, name)
        if name not in self.objects:
            return DONE if may_be_absent and "MASKING POLICY" in action else None
        if verb == "DROP":
            for gone in [other for other in self.objects if name in (other, rule.schema_of(other))]:
                del self.objects[gone]
        elif kind == "MASKING POLICY":
            self.objects[name].text = self.objects[name].text.partition("->")[0] + sql[sql.index("->") :]
            return DONE
        elif found := re.match(rf"RENAME TO ({NAME})", action):
            self.objects[key(found[1])] = self.objects.pop(name)
        else:
            return self._alter_column(self.objects[name].masks, action)
        return None

    def _create(self, found, sql):
        replaces, is_temporary, kind, _, name, rest = found.groups()
        name = rule.place(kind, name)
        before = self.objects.get(name)
        if before and replaces != "OR REPLACE ":
            return
        # The page on CREATE STREAM says that its COPY GRANTS is not supported.
        grants = before.grants if before and "COPY GRANTS" in rest and kind != "STREAM" else set()
        text = sql if kind == "MASKING POLICY" else rest
        self.objects[name] = Securable("TEMPORARY" if is_temporary else kind, self.role or _SUPERUSER, text, grants)

    def _alter_column(self, masks, action):
        if found := re.match(rf"MODIFY COLUMN ({NAME}) SET MASKING POLICY ({NAME})", action):
            self._existing(key(found[2]), "MASKING POLICY")
            masks[key(found[1])] = key(found[2])
            return DONE
        if found := re.match(rf"(?:DROP COLUMN|MODIFY COLUMN(?=.* UNSET MASKING)) ({NAME})", action):
            masks.pop(key(found[1]), None)
            return DONE if "UNSET" in action else None
        if (found := re.match(rf"RENAME COLUMN ({NAME}) TO ({NAME})", action)) and key(found[1]) in masks:
            masks[key(found[2])] = masks.pop(key(found[1]))
        return None

    def _as_seen(self, sql):
        """Hides from a query the values that are masked for the role."""
        found = re.fullmatch(rf"(SELECT [^\n]* FROM) ({NAME})", sql)
        table = self.objects.get(key(found[2])) if found else None
        if table and (hidden := [f'"{name}"' for name, policy in table.masks.items() if not self._sees(policy)]):
            nulls = ", ".join(f"NULL AS {name}" for name in hidden)
            return f"{found[1]} (SELECT {nulls}, * EXCLUDE ({', '.join(hidden)}) FROM (SELECT *, 0 FROM {found[2]}))"
        return sql

    def _sees(self, policy):
        seeing = re.findall(r"IS_ROLE_IN_SESSION\('(.*?)'\)", self.objects[policy].text)
        return bool(self._held(self.role or _SUPERUSER).intersection(seeing))

    def _show(self, session, sql):
        if found := re.match(rf"SHOW GRANTS ON ({rule.KIND}) ({NAME})", sql):
            grants = self._existing(key(found[2]), found[1]).grants
            return _listing(session, ("privilege", "grantee_name", "granted_to"), [(*one, "ROLE") for one in grants])
        if found := re.match(rf"SHOW GRANTS TO ROLE ({NAME})", sql):
            rows = [("USAGE", "ROLE", granted) for heir, granted in self.inherited if heir == key(found[1])]
            return _listing(session, ("privilege", "granted_on", "name"), rows)
        within = rule.place(*re.match(rf"SHOW FUTURE GRANTS IN (\w+) ({NAME})", sql).groups())
        rows = [(*grant, "ROLE") for scope, *grant in self.future if scope == within]
        return _listing(session, ("privilege", "grant_on", "grantee_name", "grant_to"), rows)


def _listing(session, names, rows):
    columns = {name: pyarrow.array([row[n] for row in rows], pyarrow.string()) for n, name in enumerate(names)}
    session.connection._duck_conn.register("dv_listing", pyarrow.table(columns))
    return "SELECT * FROM temp.main.dv_listing"
