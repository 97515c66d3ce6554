"""Writes the references in docs/ from the code."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dvflow.manifest import json_schema
from scripts.command_reference import command_reference

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTE = "Generated from the code by `make docs`."


def generated() -> dict[str, str]:
    return {
        "cli.md": command_reference(),
        "manifest.md": "\n".join(_manifest()) + "\n",
        "manifest.schema.json": json.dumps(json_schema(), indent=1) + "\n",
    }


def _row(*cells: object) -> str:
    return (
        "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|").replace("<", "\\<") for cell in cells) + " |"
    )


def _manifest() -> Iterator[str]:
    schema = json_schema()
    yield from ("# Manifest", "", f"{NOTE} Editors can use [the JSON Schema](manifest.schema.json).")
    for name, section in {"Top level": schema, **schema["$defs"]}.items():
        if "properties" not in section:
            continue
        yield from ("", f"## {name.removesuffix('Spec')}", "")
        if "description" in section:
            yield from (section["description"], "")
        yield from ("| Key | Value | Default | Meaning |", "|---|---|---|---|")
        for key, entry in section["properties"].items():
            default = entry.get("default")
            usual = (
                "required"
                if key in section.get("required", ())
                else ""
                if default in (None, [])
                else json.dumps(default)
            )
            yield _row(f"`{key}`", _type(entry, schema["$defs"]), usual.strip('"'), entry.get("description", ""))


def _type(entry: dict[str, Any], definitions: dict[str, Any]) -> str:
    if "$ref" in entry:
        name = entry["$ref"].rpartition("/")[2]
        title = name.removesuffix("Spec")
        return (
            f"[{title}](#{title.lower()})"
            if "properties" in definitions[name]
            else _type(definitions[name], definitions)
        )
    if "enum" in entry or "const" in entry:
        return ", ".join(f"`{value}`" for value in entry.get("enum") or [entry["const"]])
    if forms := entry.get("anyOf") or entry.get("oneOf"):
        return " or ".join(
            dict.fromkeys(_type(form, definitions) for form in forms if "Variable" not in form.get("$ref", ""))
        )
    if isinstance(inner := entry.get("items") or entry.get("additionalProperties"), dict):
        return f"{'list' if 'items' in entry else 'map'} of {_type(inner, definitions)}"
    return "text" if "string" in entry.get("type", "string") else str(entry["type"])


if __name__ == "__main__":
    for file, text in generated().items():
        (DOCS / file).write_text(text, encoding="utf-8")
