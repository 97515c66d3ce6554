"""Writes the parts of docs/ that are generated from the code."""

import json
from pathlib import Path

from dvflow.manifest import json_schema
from scripts.api_reference import api_reference
from scripts.command_reference import command_reference
from scripts.manifest_reference import manifest_reference

DOCS = Path(__file__).resolve().parents[1] / "docs"


def generated() -> dict[str, str]:
    """The text that each file should have, by its name."""
    return {
        "cli.md": command_reference(),
        "manifest.md": manifest_reference((DOCS / "manifest.md").read_text(encoding="utf-8")),
        "manifest.schema.json": json.dumps(json_schema(), indent=1) + "\n",
        "python-api.md": api_reference((DOCS / "python-api.md").read_text(encoding="utf-8")),
    }


if __name__ == "__main__":
    for file, text in generated().items():
        (DOCS / file).write_text(text, encoding="utf-8")
