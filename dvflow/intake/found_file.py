"""What every storage tells about a file that it holds, and the errors that all storages share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from dvflow.errors import HeldError


@dataclass(frozen=True)
class FoundFile(ABC):
    """A file that matches a source's pattern, as it was when it was listed.

    `name` is the path as the pattern spells it. `signature` changes whenever the bytes may have changed.
    `modified` is in UTC, without a zone. It is None if the storage does not tell.
    """

    name: str
    signature: str
    modified: datetime | None
    size: int

    @abstractmethod
    def digest(self) -> str:
        """Return the SHA-256 of the file's bytes, in hexadecimal."""

    @abstractmethod
    def on_disk(self) -> AbstractContextManager[Path]:
        """Provide the path of the file, or of a local copy that lasts as long as the block."""

    @abstractmethod
    def has_neighbour(self, name: str) -> bool:
        """Tell whether `name` exists in the file's directory."""

    @abstractmethod
    def current_signature(self) -> str | None:
        """Ask the storage for the signature again. It may be None if the path no longer leads to a file."""

    def ensure_unchanged(self) -> None:
        """Raise `HeldError` if the file may have changed since it was listed."""
        signature = self.current_signature()
        if signature is None:
            raise VanishedError("The file is gone")
        if signature != self.signature:
            raise changed_error()


class VanishedError(HeldError):
    """A file was listed, and is no longer there. Nothing was delivered, so there is nothing to hold."""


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
