"""What only the warehouse knows about the model's tables: their row counts, and the columns of a user's SQL."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from dvflow.deploy.foundation import has_ledger
from dvflow.engines import Engine
from dvflow.errors import DvflowError, TransientError
from dvflow.model.catalogue import ITSELF
from dvflow.model.relation import Relation
from dvflow.report.tables import Table
from dvflow.session import Session

_TABLES_PER_QUERY = 200  # engines limit the depth of a UNION
_log = logging.getLogger("dvflow.report")


@dataclass
class Contents:
    """`rows` and `column_names` lack the tables that are `missing`, and those that the role may not read."""

    missing: set[Relation] = field(default_factory=set)
    rows: dict[Relation, int] = field(default_factory=dict)
    column_names: dict[Relation, list[str]] = field(default_factory=dict)


def read_contents(session: Session, tables: Sequence[Table]) -> Contents:
    own = [table for table in tables if table.units]
    if not (own and has_ledger(session)):
        return Contents(missing={table.relation for table in own})
    engine, contents = session.engine, Contents()
    with _unless_refused():
        catalog = engine.catalog_of([table.relation for table in own])
        contents.missing = {table.relation for table in own if table.relation not in catalog}
    existing = [table for table in own if table.relation not in contents.missing]

    stored = [table.relation for table in existing if table.stores_rows]
    for start in range(0, len(stored), _TABLES_PER_QUERY):
        contents.rows |= _row_counts(engine, stored[start : start + _TABLES_PER_QUERY])

    # The query for comments lists every column, and is the one that covers many tables at once.
    with _unless_refused():
        for relation, comments in engine.comments([table.relation for table in existing if not table.columns]).items():
            contents.column_names[relation] = [name for name in comments if name != ITSELF]
    return contents


def _row_counts(engine: Engine, tables: Sequence[Relation]) -> dict[Relation, int]:
    """Counts in one query. If the engine refuses that, each half is tried, so that one table costs no other's count."""
    counts = (
        f"SELECT {number} AS dv_table, COUNT(*) AS dv_rows FROM {engine.dialect.relation(table)}"
        for number, table in enumerate(tables)
    )
    with _unless_refused():
        return {tables[number]: int(rows) for number, rows in engine.rows(" UNION ALL ".join(counts))}
    if len(tables) == 1:
        return {}
    middle = len(tables) // 2
    return _row_counts(engine, tables[:middle]) | _row_counts(engine, tables[middle:])


@contextmanager
def _unless_refused() -> Iterator[None]:
    """A role that can read the ledger still gets its report if, say, it has no grant on a new mart."""
    try:
        yield
    except TransientError:
        raise
    except DvflowError as error:
        _log.debug("The report goes on without this answer: %s", error)
