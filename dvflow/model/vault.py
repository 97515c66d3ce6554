"""The whole model of one manifest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from dvflow.model.alerting import Channel
from dvflow.model.business import Rule
from dvflow.model.columns import Column, ColumnType
from dvflow.model.dedup import Dedup
from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.marts import Mart
from dvflow.model.relation import Schema, Schemas
from dvflow.model.source import Source
from dvflow.model.sql_marts import sql_marts
from dvflow.model.storage import NamedTable

RecipeName = Literal["dvflow", "dvos", "automate_dv", "datavault4dbt"]
DIGEST_BYTES = {"md5": 16, "sha1": 20, "sha256": 32}


@dataclass(frozen=True)
class HashSettings:
    """How hash keys and hashdiffs are computed. The `recipe` says how values become the text that is hashed."""

    algorithm: Literal["sha1", "md5", "sha256"] = "sha1"
    recipe: RecipeName = "dvflow"
    with_tenant: bool = False
    has_upper_hashdiffs: bool = False

    @property
    def is_peer(self) -> bool:
        """Whether the recipe is a dbt package's. Those have no collision code, and no stand-in for a missing key."""
        return self.recipe in ("automate_dv", "datavault4dbt")

    @property
    def type(self) -> ColumnType:
        return ColumnType("hash", DIGEST_BYTES[self.algorithm])


@dataclass(frozen=True)
class Retention:
    """How long landing rows and ledger entries are kept. None keeps everything.

    `landing` counts back from a source's newest applied timestamp, and `ledger` from now.
    """

    landing: timedelta | None = None
    ledger: timedelta | None = None


@dataclass(frozen=True)
class Retries:
    """How transient failures are retried.

    `attempts` includes the first. Each wait is random, up to a bound that doubles from `first_wait` to `max_wait`.
    """

    attempts: int = 5
    first_wait: timedelta = timedelta(seconds=1)
    max_wait: timedelta = timedelta(seconds=60)


@dataclass(frozen=True)
class Timeouts:
    lock: timedelta = timedelta(minutes=15)
    statement: timedelta = timedelta(hours=6)


@dataclass(frozen=True)
class Settings:
    """The settings that apply to every source. `outside_schemas` are the schemas of the user's own tables."""

    hash: HashSettings = HashSettings()
    schemas: Schemas = field(default_factory=Schemas)
    jira_id: str = "N/A"
    delta_views: bool = False
    retention: Retention = Retention()
    retries: Retries = Retries()
    timeouts: Timeouts = Timeouts()
    warehouses: tuple[tuple[str, str], ...] = ()
    templates: str | None = None  # text, since a template must not be handed a Path
    outside_schemas: tuple[str, ...] = field(default=(), repr=False)
    named_tables: tuple[NamedTable, ...] = field(default=(), repr=False)

    def named(self, table: str) -> NamedTable | None:
        """Return the user's names for a vault table, or None if it is stored under dvflow's."""
        return next((named for named in self.named_tables if named.table == table), None)

    def warehouse(self, kind: str) -> str | None:
        """Return the Snowflake warehouse for a kind of unit, or None to use the connection's."""
        by_kind = dict(self.warehouses)
        return by_kind.get(kind) or by_kind.get("default")


@dataclass(frozen=True)
class SourceModel:
    """One source and all that it feeds: the part of the model that its units need."""

    settings: Settings
    source: Source
    hub_feeds: tuple[HubFeed, ...] = ()
    link_feeds: tuple[LinkFeed, ...] = ()
    satellites: tuple[Satellite, ...] = ()

    @property
    def active_satellites(self) -> tuple[Satellite, ...]:
        return tuple(satellite for satellite in self.satellites if not satellite.is_retired)

    @property
    def reference_feeds(self) -> tuple[HubFeed, ...]:
        """The feeds of the reference tables' natural keys. They fill no hub, and so are not among `hub_feeds`."""
        feeds = (satellite.feed for satellite in self.satellites if satellite.is_reference)
        return tuple(feed for feed in feeds if isinstance(feed, HubFeed))

    @property
    def key_feeds(self) -> tuple[HubFeed, ...]:
        """The feeds of every business key and natural key."""
        return (*self.hub_feeds, *self.reference_feeds)

    @property
    def key_columns(self) -> list[Column]:
        """The source's columns that are part of some hash key."""
        columns = [column for feed in self.key_feeds if not feed.array for column in feed.columns]
        columns += [column for feed in self.link_feeds for column in feed.identity]
        return list(dict.fromkeys(columns))

    @property
    def rule_target(self) -> Hub | Link | Satellite:
        """The one table that a rule fills."""
        if self.satellites:
            return self.satellites[0]
        if self.link_feeds:
            return self.link_feeds[0].link
        return self.hub_feeds[0].hub

    @property
    def rule_parents(self) -> list[Hub | Link]:
        """The tables whose keys a rule's rows refer to. It does not fill them."""
        feeds: list[HubFeed | LinkFeed] = [*self.hub_feeds, *self.link_feeds]
        return [feed.parent for feed in feeds if feed.parent != self.rule_target]

    def tracked_by(self, tracker: Satellite) -> tuple[Satellite, ...]:
        """Return the satellites whose hashdiffs an extended tracking satellite records."""
        return tuple(
            satellite
            for satellite in self.satellites
            if satellite.kind.can_be_tracked and satellite.feed.staged_hashkey == tracker.feed.staged_hashkey
        )

    def recalled_from(self, satellite: Satellite) -> Satellite | None:
        """Return the satellite that records every observation for `satellite`, if there is one.

        It may be `satellite` itself. A loader can read it in place of landing rows that have been pruned.
        """
        source = self.source
        if source.order_by or source.pools_deliveries or source.rule or source.is_change_feed:
            return None
        if satellite.kind.holds_events and not satellite.child_key:
            return satellite
        if satellite.kind.keeps_every_observation:
            return satellite
        if satellite.kind.can_be_tracked and not satellite.kind.holds_sets:
            trackers = (other for other in self.satellites if other.kind.tracks_satellites)
            return next((tracker for tracker in trackers if satellite in self.tracked_by(tracker)), None)
        return None


