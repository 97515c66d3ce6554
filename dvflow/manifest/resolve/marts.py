"""The marts that dvflow writes the SQL of: PITs, bridges, dimensions and enriched activity marts."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report
from dvflow.manifest.resolve.activity_marts import resolve_activity_mart
from dvflow.manifest.resolve.bridges import resolve_bridge
from dvflow.manifest.resolve.dimensions import resolve_dimension
from dvflow.manifest.resolve.mart_scope import MartScope, UnresolvedError
from dvflow.manifest.sections.business import ActivityMartSpec, BridgeSpec, PitSpec
from dvflow.manifest.sections.dimensions import DimensionSpec
from dvflow.manifest.sections.labels import labels_of
from dvflow.model.entities import Hub, Link
from dvflow.model.marts import Mart, Pit
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault

MartSpec = PitSpec | BridgeSpec | DimensionSpec | ActivityMartSpec


def mart_specs(manifest: Manifest) -> Iterator[MartSpec]:
    for file in manifest.files:
        yield from file.pits
        yield from file.bridges
        yield from file.dimensions
        yield from file.activity_marts


def mart_name(spec: MartSpec) -> str:
    """Return the name of a mart's table. Rules may read marts, so they need it before the mart is resolved."""
    if isinstance(spec, ActivityMartSpec):
        return f"dt_{spec.entity}_stream_{spec.name}"
    if isinstance(spec, PitSpec):
        return f"{spec.type}_{spec.name}"
    if isinstance(spec, DimensionSpec):
        return f"dim_{spec.name}"
    return f"brg_{spec.name}"


class Marts:
    """Resolves marts against a vault that already has its activity streams and rules."""

    def __init__(self, vault: Vault, report: Report) -> None:
        self._scope = MartScope(vault, report)
        self._report = report

    def resolve(self, manifest: Manifest) -> Iterator[Mart]:
        """Yield each mart that has no mistake, and report the first mistake of each other one."""
        taken = {mart.name.casefold() for mart in self._scope.vault.marts}
        for spec in mart_specs(manifest):
            try:
                mart = self._mart(spec)
            except UnresolvedError:
                continue
            if mart.name.casefold() in taken:
                self._report.add(spec.at("name"), f"Two tables would be called {mart.name}", "Rename one.")
            else:
                taken.add(mart.name.casefold())
                yield mart

    def _mart(self, spec: MartSpec) -> Mart:
        relation = self._scope.vault.settings.schemas.marts.relation(mart_name(spec))
        if isinstance(spec, PitSpec):
            return _resolve_pit(self._scope, spec, relation)
        if isinstance(spec, BridgeSpec):
            return resolve_bridge(self._scope, spec, relation)
        if isinstance(spec, DimensionSpec):
            return resolve_dimension(self._scope, spec, relation)
        return resolve_activity_mart(self._scope, spec, relation)


def _resolve_pit(scope: MartScope, spec: PitSpec, relation: Relation) -> Pit:
    parents: dict[str, Hub | Link] = {name: feed.link for name, feed in scope.link_feeds.items()}
    parents.update(scope.hubs)
    parents.update({parent.table: parent for parent in parents.values()})
    parent = scope.find("hub or link", parents, spec.parent, spec.at("parent"))
    by_sid = spec.type == "snopit"
    # A dv_sid points at one row, while a key and its timestamps can point at a whole set.
    listed = [scope.satellite(parent, name, spec.at("satellites"), allow_sets=not by_sid) for name in spec.satellites]
    satellites = tuple(dict.fromkeys(listed))
    return Pit(
        name=relation.name,
        relation=relation,
        inputs=scope.tables(parent, *satellites),
        description=spec.description,
        labels=labels_of(spec),
        parent=parent,
        satellites=satellites,
        cadence=scope.cadence(spec),
        by_sid=by_sid,
    )
