"""What the satellite templates need to know about one satellite."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from dvflow.dialects import Dialect
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.entities import LinkFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import loader_id
from dvflow.render.recipe import Operand
from dvflow.render.tables import state_columns

END_OF_TIME = datetime(9999, 12, 31)


@dataclass(frozen=True)
class Mapped:
    """When a source's satellites, and attributes added to them later, were deployed: the first delivery that counts."""

    satellites: Mapping[str, int] = field(default_factory=dict)
    attributes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    def operands(self, dialect: Dialect, satellite: Satellite) -> list[Operand]:
        """The satellite's payload. Deliveries from before an attribute was mapped read it as NULL."""
        later = self.attributes.get(satellite.table, {})
        operands = []
        for column in satellite.payload:
            value = dialect.quote(column.name)
            if column.name in later:
                value = f"CASE WHEN dv_delivery_id >= {later[column.name]} THEN {value} END"
            operands.append((value, column.type))
        return operands


def staged_name(what: str, satellite: Satellite) -> str:
    """A satellite's `hashdiff`, `childkey` or `member` column in base staging."""
    return f"dv_{what}_{satellite.table}"


@dataclass(frozen=True)
class Timeline:
    dialect: Dialect
    model: SourceModel
    satellite: Satellite
    mapped: Mapped
    is_audit: bool = False

    staged_name = staticmethod(staged_name)

    @property
    def flow(self) -> SourceModel:
        """`model`, under the name that the SQL templates use."""
        return self.model

    @property
    def source(self) -> Source:
        return self.model.source

    @property
    def unit_id(self) -> str:
        return loader_id(self.model, self.satellite)

    @property
    def target(self) -> Relation:
        return names.vault_table(self.model, self.satellite)

    @property
    def parent(self) -> Relation:
        return names.vault_table(self.model, self.satellite.feed.parent)

    @property
    def secondary(self) -> Relation | None:
        return names.secondary_staging(self.model, self.satellite)

    @property
    def recalled_from(self) -> Satellite | None:
        return self.model.recalled_from(self.satellite)

    @property
    def group(self) -> tuple[str, ...]:
        """The staged key whose rows are judged together: the driver of an effectivity, else the parent."""
        return tuple(feed.staged_hashkey for feed in self.satellite.drivers or (self.satellite.feed,))

    @property
    def state_columns(self) -> tuple[Column, ...]:
        return state_columns(self.satellite)

    @property
    def stored_columns(self) -> tuple[str, ...]:
        """What secondary staging reads of the stored state."""
        return () if self.satellite.payload else tuple(column.name for column in self.state_columns)

    @property
    def staged_columns(self) -> list[str]:
        """Only these are read from staging, so that no other hash is computed."""
        satellite = self.satellite
        needed = [satellite.feed.staged_hashkey, *self.group, *(column.name for column in self.source.order_by)]
        if satellite.drivers and isinstance(satellite.feed, LinkFeed):
            needed += [participant.staged_hashkey for participant in satellite.feed.participants]
        for observed in self.model.tracked_by(satellite) if satellite.type == "extended_tracking" else (satellite,):
            needed += [column.name for column in (*observed.carried, *observed.payload)]
            if observed.type == "multi_active":
                needed.append(staged_name("member", observed))
            elif names.secondary_staging(self.model, observed) is None:
                needed.append(staged_name("hashdiff", observed))
                needed += [staged_name("childkey", observed)] if observed.has_child_key else []
        return list(dict.fromkeys(needed))

    def payload(self, satellite: Satellite) -> list[tuple[str, str]]:
        """Names and values, in the types in which the vault stores them."""
        operands = zip(satellite.payload, self.mapped.operands(self.dialect, satellite), strict=True)
        return [(column.name, self.dialect.quote(column.name)) for column in satellite.carried] + [
            (column.name, self.dialect.json_value(value) if type.name == "json" else value)
            for column, (value, type) in operands
        ]
