"""Finds a source's files without opening them."""

from __future__ import annotations

import glob
import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from dvflow.errors import HeldError

_OFFICE_LOCK_PREFIX = "~$"


@dataclass(frozen=True)
class FoundFile:
    """`name` is the path as the pattern spells it. `signature` moves whenever the bytes may have."""

    path: Path
    name: str
    signature: str

    def digest(self) -> str:
        try:
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise unreadable(error) from error

    def ensure_unchanged(self) -> None:
        if _signature(self.path) != self.signature:
            raise HeldError(
                "The file changed while it was being read",
                "Run again once it is complete. Writing it under a name that starts with a dot, "
                "then renaming it, avoids this.",
            )


def find_files(directory: Path, pattern: str) -> list[FoundFile]:
    """The files that match `pattern`, sorted by name."""
    found = {}
    # Path.glob takes no absolute pattern, and its wildcards match dot files.
    for match in glob.iglob(pattern, root_dir=directory, recursive=True):  # noqa: PTH207
        path = (directory / match).absolute()
        if path.name.startswith((".", _OFFICE_LOCK_PREFIX)):
            continue
        if signature := _signature(path):
            name = os.fsencode(Path(match).as_posix()).decode("utf-8", "backslashreplace")
            found[path] = FoundFile(path, name, signature)
    return sorted(found.values(), key=lambda file: file.name)


def unreadable(error: OSError) -> HeldError:
    return HeldError(
        f"The file cannot be read: {error.strerror or error}",
        "Check that it exists and that the user who runs dvflow may read it.",
    )


def _signature(path: Path) -> str | None:
    """None for a directory, a pipe or a device."""
    try:
        status = path.stat()
    except OSError:
        return "unreadable"  # such as a broken link: listed, so that it is held rather than overlooked
    if not stat.S_ISREG(status.st_mode):
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
