"""The kinds of load unit. A unit loads one source into one target.

Units are plain data. Planning and the orchestrators read their attributes, and a handler does their work.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from dvflow.model import names
from dvflow.model.dedup import Dedup
from dvflow.model.entities import Entity, Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.labels import Labels
from dvflow.model.marts import Mart
from dvflow.model.relation import Relation
from dvflow.model.sql_marts import SqlMart
from dvflow.model.vault import SourceModel


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One step of a run.

    Attributes:
        id: The unit's name in selectors, in the ledger and as an Airflow task.
        kind: What the unit does, such as `hub` or `satellite`.
        target: The table or view that it fills, as `schema.table`.
        source: The name that it is grouped under: a source, a rule, a dedup entry, or `marts`.
        depends_on: The ids of the units that must run first.
        tags: The tags of its source and of its target.
        owners: The owners of its target or, if that names none, of its source.
    """

    kind: ClassVar[str]
    layer: ClassVar[str]  # the part of the warehouse that its target is in, which Dagster shows as the asset's group
    is_derived: ClassVar[bool] = False  # it is computed from the vault, so any source may give it work
    follows_one_source: ClassVar[bool] = False  # it has work only when its own source has landed something
    is_only_a_view: ClassVar[bool] = False  # it has nothing to run, and any other unit of its source deploys it

    id: str
    relation: Relation
    depends_on: tuple[str, ...] = ()

    @property
    def target(self) -> str:
        return str(self.relation)

    @property
    def source(self) -> str:
        raise NotImplementedError

    @property
    def inputs(self) -> tuple[Relation, ...]:
        """The tables that it reads, other than those of its own source. It depends on any unit that fills one."""
        return ()

    @property
    def outside_inputs(self) -> tuple[Relation, ...]:
        """The user's own tables that it reads. Lineage shows them even if no unit fills them."""
        return ()

    @property
    def outputs(self) -> tuple[Relation, ...]:
        """The tables and views through which other units can read what it loads."""
        return (self.relation,)

    @property
    def aliases(self) -> tuple[str, ...]:
        """The names that select it, beside its id and its target."""
        return ()

    @property
    def is_retired(self) -> bool:
        """Whether it only keeps its objects. No plan has such a unit, and only a rebuild runs it."""
        return False

    @property
    def description(self) -> str:
        """What the manifest says about the target, if anything. Only this becomes a comment in the warehouse."""
        return ""

    @property
    def labels(self) -> Labels:
        return Labels()

    @property
    def tags(self) -> tuple[str, ...]:
        return self.labels.tags

    @property
    def owners(self) -> tuple[str, ...]:
        return self.labels.owners

    def describe(self, sources: str) -> str:
        """A sentence about the target, given the names of all the sources that fill it."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class SourceUnit(Unit):
    """A unit of one source or rule. The units of a source are deployed together, as one revision."""

    layer = "staging"
    follows_one_source = True

    model: SourceModel = field(repr=False, compare=False)

    @property
    def flow(self) -> SourceModel:
        """`model`, under the name that the SQL templates use."""
        return self.model

    @property
    def source(self) -> str:
        return self.model.source.name

    @property
    def is_retired(self) -> bool:
        return self.model.source.is_retired

    @property
    def has_pii(self) -> bool:
        """Whether its target may hold personal values, which an erasure would remove."""
        return self.model.source.has_pii

    @property
    def waits_for(self) -> str | None:
        """The id of a unit that must consume each delivery before this one may."""
        return None

    @property
    def labels(self) -> Labels:
        return self.model.source.labels

    def describe(self, sources: str) -> str:
        return f"The rows of {sources}, hashed and ready to load."


class LandingUnit(SourceUnit):
    """Turns new files or rows into deliveries, and traps the rows that break the data contract."""

    kind = layer = "landing"
    follows_one_source = False

    @property
    def inputs(self) -> tuple[Relation, ...]:
        table = self.model.source.table
        return (table,) if table else ()

    @property
    def outside_inputs(self) -> tuple[Relation, ...]:
        return self.inputs

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.source,)

    @property
    def description(self) -> str:
        return self.model.source.description

    def describe(self, sources: str) -> str:
        return self.model.source.description or f"Every delivery of {sources}."


class StagingUnit(SourceUnit):
    """Keeps the view that adds hashes and metadata to the accepted rows."""

    kind = "staging"
    is_only_a_view = True


@dataclass(frozen=True, kw_only=True)
class SecondaryStagingUnit(SourceUnit):
    """Keeps the view that turns deliveries into one satellite's observations."""

    kind = "secondary_staging"
    is_only_a_view = True
    satellite: Satellite = field(repr=False, compare=False)

    @property
    def is_retired(self) -> bool:
        return super().is_retired or self.satellite.is_retired

    @property
    def labels(self) -> Labels:
        return self.satellite.labels.inheriting(super().labels)


class ConsumerUnit(SourceUnit):
    """A unit that consumes its source's deliveries. The ledger records which ones it has had."""


class PersistentStagingUnit(ConsumerUnit):
    """Refills a source's staging table, and adds the changes to its persistent one."""

    kind = "persistent_staging"


class LoaderUnit(ConsumerUnit):
    """Inserts into a hub, a link, a satellite or a reference table."""

    layer = "raw_vault"

    @property
    def entity(self) -> Entity:
        raise NotImplementedError

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.entity.table, self.entity.name)

    @property
    def has_pii(self) -> bool:
        return isinstance(self.entity, Satellite) and self.entity.has_pii

    @property
    def description(self) -> str:
        return self.entity.description

    @property
    def labels(self) -> Labels:
        return self.entity.labels.inheriting(super().labels)

    def describe(self, sources: str) -> str:
        what = f"{self.entity.type} satellite" if isinstance(self.entity, Satellite) else self.kind
        return self.entity.description or f"{what.replace('_', ' ').capitalize()}, from {sources}."


