"""The keys of a dimension."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, PlainValidator, WithJsonSchema

from dvflow.manifest.report import Mistake
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import ColumnName, KeyColumns, Line, Lines, Name


def _dimension_type(value: object) -> int:
    if value not in ("1", "2"):
        raise Mistake("A dimension is of type 1 or 2", "Write 2 for every version, or 1 for the current one alone.")
    return int(value)


DimensionType = Annotated[int, PlainValidator(_dimension_type), WithJsonSchema({"enum": [1, 2]})]


class DimensionSpec(Spec):
    noun = "a dimension"
    name: Name = Field(description="Its table is dim_<name>.")
    hub: Line = Field(description="The hub whose keys it describes.")
    satellites: KeyColumns = Field(description="The hub's raw or business satellites whose timelines it merges.")
    status: Line | None = Field(None, description="A status tracking satellite. A key has no row while it is deleted.")
    type: DimensionType = Field(2, description="Type 2 has a row for each version, and type 1 only the current.")
    attributes: Lines = Field(
        (), description="The columns to take, as name or satellite.name. Default: all that are not personal."
    )
    rename: dict[Line, ColumnName] = Field({}, description="The dimension's own name for each of some attributes.")
    description: str = Field("", description="What it shows.")
    tags: Tags = ()
    owners: Owners = ()
