"""One asset for each table and for each view that people read, and the checks on the tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import dagster as dg

from dvflow.engines import dialect_named
from dvflow.errors import UsageError, did_you_mean
from dvflow.model import names
from dvflow.model.catalogue import Entry
from dvflow.model.columns import Column
from dvflow.model.labels import Labels
from dvflow.model.relation import Relation
from dvflow.plan.lineage import reader_views, without_cycles
from dvflow.plan.units import HubUnit, LandingUnit, LinkUnit, LoaderUnit, SatelliteUnit, Unit
from dvflow.project import Project, workspace_of
from dvflow.runner.catalogue import Catalogue

Translator = Callable[[dg.AssetSpec, Sequence[Unit]], dg.AssetSpec]
CHECKS = {
    "drift": "The latest delivery has no column that the manifest lacks.",
    "open_rejects": "No trapped row is waiting to be corrected or dismissed.",
    "held_deliveries": "No delivery is held.",
    "freshness": "A delivery has landed within the source's expect_every.",
    "coverage": "A refresh has seen every row that was there when the run began.",
    "reconciliation": "The table agrees with the deliveries. Unless it blocks, it runs only when executed on its own.",
}


@dataclass(frozen=True)
class Table:
    """A table's asset, the selected units that load it, its checks, and the assets of its views."""

    spec: dg.AssetSpec
    units: tuple[Unit, ...]
    checks: tuple[dg.AssetCheckSpec, ...]
    views: Mapping[Relation, dg.AssetSpec]

    @property
    def specs(self) -> list[dg.AssetSpec]:
        return [self.spec, *self.views.values()]

    @property
    def blocking_checks(self) -> list[dg.AssetCheckSpec]:
        return [spec for spec in self.checks if spec.blocking]


def vault_tables(
    project: Project, units: Sequence[Unit], translator: Translator | None, blocking: Sequence[str]
) -> list[Table]:
    """Describe each table that `units` load."""
    for name in blocking:
        if name not in CHECKS:
            raise UsageError(f"Unknown check '{name}'", did_you_mean(name, CHECKS))
    workspace = workspace_of(project)
    # A table outside the selection has a spec too, so that what reads it depends on its translated key.
    all_units = _by_relation(project.units)
    # A table has the same columns on every engine.
    catalogue = Catalogue(workspace.vault, dialect_named("duckdb", workspace.vault.settings))
    specs: dict[Relation, dg.AssetSpec] = {}
    for loaders in all_units.values():
        specs |= _specs(catalogue, loaders, translator or (lambda spec, units: spec))
    read_by = without_cycles(project.units, workspace.tables_read)

    def key_of(relation: Relation) -> dg.AssetKey:
        return specs[relation].key if relation in specs else _key(relation)

    tables = []
    for relation, loaders in _by_relation(units).items():
        tables_read = dict.fromkeys(table for unit in loaders for table in read_by[unit.id])
        deps = [key_of(table) for table in tables_read if table != relation]
        spec = specs[relation].merge_attributes(deps=deps, metadata=_lineage(loaders, key_of))
        checks = tuple(
            dg.AssetCheckSpec(name, asset=spec.key, description=CHECKS[name], blocking=name in blocking)
            for name in _check_names(loaders[0])
        )
        views = {view: specs[view].merge_attributes(deps=[spec.key]) for view in reader_views(loaders[0])}
        tables.append(Table(spec, tuple(loaders), checks, views))
    return tables


def _by_relation(units: Sequence[Unit]) -> dict[Relation, list[Unit]]:
    by_relation = defaultdict(list)
    for unit in units:
        by_relation[unit.relation].append(unit)
    return by_relation


def _key(relation: Relation) -> dg.AssetKey:
    return dg.AssetKey([relation.schema.name, relation.name])


def _specs(catalogue: Catalogue, units: Sequence[Unit], translator: Translator) -> dict[Relation, dg.AssetSpec]:
    """Return the translated specs of the table that `units` load, and of its views."""
    target, *views = catalogue.entries(units)
    table = translator(_spec(target, units), units)
    specs = {target.relation: table}
    for view in views:
        spec = translator(_spec(view, units), units)
        if spec.key == table.key:  # the translator makes the key from `units` alone
            spec = spec.replace_attributes(key=[*table.key.path, view.relation.name])
        specs[view.relation] = spec
    return specs


def _spec(entry: Entry, units: Sequence[Unit]) -> dg.AssetSpec:
    metadata: dict[str, object] = {
        "dagster/table_name": str(entry.relation),
        "units": ", ".join(unit.id for unit in units),
    }
    if entry.columns:
        metadata["dagster/column_schema"] = dg.TableSchema([_table_column(column) for column in entry.columns])
    labels = Labels.merged(unit.labels for unit in units)
    return dg.AssetSpec(
        _key(entry.relation),
        # A view has its table's description, and its summary says how it differs.
        description="\n\n".join(dict.fromkeys(text for text in (entry.description, entry.summary) if text)),
        group_name=units[0].layer,
        kinds={"sql", units[0].kind},
        metadata=metadata,
        tags=dict.fromkeys(labels.tags, ""),
        owners=labels.owners,
        skippable=True,
    )


def _table_column(column: Column) -> dg.TableColumn:
    type_name = "binary" if column.type.name == "hash" else str(column.type)
    return dg.TableColumn(column.name, type_name, description=column.description or None)


def _lineage(units: Sequence[Unit], key_of: Callable[[Relation], dg.AssetKey]) -> Mapping[str, object]:
    """Return the metadata that traces the columns of a raw vault table to those of its landing tables."""
    deps_by_column: dict[str, list[dg.TableColumnDep]] = defaultdict(list)
    for unit in units:
        if not isinstance(unit, LoaderUnit) or unit.is_derived:
            continue
        landing = key_of(names.landing(unit.model))
        for name, origins in _origins(unit):
            deps_by_column[name] += [dg.TableColumnDep(landing, column.name) for column in origins]
    if not deps_by_column:
        return {}
    distinct_deps = {name: list(dict.fromkeys(deps)) for name, deps in deps_by_column.items()}
    return {"dagster/column_lineage": dg.TableColumnLineage(distinct_deps)}


def _origins(unit: LoaderUnit) -> Iterator[tuple[str, Sequence[Column]]]:
    """Yield the name of each column that the unit fills from its source, with the source's columns behind it."""
    if isinstance(unit, HubUnit):
        for feed in unit.feeds:
            key_columns = (feed.array or feed).columns
            yield feed.hub.hashkey, key_columns
            for position, name in enumerate(feed.hub.business_key):
                yield name, key_columns if feed.array else key_columns[position : position + 1]
    elif isinstance(unit, LinkUnit):
        for participant in unit.feed.participants:
            yield participant.link_column, (participant.array or participant).columns
    elif isinstance(unit, SatelliteUnit):
        for column in (*unit.satellite.natural_key, *unit.satellite.payload):
            yield column.name, (column,)


def _check_names(unit: Unit) -> list[str]:
    """Name the checks on the unit's table. A kind of unit that is not listed here has none."""
    if isinstance(unit, LandingUnit):
        checks = ["drift", "open_rejects", "held_deliveries"]
        if unit.model.source.expect_every is not None:
            checks.append("freshness")
        return checks
    if unit.kind == "dedup_refresh":
        return ["coverage"]
    if isinstance(unit, LoaderUnit):
        return ["reconciliation"]
    return []
