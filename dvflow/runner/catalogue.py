"""The catalogue: each table and view that people read, with its description, its columns and its keys.

The comments and the keys in the warehouse come from here, and so do dbt's sources. It needs no connection.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dvflow.handler import SqlContext
from dvflow.model import names
from dvflow.model.catalogue import Entry, Key
from dvflow.model.columns import Column
from dvflow.model.entities import Hub, HubFeed, Link
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault
from dvflow.plan.lineage import reader_views
from dvflow.plan.units import HubUnit, LandingUnit, LinkUnit, SourceUnit, Unit
from dvflow.runner.handlers import handler_for
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class Catalogue:
    vault: Vault
    dialect: Dialect

    def entries(self, units: Iterable[Unit]) -> list[Entry]:
        """The targets of the units, each once, and each followed by its views."""
        by_target = defaultdict(list)
        for unit in units:
            by_target[unit.relation].append(unit)
        entries: list[Entry] = []
        for loaders in by_target.values():
            entries += self._entries(loaders[0], ", ".join(unit.source for unit in loaders))
        return entries

    def column_descriptions(self, unit: Unit) -> dict[str, str]:
        """By name, for the unit's target and its views alike. It renders no SQL, since every run asks."""
        described: Iterable[tuple[str, Column]]
        if isinstance(unit, HubUnit | LinkUnit):
            described = self._key_parts(unit.entity)
        elif isinstance(unit, SourceUnit):
            described = ((column.name, column) for column in unit.model.source.columns)
        else:
            described = ((column.name, column) for column in handler_for(unit).columns(self._context))
        descriptions: dict[str, str] = {}
        for name, column in described:
            if column.description:
                descriptions.setdefault(name, column.description)
        return descriptions

    def keys(self, unit: Unit) -> Iterator[Key]:
        """The keys of the unit's table. A column with the name of a hub's or a link's hash key refers to it."""
        handler = handler_for(unit)
        tables = {table.relation: table for table in handler.tables(self._context)}
        own = self._stored_key(unit.relation, ())
        if own.table not in tables:
            return
        if isinstance(unit, HubUnit | LinkUnit):
            yield self._stored_key(unit.relation, (unit.entity.hashkey,))
        elif primary_key := tables[own.table].primary_key:
            yield Key(own.table, primary_key)
        for column in handler.columns(self._context):
            parent = self._parents.get(column.name) if column.type.name == "hash" else None
            if parent and parent.table != own.table and self._stores_hex(parent.table) == self._stores_hex(own.table):
                yield replace(self._stored_key(unit.relation, (column.name,)), parent=parent)

    def _entries(self, unit: Unit, sources: str) -> Iterator[Entry]:
        handler, descriptions = handler_for(unit), self.column_descriptions(unit)

        def described(columns: Iterable[Column]) -> tuple[Column, ...]:
            return tuple(replace(column, description=descriptions.get(column.name, "")) for column in columns)

        tables = {table.relation: table.columns for table in handler.tables(self._context)}
        columns = described(handler.columns(self._context) or tables.get(unit.relation, ()))
        kind = "TABLE" if unit.relation in tables else self._granted_kind(unit)
        is_for_readers = unit.layer not in ("landing", "staging")
        summaries = reader_views(unit)
        views = {view.relation: view for view in handler.views(self._context)} if summaries else {}
        query = views[unit.relation].query if unit.relation in views else ""
        yield Entry(unit.relation, kind, unit.description, unit.describe(sources), columns, is_for_readers, query)

        # The error views hold what is not the source's data, so they do not share its description.
        description = "" if isinstance(unit, LandingUnit) else unit.description
        for relation, summary in summaries.items():
            if relation in tables:  # the target's columns, under the user's own names
                pairs = zip(tables[relation], columns, strict=True)
                stored = tuple(replace(column, description=own.description) for column, own in pairs)
                yield Entry(relation, "TABLE", description, summary, stored, is_for_readers=True)
            else:
                view = views.get(relation, View(relation, ""))
                yield Entry(relation, "VIEW", description, summary, described(view.columns), True, view.query)

    def _granted_kind(self, unit: Unit) -> str:
        grants = handler_for(unit).reader_grants(self._context, with_pii=True)
        return next((grant.object_type for grant in grants if grant.relation == unit.relation), "VIEW")

    def _key_parts(self, parent: Hub | Link) -> Iterator[tuple[str, Column]]:
        """Each key column, with those that fill it. All sources count, so that all write the same comment."""
        if isinstance(parent, Link):
            for link_feed in self.vault.link_feeds:
                if link_feed.link.name == parent.name:
                    yield from zip(parent.identity, link_feed.identity, strict=True)
            return
        for feed in self.vault.hub_feeds:
            is_described = feed.hub.name == parent.name and any(column.description for column in feed.columns)
            if is_described and not self._only_refers(feed):
                yield from zip(parent.business_key, feed.columns, strict=True)

    def _only_refers(self, feed: HubFeed) -> bool:
        """The description of a link's participant, such as "Who placed the order", is not about the hub."""
        model = self.vault.source_models[feed.source.name]
        is_participant = any(feed in link_feed.participants for link_feed in model.link_feeds)
        return is_participant and not any(satellite.feed == feed for satellite in model.satellites)

    @cached_property
    def _context(self) -> SqlContext:
        return SqlContext(self.dialect, self.vault.settings)

    @cached_property
    def _parents(self) -> dict[str, Key]:
        """The primary key that each name of a hash key stands for. A name that could mean two is left out."""
        meanings = defaultdict(set)
        for model in self.vault.all_models:
            named: list[tuple[str, Hub | Link]] = [(feed.link.hashkey, feed.link) for feed in model.link_feeds]
            for feed in model.hub_feeds:
                named += [(feed.hub.hashkey, feed.hub), (feed.link_column, feed.hub)]
            for name, parent in named:
                meanings[name].add(self._stored_key(names.vault_table(model, parent), (parent.hashkey,)))
        return {name: keys.pop() for name, keys in meanings.items() if len(keys) == 1}

    def _stored_key(self, table: Relation, columns: Sequence[str]) -> Key:
        settings = self.vault.settings
        named = settings.named(table.name) if table.schema == settings.schemas.vault else None
        return Key(named.relation, tuple(map(named.stored_name, columns))) if named else Key(table, tuple(columns))

    def _stores_hex(self, table: Relation) -> bool:
        """A foreign key must have the type of its parent."""
        settings = self.vault.settings
        is_named = any(named.relation == table for named in settings.named_tables)
        return is_named and settings.hash.recipe == "datavault4dbt"
