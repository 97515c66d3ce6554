"""The Snowflake tasks of format 1 fingerprinted a row by its declared columns alone, as if they had the declared types.

A comparison would take the rows that they landed for new ones, so a run first moves them to its own fingerprints.
"""

from __future__ import annotations

from dvflow.landing.readers.capture import Capture
from dvflow.loading.repair import landing_transaction
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import landed_type

_TAKEN_OVER = -1  # an arrival id below the 0 that those tasks gave their seen rows


def needs_taking_over(dialect: Dialect, model: SourceModel) -> str:
    """A query that gives 1 if such a task has seen rows which no run has taken over, and otherwise 0."""
    return f"SELECT CASE WHEN MIN(dv_arrival_id) = 0 THEN 1 ELSE 0 END FROM {dialect.relation(names.seen_rows(model))}"


def take_over_from_old_tasks(session: Session, capture: Capture) -> None:
    """Call it before a read that compares the table with the seen rows."""
    engine, dialect, model = session.engine, capture.dialect, capture.model
    could_have_tasks = dialect.capabilities.streams and not model.source.is_upserted
    if not (could_have_tasks and engine.value(needs_taking_over(dialect, model))):
        return
    assumed = {}
    for column in model.source.columns:
        stored = capture.declared.get(column.name)
        if stored and stored.name == dialect.fold(column.name) and not column.deprecated:
            native = "VARCHAR" if model.source.ingest else dialect.type(landed_type(column))
            assumed[column.name] = StoredColumn(stored.name, native)
    with landing_transaction(session, model):
        if assumed:
            engine.execute(capture.taking_over(Capture(dialect, model, assumed, {}), _TAKEN_OVER))
        engine.execute(  # a row of no copies, in case that statement had nothing to move
            f"INSERT INTO {dialect.relation(names.seen_rows(model))} (dv_fingerprint, dv_copies, dv_arrival_id)"
            f" SELECT {dialect.binary('00' * 16)}, 0, {_TAKEN_OVER}"
        )
