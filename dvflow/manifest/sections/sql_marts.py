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
    name: Name = Field(description="The name of its view or table.")
    sql: values.FilePattern = Field(description="A file with one SELECT, relative to this file.")
    materialize: Literal["view", "table"] = Field("view", description="A table is replaced when an input has changed.")
    reads: tuple[values.TableName, ...] = Field((), description="Tables outside the vault that the mart may read.")
    description: str = Field("", description="What it shows.")
    tags: Tags = ()
    owners: Owners = ()
