"""Files on object storage, through fsspec. Credentials come from each driver's own settings."""

from __future__ import annotations

import hashlib
import posixpath
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fsspec

from dvflow.errors import DvflowError, TransientError
from dvflow.intake.found_file import FoundFile, changed_error, unreadable_error

_CHUNK_BYTES = 1 << 22
# Each driver has its own keys for a file's version and time. The first one that has a value counts.
_VERSION_KEYS = ("ETag", "etag", "generation", "VersionId", "md5Hash")
_TIME_KEYS = ("LastModified", "last_modified", "updated", "mtime", "modified", "created")


@dataclass(frozen=True)
class RemoteFile(FoundFile):
    storage: Any = field(repr=False)
    path: str
    # A download is checked against the latest digest. This is a list because the class is frozen.
    _digests: list[str] = field(default_factory=list, compare=False)

    def digest(self) -> str:
        with _storage_errors(), self.storage.open(self.path, "rb") as stream:
            digest = hashlib.sha256()
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
        self._digests.append(digest.hexdigest())
        return self._digests[-1]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="dvflow-") as scratch:
            copy = Path(scratch, "download")
            with _storage_errors(), self.storage.open(self.path, "rb") as stream, copy.open("wb") as output:
                shutil.copyfileobj(stream, output, _CHUNK_BYTES)
            with copy.open("rb") as downloaded:
                if self._digests and hashlib.file_digest(downloaded, "sha256").hexdigest() != self._digests[-1]:
                    raise changed_error()
            yield copy

    def has_neighbour(self, name: str) -> bool:
        with _storage_errors():
            return bool(self.storage.exists(posixpath.join(posixpath.dirname(self.path), name)))

    def current_signature(self) -> str | None:
        self.storage.invalidate_cache()
        with _storage_errors():
            return _signature(self.storage.info(self.path)) if self.storage.exists(self.path) else None


def remote_files(pattern: str) -> Iterator[FoundFile]:
    try:
        storage, path = fsspec.core.url_to_fs(pattern, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise DvflowError(f"{pattern} cannot be reached: {error}", "Install its fsspec driver, such as s3fs.") from None
    try:
        listing = storage.glob(path, detail=True)
    except PermissionError:
        raise DvflowError(f"{pattern} may not be listed", "Check the storage's credentials.") from None
    except OSError as error:
        raise TransientError(f"{pattern} cannot be listed ({type(error).__name__})", "Run again.") from None
    for name, info in listing.items():
        if info["type"] != "directory":
            size = info.get("size") or 0
            yield RemoteFile(storage.unstrip_protocol(name), _signature(info), _modified(info), size, storage, name)


@contextmanager
def _storage_errors() -> Iterator[None]:
    """Hold a file that is missing or forbidden, and treat any other failure of the storage as transient."""
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise unreadable_error(error) from None
    except OSError as error:
        raise TransientError(f"The storage did not answer ({type(error).__name__})", "Run again.") from None


def _signature(info: dict[str, Any]) -> str:
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), None)
    return f"{info.get('size')}:{version or _modified(info)}"


def _modified(info: dict[str, Any]) -> datetime | None:
    moment = next((info[key] for key in _TIME_KEYS if info.get(key)), None)
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment, UTC)
    elif isinstance(moment, str):
        moment = datetime.fromisoformat(moment) if moment[0].isdigit() else parsedate_to_datetime(moment)
    if moment and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment
