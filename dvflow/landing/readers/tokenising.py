"""Tokens for the rows of a table source, which never pass through this process whole."""

from __future__ import annotations

from dvflow.errors import TransientError
from dvflow.landing.readers.capture import TOKEN_COLUMNS, TOKENS, Capture
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.session import Session
from dvflow.sqlgen.protection import NO_TOKEN


def upload_tokens(session: Session, capture: Capture, table: Relation, *, is_all_new: bool) -> None:
    """Makes a token for each personal value that is about to land, and gives the engine the pairs."""
    columns = _tokenised(capture)
    if not columns:
        return
    from dvflow.intake.protection import token_table  # it imports DuckDB
    from dvflow.landing.token_check import checked_token_store

    store = checked_token_store(session, capture.model.source)
    values: set[str] = set()
    for column in columns:
        query = capture.values_to_tokenise(table, column, is_all_new=is_all_new)
        values.update(value for (value,) in session.engine.rows(query))
    with token_table(values, store) as query:
        session.engine.upload(TOKENS, TOKEN_COLUMNS, query)


def require_tokens(session: Session, capture: Capture) -> None:
    """Raises if a row has been added since the tokens were made."""
    lacks_token = " OR ".join(f"{session.dialect.quote(column.name)} = '{NO_TOKEN}'" for column in _tokenised(capture))
    if not lacks_token:
        return
    rows = capture.pending_rows()
    if session.engine.value(f"SELECT COUNT(*) FROM {rows.raw} WHERE {rows.condition} AND ({lacks_token})"):
        raise TransientError(
            f"{capture.model.source.table} gained new values while they were being tokenised", "Run again."
        )


def _tokenised(capture: Capture) -> list[Column]:
    return [column for column in capture.model.source.columns if column.protection == "token"]
