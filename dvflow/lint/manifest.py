"""The part of the doctrine that can be checked in the manifest, without any SQL."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.lint.statement import Violation
from dvflow.model.vault import Vault


def check(vault: Vault) -> Iterator[Violation]:
    """Warns of each satellite that has its source's applied timestamp among its attributes."""
    for satellite in vault.satellites:
        applied = satellite.source.applied_column
        if applied and applied in satellite.attributes and satellite.kind.has_one_row_per_key:
            yield Violation(
                "DV-STG-HASHDIFF",
                "warning",
                "the manifest",
                satellite.line,
                f"{satellite.table} hashes {applied.name}, its applied timestamp, so every delivery is a new version",
                "Take it out of 'attributes'.",
            )
