"""The queries of `dvflow check`. Each counts what should not be there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.units import HubUnit, LinkUnit, LoaderUnit, PersistentStagingUnit, SatelliteUnit
from dvflow.render import loads
from dvflow.render.adoption import Existing
from dvflow.render.family import Projection
from dvflow.render.layout import Layout
from dvflow.render.stored import StoredColumn
from dvflow.render.templates import render
from dvflow.render.timeline import END_OF_TIME, Mapped


@dataclass(frozen=True)
class CheckQuery:
    check: str
    table: Relation
    meaning: str
    query: str


def landing_checks(dialect: Dialect, model: SourceModel) -> Iterator[CheckQuery]:
    if model.source.rule:
        return
    meaning = "deliveries whose rows read, accepted and trapped do not add up"
    yield CheckQuery(
        "row_counts", names.landing(model), meaning, render("check/counts", dialect, model.settings, flow=model)
    )


def loader_checks(
    dialect: Dialect, unit: LoaderUnit, mapped: Mapped, found: Sequence[StoredColumn] = ()
) -> Iterator[CheckQuery]:
    """`found` are the columns of a table with other names."""
    model, entity = unit.model, unit.entity

    def check(name: str, template: str, meaning: str, **context: Any) -> CheckQuery:
        query = render(f"check/{template}", dialect, model.settings, flow=model, table=unit.relation, **context)
        return CheckQuery(name, unit.relation, meaning, query)

    if isinstance(unit, HubUnit | LinkUnit):
        yield check("duplicate_keys", "duplicates", "hash keys with more than one row", columns=[entity.hashkey])
    for feed in unit.feed.participants if isinstance(unit, LinkUnit) else ():
        context = {"column": feed.link_column, "parent": feed.hub, "has_ghost": False}
        yield check("orphans", "orphans", f"rows whose {feed.link_column} is not in {feed.hub.table}", **context)
    if isinstance(unit, SatelliteUnit):
        satellite, parent = unit.satellite, unit.satellite.feed.parent
        member = ["dv_sequence"] if satellite.type == "multi_active" else []
        version = [*satellite.key, "dv_applied_timestamp", "dv_load_timestamp", *member]
        yield check("duplicate_versions", "duplicates", "versions with more than one row", columns=version)
        yield check("duplicate_versions", "duplicates", "values of dv_sid that are used twice", columns=["dv_sid"])
        context = {"column": satellite.hashkey, "parent": parent, "has_ghost": True}
        yield check("orphans", "orphans", f"rows whose key is not in {parent.table}", **context)
        yield check("ghosts", "ghosts", "missing, surplus or malformed ghost rows", satellite=satellite)
        if layout := Layout.of(dialect, model, satellite, found):
            meaning = "rows that another tool wrote after adoption, and that dvflow does not see"
            yield check("foreign_rows", "foreign_rows", meaning, existing=Existing(layout))
        if satellite.drivers:
            meaning = "relationships that overlap, or are open together but were never delivered together"
            yield check("overlapping_effectivity", "overlaps", meaning, satellite=satellite, end_of_time=END_OF_TIME)
    rows = loads.new_rows(dialect, unit, mapped, is_audit=True)
    meaning = f"keys or states that the deliveries of source {unit.source} call for, and the table lacks"
    yield CheckQuery("missing_rows", unit.relation, meaning, f"SELECT COUNT(*) FROM (\n{rows}\n) missing")


def family_checks(dialect: Dialect, unit: PersistentStagingUnit) -> Iterator[CheckQuery]:
    """What a high-water mark or an overridden template left out cannot be told from what was lost."""
    model = unit.model
    if model.source.family and not (model.source.family.high_water_mark or model.settings.templates):
        query = Projection(dialect, model, unit_id=unit.id, is_late=True, is_audit=True).render("family/audit.sql")
        yield CheckQuery("missing_rows", unit.relation, "delivered changes that it lacks", query)
