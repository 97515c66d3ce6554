"""What was deployed for a source only after some of its deliveries had landed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from dvflow.model.entities import Satellite
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.recipe import Operand


@dataclass(frozen=True)
class Mapped:
    """From which delivery on each later addition counts.

    Attributes:
        attributes: For each satellite's table, the attributes that were added later, each with its first delivery.
        pooled_from: The first delivery of an appended table from which its rows are judged together, whichever run
            read them. Each earlier delivery was loaded as a correction of those before it, and stays one.
    """

    attributes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    pooled_from: int | None = 1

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
