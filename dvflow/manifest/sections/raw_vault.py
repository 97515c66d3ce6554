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
    name: Name = Field(description="The hub's name. Its table is 'hub_<name>'.")
    business_key: values.KeyNames = Field(
        description="The name of the key's column in the hub, or a list of names for a composite key."
    )
    description: str = Field("", description="What the key identifies.")
    tags: Tags = ()
    owners: Owners = ()


class ParticipantSpec(Spec):
    noun = "a participant"
    hub: Line = Field(description="The name of the hub.")
    bk_column: KeyColumns = Field(
        description="The source's column that holds the hub's business key, or a list for a composite key."
    )
    role: Name | None = Field(
        None, description="A name for this use of the hub, such as 'payer'. It tells several uses of one hub apart."
    )
    bkcc_value: KeyCode | None = Field(
        None, description="A collision code for these keys, in place of the inherited one."
    )
    tenant_id_value: KeyCode | None = Field(None, description="A tenant for these keys, in place of the inherited one.")
    bk_treatment: KeyTreatment | None = Field(
        None,
        description="How the key is cleaned before it is hashed. Default: 'standard', which trims and upper-cases it.",
    )
    justification: Text | None = Field(
        None, description="Why this source needs its 'bk_treatment'. Any treatment but 'standard' needs one."
    )
    unravel: Literal["json", "delimited", "columns"] | None = Field(
        None,
        description="In a link, says that 'bk_column' holds several keys and how. Each key makes one relationship.",
    )
    separator: str = Field(",", description="The text between the keys, with 'unravel: delimited'.")


class HubSourceSpec(ParticipantSpec):
    noun = "a hub source"
    source: Line = Field(description="The source that feeds the hub.")


class LinkSpec(Spec):
    noun = "a link"
    name: Name = Field(description="The link's name. Its table is 'lnk_<name>'.")
    source: Line = Field(description="The source that feeds the link.")
    participants: tuple[ParticipantSpec, ...] = Field(
        description="The hubs that the link connects. Give two or more, or one if the link has an 'identity'."
    )
    description: str = Field("", description="What the relationship means.")
    tags: Tags = ()
    owners: Owners = ()
    type: Literal["standard", "non_historised"] = Field(
        "standard", description="A 'non_historised' link records events, such as payments."
    )
    identity: Lines = Field((), description="The columns that tell events apart. A non-historised link needs them.")
    attributes: Lines = Field(
        (), description="The columns of a non-historised link's events. They are stored in 'sat_nh_<name>'."
    )


class LinkSourceSpec(Spec):
    noun = "a link source"
    link: Line = Field(description="The name of the link to feed.")
    source: Line = Field(description="The further source that feeds the link.")
    participants: tuple[ParticipantSpec, ...] = Field(
        description="This source's columns for each of the link's hubs and roles, in any order."
    )
    identity: Lines = Field((), description="This source's column for each column of the link's 'identity'.")


class SatelliteSpec(Spec):
    noun = "a satellite"
    name: Name | None = Field(
        None, description="The satellite's name. Its table is 'sat_<name>'. The default depends on the type."
    )
    type: SatelliteType = Field("standard", description="What the satellite records.")
    parent: Line = Field(
        description=(
            "The hub or link that the satellite describes. Write 'hub_<name>' or 'lnk_<name>' if both have that name."
        )
    )
    source: Line = Field(description="The source of the rows. It must also feed the parent.")
    role: Name | None = Field(
        None, description="The role whose key to use, if the source feeds the hub in several roles."
    )
    description: str = Field("", description="What the satellite describes.")
    tags: Tags = ()
    owners: Owners = ()
    attributes: Lines = Field(
        (), description="The source's columns to store. They are hashed in this order, so add new ones at the end."
    )
    sequence: Lines = Field(
        (), description="The columns that tell a key's rows apart. A 'multi_active' satellite needs them."
    )
    variant: Literal["delta", "standard"] = Field(
        "delta",
        description=(
            "Whether a 'multi_active' satellite stores a key's rows only when they change ('delta') or on every"
            " delivery ('standard')."
        ),
    )
    dependent_key: Lines = Field(
        (),
        description=(
            "The columns that extend the parent's key, such as a line number. A 'dependent_child' satellite needs them."
        ),
    )
    identity: Lines = Field((), description="The columns that tell events apart in a 'non_historised' satellite.")
    driver_keys: Lines = Field(
        (),
        description=(
            "The hubs or roles that drive an 'effectivity' satellite. The relationships that are delivered for a"
            " driver replace its open ones."
        ),
    )
    ends_on_absence: bool = Field(
        False,
        description=(
            "In an 'effectivity' satellite, also end a driver's relationships when the driver is deleted or is"
            " missing from a full delivery."
        ),
    )
    start_date: Line | None = Field(
        None, description="The column that says when the relationship began, for an 'effectivity' satellite."
    )
    end_date: Line | None = Field(
        None, description="The column that says when the relationship ended, for an 'effectivity' satellite."
    )
    allow_null_key: bool = Field(
        False, description="Load rows whose parent key or driver key is all NULL. Otherwise they are trapped."
    )
    retired: bool = Field(False, description="Stop loading the satellite. Its table and its views stay.")
