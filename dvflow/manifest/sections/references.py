"""The keys of a reference table."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import KeyColumns, Line, Lines, Name


class ReferenceSpec(Spec):
    noun = "a reference table"
    name: Name = Field(description="The list's name. Its table is 'ref_<name>'.")
    source: Line = Field(description="The source that delivers the list.")
    key: KeyColumns = Field(description="The columns that hold the code.")
    attributes: Lines = Field(
        (), description="The columns whose history is kept. They are hashed in this order, so add new ones at the end."
    )
    bk_treatment: Literal["case_sensitive", "standard", "exact"] = Field(
        "case_sensitive",
        description=(
            "How a text code is cleaned. 'case_sensitive' trims it, 'standard' also upper-cases it, and 'exact' does"
            " neither."
        ),
    )
    allow_null_key: bool = Field(False, description="Load rows whose key is all NULL. Otherwise they are trapped.")
    retired: bool = Field(False, description="Stop loading the table. It stays, and so do its views.")
    description: str = Field("", description="What the codes stand for.")
    tags: Tags = ()
    owners: Owners = ()
