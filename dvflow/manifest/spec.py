"""The base class of the specs. A spec holds one mapping of a manifest as it was written, such as a hub."""

from __future__ import annotations

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, PrivateAttr

from dvflow.manifest.report import Place
from dvflow.manifest.yaml_tree import Node


class Spec(BaseModel):
    """A mapping as far as it could be read.

    A wrong or missing value is reported once, while it is read. Its field then holds the text as typed, its default or
    an empty value. Later checks ask `has_mistake_in` and keep quiet, so that one mistake gives one message.
    """

    # Fields are validated one by one, so the whole model is only ever built for the JSON Schema.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    noun: ClassVar[str]  # what messages call it, such as "a hub"
    _node: Node = PrivateAttr()
    _keys_with_mistakes: set[str] = PrivateAttr()

    def at(self, *path: str | int) -> Place:
        """Return where the value at `path` is written. If it is absent, return where the enclosing value is."""
        node = self._node
        for step in path:
            if isinstance(node.value, dict) and isinstance(step, str):
                node = node.value.get(step, node)
            elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
        return node.place

    def gives(self, key: str) -> bool:
        """Whether the key is written, rightly or wrongly."""
        return key in self.model_fields_set

    def has_mistake_in(self, *keys: str) -> bool:
        """Whether a mistake that is already reported makes the value of any of these keys unreliable."""
        return not self._keys_with_mistakes.isdisjoint(keys)

    def lacks(self, key: str) -> bool:
        """Whether the key is absent or empty, and no reported mistake explains that."""
        return not getattr(self, key) and not self.has_mistake_in(key)
