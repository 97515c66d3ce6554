"""One asset for each table, and the checks on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import dagster as dg

from dvflow.engines import dialect_named
from dvflow.errors import UsageError, did_you_mean
from dvflow.handler import SqlContext
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.plan.units import DedupUnit, HubUnit, LandingUnit, LinkUnit, LoaderUnit, SatelliteUnit, Unit
from dvflow.project import Project, workspace_of
from dvflow.runner.handlers import handler_for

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
    spec: dg.AssetSpec
    units: tuple[Unit, ...]
    checks: tuple[dg.AssetCheckSpec, ...]


def vault_tables(
    project: Project, units: Sequence[Unit], translator: Translator | None, blocking: Sequence[str]
) -> list[Table]:
    for name in set(blocking) - set(CHECKS):
        raise UsageError(f"Unknown check '{name}'", did_you_mean(name, CHECKS))
    everything = defaultdict(list)
    for unit in project.units:
        everything[unit.relation].append(unit)
    specs = {relation: _spec(project, own) for relation, own in everything.items()}
    if translator:
        specs = {relation: translator(spec, everything[relation]) for relation, spec in specs.items()}
    chosen = defaultdict(list)
    for unit in units:
        chosen[unit.relation].append(unit)

    def key_of(relation: Relation) -> dg.AssetKey:
        return specs[relation].key if relation in specs else _key(relation)

    found = []
    for relation, own in chosen.items():
        reads = dict.fromkeys(
            table for unit in own for table in workspace_of(project).tables_read[unit.id] if table != relation
        )
        lineage = _lineage(own, key_of)
        spec = specs[relation].merge_attributes(deps=[key_of(table) for table in reads], metadata=lineage)
        checks = (
            dg.AssetCheckSpec(name, asset=spec.key, description=CHECKS[name], blocking=name in blocking)
            for name in _checks(own[0])
        )
        found.append(Table(spec, tuple(own), tuple(checks)))
    return found


def _key(relation: Relation) -> dg.AssetKey:
    return dg.AssetKey([relation.schema.name, relation.name])


def _spec(project: Project, units: Sequence[Unit]) -> dg.AssetSpec:
    unit = units[0]
    metadata: dict[str, object] = {"dagster/table_name": unit.target, "units": ", ".join(one.id for one in units)}
    settings = workspace_of(project).vault.settings
    # A table has the same columns on every engine.
    if columns := handler_for(unit).columns(SqlContext(dialect_named("duckdb", settings), settings)):
        listed = [dg.TableColumn(one.name, "binary" if one.type.name == "hash" else str(one.type)) for one in columns]
        metadata["dagster/column_schema"] = dg.TableSchema(listed)
    return dg.AssetSpec(
        _key(unit.relation),
        description=unit.describe(", ".join(other.source for other in units)),
        group_name=unit.layer,
        kinds={"sql", unit.kind},
        metadata=metadata,
        skippable=True,
    )


def _lineage(units: Sequence[Unit], key_of: Callable[[Relation], dg.AssetKey]) -> Mapping[str, object]:
    columns: dict[str, list[dg.TableColumnDep]] = defaultdict(list)
    for unit in (unit for unit in units if isinstance(unit, LoaderUnit) and not unit.model.source.rule):
        landing = key_of(names.landing(unit.model))
        for name, origins in _origins(unit):
            columns[name] += [dg.TableColumnDep(landing, column.name) for column in origins]
    return (
        {
            "dagster/column_lineage": dg.TableColumnLineage(
                {name: list(dict.fromkeys(deps)) for name, deps in columns.items()}
            )
        }
        if columns
        else {}
    )


def _origins(unit: LoaderUnit) -> Iterator[tuple[str, Sequence[Column]]]:
    if isinstance(unit, HubUnit):
        for feed in unit.feeds:
            own = (feed.array or feed).columns
            yield feed.hub.hashkey, own
            yield from ((name, own if feed.array else own[n : n + 1]) for n, name in enumerate(feed.hub.business_key))
    elif isinstance(unit, LinkUnit):
        yield from ((feed.link_column, (feed.array or feed).columns) for feed in unit.feed.participants)
    elif isinstance(unit, SatelliteUnit):
        yield from ((column.name, (column,)) for column in unit.satellite.payload)


def _checks(unit: Unit) -> list[str]:
    if isinstance(unit, LandingUnit):
        return [
            "drift",
            "open_rejects",
            "held_deliveries",
            *["freshness"] * (unit.model.source.expect_every is not None),
        ]
    return ["coverage"] if isinstance(unit, DedupUnit) else ["reconciliation"] if isinstance(unit, LoaderUnit) else []
