"""Makes sure that the token store has every token of the vault, before it is asked for more.

A store that was lost, replaced or restored from an older backup would give a known value a second token, and so a known
key a second row. The store itself remembers the last delivery that it was compared with, so a comparison reads only
later deliveries, and an older copy of the store is compared with all that it has missed.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from dvflow.deploy.foundation import survey
from dvflow.errors import DvflowError
from dvflow.intake.tokens import SqliteTokenStore
from dvflow.ledger.deliveries import Delivery
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.source import Source
from dvflow.session import Session

_TOKENS_PER_QUERY = 500_000


def checked_token_store(session: Session, source: Source) -> Path | str | None:
    """The manifest's token store. If the source has tokenised columns, a store that has lost tokens is refused."""
    if any(column.protection == "token" for column in source.columns):
        refuse_lost_tokens(session, remember=True)
    return session.vault.token_store


def refuse_lost_tokens(session: Session, *, remember: bool) -> None:
    """Raises if the built-in store lacks a token of the vault. Without `remember`, it writes nothing."""
    path = session.vault.token_store
    if not isinstance(path, Path):
        return
    store = SqliteTokenStore(path)
    for mark, pages in _unchecked(session, store):
        if any(store.missing(tokens) for tokens in pages):
            fault = "lacks tokens that the vault has" if path.exists() else "is missing, and the vault has tokens"
            raise DvflowError(
                f"The token store {path} {fault}, so known values would get new tokens and count as new",
                "Put the current store there, on a disk that all workers share. If it is lost for good, run"
                " `dvflow deploy --accept-lost-tokens`, after which those values count as erased.",
            )
        if remember and path.exists():
            store.add_mark(mark)


def accept_lost_tokens(session: Session) -> int:
    """Enters each token that the built-in store lacks as that of an erased value. Returns their number."""
    path = session.vault.token_store
    if not isinstance(path, Path):
        return 0
    store = SqliteTokenStore(path)
    count = 0
    for _, pages in _unchecked(session, store):
        for tokens in pages:
            lost = store.missing(tokens)
            store.add_erased(lost)
            count += len(lost)
    return count


def _unchecked(session: Session, store: SqliteTokenStore) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """For each source with deliveries that the store has not met: the mark of the last one, and their tokens."""
    marks = store.marks()
    # All sources count, since they share the store, and a value must have one token in all of them.
    for source, landed_columns in _tokenised_columns(session).items():
        deliveries = session.ledger.deliveries.of(source)
        checked = [delivery.delivery_id for delivery in deliveries if _mark(source, delivery) in marks]
        last_checked = max(checked, default=0)
        unchecked = [delivery for delivery in deliveries if delivery.delivery_id > last_checked]
        if not unchecked:
            continue
        places = [(table, column, f"dv_delivery_id > {last_checked}") for table, column in landed_columns]
        gap = session.ledger.gaps.of(source)
        if gap and any(gap.covers(delivery) for delivery in unchecked):
            places += _loaded_columns(session, source, last_checked)
        yield _mark(source, unchecked[-1]), _pages_of_tokens(session, places)


def _mark(source: str, delivery: Delivery) -> str:
    """The time tells a delivery from one with the same number in another database that uses this store."""
    return f"{source} {delivery.delivery_id} {delivery.landed_at.isoformat()}"


def _tokenised_columns(session: Session) -> dict[str, list[tuple[Relation, str]]]:
    """By source, its tokenised columns in landing. They include sources and columns that have left the manifest."""
    vault, found = session.vault, survey(session)
    columns: dict[str, list[tuple[Relation, str]]] = {}
    for source, deployment in found.deployments.items():
        table = vault.settings.schemas.landing.relation(source)
        is_ours = deployment.definition.vault == vault.name or source in vault.source_models
        if not is_ours or table not in found.catalog:
            continue
        for subject, facts in deployment.definition.fixed.items():
            if facts.get("protection") == "token":
                columns.setdefault(source, []).append((table, subject.removeprefix("column:")))
    return columns


def _loaded_columns(session: Session, source: str, last_checked: int) -> Iterator[tuple[Relation, str, str]]:
    """Where the tokens of deliveries remain once their landing rows are gone."""
    model = session.vault.source_models.get(source)
    if model is None:
        return
    catalog = survey(session).catalog
    for feed in model.hub_feeds:
        table = names.vault_table(model, feed.hub)
        for key_part, column in zip(feed.hub.business_key, feed.columns, strict=False):
            if column.protection == "token" and table in catalog:
                yield table, key_part, "dv_delivery_id > 0"  # a hub has the delivery numbers of several sources
    for satellite in model.satellites:
        table = names.vault_table(model, satellite)
        stored = {column.name.casefold() for column in session.engine.columns(table)} if table in catalog else set()
        for column in (*satellite.carried, *satellite.payload):
            if column.protection == "token" and column.name.casefold() in stored:
                yield table, column.name, f"dv_delivery_id > {last_checked}"


def _pages_of_tokens(session: Session, places: list[tuple[Relation, str, str]]) -> Iterator[list[str]]:
    """`places` are a table, a column and a condition on the rows. A hub may store a token in upper case."""
    dialect = session.dialect
    for table, column, condition in places:
        token = f"LOWER({dialect.quote(column)})"
        rows = f"{dialect.relation(table)} WHERE {condition} AND {token} LIKE 'tok%'"
        after = ""
        while True:
            query = f"SELECT DISTINCT {token} AS dv_token FROM {rows}{after} ORDER BY 1 LIMIT {_TOKENS_PER_QUERY}"
            page = [text for (text,) in session.engine.rows(query)]
            yield page
            if len(page) < _TOKENS_PER_QUERY:
                break
            after = f" AND {token} > {dialect.literal(page[-1])}"
