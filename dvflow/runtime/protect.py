"""Tokens for the rows of a table source, which never pass through this process whole."""

from __future__ import annotations

from dvflow.errors import TransientError
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.render.capture import TOKEN_COLUMNS, TOKENS, Capture
from dvflow.render.protection import NO_TOKEN
from dvflow.runtime.session import Session


def upload_tokens(session: Session, capture: Capture, table: Relation, *, is_all_new: bool) -> None:
    from dvflow.intake.protection import token_table

    queries = [capture.values_to_tokenise(table, column, is_all_new=is_all_new) for column in _tokenised(capture)]
    if queries:
        values = {value for query in queries for (value,) in session.engine.rows(query)}
        with token_table(values, session.vault.token_store) as query:
            session.engine.upload(TOKENS, TOKEN_COLUMNS, query)


def require_tokens(session: Session, capture: Capture) -> None:
    """A row may have been added since the tokens were made."""
    lacking = " OR ".join(f"{session.dialect.quote(column.name)} = '{NO_TOKEN}'" for column in _tokenised(capture))
    intake = capture.intake(None)
    if lacking and session.engine.value(f"SELECT COUNT(*) FROM {intake.raw} WHERE {intake.condition} AND ({lacking})"):
        raise TransientError(
            f"{capture.model.source.table} gained new values while they were being tokenised", "Run again."
        )


def _tokenised(capture: Capture) -> list[Column]:
    return [column for column in capture.model.source.columns if column.protection == "token"]
