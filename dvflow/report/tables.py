"""The tables of the model, with their columns and what each one reads. It needs no connection."""

from __future__ import annotations

from dataclasses import dataclass, field

from dvflow.engines import dialect_named
from dvflow.model.catalogue import Entry
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units, landing_unit, tables_read
from dvflow.plan.lineage import reader_views
from dvflow.plan.units import LandingUnit, LoaderUnit, RuleUnit, SatelliteUnit, SourceUnit, SqlMartUnit, Unit
from dvflow.runner.catalogue import Catalogue

# The heading of each group, in the order of the page. The style sheet gives each group a colour.
GROUPS = {
    "outside": "Your own tables",
    "dedup": "Dedup entries",
    "source": "Sources",
    "persistent_staging": "Persistent staging",
    "hub": "Hubs",
    "link": "Links",
    "satellite": "Satellites",
    "reference": "Reference tables",
    "business_vault": "Business vault",
    "marts": "Dimensions and marts",
}
_KIND_NAMES = {
    "landing": "source",
    "dedup_refresh": "dedup entry",
    "reference": "reference table",
    "pit": "PIT",
    "activity": "activity table",
    "mart": "activity mart",
    "multi_active": "multi-active",
    "dependent_child": "dependent-child",
    "non_historised": "non-historised",
}


@dataclass(eq=False)
class Table:
    """A table or a view of the model. A source stands for its landing table and its staging views.

    Attributes:
        group: A key of `GROUPS`.
        kind: What it is, in words for the reader.
        columns: They are empty if only the warehouse knows them.
        stores_rows: False for a view that would have to be evaluated to count its rows.
        views: The views through which people read it.
        units: The units that fill it.
        sources: The names of the sources that its rows come from, directly or through other tables.
    """

    relation: Relation
    name: str
    group: str
    kind: str
    description: str = ""
    columns: tuple[Column, ...] = ()
    stores_rows: bool = False
    views: list[Relation] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    reads: list[Table] = field(default_factory=list, repr=False)
    read_by: list[Table] = field(default_factory=list, repr=False)

    @property
    def id(self) -> str:
        """The fragment of the URL that chooses it."""
        return str(self.relation)

    @property
    def is_retired(self) -> bool:
        return bool(self.units) and all(unit.is_retired for unit in self.units)


def model_tables(vault: Vault) -> list[Table]:
    """Returns the tables that dvflow fills, in the order of a run, and then the user's own tables that they read."""
    units = derive_units(vault, with_retired=True)
    # The columns and their types, as dvflow names them, are the same on every engine.
    catalogue = Catalogue(vault, dialect_named("duckdb", vault.settings))
    entries = {entry.relation: entry for entry in catalogue.entries(unit for unit in units if not unit.is_only_a_view)}

    by_name: dict[str, Table] = {}  # each table, under its own name and under those of its views
    for unit in units:
        if isinstance(unit, SourceUnit) and unit.is_only_a_view:
            table = by_name[_folded(landing_unit(unit.model).relation)]
        else:
            table = by_name.get(_folded(unit.relation)) or _new_table(unit, entries[unit.relation])
        table.units.append(unit)
        for relation in (*unit.outputs, *table.views):
            by_name[_folded(relation)] = table

    inputs = tables_read(units)
    for unit in units:
        table = by_name[_folded(unit.relation)]
        for relation in inputs[unit.id]:
            read = by_name.setdefault(_folded(relation), Table(relation, str(relation), "outside", "your table"))
            if read is not table and read not in table.reads:
                table.reads.append(read)
                read.read_by.append(table)
        table.sources = list(dict.fromkeys([*table.sources, *_sources(unit, table)]))
    return list(dict.fromkeys(by_name.values()))


def _new_table(unit: Unit, entry: Entry) -> Table:
    table = Table(
        unit.relation,
        name=unit.relation.name,
        group=unit.kind if unit.kind in GROUPS else unit.layer,
        kind=_kind(unit),
        description=entry.description or entry.summary,
        columns=entry.columns,
        stores_rows=isinstance(unit, LoaderUnit) or entry.kind == "TABLE",
        views=list(reader_views(unit)),
    )
    if isinstance(unit, LandingUnit):
        table.group = "source"
        table.columns = unit.model.source.columns
    return table


def _kind(unit: Unit) -> str:
    if isinstance(unit, SqlMartUnit):
        return "mart view" if unit.is_view else "mart table"
    if isinstance(unit, RuleUnit):
        return f"business {type(unit.entity).__name__.lower()}"
    if isinstance(unit, SatelliteUnit) and unit.satellite.type != "standard":
        return f"{_in_words(unit.satellite.type)} satellite"
    return _in_words(unit.kind)


def _in_words(kind: str) -> str:
    return _KIND_NAMES.get(kind, kind.replace("_", " "))


def _sources(unit: Unit, table: Table) -> list[str]:
    """A satellite has only its own source, however many others feed its hub."""
    if isinstance(unit, SourceUnit) and not unit.is_derived:
        return [unit.source]
    return [source for read in table.reads for source in read.sources]


def _folded(relation: Relation) -> str:
    return str(relation).casefold()
