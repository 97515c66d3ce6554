"""Reads a manifest into the model, or reports every mistake in it.

`yaml_tree` keeps each value's line, `reading` checks values against the models in `sections`, `includes` gathers
the files, and `resolve` follows references. A new section needs a model in `sections` and a step in `resolve`.
"""

from __future__ import annotations

import os
from pathlib import Path

from dvflow.manifest.includes import read_manifest
from dvflow.manifest.report import Report
from dvflow.manifest.resolve import resolve
from dvflow.manifest.schema import json_schema
from dvflow.model.vault import Vault

__all__ = ["json_schema", "load_vault"]


def load_vault(path: str | os.PathLike[str]) -> Vault:
    """Read the manifest at `path`, with the files that it includes, and return its model.

    Raises:
        ManifestError: The manifest has mistakes. The error lists all that were found.
        UsageError: The file cannot be read.
    """
    report = Report()
    vault = resolve(read_manifest(Path(path), report), report)
    report.raise_if_any()
    return vault
