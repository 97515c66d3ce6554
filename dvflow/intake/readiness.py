"""Whether a file's writer has finished with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from dvflow.intake.found_file import FoundFile
from dvflow.model.source import FileOrigin

_PLACEHOLDER = re.compile(r"\{(name|stem)\}")


def deliverable(files: Sequence[FoundFile], origin: FileOrigin) -> list[FoundFile]:
    """The files that are not markers. A marker is known by its name, even before its file is there."""
    if origin.marker is None:
        return list(files)
    fixed_parts = _PLACEHOLDER.split(origin.marker)[::2]
    if not any(fixed_parts):  # `{stem}` alone would match every name
        return [file for file in files if _marker_of(file, origin.marker) != PurePosixPath(file.name).name]
    is_marker = re.compile("(?:.*/)?" + "[^/]+".join(map(re.escape, fixed_parts)), re.DOTALL).fullmatch
    return [file for file in files if not is_marker(file.name)]


def waiting_for(file: FoundFile, origin: FileOrigin) -> str | None:
    """Why the file must wait, or None if it is ready."""
    if origin.marker is not None and not file.has_neighbour(marker := _marker_of(file, origin.marker)):
        return f"Its marker file '{marker}' is not there yet"
    if origin.settle:
        if file.modified is None:
            return "Its storage does not tell when it last changed, which 'settle' needs"
        if datetime.now(UTC).replace(tzinfo=None) - file.modified < origin.settle:
            return f"It changed at {file.modified:%Y-%m-%d %H:%M:%S} UTC, and must rest for {origin.settle} after that"
    return None


def _marker_of(file: FoundFile, template: str) -> str:
    name = PurePosixPath(file.name).name
    parts = {"name": name, "stem": PurePosixPath(re.sub(r"(?i)\.gz$", "", name)).stem}
    return _PLACEHOLDER.sub(lambda placeholder: parts[placeholder[1]], template)
