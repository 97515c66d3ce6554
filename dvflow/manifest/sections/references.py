"""The keys of a reference table."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyColumns, Line, Lines, Name


class ReferenceSpec(Spec):
    noun = "a reference table"
    name: Name = Field(description="Its table is ref_<name>.")
    source: Line = Field(description="The source that delivers the list.")
    key: KeyColumns = Field(description="The columns of the natural key.")
    attributes: Lines = Field((), description="The columns whose history is kept, in hashdiff order.")
    bk_treatment: Literal["case_sensitive", "standard", "exact"] = Field(
        "case_sensitive",
        description="A text code is trimmed. standard also upper-cases it, and exact leaves it as it is.",
    )
    allow_null_key: bool = Field(False, description="Load rows whose key is all NULL.")
    retired: bool = Field(False, description="Load it no more. Its table and its views stay.")
    description: str = Field("", description="What the codes stand for.")
    tags: Tags = ()
    owners: Owners = ()
