"""Reads the `--read KEY=VALUE` options."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dvflow.errors import ManifestError, UsageError
from dvflow.manifest import load_vault
from dvflow.manifest.writing import as_yaml
from dvflow.model.source import Reading


def stated_reading(options: Sequence[str], scratch: Path) -> tuple[Reading, list[str]]:
    """Return the settings and their keys. They are checked as a manifest's are, by loading one that has them."""
    read: dict[str, Any] = {}
    for option in options:
        key, has_value, value = option.partition("=")
        if not has_value:
            raise UsageError(f"--read {option} has no value", "Write KEY=VALUE, as in --read encoding=cp1252.")
        read[key] = [*read.get(key, []), value] if key == "null_values" else value
    source = {"name": "s", "badge": "b", "files": "*", "applied_timestamp": "modified", "columns": {"c": "text"}}
    manifest = {"name": "stated", "badges": [{"badge": "b"}], "sources": [source | {"read": read}]}
    path = scratch / "stated.yaml"
    path.write_text(as_yaml(manifest), encoding="utf-8")
    try:
        return load_vault(path).sources[0].reading, list(read)
    except ManifestError as error:
        problem = error.problems[0]
        raise UsageError(f"--read is wrong. {problem.message}", problem.suggestion) from None
