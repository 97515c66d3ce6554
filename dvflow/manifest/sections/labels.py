"""The keys that every source and target has: its tags and owners."""

from __future__ import annotations

from typing import Annotated, Protocol

from pydantic import Field

from dvflow.manifest import values
from dvflow.model.labels import Labels

Tags = Annotated[values.TagNames, Field(description="Words by which you can select its units, as in 'tag:finance'.")]
Owners = Annotated[values.OwnerNames, Field(description="Who is responsible: email addresses, or 'team:NAME'.")]


class Labelled(Protocol):
    tags: tuple[str, ...]
    owners: tuple[str, ...]


def labels_of(spec: Labelled) -> Labels:
    return Labels(tuple(dict.fromkeys(spec.tags)), tuple(dict.fromkeys(spec.owners)))
