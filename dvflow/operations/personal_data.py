"""Which tables hold personal data."""

from __future__ import annotations

from dvflow.model.relation import Relation
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import RuleUnit, SatelliteUnit, Unit


def personal_tables(vault: Vault) -> set[Relation]:
    """The satellites that have a personal attribute, and all that is derived from them."""
    personal: set[Relation] = set()
    for unit in derive_units(vault):
        has_personal_attribute = isinstance(unit, SatelliteUnit) and unit.satellite.has_pii
        if has_personal_attribute or personal.intersection(_takes_values_from(vault, unit)):
            personal.update(unit.outputs)
    return personal


def _takes_values_from(vault: Vault, unit: Unit) -> list[Relation]:
    if isinstance(unit, RuleUnit) and (rule := unit.model.source.rule):
        return [*rule.inputs, *map(vault.settings.schemas.staging.relation, rule.rules)]
    holds_only_keys = unit.kind in ("pit", "bridge")
    return list(unit.inputs) if unit.is_derived and not holds_only_keys else []
