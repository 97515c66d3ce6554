"""Works out which tables a rebuild makes anew. It changes nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dvflow.deploy.column_edits import renamed_columns, with_new_names
from dvflow.deploy.definition import definition_of
from dvflow.deploy.foundation import survey
from dvflow.deploy.judgement import judge, missing_evidence, unsafe_edit_error
from dvflow.errors import DvflowError
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.ledger.format import hashing_facts
from dvflow.loading.landing_history import missing_from_landing
from dvflow.model import names
from dvflow.model.edit import Edit
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import consumers, derive_units
from dvflow.plan.units import (
    ConsumerUnit,
    LandingUnit,
    RuleUnit,
    SatelliteUnit,
    SourceUnit,
    SqlMartUnit,
    StagingUnit,
    Unit,
)
from dvflow.session import Session


@dataclass(frozen=True)
class RebuildPlan:
    """What one rebuild does.

    Attributes:
        units: Those that run on the drafts, each after those that it depends on.
        edited: The sources and rules whose edits the rebuild deploys. Any other is deployed before it starts.
        changes_hashes: Whether the vault gets another recipe or algorithm. Nothing new can be deployed before that.
    """

    units: tuple[Unit, ...] = ()
    edited: frozenset[str] = frozenset()
    changes_hashes: bool = False

    @property
    def models(self) -> list[SourceModel]:
        by_name = {unit.source: unit.model for unit in self.units if isinstance(unit, SourceUnit)}
        return list(by_name.values())

    @property
    def definitions(self) -> list[SourceModel | SqlMartUnit]:
        """The `models` and the SQL marts that their rules read, in an order in which their views can be made.

        Any other SQL mart follows after the swap, so that one which fails cannot stop the rebuild.
        """
        read: set[str] = set()
        for unit in reversed(self.units):
            if isinstance(unit, RuleUnit) or (isinstance(unit, SqlMartUnit) and unit.id in read):
                read.update(unit.depends_on)
        found: dict[tuple[str, str], SourceModel | SqlMartUnit] = {}
        for unit in self.units:
            if isinstance(unit, SourceUnit):
                found["source", unit.source] = unit.model
            elif isinstance(unit, SqlMartUnit) and unit.id in read:
                found["mart", unit.id] = unit
        return list(found.values())

    @property
    def relanded(self) -> set[str]:
        return {unit.source for unit in self.units if isinstance(unit, LandingUnit)}

    @property
    def tables(self) -> list[str]:
        """The targets, as `schema.table`."""
        return list(dict.fromkeys(unit.target for unit in self.units if "staging" not in unit.kind or _loads(unit)))


def plan_rebuild(session: Session, selected: Sequence[Unit] | None) -> RebuildPlan:
    """Without a selection, it takes all that the manifest's edits need. Raises `DvflowError` if it cannot be done."""
    planner = _Planner(session)
    if selected is None:
        for name, edits in planner.edits.items():
            if any(edit.effect != "safe" for edit in edits):
                planner.take_edits(name)
    selected_ids = {unit.id for unit in selected or ()}
    for unit in planner.units:
        if unit.id in selected_ids:
            planner.take(unit)
    units = tuple(unit for unit in planner.units if unit.id in planner.taken)
    plan = RebuildPlan(units, frozenset(planner.edited), planner.changes_hashes)
    for model in plan.models:
        _refuse_without_evidence(session, model)
        _refuse_partial_reads(session, model, planner.edits[model.source.name])
    _refuse_without_feeders(session, plan)
    return plan


