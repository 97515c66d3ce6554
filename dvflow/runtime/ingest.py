"""Brings files from a Snowflake stage into a source's table, and names those that did not make it."""

from __future__ import annotations

from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime

from dvflow.model.vault import Flow
from dvflow.render import ingest
from dvflow.runtime.results import Held, UnitResult
from dvflow.runtime.session import Session

_PIPE_PATIENCE = timedelta(minutes=30)


def fetch_files(session: Session, flow: Flow, result: UnitResult) -> None:
    source, dialect, engine = flow.source, session.dialect, session.engine
    assert source.ingest is not None
    assert source.table is not None
    if source.ingest.method == "external_table":
        engine.run(ingest.fetch(dialect, flow) or "")
        return
    # Listed first, so that a file which arrives meanwhile is not taken for a skipped one.
    listed = engine.rows(ingest.listing(dialect, flow))
    due = engine.now()
    if statement := ingest.fetch(dialect, flow):
        with engine.transaction():
            engine.run(statement)
    else:
        due -= _PIPE_PATIENCE
    loaded = {name for (name,) in engine.rows(f"SELECT DISTINCT file_name FROM {dialect.relation(source.table)}")}
    reason = (
        f"None of its rows is in {source.table}: it is empty or malformed, or too old for Snowflake to know whether it"
        " was loaded. See COPY_HISTORY, then correct the file or remove it from the stage."
    )
    result.held = [
        Held(source.name, name, reason)
        for name, size, _, modified, *_ in listed
        if size and parsedate_to_datetime(modified).astimezone(UTC).replace(tzinfo=None) <= due
        # LIST puts the stage or the bucket in front of the name that COPY records.
        if not any(name.split("/", skipped)[-1] in loaded for skipped in range(name.count("/") + 1))
    ]
