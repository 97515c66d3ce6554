"""Finds the columns in which a reader has marked a value, so that only those are tested for marks."""

from __future__ import annotations

from dataclasses import replace

from dvflow.landing.pending_rows import PendingRows
from dvflow.session import Session
from dvflow.sqlgen.unreadable import MARK_START


def with_unreadable(session: Session, rows: PendingRows) -> PendingRows:
    """Return `rows`, set to trap the marked values of its raw table, which must be filled already."""
    source = rows.source
    names = [column.name for column in source.columns if column.is_delivered and column.name not in rows.typed]
    if source.table or not names:  # only the readers of files and frames mark values
        return rows
    counts = (f"COUNT(CASE WHEN {session.dialect.quote(name)} LIKE '{MARK_START}%' THEN 1 END)" for name in names)
    (found,) = session.engine.rows(f"SELECT {', '.join(counts)} FROM {rows.raw} WHERE {rows.condition}")
    return replace(rows, unreadable=frozenset(name for name, count in zip(names, found, strict=True) if count))