@dataclass
class _Planner:
    session: Session
    taken: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    _followed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        session, found = self.session, survey(self.session)
        self.deployments = found.deployments
        self.models = {model.source.name: model for model in session.vault.all_models}
        loaded = [name for name in self.models if name in found.deployments and session.ledger.deliveries.last_id(name)]
        self.edits = {name: judge(session, self.models[name], found) for name in loaded}
        self.changes_hashes = session.ledger.format.hashing() != hashing_facts(session.vault.settings.hash)
        self.units = [unit for unit in derive_units(session.vault, with_retired=True) if self._has_run(unit)]
        self._by_source, self._by_table, self._children = defaultdict(list), defaultdict(list), defaultdict(list)
        for unit in self.units:
            self._by_source[unit.source].append(unit)
            self._by_table[unit.relation].append(unit)
            for parent_id in unit.depends_on:
                self._children[parent_id].append(unit)

    def take(self, unit: Unit) -> None:
        """Takes the unit with all that depends on it, and the other units that fill its table."""
        if unit.id in self._followed or not self._has_run(unit) or unit.layer == "dedup":
            return
        self._followed.add(unit.id)
        if isinstance(unit, StagingUnit) or (isinstance(unit, SatelliteUnit) and self._lacks_values(unit)):
            self._take_landing(unit.source)
        for feeder in self._by_table[unit.relation]:
            self._add(feeder)
        for child in self._children[unit.id]:
            if not isinstance(child, LandingUnit):  # which only waits for a hub
                self.take(child)

    def take_edits(self, name: str) -> None:
        """A source is deployed as a whole, so a rebuild of one of its tables takes all its edits."""
        if name in self.edited:
            return
        self.edited.add(name)
        model, edits = self.models[name], self.edits[name]
        if any(edit.effect == "refused" for edit in edits):
            raise unsafe_edit_error(model, edits)
        if any(edit.relands for edit in edits) or self._changes_landing(model) or not consumers(model):
            self._take_landing(name)
        tables = {*self._reshaped_tables(model), *(table for edit in edits for table in edit.tables)}
        for unit in self._by_source[name]:
            if _loads(unit) and unit.relation.name in tables:
                self.take(unit)
        if self.changes_hashes:
            for other in self.edits:
                self.take_edits(other)

    def _add(self, unit: Unit) -> None:
        """Another source's keys stay as they are, so of its dependants only those that read the vault follow."""
        if unit.id in self.taken:
            return
        self.taken.add(unit.id)
        if isinstance(unit, SourceUnit) and (unit.is_derived or not _are_safe(self.edits[unit.source])):
            self.take_edits(unit.source)
        for child in self._children[unit.id]:
            if child.is_derived:
                self.take(child)

    def _take_landing(self, name: str) -> None:
        for unit in self._by_source[name]:
            if isinstance(unit, LandingUnit):
                self.take(unit)

    def _has_run(self, unit: Unit) -> bool:
        if isinstance(unit, SourceUnit):
            return unit.source in self.edits
        if isinstance(unit, SqlMartUnit):  # a rule that is made anew may need it
            return True
        if self.changes_hashes and self._reads_new_source(unit):  # so it is redefined, and can follow after the swap
            return False
        return unit.is_derived and bool(self.session.engine.columns(unit.relation))

    def _reads_new_source(self, unit: Unit) -> bool:
        parents = (self.session.whole_plan[parent_id] for parent_id in self.session.whole_plan[unit.id].depends_on)
        return any(isinstance(parent, SatelliteUnit) and parent.source not in self.deployments for parent in parents)

    def _changes_landing(self, model: SourceModel) -> bool:
        """Whether its landing table lacks a column, or has one under another name or type."""
        deployed, wanted = self.deployments[model.source.name].definition, definition_of(model)
        declared = {name: deployed.column_types[name] for name in deployed.columns_from}
        is_complete = wanted.column_types.items() <= declared.items()
        return not is_complete or wanted.row_sql.keys() != deployed.row_sql.keys()

    def _reshaped_tables(self, model: SourceModel) -> Iterator[str]:
        """Those that are new, or gain attributes. A rule that is made anew may read them."""
        deployed, wanted = self.deployments[model.source.name].definition, definition_of(model)
        for table in wanted.tables:
            if table not in deployed.tables or wanted.payloads.get(table) != deployed.payloads.get(table):
                yield table

    def _lacks_values(self, unit: SatelliteUnit) -> bool:
        """Whether a fresh load would read more of its columns than landing has in them, or hash them otherwise."""
        deployed = self.deployments[unit.source].definition
        deployed = with_new_names(deployed, renamed_columns(unit.model.source, deployed))
        columns = [column.name for column in unit.satellite.payload]
        firsts = [*deployed.aliases_from.values(), *(deployed.columns_from.get(name, 2) for name in columns)]
        return max(firsts, default=1) > 1 or not deployed.narrower_types.keys().isdisjoint(columns)


