"""Finds a source's files without opening them."""

from __future__ import annotations

import glob
import hashlib
import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

from dvflow.errors import HeldError

_OFFICE_LOCK_PREFIX = "~$"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class FoundFile(ABC):
    """`name` is the path as the pattern spells it. `signature` moves whenever the bytes may have.

    `modified` is in UTC, without a zone. It is None if the storage does not tell.
    """

    name: str
    signature: str
    modified: datetime | None
    size: int

    @abstractmethod
    def digest(self) -> str:
        """The SHA-256 of the bytes."""

    @abstractmethod
    def on_disk(self) -> AbstractContextManager[Path]:
        """The file, or a copy that lasts as long as the block."""

    @abstractmethod
    def has_neighbour(self, name: str) -> bool:
        """Whether `name` exists in the file's directory."""

    @abstractmethod
    def current_signature(self) -> str | None: ...

    def ensure_unchanged(self) -> None:
        if self.current_signature() != self.signature:
            raise changed()


@dataclass(frozen=True)
class LocalFile(FoundFile):
    path: Path

    def digest(self) -> str:
        try:
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise unreadable(error) from error

    def on_disk(self) -> AbstractContextManager[Path]:
        return nullcontext(self.path)

    def has_neighbour(self, name: str) -> bool:
        return os.path.exists(self.path.parent / name)  # noqa: PTH110 - Path.exists raises on a name that is too long

    def current_signature(self) -> str | None:
        now = _local_file(self.path, self.name)
        return now.signature if now else None


def find_files(directory: Path, pattern: str) -> list[FoundFile]:
    """The files that match `pattern`, sorted by name."""
    if _URL.match(pattern):
        from dvflow.intake.remote import remote_files

        found = remote_files(pattern)
    else:
        found = _local_files(directory, pattern)
    wanted = {file.name: file for file in found if not is_hidden(PurePosixPath(file.name).name)}
    return [wanted[name] for name in sorted(wanted)]


def is_hidden(name: str) -> bool:
    return name.startswith((".", _OFFICE_LOCK_PREFIX))


def changed() -> HeldError:
    return HeldError(
        "The file changed while it was being read",
        "Run again once it is complete. Writing it under a name that starts with a dot, then renaming it, "
        "avoids this, as does 'marker' or 'settle' on the source.",
    )


def unreadable(error: OSError) -> HeldError:
    return HeldError(
        f"The file cannot be read: {error.strerror or error}",
        "Check that it exists and that the user who runs dvflow may read it.",
    )


def _local_files(directory: Path, pattern: str) -> Iterator[FoundFile]:
    # Path.glob takes no absolute pattern, and its wildcards match dot files.
    for match in glob.iglob(pattern, root_dir=directory, recursive=True):  # noqa: PTH207
        name = os.fsencode(Path(match).as_posix()).decode("utf-8", "backslashreplace")
        if file := _local_file((directory / match).absolute(), name):
            yield file


def _local_file(path: Path, name: str) -> LocalFile | None:
    """None for a directory, a pipe or a device."""
    try:
        status = path.stat()
    except OSError:
        # Such as a broken link: listed, so that it is held rather than overlooked.
        return LocalFile(name, "unreadable", None, 0, path)
    if not stat.S_ISREG(status.st_mode):
        return None
    signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
    modified = _EPOCH + timedelta(microseconds=status.st_mtime_ns // 1000)
    return LocalFile(name, signature, modified, status.st_size, path)