@dataclass(frozen=True)
class ManifestCopy:
    """A fingerprint of a manifest's machine and path, and when its files there last changed, in nanoseconds."""

    place: str
    saved_at: int

    def is_edit_of(self, earlier: ManifestCopy) -> bool:
        return self.place == earlier.place and self.saved_at > earlier.saved_at


@dataclass(frozen=True)
class Vault:
    """Everything that a manifest declares, with its references resolved.

    `directory` is where relative paths start. `hub_feeds` includes every link participant, once. The hubs, links and
    satellites are those of the raw vault, and `rules` holds the business vault. The reference tables are among the
    satellites.
    """

    name: str
    directory: Path
    settings: Settings = field(default_factory=Settings)
    sources: tuple[Source, ...] = ()
    hubs: tuple[Hub, ...] = ()
    hub_feeds: tuple[HubFeed, ...] = ()
    links: tuple[Link, ...] = ()
    link_feeds: tuple[LinkFeed, ...] = ()
    satellites: tuple[Satellite, ...] = ()
    rules: tuple[SourceModel, ...] = ()
    marts: tuple[Mart, ...] = ()
    dedups: tuple[Dedup, ...] = ()
    channels: tuple[Channel, ...] = ()
    token_store: Path | str | None = None  # the built-in store's file, or module:function
    digest: str = ""  # a hash of the manifest's files and rules
    copy: ManifestCopy | None = field(default=None, compare=False)
    files: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)  # by path from `directory`
    file_name: str = field(default="", compare=False)  # of the manifest in `directory`, for the commands in alerts

    @property
    def all_models(self) -> list[SourceModel]:
        """The models of the sources, and then those of the rules."""
        return [*self.source_models.values(), *self.rules]

    @property
    def written_schemas(self) -> list[Schema]:
        """The schemas in which dvflow creates or fills something."""
        schemas = [schema for schema in vars(self.settings.schemas).values() if schema]
        schemas += [dedup.table.schema for dedup in self.dedups]
        return schemas + [table.relation.schema for table in self.settings.named_tables]

    @property
    def queries(self) -> list[Rule]:
        """The queries of the rules and the SQL marts."""
        rules = [model.source.rule for model in self.rules if model.source.rule]
        return rules + [mart.query for mart in sql_marts(self.marts)]

    @property
    def read_schemas(self) -> list[Schema]:
        """The schemas of the user's own tables, which rules, marts and sources read."""
        schemas = [table.schema for query in self.queries for table in query.outside]
        return schemas + [source.table.schema for source in self.sources if source.table]

    @property
    def named_schemas(self) -> list[Schema]:
        """Every schema that the manifest, a rule or a mart names."""
        schemas = self.written_schemas + self.read_schemas
        schemas += [table.schema for dedup in self.dedups for table in dedup.reader_tables]
        return schemas + [schema for query in self.queries for schema in query.spelled_schemas]

    @cached_property
    def source_models(self) -> dict[str, SourceModel]:
        """Each source's model, by the source's name."""
        hub_feeds = defaultdict(list)
        link_feeds = defaultdict(list)
        satellites = defaultdict(list)
        for hub_feed in self.hub_feeds:
            hub_feeds[hub_feed.source.name].append(hub_feed)
        for link_feed in self.link_feeds:
            link_feeds[link_feed.source.name].append(link_feed)
        for satellite in self.satellites:
            satellites[satellite.source.name].append(satellite)
        models = {}
        for source in self.sources:
            name = source.name
            models[name] = SourceModel(
                self.settings, source, tuple(hub_feeds[name]), tuple(link_feeds[name]), tuple(satellites[name])
            )
        return models
