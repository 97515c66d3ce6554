"""What every storage tells about a file that it holds, and the errors that all storages share."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from dvflow.errors import DvflowError, HeldError, TransientError
from dvflow.intake.compression import decompress

# What a listing has to show that a file is unchanged. Every write changes a version. A writer can keep a time.
Evidence = Literal["version", "time", "nothing"]

_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/:]*:\S*@|(?<=://)[^/@\s]*@")
_QUERY = re.compile(r"\?[\w.-]+=\S*")


@dataclass
class Folder:
    """The names of the files in one directory: those that the listing found, and those of a later look, if any."""

    listed: set[str] = field(default_factory=set)
    later: set[str] | None = None


@dataclass
class FoundFile(ABC):
    """A file that matches a source's pattern, as it was when it was listed.

    Attributes:
        name: The path as the pattern spells it.
        stamp: What the listing says of the file. It starts with `size:modification time`.
        modified: In UTC, without a zone. It is None if the storage does not tell.
        evidence: How far an unchanged `stamp` shows that the bytes are unchanged.
        must_compare: Whether the bytes are read to make up for weak evidence. `find_files` decides it.
    """

    name: str
    stamp: str
    modified: datetime | None
    size: int
    evidence: Evidence
    must_compare: bool = field(default=False, init=False)
    folder: Folder = field(default_factory=Folder, init=False, repr=False)
    _digest: str | None = field(default=None, init=False, repr=False)

    @cached_property
    def signature(self) -> str:
        """A text that changes whenever the bytes may have changed."""
        if not self.must_compare:
            return self.stamp
        try:
            return f"{self.stamp}:{self.digest()}"
        except HeldError:
            # The file then counts as changed, and the attempt to land it reports the fault.
            return f"{self.stamp}:unread"

    def matches(self, signature: str | None) -> bool:
        """Tell whether a signature in the ledger shows that the file is unchanged."""
        return signature == self.signature

    def digest(self) -> str:
        """Return the SHA-256 of the file's bytes, in hexadecimal. They are read for it only once."""
        if self._digest is None:
            self._digest = self._read_digest()
        return self._digest

    def unpacked_digest(self) -> str:
        """Return the digest that the file had before it was compressed."""
        with self.on_disk() as path, TemporaryDirectory(prefix="dvflow-") as scratch:
            unpacked = Path(scratch, "unpacked")
            try:
                if not decompress(path, unpacked):
                    return self.digest()
                with unpacked.open("rb") as stream:
                    return hashlib.file_digest(stream, "sha256").hexdigest()
            except OSError as error:
                raise unreadable_error(error) from None

    def late_neighbours(self) -> set[str]:
        """Return the names of the files in this directory that the listing lacks. It looks once for all its files."""
        if self.folder.later is None:
            self.folder.later = self._list_neighbours() - self.folder.listed
        return self.folder.later

    @abstractmethod
    def on_disk(self) -> AbstractContextManager[Path]:
        """Provide the path of the file, or of a local copy that lasts as long as the block."""

    @abstractmethod
    def has_neighbour(self, name: str) -> bool:
        """Tell whether `name` exists in the file's directory."""

    @abstractmethod
    def read_neighbour(self, name: str) -> bytes | None:
        """Return the bytes of a small file in the same directory, or None if there is no such file."""

    @abstractmethod
    def ensure_unchanged(self) -> None:
        """Raise `HeldError` if the file may have changed since it was listed, and `VanishedError` if it is gone."""

    @abstractmethod
    def _read_digest(self) -> str: ...

    @abstractmethod
    def _list_neighbours(self) -> set[str]: ...


class VanishedError(HeldError):
    """A file was listed, and is no longer there. Nothing was delivered, so there is nothing to hold."""


class StorageError(DvflowError):
    """The storage of a source's files has failed. The database and the other sources are not affected."""


class StorageUnavailableError(StorageError, TransientError):
    """A failure of the storage that may pass by itself."""


def vanished_error() -> VanishedError:
    return VanishedError("The file is gone")


def changed_error() -> HeldError:
    return HeldError(
        "The file changed while it was being read",
        "Run again once it is complete. Writing it under a name that starts with a dot, then renaming it, "
        "avoids this, as does 'marker' or 'settle' on the source.",
    )


def unreadable_error(error: OSError) -> HeldError:
    return HeldError(
        f"The file cannot be read: {error.strerror or error}",
        "Check that it exists and that the user who runs dvflow may read it.",
    )


def without_secrets(text: str) -> str:
    """Leave the user, the password and the query out of each URL in `text`. A query may hold a token."""
    return _QUERY.sub("", _USER_AND_PASSWORD.sub("", text))
