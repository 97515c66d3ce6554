"""Takes a manifest to the triggerer, which need not see the files of the DAG processor or of a worker."""

from __future__ import annotations

import base64
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

import yaml

from dvflow.airflow.compat import conf
from dvflow.manifest import load_vault
from dvflow.manifest.report import Place, Report
from dvflow.manifest.text import expand_variables, manifest_text, without_variables
from dvflow.model.vault import Vault
from dvflow.operations import Workspace
from dvflow.project import Project, workspace_of

_QUERY_WITH_A_VALUE = re.compile(r"\?.*=[^&]")
_ONLY_A_SCHEME = re.compile(r"(\w+://)?/*")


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
    if _spells_out_a_secret(vault):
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


def _spells_out_a_secret(vault: Vault) -> bool:
    """Any part of an alert's URL may be a secret. In a URL of files only the query may, since a password is refused."""
    alert_urls = {channel.url for channel in vault.channels if channel.url}
    file_urls = {source.files_url for source in vault.sources if source.files_url}
    if not alert_urls and not file_urls:
        return False
    for written in _written_values(vault):
        value, spelt_out = expand_variables(written)[0].strip(), without_variables(written).strip()
        if value in alert_urls and not _ONLY_A_SCHEME.fullmatch(spelt_out):
            return True
        if value in file_urls and _QUERY_WITH_A_VALUE.search(spelt_out):
            return True
    return False


def _written_values(vault: Vault) -> Iterator[str]:
    """The values in the manifest's files, with their variables still in them."""
    for name, content in vault.files.items():
        text = manifest_text(content, Place(name, vault.directory), Report()) or ""
        with suppress(yaml.YAMLError):  # a file of SQL
            tokens = yaml.scan(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            yield from (token.value for token in tokens if isinstance(token, yaml.ScalarToken))


def _archived_name(path: Path) -> str:
    """The archive mirrors whole paths, so that an include of ../shared.yaml finds its file."""
    return Path(os.path.normpath(path)).relative_to(path.anchor).as_posix()


def _dags_folder() -> Path:
    return Path(conf.get("core", "dags_folder")).expanduser().resolve()
