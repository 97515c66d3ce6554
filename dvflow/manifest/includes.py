"""Reads a manifest together with the files that it includes."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_origin

from dvflow.errors import UsageError, did_you_mean
from dvflow.manifest import yaml_tree
from dvflow.manifest.reading import read_spec
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.sections import ManifestSpec
from dvflow.manifest.text import manifest_text

MAX_BYTES = 16 * 2**20
MAX_INCLUDE_DEPTH = 32


@dataclass
class Manifest:
    """The specs of all of a manifest's files.

    `files` has the root first, and each file before those that it includes. `contents` has the files' bytes, from which
    the vault's digest is computed. `path` is the root's, with links resolved. `saved_at` is the latest modification
    time of the files that were read, rules included, in nanoseconds. `originals` has the bytes of all those, by their
    paths from the root's folder.
    """

    root: Place
    path: Path
    saved_at: int = 0
    files: list[ManifestSpec] = field(default_factory=list)
    all_files_read: bool = True
    contents: list[bytes] = field(default_factory=list)
    originals: dict[str, bytes] = field(default_factory=dict)

    def keep(self, file: str | Path, content: bytes) -> None:
        """`file` is a path as messages show it."""
        with suppress(ValueError):  # on another drive of Windows, it has an absolute path
            self.originals[os.path.relpath(file, Path(self.root.file).parent)] = content

    def note_time_of(self, path: Path) -> None:
        """Call it before the file is read, so that old content never gets the time of an edit."""
        with suppress(OSError, ValueError):  # reading it will say what is wrong
            self.saved_at = max(self.saved_at, path.stat().st_mtime_ns)

    def file_with(self, setting: str) -> ManifestSpec:
        """Return the file that gives a setting. If none does, return an empty one, which has the default."""
        return next((file for file in self.files if file.gives(setting)), None) or ManifestSpec.model_construct()

    def is_partial(self, *keys: str) -> bool:
        """Whether a mistake may be hiding something that is declared under these top-level keys."""
        return not self.all_files_read or any(file.has_mistake_in(*keys) for file in self.files)


def read_manifest(path: Path, report: Report) -> Manifest:
    manifest = Manifest(Place(str(path), path.parent.resolve()), path.resolve())
    manifest.note_time_of(path)
    _Includer(manifest, report).add(path, _content(path), manifest.root, {})
    _refuse_repeated_settings(manifest, report)
    return manifest


def _refuse_repeated_settings(manifest: Manifest, report: Report) -> None:
    for key, details in ManifestSpec.model_fields.items():
        if get_origin(details.annotation) is tuple:  # any file may add to a list
            continue
        files = [file for file in manifest.files if file.gives(key)]
        for file in files[1:]:
            report.add(file.at(key), f"'{key}' is already set at {files[0].at(key)}", "Set it in one file only.")


class _Includer:
    def __init__(self, manifest: Manifest, report: Report) -> None:
        self._manifest = manifest
        self._report = report
        self._seen: set[Path] = set()

    def add(self, path: Path, content: bytes, start: Place, including: dict[Path, str]) -> None:
        """Add a file and all that it includes. `including` has the files that led to it, with their names as shown."""
        self._seen.add(path.resolve())
        self._manifest.contents.append(content)
        self._manifest.keep(start.file, content)
        text = manifest_text(content, start, self._report)
        node = None if text is None else yaml_tree.parse(text, start, self._report)
        spec = read_spec(ManifestSpec, node, self._report) if node else None
        if spec is None or spec.has_mistake_in("include"):
            self._manifest.all_files_read = False
        if spec is None:
            return
        self._manifest.files.append(spec)
        chain = {**including, path.resolve(): start.file}
        for position, pattern in enumerate(spec.include):
            place = spec.at("include", position)
            try:
                for match in _matches(pattern, start.directory, path):
                    self._include(match, place, chain)
            except UsageError as error:
                self._report.add(place, error.cause, error.remedy)
                self._manifest.all_files_read = False

    def _include(self, match: str, place: Place, chain: dict[Path, str]) -> None:
        path = place.directory / match
        shown = os.path.normpath(Path(place.file).parent / match)
        self._manifest.note_time_of(path)
        content = _content(path, shown)
        if path.resolve() in chain:
            cycle_start = list(chain).index(path.resolve())
            cycle = [*list(chain.values())[cycle_start:], shown]
            self._report.add(place, f"Include cycle: {' -> '.join(cycle)}", "Remove this include.")
        elif len(chain) > MAX_INCLUDE_DEPTH:
            raise UsageError(f"Includes are nested more than {MAX_INCLUDE_DEPTH} deep", "List them in one file.")
        elif path.resolve() not in self._seen:
            self.add(path, content, Place(shown, path.parent.resolve()), chain)


def _matches(pattern: str, directory: Path, including: Path) -> Iterator[str]:
    """Yield the files that an include names. A glob never matches the file that it is written in."""
    if glob.escape(pattern) == pattern or os.path.lexists(directory / pattern):
        yield pattern
        return
    matches = sorted(glob.glob(pattern, root_dir=directory, recursive=True))  # noqa: PTH207 (may be absolute)
    files = [match for match in matches if not (directory / match).is_dir()]
    if not files:
        raise UsageError(f"No file matches {quote(pattern)}", f"Correct the pattern, which starts at {directory}.")
    yield from (match for match in files if directory / match != directory / including.name)


def _content(path: Path, shown: str = "") -> bytes:
    failure = f"Cannot read the manifest '{shown or path}'"
    try:
        if path.is_dir():
            raise UsageError(f"{failure}: it is a directory", "Name a YAML file in it.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        siblings = [sibling.name for sibling in path.parent.glob("*.y*ml") if sibling.name != path.name]
        remedy = did_you_mean(path.name, siblings) if siblings else f"Check the path: it leads to {path.absolute()}."
        raise UsageError(f"{failure}: there is no such file", remedy) from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"{failure}: {reason}", "Check the path, and the file's permissions.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{failure}: it is larger than {MAX_BYTES // 2**20} MiB", "Split it with 'include'.")
    return content