@dataclass(frozen=True, kw_only=True)
class HubUnit(LoaderUnit):
    kind = "hub"
    feeds: tuple[HubFeed, ...] = field(repr=False, compare=False)

    @property
    def entity(self) -> Hub:
        return self.feeds[0].hub


@dataclass(frozen=True, kw_only=True)
class LinkUnit(LoaderUnit):
    kind = "link"
    feed: LinkFeed = field(repr=False, compare=False)

    @property
    def entity(self) -> Link:
        return self.feed.link


@dataclass(frozen=True, kw_only=True)
class SatelliteUnit(LoaderUnit):
    kind = "satellite"
    satellite: Satellite = field(repr=False, compare=False)

    @property
    def entity(self) -> Satellite:
        return self.satellite

    @property
    def is_retired(self) -> bool:
        return super().is_retired or self.satellite.is_retired

    @property
    def waits_for(self) -> str | None:
        if self.satellite.is_retired:  # a rebuild notes under this id which deliveries it had, and gives it no others
            return f"retired:{self.id}"
        # Effectivity finds the driver of a stored relationship in the link.
        return loader_id(self.model, self.satellite.feed.parent) if self.satellite.drivers else None


class ReferenceUnit(SatelliteUnit):
    kind = "reference"

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.satellite.feed.parent.name,)

    def describe(self, sources: str) -> str:
        return self.satellite.description or f"Reference table, from {sources}."


class RuleUnit(LoaderUnit):
    """Loads the output of a rule. A subclass combines it with the unit of the table that the rule fills."""

    kind = layer = "business_vault"
    is_derived = True
    follows_one_source = False

    @property
    def inputs(self) -> tuple[Relation, ...]:
        rule = self.model.source.rule
        assert rule is not None
        rule_views = [self.model.settings.schemas.staging.relation(name) for name in rule.rules]
        parents = [names.vault_table(self.model, parent) for parent in self.model.rule_parents]
        return (*rule.inputs, *rule_views, *rule.outside, *parents)

    @property
    def outside_inputs(self) -> tuple[Relation, ...]:
        assert self.model.source.rule is not None
        return self.model.source.rule.outside

    @property
    def outputs(self) -> tuple[Relation, ...]:
        return (self.relation, names.rule_view(self.model))

    @property
    def aliases(self) -> tuple[str, ...]:
        return (*super().aliases, self.entity.name.removeprefix("bv_"))


class BusinessHubUnit(RuleUnit, HubUnit):
    pass


class BusinessLinkUnit(RuleUnit, LinkUnit):
    pass


class BusinessSatelliteUnit(RuleUnit, SatelliteUnit):
    pass


@dataclass(frozen=True, kw_only=True)
class DedupUnit(Unit):
    """Brings the view of a dedup entry up to date with its raw table."""

    kind = "dedup_refresh"
    layer = "dedup"
    entry: Dedup = field(repr=False, compare=False)

    @property
    def source(self) -> str:
        return f"dedup_{self.entry.name}"

    @property
    def outside_inputs(self) -> tuple[Relation, ...]:
        return (self.entry.table,)

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.entry.name,)

    @property
    def labels(self) -> Labels:
        return self.entry.labels

    def describe(self, sources: str) -> str:
        return f"{self.entry.table}, with one row for each {', '.join(self.entry.key)}."


@dataclass(frozen=True, kw_only=True)
class MartUnit(Unit):
    """Refreshes a mart. Its kind is that of the mart."""

    layer = "marts"
    is_derived = True
    mart: Mart = field(repr=False, compare=False)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return self.mart.kind

    @property
    def source(self) -> str:
        return "marts"

    @property
    def inputs(self) -> tuple[Relation, ...]:
        return self.mart.inputs

    @property
    def description(self) -> str:
        return self.mart.description

    @property
    def labels(self) -> Labels:
        return self.mart.labels

    def describe(self, sources: str) -> str:
        return f"Derived from {', '.join(table.name for table in self.mart.inputs)}."


@dataclass(frozen=True, kw_only=True)
class SqlMartUnit(MartUnit):
    """Keeps the view or the table of a user's SELECT."""

    mart: SqlMart = field(repr=False, compare=False)

    @property
    def is_view(self) -> bool:
        """A view has new rows whenever its inputs do, though its unit is then idle."""
        return self.mart.is_view

    @property
    def inputs(self) -> tuple[Relation, ...]:
        return (*self.mart.inputs, *self.outside_inputs)

    @property
    def outside_inputs(self) -> tuple[Relation, ...]:
        return self.mart.query.outside

    def describe(self, sources: str) -> str:
        return self.mart.description or f"What {self.mart.file} yields."


def loader_id(model: SourceModel, entity: Entity) -> str:
    """The ledger knows a loader by this id, so it must not change when other sources join the manifest."""
    if isinstance(entity, Satellite) or model.source.rule:
        return entity.table
    return f"{entity.table}__{model.source.name}"


def unit_kinds() -> list[str]:
    """Every kind that a unit can have."""
    kinds = (vars(declared).get("kind") for declared in (*_subclasses(Unit), *_subclasses(Mart)))
    return list(dict.fromkeys(kind for kind in kinds if isinstance(kind, str)))


def _subclasses(base: type) -> Iterator[type]:
    subclass: type
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
