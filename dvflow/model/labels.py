"""The tags and owners of a source or a target."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Labels:
    """They serve selectors and orchestrators alone. Nothing that is stored may depend on them."""

    tags: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()

    @classmethod
    def merged(cls, several: Iterable[Labels]) -> Labels:
        """Return all of their tags and all of their owners, each once."""
        tags: list[str] = []
        owners: list[str] = []
        for labels in several:
            tags += labels.tags
            owners += labels.owners
        return cls(tuple(dict.fromkeys(tags)), tuple(dict.fromkeys(owners)))

    def inheriting(self, source: Labels) -> Labels:
        """Return a target's labels as one source loads it: the tags of both, and its own owners if it names any."""
        return Labels(tuple(dict.fromkeys([*source.tags, *self.tags])), self.owners or source.owners)
