"""The types of satellite, and all that sets each apart from the others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP, Column


@dataclass(frozen=True, kw_only=True)
class SatelliteKind:
    """One value of a satellite's `type`.

    `default_name` and `staging_view` are patterns, which `dvflow.model.names` fills in. A kind with a `staging_view`
    has the template `sql/staging/<name>.sql`, which turns deliveries into its observations. The other kinds read base
    staging directly.
    """

    name: str
    manifest_keys: tuple[str, ...] = ()  # the keys that this kind takes; the first is required, but for effectivity
    default_name: str = "{badge}_{source}"
    staging_view: str | None = None
    state_columns: tuple[Column, ...] = ()  # the columns that dvflow computes, beside the source's attributes

    needs_absences: bool = False
    tracks_relationships: bool = False
    allows_key_arrays: bool = False  # its parent's keys may be unravelled from an array

    has_one_row_per_key: bool = False
    has_child_key: bool = False  # a parent key has several timelines, which dv_childkey tells apart
    holds_sets: bool = False  # a key's state is several rows
    holds_events: bool = False  # without a declared identity, a row is known by its time and content
    keeps_every_observation: bool = False  # a row is stored even when the state has not changed
    can_be_tracked: bool = False  # an extended tracking satellite records its hashdiffs
    tracks_satellites: bool = False

    @property
    def has_attributes(self) -> bool:
        return "attributes" in self.manifest_keys


SATELLITE_KINDS = {
    kind.name: kind
    for kind in (
        SatelliteKind(name="standard", manifest_keys=("attributes",), has_one_row_per_key=True, can_be_tracked=True),
        SatelliteKind(
            name="multi_active",
            manifest_keys=("sequence", "attributes", "variant"),
            staging_view="stg_ma_{badged_source}_{satellite}",
            state_columns=(Column("dv_sequence", INTEGER),),
            holds_sets=True,
            can_be_tracked=True,
        ),
        SatelliteKind(
            name="dependent_child",
            manifest_keys=("dependent_key", "attributes"),
            has_child_key=True,
            can_be_tracked=True,
        ),
        SatelliteKind(
            name="non_historised",
            manifest_keys=("attributes", "identity"),
            default_name="nh_rv_{parent}_{badge}",
            has_child_key=True,
            holds_events=True,
        ),
        SatelliteKind(
            name="effectivity",
            manifest_keys=("driver_keys", "ends_on_absence", "start_date", "end_date"),
            default_name="{parent}_eff",
            staging_view="stg_ef_{badged_source}",
            state_columns=(
                Column("dv_start_date", TIMESTAMP, optional=True),
                Column("dv_end_date", TIMESTAMP, optional=True),
            ),
            tracks_relationships=True,
            allows_key_arrays=True,
        ),
        SatelliteKind(
            name="status_tracking",
            default_name="st_{parent}_{badge}",
            staging_view="stg_st_{badged_source}_{parent_table}{role_suffix}",
            state_columns=(Column("dv_status", TEXT, optional=True),),
            needs_absences=True,
            allows_key_arrays=True,
        ),
        SatelliteKind(
            name="record_tracking",
            default_name="rt_{parent}_{badge}",
            staging_view="stg_rt_{source}_{parent_table}_{hashkey}",
            allows_key_arrays=True,
            keeps_every_observation=True,
        ),
        SatelliteKind(
            name="extended_tracking",
            default_name="xt_{parent}_{badge}",
            staging_view="stg_xt_{source}_{parent_table}_{hashkey}",
            has_child_key=True,
            keeps_every_observation=True,
            tracks_satellites=True,
        ),
    )
}

if TYPE_CHECKING:
    SatelliteType = str
else:  # the manifest's reader and its JSON Schema take the choices from this type
    SatelliteType = Literal[tuple(SATELLITE_KINDS)]
