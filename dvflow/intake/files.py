"""Finds a source's files without opening them."""

from __future__ import annotations

import glob
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

from dvflow.intake.found_file import FoundFile, unreadable_error

__all__ = ["FoundFile", "find_files"]

_OFFICE_LOCK_PREFIX = "~$"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class LocalFile(FoundFile):
    path: Path

    def digest(self) -> str:
        try:
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise unreadable_error(error) from error

    def on_disk(self) -> AbstractContextManager[Path]:
        return nullcontext(self.path)

    def has_neighbour(self, name: str) -> bool:
        return os.path.exists(self.path.parent / name)  # noqa: PTH110 - Path.exists raises on a name that is too long

    def current_signature(self) -> str | None:
        current = _local_file(self.path, self.name)
        return current.signature if current else None


def find_files(directory: Path, pattern: str) -> list[FoundFile]:
    """Return the files that match `pattern`, sorted by name and without hidden ones.

    The pattern is a URL, an absolute path, or a path relative to `directory`.
    """
    if _URL.match(pattern):
        # Imported here to keep fsspec off the start-up path.
        from dvflow.intake.remote import remote_files

        matches = remote_files(pattern)
    else:
        matches = _local_files(directory, pattern)
    by_name = {file.name: file for file in matches if not _is_hidden(file)}
    return [by_name[name] for name in sorted(by_name)]


def _is_hidden(file: FoundFile) -> bool:
    return PurePosixPath(file.name).name.startswith((".", _OFFICE_LOCK_PREFIX))


def _local_files(directory: Path, pattern: str) -> Iterator[FoundFile]:
    # Path.glob takes no absolute pattern, and its wildcards match dot files.
    for match in glob.iglob(pattern, root_dir=directory, recursive=True):  # noqa: PTH207
        name = os.fsencode(Path(match).as_posix()).decode("utf-8", "backslashreplace")
        if file := _local_file((directory / match).absolute(), name):
            yield file


def _local_file(path: Path, name: str) -> LocalFile | None:
    """Describe the file at `path`. Return None for a directory, a pipe or a device."""
    try:
        status = path.stat()
    except OSError:
        # A broken link, for example, is still listed, so that it is held rather than overlooked.
        return LocalFile(name, "unreadable", None, 0, path)
    if not stat.S_ISREG(status.st_mode):
        return None
    signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
    modified = _EPOCH + timedelta(microseconds=status.st_mtime_ns // 1000)
    return LocalFile(name, signature, modified, status.st_size, path)
