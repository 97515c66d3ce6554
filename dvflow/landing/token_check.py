"""Makes sure that the token store has every token of the vault, before it is asked for more.

A store that was lost, replaced or restored from an older backup would give a known value a second token, and so a known
key a second row.

The built-in store remembers the last delivery that it was compared with, so a comparison reads only later deliveries,
and an older copy of the store is compared with all that it has missed. A store of the user's own cannot be asked what
it lacks. It is asked for the token of one made-up value, and the ledger remembers the answer.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from dvflow.deploy.foundation import needs_migration, survey
from dvflow.errors import DvflowError
from dvflow.intake.tokens import SqliteTokenStore, checked_tokens, open_store
from dvflow.ledger.deliveries import Delivery
from dvflow.model import names
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation
from dvflow.model.source import Source
from dvflow.session import Session

_TOKENS_PER_QUERY = 500_000
_RECENT_DELIVERIES = 20
_PROBE = "probe@dvflow.invalid"  # part of the stored format


def checked_token_store(session: Session, source: Source) -> Path | str | None:
    """The manifest's token store. If the source has tokenised columns, a store that has lost tokens is refused."""
    setting = session.vault.token_store
    if not any(column.protection == "token" for column in source.columns):
        return setting
    if isinstance(setting, Path):
        _compare(session, setting, remember=True)
    elif setting:
        probes, answer = session.ledger.token_probes.latest(), _answer(setting)
        _refuse_other_answer(session, probes, answer)
        if probes.get(source.name) != answer:
            _record_answer(session, [source.name], answer)
    return setting


def refuse_lost_tokens(session: Session) -> None:
    """Raises as a load would, and records nothing."""
    setting = session.vault.token_store
    if isinstance(setting, Path):
        _compare(session, setting, remember=False)
    elif setting and survey(session).format_version and not needs_migration(session):
        _refuse_other_answer(session, session.ledger.token_probes.latest(), _answer(setting))


def accept_lost_tokens(session: Session) -> int | None:
    """Goes on with the store as it is. Returns the number of lost tokens, which only the built-in store can tell.

    There, each is entered as the token of an erased value.
    """
    setting = session.vault.token_store
    if not isinstance(setting, Path):
        _record_answer(session, _tokenised_columns(session), _answer(setting))
        return None
    store = SqliteTokenStore(setting)
    count = 0
    for _, pages in _unchecked(session, store):
        for tokens in pages:
            lost = store.missing(tokens)
            store.add_erased(lost)
            count += len(lost)
    return count


def _lost_tokens(store: Path | str | None, fault: str) -> DvflowError:
    return DvflowError(
        f"The token store {store} {fault}, so known values would get new tokens and count as new",
        "Give every worker the vault's current store. If that is lost for good, run"
        " `dvflow deploy --accept-lost-tokens`, after which those values count as erased.",
    )


def _answer(setting: str | None) -> str:
    return fingerprint(checked_tokens(open_store(setting), [_PROBE])[0])


def _refuse_other_answer(session: Session, probes: dict[str, str], answer: str) -> None:
    for source in _tokenised_columns(session):
        if probes.get(source, answer) != answer and session.ledger.deliveries.last_id(source):
            raise _lost_tokens(session.vault.token_store, "gives another token than before for the same value")


def _record_answer(session: Session, sources: Iterable[str], answer: str) -> None:
    with session.engine.transaction():
        for source in sources:
            session.ledger.token_probes.add(source, answer)


def _compare(session: Session, path: Path, *, remember: bool) -> None:
    store = SqliteTokenStore(path)
    for mark, pages in _unchecked(session, store):
        if any(store.missing(tokens) for tokens in pages):
            fault = "lacks tokens that the vault has" if path.exists() else "is missing, and the vault has tokens"
            raise _lost_tokens(path, fault)
        if remember and path.exists():
            store.add_mark(mark)


def _unchecked(session: Session, store: SqliteTokenStore) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """For each source with deliveries that the store has not met: the mark of the last one, and their tokens."""
    marks = store.marks()
    # All sources count, since they share the store, and a value must have one token in all of them.
    for source, landed_columns in _tokenised_columns(session).items():
        # This runs for every file, so it reads all the deliveries only when the store is far behind.
        deliveries = session.ledger.deliveries.last(source, _RECENT_DELIVERIES)
        if not any(_mark(source, delivery) in marks for delivery in deliveries):
            deliveries = session.ledger.deliveries.of(source)
        checked = [delivery.delivery_id for delivery in deliveries if _mark(source, delivery) in marks]
        last_checked = max(checked, default=0)
        unchecked = [delivery for delivery in deliveries if delivery.delivery_id > last_checked]
        if not unchecked:
            continue
        is_new = f"dv_delivery_id > {last_checked}"
        places = [(table, session.dialect.quote(column), is_new) for table, column in landed_columns]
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
    catalog, quote = survey(session).catalog, session.dialect.quote
    for feed in model.hub_feeds:
        table = names.vault_table(model, feed.hub)
        for key_part, column in zip(feed.hub.business_key, feed.columns, strict=False):
            if column.protection == "token" and table in catalog:
                # A hub may store a token in upper case, and it has the keys and delivery numbers of several sources.
                token = f"LOWER({quote(key_part)})"
                yield table, token, f"dv_delivery_id > 0 AND SUBSTR({token}, 1, 4) = 'tok_' AND LENGTH({token}) = 36"
    for satellite in model.satellites:
        table = names.vault_table(model, satellite)
        stored = {column.name.casefold() for column in session.engine.columns(table)} if table in catalog else set()
        for column in (*satellite.carried, *satellite.payload):
            if column.protection == "token" and column.name.casefold() in stored:
                yield table, quote(column.name), f"dv_delivery_id > {last_checked}"


def _pages_of_tokens(session: Session, places: list[tuple[Relation, str, str]]) -> Iterator[list[str]]:
    """`places` are a table, the SQL of a token and a condition on the rows."""
    dialect = session.dialect
    for table, token, condition in places:
        rows = f"{dialect.relation(table)} WHERE {condition} AND {token} IS NOT NULL"
        after = ""
        while True:
            query = f"SELECT DISTINCT {token} AS dv_token FROM {rows}{after} ORDER BY 1 LIMIT {_TOKENS_PER_QUERY}"
            page = [text for (text,) in session.engine.rows(query)]
            yield page
            if len(page) < _TOKENS_PER_QUERY:
                break
            after = f" AND {token} > {dialect.literal(page[-1])}"
