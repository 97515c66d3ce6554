"""The keys of a mart that is written in SQL."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from dvflow.manifest import values
from dvflow.manifest.sections.labels import Owners, Tags
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import Name


class SqlMartSpec(Spec):
    noun = "a mart"
    name: Name = Field(description="The name of the mart's view or table.")
    sql: values.FilePattern = Field(description="The path of a file with one SELECT, relative to this file.")
    materialize: Literal["view", "table"] = Field(
        "view",
        description="Whether the mart is a view or a table. A table is filled again whenever an input has changed.",
    )
    reads: tuple[values.TableName, ...] = Field((), description="The tables outside the vault that the mart may read.")
    description: str = Field("", description="What the mart shows.")
    tags: Tags = ()
    owners: Owners = ()
