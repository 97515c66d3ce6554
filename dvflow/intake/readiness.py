"""Decides whether a file's writer has finished with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from dvflow.intake.found_file import FoundFile
from dvflow.model.source import FileOrigin

_PLACEHOLDER = re.compile(r"\{(name|stem)\}")


def deliverable(files: Sequence[FoundFile], origin: FileOrigin) -> list[FoundFile]:
    """Return the files that are not markers. A marker is known by its name, even before its data file is there."""
    if origin.marker is None:
        return list(files)
    # `split` puts the name of a placeholder between every two fixed parts.
    fixed_parts = _PLACEHOLDER.split(origin.marker)[::2]
    if not any(fixed_parts):  # `{stem}` alone would match every name
        return [file for file in files if _marker_of(file, origin.marker) != PurePosixPath(file.name).name]
    marker_pattern = re.compile("(?:.*/)?" + "[^/]+".join(map(re.escape, fixed_parts)), re.DOTALL)
    return [file for file in files if not marker_pattern.fullmatch(file.name)]


def waiting_for(file: FoundFile, origin: FileOrigin) -> str | None:
    """Return the reason why the file must wait, or None if it is ready."""
    if origin.marker is not None:
        marker = _marker_of(file, origin.marker)
        if not file.has_neighbour(marker):
            return f"The marker file '{marker}' is not there yet"
    if origin.settle:
        if file.modified is None:
            return "The storage does not tell when the file last changed, which 'settle' needs"
        age = datetime.now(UTC).replace(tzinfo=None) - file.modified
        if age < origin.settle:
            return (
                f"The file changed at {file.modified:%Y-%m-%d %H:%M:%S} UTC, "
                f"and must rest for {origin.settle} after that"
            )
    return None


def _marker_of(file: FoundFile, template: str) -> str:
    name = PurePosixPath(file.name).name
    parts = {"name": name, "stem": PurePosixPath(re.sub(r"(?i)\.gz$", "", name)).stem}
    return _PLACEHOLDER.sub(lambda placeholder: parts[placeholder[1]], template)
