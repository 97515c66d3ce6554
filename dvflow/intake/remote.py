"""Files on remote storage, through fsspec. Credentials come from the run, or else from each driver's own settings."""

from __future__ import annotations

import ftplib
import glob
import hashlib
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import fsspec
from fsspec.dircache import DirCache

from dvflow.errors import DvflowError, TransientError
from dvflow.intake.found_file import (
    FoundFile,
    StorageError,
    StorageUnavailableError,
    changed_error,
    vanished_error,
    without_secrets,
)
from dvflow.intake.hidden import is_hidden_file, is_hidden_folder
from dvflow.intake.remote_entries import Entry, read_entry
from dvflow.intake.remote_errors import is_missing, may_pass, storage_error, unfetchable_error

_CHUNK_BYTES = 1 << 22
_WEB_URL = re.compile(r"https?://")


class _Storage:
    """The connection to the storage of one pattern. After a failure, the next question connects anew."""

    def __init__(self, pattern: str, options: Mapping[str, Any]) -> None:
        self.pattern = pattern
        self.options = options
        self._opened: tuple[Any, str] | None = None

    @property
    def driver(self) -> Any:
        return self._open()[0]

    @property
    def path_pattern(self) -> str:
        """The pattern as the driver spells its paths."""
        return self._open()[1]

    @contextmanager
    def reporting(self, what_failed: str) -> Iterator[None]:
        """Raise whatever the driver raises in the block as a `StorageError`."""
        try:
            yield
        except DvflowError:
            raise
        except Exception as error:
            self.disconnect()
            raise storage_error(what_failed, error, self.options) from None

    def disconnect(self) -> None:
        if self._opened:
            self.driver.clear_instance_cache()  # fsspec would hand out a broken connection again
            self._opened = None

    def info(self, path: str) -> dict[str, Any] | None:
        """Return None if nothing is there. The driver's own `exists` gives the same answer when it fails."""
        with _unless_missing():
            return dict(self.driver.info(path))
        return None

    def entry(self, path: str, info: dict[str, Any]) -> Entry:
        # An FTP server without MLSD lists a time such as 'Jan 01 08:00', which has neither a year nor a zone.
        if " " in str(info.get("modify")) and hasattr(self.driver, "ftp"):
            with suppress(ftplib.error_perm):
                info = info | {"modify": self.driver.ftp.sendcmd(f"MDTM {path}").split()[-1]}
        return read_entry(info, is_from_web_server=bool(_WEB_URL.match(path)))

    def _open(self) -> tuple[Any, str]:
        if self._opened is None:
            protocols = [link.partition("://")[0] for link in self.pattern.split("::")]
            for protocol in protocols:
                _require_driver(protocol)
            # In a chain such as zip://*.csv::s3://bucket/a.zip, the credentials are for the last link.
            options = {protocols[-1]: dict(self.options)} if self.options and len(protocols) > 1 else self.options
            driver, path_pattern = fsspec.core.url_to_fs(self.pattern, **options)
            # A kept listing would hide a change. This is no option above, since SFTP hands its options to SSH.
            driver.dircache = DirCache(use_listings_cache=False)
            driver.invalidate_cache()
            self._opened = driver, path_pattern
        return self._opened