def _loads(unit: Unit) -> bool:
    return isinstance(unit, ConsumerUnit)


def _are_safe(edits: Iterable[Edit]) -> bool:
    return all(edit.effect == "safe" for edit in edits)


def _refuse_without_evidence(session: Session, model: SourceModel) -> None:
    if model.source.rule:
        return
    remedy = "Nothing was changed. Give the new shape a source or a satellite of another name."
    if reason := missing_evidence(session, model):
        raise DvflowError(reason, remedy)
    deliveries = not_retracted(session.ledger.deliveries.of(model.source.name))
    if missing := missing_from_landing(session, model, deliveries):
        raise DvflowError(
            f"{names.landing(model)} has other rows than were delivered in delivery {missing[0].delivery_id}"
            f" ({missing[0].path}), so a rebuild would lose or invent some",
            "Restore them, or retract that delivery.",
        )
    _refuse_without_rejects(session, model, [delivery for delivery in deliveries if delivery.rows_trapped])


def _refuse_without_rejects(session: Session, model: SourceModel, deliveries: list[Delivery]) -> None:
    """Only the error mart has the text of a value that did not fit its type. Without it, the row would load as NULL."""
    if not deliveries:
        return
    rejects = names.rejected_rows(model)
    query = f"SELECT dv_delivery_id, COUNT(*) FROM {session.dialect.relation(rejects)} GROUP BY dv_delivery_id"
    kept: dict[int, int] = dict(session.engine.rows(query))
    for delivery in deliveries:
        if kept.get(delivery.delivery_id, 0) < delivery.rows_trapped:
            raise DvflowError(
                f"{rejects} no longer has all the rejects of delivery {delivery.delivery_id} ({delivery.path}), so a"
                " rebuild would lose their values",
                "Restore them, or retract that delivery.",
            )


def _refuse_partial_reads(session: Session, model: SourceModel, edits: list[Edit]) -> None:
    """A read of a dedup view lands the unchanged rows that the manifest of its time judged with a changed one."""
    regroups_rows = any(edit.relands and not edit.object.startswith("column ") for edit in edits)
    if regroups_rows and any(read.has_only_changes for read in session.ledger.deliveries.of(model.source.name)):
        raise DvflowError(
            f"{names.landing(model)} has only the changes of some reads of {model.source.table}, so a rebuild would"
            " lose the rows that this edit judges together with them",
            "Undo the edit, and add a source of another name for the new shape.",
        )


def _refuse_without_feeders(session: Session, plan: RebuildPlan) -> None:
    """A hub or a link would lose the keys of a source that has left the manifest."""
    found, tables = survey(session), {unit.relation.name for unit in plan.units if _loads(unit)}
    declared = {model.source.name for model in session.vault.all_models}
    for name, deployment in found.deployments.items():
        landing = session.vault.settings.schemas.landing.relation(name)
        shared = sorted(tables.intersection(deployment.definition.tables))
        if name not in declared and shared and landing in found.catalog and session.ledger.deliveries.last_id(name):
            raise DvflowError(
                f"{shared[0]} has keys of source '{name}', which is not in the manifest. A rebuild would lose them",
                f"Put the source back with 'retired: true'. To give up its keys, drop {landing}.",
            )
