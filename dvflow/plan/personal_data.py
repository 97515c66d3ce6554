"""Which tables hold personal data."""

from __future__ import annotations

from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import DedupUnit, RuleUnit, SatelliteUnit, SqlMartUnit, Unit


def personal_tables(vault: Vault) -> set[Relation]:
    """The satellites that have a personal attribute, the dedup views of personal sources, and what is derived."""
    personal: set[Relation] = set()
    for unit in derive_units(vault, with_retired=True):
        has_personal_attribute = isinstance(unit, SatelliteUnit) and unit.satellite.has_pii
        is_derived_from_one = bool(personal.intersection(_takes_values_from(vault, unit)))
        if has_personal_attribute or is_derived_from_one or _reads_personal_rows(vault, unit):
            personal.update(unit.outputs)
    return personal


def _takes_values_from(vault: Vault, unit: Unit) -> list[Relation]:
    if isinstance(unit, RuleUnit) and (rule := unit.model.source.rule):
        return [*rule.inputs, *map(vault.settings.schemas.staging.relation, rule.rules)]
    holds_only_keys = unit.kind in ("pit", "bridge")
    return list(unit.inputs) if unit.is_derived and not holds_only_keys else []


def _reads_personal_rows(vault: Vault, unit: Unit) -> bool:
    """Whether it reads the table behind a personal source. For an SQL mart, any of dvflow's own counts too."""
    if not isinstance(unit, DedupUnit | RuleUnit | SqlMartUnit):
        return False
    sources = [source for source in vault.sources if source.has_pii]
    tables = {str(source.table).casefold() for source in sources if source.table}
    tables |= {str(entry.table).casefold() for entry in vault.dedups if str(entry.view).casefold() in tables}
    schemas = set()
    if sources and isinstance(unit, SqlMartUnit):
        schemas = {schema.name.casefold() for schema in (*vault.written_schemas, names.kept_schema(vault.settings))}
    return any(one.schema.name.casefold() in schemas or str(one).casefold() in tables for one in unit.outside_inputs)
