"""The base of every model of a manifest's mappings."""

from __future__ import annotations

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, PrivateAttr

from dvflow.manifest.report import Place
from dvflow.manifest.yaml_tree import Node


class Spec(BaseModel):
    """A mapping as far as it could be read.

    A wrong or missing value is reported once, and then *doubted*: its field holds the text as typed, its default
    or an empty value, and later checks that would depend on it keep quiet.
    """

    # Fields are validated one by one, so the whole model is only ever built for the JSON Schema.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    noun: ClassVar[str]
    _node: Node = PrivateAttr()
    _doubted: set[str] = PrivateAttr()

    def at(self, *path: str | int) -> Place:
        """Where the value at `path` is written, or else the nearest value around it."""
        node = self._node
        for step in path:
            if isinstance(node.value, dict) and isinstance(step, str):
                node = node.value.get(step, node)
            elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
        return node.place

    def gives(self, key: str) -> bool:
        """The key is written, rightly or wrongly."""
        return key in self.model_fields_set

    def doubts(self, *keys: str) -> bool:
        return not self._doubted.isdisjoint(keys)

    def lacks(self, key: str) -> bool:
        """The key is absent or empty, and no reported mistake explains that."""
        return not getattr(self, key) and not self.doubts(key)
