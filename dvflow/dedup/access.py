"""Proves, as the reader, that only the consumer view can be read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dvflow.dedup.dedup_sql import internal_relations
from dvflow.errors import DvflowError, TransientError, UsageError
from dvflow.model.dedup import Dedup
from dvflow.model.relation import Relation
from dvflow.session import Session


def access_faults(session: Session, entries: list[Dedup], role: str) -> Iterator[str]:
    """Yields each way in which the role can read too much or too little.

    The session takes the role to find out, so it must not be used afterwards.
    """
    engine, dialect = session.engine, session.dialect
    if not dialect.capabilities.roles:
        raise UsageError(f"{dialect.name} has no roles to probe", "Whoever can open the file sees all of it.")
    for schema in dict.fromkeys(entry.table.schema for entry in entries):
        if engine.has_future_table_grants(schema, role):
            yield f"{role} has a grant on future tables in {schema}, which will expose whatever is created there"
    for statement in dialect.become(role):
        engine.execute(statement)
    for entry in entries:
        if not _can_read(session, entry.view):
            yield f"{role} cannot read {entry.view}"
        hidden = internal_relations(dialect, entry)
        if entry.has_view:
            hidden = [entry.table, *hidden]
        for relation in hidden:
            if _can_read(session, relation):
                yield f"{role} can read {relation}"


def _can_read(session: Session, relation: Relation) -> bool:
    try:
        session.engine.rows(f"SELECT 1 FROM {session.dialect.relation(relation)} LIMIT 1")
    except DvflowError as error:
        # Any other failure proves nothing.
        if isinstance(error, TransientError) or not re.search("permission denied|not authorized", error.cause):
            raise
        return False
    return True
