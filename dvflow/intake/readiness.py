"""Decides whether a file's writer has finished with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from dvflow.intake.compression import without_compression_suffix
from dvflow.intake.databricks_commits import is_uncommitted, without_discarded
from dvflow.intake.found_file import FoundFile
from dvflow.intake.hidden import is_hidden_name
from dvflow.model.source import FileOrigin

_PLACEHOLDER = re.compile(r"\{(name|stem)\}")
# Redshift lists the parts of an unload in a file that has their prefix and this ending.
_REDSHIFT_MANIFEST = "manifest"


def deliverable(files: Sequence[FoundFile], origin: FileOrigin) -> list[FoundFile]:
    """Return the files that hold data. A marker is known by its name, even before its data file is there."""
    if origin.has_parts:
        files = without_discarded([file for file in files if not file.name.endswith(_REDSHIFT_MANIFEST)])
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
        if origin.has_parts and marker == origin.marker and _was_listed_too_early(file, origin):
            return "More parts were written after the folder had been listed, so the next run takes them all"
    if origin.has_parts and is_uncommitted(file):
        return "The Databricks job that wrote it has not committed. If that job has failed, remove its files"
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


def _was_listed_too_early(file: FoundFile, origin: FileOrigin) -> bool:
    """A folder's marker vouches for the files that are there now, and its writer may have ended after the listing."""
    name_pattern = PurePosixPath(origin.pattern.split("::")[0]).name
    for name in file.late_neighbours():
        is_data = name != origin.marker and not is_hidden_name(name) and not name.endswith(_REDSHIFT_MANIFEST)
        if is_data and fnmatchcase(name, name_pattern):
            return True
    return False


def _marker_of(file: FoundFile, template: str) -> str:
    name = PurePosixPath(file.name).name
    parts = {"name": name, "stem": PurePosixPath(without_compression_suffix(name)).stem}
    return _PLACEHOLDER.sub(lambda placeholder: parts[placeholder[1]], template)
