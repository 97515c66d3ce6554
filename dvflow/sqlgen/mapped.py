"""Attributes that joined a satellite after some deliveries had landed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from dvflow.model.entities import Satellite
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.recipe import Operand


@dataclass(frozen=True)
class Mapped:
    """For each satellite's table, the attributes that were added later, each with the first delivery that counts."""

    attributes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    def added_to(self, satellite: Satellite) -> Mapping[str, int]:
        return self.attributes.get(satellite.table, {})

    def operands(self, dialect: Dialect, satellite: Satellite) -> list[Operand]:
        """The satellite's payload. Deliveries from before an attribute was mapped read it as NULL."""
        added = self.added_to(satellite)
        operands = []
        for column in satellite.payload:
            value = dialect.quote(column.name)
            if column.name in added:
                value = f"CASE WHEN dv_delivery_id >= {added[column.name]} THEN {value} END"
            operands.append((value, column.type))
        return operands
