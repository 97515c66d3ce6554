"""Whether a role will be able to read what is created in a schema later."""

from __future__ import annotations

from typing import Any

from dvflow.engines.base import Engine
from dvflow.model.relation import Schema

_READABLE_TYPES = ("TABLE", "VIEW", "DYNAMIC_TABLE")


def will_read(engine: Engine, schema: Schema, role: str) -> bool:
    dialect = engine.dialect
    if schema.database:
        database = dialect.quote(schema.database)
    else:
        database = dialect.quote_exactly(engine.value("SELECT CURRENT_DATABASE()"))
    in_schema = engine.run(f"SHOW FUTURE GRANTS IN SCHEMA {dialect.schema(schema)}").records
    in_database = engine.run(f"SHOW FUTURE GRANTS IN DATABASE {database}").records
    # A schema's future grants for a type of object, to whichever role, put aside the database's for that type.
    own_types = {grant["grant_on"] for grant in in_schema}
    in_force = in_schema + [grant for grant in in_database if grant["grant_on"] not in own_types]
    readers = {_grantee(grant) for grant in in_force if _lets_read(grant)}
    return bool(readers and readers & _roles_held(engine, dialect.fold(role)))


def _lets_read(grant: dict[str, Any]) -> bool:
    return grant["grant_on"] in _READABLE_TYPES and grant["privilege"] in ("SELECT", "OWNERSHIP")


def _grantee(grant: dict[str, Any]) -> tuple[str, str]:
    return _role(grant["grant_to"], grant["grantee_name"])


def _role(kind: str, shown_name: str) -> tuple[str, str]:
    """The name of a database role may come with its database."""
    name = shown_name.rpartition(".")[2] if kind == "DATABASE_ROLE" else shown_name
    return kind, name.strip('"')


def _roles_held(engine: Engine, role: str) -> set[tuple[str, str]]:
    """The role itself, PUBLIC, and every role that those inherit."""
    unvisited = list(dict.fromkeys([role, "PUBLIC"]))
    held = {("ROLE", name) for name in unvisited}
    while unvisited:
        for grant in engine.run(f"SHOW GRANTS TO ROLE {engine.dialect.quote_exactly(unvisited.pop())}").records:
            kind, name = _role(grant["granted_on"], grant["name"])
            if grant["privilege"] == "USAGE" and kind in ("ROLE", "DATABASE_ROLE") and (kind, name) not in held:
                held.add((kind, name))
                if kind == "ROLE":
                    unvisited.append(name)
    return held