@dataclass
class RemoteFile(FoundFile):
    storage: _Storage = field(repr=False)
    path: str = field(repr=False)
    entry: Entry

    def matches(self, signature: str | None) -> bool:
        # An earlier release stored `size:version`. Accepting that saves fetching a bucket's whole history again.
        if self.evidence == "version" and str(signature).replace('"', "") == f"{self.size}:{self.entry.version}":
            return True
        return super().matches(signature)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="dvflow-") as scratch:
            copy = Path(scratch, "download")
            digest = hashlib.sha256()
            try:
                with copy.open("wb") as output:
                    for chunk in self._chunks():
                        digest.update(chunk)
                        output.write(chunk)
            except OSError as error:
                raise TransientError(
                    f"A temporary copy of '{without_secrets(self.name)}' cannot be written: {error.strerror}",
                    f"Free space in {gettempdir()}, or point TMPDIR at a larger disk.",
                ) from error
            if self._digest not in (None, digest.hexdigest()):
                raise changed_error()
            yield copy

    def has_neighbour(self, name: str) -> bool:
        with self.storage.reporting(f"The storage does not tell whether '{name}' is beside {self.name}"):
            return self.storage.info(self._beside(name)) is not None

    def read_neighbour(self, name: str) -> bytes | None:
        with self.storage.reporting(f"The file '{name}' beside {self.name} cannot be fetched"), _unless_missing():
            return bytes(self.storage.driver.cat_file(self._beside(name)))
        return None

    def ensure_unchanged(self) -> None:
        with self.storage.reporting(f"The storage does not tell whether {self.name} has changed"):
            self.storage.driver.invalidate_cache()
            info = self.storage.info(self.path)
            if info is None:
                raise vanished_error()
            if not self.entry.is_same_as(self.storage.entry(self.path, info)):
                raise changed_error()

    def _read_digest(self) -> str:
        digest = hashlib.sha256()
        for chunk in self._chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def _list_neighbours(self) -> set[str]:
        with self.storage.reporting(f"The folder of {self.name} cannot be listed"), _unless_missing():
            listing = self.storage.driver.ls(posixpath.dirname(self.path), detail=True)
            names = {posixpath.basename(info["name"]) for info in listing if info["type"] == "file"}
            return names - {""}  # an object that stands in for the folder
        return set()

    def _beside(self, name: str) -> str:
        folder = posixpath.dirname(self.path)
        while name.startswith("../"):  # an object store would take the dots for a name
            folder, name = posixpath.dirname(folder), name.removeprefix("../")
        return posixpath.join(folder, name)

    def _chunks(self) -> Iterator[bytes]:
        received = 0
        with self.storage.reporting(f"{self.name} cannot be fetched"):
            try:
                with self.storage.driver.open(self.path, "rb") as stream:
                    while chunk := stream.read(_CHUNK_BYTES):
                        received += len(chunk)
                        yield chunk
            except Exception as error:
                if may_pass(error):
                    raise
                # If the storage still answers, the fault is this file's alone, and the files after it go on.
                self.storage.disconnect()
                self.ensure_unchanged()
                raise unfetchable_error(error, self.storage.options) from None
        if received < self.size:
            self.ensure_unchanged()
            raise StorageUnavailableError(
                f"The storage sent only {received} of the {self.size} bytes of {without_secrets(self.name)}",
                "Run again.",
            )


def remote_files(pattern: str, options: Mapping[str, Any]) -> Iterator[FoundFile]:
    storage = _Storage(pattern, options)
    with storage.reporting(f"{pattern} cannot be listed"):
        for path, info in _listing(storage).items():
            if info.get("type") == "directory" or is_hidden_file(path, storage.path_pattern):
                continue
            # A web page's links have no size or time, and those of a symbolic link are not its target's.
            if info.get("size") is None or info.get("type") == "link" or info.get("islink"):
                info = storage.info(path) or info
            if info.get("type") != "directory":
                entry = storage.entry(path, info)
                name = storage.driver.unstrip_protocol(path)
                size = entry.size or 0
                yield RemoteFile(name, entry.stamp, entry.modified, size, entry.evidence, storage, path, entry)


def _listing(storage: _Storage) -> dict[str, dict[str, Any]]:
    pattern = storage.path_pattern
    # In the URL of a web page, a question mark starts the query.
    if not glob.has_magic(pattern.replace("?", "") if _WEB_URL.match(pattern) else pattern):
        info = storage.info(pattern)
        return {pattern: info} if info else {}
    listing: dict[str, dict[str, Any]] = storage.driver.glob(pattern, detail=True)
    # The drivers of object stores, which are asynchronous, list a whole tree at once and raise if that fails.
    if not listing or not storage.driver.async_impl:
        _list_empty_folders_again(storage, pattern, listing)
    return listing


def _list_empty_folders_again(storage: _Storage, pattern: str, found: Collection[str]) -> None:
    """Let the driver raise what its glob has passed over: that takes a folder which it cannot list for an empty one."""
    folder_pattern = posixpath.dirname(pattern)
    folders = {folder_pattern}
    if glob.has_magic(folder_pattern):
        matches = storage.driver.glob(folder_pattern, detail=True)
        _list_empty_folders_again(storage, folder_pattern, matches)
        folders = {path.rstrip("/") for path, info in matches.items() if info.get("type") == "directory"}
    for folder in folders - {posixpath.dirname(path) for path in found}:
        if not is_hidden_folder(folder, storage.path_pattern):
            with _unless_missing():
                storage.driver.ls(folder, detail=True)


def _require_driver(protocol: str) -> None:
    if not re.fullmatch(r"[A-Za-z][\w+-]*", protocol):  # the last link of a chain may be a plain path
        return
    try:
        fsspec.get_filesystem_class(protocol)
    except (ImportError, ValueError) as error:
        raise StorageError(
            f"Files at {protocol}:// cannot be reached: {error}", "Install its fsspec driver, such as s3fs."
        ) from None


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        if not is_missing(error):
            raise
