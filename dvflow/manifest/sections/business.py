"""The keys of the business vault, activity streams and marts."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import JsonPath, KeyColumns, Line, Lines, Name
from dvflow.model.marts import Aggregate, Relationship


class RuleSpec(Spec):
    name: Name = Field(description="The name of the satellite, link or hub. Its rule becomes the view 'bv_<name>'.")
    rule: values.FilePattern | None = Field(
        None, description="The path of a file with one SELECT, relative to this file."
    )
    table: values.TableName | None = Field(
        None, description="A table in which another tool puts the result. Give this or 'rule'."
    )
    reads: tuple[values.TableName, ...] = Field((), description="The tables outside the vault that the rule may read.")
    description: str = Field("", description="What the rule derives.")
    tags: Tags = ()
    owners: Owners = ()


class RuleAttributeSpec(Spec):
    noun = "an attribute"
    type: values.TypeName = Field(description="The attribute's type, written as for a source's column.")
    description: str = Field(
        "", description="What the attribute means. This becomes the column's comment in the warehouse."
    )


class BusinessSatelliteSpec(RuleSpec):
    noun = "a business satellite"
    parent: Line = Field(
        description="The hub or link that the satellite describes. The rule must return its business keys."
    )
    attributes: dict[values.ColumnName, values.TypeName | RuleAttributeSpec] = Field(
        description="The name of each column that the rule returns, with its type or a mapping of its details."
    )
    per_key: bool = Field(
        False,
        description=(
            "Promise that each key's result needs no other key's rows. A run then evaluates only the keys that changed."
        ),
    )


class BusinessHubSpec(RuleSpec):
    noun = "a business hub"
    business_key: values.KeyNames = Field(description="The columns of the business key, which the rule must return.")


class BusinessParticipantSpec(Spec):
    noun = "a participant"
    hub: Line = Field(description="The name of the hub.")
    bk_column: KeyColumns = Field(
        description="The rule's column that holds the hub's business key, or a list for a composite key."
    )
    role: Name | None = Field(
        None, description="A name for this use of the hub. It tells several uses of one hub apart."
    )


class BusinessLinkSpec(RuleSpec):
    noun = "a business link"
    participants: tuple[BusinessParticipantSpec, ...] = Field(
        description="The two or more hubs that the link connects."
    )


class ActivitySpec(Spec):
    noun = "an activity"
    code: Line = Field(description="The value at 'event_code' that marks an event as this activity.")
    name: Name = Field(description="The activity's name, in the form 'verb_noun'.")
    attributes: dict[Line, JsonPath] = Field(
        default_factory=dict, description="The name and the path of each value to copy into 'feature_json'."
    )
    revenue: JsonPath | None = Field(None, description="The path of the amount to store in 'revenue_impact'.")


class SameAsSpec(Spec):
    noun = "'same_as'"
    link: Line = Field(description="A link that has the entity's hub in two roles.")
    anonymous: Line = Field(description="The role that holds the anonymous id.")
    known: Line = Field(description="The role that holds the id of the known entity.")


class ActivityStreamSpec(Spec):
    noun = "an activity stream"
    entity: Line = Field(
        description="The hub whose keys perform the activities. Several entries may name the same hub."
    )
    source: Line = Field(description="The source of the events. It must also feed the hub.")
    payload: Line = Field(
        description="The source's 'json' column that holds the whole event. The paths below start inside it."
    )
    event_id: JsonPath = Field(description="The path of the event's id, which may have at most 50 characters.")
    event_code: JsonPath = Field(description="The path of the code that says what kind of event it is.")
    activities: tuple[ActivitySpec, ...] = Field(
        description="The event codes that become activities. Events with other codes are stored, and are not mapped."
    )
    anonymous_id: JsonPath | None = Field(
        None, description="The path of an id that identifies the entity when its business key is empty."
    )
    same_as: SameAsSpec | None = Field(
        None, description="The link that says which known entity an anonymous id belongs to."
    )
    link: JsonPath | None = Field(None, description="The path of a URL for the event.")
    tags: Tags = ()
    owners: Owners = ()


class AppendSpec(Spec):
    noun = "an appended activity"
    name: values.ColumnName = Field(
        description="The new column's name. A first or last relationship also adds '<name>_at' and '<name>_id'."
    )
    activity: Line = Field(description="The activity from which the value comes.")
    relationship: Relationship = Field(
        description="Which occurrences of that activity count, relative to the mart's row."
    )
    aggregate: Aggregate = Field("count", description="The function that an aggregate relationship applies.")
    feature: Line | None = Field(
        None, description="The attribute of that activity whose value is taken. Default: 'revenue_impact'."
    )
    type: values.TypeName | None = Field(None, description="The type of that attribute. Default: 'text'.")


class AsOfSpec(Spec):
    noun = "an as-of join"
    satellite: Line = Field(description="A satellite of the entity's hub. It must have one row for each key and time.")
    attributes: Lines = Field((), description="The satellite's columns to take. Default: all.")


class ActivityMartSpec(Spec):
    noun = "an activity mart"
    name: Name = Field(description="The mart's name. Its table is 'dt_<entity>_stream_<name>'.")
    entity: Line = Field(description="The hub of the activity stream.")
    activity: Line = Field(description="The main activity. The mart has one row for each of its occurrences.")
    occurrence: Literal["all", "first", "last"] = Field(
        "all", description="Which of each entity's occurrences get a row."
    )
    append: tuple[AppendSpec, ...] = Field((), description="Columns to add from other activities.")
    as_of: tuple[AsOfSpec, ...] = Field(
        (), description="Columns to add from satellites, as they were at the time of each row."
    )
    description: str = Field("", description="What the mart shows.")
    tags: Tags = ()
    owners: Owners = ()


class SnapshotsSpec(Spec):
    name: Name = Field(description="The table's name, which follows the prefix 'pit_', 'snopit_' or 'brg_'.")
    start: values.Moment = Field(description="The date or timestamp of the first snapshot.")
    every: Line = Field("1d", description="The time between snapshots: a duration, 'month', 'quarter' or 'year'.")
    ahead: values.Duration | None = Field(
        None, description="A row that is dated more than this far in the future adds no snapshots yet. Default: '31d'."
    )
    description: str = Field("", description="What the table is for.")
    tags: Tags = ()
    owners: Owners = ()


class PitSpec(SnapshotsSpec):
    noun = "a PIT"
    type: Literal["pit", "snopit"] = Field(
        "pit",
        description="A 'pit' points at a satellite's row by its key and timestamps, and a 'snopit' by its 'dv_sid'.",
    )
    parent: Line = Field(description="The hub or link whose keys get a row in each snapshot.")
    satellites: KeyColumns = Field(description="The parent's satellites whose rows the table points at.")


class HopSpec(Spec):
    noun = "a step of a bridge"
    link: Line = Field(description="The link to follow.")
    to: Line = Field(description="The hub or the role that this step leads to.")
    via: Line | None = Field(None, description="The role that this step starts from, if the link has that hub twice.")
    effectivity: Line | None = Field(
        None, description="The effectivity satellite that says when a relationship holds. Default: the link's only one."
    )
    status: Line | None = Field(
        None,
        description=(
            "The status tracking satellite that says when a relationship is deleted. Default: all that the link has."
        ),
    )


class BridgeSpec(SnapshotsSpec):
    noun = "a bridge"
    hub: Line = Field(description="The hub that the path starts from.")
    path: tuple[HopSpec, ...] = Field(description="The links to follow, in order.")
