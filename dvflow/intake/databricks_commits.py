"""Reads the records that Databricks keeps in a folder of parts.

A job writes `_started_<id>`, then parts with `tid-<id>` in their names, then `_committed_<id>`. The last lists the
parts that the job has added, and those that it has overwritten. Overwritten parts, and those of a task's failed
attempts, stay in the folder until it is vacuumed.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from dvflow.decoding import decode
from dvflow.intake.found_file import FoundFile, StorageError

_PART = re.compile(r"part-(?P<task>\d+)-tid-(?P<job>\d+)-")


def is_uncommitted(file: FoundFile) -> bool:
    part = _PART.match(posixpath.basename(file.name))
    if part is None:
        return False
    return not file.has_neighbour(f"_committed_{part['job']}") and file.has_neighbour(f"_started_{part['job']}")


def without_discarded(files: Sequence[FoundFile]) -> list[FoundFile]:
    """Leave out the parts that Databricks itself would not read."""
    by_folder: dict[str, list[FoundFile]] = defaultdict(list)
    for file in files:
        by_folder[posixpath.dirname(file.name)].append(file)
    discarded = set()
    for folder, neighbours in by_folder.items():
        discarded |= {posixpath.join(folder, name) for name in _discarded_names(neighbours)}
    return [file for file in files if file.name not in discarded]


def _discarded_names(neighbours: Sequence[FoundFile]) -> set[str]:
    matches = (_PART.match(posixpath.basename(file.name)) for file in neighbours)
    parts = [part for part in matches if part]
    jobs = {part["job"] for part in parts}
    # One job with one file for each task needs no look at the records, which every run would have to fetch.
    if len(jobs) == 1 and len({part["task"] for part in parts}) == len(parts):
        return set()
    discarded = set()
    for job in jobs:
        if record := neighbours[0].read_neighbour(f"_committed_{job}"):
            added, removed = _added_and_removed(record, job, neighbours[0])
            written = {part.string for part in parts if part["job"] == job}
            discarded |= removed | (written - added)
    return discarded


def _added_and_removed(record: bytes, job: str, neighbour: FoundFile) -> tuple[set[str], set[str]]:
    try:
        changes = json.loads(decode(record))
        return set(changes["added"]), set(changes["removed"])
    except (ValueError, KeyError, TypeError):
        raise StorageError(
            f"The file '_committed_{job}' beside {neighbour.name} is damaged, so it is not known which parts count",
            "Have the folder written again, or remove that file together with the parts that it replaced.",
        ) from None
