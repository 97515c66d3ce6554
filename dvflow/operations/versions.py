"""Tells whether the rows of a table or view have changed, so that an orchestrator signals only then."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dvflow.deploy import foundation
from dvflow.handler import DataVersion, Handler
from dvflow.model.relation import Relation
from dvflow.plan.units import SourceUnit, Unit
from dvflow.runner.handlers import handler_for
from dvflow.session import Session


def table_versions(session: Session, units: Sequence[Unit]) -> dict[Relation, str]:
    """For each table and view that the units update, a text that changes when its rows do.

    One that has never had a row is left out.
    """
    newest: dict[Relation, str] = {}
    for version in unit_versions(session, units):
        # Only hubs and links have several units, and their versions are timestamps.
        newest[version.relation] = max(version.text, newest.get(version.relation, ""))
    return newest


def unit_versions(session: Session, units: Sequence[Unit]) -> list[DataVersion]:
    """The same for each unit's share of a table. A shared table has a version for every unit that has filled it."""
    if not foundation.has_ledger(session):
        return []
    return _loaded_versions(session, units) if foundation.needs_migration(session) else ledger_versions(session, units)


def ledger_versions(session: Session, units: Sequence[Unit]) -> list[DataVersion]:
    """`unit_versions` for a ledger that is known to be of the current format. It does not read the catalog."""
    return list(_with_erasures(session, units, _loaded_versions(session, units)))


def _loaded_versions(session: Session, units: Sequence[Unit]) -> list[DataVersion]:
    by_type: dict[type[Handler[Any]], list[Handler[Any]]] = defaultdict(list)
    for unit in units:
        handler = handler_for(unit)
        by_type[type(handler)].append(handler)
    return [version for kind, handlers in by_type.items() for version in kind.data_versions(session, handlers)]


def _with_erasures(session: Session, units: Sequence[Unit], versions: list[DataVersion]) -> Iterator[DataVersion]:
    """An erasure changes rows without a load, and whoever has copied them must hear of it."""
    with_pii = {unit.id: unit.model for unit in units if isinstance(unit, SourceUnit) and unit.has_pii}
    if not with_pii:
        yield from versions
        return
    erased_at = session.ledger.erasures.last_times()
    for version in versions:
        feeds = with_pii[version.unit_id].hub_feeds if version.unit_id in with_pii else ()
        times = [erased_at[feed.hub.name] for feed in feeds if feed.hub.name in erased_at]
        yield version._replace(text=f"{version.text}, erased {max(times)}") if times else version
