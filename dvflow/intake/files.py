"""Finds a source's files without opening them."""

from __future__ import annotations

import glob
import hashlib
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from dvflow.errors import TransientError
from dvflow.intake.found_file import (
    Evidence,
    Folder,
    FoundFile,
    StorageError,
    changed_error,
    unreadable_error,
    vanished_error,
)
from dvflow.intake.hidden import is_hidden_file, is_hidden_folder
from dvflow.model.source import is_url

__all__ = ["FoundFile", "find_files"]

_EPOCH = datetime(1970, 1, 1)
# A second write may get the same time as the first. This allows for a coarse clock, and for one that is a little slow.
_TOO_RECENT_TO_TRUST = timedelta(minutes=5)
_NEWEST_FILES_COMPARED = 50
_NEWEST_BYTES_COMPARED = 64 << 20
_COARSE_TICK_NANOSECONDS = 10_000_000


@dataclass
class LocalFile(FoundFile):
    path: Path

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        try:
            yield self.path
        except TransientError:
            raise
        except Exception:  # the file is read in place, and each reader reports a missing one in its own way
            self._ensure_present()
            raise

    def has_neighbour(self, name: str) -> bool:
        return os.path.exists(self.path.parent / name)  # noqa: PTH110 - Path.exists raises on a name that is too long

    def read_neighbour(self, name: str) -> bytes | None:
        try:
            return (self.path.parent / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise _forbidden_error(posixpath.join(posixpath.dirname(self.name), name)) from error

    def ensure_unchanged(self) -> None:
        current = local_file(self.path, self.name)
        if current is None:
            raise vanished_error()
        if current.stamp != self.stamp:
            raise changed_error()

    def _read_digest(self) -> str:
        try:
            with self.path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            self._ensure_present()
            raise unreadable_error(error) from error

    def _list_neighbours(self) -> set[str]:
        return {_printable(path.name) for path in self.path.parent.glob("*") if path.is_file()}

    def _ensure_present(self) -> None:
        if local_file(self.path, self.name) is None:
            raise vanished_error() from None


def find_files(directory: Path, pattern: str, storage_options: Mapping[str, Any] | None = None) -> list[FoundFile]:
    """Return the files that match `pattern`, sorted by name and without hidden ones.

    The pattern is a URL, an absolute path, or a path relative to `directory`. The driver of a URL gets
    `storage_options`. Raise `StorageError` if the pattern cannot be listed.
    """
    if is_url(pattern):
        # Imported here to keep fsspec off the start-up path.
        from dvflow.intake.remote import remote_files

        matches = remote_files(pattern, storage_options or {})
    else:
        matches = _local_files(directory, pattern)
    by_name = {file.name: file for file in matches}
    files = [by_name[name] for name in sorted(by_name)]
    folders: dict[str, Folder] = defaultdict(Folder)
    for file in files:
        folder_name, own_name = posixpath.split(file.name)
        file.folder = folders[folder_name]
        file.folder.listed.add(own_name)
    _choose_files_to_compare(files)
    return files


def _choose_files_to_compare(files: Sequence[FoundFile]) -> None:
    """Decide whose bytes are read to tell whether they have changed.

    Where the only evidence is a time, reading every file would fetch the source's whole history on each run. The newest
    files are read, since corrections are for them. A file that drops out of those gets another signature, so it is
    read one last time.
    """
    timed = []
    for file in files:
        if file.evidence == "time" and file.modified:
            timed.append((file.modified, file))
        else:
            file.must_compare = file.evidence != "version"
    trusted_before = datetime.now(UTC).replace(tzinfo=None) - _TOO_RECENT_TO_TRUST
    files_left, bytes_left = _NEWEST_FILES_COMPARED, _NEWEST_BYTES_COMPARED
    for modified, file in sorted(timed, key=lambda pair: (pair[0], pair[1].name), reverse=True):
        if modified > trusted_before or (files_left > 0 and file.size <= bytes_left):
            file.must_compare = True
            files_left -= 1
            bytes_left -= file.size


def _local_files(directory: Path, pattern: str) -> Iterator[FoundFile]:
    _refuse_forbidden_folders(directory, pattern)
    for match in _matches(directory, pattern):
        name = _printable(Path(match).as_posix())
        if not is_hidden_file(name, pattern) and (file := local_file((directory / match).absolute(), name)):
            yield file


def _matches(directory: Path, pattern: str) -> Iterator[str]:
    # Path.glob takes no absolute pattern, and its wildcards match dot files.
    return glob.iglob(pattern, root_dir=directory, recursive=True)  # noqa: PTH207


def _refuse_forbidden_folders(directory: Path, pattern: str) -> None:
    """A glob takes a folder that it may not read for an empty one."""
    rest, last_part = posixpath.split(pattern)
    while rest.strip("/"):
        needed = os.R_OK | os.X_OK if glob.has_magic(last_part) else os.X_OK
        for folder in _matches(directory, f"{rest}/"):
            if not os.access(directory / folder, needed) and not is_hidden_folder(folder, pattern):
                raise _forbidden_error(_printable(folder))
        rest, last_part = posixpath.split(rest)


def _forbidden_error(name: str) -> StorageError:
    return StorageError(
        f"{name} may not be read", "Let the user who runs dvflow read it, or narrow the source's 'files' pattern."
    )


def _printable(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def local_file(path: Path, name: str) -> LocalFile | None:
    """Describe the file at `path`. Return None for a directory, a pipe or a device, and if nothing is there."""
    try:
        status = path.stat()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.is_symlink():
            return None
        # A broken link, for example, is still listed, so that it is held rather than overlooked.
        return LocalFile(name, "unreadable", None, 0, "version", path)
    if not stat.S_ISREG(status.st_mode):
        return None
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
    modified = _EPOCH + timedelta(microseconds=status.st_mtime_ns // 1000)
    return LocalFile(name, stamp, modified, status.st_size, _evidence(status), path)


def _evidence(status: os.stat_result) -> Evidence:
    """No writer can set the time of a file's last change, so it serves as a version.

    Windows gives the time of creation in its place. FAT and many network mounts give a coarse or a copied time.
    """
    if os.name == "nt" or status.st_ctime_ns % _COARSE_TICK_NANOSECONDS == 0:
        return "time"
    return "version"
