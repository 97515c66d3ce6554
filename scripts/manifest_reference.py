"""Fills the tables of keys in docs/manifest.md from the manifest's JSON Schema.

The page marks each table's place with the path of its mapping, such as `sources[].read`.
"""

import json
import re
from typing import Any

from dvflow.manifest import json_schema
from scripts.github_markdown import anchor
from scripts.pages import GENERATED_PART, filled, table

Schema = dict[str, Any]
TOP_LEVEL = "top level"
QUOTED = re.compile(r"(?<!\w)'([^']+)'(?!\w)")


def manifest_reference(page: str) -> str:
    """Return the page with its tables filled. Raise `ValueError` if it has no place for one of them."""
    return filled(page, _KeyTables(json_schema(), page).at)


class _KeyTables:
    def __init__(self, schema: Schema, page: str) -> None:
        self._schema = schema
        self._links: dict[int, str] = {}  # to the heading above each mapping's table, by its id, in the page's order
        for part in GENERATED_PART.finditer(page):
            heading = re.findall(r"(?m)^#+ (.+)", page[: part.start()])[-1]
            self._links[id(self._mapping_at(part["subject"]))] = f"[mapping](#{anchor(heading)})"
        for name, definition in schema["$defs"].items():
            if "properties" in definition and id(definition) not in self._links:
                raise ValueError(f"docs/manifest.md has no table for {name}. Add a section with a generated part.")

    def at(self, path: str) -> str:
        mapping = self._mapping_at(path)
        entries = list(mapping["properties"].items())
        if path == TOP_LEVEL:  # its table is also the page's list of contents
            places = {mapping_id: place for place, mapping_id in enumerate(self._links)}
            entries.sort(key=lambda item: places.get(id(self._mapping_in(item[1])), 0))
        required = mapping.get("required", ())
        rows = [(f"`{key}`", self._value(entry), _meaning(entry, key in required)) for key, entry in entries]
        return table(("Key", "Value", "Meaning"), rows)

    def _mapping_at(self, path: str) -> Schema:
        mapping = self._schema
        if path != TOP_LEVEL:
            for key in re.findall(r"[a-z_]+", path):
                mapping = self._mapping_in(mapping["properties"][key])
        return mapping

    def _mapping_in(self, entry: Schema) -> Schema:
        """The mapping that a value is, or is a list or a map of. It is empty for a plain value."""
        entry = self._resolved(entry)
        if "properties" in entry:
            return entry
        for inner in (*entry.get("anyOf", ()), entry.get("items"), entry.get("additionalProperties")):
            if isinstance(inner, dict) and (mapping := self._mapping_in(inner)):
                return mapping
        return {}

    def _resolved(self, entry: Schema) -> Schema:
        return self._schema["$defs"][entry["$ref"].rpartition("/")[2]] if "$ref" in entry else entry

    def _value(self, entry: Schema) -> str:
        entry = self._resolved(entry)
        if "properties" in entry:
            return self._links[id(entry)]
        if "enum" in entry:
            return ", ".join(f"`{value}`" for value in entry["enum"])
        if "anyOf" in entry:
            forms = [self._value(form) for form in entry["anyOf"] if not form.get("$ref", "").endswith("Variable")]
            return " or ".join(dict.fromkeys(forms)).replace("text or list of text", "text or list")
        if "items" in entry:
            return "list of " + self._value(entry["items"]).replace("[mapping]", "[mappings]")
        if "additionalProperties" in entry:
            return "names, each with " + self._value(entry["additionalProperties"])
        if "minutes" in entry.get("pattern", ""):
            return "duration"
        return "text" if "string" in entry["type"] else entry["type"]


def _meaning(entry: Schema, is_required: bool) -> str:
    meaning = QUOTED.sub(r"`\1`", entry["description"])
    if is_required:
        return f"**Required.** {meaning}"
    default = entry.get("default")
    if default in (None, [], {}):
        return meaning
    written = json.dumps(default).replace('"', "")
    return f"{meaning} Default: `{written}`."
