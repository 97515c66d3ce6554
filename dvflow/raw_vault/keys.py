"""The SQL of hubs and links, which insert each key once."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from dvflow.handler import CheckQuery
from dvflow.loading.in_order import InOrder
from dvflow.loading.small_load import MOST_LISTED_DELIVERIES
from dvflow.loading.transaction import Claim
from dvflow.model import names
from dvflow.model.entities import HubFeed, LinkFeed
from dvflow.model.relation import Relation
from dvflow.plan.units import HubUnit, LinkUnit, loader_id
from dvflow.raw_vault.loader_sql import LoaderSql, LoaderType
from dvflow.session import Session
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.row_rules import key_name

StagedValues = list[tuple[Relation, dict[str, str]]]


class _KeySql(LoaderSql[LoaderType]):
    picks_one_row_per_key = False  # whether repeats of a key are left out before it is hashed

    @property
    @abstractmethod
    def feeds(self) -> Sequence[HubFeed | LinkFeed]:
        """The ways in which the source spells the table's keys."""

    @abstractmethod
    def staged_values(self) -> StagedValues:
        """For each feed, its staging view and the value of each of the table's own columns."""

    @property
    def can_read_stream(self) -> bool:
        return not any(feed.unravelled for feed in self.feeds)

    def new_rows(self, *, is_audit: bool = False) -> str:
        return self._new_keys(is_audit=is_audit)

    def new_rows_in_steps(self, session: Session, claim: Claim) -> Iterator[str]:
        yield self._new_keys(claim)

    def new_rows_by_key(self, claim: Claim) -> str:
        return self._new_keys(claim, is_small=True)

    def _new_keys(self, claim: Claim | None = None, *, is_small: bool = False, is_audit: bool = False) -> str:
        is_listed = claim and claim.stands_alone and len(claim.deliveries) <= MOST_LISTED_DELIVERIES
        return self.render(
            "load/keys",
            unit=self.unit,
            feeds=self.staged_values(),
            link_ids=self.dependent_link_ids(),
            delivery_ids=[delivery.delivery_id for delivery in claim.deliveries] if claim and is_listed else None,
            id_range=self.id_range,
            is_small=is_small,
            is_audit=is_audit,
        )

    def dependent_link_ids(self) -> list[str]:
        """The source's link loaders whose rows refer to this table."""
        model = self.unit.model
        links = [feed for feed in model.link_feeds if any(part.hub == self.unit.entity for part in feed.participants)]
        return [loader_id(model, feed.link) for feed in links]

    def new_rows_in_order(self, batch: InOrder) -> str | None:
        model = self.unit.model
        if not batch.ids_follow_time or model.source.record_source_column:
            return None
        if model.settings.templates and batch.applied is None:
            return None  # an overridden template may read only the first delivery
        is_distinct = self.has_single_keys(batch)
        if not is_distinct and model.settings.hash.recipe != "dvflow":
            return None  # different keys may hash alike, and DISTINCT would keep both
        # Otherwise the key columns in staging need not be what is hashed, and cannot be compared in its place.
        can_compare_columns = not model.settings.templates and not any(feed.unravelled for feed in self.feeds)
        return self.render(
            "load/keys_in_order",
            batch=batch,
            unit=self.unit,
            feeds=self.staged_values(),
            is_distinct=is_distinct,
            key_columns=[feed.key_columns for feed in self.feeds],
            previous=batch.previous if can_compare_columns else None,
            has_repeats=can_compare_columns and self.picks_one_row_per_key and not is_distinct and batch.applied,
        )

    def can_share_rows(self, batch: InOrder) -> bool:
        return not any(feed.unravelled for feed in self.feeds) and self.new_rows_in_order(batch) is not None

    def table_checks(self) -> Iterator[CheckQuery]:
        meaning = "hash keys with more than one row"
        yield self.check("duplicate_keys", "duplicates", meaning, columns=[self.unit.entity.hashkey])


class HubSql(_KeySql[HubUnit]):
    picks_one_row_per_key = True

    @property
    def feeds(self) -> Sequence[HubFeed]:
        return self.unit.feeds

    def staged_values(self) -> StagedValues:
        return [(self.stream or names.staged(self.unit.model, feed), self._values(feed)) for feed in self.feeds]

    @property
    def key_names(self) -> set[str]:
        return {key_name(self.feeds[0])} if len(self.feeds) == 1 else set()

    def _values(self, feed: HubFeed) -> dict[str, str]:
        quote, recipe = self.dialect.quote, recipe_for(self.dialect, self.unit.model.settings.hash)
        values = {feed.hub.hashkey: quote(feed.staged_hashkey)}
        for position, name in enumerate(feed.hub.business_key):
            values[name] = quote(feed.staged_key_part(position))
        values["dv_collisioncode"] = recipe.code(feed.collision_code, feed.code_column)
        values["dv_tenant_id"] = recipe.code(feed.tenant, feed.tenant_column)
        return values


class LinkSql(_KeySql[LinkUnit]):
    @property
    def feeds(self) -> Sequence[LinkFeed]:
        return [self.unit.feed]

    def staged_values(self) -> StagedValues:
        quote, feed = self.dialect.quote, self.unit.feed
        values = {feed.link.hashkey: quote(feed.staged_hashkey)}
        for participant in feed.participants:
            values[participant.link_column] = quote(participant.staged_hashkey)
        for position, name in enumerate(feed.link.identity):
            values[name] = quote(feed.staged_key_part(position))
        values["dv_tenant_id"] = self.dialect.literal(feed.tenant)
        return [(self.stream or names.staged(self.unit.model, feed), values)]

    @property
    def key_names(self) -> set[str]:
        feed = self.unit.feed
        # If one participant's key never repeats, neither does the link's.
        return set() if feed.unravelled else {key_name(feed), *map(key_name, feed.participants)}

    def table_checks(self) -> Iterator[CheckQuery]:
        yield from super().table_checks()
        for participant in self.unit.feed.participants:
            column, hub = participant.link_column, participant.hub
            meaning = f"rows whose {column} is not in {hub.table}"
            yield self.check("orphans", "orphans", meaning, column=column, parent=hub, is_satellite=False)
