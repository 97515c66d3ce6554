"""What the satellite templates need to know about one satellite."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.model import names
from dvflow.model.columns import TIMESTAMP, Column
from dvflow.model.entities import HubFeed, LinkFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.plan.units import loader_id
from dvflow.raw_vault.lookup import Lookup
from dvflow.raw_vault.stretches import Stretch
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.recipe import Recipe
from dvflow.sqlgen.row_rules import stated_time
from dvflow.sqlgen.tables import state_columns


def staged_name(what: str, satellite: Satellite) -> str:
    """A satellite's `hashdiff`, `childkey` or `member` column in base staging."""
    return f"dv_{what}_{satellite.table}"


@dataclass(frozen=True)
class Timeline:
    """One satellite, which the templates know as `t`.

    Attributes:
        is_audit: The question is what its past loads should have written.
        stretch: The only applied times to look at.
        last_sid: The greatest dv_sid from before this load, which a quiet stretch needs.
        id_range: The deliveries that the load needs. A view has none, since it serves any load.
        stream: What an in-order load reads in place of the staging view.
    """

    dialect: Dialect
    model: SourceModel
    satellite: Satellite
    mapped: Mapped
    is_audit: bool = False
    lookup: Lookup | None = None  # only in a small load
    stretch: Stretch | None = None
    last_sid: int = 0
    id_range: DeliveryRange | None = None
    stream: Relation | None = None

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
    def follows_changed_keys(self) -> bool:
        """Whether only the keys matter whose state this load has changed in earlier stretches."""
        return self.stretch is not None and self.stretch.is_quiet

    @property
    def group(self) -> tuple[str, ...]:
        """The staged key whose rows are judged together: the driver of an effectivity, else the parent."""
        return tuple(feed.staged_hashkey for feed in self.satellite.drivers or (self.satellite.feed,))

    @property
    def moment_key(self) -> tuple[str, ...]:
        """The staged key that is looked at when one of its rows changes. In a feed it may be finer than `group`."""
        satellite = self.satellite
        if self.source.is_change_feed and satellite.drivers:
            return (*self.group, satellite.feed.staged_hashkey)
        if self.source.is_change_feed and satellite.has_child_key and self.needs_latest_row:
            return (*self.group, staged_name("childkey", satellite))
        return self.group

    @property
    def needs_whole_sets(self) -> bool:
        """Whether a key's state is made from all the rows that a change feed has for it."""
        satellite = self.satellite
        return satellite.kind.holds_sets or satellite.kind.tracks_satellites or bool(satellite.stated_dates)

    @property
    def needs_latest_row(self) -> bool:
        """Whether it is the one that changed last. The remaining kinds only ask whether the key has any."""
        return self.satellite.kind.staging_view is None

    @property
    def pooled_from(self) -> int | None:
        return self.mapped.pooled_from if self.source.is_appended else None

    def rank(self, origin_id: str) -> str:
        """SQL for the rank of a row's delivery. Where the runs fell between an appended table's rows has no say."""
        return f"LEAST({origin_id}, {self.pooled_from})" if self.pooled_from else origin_id

    def claim(self, origin_id: str) -> str:
        """SQL that is equal for the rows of one key and timestamp that were told together."""
        return "0" if self.source.pools_deliveries else self.rank(origin_id)

    def spelling_columns(self, satellite: Satellite) -> list[str]:
        """The columns in which two rows can differ although they hash alike, as a padded value does."""
        columns = [column.name for column in satellite.payload if column.type.name in ("text", "json")]
        return [*columns, "dv_recordsource"] if self.source.record_source_column else columns

    def stated(self, date_column: Column | None) -> str:
        """SQL for a relationship's start or end as the source states it, which is NULL if it has no such column."""
        if date_column is None:
            return self.dialect.cast("NULL", TIMESTAMP)
        return stated_time(self.dialect, date_column, self.source.timezone)

    @property
    def can_end(self) -> str:
        """SQL that is true of each stored row whose state a snapshot can end by leaving it out."""
        if self.satellite.kind.tracks_relationships:
            return "dv_end_date > dv_applied_timestamp"
        return "dv_status = 'I'" if self.satellite.kind.needs_absences else "NOT dv_is_void"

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
        needed += [column.name for column in satellite.stated_dates]
        if self.source.is_change_feed:
            needed.append("dv_row_key")
        if satellite.drivers and isinstance(satellite.feed, LinkFeed):
            needed += [participant.staged_hashkey for participant in satellite.feed.participants]
        observed = self.model.tracked_by(satellite) if satellite.kind.tracks_satellites else (satellite,)
        for other in observed:
            needed += [column.name for column in (*other.carried, *other.payload)]
            if other.kind.holds_sets:
                needed.append(staged_name("member", other))
            elif other.kind.staging_view is None:
                needed.append(staged_name("hashdiff", other))
                if other.has_child_key:
                    needed.append(staged_name("childkey", other))
        return list(dict.fromkeys(needed))

    def payload(self, satellite: Satellite) -> list[tuple[str, str]]:
        """The name and the value of each column that the satellite takes from its source, in the stored types."""
        values = [(column.name, self._carried(satellite, column)) for column in satellite.carried]
        operands = self.mapped.operands(self.dialect, satellite)
        for column, (value, column_type) in zip(satellite.payload, operands, strict=True):
            values.append((column.name, self.dialect.json_value(value) if column_type.name == "json" else value))
        return values

    def _carried(self, satellite: Satellite, column: Column) -> str:
        """A natural key is stored as it is hashed, so that all rows of one key spell it alike."""
        if satellite.is_reference and isinstance(satellite.feed, HubFeed):
            return Recipe(self.dialect, self.model.settings.hash).natural_key_part(column, satellite.feed.treatment)
        return self.dialect.quote(column.name)
