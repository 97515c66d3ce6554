"""Brings files from a Snowflake stage into a source's table, and names those that did not make it."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from dvflow.model.vault import SourceModel
from dvflow.render import ingest
from dvflow.runtime.results import Held, UnitResult
from dvflow.runtime.session import Session

_PIPE_PATIENCE = timedelta(minutes=30)
_CLOCK_SLACK = timedelta(seconds=1)  # LIST gives whole seconds


def fetch_files(session: Session, model: SourceModel, result: UnitResult) -> None:
    source, dialect, engine = model.source, session.dialect, session.engine
    assert source.ingest is not None
    assert source.table is not None
    if source.ingest.method == "external_table":
        engine.run(ingest.fetch(dialect, model) or "")
        return
    # Listed first, so that a file which arrives meanwhile is not taken for a skipped one.
    listed = engine.rows(ingest.listing(dialect, model))
    due = engine.now()
    if statement := ingest.fetch(dialect, model):
        with engine.transaction():
            engine.run(statement)
    else:
        due -= _PIPE_PATIENCE
    loaded: dict[str, datetime] = dict(
        engine.rows(
            f"SELECT file_name, MAX(file_last_modified) FROM {dialect.relation(source.table)} GROUP BY file_name"
        )
    )
    reason = (
        f"Its rows are not in {source.table}: it is empty or malformed, or Snowflake takes it for loaded. See"
        " COPY_HISTORY, then correct the file, rename it, or remove it from the stage."
    )
    result.held = []
    for name, size, _, stamp, *_ in listed:
        modified = parsedate_to_datetime(stamp).astimezone(UTC).replace(tzinfo=None)
        # LIST puts the stage or the bucket in front of the name that COPY records.
        copied = (loaded.get(name.split("/", skipped)[-1]) for skipped in range(name.count("/") + 1))
        if size and modified <= due and not any(one and modified <= one + _CLOCK_SLACK for one in copied):
            result.held.append(Held(source.name, name, reason))
