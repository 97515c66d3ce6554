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
    name: Name = Field(description="Its rule's view is bv_<name>.")
    rule: values.FilePattern | None = Field(None, description="A file with one SELECT, relative to this file.")
    table: values.TableName | None = Field(None, description="Instead of a rule: the table where its result is landed.")
    reads: tuple[values.TableName, ...] = Field((), description="Tables outside the vault that the rule may read.")
    description: str = Field("", description="What it derives.")
    tags: Tags = ()
    owners: Owners = ()


class RuleAttributeSpec(Spec):
    noun = "an attribute"
    type: values.TypeName = Field(description="Its type, as for a source's column.")
    description: str = Field("", description="What it means. It becomes the column's comment in the warehouse.")


class BusinessSatelliteSpec(RuleSpec):
    noun = "a business satellite"
    parent: Line = Field(description="A hub or a link. The rule yields its business keys.")
    attributes: dict[values.ColumnName, values.TypeName | RuleAttributeSpec] = Field(
        description="The columns that it yields, each with its type or its details."
    )
    per_key: bool = Field(
        False,
        description="A promise that each key's result needs no other key's rows. Only touched keys are evaluated.",
    )


class BusinessHubSpec(RuleSpec):
    noun = "a business hub"
    business_key: values.KeyNames = Field(description="The key's columns, which the rule yields.")


class BusinessParticipantSpec(Spec):
    noun = "a participant"
    hub: Line = Field(description="A hub.")
    bk_column: KeyColumns = Field(description="The rule's column for each part of the hub's business key.")
    role: Name | None = Field(None, description="Tells apart several uses of one hub.")


class BusinessLinkSpec(RuleSpec):
    noun = "a business link"
    participants: tuple[BusinessParticipantSpec, ...] = Field(description="Two or more.")


class ActivitySpec(Spec):
    noun = "an activity"
    code: Line = Field(description="The event code in the payload.")
    name: Name = Field(description="The activity, as verb_noun.")
    attributes: dict[Line, JsonPath] = Field(
        default_factory=dict, description="Each feature that it owns, with its path."
    )
    revenue: JsonPath | None = Field(None, description="The path of its revenue_impact.")


class SameAsSpec(Spec):
    noun = "'same_as'"
    link: Line = Field(description="A link that has the entity's hub in two roles.")
    anonymous: Line = Field(description="The role of the anonymous id.")
    known: Line = Field(description="The role of the id that it resolves to.")


class ActivityStreamSpec(Spec):
    noun = "an activity stream"
    entity: Line = Field(description="The hub whose activities these are. Several entries may share one.")
    source: Line = Field(description="A source that feeds the hub.")
    payload: Line = Field(description="The source's json column with the whole event.")
    event_id: JsonPath = Field(description="The path of the event's id, of at most 50 characters.")
    event_code: JsonPath = Field(description="The path of its code.")
    activities: tuple[ActivitySpec, ...] = Field(description="The codes that are mapped. The others are only kept.")
    anonymous_id: JsonPath | None = Field(None, description="The path of the id that stands in where the key is empty.")
    same_as: SameAsSpec | None = Field(None, description="How anonymous ids resolve.")
    link: JsonPath | None = Field(None, description="The path of a URL for the event.")
    tags: Tags = ()
    owners: Owners = ()


class AppendSpec(Spec):
    noun = "an appended activity"
    name: values.ColumnName = Field(description="The column. A first or last one also gets <name>_at and <name>_id.")
    activity: Line = Field(description="The activity to append.")
    relationship: Relationship = Field(description="Which of its occurrences count for a cohort row.")
    aggregate: Aggregate = Field("count", description="For an aggregate relationship: how they are summed up.")
    feature: Line | None = Field(None, description="The feature whose value is taken. Default: revenue_impact.")
    type: values.TypeName | None = Field(None, description="The feature's type. Default: text.")


class AsOfSpec(Spec):
    noun = "an as-of join"
    satellite: Line = Field(description="A satellite of the entity's hub, with one row for each key and time.")
    attributes: Lines = Field((), description="The columns to take. Default: all.")


class ActivityMartSpec(Spec):
    noun = "an activity mart"
    name: Name = Field(description="Its table is dt_<entity>_stream_<name>.")
    entity: Line = Field(description="The hub of the activity stream.")
    activity: Line = Field(description="The cohort: the mart has one row for each of its occurrences.")
    occurrence: Literal["all", "first", "last"] = Field("all", description="Which of an entity's occurrences to keep.")
    append: tuple[AppendSpec, ...] = Field((), description="Columns from other activities.")
    as_of: tuple[AsOfSpec, ...] = Field((), description="Satellites' states at the time of each row.")
    description: str = Field("", description="What it shows.")
    tags: Tags = ()
    owners: Owners = ()


class SnapshotsSpec(Spec):
    name: Name = Field(description="Its table's name, after the prefix pit_, snopit_ or brg_.")
    start: values.Moment = Field(description="The first snapshot.")
    every: Line = Field("1d", description="The time between snapshots: a duration, month, quarter or year.")
    ahead: values.Duration | None = Field(
        None, description="A row that is dated further ahead of the clock adds no snapshots yet. Default: 31d."
    )
    description: str = Field("", description="What it is for.")
    tags: Tags = ()
    owners: Owners = ()


class PitSpec(SnapshotsSpec):
    noun = "a PIT"
    type: Literal["pit", "snopit"] = Field("pit", description="pit holds keys and timestamps, snopit each dv_sid.")
    parent: Line = Field(description="A hub or a link.")
    satellites: KeyColumns = Field(description="The parent's satellites to point into.")


class HopSpec(Spec):
    noun = "a step of a bridge"
    link: Line = Field(description="The link to follow.")
    to: Line = Field(description="The hub, or the role, that it leads to.")
    via: Line | None = Field(None, description="The role that it starts from, if the link has that hub twice.")
    effectivity: Line | None = Field(
        None, description="The satellite that says when it holds. Default: the link's only one."
    )
    status: Line | None = Field(
        None, description="The status tracking satellite that says when it is deleted. Default: all of the link's."
    )


class BridgeSpec(SnapshotsSpec):
    noun = "a bridge"
    hub: Line = Field(description="The hub that the path starts from.")
    path: tuple[HopSpec, ...] = Field(description="The links to follow, in order.")
