"""The keys of hubs, links and satellites."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyCode, KeyColumns, Line, Lines, Name, Text
from dvflow.model.entities import KeyTreatment
from dvflow.model.satellite_kinds import SatelliteType


class HubSpec(Spec):
    noun = "a hub"
    name: Name = Field(description="Its table is hub_<name>.")
    business_key: values.KeyNames = Field(description="The key's column in the hub, or a list for a composite key.")
    description: str = Field("", description="What the key identifies.")
    tags: Tags = ()
    owners: Owners = ()


class ParticipantSpec(Spec):
    noun = "a participant"
    hub: Line = Field(description="The hub that the columns feed.")
    bk_column: KeyColumns = Field(description="The source's column for each part of the hub's business key.")
    role: Name | None = Field(None, description="Tells apart several uses of one hub.")
    bkcc_value: KeyCode | None = Field(None, description="A collision code in place of the inherited one.")
    tenant_id_value: KeyCode | None = Field(None, description="A tenant in place of the inherited one.")
    bk_treatment: KeyTreatment | None = Field(None, description="How the key is normalised. Default: standard.")
    justification: Text | None = Field(None, description="Required with 'bk_treatment': why this source needs it.")
    unravel: Literal["json", "delimited", "columns"] | None = Field(
        None, description="In a link: 'bk_column' holds several keys, and each makes a relationship."
    )
    separator: str = Field(",", description="Between the keys of 'unravel: delimited'.")


class HubSourceSpec(ParticipantSpec):
    noun = "a hub source"
    source: Line = Field(description="The source that feeds the hub.")


class LinkSpec(Spec):
    noun = "a link"
    name: Name = Field(description="Its table is lnk_<name>.")
    source: Line = Field(description="The source that feeds the link.")
    participants: tuple[ParticipantSpec, ...] = Field(description="Two or more, or one with an identity.")
    description: str = Field("", description="What the relationship means.")
    tags: Tags = ()
    owners: Owners = ()
    type: Literal["standard", "non_historised"] = Field("standard", description="non_historised records events.")
    identity: Lines = Field((), description="Required for non_historised: the columns that tell events apart.")
    attributes: Lines = Field((), description="For non_historised: columns to store in the satellite nh_<name>.")


class LinkSourceSpec(Spec):
    noun = "a link source"
    link: Line = Field(description="The link to feed.")
    source: Line = Field(description="A further source of the link.")
    participants: tuple[ParticipantSpec, ...] = Field(description="The link's hubs and roles, in any order.")
    identity: Lines = Field((), description="This source's column for each column of the link's identity.")


class SatelliteSpec(Spec):
    noun = "a satellite"
    name: Name | None = Field(None, description="Its table is sat_<name>. The default depends on the type.")
    type: SatelliteType = Field("standard", description="What the satellite records.")
    parent: Line = Field(description="A hub or a link. Write hub_<name> or lnk_<name> if they share a name.")
    source: Line = Field(description="A source that feeds the parent.")
    role: Name | None = Field(None, description="Which key to use, if the source feeds the hub in several ways.")
    description: str = Field("", description="What it describes.")
    tags: Tags = ()
    owners: Owners = ()
    attributes: Lines = Field((), description="The columns to store, in hashdiff order.")
    sequence: Lines = Field((), description="Required for multi_active: the columns that tell a set's members apart.")
    variant: Literal["delta", "standard"] = Field(
        "delta", description="For multi_active: store a set when it changes (delta), or on every delivery."
    )
    dependent_key: Lines = Field((), description="Required for dependent_child: the columns that extend the key.")
    identity: Lines = Field((), description="For non_historised: the columns that tell events apart.")
    driver_keys: Lines = Field((), description="For effectivity: the driving participants' hubs or roles.")
    ends_on_absence: bool = Field(False, description="For effectivity: a driver that is gone ends its relationships.")
    start_date: Line | None = Field(None, description="For effectivity: the column that says when it began.")
    end_date: Line | None = Field(None, description="For effectivity: the column that says when it ended.")
    allow_null_key: bool = Field(False, description="Load rows whose parent or driver key is all NULL.")
    retired: bool = Field(False, description="Load it no more. Its table and its views stay.")
