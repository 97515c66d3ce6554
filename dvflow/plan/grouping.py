"""Units gathered into an orchestrator's tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dvflow.errors import UsageError, did_you_mean
from dvflow.plan.units import MartUnit, Unit


@dataclass(frozen=True)
class Group:
    """Its units depend only on each other. `depends_on` names other groups."""

    id: str
    units: tuple[Unit, ...]
    depends_on: tuple[str, ...]

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(unit.target for unit in self.units))


def grouped(units: Sequence[Unit], granularity: str, vault_name: str) -> list[Group]:
    known = ("unit", "source", "vault")
    if granularity not in known:
        raise UsageError(f"Unknown granularity '{granularity}'", did_you_mean(granularity, known))

    def group_of(unit: Unit) -> str:
        if granularity == "vault":
            return f"load_{vault_name}"
        # Marts stand alone, since a rule may read one and be read by another.
        return unit.id if granularity == "unit" or isinstance(unit, MartUnit) else f"load_{unit.source}"

    owners = {unit.id: group_of(unit) for unit in units}
    members: dict[str, list[Unit]] = {}
    for unit in units:
        members.setdefault(owners[unit.id], []).append(unit)
    return [
        Group(
            id,
            tuple(replace(unit, depends_on=tuple(p for p in unit.depends_on if owners[p] == id)) for unit in own),
            tuple(dict.fromkeys(owners[parent] for unit in own for parent in unit.depends_on if owners[parent] != id)),
        )
        for id, own in members.items()
    ]
