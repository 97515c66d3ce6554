"""Keeps the personal values of erased keys out of every new delivery."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dvflow.errors import DvflowError
from dvflow.landing.erased_values import ErasedValues
from dvflow.landing.pending_rows import PendingRows, placing_columns
from dvflow.landing.token_use import Place, forget_unused, tokens_in
from dvflow.ledger.erasures import Scope
from dvflow.model import names, unicode14
from dvflow.model.columns import TEXT, Column
from dvflow.model.entities import HubFeed, KeyArray
from dvflow.model.personal import Owner, owners
from dvflow.model.vault import HashSettings, SourceModel, Vault
from dvflow.session import Session
from dvflow.sqlgen.key_match import KeyMatch
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.templates import render

Codes = tuple[str, str]


def codes_of(settings: HashSettings, collision_code: str, tenant: str) -> Codes:
    """As much of a collision code and a tenant as tells two equal business keys apart."""
    if settings.is_peer:
        return "", ""
    return unicode14.upper(collision_code), unicode14.upper(tenant) if settings.with_tenant else ""


def feed_codes(vault: Vault, feed: HubFeed) -> Codes:
    return codes_of(vault.settings.hash, feed.collision_code, feed.tenant)


def feed_name(feed: HubFeed) -> str:
    """How the ledger names a feed. It is part of the stored format."""
    return f"{feed.source.name} {feed.staged_hashkey}"


def erased_keys(
    session: Session, feed: HubFeed, scopes: Sequence[Scope], load_id: str | None = None
) -> KeyMatch | None:
    """The erased keys that this feed could deliver, if there are any."""
    vault, hub = session.vault, feed.hub
    feeds = [other for other in vault.hub_feeds if other.hub.name == hub.name]
    own = []
    for scope in scopes:
        # If a rebuild has given the feeds other codes, the erased keys have moved with them.
        codes = {feed_codes(vault, other) for other in feeds if feed_name(other) in scope.feeds} or {scope.codes}
        if scope.hub == hub.name and feed_codes(vault, feed) in codes:
            own.append(scope)
    if not own:
        return None
    if any(scope.parts != len(hub.business_key) for scope in own):
        raise DvflowError(
            f"Keys of {hub.table} were erased when its business key had another number of parts, so their values"
            " could not be kept out",
            "Give the business key its earlier parts again.",
        )
    treatments = {other.treatment for other in feeds}.union(*(scope.treatments for scope in own))
    return KeyMatch(session.dialect, session.ledger.erasures.keys_query(hub.name, own, load_id), sorted(treatments))


def without_erased(session: Session, parts: Sequence[PendingRows]) -> list[PendingRows]:
    """Under the landing lock: the same rows, set to land without the values of erased keys."""
    model, scopes = parts[0].model, session.ledger.erasures.scopes()
    matches = [
        (owner, match)
        for hub in dict.fromkeys(scope.hub for scope in scopes)
        for owner in owners(model, hub)
        if (match := erased_keys(session, owner.feed, scopes))
    ]
    guarded = [_guarded(session, rows, matches) for rows in parts]
    # The readers make tokens before any key is looked at, so the store has been given these values again.
    dropped = tokens_in(session, _token_places(guarded, are_erased=True))
    forget_unused(session, dropped, also=list(_token_places(guarded, are_erased=False)))
    return guarded


def rows_of_keys(rows: PendingRows, owner: Owner, match: KeyMatch, ids: Sequence[str]) -> str:
    """A query for the `ids` of the raw rows that have one of the keys, with `dv_is_overlong` and `dv_key_id`."""
    dialect, feed = rows.dialect, owner.feed
    readable = replace(rows, movable=frozenset(), erased=ErasedValues(dialect, rows.source))
    typed = render("erase/typed", dialect, rows.model.settings, intake=readable)
    flagged = f"(SELECT t.*, dv_surplus IS NOT NULL AS dv_is_overlong FROM {typed} t)"
    selected = [*ids, "dv_is_overlong"]
    queries = [match.of_feed(feed, flagged, selected)]
    (key, *further_parts) = feed.columns
    if (
        owner.owns_rest
        and key.is_delivered
        and key.name in rows.movable
        and not (further_parts or feed.array or rows.source.table)
    ):
        queries.append(_slid_keys(rows, feed, match, selected))
    return "\nUNION\n".join(queries)


def unplaced_columns(model: SourceModel) -> list[Column]:
    """The columns of landing in which an over-long row may have a personal value, although they are not personal."""
    placing = placing_columns(model)
    return [column for column in model.source.columns if column not in placing]


def _slid_keys(rows: PendingRows, feed: HubFeed, match: KeyMatch, ids: Sequence[str]) -> str:
    """In an over-long row the key may be in any column, unless the one in its own place is a key of the hub."""
    dialect, model = rows.dialect, rows.model
    columns = [Column(column.name, TEXT) for column in rows.source.columns if column.name not in rows.typed]
    in_place = Recipe(dialect, HashSettings()).key_part(Column("dv_in_place", TEXT), feed.treatment)
    part = dialect.quote(feed.hub.business_key[0])
    own = rows.as_delivered("r", feed.columns[0])
    overlong = (
        f"(SELECT o.*, TRUE AS dv_is_overlong FROM (SELECT r.*, {own} AS dv_in_place FROM {rows.raw} r"
        f" WHERE {rows.condition} AND dv_surplus IS NOT NULL) o"
        f" LEFT JOIN (SELECT {part} AS dv_known FROM {dialect.relation(names.vault_table(model, feed.hub))}) h"
        f" ON h.dv_known = {in_place} WHERE h.dv_known IS NULL)"
    )
    surplus = KeyArray("delimited", (Column("dv_surplus", TEXT),))
    arrays = [KeyArray("columns", tuple(columns)), surplus] if columns else [surplus]
    return "\nUNION\n".join(match.of_array(array, overlong, ids) for array in arrays)


def _guarded(session: Session, rows: PendingRows, matches: Sequence[tuple[Owner, KeyMatch]]) -> PendingRows:
    by_column: dict[str, set[int]] = defaultdict(set)
    overlong = set()
    for owner, match in matches:
        for number, is_overlong, _ in session.engine.rows(rows_of_keys(rows, owner, match, ["dv_row_number"])):
            columns = unplaced_columns(rows.model) if is_overlong else owner.columns
            for column in columns:
                by_column[column.name].add(number)
            if owner.owns_rest or is_overlong:
                by_column["dv_unmapped"].add(number)
            if is_overlong:
                overlong.add(number)
    return replace(rows, erased=ErasedValues(rows.dialect, rows.source, by_column, overlong)) if by_column else rows


def _token_places(parts: Sequence[PendingRows], *, are_erased: bool) -> Iterator[Place]:
    for rows in parts:
        for column in rows.source.columns:
            if column.protection == "token":
                is_erased = (rows.erased and rows.erased.lacks_any([column.name])) or "FALSE"
                condition = is_erased if are_erased else f"NOT {is_erased}"
                if condition != "FALSE":
                    yield Place(rows.raw, rows.dialect.quote(column.name), f"{rows.condition} AND {condition}")
