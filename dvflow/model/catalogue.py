"""The tables, views and keys that dvflow shows to other tools."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.model.columns import Column
from dvflow.model.fingerprints import fingerprint
from dvflow.model.relation import Relation

Comments = dict[str, str]
"""The comments of one table or view, by column. Its own comment is under `ITSELF`."""
ITSELF = ""
KEY_PREFIX = "dv_key_"


@dataclass(frozen=True)
class Entry:
    """A table or a view.

    Attributes:
        kind: Its type in SQL, such as TABLE or VIEW.
        description: What the manifest says about it, if anything.
        summary: A sentence that dvflow has made up, for where there is no description.
        columns: They are empty if only the engine knows them.
        is_for_readers: False for landing and staging.
        query: For a view that lists its columns, its query in a new vault.
    """

    relation: Relation
    kind: str
    description: str
    summary: str
    columns: tuple[Column, ...]
    is_for_readers: bool
    query: str = ""

    @property
    def comments(self) -> Comments:
        texts = {ITSELF: self.description} | {column.name: column.description for column in self.columns}
        return {name: text for name, text in texts.items() if text}


@dataclass(frozen=True)
class Key:
    """A table's primary key, or else a foreign key to the primary key `parent`."""

    table: Relation
    columns: tuple[str, ...]
    parent: Key | None = None

    @property
    def name(self) -> str:
        """It follows the definition, so the name alone shows whether a declared key is still right."""
        parent = self.parent and [str(self.parent.table), self.parent.columns]
        return f"{KEY_PREFIX}{self.table.name[:200]}_{fingerprint(self.columns, parent)[:8]}"
