"""Takes a manifest to the triggerer, which need not see the files of the DAG processor or of a worker."""

from __future__ import annotations

import base64
import io
import os
import re
import zipfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

from dvflow.airflow.compat import conf
from dvflow.manifest import load_vault
from dvflow.model.source import FileOrigin
from dvflow.model.vault import Vault
from dvflow.operations import Workspace
from dvflow.project import Project, workspace_of

_PASSWORD_OR_QUERY = re.compile(r"://[^/]*:[^/]*@|://.*\?.*=")


class PackedManifest(TypedDict):
    """What Airflow stores with a trigger.

    Attributes:
        directory: Where the manifest's relative paths start.
        in_dags_folder: The same, from the DAGs folder, if it lies there.
        archive: The manifest's files as they are written, so without the values of their variables. It is a zip file
            in base64, or None if they hold a secret.
    """

    directory: str
    in_dags_folder: str | None
    archive: str | None


def pack(project: Project) -> PackedManifest:
    workspace = workspace_of(project)
    directory, dags_folder = workspace.vault.directory, _dags_folder()
    in_dags_folder = str(directory.relative_to(dags_folder)) if directory.is_relative_to(dags_folder) else None
    return PackedManifest(directory=str(directory), in_dags_folder=in_dags_folder, archive=_archive(workspace))


def unpack(manifest: str, packed: PackedManifest | None, scratch: Path) -> Workspace:
    """Load the manifest in the triggerer. `scratch` is a folder that lasts as long as the workspace is used."""
    if packed is None:  # an earlier release has stored the trigger
        return Workspace.load(manifest)
    directory = Path(packed["directory"])
    if packed["in_dags_folder"] and not directory.is_dir():
        directory = _dags_folder() / packed["in_dags_folder"]
    if packed["archive"] is None:
        return Workspace.load(directory / Path(manifest).name)
    if not any(scratch.iterdir()):
        zipfile.ZipFile(io.BytesIO(base64.b64decode(packed["archive"]))).extractall(scratch)
    vault = load_vault(scratch / _archived_name(Path(packed["directory"], Path(manifest).name)))
    return Workspace(replace(vault, directory=directory))


@lru_cache(maxsize=1)  # every source's watcher asks for it
def _archive(workspace: Workspace) -> str | None:
    vault = workspace.vault
    if any(secret.encode() in content for secret in _secrets(vault) for content in vault.files.values()):
        return None
    files = {_archived_name(vault.directory / name): content for name, content in vault.files.items()}
    if templates := vault.settings.templates:
        files[f"{_archived_name(Path(templates))}/"] = b""
        files |= {_archived_name(file): file.read_bytes() for file in Path(templates).rglob("*.sql")}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # Without times and in a fixed order, since Airflow starts a watcher anew whenever its arguments change.
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return base64.b64encode(buffer.getvalue()).decode()


def _secrets(vault: Vault) -> list[str]:
    """The values that may hold a secret: the URLs of alerts, and those of files that have a password or a query."""
    urls = [channel.url for channel in vault.channels if channel.url]
    for source in vault.sources:
        origin = source.origin
        if isinstance(origin, FileOrigin) and _PASSWORD_OR_QUERY.search(origin.pattern):
            urls.append(origin.pattern)
    return urls


def _archived_name(path: Path) -> str:
    """The archive mirrors whole paths, so that an include of ../shared.yaml finds its file."""
    return Path(os.path.normpath(path)).relative_to(path.anchor).as_posix()


def _dags_folder() -> Path:
    return Path(conf.get("core", "dags_folder")).expanduser().resolve()
