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
    name: Name = Field(description="The dimension's name. Its table is 'dim_<name>'.")
    hub: Line = Field(description="The hub whose keys the dimension describes.")
    satellites: KeyColumns = Field(description="The hub's raw or business satellites to merge.")
    status: Line | None = Field(
        None,
        description="A status tracking satellite of the hub. A key has no row for the time in which it is deleted.",
    )
    type: DimensionType = Field(
        2, description="Type 2 has a row for each version of a key. Type 1 has only the current version."
    )
    attributes: Lines = Field(
        (),
        description="The columns to take, as 'column' or 'satellite.column'. Default: all that are not personal data.",
    )
    rename: dict[Line, ColumnName] = Field(
        {}, description="Maps attributes to the names that they have in the dimension."
    )
    description: str = Field("", description="What the dimension shows.")
    tags: Tags = ()
    owners: Owners = ()
